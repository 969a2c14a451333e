"""Running a finished run again, from the same start and rows, with other constraints or another method."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

from workbench.engine.errors import WorkbenchError, shorten
from workbench.engine.learning.records import Recipe, Run, Step
from workbench.engine.learning.stepping import check_solvable, steps_of

# Told at each step what is being fitted, in words. It may raise, to stop the work.
Watcher = Callable[[str], None]


def unwatched(_activity: str) -> None:
    """The watcher that never stops anything."""


def check_run(run: object) -> None:
    if not isinstance(run, Run):
        raise WorkbenchError(f"Expected a run, not {shorten(repr(run))}. Get one from fit.")


def recipe_of(run: Run) -> Recipe:
    check_run(run)
    if run.recipe is None:
        raise WorkbenchError("This run cannot be repeated, as it did not come from fit. Fit its circuit, and use that.")
    return run.recipe


def repeat(recipe: Recipe, watch: Watcher, activity: str, **changes: Any) -> Iterator[Step]:
    """The steps of the run with `changes` to its task."""
    watch(activity)
    task = dataclasses.replace(recipe.task, **changes)
    check_solvable(task)
    for step in steps_of(task, recipe.restarts, recipe.max_steps):
        watch(activity)
        yield step
