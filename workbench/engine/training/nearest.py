"""The model nearest a circuit, in KL divergence, that satisfies the constraints.

Fitting a large learned mixture to its rows again would take hours, and would undo the averaging that makes it good.
"""

from dataclasses import replace

import numpy as np

from workbench.engine.errors import Note
from workbench.engine.solvers.falls import first_emptied
from workbench.engine.solvers.likelihood import Likelihood, fitted, mean_log_likelihood
from workbench.engine.solvers.objective import Point
from workbench.engine.solvers.projected import slide
from workbench.engine.solvers.surface import restore
from workbench.engine.tables.rows import Rows
from workbench.engine.training.methods.method import Method, Steps, follow, step_at
from workbench.engine.training.problem import Problem

# The rows that the circuit counts as, beside the one real row that a problem needs.
_CERTAIN = 1e9
# Rows times edges, past which one step takes a good part of a second.
_SLOW_PASS = 3e7
_TRIAL_ROWS = 256
# With so many weights, the search ends when a step promises less than this many nats.
_MANY_WEIGHTS, _ROUGH_GAIN = 20_000, 2e-3
NEAREST = Note(
    "This large mixture already fits the rows better than a trial refit did, so its weights moved only as far as the "
    "constraints need, and the rows were only scored. To refit it to them, which is slow, call `fit` with prior=0.",
    "nearest",
)


def is_best_kept(problem: Problem) -> bool:
    """Whether refitting would be slow, and a trial on a few rows makes some others less likely."""
    circuit, rows = problem.circuit, problem.rows
    if not problem.constraints or len(rows) * circuit.num_edges < _SLOW_PASS or circuit.num_parameters < len(rows):
        return False
    # Its own samples show that it is a mixture far sooner than a proof would.
    samples = Rows.from_table(circuit.sample(16, seed=problem.seed), circuit.vocabulary.domains)
    if problem.is_tied or Likelihood(circuit.structure, samples).closed_form:
        return False
    rows, random = problem.likelihood.rows, np.random.default_rng(problem.seed)
    size = min(_TRIAL_ROWS, 1 + len(rows) // 8)
    taught, held_out = (
        replace(rows.select(drawn), weights=np.full(size, rows.total / size))
        for drawn in random.choice(len(rows), (2, size), p=rows.weights / rows.total)
    )
    refitted = fitted(circuit, taught, 1.0, em_steps=1)
    return mean_log_likelihood(refitted, held_out) < mean_log_likelihood(circuit, held_out)


def nearest(problem: Problem, method: Method) -> tuple[Problem, Method]:
    """What to solve for that model."""
    row = replace(problem.likelihood.rows.select([0]), weights=np.ones(1))
    is_large = method.exact and not method.changes_structure and problem.given.num_parameters > _MANY_WEIGHTS
    problem = replace(problem, rows=row, held_out=None, smoothing=0.0, prior=_CERTAIN)
    return problem, _Roughly(method) if is_large else method


class _Roughly(Method):
    """Onto the constraints by Gauss-Newton, and a few steps along them. Where that fails, another method."""

    def __init__(self, otherwise: Method) -> None:
        self.name, self._otherwise = otherwise.name, otherwise

    def check(self, problem: Problem) -> None:
        self._otherwise.check(problem)

    def steps(self, problem: Problem, start: Point, random: np.random.Generator) -> Steps:
        point = restore(start)
        if not start.objective.has_jacobian or point.violation > problem.tolerance or first_emptied(point):
            return (yield from self._otherwise.steps(problem, start, random))
        yield step_at(problem, start)
        yield step_at(problem, point)
        return (yield from follow(point, slide(point, _ROUGH_GAIN), lambda moved: step_at(problem, moved)))
