"""Mutual information between columns of codes, in nats, and the G test that goes with it."""

import numpy as np

from workbench.engine.arrays import MISSING, Floats, Ints


def _entropy(labels: Ints, weights: Floats) -> float:
    shares = np.bincount(labels, weights) / weights.sum()
    shares = shares[shares > 0]
    return float(-(shares * np.log(shares)).sum())


def joined(one: Ints, other: Ints) -> Ints:
    """A label from 0 for each distinct pair, and MISSING where either is."""
    known = (one != MISSING) & (other != MISSING)
    labels = np.full(len(one), MISSING, np.int64)
    pairs = one[known].astype(np.int64) * (int(other.max(initial=0)) + 1) + other[known]
    labels[known] = np.unique(pairs, return_inverse=True)[1]
    return labels


def g_test(one: Ints, other: Ints, given: Ints, weights: Floats) -> tuple[float, int]:
    """2N · I(one; other | given) over the rows that have all three, and its degrees of freedom.

    Only values that occur within a state of `given` count towards the degrees of freedom.
    """
    known = (one != MISSING) & (other != MISSING) & (given != MISSING)
    if not known.any():
        return 0.0, 0
    one, other, given, weights = one[known], other[known], given[known], weights[known]
    first, second = joined(given, one), joined(given, other)
    entropies = [_entropy(labels, weights) for labels in (first, second, joined(first, other), given)]
    spreads = [np.bincount(given[np.unique(labels, return_index=True)[1]]) for labels in (first, second)]
    freedom = int((np.maximum(spreads[0] - 1, 0) * np.maximum(spreads[1] - 1, 0)).sum())
    return max(0.0, 2 * weights.sum() * float(np.dot(entropies, [1, 1, -1, -1]))), freedom
