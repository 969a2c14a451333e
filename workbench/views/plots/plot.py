"""`plot`: a picture of a run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from workbench.engine.errors import WorkbenchError, check_choice
from workbench.engine.training.paths import paths_of
from workbench.engine.training.records import Run
from workbench.engine.training.sweep import check_run, problem_of, sweep, unwatched

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("history", "tradeoff", "probabilities", "simplex")


def plot(run: Run, *, kind: str = "history") -> Figure:
    """A matplotlib figure of a run, which shows in a notebook and saves with `savefig`.

    `history`: likelihood, penalty and violations at each step.
    `tradeoff`: likelihood against violation as the penalty weight grows. This repeats the fit; see `sweep`.
    `probabilities`: both sides of each constraint, before and after.
    `simplex`: each solver's path among the joint distributions of two two-valued variables. This repeats the fit.
    """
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
