"""Repeating a run: the sweep over weights, and the solvers' paths."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

import workbench as wb
from workbench.engine.training.paths import paths_of
from workbench.engine.training.sweep import problem_of, unwatched

COUNTS = np.array([40, 10, 15, 35])
TABLE = pd.DataFrame({"A": [0, 0, 1, 1], "B": [0, 1, 0, 1]})
SHARES = COUNTS / COUNTS.sum()
PRODUCT = np.outer([0.5, 0.5], [0.55, 0.45]).ravel()


def fitted(*constraints, table=TABLE, **options):
    start = wb.full_table(TABLE.loc[TABLE.index.repeat(COUNTS)])
    return wb.fit(start, table, constraints=constraints, weights=COUNTS, smoothing=0, **options)


def test_the_sweep_agrees_with_an_independent_solver():
    def loss(logits, weight):
        p = softmax(logits)
        return 4 * weight * (p[0] * p[3] - p[1] * p[2]) ** 2 - SHARES @ np.log(p)

    table = TABLE.copy()
    run = fitted("A _|_ B", table=table)
    table["A"] = 0  # The run keeps its own rows.
    rows = wb.sweep(run, penalty_weights=[10, 0, 1])
    assert list(rows["weight"]) == [0, 1, 10, np.inf]
    best = [softmax(minimize(loss, np.zeros(4), args=(weight,), tol=1e-10).x) for weight in (0, 1, 10)]
    assert list(rows["log_likelihood"]) == pytest.approx(np.log([*best, PRODUCT]) @ SHARES, abs=1e-5)
    assert rows["violation"].iloc[-1] < 1e-8


def test_a_soft_run_still_gets_a_hard_solution():
    run = fitted(wb.Constraint("A _|_ B", weight=1), method="penalty")
    (hard,) = wb.sweep(run, penalty_weights=[]).itertuples()
    assert (hard.method, hard.converged) == ("lagrangian", True)


@pytest.mark.parametrize("weights", [3, "10", [-1], [np.nan]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(wb.WorkbenchError, match="weight"):
        wb.sweep(fitted("A _|_ B"), penalty_weights=weights)


def test_paths_lead_from_the_data_to_the_product_of_its_marginals():
    paths = paths_of(*problem_of(fitted("A _|_ B")), unwatched)
    assert paths.data == pytest.approx(SHARES)
    for method in ("lagrangian", "projected", "rebuild"):
        assert paths.by_method[method].joints[-1] == pytest.approx(PRODUCT, abs=1e-5)
    assert paths.by_method["penalty"].joints[0] == pytest.approx(SHARES, abs=1e-5)
    assert np.abs(np.linalg.det(paths.by_method["projected"].joints.reshape(-1, 2, 2))).max() < 1e-8
