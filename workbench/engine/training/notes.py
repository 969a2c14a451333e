"""Says how a run ended, what its constraints cost beside a full table, and what the user should know."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from workbench.engine.constraints.gaps import hidden_groups
from workbench.engine.constraints.lowering import variables_of
from workbench.engine.constraints.rest import CompiledRest
from workbench.engine.errors import Note, Remedy, WorkbenchError
from workbench.engine.graph import support
from workbench.engine.graph.factorisation import factorisation, untied
from workbench.engine.solvers.conditions import emptied
from workbench.engine.solvers.falls import falls, first_emptied
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.objective import Point, last_point
from workbench.engine.tables.rows import Rows
from workbench.engine.training.conflicts import REBUILD, conflict_in, in_conflict, why_unmet
from workbench.engine.training.methods.method import Method
from workbench.engine.training.methods.rebuild import table_over
from workbench.engine.training.problem import TOLERANCE, Problem
from workbench.engine.training.records import Run

# A price is steep when it passes the full table's by this factor and by this many nats.
_STEEP_FACTOR, _STEEP_GAP = 1.2, 1e-3
_RESTRICTED = "The states that `always` forbids were removed from the circuit, so it holds for any weights."
_ARROWS_LOST = (
    "The network's arrows could not be kept, as after rebuilding or under a rule that spans several tables. The result "
    "has dependences that the arrows rule out, so `do` may report false effects."
)
_UNSETTLED = "The likelihood was still rising slowly when the solver stopped. Train again to go on."
_AVOIDED = "The constraints have the model all but avoiding that case."
_NEGATIVE = "The price is negative because the rebuilt circuit fits better than the old structure could."
_MAX_STATES = 1024


def assessed(run: Run, problem: Problem, method: Method, point: Point, *, cut_short: bool) -> Run:
    """A run that ended at `point`, with its prices and notes. It stays converged only if the hard constraints hold."""
    hard = {c.text: run.violations[c.text] for c in problem.constraints if c.hard}
    unmet = {text: violation for text, violation in hard.items() if not violation <= problem.tolerance}
    notes = list(_impossible_rows(problem))
    if untied(problem.circuit).structure is not problem.given.structure:
        notes.append(Note(_RESTRICTED, "states removed"))
    if problem.keep_arrows and (network := factorisation(run.circuit)) and not network.holds:
        notes.append(Note(_ARROWS_LOST, "arrows"))
    notes += hidden_groups(point.objective.constraints, point.constraint_states)
    if cut_short:
        text = f"Stopped after max_steps={problem.max_steps} steps, before converging."
        return replace(run, notes=(*notes, Note(text, "stopped early", Remedy.MORE_STEPS), *run.notes))
    fall = emptied(point) if not unmet else first_emptied(point) if method.exact else None
    # A loose tolerance can hide a conflict.
    in_doubt = unmet or fall or max(hard.values(), default=0.0) > TOLERANCE
    if in_doubt and (conflict := conflict_in(problem, method, quick=False)):
        return in_conflict(run, problem, conflict)
    if unmet or fall:
        notes.insert(0, why_unmet(problem, method, unmet, fall))
        run = replace(run, converged=False)
        # What a penalty leaves is a trade. Any other failure has bought nothing, and so has no price.
        if notes[0].remedy is not Remedy.EXACT_METHOD:
            return replace(run, notes=(*notes, *run.notes))
    elif not run.converged:
        notes.append(Note(_UNSETTLED, "unsettled", Remedy.MORE_STEPS))
    notes[:0] = [Note(f"{fallen} {_AVOIDED}", "vanishing condition") for fallen in falls(point)]
    best, in_table = run.log_likelihood, None
    if problem.compiled:
        free, in_table = problem.best_without_constraints(problem.circuit.weights), table_price(problem)
        if point.objective.structure is free.objective.structure and free.log_likelihood < point.log_likelihood:
            # The constraints led out of the local optimum that EM had found.
            free = problem.best_without_constraints(point.weights)
        best = free.log_likelihood
    price = best - run.log_likelihood
    if method.changes_structure:
        notes += [Note(_NEGATIVE, "negative price")] if price < -_STEEP_GAP else []
    elif in_table is not None and not unmet and point.objective.hard:
        notes += _steep_price(problem, price, in_table)
    run = replace(run, unconstrained_log_likelihood=best, price=price, table_price=in_table)
    return replace(run, notes=(*notes, *run.notes))


def _impossible_rows(problem: Problem) -> Iterator[Note]:
    counts = [("training", problem.likelihood.impossible, problem.rows.total)]
    if problem.held_out is not None and problem.possible_held_out is not None:
        counts.append(("held-out", problem.held_out.total - problem.possible_held_out.total, problem.held_out.total))
    for part, count, total in counts:
        if count > 1e-9 * total:
            yield Note(
                f"{count:,.10g} of the {total:,.10g} {part} rows are impossible in this circuit, whatever its weights. "
                "They are left out, and the likelihood is over the others.",
                "impossible rows",
            )


def _steep_price(problem: Problem, price: float, in_table: float) -> Iterator[Note]:
    def is_steep_beside(other: float | None) -> bool:
        return other is not None and price > max(_STEEP_FACTOR * other, other + _STEEP_GAP)

    is_table = not problem.circuit.structure.group.any()
    if is_table or not is_steep_beside(in_table):
        return
    text = f"In this structure the constraints cost {price:.4f} nats per row, where a full table pays {in_table:.4f}."
    if is_steep_beside(table_price(problem, allowed_states_only=True)):
        yield Note(f"{text} {REBUILD} to pay about that.", "steep price", Remedy.REBUILD)
    else:
        yield Note(text, "steep price")


def table_price(problem: Problem, *, allowed_states_only: bool = False) -> float | None:
    """The likelihood that the constraints cost an unsmoothed full table over their variables.

    For an independence this is the conditional mutual information. None if the table is large or has no solution.
    """
    variables = sorted({v for constraint in problem.constraints for v in variables_of(constraint, problem.circuit)})
    if any(isinstance(compiled, CompiledRest) for compiled in problem.compiled.values()):
        variables = list(range(len(problem.circuit.variables)))
    if support.state_count(problem.circuit, variables) > _MAX_STATES:
        return None
    states = support.allowed_states(problem.circuit, variables) if allowed_states_only else None
    rows = problem.likelihood.rows
    small = replace(
        problem,
        given=table_over(problem.circuit, variables, states),
        rows=Rows(rows.codes[:, variables], rows.weights).merged(),
        held_out=None,
        smoothing=0.0,
        keep_arrows=False,
    )
    try:
        start = Point(small.objective, small.circuit.weights)
        end = last_point(start, lagrangian(start, np.random.default_rng(problem.seed)))
    except WorkbenchError:  # the table cannot state them: `rest` with no other variable, say
        return None
    free = small.best_without_constraints(small.circuit.weights)
    return max(0.0, free.log_likelihood - end.log_likelihood) if end.violation <= 100 * problem.tolerance else None
