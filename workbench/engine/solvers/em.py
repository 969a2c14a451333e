"""Maximum likelihood without constraints: the closed form where every row has one path, else EM."""

from workbench.engine.solvers.problem import Point, Solver

_MAX_STEPS = 2000
# A run that is still creeping after this many steps is held to the looser tolerance.
_PATIENT_STEPS = 100
_TIGHT, _LOOSE = 1e-15, 1e-8


def maximise_likelihood(point: Point) -> Solver:
    problem = point.problem
    assert problem.likelihood is not None
    for step in range(_MAX_STEPS):
        previous = point
        point = Point(problem, problem.structure.normalised(point.shares, point.weights))
        yield point
        tolerance = _TIGHT if step < _PATIENT_STEPS else _LOOSE
        if problem.likelihood.closed_form or previous.loss - point.loss <= tolerance:
            return True
    return False
