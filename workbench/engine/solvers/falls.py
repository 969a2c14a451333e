"""Conditions that a solver has made all but impossible.

A gap such as P(a, b) − P(a) · P(b) shrinks with P(b), so a small violation alone proves nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workbench.engine.constraints.constraint import Constraint
from workbench.engine.solvers.objective import Point
from workbench.engine.solvers.surface import ON_SURFACE, excess, restore

# A condition has fallen when it is below both of these, the second as a share of what the rows give it.
_RARE, _SHRUNK = 1e-3, 0.02
# It is empty, however exact the solution, once below this share, or the nearest probability within these bounds.
_EMPTY_SHARE, _EMPTY_BOUNDS = 1e-4, (1e-10, 5e-7)
_DRAINING, _LOOK_AHEAD = 1e-4, 40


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


def first_emptied(point: Point) -> Fall | None:
    return next((fall for fall in falls(point) if fall.emptied), None)


def is_dead_end(point: Point) -> bool:
    """Whether a condition is draining away, and Gauss-Newton finds no solution from here that keeps it."""
    if not (point.objective.has_jacobian and any(fall.now < _DRAINING for fall in falls(point))):
        return False
    ahead = restore(point, _LOOK_AHEAD)
    return ahead.violation > point.objective.tolerance or first_emptied(ahead) is not None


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
