import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.isotonic import IsotonicRegression

import workbench as wb
from workbench.engine.constraints.isotonic import isotonic
from workbench.engine.constraints.renaming import Renamed, renamed

RISES = "P(ill=1 | dose) rises with dose"


def counted(ill, rows, doses=None):
    doses = range(len(rows)) if doses is None else doses
    cells = [(d, i, n) for d, k, m in zip(doses, ill, rows, strict=True) for i, n in ((1, k), (0, m - k))]
    return pd.DataFrame([cell[:2] for cell in cells for _ in range(cell[2])], columns=["dose", "ill"])


def rates(circuit, doses):
    return [circuit.prob("ill=1", given={"dose": dose}) for dose in doses]


def with_rates(leaves, chances):
    ill = wb.Variable("ill")
    first, *others = (leaf * ill([1 - chance, chance]) for leaf, chance in zip(leaves, chances, strict=True))
    return sum((1 / len(leaves) * other for other in others), 1 / len(leaves) * first)


@pytest.mark.parametrize("method", ["lagrangian", "projected", "rebuild", "penalty"])
def test_every_method_pools_the_rates_that_fall(method):
    table = counted([1, 12, 3, 8], [10, 20, 10, 10])
    constraint = wb.Constraint(RISES, weight=1e7 if method == "penalty" else None)
    run = wb.fit(wb.full_table(table), table, constraints=constraint, smoothing=0, method=method)
    assert rates(run.circuit, range(4)) == pytest.approx([0.1, 0.5, 0.5, 0.8], abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_a_table_agrees_with_isotonic_regression_across_values_without_rows(seed):
    random, size = np.random.default_rng(seed), (5, 7, 40)[seed % 3]
    rows = random.integers(1, 15, size) * (np.arange(size) % 5 != 2)
    ill, seen = random.binomial(rows, random.random(size)), np.flatnonzero(rows)
    text = RISES.replace("rises", "falls") if seed % 2 else RISES
    run = wb.fit(wb.full_table(counted([1] * size, [2] * size)), counted(ill, rows), constraints=text, smoothing=0)
    expected = IsotonicRegression(increasing=not seed % 2).fit_transform(
        seen, ill[seen] / rows[seen], sample_weight=rows[seen]
    )
    assert rates(run.circuit, seen) == pytest.approx(expected, abs=1e-9)
    assert run.converged
    assert wb.violation(run.circuit, text) < 1e-8


def test_isotonic_rates_on_a_partial_order_agree_with_a_quadratic_programme():
    random = np.random.default_rng(0)
    for _ in range(5):
        given, weights, pairs = random.random(10), random.random(10) + 0.1, random.integers(0, 10, (2, 12))
        best = minimize(
            lambda x, given=given, weights=weights: weights @ (x - given) ** 2,
            given,
            constraints={"type": "ineq", "fun": lambda x, pairs=pairs: x[pairs[1]] - x[pairs[0]]},
            tol=1e-13,
        )
        assert isotonic(given, weights, pairs) == pytest.approx(best.x, abs=1e-5)


def test_the_order_holds_across_an_impossible_value_and_is_that_of_the_numbers():
    dose = wb.Variable("dose", [10, 2, 5])
    circuit = with_rates([dose([1, 0, 0]), dose([0, 1, 0])], [0.2, 0.6])
    assert wb.violation(circuit, RISES) == pytest.approx(0.4)
    assert wb.violation(circuit, "P(ill=1 | rest) falls with dose") == 0
    assert list(wb.gaps(circuit, RISES).index) == ["P(ill=1 | dose=2) <= P(ill=1 | dose=10)"]


@pytest.mark.parametrize(("point", "chance", "expected"), [(0, 0.1, 0), (0, 0.7, 0.2), (4, 0.1, 0.4), (10, 0.7, 0)])
def test_a_point_inside_an_interval_has_it_on_both_sides(point, chance, expected):
    dose = wb.Numeric("dose", edges=[0, 10], points=[point])
    leaves = [dose([0, 1]), dose([1, 0])][:: 1 if point else -1]
    assert wb.violation(with_rates(leaves, [chance, 0.5]), RISES) == pytest.approx(expected)


def test_means_thresholds_and_interventions_agree_with_queries():
    states = pd.DataFrame(itertools.product(range(2), range(3), range(3)), columns=["z", "dose", "y"])
    circuit = wb.full_table(states, weights=np.random.default_rng(1).random(len(states)))
    for written in ("E[y | {}, z=1]", "P(y >= 1 | {})", "P(y=2 | do({}))"):
        parents = " with parents(dose) = z" * ("do" in written)
        # A value is how far it is above a bound that it cannot meet.
        values = [wb.violation(circuit, f"{written.format(f'dose={d}')} <= -1{parents}") for d in range(3)]
        for word, sign in (("rises", -1), ("falls", 1)):
            text = f"{written.format('dose')} {word} with dose{parents}"
            assert wb.violation(circuit, text) == pytest.approx(max(0, *(sign * np.diff(values))))
            assert wb.fit(circuit, circuit.sample(200), constraints=text).violations[text] < 1e-8


@pytest.mark.filterwarnings("ignore:The price is negative")
def test_hundreds_of_inequalities_hold_in_a_learned_circuit_and_in_its_rebuilt_table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 6, (400, 3)), columns=list("abc"))
    table["y"] = (random.random(400) * 15 < table.sum(axis=1)).astype(int)
    texts, circuit = [f"P(y=1 | a, b, c) rises with {name}" for name in "abc"], wb.learn_tan(table, target="y").circuit
    assert wb.violation(circuit, texts[0]) > 0.01
    for method in ("lagrangian", "rebuild"):
        fitted = wb.fit(circuit, table, constraints=texts, method=method).circuit
        joint = np.exp(fitted.log_prob(pd.DataFrame(np.ndindex(6, 6, 6, 2), columns=list("abcy")))).reshape(6, 6, 6, 2)
        assert min(np.diff(joint[..., 1] / joint.sum(axis=3), axis=axis).min() for axis in range(3)) > -1e-8


