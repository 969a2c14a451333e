"""What each penalty weight buys: the same fit, from no penalty up to hard constraints."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any

import pandas as pd

from workbench.engine.constraints.constraint import Constraint
from workbench.engine.errors import WorkbenchError, check_number, shorten
from workbench.engine.learning.progress import with_progress
from workbench.engine.learning.records import Recipe, Run
from workbench.engine.learning.repeating import Watcher, recipe_of, repeat, unwatched

PENALTY_WEIGHTS = (0, 0.1, 0.3, 1, 3, 10, 30, 100, 1000, 10_000)


def sweep(run: Run, *, penalty_weights: Iterable[float] = PENALTY_WEIGHTS, progress: bool = True) -> pd.DataFrame:
    """Repeat a run with all its constraints at each penalty weight, and then hard. One row for each fit.

    The hard fit comes last, with an infinite `weight`. It is left out if no method can attempt it.
    """
    recipe = recipe_of(run)
    if isinstance(penalty_weights, str) or not isinstance(penalty_weights, Iterable):
        raise WorkbenchError(f"penalty_weights is {shorten(repr(penalty_weights))}; give a list, as in [1, 10].")
    weights = sorted({check_number("A penalty weight", weight) for weight in penalty_weights})
    return sweep_of(recipe, unwatched, weights, progress=progress)


def sweep_of(
    recipe: Recipe, watch: Watcher, weights: Iterable[float] = PENALTY_WEIGHTS, *, progress: bool = False
) -> pd.DataFrame:
    if not recipe.task.constraints:
        raise WorkbenchError("There is no constraint to trade against the likelihood. Fit with at least one.")
    listed = [*weights, math.inf]

    def fit(number: int, weight: float, method: str) -> dict[str, Any]:
        given = None if math.isinf(weight) else weight
        constraints = tuple(Constraint(constraint.text, weight=given) for constraint in recipe.task.constraints)
        steps = repeat(recipe, watch, f"Fit {number} of {len(listed)}", constraints=constraints, method=method)
        (last,) = deque(with_progress(steps, f"Weight {weight:g}", recipe.max_steps, show=progress), maxlen=1)
        assert last.outcome is not None
        scores = {name: value for name, value in last.row().items() if name not in ("step", "penalty", "restart")}
        return {"weight": float(weight), "method": method, "converged": last.outcome.converged, **scores}

    rows = [fit(number, weight, "penalty") for number, weight in enumerate(listed[:-1], 1)]
    exact = "lagrangian" if recipe.task.method == "penalty" else recipe.task.method
    # Only rebuild can enforce a constraint that is measured on a sample.
    for method in dict.fromkeys((exact, "rebuild")):
        try:
            rows.append(fit(len(listed), math.inf, method))
        except WorkbenchError:
            continue
        break
    return pd.DataFrame(rows)
