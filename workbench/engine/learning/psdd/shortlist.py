"""The tests that Split tries. In a wide table, scoring them all would take most of the time, so it has a shortlist.

A split gains from the variables just below the element, whose nodes it copies, and from a variable that the circuit
predicts badly in the element's rows. So the shortlist has the nearest variables, and the most surprising tests.
"""

import numpy as np

from workbench.engine.arrays import Flags, Ints, kernel
from workbench.engine.learning.psdd.flows import Routes
from workbench.engine.learning.psdd.graph import BOTH, Elements, Levels, Nodes
from workbench.engine.learning.psdd.scoring import Rules


@kernel
def shortlist(levels: Levels, routes: Routes, rules: Rules, side: int, is_open: Flags, rows: Ints) -> Flags:
    """Some of the open tests under the level `side`, for an element with these rows."""
    chosen = _nearest(levels, side, is_open, rules.nearest_variables)
    first, residuals = levels.first_test[side], routes.residuals
    sums, merits = np.zeros(len(chosen), np.float32), np.zeros(len(chosen))
    for row in rows:
        for column in range(np.uint64(len(sums))):
            sums[column] += residuals[np.uint64(row), np.uint64(first) + np.uint64(column)]
    # Surprise is the squared residual, for each level that would be copied.
    for leaf in range(levels.first_level[side], levels.end_level[side], 2):
        for column in range(levels.first_test[leaf] - first, levels.end_test[leaf] - first):
            if is_open[column] and not chosen[column]:
                merits[column] = sums[column] ** 2 / (levels.depth[leaf] - levels.depth[side] + 1)
    for _ in range(rules.surprising_tests):
        best = merits.argmax()
        if merits[best] == 0:
            break
        chosen[best], merits[best] = True, 0
    return chosen


@kernel
def _nearest(levels: Levels, side: int, is_open: Flags, most_variables: int) -> Flags:
    """The open tests of the first variables that have any, breadth first."""
    first, left, right = levels.first_test[side], levels.left, levels.right
    chosen, queue = np.zeros_like(is_open), np.empty(len(left), np.int32)
    queue[0], place, end, variables = side, 0, 1, 0
    while place < end and variables < most_variables:
        level, found = queue[place], False
        place += 1
        if levels.variable[level] < 0:
            queue[end], queue[end + 1] = left[level], right[level]
            end += 2
            continue
        for column in range(levels.first_test[level] - first, levels.end_test[level] - first):
            chosen[column] = is_open[column]
            found |= is_open[column]
        variables += found
    return chosen


@kernel
def renew_residuals(levels: Levels, nodes: Nodes, elements: Elements, routes: Routes, leaves: Ints, slot: Ints) -> None:
    """For the tests of these leaves: how far each answer is from the mean of the rows that share its node.

    That node is at the leaf if the test is open there, and otherwise one level up. The unit is a standard deviation.
    """
    route, weights, answers, owner = routes.route, routes.weights, routes.answers, elements.owner
    shared = np.empty(len(weights), np.int32)
    for leaf in leaves:
        for test in range(levels.first_test[leaf], levels.end_test[leaf]):
            # A node's sums are kept at its first row.
            yes, total = np.zeros(len(weights)), np.zeros(len(weights))
            for row in range(len(weights)):
                node = owner[route[leaf, row]]
                if nodes.allows[nodes.offset[node] + test] & BOTH != BOTH:
                    node = owner[route[levels.parent[leaf], row]]
                if slot[node] < 0:
                    slot[node] = row
                shared[row] = node
                yes[slot[node]] += weights[row] * answers[row, test]
                total[slot[node]] += weights[row]
            for row, node in enumerate(shared):
                mean = yes[slot[node]] / total[slot[node]]
                spread = np.sqrt(mean * (1 - mean) + 1 / total[slot[node]])
                routes.residuals[row, test] = weights[row] * (answers[row, test] - mean) / spread
            for node in shared:
                slot[node] = -1
