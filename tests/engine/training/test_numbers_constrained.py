"""Training under thresholds and means."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import workbench as wb

EXACT = ("lagrangian", "projected", "rebuild")


@pytest.fixture(scope="module")
def patients():
    random = np.random.default_rng(0)
    ill = random.random(400) < 0.35
    ages = np.floor(21 + random.gamma(1.5, 6 + 5 * ill))
    return pd.DataFrame({"ill": ill * 1, "glucose": random.normal(110 + 30 * ill, 22), "age": ages})


@pytest.mark.parametrize("method", EXACT)
def test_a_learned_circuit_meets_a_threshold_and_a_mean_and_its_samples_show_both(patients, method):
    constraints = ["P(glucose > 133.3) = 0.2", "E[age] = 40"]
    run = wb.fit(wb.learn_spn(patients).circuit, patients, constraints=constraints, method=method)
    assert run.converged
    assert max(run.violations.values()) < 1e-8
    drawn = run.circuit.sample(40_000, seed=0)
    assert (drawn["glucose"] > 133.3).mean() == pytest.approx(0.2, abs=0.008)
    assert drawn["age"].mean() == pytest.approx(40, abs=0.4)


def three_intervals(scale=1.0, shift=0.0):
    """The pieces' means are 1, 3 and 7, and have 5, 3 and 2 of the rows."""
    x = wb.Numeric("x", edges=np.array([0, 2, 4, 10]) * scale + shift)
    return x([1 / 3] * 3), pd.DataFrame({"x": np.repeat([1.5, 2.5, 9.5], [5, 3, 2]) * scale + shift})


@pytest.mark.parametrize("method", EXACT)
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e4, 0), (1e-9, 0), (1, -500), (1e5, 1.7e9), (1e90, -3e90)])
def test_the_fit_and_its_price_are_the_same_in_any_units(method, scale, shift):
    shares, excess = np.array([0.5, 0.3, 0.2]), np.array([1, 3, 7]) - 5
    best = shares / (1 + excess * optimize.brentq(lambda t: shares @ (excess / (1 + t * excess)), -0.49, 0.24))
    circuit, table = three_intervals(scale, shift)
    run = wb.fit(circuit, table, constraints=f"E[x] = {5 * scale + shift!r}", smoothing=0, method=method)
    assert run.converged
    assert run.circuit.weights == pytest.approx(best, abs=1e-6)
    assert run.price == pytest.approx(shares @ np.log(shares / best), abs=1e-6)
    assert run.full_table.solve().price == pytest.approx(run.price, abs=1e-6)


def test_a_penalty_pulls_alike_in_any_units():
    soft = [wb.Constraint(f"E[x] = {5 * scale}", weight=10) for scale in (1, 10_000)]
    small, large = (wb.fit(*three_intervals(s), constraints=c) for s, c in zip((1, 10_000), soft, strict=True))
    assert large.circuit.weights == pytest.approx(small.circuit.weights, abs=1e-6)
    assert large.violations[soft[1].text] == pytest.approx(10_000 * small.violations[soft[0].text], rel=1e-4)
    traded = wb.sweep(large, penalty_weights=[0, 10, 1000])
    assert traded["converged"].all()
    assert traded["violation"].is_monotonic_decreasing
    assert traded["violation"].iloc[1] == pytest.approx(wb.violation(large.circuit, soft[1]), rel=1e-4)


@pytest.mark.parametrize("method", EXACT)
@pytest.mark.parametrize("text", ["x > 0.5 _|_ a", "x _|_ a", "E[x | a=1] = E[x | a=0]", "P(a=1 | x=1.5) = 0.4"])
@pytest.mark.parametrize("gaussian", [False, True])
def test_groups_can_be_made_alike(method, text, gaussian):
    a, x = wb.Variable("a"), wb.Numeric("x") if gaussian else wb.Numeric("x", edges=[-9, 0, 9])
    one, other = (p * x.normal(-2, 1) + (1 - p) * x.normal(2, 1) if gaussian else x([p, 1 - p]) for p in (0.2, 0.7))
    circuit = 0.5 * a * one + 0.5 * ~a * other
    run = wb.fit(circuit, circuit.sample(200, seed=0), constraints=text, method=method)
    assert run.converged
    assert wb.violation(run.circuit, text) < 1e-8
    assert run.price == pytest.approx(run.full_table.solve().price, abs=0.01)


def test_a_mean_out_of_reach_is_a_conflict():
    constraints = ["E[x] >= 60000", "P(x < 30000) >= 0.5", "E[x] <= 90000"]
    with pytest.warns(wb.WorkbenchWarning, match="conflict"):
        run = wb.fit(*three_intervals(1e4), constraints=constraints)
    assert run.conflict == tuple(constraints[:2])


def test_a_small_group_is_noted_under_a_threshold_and_an_empty_one_under_a_mean():
    a, x = wb.Variable("a"), wb.Numeric("x", edges=[0, 2e4, 4e4])
    circuit, table = 0.5 * a * x([0.5, 0.5]) + 0.5 * ~a * x([0.5, 0.5]), pd.DataFrame({"a": 0, "x": [1.5] * 99})
    with pytest.warns(wb.WorkbenchWarning, match="empty group: a=1"):
        wb.fit(circuit, table, constraints="E[x | a] = E[x]", smoothing=0)
    table.loc[99] = [1, 3e4]
    with pytest.warns(wb.WorkbenchWarning, match=r"small group.*P\(x > 25000 \| a=1\)"):
        wb.fit(circuit, table, constraints=wb.Constraint("x > 25000 _|_ a", weight=0.01))
