"""Thresholds and means in violations and their gradients, against quadrature."""

import pickle

import numpy as np
import pytest

import workbench as wb
from tests.mixed import expected_product, random_mixed_circuit
from workbench.engine.constraints.lowering import lower
from workbench.engine.constraints.sides import sides_of

ill, age = wb.Variable("ill"), wb.Numeric("age", edges=[20, 40, 80])
CLINIC = 0.25 * ill * age([0.2, 0.8]) + 0.75 * ~ill * age([0.6, 0.4])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("E[age | ill=1] = 50", 4),
        ("E[age | ill] = 50", 8),
        ("E[age | ill=1] - E[age | ill=0] <= 2", 10),
        ("abs(E[age | ill=0] - E[age]) <= 1", 2),
        ("E[age | age > 30] = 50", (0.25 * 35 + 0.5 * 60) / 0.75 - 50),
        ("E[age | do(ill=1)] >= 60 with parents(ill) = none", 6),
        ("E[age | age=50.5] = 50", 0.5),
        ("E[ill | age > 30] = 0", 0.3),
        ("E[ill] = 1", 0.75),
        ("E[age] * P(ill=1) = 1", 45 / 4 - 1),
        ("age > 30 _|_ ill", 0.25 * (0.9 - 0.75)),
        ("age _|_ ill", 0.25 * (0.8 - 0.5)),
    ],
)
def test_a_violation_is_in_the_units_of_its_sides(text, expected):
    assert pickle.loads(pickle.dumps(wb.violation(CLINIC, text))) == pytest.approx(expected)
    assert wb.gaps(CLINIC, text)["gap"].notna().all()


def test_a_mean_is_a_query_too():
    assert CLINIC.prob("E[age | ill]") == CLINIC.prob("E[age]", given={"ill": 1}) == pytest.approx(54)
    table = wb.gaps(CLINIC, "E[age | ill] = E[age]")
    assert table.index.tolist() == ["E[age | ill=1] = E[age]", "E[age | ill=0] = E[age]"]
    assert table[["probability", "left", "right"]].to_numpy() == pytest.approx(
        np.array([[0.25, 54, 45], [0.75, 42, 45]])
    )


@pytest.mark.parametrize("seed", range(8))
def test_means_match_quadrature(seed):
    circuit = random_mixed_circuit(seed)

    def expected(**functions):
        return expected_product(circuit, functions, breaks=(-2.5, 1.25))

    def left(text):
        return sides_of(wb.Constraint(f"{text} = 0"), circuit).left

    def low(x):
        return x <= 1.25

    assert left("E[A]") == pytest.approx(expected(A=lambda x: x))
    assert left("E[A | A <= 1.25, C=1]") == pytest.approx(expected(A=lambda x: x * low(x), C=1) / expected(A=low, C=1))
    assert left("E[D | A <= 1.25]") == pytest.approx(expected(A=low, D=lambda x: x) / expected(A=low))
    assert left("E[B | D]") == pytest.approx([expected(B=lambda x: x, D=d) / expected(D=d) for d in range(3)], abs=1e-6)
    adjusted = sum(expected(A=lambda x: x, C=1, D=d) / expected(C=1, D=d) * expected(D=d) for d in range(3))
    assert circuit.prob("E[A | do(C=1)] with parents(C) = D") == pytest.approx(adjusted)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "text",
    [
        "E[A | D] = E[B | A > -2.5 or C]",
        "abs(E[A | A <= 1.25] * P(B > 0) - E[D]) <= 0.1",
        "E[A | do(C=1)] / (20 + E[B]) >= 1 with parents(C) = D",
        "-2.5 < A <= 1.25 _|_ D | C",
    ],
)
def test_gradients_match_finite_differences(seed, text):
    circuit, random = random_mixed_circuit(seed), np.random.default_rng(seed)
    compiled, structure = lower(wb.Constraint(text), circuit), circuit.structure
    direction = random.normal(size=circuit.num_parameters)
    direction -= structure.group_totals(direction * circuit.weights)
    ahead, behind = (structure.normalised(circuit.weights * np.exp(step * direction)) for step in (1e-5, -1e-5))
    slopes = (compiled.state_at(ahead).residuals - compiled.state_at(behind).residuals) / 2e-5
    state, multipliers = compiled.state_at(circuit.weights), random.normal(size=len(compiled))
    assert state.jacobian() @ direction == pytest.approx(slopes, abs=1e-7)
    assert state.gradient(multipliers) @ direction == pytest.approx(multipliers @ slopes, abs=1e-7)


def test_a_mean_may_lie_far_below_every_piece_s_own():
    x = wb.Numeric("x")
    circuit = 0.5 * x.normal(5, 1) + 0.5 * x.normal(7, 1)
    assert circuit.prob("E[x | x < -95]") == pytest.approx(-95.01, abs=1e-4)
    assert circuit.prob("E[x | x=-300]") == pytest.approx(-300)


def test_refusals_say_what_to_write():
    with pytest.raises(wb.WorkbenchError, match=r"'hue' has no mean.*P\(hue=red\)"):
        wb.violation(wb.Variable("hue", ["red", "blue"])([0.5, 0.5]), "E[hue] = 1")
    with pytest.raises(wb.WorkbenchError, match="Did you mean age > 45"):
        wb.violation(CLINIC, "P(age) = 0.2")
    with pytest.raises(wb.WorkbenchError, match="impossible"):
        wb.violation(CLINIC, "E[age | age > 90] = 95")
    x, y = (wb.Numeric(name, edges=range(401))([1 / 400] * 400) for name in "xy")
    with pytest.raises(wb.LimitError, match="'x' has 400 pieces: use a threshold, as in x > 200"):
        wb.violation(x * y, "x _|_ y")


def test_a_mean_takes_soft_evidence():
    on_label = {"ill": {1: 3, 0: 1}}
    assert CLINIC.prob("E[age]", likelihood=on_label) == pytest.approx((54 + 42) / 2)
    on_itself = {"age": {"age < 30": 1, "age >= 30": 0.5}}
    expected = (0.25 * 25 + 0.125 * 35 + 0.25 * 60) / 0.625
    assert CLINIC.prob("E[age]", likelihood=on_itself) == pytest.approx(expected)
    assert CLINIC.expectation("age", likelihood=on_itself) == pytest.approx(expected)


@pytest.mark.parametrize("query", ["P(C | A > -2.5, B <= 1)", "E[A | A <= 1.25 or C]", "E[B | D=1]"])
def test_pytorch_differentiates_thresholds_and_means(query):
    circuit = random_mixed_circuit(0)
    module, direction = circuit.to_torch(), np.random.default_rng(0).normal(size=circuit.num_parameters)
    found = module.prob(query)
    found.backward()
    moved = (circuit.structure.normalised(circuit.weights * np.exp(step * direction)) for step in (1e-5, -1e-5))
    ahead, behind = (circuit.with_weights(weights).prob(query) for weights in moved)
    assert found.item() == pytest.approx(circuit.prob(query))
    assert module.logits.grad.numpy() @ direction == pytest.approx((ahead - behind) / 2e-5, abs=1e-7)
