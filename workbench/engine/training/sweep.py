"""Repeating a run from the same start and rows, above all to see what each penalty weight buys."""

import contextlib
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from workbench.engine.constraints.constraint import Constraint
from workbench.engine.errors import WorkbenchError, check_flag, check_number, shorten
from workbench.engine.training.fitting import solve
from workbench.engine.training.methods import METHODS, Lagrangian, Penalty, Rebuild
from workbench.engine.training.methods.method import Method
from workbench.engine.training.problem import Problem
from workbench.engine.training.records import Run, Step, with_progress

PENALTY_WEIGHTS = (0, 0.1, 0.3, 1, 3, 10, 30, 100, 1000, 10_000)
# Told at each step what is being fitted, in words. It may raise, to stop the work.
Watcher = Callable[[str], None]


def unwatched(_activity: str) -> None:
    """The watcher that never stops anything."""


def check_run(run: object) -> None:
    if not isinstance(run, Run):
        raise WorkbenchError(f"Expected a run, not {shorten(repr(run))}. Get one from fit.")


def problem_of(run: Run) -> tuple[Problem, Method]:
    check_run(run)
    if run.problem is None or run.method is None:
        raise WorkbenchError("This run cannot be repeated, as it did not come from fit. Fit its circuit, and use that.")
    return run.problem, METHODS[run.method]


def watched(problem: Problem, method: Method, watch: Watcher, activity: str) -> Iterator[Step]:
    watch(activity)
    for step in solve(problem, method):
        watch(activity)
        yield step


def sweep(
    run: Run,
    *,
    penalty_weights: Iterable[float] = PENALTY_WEIGHTS,
    keep_arrows: bool | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Repeat a run with all its constraints at each penalty weight, and then hard. One row for each fit.

    The hard fit comes last, with an infinite `weight`. It is left out if no method can attempt it. `keep_arrows` is
    the run's unless it is given.
    """
    problem, method = problem_of(run)
    if keep_arrows is not None:
        problem = replace(problem, keep_arrows=check_flag("keep_arrows", keep_arrows))
    if isinstance(penalty_weights, str) or not isinstance(penalty_weights, Iterable):
        raise WorkbenchError(f"penalty_weights is {shorten(repr(penalty_weights))}; give a list, as in [1, 10].")
    weights = sorted({check_number("A penalty weight", weight) for weight in penalty_weights})
    return sweep_of(problem, method, unwatched, weights, progress=progress)


def sweep_of(
    problem: Problem, own: Method, watch: Watcher, weights: Iterable[float] = PENALTY_WEIGHTS, *, progress: bool = False
) -> pd.DataFrame:
    if not problem.constraints:
        raise WorkbenchError("There is no constraint to trade against the likelihood. Fit with at least one.")
    listed = [*weights, math.inf]

    def fit(number: int, weight: float, method: Method) -> dict[str, Any]:
        given = None if math.isinf(weight) else weight
        weighted = replace(problem, constraints=tuple(Constraint(c.text, weight=given) for c in problem.constraints))
        steps = watched(weighted, method, watch, f"Fit {number} of {len(listed)}")
        (last,) = deque(with_progress(steps, f"Weight {weight:g}", problem.max_steps, show=progress), maxlen=1)
        assert last.outcome is not None
        scores = {name: value for name, value in last.row().items() if name not in ("step", "penalty", "restart")}
        ending = {name: getattr(last.outcome, name) for name in ("method", "converged")}
        return {"weight": float(weight), **ending, **scores, "impossible_rows": last.outcome.impossible_rows}

    rows = [fit(number, weight, Penalty()) for number, weight in enumerate(listed[:-1], 1)]
    exact = own if own.exact else Lagrangian()
    # Only a change of structure can enforce a constraint that is measured on a sample.
    for method in (exact,) if exact.changes_structure else (exact, Rebuild()):
        with contextlib.suppress(WorkbenchError):
            rows.append(fit(len(listed), math.inf, method))
            break
    return pd.DataFrame(rows)
