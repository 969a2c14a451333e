"""Keeps a solver from ending at a local optimum where a full table shows a better one."""

from collections.abc import Sequence

import numpy as np

from workbench.engine.arrays import Codes, Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.closed_forms import closed_form
from workbench.engine.constraints.monotone import CompiledMonotone
from workbench.engine.graph import support
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.solvers.conditions import emptied
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.likelihood import maximise_likelihood
from workbench.engine.solvers.objective import Followed, Point, Solver, finished
from workbench.engine.solvers.projected import projected
from workbench.engine.tables.rows import Rows
from workbench.engine.training.problem import Problem
from workbench.engine.training.tables import FEW_STATES, MAX_SEARCHED_STATES, Optimum

# A smaller gain in the loss, or difference between two probabilities, is the solvers' rounding.
_GAIN, _SAME = 1e-6, 1e-6
_NOT_QUITE_ZERO = 1e-15


def at_best(problem: Problem, circuit: Circuit, start: Point, solver: Solver, random: np.random.Generator) -> Solver:
    """The solver's points, and then any better one that is known. They are weights of `circuit`.

    The way there is worth watching only while steps are cheap, so a large table goes straight to its closed form.
    """
    exact = _by_formula(problem, circuit, start)
    if exact and support.state_count(circuit, _positions(problem, circuit)) > FEW_STATES:
        yield exact[0]
        return exact[1]
    yield from (points := Followed(start, solver))
    end, settled = points.end, points.settled
    sound = _is_sound(end)
    # After a failure the constraints probably conflict, and a search of the table would fail as slowly.
    better = exact or (_from_table(problem, circuit, end, random) if sound else None)
    # Where two rates tie by themselves the likelihood is flat, and a search stops a few digits short of the formula.
    is_isotonic = exact and isinstance(start.objective.hard[0], CompiledMonotone)
    needed = -np.inf if is_isotonic or not sound else _GAIN if settled else 0
    if better and better[0].loss < end.loss - needed and _is_sound(better[0]):
        yield better[0]
        return better[1]
    return settled


def can_hold_any_table(circuit: Circuit) -> bool:
    """Whether it has a free weight for each state that it allows, as a full table does."""
    free = support.free_weights(circuit.structure)
    return free == support.count_paths(circuit) - 1 and bool(circuit.properties.deterministic)


def _is_sound(point: Point) -> bool:
    return point.violation <= point.objective.tolerance and not emptied(point)


def _positions(problem: Problem, circuit: Circuit) -> list[int]:
    """Where the circuit has the table's variables. A rebuilt table may lack some."""
    names, positions = problem.circuit.vocabulary.names(problem.table.variables), circuit.vocabulary.positions
    return [positions[name] for name in names if name in positions]


def _flows(circuit: Circuit, weights: Floats, variables: Sequence[int], states: Codes, counts: Floats) -> Floats:
    """Each weight's expected count among rows that have just these variables."""
    return batches.flows(plan_for(circuit.structure), weights, circuit.vocabulary.rows(variables, states), counts)[1]


def _by_formula(problem: Problem, circuit: Circuit, start: Point) -> tuple[Point, bool] | None:
    """For a flat table under constraints with a closed form. Pseudo-counts count as rows, and EM fills in cells."""
    objective = start.objective
    if objective.soft or circuit.structure.group.any():
        return None
    form = closed_form((compiled.constraint for compiled in objective.hard), circuit)
    if form is None or not can_hold_any_table(circuit):
        return None
    variables = _positions(problem, circuit)
    formula = form.over(variables, np.column_stack([_codes(circuit, variable) for variable in variables]))
    if formula is None:
        return None
    # EM is slow to raise a weight that starts near zero.
    even = Point(objective, circuit.structure.uniform_weights)
    end, settled = finished(even, maximise_likelihood(even, formula))
    return (end, settled) if end.violation <= objective.tolerance else None


def _codes(table: Circuit, variable: int) -> Codes:
    """The variable's value in the state of each weight: the mean of its code among the rows that use that weight."""
    uniform = table.with_weights(table.structure.uniform_weights)
    values = np.arange(table.vocabulary.sizes[variable], dtype=np.int16)[:, None]
    counts = np.exp(support.log_probs_of(uniform, [variable], values)) * values[:, 0].astype(float)
    return np.rint(_flows(table, uniform.weights, [variable], values, counts) / uniform.weights).astype(np.int16)


def _from_table(
    problem: Problem, circuit: Circuit, end: Point, random: np.random.Generator
) -> tuple[Point, bool] | None:
    """The optimum beside the table's, if the circuit can express that and it promises more than `end`."""
    objective, table = end.objective, problem.table
    if table.size > MAX_SEARCHED_STATES or objective.estimated or (table.has_one_optimum and not objective.hard):
        return None
    # Only then is a search of the table sure to be of use.
    is_table = can_hold_any_table(circuit)
    if not (is_table or objective.hard):
        return None
    optimum = table.allowed.solve_if_quick(restarts=is_table)
    known = None if optimum is None else _expressed(problem, circuit, end, optimum)
    if known is None:
        return None
    # Smoothing counts against the unsmoothed table, so with it only a search from there can tell.
    gain = known.log_likelihood - known.penalty - (end.log_likelihood - end.penalty)
    if (end.loss - known.loss if table.has_one_optimum else gain) < _GAIN:
        return None
    return finished(known, (projected if objective.has_jacobian else lagrangian)(known, random))


def _expressed(problem: Problem, circuit: Circuit, end: Point, optimum: Optimum) -> Point | None:
    """Weights for Σ optimum(s) · P(others | s), with the conditionals that the rows give."""
    structure, variables = circuit.structure, _positions(problem, circuit)
    names = problem.circuit.vocabulary.names(problem.table.variables)
    shown = Rows(optimum.states[:, [name in circuit.vocabulary.positions for name in names]], optimum.weights).merged()
    counted = structure.normalised(end.shares + _NOT_QUITE_ZERO)
    weights = structure.normalised(_flows(circuit, counted, variables, shown.codes, shown.weights) + _NOT_QUITE_ZERO)
    reached = np.exp(support.log_probs_of(circuit.with_weights(weights), variables, shown.codes))
    return Point(end.objective, weights) if np.abs(reached - shown.weights).max() < _SAME else None
