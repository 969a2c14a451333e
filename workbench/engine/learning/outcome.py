"""Says how a run ended, what its constraints cost, and what the user should know."""

import numpy as np

from workbench.engine.constraints.constraint import DEFAULT_WEIGHT
from workbench.engine.errors import listing
from workbench.engine.learning.records import Outcome, Step
from workbench.engine.learning.task import Task
from workbench.engine.solvers.problem import Point

# A conditioning event is vanishing when it falls below both of these, the second as a share of its unconstrained value.
_RARE, _SHRUNK = 1e-3, 0.02


def impossible_rows_notes(task: Task) -> list[str]:
    counts = [("training", task.likelihood.impossible, task.rows.total)]
    if task.held_out is not None and task.possible_held_out is not None:
        counts.append(("held-out", task.held_out.total - task.possible_held_out.total, task.held_out.total))
    return [
        f"{count:,.10g} of the {total:,.10g} {kind} rows are impossible in this circuit, whatever its weights. "
        "They are left out, and the likelihood is over the others."
        for kind, count, total in counts
        if count > 1e-9 * total
    ]


def outcome_of(task: Task, last: Step, point: Point, *, settled: bool, cut_short: bool) -> Outcome:
    unmet = [c.text for c in task.constraints if c.hard and not last.violations[c.text] <= task.tolerance]
    notes = impossible_rows_notes(task)
    if task.circuit.structure is not task.given.structure:
        notes.append("The states that `always` forbids were removed from the circuit, so it holds for any weights.")
    if cut_short:
        notes.append(f"Stopped after max_steps={last.index} steps, before converging.")
    elif unmet and task.method == "penalty":
        notes.append(
            f"A penalty (weight {DEFAULT_WEIGHT:g} by default) shrinks a violation but does not remove it: "
            f"{listing(unmet)} is off by {last.violation:.2g}. Another method makes it exact."
        )
    elif unmet:
        notes.append(f"No weights were found that satisfy {listing(unmet)}; the violation is {last.violation:.2g}.")
    elif not settled:
        notes.append("The likelihood was still rising slowly when the solver stopped. Train again to go on.")
    best = last.log_likelihood
    if task.measures and not cut_short:
        free = task.best_without_constraints(task.circuit.weights)
        if free.log_likelihood < last.log_likelihood and point.problem.structure is free.problem.structure:
            free = task.best_without_constraints(point.weights)
        best = free.log_likelihood
        notes += _vanishing_conditions(point, free)
    return Outcome(
        converged=settled and not unmet,
        notes=tuple(notes),
        unconstrained_log_likelihood=None if cut_short else best,
        price=None if cut_short else best - last.log_likelihood,
        impossible_rows=task.likelihood.impossible,
    )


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