def test_equations_and_verdicts():
    circuit = wb.full_table(counted([1, 1, 1], [2, 2, 2]))
    assert wb.equations(circuit, RISES).summary().startswith("2 inequalities")
    assert wb.definability(circuit, RISES).verdict == "attainable"
    assert wb.definability(circuit, [RISES, "P(ill=1 | dose=0) >= 0.6", "P(ill=1 | dose=1) = 0"]).witness is None
    assert wb.definability(wb.Variable("dose")([0.5, 0.5]) * wb.Variable("ill")([0.3, 0.7]), RISES).verdict == "always"


def test_the_new_words_are_still_names():
    table = counted([1, 0], [2, 2]).set_axis(["rises", "falls"], axis=1)
    text = "P(falls=1 | rises) rises with rises"
    assert wb.violation(wb.fit(wb.full_table(table), table, smoothing=0).circuit, text) == pytest.approx(0.5)
    assert renamed(text, {"rises": Renamed("my dose", {})}) == 'P(falls=1 | "my dose") rises with "my dose"'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P(ill | dose) rises with dose", "Did you mean ill=1"),
        ("P(ill=1 | dose=1) rises with dose", "after the bar without a value"),
        ("P(ill=1 | dose) rises with ill", "is the outcome"),
        ("P(ill=1 | colour) falls with colour", "no known order"),
        ("P(ill=1 | x) rises with x", "pieces overlap"),
        ("P(ill=1 | dose, x) rises with dose", "pieces overlap"),
        ("2 * P(ill=1 | dose) rises with dose", "Only a single"),
        ("P(ill=1 | dose) increases with dose", "rises with dose"),
    ],
)
def test_refusals(text, message):
    x, colour = wb.Numeric("x"), wb.Variable("colour", ["blue", "red"])
    circuit = with_rates([x.normal(0, 1), x.normal(1, 3)], [0.2, 0.6]) * colour([0.5, 0.5])
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.violation(circuit * wb.Variable("dose")([0.5, 0.5]), text)
