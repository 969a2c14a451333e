"""`fit` and `train`: a circuit's weights from a table, under constraints."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.definability.conflicts import Conflict
from workbench.engine.errors import check_choice, check_flag, check_number, check_whole, warn
from workbench.engine.graph.weighted import check_circuit
from workbench.engine.solvers.likelihood import maximise_likelihood, mean_log_likelihood
from workbench.engine.solvers.objective import Point, random_weights
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.frames import in_pandas
from workbench.engine.tables.rows import Rows, RowWeights
from workbench.engine.training.conflicts import conflict_in, in_conflict
from workbench.engine.training.methods import METHODS
from workbench.engine.training.methods.method import Method, follow, step_at
from workbench.engine.training.nearest import NEAREST, is_best_kept, nearest
from workbench.engine.training.notes import assessed, impossible_rows
from workbench.engine.training.problem import TOLERANCE, Problem, cut_for_rules
from workbench.engine.training.records import Run, Step, with_progress


def fit(
    circuit: Circuit,
    table: Table,
    *,
    constraints: Constraints = (),
    method: str = "lagrangian",
    valid: Table | None = None,
    weights: RowWeights = None,
    smoothing: float = 1.0,
    prior: float | None = None,
    seed: int = 0,
    restarts: int = 0,
    tolerance: float = TOLERANCE,
    max_steps: int | None = None,
    keep_arrows: bool = True,
    progress: bool = True,
) -> Run:
    """Fit a circuit's weights to a table under constraints. The run's notes are also given as warnings.

    `method` names the way to enforce them. `valid` holds rows that are scored but not trained on. `weights` is a number
    per row, or the name of a column of them. `smoothing` is a pseudo-count for each edge of a sum; 0 is plain maximum
    likelihood. `restarts` adds runs from random weights, and keeps the best. A hard constraint holds when its
    violation is within `tolerance`. `progress` shows a bar during a long run.

    `prior` updates the model instead of replacing it: the circuit as it is counts as that many further rows.
    By default it counts for none. But a large mixture that already fits the rows is only moved onto the constraints,
    with a note. `prior=0` refits it all the same.

    A circuit from a Bayesian network is trained as that network, with `smoothing` added to each entry of its tables.
    `keep_arrows=False` trains each weight on its own, which can fit dependences that the arrows rule out.
    """
    steps = train(
        circuit,
        table,
        constraints=constraints,
        method=method,
        valid=valid,
        weights=weights,
        smoothing=smoothing,
        prior=prior,
        seed=seed,
        restarts=restarts,
        tolerance=tolerance,
        max_steps=max_steps,
        keep_arrows=keep_arrows,
    )
    run = Run.collect(with_progress(steps, "Training", max_steps, show=progress))
    for note in run.notes:
        warn(note)
    return run


def train(
    circuit: Circuit,
    table: Table,
    *,
    constraints: Constraints = (),
    method: str = "lagrangian",
    valid: Table | None = None,
    weights: RowWeights = None,
    smoothing: float = 1.0,
    prior: float | None = None,
    seed: int = 0,
    restarts: int = 0,
    tolerance: float = TOLERANCE,
    max_steps: int | None = None,
    keep_arrows: bool = True,
) -> Iterator[Step]:
    """`fit`, which explains the options, a step at a time. The last step's `outcome` is the run."""
    check_circuit(circuit)
    check_choice("method", method, METHODS)
    constraints = as_constraints(constraints)
    circuit = cut_for_rules(circuit, constraints) if METHODS[method].exact else circuit
    domains, valid = circuit.vocabulary.domains, in_pandas(valid)
    counted = isinstance(weights, str) and weights in getattr(valid, "columns", ())
    problem = Problem(
        circuit,
        Rows.from_table(table, domains, weights),
        constraints,
        held_out=None if valid is None else Rows.from_table(valid, domains, weights if counted else None),
        smoothing=check_number("smoothing", smoothing),
        prior=0.0 if prior is None else check_number("prior", prior),
        tolerance=check_number("tolerance", tolerance, positive=True),
        seed=check_whole("seed", seed),
        restarts=check_whole("restarts", restarts),
        max_steps=None if max_steps is None else check_whole("max_steps", max_steps),
        keep_arrows=check_flag("keep_arrows", keep_arrows),
        all_soft=not METHODS[method].exact,
    )
    is_kept = prior is None and not restarts and is_best_kept(problem)
    return (_kept if is_kept else solve)(problem, METHODS[method])


