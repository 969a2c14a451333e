"""What constraints cost in a full table, against which a circuit's own price is judged."""

import dataclasses

import numpy as np

from workbench.engine.constraints.lowering import variables_of
from workbench.engine.constraints.rest import RestMeasure
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph import support
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.objective import Point, last_point
from workbench.engine.tables.rows import Rows
from workbench.engine.training.methods.rebuild import table_over
from workbench.engine.training.problem import Problem

_MAX_STATES = 1024


def table_price(problem: Problem, *, allowed_states_only: bool = False) -> float | None:
    """The likelihood that the constraints cost an unsmoothed full table over their variables.

    For an independence this is the conditional mutual information. None if the table is large or has no solution.
    """
    variables = sorted({v for constraint in problem.constraints for v in variables_of(constraint, problem.circuit)})
    if any(isinstance(measure, RestMeasure) for measure in problem.measures.values()):
        variables = list(range(len(problem.circuit.variables)))
    if support.state_count(problem.circuit, variables) > _MAX_STATES:
        return None
    states = support.allowed_states(problem.circuit, variables) if allowed_states_only else None
    rows = problem.likelihood.rows
    small = dataclasses.replace(
        problem,
        given=table_over(problem.circuit, variables, states),
        rows=Rows(rows.codes[:, variables], rows.weights).merged(),
        held_out=None,
        smoothing=0.0,
    )
    try:
        start = Point(small.objective, small.circuit.weights)
        end = last_point(start, lagrangian(start, np.random.default_rng(problem.seed)))
    except WorkbenchError:  # the table cannot state them: `rest` with no other variable, say
        return None
    free = small.best_without_constraints(small.circuit.weights)
    return max(0.0, free.log_likelihood - end.log_likelihood) if end.violation <= 100 * problem.tolerance else None
