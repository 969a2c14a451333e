"""The linear programme for the most accurate decisions that obey some linear constraints.

A *policy* gives each pair of a true class and a decision a worth, and decides so that a row's expected worth is
greatest. With two classes it is a threshold on the score. Each group mixes some policies, and the programme chooses
their shares. It starts from a few, and its dual prices then say which policy is best added (column generation).
So no score is put in a bin.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from workbench.engine.arrays import Flags, Floats, Ints

_ROUNDS, _GAIN, _TOLERANCE = 150, 1e-7, 1e-6
# What a unit of violation costs. It is far above any price in accuracy, so only what cannot hold is left broken.
_FINE = 1e3


class Group(NamedTuple):
    """Some rows' probabilities of each class, their shares of all the rows, and the decisions open to each."""

    beliefs: Floats
    shares: Floats
    allowed: Flags

    def outcomes(self, worth: Floats) -> Floats:
        """The share of all rows with each class and decision, under a policy."""
        return (self.beliefs.T * self.shares) @ np.eye(len(worth))[decide(self.beliefs, self.allowed, worth)]


class Mixture(NamedTuple):
    shares: Floats
    worths: Floats

    def chances(self, beliefs: Floats, allowed: Flags) -> Floats:
        choices = np.eye(beliefs.shape[1])
        sums = np.tensordot(self.shares, [choices[decide(beliefs, allowed, worth)] for worth in self.worths], 1)
        # So that a sure decision has a chance of exactly 1.
        return sums / sums.sum(axis=1, keepdims=True)


def decide(beliefs: Floats, allowed: Flags, worth: Floats) -> Ints:
    return np.where(allowed, beliefs @ worth, -np.inf).argmax(axis=1)


@dataclass(frozen=True)
class Rows:
    """`offsets + slopes · outcomes` is 0 where `equal`, and elsewhere at most 0.

    The slopes are rows by groups by classes by decisions.
    """

    slopes: Floats
    offsets: Floats
    equal: Flags

    def hold(self, outcomes: Floats) -> bool:
        residuals = self.offsets + np.tensordot(self.slopes, outcomes, 3)
        return bool((np.where(self.equal, np.abs(residuals), residuals) <= _TOLERANCE).all())


def best_mixtures(groups: list[Group], rows: Rows) -> list[Mixture] | None:
    """A mixture for each group, or None if none was found that satisfies the rows."""
    classes, count = rows.slopes.shape[2], len(rows.offsets)
    right, random = np.eye(classes), np.random.default_rng(0)
    owners: list[int] = []
    worths, gains, columns = [], [], []

    def add(owner: int, worth: Floats, outcomes: Floats) -> None:
        owners.append(owner)
        worths.append(worth)
        gains.append(np.trace(outcomes))
        columns.append(np.tensordot(rows.slopes[:, owner], outcomes))

    for owner, group in enumerate(groups):
        for worth in (right, *(np.tile(constant, (classes, 1)) for constant in right)):
            add(owner, worth, group.outcomes(worth))
    slack, costs = np.hstack([np.eye(count), -np.eye(count)]), np.r_[_FINE * rows.equal, np.full(count, _FINE)]
    for _ in range(_ROUNDS):
        known = len(owners)
        owned = sparse.csr_array((np.ones(known), (owners, np.arange(known))), (len(groups), known + 2 * count))
        matrix = sparse.vstack([sparse.csr_array(np.hstack([np.transpose(columns), slack])), owned])
        totals = np.r_[-rows.offsets, np.ones(len(groups))]
        solution = linprog(np.r_[-np.array(gains), costs], A_eq=matrix, b_eq=totals)
        if not solution.success:
            return None
        prices, rents = np.split(solution.eqlin.marginals, [count])
        for owner, priced in enumerate(right + np.tensordot(prices, rows.slopes, 1)):
            # Prices put thresholds exactly on rows' scores, where rounding would decide.
            worth = priced + random.normal(0, 1e-8, priced.shape)
            outcomes = groups[owner].outcomes(worth)
            upside_down = classes == 2 and np.trace(worth) < np.trace(worth[::-1])
            if (priced * outcomes).sum() + rents[owner] > _GAIN and not upside_down:
                add(owner, worth, outcomes)
        if len(owners) == known:
            break
    shares, broken = np.split(solution.x, [known])
    if broken @ costs > _FINE * _TOLERANCE:
        return None
    used = [np.flatnonzero((np.array(owners[:known]) == owner) & (shares > 1e-9)) for owner in range(len(groups))]
    return [Mixture(shares[own] / shares[own].sum(), np.array([worths[at] for at in own])) for own in used]
