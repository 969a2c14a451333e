"""Adam on likelihood minus penalties, then L-BFGS to settle on the optimum that Adam only circles."""

import math

import numpy as np

from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.problem import Point, Solver

_RATE, _FIRST_DECAY, _SECOND_DECAY = 0.05, 0.9, 0.999
_EXACT_STEPS, _SAMPLED_STEPS = 120, 250


def penalty(point: Point, random: np.random.Generator) -> Solver:
    """A sampled penalty changes at every step, so it gets a longer run of Adam and no L-BFGS."""
    problem = point.problem
    steps = _SAMPLED_STEPS if problem.estimated else _EXACT_STEPS
    mean, square = np.zeros((2, len(point.weights)))
    for step in range(1, steps + 1):
        gradient = point.gradient()
        mean += (1 - _FIRST_DECAY) * (gradient - mean)
        square += (1 - _SECOND_DECAY) * (gradient**2 - square)
        rate = _RATE * (1 + math.cos(math.pi * step / (steps + 1))) / 2
        # Adding the curvature keeps a logit still when its gradient is mere rounding.
        size = np.sqrt(square / (1 - _SECOND_DECAY**step)) + _RATE * point.curvature
        logits = point.logits - rate * mean / (1 - _FIRST_DECAY**step) / size
        point = problem.resampled(problem.at(logits).weights, random).at(logits)
        yield point
    return problem.estimated or (yield from lagrangian(point, random))
