"""The mean log-likelihood of some rows, and the weights that maximise it."""

from collections.abc import Callable

import numpy as np

from workbench.engine.arrays import Flags, Floats, log, no_evidence
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.kernels.structure import Structure
from workbench.engine.solvers.objective import Point, Solver
from workbench.engine.tables.rows import Rows

_MAX_STEPS = 2000
# A run that is still creeping after this many steps is held to the looser tolerance.
_PATIENT_STEPS = 100
_TIGHT, _LOOSE = 1e-15, 1e-8
_REFIT_STEPS, _REFIT_TOLERANCE = 50, 1e-5


def log_probs(circuit: Circuit, rows: Rows) -> Floats:
    return batches.log_probs(plan_for(circuit.structure), circuit.weights, rows.codes, rows.soft) + rows.log_heights


def flows(structure: Structure, weights: Floats, rows: Rows) -> tuple[Floats, Floats]:
    """Each row's log-probability, and each parameter's expected count."""
    logs, counts = batches.flows(plan_for(structure), weights, rows.codes, rows.weights, rows.soft)
    return logs + rows.log_heights, counts


def _paths(structure: Structure, rows: Rows) -> tuple[Flags, Flags]:
    """Which rows have a path, and which may have several."""
    if rows.soft:
        logs = batches.log_probs(plan_for(structure), structure.uniform_weights, rows.codes, rows.soft)
        possible = several = logs > -np.inf
    else:
        possible, several = batches.count_paths(plan_for(structure), rows.codes)
    inside = rows.log_heights > -np.inf
    return possible & inside, several & inside


def mean_log_likelihood(circuit: Circuit, rows: Rows) -> float:
    return float(log_probs(circuit, rows) @ rows.weights) / rows.total if len(rows) else -np.inf


def possible_rows(circuit: Circuit, rows: Rows) -> Rows:
    """Those that the circuit's graph allows, whatever its weights."""
    return rows.select(_paths(circuit.structure, rows)[0])


class Likelihood:
    """A row with one path is counted once, here. Only the others cost anything at each step.

    Rows with no path are impossible whatever the weights. They are left out, and their weight is `impossible`.
    A `prior` is a circuit of this structure and a number: that many further rows, in just its proportions.
    """

    def __init__(self, structure: Structure, rows: Rows, prior: tuple[Circuit, float] | None = None) -> None:
        self.structure = structure
        plan = plan_for(structure)
        possible, several = _paths(structure, rows)
        single = rows.select(possible & ~several)
        self.rows = rows.select(possible)
        self.impossible = float(rows.weights[~possible].sum())
        self.total = self.rows.total
        self._fixed = batches.path_counts(plan, structure.num_parameters, single.codes, single.weights)
        if prior:
            present, count = prior
            nothing = no_evidence(present.variables)[None]
            self._fixed += count * batches.flows(plan, present.weights, nothing, np.ones(1))[1]
            self.total += count
        self._used = np.flatnonzero(self._fixed)
        self._heights = float(single.log_heights @ single.weights)
        self._varying = rows.select(several)

    @property
    def closed_form(self) -> bool:
        """Whether the counts are the same at all weights."""
        return len(self._varying) == 0

    def mean_and_shares(self, weights: Floats) -> tuple[float, Floats]:
        """The shares are expected counts per row, which is also the gradient by the log-weights."""
        total, counts = self._heights + float((self._fixed[self._used] * log(weights[self._used])).sum()), self._fixed
        if not self.closed_form:
            logs, through = flows(self.structure, weights, self._varying)
            total, counts = total + float(logs @ self._varying.weights), counts + through
        return total / self.total, counts / self.total


def maximise_likelihood(point: Point, best_for: Callable[[Floats], Floats] | None = None) -> Solver:
    """The closed form where every row has one path, else EM.

    Constraints are ignored, unless `best_for` gives the best weights under them for any expected counts.
    """
    objective = point.objective
    assert objective.likelihood is not None
    for step in range(_MAX_STEPS):
        previous = point
        counted = objective.structure.normalised(point.shares, point.weights)
        point = Point(objective, best_for(counted) if best_for else counted)
        yield point
        tolerance = _TIGHT if step < _PATIENT_STEPS else _LOOSE
        if objective.likelihood.closed_form or previous.loss - point.loss <= tolerance:
            return True
    return False


def fitted(circuit: Circuit, rows: Rows, smoothing: Floats | float, *, em_steps: int = _REFIT_STEPS) -> Circuit:
    """The weights that the counts give, by EM from the circuit's own if a row has several paths."""
    likelihood, weights, previous = Likelihood(circuit.structure, rows), circuit.weights, -np.inf
    for _ in range(1 if likelihood.closed_form else em_steps):
        mean, shares = likelihood.mean_and_shares(weights)
        weights = circuit.structure.normalised(shares * likelihood.total + smoothing)
        if abs(mean - previous) < _REFIT_TOLERANCE:
            break
        previous = mean
    return circuit.with_weights(weights)
