"""Says how a run ended, what its constraints cost, and what the user should know."""

import numpy as np

from workbench.engine.constraints.constraint import DEFAULT_WEIGHT
from workbench.engine.errors import listing
from workbench.engine.learning.pricing import table_price
from workbench.engine.learning.records import Outcome, Step
from workbench.engine.learning.task import Task
from workbench.engine.solvers.problem import Point

# A conditioning event is vanishing when it falls below both of these, the second as a share of its unconstrained value.
_RARE, _SHRUNK = 1e-3, 0.02
# A price is steep when it passes the full table's by this factor and by this many nats.
_STEEP_FACTOR, _STEEP_GAP = 1.2, 1e-3
# A penalty that leaves less than this is not worth the time of a verdict.
_USUAL_LEFTOVER = 0.02
_REBUILD = "method='rebuild' changes the structure"


def outcome_of(task: Task, last: Step, point: Point, *, settled: bool, cut_short: bool) -> Outcome:
    unmet = [c.text for c in task.constraints if c.hard and not last.violations[c.text] <= task.tolerance]
    notes, impossible = _impossible_rows(task), task.likelihood.impossible
    if task.circuit.structure is not task.given.structure:
        notes.append("The states that `always` forbids were removed from the circuit, so it holds for any weights.")
    if cut_short:
        notes.append(f"Stopped after max_steps={last.index} steps, before converging.")
        return Outcome(False, tuple(notes), impossible_rows=impossible)
    conflict: tuple[str, ...] = ()
    if unmet:
        explanation, conflict = _why_unmet(task, unmet, max(last.violations[text] for text in unmet))
        notes.append(explanation)
    elif not settled:
        notes.append("The likelihood was still rising slowly when the solver stopped. Train again to go on.")
    best, in_table = last.log_likelihood, None
    if task.measures:
        free = _unconstrained_best(task, point)
        best, in_table = free.log_likelihood, table_price(task)
        if point.problem.structure is free.problem.structure:
            notes += _vanishing_conditions(point, free)
        if in_table is not None and not unmet and point.problem.hard:
            notes += _steep_price(task, best - last.log_likelihood, in_table)
    price = best - last.log_likelihood
    if task.method == "rebuild" and price < -_STEEP_GAP:
        notes.append("The price is negative because the rebuilt circuit fits better than the old structure could.")
    return Outcome(settled and not unmet, tuple(notes), best, price, in_table, impossible, conflict)


def _unconstrained_best(task: Task, point: Point) -> Point:
    free = task.unconstrained_best
    if free.log_likelihood < point.log_likelihood and point.problem.structure is free.problem.structure:
        # The constraints led out of the local optimum that EM had found.
        return task.best_without_constraints(point.weights)
    return free


def _impossible_rows(task: Task) -> list[str]:
    counts = [("training", task.likelihood.impossible, task.rows.total)]
    if task.held_out is not None and task.possible_held_out is not None:
        counts.append(("held-out", task.held_out.total - task.possible_held_out.total, task.held_out.total))
    return [
        f"{count:,.10g} of the {total:,.10g} {kind} rows are impossible in this circuit, whatever its weights. "
        "They are left out, and the likelihood is over the others."
        for kind, count, total in counts
        if count > 1e-9 * total
    ]


def _why_unmet(task: Task, unmet: list[str], violation: float) -> tuple[str, tuple[str, ...]]:
    by_penalty = (
        f"A penalty (weight {DEFAULT_WEIGHT:g} by default) shrinks a violation but does not remove it: "
        f"{listing(unmet)} is off by {violation:.2g}. Use another method to make it exact."
    )
    if task.method == "penalty" and violation < _USUAL_LEFTOVER:
        return by_penalty, ()
    from workbench.engine.definability.verdicts import definability

    found = definability(task.given, [c for c in task.constraints if c.hard], seed=task.seed)
    if found.verdict == "impossible":
        explanation = f"The constraints conflict. {found.reason}" if len(found.conflict) > 1 else found.reason
    elif task.method == "penalty":
        return by_penalty, ()
    else:
        explanation = f"No weights were found that satisfy {listing(unmet)}; the violation is {violation:.2g}."
        if found.verdict == "attainable":
            explanation += " Some do exist, so try restarts or another method."
        elif found.verdict == "boundary":
            explanation += f" {found.reason}"
    if task.method not in ("rebuild", "penalty") and table_price(task, allowed_states_only=True) is not None:
        explanation += f" {_REBUILD} so that it can."
    return explanation, found.conflict


def _steep_price(task: Task, price: float, in_table: float) -> list[str]:
    def is_steep_beside(other: float | None) -> bool:
        return other is not None and price > max(_STEEP_FACTOR * other, other + _STEEP_GAP)

    is_table = not task.circuit.structure.group.any()
    if task.method == "rebuild" or is_table or not is_steep_beside(in_table):
        return []
    note = f"In this structure the constraints cost {price:.4f} nats per row, where a full table pays {in_table:.4f}."
    helps = is_steep_beside(table_price(task, allowed_states_only=True))
    return [f"{note} {_REBUILD} to pay about that." if helps else note]


def _vanishing_conditions(point: Point, free: Point) -> list[str]:
    notes = []
    for measure, reading in zip(point.problem.measures, point.readings, strict=True):
        events = measure.conditioning_events()
        now, before = np.exp(reading.log_probs[events]), np.exp(measure.events.log_probs(free.weights)[events])
        vanishing = (now < _RARE) & (now < _SHRUNK * before)
        if vanishing.any():
            worst = np.argmax(before * vanishing)
            notes.append(
                f"A condition of {measure.constraint.text} fell from probability {before[worst]:.2g} to "
                f"{now[worst]:.2g}. The run is avoiding that case rather than satisfying it."
            )
    return notes
