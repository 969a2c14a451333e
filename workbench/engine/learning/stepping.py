"""Picks the solver for a task, and turns its points into step records."""

import dataclasses
import functools
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError, shorten
from workbench.engine.learning.outcome import outcome_of
from workbench.engine.learning.records import Recipe, Step
from workbench.engine.learning.task import Task
from workbench.engine.solvers.em import maximise_likelihood
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.penalty import penalty
from workbench.engine.solvers.problem import Point, Solver, last_point
from workbench.engine.solvers.projected import check_projectable, projected
from workbench.engine.solvers.rebuild import Rebuilt, top_variables

# A condition that no row has is still possible, so its constraint can be measured.
_NOT_QUITE_ZERO = 1e-30


@dataclass(frozen=True)
class _Visit:
    """A solver's point, and how its weights become a circuit."""

    point: Point
    circuit_at: Callable[[Floats], Circuit]
    notes: tuple[str, ...] = ()
    # What takes this visit's place if the run has to stop here.
    ending: Callable[[], "_Visit"] | None = None


class _End(NamedTuple):
    visit: _Visit
    attempt: int
    settled: bool


_Visits = Generator[_Visit, None, bool]


def check_solvable(task: Task) -> None:
    """Raise now whatever the method would raise later."""
    problem = task.problem
    if task.method == "rebuild":
        top_variables(task.circuit, problem.measures)
        return
    for measure in problem.hard:
        if measure.estimated:
            raise WorkbenchError(
                f"{shorten(measure.constraint.text, 100)!r} has too many equations to list here, and an estimate "
                "cannot certify a hard constraint. Use method='rebuild', which is exact at any size, or give "
                "the constraint a weight."
            )
    if task.method == "projected":
        check_projectable(problem)


def _visiting(solver: Solver, visit: Callable[[Point], _Visit]) -> _Visits:
    while True:
        try:
            point = next(solver)
        except StopIteration as end:
            return bool(end.value)
        yield visit(point)


def _solve(task: Task, weights: Floats, random: np.random.Generator) -> _Visits:
    def visit(point: Point) -> _Visit:
        return _Visit(point, task.circuit.with_weights)

    start = Point(task.problem, weights)
    if task.method != "projected" or not task.measures:
        yield visit(start)
    if not task.measures:
        return (yield from _visiting(maximise_likelihood(start), visit))
    if task.method == "rebuild":
        return (yield from _rebuild(task, weights, random))
    solver = {"lagrangian": lagrangian, "penalty": penalty, "projected": projected}[task.method]
    return (yield from _visiting(solver(start, random), visit))


def _rebuild(task: Task, weights: Floats, random: np.random.Generator) -> _Visits:
    """Fit without constraints, put their variables on top, and fit that table under them.

    The table is cheap to solve, so a run that is cut short still ends with that done.
    """

    def rebuilt(weights: Floats) -> _Visit:
        table = Rebuilt(task.circuit.with_weights(weights), task.problem.measures, task.likelihood.rows, task.problem)
        return _Visit(table.start, table.circuit, table.notes)

    def solved(visit: _Visit) -> _Visit:
        return dataclasses.replace(visit, point=last_point(visit.point, lagrangian(visit.point, random)))

    def fitting(point: Point) -> _Visit:
        constrained = Point(task.problem, np.maximum(point.weights, _NOT_QUITE_ZERO))
        return _Visit(constrained, task.circuit.with_weights, ending=lambda: solved(rebuilt(point.weights)))

    for point in maximise_likelihood(Point(task.unconstrained, weights)):
        weights = point.weights
        yield fitting(point)
    first = rebuilt(weights)

    def solving(point: Point) -> _Visit:
        return dataclasses.replace(first, point=point, ending=lambda: solved(first))

    yield solving(first.point)
    return (yield from _visiting(lagrangian(first.point, random), solving))


def _attempts(task: Task, restarts: int, finished: list[_End]) -> Iterator[tuple[_Visit, int]]:
    """The visits of every attempt. Each attempt's end is added to `finished`."""
    random, structure = np.random.default_rng(task.seed), task.circuit.structure
    weights = task.circuit.weights
    for attempt in range(restarts + 1):
        visits = _solve(task, weights, random)
        while True:
            try:
                visit = next(visits)
            except StopIteration as end:
                finished.append(_End(visit, attempt, end.value))
                break
            yield visit, attempt
        weights = structure.normalised(random.gamma(2.0, size=structure.num_parameters))


def _record(task: Task, visit: _Visit, index: int, details: dict[str, int]) -> Step:
    point = visit.point
    make_circuit = functools.cache(functools.partial(visit.circuit_at, point.weights))
    measured = {m.constraint: r.violation for m, r in zip(point.problem.measures, point.readings, strict=True)}
    return Step(
        index,
        point.log_likelihood,
        make_circuit,
        None if task.held_out is None else task.held_out_mean(make_circuit()),
        point.full_penalty,
        {constraint.text: measured.get(constraint, 0.0) for constraint in task.constraints},
        details,
    )


def steps_of(task: Task, restarts: int, max_steps: int | None) -> Iterator[Step]:
    """Each step is held back until the next is known, so that the last can carry the outcome."""

    def record(visit: _Visit, index: int, attempt: int) -> Step:
        return _record(task, visit, index, {"restart": attempt} if restarts else {})

    finished: list[_End] = []
    attempts, cut_short = _attempts(task, restarts, finished), False
    visit, attempt = next(attempts)
    step = record(visit, 0, attempt)
    for following in attempts:
        if cut_short := step.index == max_steps:
            finished.append(_End(visit.ending() if visit.ending else visit, attempt, False))
            break
        yield step
        visit, attempt = following
        step = record(visit, step.index + 1, attempt)
    best, attempt, settled = min(
        finished, key=lambda end: (max(end.visit.point.violation, task.tolerance), end.visit.point.loss)
    )
    if best is not visit:
        has_room = step.index != max_steps
        yield from [step] * has_room
        visit, step = best, record(best, step.index + has_room, attempt)
    outcome = outcome_of(task, step, visit.point, settled=settled, cut_short=cut_short)
    outcome = dataclasses.replace(outcome, notes=outcome.notes + visit.notes)
    # A copy of the task has none of its caches, which would live as long as the run.
    yield dataclasses.replace(step, outcome=outcome, recipe=Recipe(dataclasses.replace(task), restarts, max_steps))
