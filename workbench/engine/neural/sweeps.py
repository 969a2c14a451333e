"""The passes of `levels.py` as kernels. On a CPU, many small PyTorch operations cost far more than their arithmetic.

`terms` has a column for each term, in the order of their owners: its number, its owner, and its left and right cells.
"""

import numpy as np

from workbench.engine.arrays import Floats, Ints, kernel


@kernel
def cell_values(terms: Ints, leaves: Floats, weights: Floats) -> Floats:
    cells = np.zeros((terms[1, -1] + 1, leaves.shape[1]))
    for row in range(cells.shape[1]):
        cells[0, row] = 1
        for leaf in range(len(leaves)):
            cells[leaf + 1, row] = leaves[leaf, row]
    for at in range(terms.shape[1]):
        term, owner, left, right = terms[0, at], terms[1, at], terms[2, at], terms[3, at]
        for row in range(cells.shape[1]):
            cells[owner, row] += weights[term, row] * cells[left, row] * cells[right, row]
    return cells


@kernel
def pull_back(terms: Ints, cells: Floats, weights: Floats, slopes: Floats) -> Floats:
    """The slopes by the weights. Those by the cells are added to `slopes`."""
    by_weight = np.empty(weights.shape)
    for at in range(terms.shape[1] - 1, -1, -1):
        term, owner, left, right = terms[0, at], terms[1, at], terms[2, at], terms[3, at]
        for row in range(cells.shape[1]):
            slope = slopes[owner, row]
            by_weight[term, row] = slope * cells[left, row] * cells[right, row]
            slopes[left, row] += slope * weights[term, row] * cells[right, row]
            slopes[right, row] += slope * weights[term, row] * cells[left, row]
    return by_weight


@kernel
def best_terms(terms: Ints, log_weights: Floats) -> Ints:
    """For each cell, the first term of the largest product."""
    cells = np.zeros((terms[1, -1] + 1, log_weights.shape[1]))
    best = np.full(cells.shape, -1)
    for at in range(terms.shape[1]):
        term, owner, left, right = terms[0, at], terms[1, at], terms[2, at], terms[3, at]
        for row in range(cells.shape[1]):
            value = log_weights[term, row] + cells[left, row] + cells[right, row]
            if best[owner, row] < 0 or value > cells[owner, row]:
                cells[owner, row], best[owner, row] = value, term
    return best
