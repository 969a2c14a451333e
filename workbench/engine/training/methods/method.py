"""What a training method is, and how a solver's points become its steps."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import Note, Remedy, WorkbenchError, shorten
from workbench.engine.solvers.likelihood import mean_log_likelihood
from workbench.engine.solvers.objective import Followed, Point, Solver
from workbench.engine.training.optima import at_best
from workbench.engine.training.problem import Problem
from workbench.engine.training.records import Step

# Yields the start and then each new model, and returns whether it stopped because it had converged.
Steps = Generator[Step, None, bool]


class Method(ABC):
    """A way to enforce constraints. It keeps no state, and is used only when there is something to enforce."""

    name: str
    # Whether it makes a constraint without a weight hold. If not, that constraint takes the default weight.
    exact = True
    changes_structure = False

    def check(self, problem: Problem) -> None:
        """Refuse, before the first step, whatever this method cannot do."""
        for compiled in problem.objective.hard:
            if compiled.estimated:
                refusal = (
                    f"{shorten(compiled.constraint.text, 100)!r} has too many equations to list here, and an estimate "
                    "cannot certify a hard constraint. Use method='rebuild', which is exact at any size, or give "
                    "the constraint a weight."
                )
                raise WorkbenchError(Note(refusal, remedy=Remedy.REBUILD))

    @abstractmethod
    def steps(self, problem: Problem, start: Point, random: np.random.Generator) -> Steps:
        """One attempt from `start`. `solve` numbers the steps, and sees to restarts and the limit."""


def step_at(problem: Problem, point: Point, circuit_at: Callable[[Floats], Circuit] | None = None) -> Step:
    """`circuit_at` makes a circuit from the point's weights, if they are not those of the problem's circuit."""
    make_circuit = functools.cache(functools.partial(circuit_at or problem.circuit_at, point.weights))
    pairs = zip(point.objective.constraints, point.constraint_states, strict=True)
    measured = {compiled.constraint: compiled.as_written(state.violation) for compiled, state in pairs}
    held_out = problem.possible_held_out
    valid = None if held_out is None else mean_log_likelihood(make_circuit(), held_out)
    violations = {constraint.text: measured.get(constraint, 0.0) for constraint in problem.constraints}
    return Step(0, problem.score(point, make_circuit), make_circuit, valid, point.full_penalty, violations, point=point)


def follow(start: Point, solver: Solver, record: Callable[[Point], Step]) -> Steps:
    """A step for each of a solver's points."""
    yield from map(record, points := Followed(start, solver))
    return points.settled


def follow_to_best(problem: Problem, start: Point, solver: Solver, random: np.random.Generator) -> Steps:
    """The same for a solver of the problem's own circuit, ending at the best optimum that is known."""
    return follow(
        start, at_best(problem, problem.circuit, start, solver, random), lambda point: step_at(problem, point)
    )
