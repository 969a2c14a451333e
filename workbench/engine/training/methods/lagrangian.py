"""The default method: the augmented Lagrangian on the circuit's own weights."""

import numpy as np

from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.objective import Point
from workbench.engine.training.methods.method import Method, Steps, follow_to_best, step_at
from workbench.engine.training.problem import Problem


class Lagrangian(Method):
    name = "lagrangian"

    def steps(self, problem: Problem, start: Point, random: np.random.Generator) -> Steps:
        yield step_at(problem, start)
        return (yield from follow_to_best(problem, start, lagrangian(start, random), random))
