"""Adam on likelihood minus penalties, then L-BFGS to settle on the optimum that Adam only circles."""

import math

import numpy as np

from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.objective import Point, Solver
from workbench.engine.training.methods.method import Method, Steps, follow_to_best, step_at
from workbench.engine.training.problem import Problem

_RATE, _FIRST_DECAY, _SECOND_DECAY = 0.05, 0.9, 0.999
_EXACT_STEPS, _SAMPLED_STEPS = 120, 250


class Penalty(Method):
    name = "penalty"
    exact = False

    def steps(self, problem: Problem, start: Point, random: np.random.Generator) -> Steps:
        yield step_at(problem, start)
        return (yield from follow_to_best(problem, start, _adam(start, random), random))


def _adam(point: Point, random: np.random.Generator) -> Solver:
    """A sampled penalty changes at every step, so it gets a longer run of Adam and no L-BFGS."""
    objective = point.objective
    steps = _SAMPLED_STEPS if objective.estimated else _EXACT_STEPS
    mean, square = np.zeros((2, len(point.weights)))
    for step in range(1, steps + 1):
        gradient = point.gradient()
        mean += (1 - _FIRST_DECAY) * (gradient - mean)
        square += (1 - _SECOND_DECAY) * (gradient**2 - square)
        rate = _RATE * (1 + math.cos(math.pi * step / (steps + 1))) / 2
        # Adding the curvature keeps a logit still when its gradient is mere rounding.
        size = np.sqrt(square / (1 - _SECOND_DECAY**step)) + _RATE * point.curvature
        logits = point.logits - rate * mean / (1 - _FIRST_DECAY**step) / size
        point = objective.resampled(objective.at(logits).weights, random).at(logits)
        yield point
    return objective.estimated or (yield from lagrangian(point, random))
