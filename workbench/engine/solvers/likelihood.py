"""The mean log-likelihood of some rows, and each edge's expected share of them."""

from typing import Protocol

import numpy as np

from workbench.engine.arrays import Floats, log
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.kernels.structure import Structure
from workbench.engine.tables.rows import Rows


class Fit(Protocol):
    """What a solver needs to know of the rows."""

    @property
    def closed_form(self) -> bool: ...

    def mean_and_shares(self, weights: Floats) -> tuple[float, Floats]: ...


class Likelihood:
    """A row with one path is counted once, here. Only the others cost anything at each step.

    Rows with no path are impossible whatever the weights. They are left out, and their weight is `impossible`.
    """

    def __init__(self, structure: Structure, rows: Rows) -> None:
        self.structure = structure
        self._plan = plan_for(structure)
        possible, several = batches.count_paths(self._plan, rows.codes)
        single = rows.select(possible & ~several)
        self.rows = rows.select(possible)
        self.impossible = float(rows.weights[~possible].sum())
        self.total = self.rows.total
        self._fixed = batches.path_counts(self._plan, structure.num_parameters, single.codes, single.weights)
        self._used = np.flatnonzero(self._fixed)
        self._varying = rows.select(several)

    @property
    def closed_form(self) -> bool:
        """Whether the counts are the same at all weights."""
        return len(self._varying) == 0

    def _fixed_part(self, weights: Floats) -> float:
        return float((self._fixed[self._used] * log(weights[self._used])).sum())

    def mean_and_shares(self, weights: Floats) -> tuple[float, Floats]:
        """The shares are expected counts per row, which is also the gradient by the log-weights."""
        total, counts = self._fixed_part(weights), self._fixed
        if not self.closed_form:
            log_probs, flows = batches.flows(self._plan, weights, self._varying.codes, self._varying.weights)
            total, counts = total + float(log_probs @ self._varying.weights), counts + flows
        return total / self.total, counts / self.total
