"""Isotonic regression: the nearest rates that respect a partial order."""

import numpy as np

from workbench.engine.arrays import Floats, Ints

# A split that gains less than this, per unit of its block's weight, is rounding.
_ROUNDING = 1e-13


def isotonic(rates: Floats, weights: Floats, pairs: Ints) -> Floats:
    """By weighted least squares, which is also maximum likelihood, with `result[pairs[0]] <= result[pairs[1]]`.

    All start as one block at its mean. The cells that end above that mean are the upward-closed set with the largest
    total excess, which a linear programme finds. Each half is then a problem of its own.
    """
    from scipy.optimize import linprog
    from scipy.sparse import csr_array

    count = len(rates)
    block, floor, ceiling = np.zeros(count, np.int64), np.full(count, -np.inf), np.full(count, np.inf)
    while True:
        totals = np.bincount(block, weights)[block]
        means = np.clip(np.bincount(block, weights * rates)[block] / totals, floor, ceiling)
        excess = weights * (rates - means) / totals
        pairs = pairs[:, block[pairs[0]] == block[pairs[1]]]
        rows = np.tile(np.arange(pairs.shape[1]), 2)
        order = csr_array((np.repeat([1.0, -1.0], pairs.shape[1]), (rows, pairs.ravel())), (pairs.shape[1], count))
        # The solver's tolerances are absolute.
        scale = 1e4 / np.maximum(np.bincount(block, np.abs(excess)), _ROUNDING)[block]
        above = linprog(-excess * scale, order, np.zeros(pairs.shape[1]), bounds=(0, 1), method="highs-ds").x > 0.5
        splits = ((np.bincount(block, excess * above) > _ROUNDING) & (np.bincount(block, ~above) > 0))[block]
        if not splits.any():
            return means
        floor, ceiling = np.where(splits & above, means, floor), np.where(splits & ~above, means, ceiling)
        block = np.unique(2 * block + (splits & above), return_inverse=True)[1]
