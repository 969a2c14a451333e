"""What is believed of a feature before training: its marginal, and how its values' effects go together."""

from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import MISSING, Floats, Ints

_LINEAR, _SMOOTH, _SMOOTH_WIDTH = 0.25, 0.25, 0.125


@dataclass(frozen=True)
class Prior:
    marginal: Floats
    # Values by directions: standard normal coefficients give effects with the prior covariance.
    basis: Floats


def prior_of(codes: Ints, weights: Floats, size: int, positions: Floats | None) -> Prior:
    """Values with `positions` are ordered, and neighbours are expected to act alike. Others are unrelated."""
    seen = codes != MISSING
    counts = np.bincount(codes[seen], weights[seen], size) + 0.5
    marginal = counts / counts.sum()
    covariance = np.eye(size) if positions is None or size < 3 else _ordered_covariance(marginal, positions)
    centring = np.eye(size) - marginal
    variances, directions = np.linalg.eigh(centring @ covariance @ centring.T)
    kept = variances > 1e-4
    return Prior(marginal, directions[:, kept] * np.sqrt(variances[kept]))


def _ordered_covariance(marginal: Floats, positions: Floats) -> Floats:
    """A straight line in the values, plus a smooth curve in their ranks."""
    centred = positions / np.abs(positions).max()
    centred = centred - marginal @ centred
    standard = centred / max(np.sqrt(marginal @ centred**2), 1e-300)
    quantiles = np.cumsum(marginal) - marginal / 2
    apart = np.abs(quantiles[:, None] - quantiles)
    return _LINEAR * np.outer(standard, standard) + _SMOOTH * np.exp(-(apart**2) / _SMOOTH_WIDTH)
