"""The method whose every step satisfies the hard constraints."""

import numpy as np

from workbench.engine.errors import LimitError, Note, Remedy
from workbench.engine.solvers.objective import Point
from workbench.engine.solvers.projected import projected
from workbench.engine.training.methods.method import Method, Steps, follow_to_best
from workbench.engine.training.problem import Problem


class Projected(Method):
    name = "projected"

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if problem.objective.hard and not problem.objective.has_jacobian:
            refusal = (
                "These constraints have too many equations for method='projected', which factors their Jacobian at "
                "every step. Use 'lagrangian' or 'rebuild'."
            )
            raise LimitError(Note(refusal, remedy=Remedy.REBUILD))

    def steps(self, problem: Problem, start: Point, random: np.random.Generator) -> Steps:
        return (yield from follow_to_best(problem, start, projected(start, random), random))
