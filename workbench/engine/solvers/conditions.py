"""Whether a solver met its constraints by making one of their conditions all but impossible.

A gap such as P(a, b) − P(a) · P(b) shrinks with P(b), so a small violation alone proves nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.objective import Point, last_point
from workbench.engine.solvers.surface import ON_SURFACE, excess

# A condition has fallen when it is below both of these, the second as a share of what the rows give it.
_RARE, _SHRUNK = 1e-3, 0.02
# It is empty, however exact the solution, once below this share, or the nearest probability within these bounds.
_EMPTY_SHARE, _EMPTY_BOUNDS = 1e-4, (1e-10, 5e-7)
_UNSEEN = 1e-6


@dataclass(frozen=True)
class Fall:
    """A condition of `constraint` that went from probability `before` to `now`."""

    constraint: Constraint
    before: float
    now: float
    # If not, the constraints ask for this small probability, and hold exactly there.
    emptied: bool

    def __str__(self) -> str:
        return f"A condition of {self.constraint.text} fell from probability {self.before:.2g} to {self.now:.2g}."


def falls(point: Point) -> Iterator[Fall]:
    """The worst for each constraint that has one. A condition that is rare in the rows has not fallen."""
    counted = point.objective.structure.normalised(point.shares, point.weights)
    for compiled, state in zip(point.objective.constraints, point.constraint_states, strict=True):
        events = compiled.conditioning_events()
        now = np.exp(state.log_probs[events])
        if not (now < _RARE).any():
            continue
        before = np.exp(compiled.events.log_probs(counted)[events])
        if (fallen := (now < _RARE) & (now < _SHRUNK * before)).any():
            empty = fallen & (now < np.maximum(np.clip(_EMPTY_SHARE * before, *_EMPTY_BOUNDS), _resolution(point)))
            worst = np.argmax(before * (empty if empty.any() else fallen))
            yield Fall(compiled.constraint, float(before[worst]), float(now[worst]), bool(empty.any()))


def emptied(point: Point) -> Fall | None:
    """A condition without whose loss the constraints would not hold at this point."""
    found = next((fall for fall in falls(point) if fall.emptied), None)
    objective = point.objective
    if found or objective.likelihood is None:
        return found
    pairs = zip(objective.hard, point.hard_states, strict=True)
    if not any(_has_unseen_condition(compiled, state.log_probs) for compiled, state in pairs):
        return None
    # Either the rows or the constraints keep it near zero. Without the rows, only the constraints can.
    centre = centre_of(point)
    return emptied(centre) if centre.violation <= objective.tolerance else None


def centre_of(point: Point) -> Point:
    """The search for weights that meet the hard constraints and are otherwise as far from zero as can be."""
    structure = point.objective.structure
    objective = replace(point.objective, likelihood=None, prior=1 / max(1, structure.num_parameters), soft=())
    start = Point(objective, structure.uniform_weights)
    return last_point(start, lagrangian(start, np.random.default_rng(0)))


def _has_unseen_condition(compiled: CompiledConstraint, log_probs: np.ndarray) -> bool:
    """Whether a condition that is spelt out is nearly impossible."""
    required = (requirement.events for term in compiled.terms.values() for requirement in term.requirements)
    return any(np.exp(log_probs[events]).sum() < _UNSEEN for events in required)


def _resolution(point: Point) -> float:
    """The probability below which a condition could be all that keeps the residuals small."""
    left = np.abs(excess(point))
    if not point.objective.has_jacobian:
        return 1e3 * float(left.max(initial=0))
    # Beside a true root, a residual is far smaller than its slope. One that fades with some weights is not.
    slopes = np.abs(point.jacobian[: len(left)]).sum(axis=1)
    if (left > 1e-5 * slopes + ON_SURFACE / 100).any():
        return _RARE
    return 1e7 * float(left.max()) if left.max(initial=0) > ON_SURFACE else 0.0
