"""Thresholds, raw numbers and soft evidence, against quadrature."""

import functools
import itertools
import operator
import pickle

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.mixed import expected_product, piece_densities, piece_integrals, random_mixed_circuit
from tests.oracle import joint
from workbench.engine.inference.events import EventSet
from workbench.engine.inference.queries import conditioned
from workbench.engine.language.parser import parse_formula
from workbench.engine.logic.conditions import Condition
from workbench.engine.transforms import restriction

SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
ENDS = (-2.5, 0, 3)
# One number from each stretch on which every comparison with the ends is constant.
SAMPLES = np.array([-9, -2.5, -1, 0, 1, 3, 9])


@pytest.fixture
def patient():
    ill, age = wb.Variable("ill"), wb.Numeric("age", edges=[20, 40, 80])
    return 0.25 * ill * age([0.2, 0.8]) + 0.75 * ~ill * age([0.6, 0.4])


def random_formula(random, depth=2):
    """Its text, and its truth as a function of a mapping from names to arrays."""
    if depth == 0:
        name, sign = random.choice(list("AABBD")), random.choice(list(SIGNS))
        end = 1 if name == "D" else ENDS[random.integers(3)]
        return f"{name} {sign} {end}", lambda row: SIGNS[sign](row[name], end)
    (left, first), (right, second) = random_formula(random, depth - 1), random_formula(random, depth - 1)
    word, join = [("or", np.logical_or), ("<->", np.equal), ("and not", np.greater)][random.integers(3)]
    return f"({left} {word} {right})", lambda row: join(first(row), second(row))


def side(numbers):
    return sum(np.sign(numbers - end) for end in ENDS)


def stretch_table(circuit, seen=None):
    """The probability of each stretch of A and B, with C and D. If A is seen, its one row holds densities."""
    table, axes = joint(circuit), []
    for variable in circuit.variables:
        if variable.pieces is None:
            numbers, masses = np.array(variable.values), np.eye(len(variable.values))
        elif seen is not None and variable.name == "A":
            numbers, masses = np.array([seen]), piece_densities(variable.pieces, seen)[None]
        else:
            within = (lambda x, at=at: 1.0 * (side(x) == side(at)) for at in SAMPLES)
            numbers, masses = SAMPLES, np.array([piece_integrals(variable.pieces, each, ENDS) for each in within])
        table = np.tensordot(table, masses, (0, 1))
        axes.append(numbers)
    return table, dict(zip("ABCD", np.meshgrid(*axes, indexing="ij"), strict=True))


def test_the_worked_example(patient):
    assert patient.prob("ill", given="age > 30") == pytest.approx(0.225 / 0.75)
    assert patient.prob("30 <= age < 40") == pytest.approx(0.25)
    assert patient.prob("ill", given={"age": 50.5}) == patient.prob("P(ill | age=50.5)") == pytest.approx(0.4)
    assert patient.prob({"age": 50.5}) == 0
    assert patient.prob("age=50.5 and age > 50", given="age=50.5") == 1
    assert patient.prob({"age": "30 to 60"}) == patient.prob("age='(30, 60]'") == pytest.approx(0.5)
    assert patient.prob("age > 30", given={"age": "[20, 40)"}) == pytest.approx(0.5)
    assert patient.prob("age < inf") == 1


@pytest.mark.parametrize("seed", range(8))
def test_formulas_agree_with_quadrature(seed):
    circuit, random = random_mixed_circuit(seed), np.random.default_rng(seed)
    for seen in (None, 0.0, 0.75):
        table, rows = stretch_table(circuit, seen)
        for _ in range(6):
            (event, holds), (given, is_given) = random_formula(random), random_formula(random)
            given += "" if seen is None else f", A={seen}"
            weighed = table * is_given(rows) * np.array([0.5, 0.1, 2])
            likelihood = {"D": {0: 0.5, 1: 0.1, 2: 2}}
            if weighed.sum() == 0:
                with pytest.raises(wb.WorkbenchError, match="impossible"):
                    conditioned(circuit, given, likelihood)
            elif weighed.sum() > 1e-6:
                expected = pytest.approx(weighed[holds(rows)].sum() / weighed.sum(), abs=1e-7)
                assert circuit.prob(event, given=given, likelihood=likelihood) == expected
                after, evidence = conditioned(circuit, given, likelihood)
                fixed = {v.name: v.values[code] for v, code in zip(after.variables, evidence, strict=True) if code >= 0}
                assert wb.Circuit.of(after).prob(event, given=fixed) == expected


