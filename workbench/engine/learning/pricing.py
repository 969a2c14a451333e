"""What constraints cost in a full table, against which a circuit's own price is judged."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from workbench.engine.constraints.lowering import variables_of
from workbench.engine.constraints.rest import RestMeasure
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph import support
from workbench.engine.learning.task import Task
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.problem import Point, last_point
from workbench.engine.solvers.rebuild import table_over
from workbench.engine.tables.rows import Rows

_MAX_STATES = 1024


def _variables(task: Task) -> Sequence[int]:
    if any(isinstance(measure, RestMeasure) for measure in task.measures.values()):
        return range(len(task.circuit.variables))
    return sorted({variable for constraint in task.constraints for variable in variables_of(constraint, task.circuit)})


def table_price(task: Task, *, allowed_states_only: bool = False) -> float | None:
    """The likelihood that the constraints cost an unsmoothed full table over their variables.

    For an independence this is the conditional mutual information. None if the table is large or has no solution.
    """
    variables = list(_variables(task))
    if support.state_count(task.circuit, variables) > _MAX_STATES:
        return None
    states = support.allowed_states(task.circuit, variables) if allowed_states_only else None
    rows = task.likelihood.rows
    small = dataclasses.replace(
        task,
        given=table_over(task.circuit, variables, states),
        rows=Rows(rows.codes[:, variables], rows.weights).merged(),
        held_out=None,
        smoothing=0.0,
    )
    try:
        start = Point(small.problem, small.circuit.weights)
        end = last_point(start, lagrangian(start, np.random.default_rng(task.seed)))
    except WorkbenchError:  # the table cannot state them: `rest` with no other variable, say
        return None
    free = small.best_without_constraints(small.circuit.weights)
    return max(0.0, free.log_likelihood - end.log_likelihood) if end.violation <= 100 * task.tolerance else None
