"""What the scores of Split and Clone share: the rules, and a node's log-likelihood from its counts."""

from typing import NamedTuple

import numba
import numpy as np

from workbench.engine.arrays import Floats, Ints, kernel
from workbench.engine.learning.psdd.graph import Elements, Nodes

_MOST_TABULATED = 1 << 20


class Rules(NamedTuple):
    depth: int
    smoothing: float
    # 1 scores each row as if it had been left out of the counts, and 0 is the training likelihood.
    left_out: float
    # Whether Split may test a variable of the sub, which keeps determinism but not exclusive primes.
    either_side: bool
    # Clone tries every set of up to three parents, or else grows one set greedily.
    greedy_parents: bool
    # The length of each part of Split's shortlist.
    nearest_variables: int
    surprising_tests: int
    # The logarithms of whole numbers, which most counts are.
    logarithms: Floats


def logarithms_up_to(total: float) -> Floats:
    return np.log(np.arange(min(int(2 * total) + 1024, _MOST_TABULATED)).clip(min=1))


@numba.njit(inline="always")
def weighted_log(count: float, prior: float, left_out: float, logarithms: Floats) -> float:
    """count · log(count + prior). A node's likelihood is its elements' total of this, less that of their sum."""
    amount = max(count - left_out, 0.0) + prior
    if amount < len(logarithms) and np.uint32(amount) == amount:
        return count * logarithms[np.uint32(amount)]
    return count * np.log(amount)


@kernel
def number_elements(nodes: Nodes, elements: Elements, passed: Ints, rows: Ints, slot: Ints, listed: Ints) -> int:
    """Append to `listed`, node by node, all elements of the nodes that the rows reach. Returns how many there are.

    Each gets its place in `slot`, which must hold −1 for it beforehand. A node with one model has no likelihood to
    gain, and is passed over.
    """
    total, owner, single = 0, elements.owner, nodes.single
    # Unsigned indices spare the test for counting from the end.
    for index in range(len(rows)):
        reached = np.uint32(passed[np.uint64(rows[index])])
        if slot[reached] < 0 and not single[np.uint32(owner[reached])]:
            element = nodes.head[owner[reached]]
            while element >= 0:
                slot[element], listed[total] = total, element
                total += 1
                element = elements.following[element]
    return total