@pytest.mark.parametrize("seed", range(3))
def test_gradients_and_ranging_pieces(seed):
    circuit, random = random_mixed_circuit(seed, styles=["gaussians", "overlapping"]), np.random.default_rng(seed)
    events, condition = EventSet(circuit), Condition.of([parse_formula("A > 0.5 or B < 1")], circuit.vocabulary)
    whole, by_piece = events.add(condition), events.add(condition, [0, 2])
    logs = events.log_probs(circuit.weights)
    fails = expected_product(circuit, {"A": lambda a: 1.0 * (a <= 0.5), "B": lambda b: 1.0 * (b >= 1)}, [0.5, 1])
    assert np.exp(logs[whole].item()) == pytest.approx(1 - fails) == np.exp(logs[by_piece]).sum()
    states = np.array(list(itertools.product(*map(range, circuit.vocabulary.sizes))), np.int16)
    shares = condition.shares(circuit.vocabulary, dict(enumerate(states.T)))
    assert shares @ joint(circuit).ravel() == pytest.approx(1 - fails)
    direction = random.normal(size=circuit.num_parameters)
    direction -= circuit.structure.group_totals(direction * circuit.weights)
    possible = np.isfinite(logs)
    up, down = (events.log_probs(circuit.weights * (1 + step * direction))[possible] for step in (1e-6, -1e-6))
    assert (events.jacobian(circuit.weights) @ direction)[possible] == pytest.approx((up - down) / 2e-6, abs=1e-6)
    assert events.gradient(circuit.weights, 1.0 * possible) @ direction == pytest.approx((up - down).sum() / 2e-6)


def test_thresholds_on_a_compiled_diagram(monkeypatch):
    monkeypatch.setattr(restriction, "MAX_TRUTH_TABLE", 0)
    x, y, n = wb.Numeric("x", edges=[0, 1, 3]), wb.Numeric("y", edges=[0, 4]), wb.Variable("n", range(5))
    circuit = wb.factorised(("x", ("y", "n")), variables=[x, y, n])
    assert circuit.prob("(x > 2 or 1 < y < 2 or y > 9) and n >= 2") == pytest.approx((1 - 0.75 * 0.75) * 0.6)


def test_a_box_over_many_numbers_needs_no_vtree():
    numbers = [wb.Numeric(f"x{k}", edges=[0, 4]) for k in range(24)]
    nested = [functools.reduce(operator.mul, [x([1]) for x in numbers[::step]]) for step in (1, -1)]
    box = " and ".join(f"1 < {x} <= 3" for x in numbers)
    assert (0.5 * nested[0] + 0.5 * nested[1]).prob(f"{box}, x0 > 2 or x1 > 2") == pytest.approx(0.75 * 0.5**24)


def test_evidence_far_out_in_the_tails():
    a, x = wb.Variable("a"), wb.Numeric("x")
    circuit = 0.5 * a * x.normal(0, 1) * wb.Variable("b")(0.3) + 0.5 * ~a * x.normal(900, 1) * wb.Variable("b")(0.6)
    assert circuit.prob("b", given="a, x=900") == circuit.prob("b", given="a, x > 800") == pytest.approx(0.3)
    assert circuit.prob("a", given="x < -1e6") == 1


def test_soft_evidence_on_a_number(patient):
    likelihood = {"age": {"30 <= age < 60": 3, "not 30 <= age < 60": 1}}
    assert patient.prob("age > 50", likelihood=likelihood) == pytest.approx((3 * 0.125 + 0.25) / 2)


