"""`learn_mixture` and `grow_mixture`: from a user's table and options to an average of mixtures."""

import math

import numpy as np

from workbench.engine.arrays import clock
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.errors import check_number, check_whole
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.engine.learning.data import TrainingData, gather, gather_for_rules
from workbench.engine.learning.knowledge.informed import Growing, Informed, Learner, to_the_end
from workbench.engine.learning.mixture.averaging import Averaging
from workbench.engine.learning.mixture.quantities import quantities
from workbench.engine.tables.encoding import Table, as_frame
from workbench.engine.tables.measurements import NumericColumns
from workbench.engine.tables.rows import RowWeights, split_weights
from workbench.engine.training.records import Run

_EDGES = 1_000_000
_NETWORK_SMOOTHING = 0.5


def learn_mixture(
    table: Table,
    valid: Table | None = None,
    time_limit: float | None = None,
    max_edges: int = _EDGES,
    seed: int = 0,
    *,
    constraints: Constraints = (),
    weights: RowWeights = None,
    numeric: NumericColumns = None,
    progress: bool = True,
) -> Run:
    """The best density model on offer: one circuit that averages many mixtures. It is not a PSDD.

    The mixtures' size is chosen on `valid`, else on a fifth of the rows, which are then learned from too. `time_limit`
    is in wall seconds from this call. Without one, the same `seed` gives the same circuit. If interrupted, it returns
    the model so far. Unless `numeric` is given, a column of more than eight different whole numbers is taken as
    numeric if other columns rise or fall with it. The result satisfies `constraints`.
    """
    growth = grow_mixture(
        table, valid, time_limit, max_edges, seed, constraints=constraints, weights=weights, numeric=numeric
    )
    return to_the_end(growth, progress=progress)


def grow_mixture(
    table: Table,
    valid: Table | None = None,
    time_limit: float | None = None,
    max_edges: int = _EDGES,
    seed: int = 0,
    *,
    constraints: Constraints = (),
    weights: RowWeights = None,
    numeric: NumericColumns = None,
) -> Growing:
    """`learn_mixture`, which explains the options, a step at a time. `result()` gives the best model so far."""
    deadline = math.inf if time_limit is None else clock() + check_number("time_limit", time_limit)
    max_edges = min(check_whole("max_edges", max_edges, least=1), MAX_EDGES)
    seed, constraints = check_whole("seed", seed), as_constraints(constraints)
    if numeric is None:
        numeric = quantities(split_weights(as_frame(table), weights)[0])
    data = gather(table, valid=valid, weights=weights, numeric=numeric, keep_numbers=True)

    def grow(source: TrainingData, until: float) -> Averaging:
        return Averaging(source, until, max_edges, np.random.default_rng(seed))

    if not constraints:
        return grow(data, deadline)
    learner = Learner(grow, seed, _NETWORK_SMOOTHING, deadline, is_too_large=lambda c: c.num_edges > max_edges)
    return Informed(gather_for_rules(data, constraints, table, valid=valid, weights=weights), constraints, learner)
