"""Says how a run ended, what its constraints cost beside a full table, and what the user should know."""

from collections.abc import Iterator
from dataclasses import replace

from workbench.engine.constraints.gaps import hidden_groups
from workbench.engine.constraints.units import relative
from workbench.engine.errors import Note, Remedy
from workbench.engine.graph.factorisation import factorisation, untied
from workbench.engine.solvers.conditions import emptied
from workbench.engine.solvers.falls import falls, first_emptied
from workbench.engine.solvers.objective import Point
from workbench.engine.training.conflicts import REBUILD, conflict_in, in_conflict, why_unmet
from workbench.engine.training.methods.method import Method
from workbench.engine.training.optima import can_hold_any_table
from workbench.engine.training.problem import TOLERANCE, Problem
from workbench.engine.training.records import Run
from workbench.engine.training.tables import Optimum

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
_LOCAL = "This fit is a local optimum, and restarts may find a better one."


def assessed(run: Run, problem: Problem, method: Method, point: Point, *, cut_short: bool) -> Run:
    """A run that ended at `point`, with its prices and notes. It stays converged only if the hard constraints hold."""
    hard = {c.text: run.violations[c.text] for c in problem.constraints if c.hard}
    unmet = {text: violation for text, violation in hard.items() if not relative(violation) <= problem.tolerance}
    notes = list(impossible_rows(problem))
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
    in_doubt = unmet or fall or max(map(relative, hard.values()), default=0.0) > TOLERANCE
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
    best = run.log_likelihood
    if problem.compiled:
        free = problem.best_without_constraints(problem.circuit.weights)
        if point.objective.structure is free.objective.structure and free.log_likelihood < point.log_likelihood:
            # The constraints led out of the local optimum that EM had found.
            free = problem.best_without_constraints(point.weights)
        best = problem.score(free, lambda: problem.circuit_at(free.weights))
    price = best - run.log_likelihood
    # With a prior, the price is over only some of the rows that were fitted, and so compares with nothing.
    if method.changes_structure:
        notes += [Note(_NEGATIVE, "negative price")] if price < -_STEEP_GAP and not problem.prior else []
    elif not unmet and point.objective.hard and not problem.prior:
        notes += _steep_price(problem, price, settled=run.converged)
    if problem.compiled and run.converged:
        notes += _unchecked_optimum(problem, method, price)
    run = replace(
        run, unconstrained_log_likelihood=best, price=price, full_table=problem.table if problem.compiled else None
    )
    return replace(run, notes=(*notes, *run.notes))


def impossible_rows(problem: Problem) -> Iterator[Note]:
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


def _steep_price(problem: Problem, price: float, *, settled: bool) -> Iterator[Note]:
    """A table that would take long to solve gives no note."""

    def is_steep_beside(other: Optimum) -> bool:
        return price > max(_STEEP_FACTOR * other.price, other.price + _STEEP_GAP)

    best, is_table = problem.table.solve_if_quick(), not problem.circuit.structure.group.any()
    if is_table or best is None or not is_steep_beside(best):
        return
    text = f"In this structure the constraints cost {price:.4f} nats per row, where a full table pays {best.price:.4f}."
    allowed, remedy = problem.table.allowed.solve_if_quick(), None
    if allowed and is_steep_beside(allowed):
        text += f" {REBUILD} to pay about that{', and gives up the arrows' * problem.is_tied}."
        remedy = Remedy.REBUILD
    yield Note(f"{text} {_LOCAL}" if settled else text, "steep price", remedy)


def _unchecked_optimum(problem: Problem, method: Method, price: float) -> Iterator[Note]:
    """A table is expected to reach the best fit of all, so it says when it was too large to be searched for that."""
    table = problem.table
    if table.has_one_optimum or abs(price) < _STEEP_GAP or table.allowed.optimum:
        return
    if method.changes_structure or can_hold_any_table(problem.circuit):
        yield Note(f"These constraints may hold in several ways. {_LOCAL}", "local optimum", Remedy.RESTARTS)
