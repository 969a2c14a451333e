"""Projected gradient: a step along the constraint surface, then Gauss-Newton back onto it."""

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.solvers.descent import Memory, backtrack, is_creeping, preconditioner
from workbench.engine.solvers.falls import first_emptied
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.objective import Followed, Point, Solver, last_point
from workbench.engine.solvers.surface import Tangent, restore

_STEPS_PER_STAGE = 500
_RETURN_STEPS = 25
_FINAL_GAIN = 1e-14


def projected(point: Point, random: np.random.Generator) -> Solver:
    """Every point yielded satisfies the hard constraints, unless the first shows that none could be found."""
    stages = point.stages()
    start = Point(stages[0], point.weights)
    point = restore(start)
    if point.violation > point.objective.tolerance or first_emptied(point):
        # Gauss-Newton is local. A gradually stiffening penalty gets there from further away.
        point = last_point(start, lagrangian(start, random))
    yield point
    if point.violation > point.objective.tolerance or first_emptied(point):
        return False
    settled = False
    for stage in stages:
        gain = _FINAL_GAIN if stage is stages[-1] else max(_FINAL_GAIN, 1e-3 * stage.prior)
        point = Point(stage.resampled(point.weights, random), point.weights)
        yield from (points := Followed(point, slide(point, gain)))
        point, settled = points.end, points.settled
    return settled


def slide(point: Point, gain: float) -> Solver:
    def merit(at: Point) -> float:
        """The multipliers cancel what the loss gains from the last digits of the residuals."""
        return at.loss + float(multipliers @ np.where(np.abs(at.residuals) < 1e-9, at.residuals, 0))

    def attempt(step: Floats) -> tuple[Point, float]:
        trial = restore(point.moved(step), _RETURN_STEPS)
        return trial, merit(trial) if trial.violation <= trial.objective.tolerance else np.inf

    memory, values = Memory(), [point.loss]
    last: Point | None = None
    for _ in range(_STEPS_PER_STAGE):
        tangent, gradient = Tangent(point), point.gradient()
        plain, multipliers = tangent.step(gradient)
        along = point.gradient(multipliers)
        if last is not None:
            memory.add(point.logits - last.logits, along - last.gradient(multipliers), point.curvature)
        if plain**2 @ point.curvature < gain or is_creeping(values):
            return True
        bent = memory.solve(along, preconditioner(point, np.zeros(len(multipliers))))
        direction = tangent.step(bent * point.curvature + gradient - along)[0]
        if gradient @ direction >= 0:
            direction = plain
            memory.clear()
        found = backtrack(direction, min(0.0, float(gradient @ direction)), merit(point), attempt)
        if not memory.review(direction, found):
            return True
        last = None
        if found is not None:
            last, point = point, found[0]
            values.append(point.loss)
            yield point
    return False
