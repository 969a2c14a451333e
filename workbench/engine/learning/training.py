"""`train` and `fit`: pick a solver, and turn its points into step records."""

import dataclasses
import functools
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from workbench.engine.circuits.circuit import Circuit, check_circuit
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.errors import check_choice, check_number, check_whole, warn
from workbench.engine.learning.outcome import outcome_of
from workbench.engine.learning.progress import with_progress
from workbench.engine.learning.records import Run, Step
from workbench.engine.learning.task import Task
from workbench.engine.solvers.em import maximise_likelihood
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.penalty import penalty
from workbench.engine.solvers.problem import Point, Solver
from workbench.engine.solvers.projected import check_projectable, projected
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import Rows, RowWeights

_SOLVERS = {"lagrangian": lagrangian, "penalty": penalty, "projected": projected}
METHODS = tuple(_SOLVERS)


def train(
    circuit: Circuit,
    table: Table,
    *,
    constraints: Constraints = (),
    method: str = "lagrangian",
    valid: Table | None = None,
    weights: RowWeights = None,
    smoothing: float = 1.0,
    seed: int = 0,
    restarts: int = 0,
    tolerance: float = 1e-8,
    max_steps: int | None = None,
) -> Iterator[Step]:
    """Fit a circuit's weights to a table under constraints, yielding a record for each step.

    `valid` holds rows that are scored but not trained on. `weights` is a number per row, or the name of a column of
    them. `smoothing` is a pseudo-count for each edge of a sum; 0 is plain maximum likelihood. `restarts` adds runs
    from random weights, and keeps the best. A hard constraint holds when its violation is within `tolerance`.
    """
    check_circuit(circuit)
    check_choice("method", method, METHODS)
    domains = circuit.vocabulary.domains
    counted = isinstance(weights, str) and weights in getattr(valid, "columns", ())
    task = Task(
        circuit,
        Rows.from_table(table, domains, weights),
        None if valid is None else Rows.from_table(valid, domains, weights if counted else None),
        as_constraints(constraints),
        method,
        check_number("smoothing", smoothing),
        check_number("tolerance", tolerance, positive=True),
        check_whole("seed", seed),
    )
    task.refuse_estimated_requirements()
    if method == "projected":
        check_projectable(task.problem)
    limit = None if max_steps is None else check_whole("max_steps", max_steps)
    return _steps(task, check_whole("restarts", restarts), limit)


def fit(circuit: Circuit, table: Table, *, constraints: Constraints = (), progress: bool = True, **options: Any) -> Run:
    """Run `train`, which has the options, to its end. The run's notes are also given as warnings."""
    listed = as_constraints(constraints)
    steps = train(circuit, table, constraints=listed, **options)
    run = Run.collect(
        with_progress(steps, "Training", options.get("max_steps"), show=progress), start=circuit, constraints=listed
    )
    for note in run.notes:
        warn(note)
    return run


def _solve(task: Task, start: Point, random: np.random.Generator) -> Solver:
    if not task.measures:
        yield start
        return (yield from maximise_likelihood(start))
    if task.method != "projected":
        yield start
    return (yield from _SOLVERS[task.method](start, random))


def _record(task: Task, point: Point, index: int, details: dict[str, int]) -> Step:
    make_circuit = functools.cache(lambda: task.circuit.with_weights(point.weights))
    measured = {m.constraint: r.violation for m, r in zip(point.problem.measures, point.readings, strict=True)}
    return Step(
        index,
        point.log_likelihood,
        make_circuit,
        None if task.held_out is None else task.held_out_mean(make_circuit()),
        point.penalty,
        {constraint.text: measured.get(constraint, 0.0) for constraint in task.constraints},
        details,
    )


def _attempts(task: Task, restarts: int) -> Generator[tuple[Point, int], None, tuple[Point, int, bool]]:
    """The points of every attempt. Returns the best last point, its attempt, and whether that one settled."""
    random, structure = np.random.default_rng(task.seed), task.circuit.structure
    finished = []
    for attempt in range(restarts + 1):
        weights = (
            structure.normalised(random.gamma(2.0, size=structure.num_parameters)) if attempt else task.circuit.weights
        )
        solver = _solve(task, Point(task.problem, weights), random)
        while True:
            try:
                point = next(solver)
            except StopIteration as end:
                finished.append((point, attempt, end.value))
                break
            yield point, attempt
    return min(finished, key=lambda entry: (max(entry[0].violation, task.tolerance), entry[0].loss))


def _steps(task: Task, restarts: int, max_steps: int | None) -> Iterator[Step]:
    """Each step is held back until the next is known, so that the last can carry the outcome."""

    def record(point: Point, index: int, attempt: int) -> Step:
        return _record(task, point, index, {"restart": attempt} if restarts else {})

    attempts = _attempts(task, restarts)
    point, attempt = next(attempts)
    step, settled, cut_short = record(point, 0, attempt), False, False
    while not cut_short:
        try:
            following, attempt = next(attempts)
        except StopIteration as end:
            best, attempt, settled = end.value
            if best is not point:
                yield step
                point, step = best, record(best, step.index + 1, attempt)
            break
        cut_short = step.index == max_steps
        if not cut_short:
            yield step
            point, step = following, record(following, step.index + 1, attempt)
    yield dataclasses.replace(step, outcome=outcome_of(task, step, point, settled=settled, cut_short=cut_short))