@pytest.mark.parametrize(
    ("likelihood", "message"),
    [
        ([0.8, 0.2], "by variable"),
        ({"ill": 0.8}, "for each value"),
        ({"ill": {1: 0.8}}, "no number for 0"),
        ({"ill": {}}, "no number for 0, 1"),
        ({"ill": {1: 1, "true": 1, 0: 1}}, "more than one"),
        ({"ill": {1: -1, 0: 1}}, "likelihood of '1'"),
        ({"ill": {1: float("nan"), 0: 1}}, "likelihood of '1'"),
        ({"ill": {1: 0, 0: 0}}, "0 for every value"),
        ({"ill": {"maybe": 1}}, "no value 'maybe'"),
        ({"il": {}}, "no variable"),
        ({"age": {"age > 30": 1}}, r"no number for \[20, 30\)"),
        ({"age": {"ill=1": 1}}, "only that variable"),
        ({"age": {"age > 90": 1, "age <= 90": 0}}, "likelihood is impossible"),
    ],
)
def test_bad_soft_evidence(patient, likelihood, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        patient.prob("ill", likelihood=likelihood)
    with pytest.raises(wb.WorkbenchError, match=message):
        conditioned(patient, None, likelihood)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("age", "so compare it"),
        ("age > old", "is a number"),
        ("age > nan", "is a number"),
        ("age=inf", "impossible"),
        ("age=10", "impossible"),
        ("age=30, age=31", "impossible"),
        ("age=30, age > 30", "impossible"),
    ],
)
def test_bad_conditions(patient, given, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        patient.prob("ill", given=given)


def uniform(values):
    return wb.Variable("v", values)([1 / len(values)] * len(values))


CUT_BY_US, CUT_BY_PANDAS = ["up to 2.45", "2.45 to 40", "over 40"], ["[0, 20)", "[20, 40)", "[40, 99)"]


@pytest.mark.parametrize(
    ("values", "formula", "count"),
    [
        ([3, 0, 10, 2], "v >= 2", 3),
        ([3, 0, 10, 2], "0.5 < v < 10", 2),
        ([0, 1], "v > 7", 0),
        (["1", "10", "2"], "v > 2", 1),
        ([2**60, 2**60 + 1], f"v > {2**60}", 1),
        (["low", "mid", "high"], "v >= mid", 2),
        (["low", "mid", "high"], "low <= v < high", 2),
        (CUT_BY_US, "v > 40", 1),
        (CUT_BY_US, "2.45 <= v <= 40", 1),
        (sorted(CUT_BY_US), "v < 'over 40'", 2),
        (CUT_BY_PANDAS, "20 <= v < 40", 1),
        (CUT_BY_PANDAS, "v > -5", 3),
        (["<18", "18-29", "30-64", "65+"], "18 <= v <= 64", 2),
        (["18 to 29", "30 to 39"], "v >= 30", 1),
    ],
)
def test_discrete_variables_are_compared(values, formula, count):
    assert uniform(values).prob(formula) == pytest.approx(count / len(values))
    if count > 1:
        compiled = wb.compile_formula(formula, variables={"v": values})
        assert sorted(compiled.marginals()["v"].values())[-count:] == pytest.approx([1 / count] * count)


@pytest.mark.parametrize(
    ("values", "formula", "message"),
    [
        (["high", "low", "mid"], "v >= mid", "no known order"),
        (["low", "mid", "high"], "v >= 2", "no value '2'"),
        (CUT_BY_US, "v > 30", "The cuts are 2.45, 40"),
        (CUT_BY_US, "v >= 40", "includes 40, so compare with <= or >"),
        (CUT_BY_PANDAS, "v > 40", "includes 40, so compare with < or >="),
        (["18 to 29", "30 to 39"], "v > 30", "would split"),
        (["any"], "v > 1", "no cuts"),
    ],
)
def test_comparisons_that_cannot_be_told(values, formula, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        uniform(values).prob(formula)


def test_a_declared_order_may_be_alphabetical(tmp_path):
    grades = pd.Categorical(list("ABBC"), ordered=True)
    table = pd.DataFrame({"v": grades, "w": [0, 1, 0, 1]})
    assert wb.Variable("v", grades)([0.25, 0.5, 0.25]).prob("v >= B") == pytest.approx(0.75)
    for circuit in (wb.full_table(table), wb.learn_chow_liu(table).circuit, wb.learn_spn(table).circuit):
        wb.save(circuit, tmp_path / "grades.json")
        for copy in (pickle.loads(pickle.dumps(circuit)), wb.load(tmp_path / "grades.json")):
            assert copy.prob("v >= B") == pytest.approx(circuit.prob("v != A"))
    with pytest.raises(wb.WorkbenchError, match="no known order"):
        wb.full_table(table.astype(str)).prob("v >= B")


def test_columns_binned_by_the_discretiser_and_by_pandas():
    ages = pd.DataFrame({"age": np.arange(20, 60)})
    binned = wb.Discretiser("quantile", bins=4).fit_transform(ages)
    assert wb.full_table(binned).prob("29.5 <= age < 49.5") == pytest.approx(0.5)
    binned = ages.assign(age=pd.cut(ages["age"], [0, 30, 50, np.inf]))
    assert wb.full_table(binned).prob("age > 30") == pytest.approx((ages["age"] > 30).mean())


def test_a_whole_number_has_a_probability_and_a_fraction_is_explained():
    circuit = wb.Numeric("n", edges=[0, 9], whole=True)([1])
    assert [circuit.prob(event) for event in ("n=4", "n=4.5", "n > 4", "n >= 4.5")] == pytest.approx([0.1, 0, 0.5, 0.5])
    with pytest.raises(wb.WorkbenchError, match="only whole numbers"):
        circuit.prob("n > 4", given="n=4.5")
