"""From a scorer's probabilities to how often each class is in fact right, in each group."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from workbench.engine.arrays import Floats, Ints

# Prior standard deviations of a log-slope and of an intercept: for what all groups share, and for a group's own part.
_SHARED, _OWN = (0.5, 0.5), (0.1, 0.3)
_LEAST_LOG, _FOLDS = -30.0, 3


@dataclass(frozen=True)
class Calibration:
    """P(class | score, group) ∝ score ** slope · exp(intercept), each by group and class. Slopes are positive."""

    slopes: Floats
    intercepts: Floats

    def beliefs(self, log_probs: Floats, groups: Ints | int) -> Floats:
        return softmax(self.slopes[groups] * _tempered(log_probs) + self.intercepts[groups], axis=1)


def _tempered(log_probs: Floats) -> Floats:
    return np.maximum(log_probs, _LEAST_LOG)


def folds_of(labels: Ints, weights: Floats, random: np.random.Generator) -> list[Floats]:
    """Each row's weight in each fold. A weight counts as so many rows, which are dealt out class by class."""
    copies = np.maximum(np.floor(weights), 1)
    order = np.lexsort((random.random(len(labels)), labels))
    first = np.empty(len(labels))
    first[order] = np.cumsum(copies[order] % _FOLDS) - copies[order] % _FOLDS
    dealt = [copies // _FOLDS + ((fold - first) % _FOLDS < copies % _FOLDS) for fold in range(_FOLDS)]
    return [weights * (count / copies) for count in dealt if count.any()]


def calibrate(log_probs: Floats, labels: Ints, weights: Floats, groups: Ints, count: int) -> Calibration:
    """The most probable calibration, under a prior that trusts the scorer and expects the groups to be alike."""
    rows, classes = log_probs.shape
    truth, logs = np.eye(classes)[labels], _tempered(log_probs)
    members = sparse.csr_array((weights, (groups, np.arange(rows))), (count, rows))
    spreads = np.array([_SHARED, *[_OWN] * count]).T[..., None]

    def unpacked(flat: Floats) -> Calibration:
        parts = spreads * flat.reshape(2, count + 1, classes)
        log_slopes, intercepts = parts[:, :1] + parts[:, 1:]
        return Calibration(np.exp(np.minimum(log_slopes, 5)), intercepts)

    def loss(flat: Floats) -> tuple[float, Floats]:
        found = unpacked(flat)
        beliefs = found.beliefs(logs, groups)
        errors = beliefs - truth
        own = np.array([found.slopes * (members @ (errors * logs)), members @ errors])
        gradient = spreads * np.concatenate([own.sum(axis=1, keepdims=True), own], axis=1)
        surprise = -weights @ np.log(np.maximum(beliefs[np.arange(rows), labels], 1e-300))
        return float(surprise + flat @ flat / 2), gradient.ravel() + flat

    start = np.zeros(2 * (count + 1) * classes)
    return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x)
