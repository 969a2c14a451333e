"""The augmented Lagrangian: minimise with multipliers and a quadratic penalty, update both, and repeat."""

from dataclasses import replace

import numpy as np

from workbench.engine.constraints.monotone import CompiledMonotone
from workbench.engine.solvers.descent import Augmentation, descend
from workbench.engine.solvers.falls import is_dead_end
from workbench.engine.solvers.objective import Point, Solver, finished
from workbench.engine.solvers.surface import restore, sensitivities

_MAX_ROUNDS = 80
_STEPS_PER_ROUND = 150
_GROWTH, _USUAL_STIFFNESS, _MAX_STIFFNESS = 3.0, 1e3, 1e9
# While the pseudo-counts shrink, the multipliers are already good and a stiff penalty would only slow each step.
_PATH_STIFFNESS = 10.0
_SMALLEST_SCALE = 1e-3
_FINAL_GAIN = 1e-14
# Below this violation, Gauss-Newton finishes the job at no cost that a likelihood could show.
_NEAR = 1e-8
_PATIENCE, _DEAD_ENDS = 5, 2
# Past this many inequalities of monotonicity, each constraint's are taken in so many at a time.
_MANY, _AT_A_TIME, _MAX_INTAKES = 300, 40, 60


def lagrangian(point: Point, random: np.random.Generator) -> Solver:
    many = sum(len(compiled) for compiled in point.objective.hard if isinstance(compiled, CompiledMonotone)) > _MANY
    return (_by_parts if many else _all_at_once)(point, random)


def _by_parts(point: Point, random: np.random.Generator) -> Solver:
    """Solve under only the inequalities that have been broken so far, until no other is. Each round is one step.

    Thousands of them bear on a few weights, so a few settle the matter, and the others need only be checked.
    """
    objective = point.objective
    trends = {compiled: np.zeros(0, int) for compiled in objective.hard if isinstance(compiled, CompiledMonotone)}
    others = tuple(compiled for compiled in objective.hard if compiled not in trends)
    for _ in range(_MAX_INTAKES):
        parts = tuple(compiled.part(cases) for compiled, cases in trends.items() if len(cases))
        start = Point(replace(objective, hard=others + parts), point.weights)
        end, settled = finished(start, _all_at_once(start, random))
        yield (point := Point(objective, end.weights))
        if point.violation <= objective.tolerance or end.violation > objective.tolerance:
            return settled
        for compiled, state in zip(objective.hard, point.hard_states, strict=True):
            if isinstance(compiled, CompiledMonotone):
                # Equal residuals are nearly always one inequality, in contexts that make no difference to it.
                gaps, cases = np.unique(state.residuals.astype(np.float32), return_index=True)
                trends[compiled] = np.union1d(trends[compiled], cases[gaps > objective.tolerance / 2][-_AT_A_TIME:])
    return False


def _all_at_once(point: Point, random: np.random.Generator) -> Solver:
    objective, stages = point.objective, point.stages()
    near = _NEAR if objective.has_jacobian else min(_NEAR, objective.tolerance / 2)
    multipliers, stiffness = np.zeros(len(point.residuals)), 1.0
    best, stalled, distance, settled = np.inf, 0, np.inf, False
    dead_ends = 0
    for _ in range(_MAX_ROUNDS):
        point = Point(stages[0].resampled(point.weights, random), point.weights)
        scale = np.maximum(sensitivities(point), _SMALLEST_SCALE)
        augmentation = Augmentation(multipliers, stiffness / scale**2)
        gain = max(_FINAL_GAIN, min(1e-3 * point.objective.prior or 1e-8, 1e-4 * distance**2))
        point, settled = yield from descend(point, augmentation, gain=gain, max_steps=_STEPS_PER_ROUND)
        multipliers = augmentation.pulls(point)
        # This also counts an inequality that is slack while its multiplier still pushes.
        gaps = np.abs(augmentation.effective(point))
        distance = max(point.violation, float(gaps.max(initial=0)))
        dead_ends = dead_ends + 1 if distance > near and is_dead_end(point) else 0
        if dead_ends >= _DEAD_ENDS:
            settled = False
            break
        if len(stages) > 1 and ((gaps / scale).max(initial=0) ** 2 < 1e-2 * stages[0].prior or distance <= near):
            stages, stiffness, best = stages[1:], min(stiffness, _PATH_STIFFNESS), np.inf
            continue
        if distance <= near and (settled or objective.estimated) and gain <= _FINAL_GAIN:
            break
        stalled = stalled + 1 if distance > max(near, 0.9 * best) and stiffness > _USUAL_STIFFNESS else 0
        if stalled >= _PATIENCE:
            break
        if (stiffness < _USUAL_STIFFNESS and len(stages) == 1) or distance > max(near, 0.25 * best):
            stiffness = min(stiffness * _GROWTH, _MAX_STIFFNESS)
        best = min(best, distance)
    restored = restore(point)
    if restored is not point and restored.violation <= objective.tolerance:
        yield restored
    return len(stages) == 1 and (settled or objective.estimated)