def _kept(problem: Problem, method: Method) -> Iterator[Step]:
    """The start and the nearest model that satisfies the constraints. Scoring the steps between would be slow."""
    steps, rows, held_out = solve(*nearest(problem, method)), problem.likelihood.rows, problem.possible_held_out

    def scored(step: Step, index: int) -> Step:
        valid = None if held_out is None else mean_log_likelihood(step.circuit, held_out)
        mean = mean_log_likelihood(step.circuit, rows)
        return replace(step, index=index, log_likelihood=mean, valid_log_likelihood=valid)

    def both() -> Iterator[Step]:
        ends = [scored(next(steps), 0)]
        if ends[0].outcome is None:
            yield replace(ends[0], notes=(NEAREST,))
            ends.append(scored(deque(steps, maxlen=1)[0], 1))
        first, last, inner = ends[0], ends[-1], Run.collect(ends)
        run = _run(last, [step.row() for step in ends], problem, method, converged=inner.converged)
        run = replace(run, notes=(*impossible_rows(problem), *inner.notes), conflict=inner.conflict)
        run = run if inner.conflict else replace(run, notes=(*run.notes, NEAREST))
        if inner.price is not None:
            best, table = first.log_likelihood, inner.full_table and problem.table
            run = replace(run, unconstrained_log_likelihood=best, price=best - last.log_likelihood, full_table=table)
        yield replace(last, outcome=run)

    return both()


def solve(problem: Problem, method: Method) -> Iterator[Step]:
    """The method's steps, numbered, over all attempts. A refusal comes at once, and not at the first step."""
    problem = replace(problem, all_soft=not method.exact)
    if conflict := conflict_in(problem, method, quick=True):
        return iter([_only_step(problem, method, conflict)])
    method.check(problem)
    return _numbered(problem, method)


def _only_step(problem: Problem, method: Method, conflict: Conflict) -> Step:
    """With nothing to train towards, the run ends where it starts. No rule removes states or rows."""
    unchanged = replace(problem, all_soft=True)
    step = replace(step_at(unchanged, Point(unchanged.objective, unchanged.circuit.weights)), point=None)
    run = _run(step, [step.row()], unchanged, method, converged=False)
    return replace(step, outcome=in_conflict(replace(run, problem=problem), problem, conflict))


def _run(last: Step, history: list[dict[str, object]], problem: Problem, method: Method, *, converged: bool) -> Run:
    return Run(
        last.circuit,
        pd.DataFrame(history),
        last.log_likelihood,
        last.valid_log_likelihood,
        last.violations,
        converged=converged,
        notes=last.notes,
        impossible_rows=problem.likelihood.impossible,
        # A copy has none of the caches, which would live as long as the run.
        problem=replace(problem),
        method=method.name,
    )


def _attempts(problem: Problem, method: Method, settled: list[bool]) -> Iterator[Step]:
    """As each attempt ends, whether it had converged is added to `settled`."""
    random, structure = np.random.default_rng(problem.seed), problem.circuit.structure
    weights = problem.circuit.weights
    for _ in range(problem.restarts + 1):
        start = Point(problem.objective, weights)
        if problem.compiled:
            steps = method.steps(problem, start, random)
        else:
            yield step_at(problem, start)
            steps = follow(start, maximise_likelihood(start), lambda point: step_at(problem, point))
        settled.append((yield from steps))
        weights = random_weights(structure, random, 2.0)


def _numbered(problem: Problem, method: Method) -> Iterator[Step]:
    """Each step is held back until the next is known, so that the last can carry the run."""
    settled: list[bool] = []
    history: list[dict[str, object]] = []

    def logged(step: Step, attempt: int) -> Step:
        # A point holds Jacobians, which must not live as long as a list of steps.
        details = {**step.details, "restart": attempt} if problem.restarts else step.details
        step = replace(step, index=len(history), details=details, point=None, ending=None)
        history.append(step.row())
        return step

    steps, attempt, cut_short = _attempts(problem, method, settled), 0, False
    latest = {attempt: next(steps)}
    for following in steps:
        if cut_short := len(history) == problem.max_steps:
            break
        yield logged(latest[attempt], attempt)
        attempt = len(settled)
        latest[attempt] = following
    held = latest[attempt]
    if cut_short and held.ending:
        latest[attempt] = held.ending()
    ends = {number: step.point for number, step in latest.items() if step.point}
    best = min(ends, key=lambda number: (max(ends[number].violation, problem.tolerance), ends[number].loss))
    if latest[best] is not held and len(history) != problem.max_steps:
        yield logged(held, attempt)
    last = logged(latest[best], best)
    run = _run(last, history, problem, method, converged=not cut_short and settled[best])
    yield replace(last, outcome=assessed(run, problem, method, ends[best], cut_short=cut_short))
