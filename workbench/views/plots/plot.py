"""`plot`: a picture of a run or a region, or of a classifier's fairness or explanation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from workbench.engine.errors import WorkbenchError, check_choice
from workbench.engine.training.paths import paths_of
from workbench.engine.training.records import Run
from workbench.engine.training.regions import Region
from workbench.engine.training.sweep import check_run, problem_of, sweep, unwatched

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("history", "tradeoff", "probabilities", "simplex")


def plot(run: Run | Region | pd.DataFrame, *, kind: str = "history") -> Figure:
    """A matplotlib figure of a run, which shows in a notebook and saves with `savefig`.

    `history`: likelihood, penalty and violations at each step.
    `tradeoff`: likelihood against violation as the penalty weight grows. This repeats the fit; see `sweep`.
    `probabilities`: both sides of each constraint, before and after.
    `simplex`: each solver's path among the joint distributions of two two-valued variables. This repeats the fit.

    In place of a run, give a `region`, or what a classifier's `audit`, `tradeoff` or `explain` returns, or some of
    its rows.
    """
    if isinstance(run, Region):
        from workbench.views.plots import region, style

        check_choice("For a region, kind", kind, ("region",) if kind != "history" else KINDS)
        return region.draw(run, style.PAPER)
    if isinstance(run, pd.DataFrame):
        return _plot_table(run, kind)
    check_run(run)
    check_choice("kind", kind, KINDS)
    from workbench.views.plots import history, probabilities, simplex, style, tradeoff

    if kind == "tradeoff":
        return tradeoff.draw(sweep(run), style.PAPER)
    if kind == "simplex":
        return simplex.draw(paths_of(*problem_of(run), unwatched), style.PAPER)
    if kind == "history":
        return history.draw(run, style.PAPER)
    if run.start is None or not run.constraints:
        raise WorkbenchError("This run has no constrained probabilities to show. Fit with at least one constraint.")
    return probabilities.draw(probabilities.compare(run.constraints, run.start, run.circuit), style.PAPER)


def _plot_table(table: pd.DataFrame, kind: str) -> Figure:
    from workbench.engine.learning.classifier import audit
    from workbench.engine.learning.classifier.explanation import COLUMNS
    from workbench.views.plots import explanation, fairness, style

    if set(COLUMNS) <= set(table.columns) and kind == "history":
        return explanation.draw(table, style.PAPER)
    if set(audit.TRADEOFF_COLUMNS) <= set(table.columns) and kind in ("history", "tradeoff"):
        return fairness.draw_tradeoff(table, style.PAPER)
    if set(audit.COLUMNS) <= set(table.columns) and kind in ("history", "audit"):
        return fairness.draw_audit(table, style.PAPER)
    raise WorkbenchError(
        "Expected a run from fit, or with no kind= and all its columns, the table from model.audit(X, y, groups), "
        "from model.explain(row) or, for accuracy against the allowed gap, from model.tradeoff(X, y, groups)."
    )
