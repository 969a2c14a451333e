"""A learned structure's weights."""

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.solvers.likelihood import Likelihood
from workbench.engine.tables.rows import Rows

_EM_STEPS, _EM_TOLERANCE = 50, 1e-5


def fitted(circuit: Circuit, rows: Rows, smoothing: float, *, em_steps: int = _EM_STEPS) -> Circuit:
    """The weights that the counts give, by EM from the circuit's own if a row has several paths."""
    likelihood, weights, previous = Likelihood(circuit.structure, rows), circuit.weights, -np.inf
    for _ in range(1 if likelihood.closed_form else em_steps):
        mean, shares = likelihood.mean_and_shares(weights)
        weights = circuit.structure.normalised(shares * likelihood.total + smoothing)
        if abs(mean - previous) < _EM_TOLERANCE:
            break
        previous = mean
    return circuit.with_weights(weights)
