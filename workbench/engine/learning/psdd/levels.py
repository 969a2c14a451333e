"""A vtree as arrays, and the yes-or-no tests that Split can ask. A level is a vtree node."""

from typing import NamedTuple

import numpy as np

from workbench.engine.arrays import Ints
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.vtree import Vtree


class Levels(NamedTuple):
    """Tests are numbered from the leftmost leaf, so those under level n are `first_test[n]:end_test[n]`.

    A test asks whether a variable has one value. A two-valued variable needs only one.
    """

    left: Ints
    right: Ints
    parent: Ints
    depth: Ints
    # The levels under n, itself included, are `first_level[n]:end_level[n]`.
    first_level: Ints
    end_level: Ints
    # A leaf's variable, as a position in the vocabulary, or −1.
    variable: Ints
    first_test: Ints
    end_test: Ints
    test_variable: Ints
    test_code: Ints


def levels_of(vtree: Vtree, vocabulary: Vocabulary) -> Levels:
    positions = [vocabulary.positions[name] for name in vtree.variables]
    sizes = [vocabulary.sizes[position] for position in positions]
    codes = [range(size) if size > 2 else range(1, size) for size in sizes]
    counts = [len(asked) for asked in codes]
    before, spans = np.cumsum([0, *counts]), np.array(vtree.spans)
    parent, depth, variable = np.full(len(vtree), -1), np.zeros(len(vtree)), np.full(len(vtree), -1)
    variable[::2] = positions
    for level in reversed(vtree.bottom_up):
        for child in vtree.children(level):
            parent[child], depth[child] = level, depth[level] + 1
    fields = (
        *(vtree.left, vtree.right, parent, depth, 2 * spans[:, 0], 2 * spans[:, 1] - 1, variable),
        *(before[spans[:, 0]], before[spans[:, 1]]),
        *(np.repeat(positions, counts), [code for asked in codes for code in asked]),
    )
    return Levels(*(np.array(field, np.int32) for field in fields))


def describe_test(levels: Levels, vocabulary: Vocabulary, test: int) -> str:
    variable = vocabulary.variables[levels.test_variable[test]]
    return variable.name if len(variable.values) == 2 else f"{variable.name}={variable.values[levels.test_code[test]]}"
