"""The gain and cost of cloning a node for some of its parents, simulated on counts."""

from typing import NamedTuple

import numpy as np

from workbench.engine.arrays import Floats, Ints, kernel
from workbench.engine.learning.psdd.flows import Routes
from workbench.engine.learning.psdd.graph import Elements, Levels, Nodes
from workbench.engine.learning.psdd.scoring import Rules, number_elements, weighted_log


class Region(NamedTuple):
    """The nodes that a clone would copy. Node k's columns are `start[k]:start[k + 1]`, one for each element."""

    parents: Ints
    # Parents by columns: the weight of the rows that come through that parent.
    shares: Floats
    flow: Floats
    start: Ints
    # Each node's total, and its log-likelihood as it stands.
    total: Floats
    likelihood: Floats


@kernel
def best_clones(
    levels: Levels,
    nodes: Nodes,
    elements: Elements,
    routes: Routes,
    rules: Rules,
    which: Ints,
    slot: Ints,
    listed: Ints,
) -> Floats:
    scores = np.full(len(which), -np.inf)
    for place, node in enumerate(which):
        scores[place] = best_parents(region_of(levels, nodes, elements, routes, rules, node, slot, listed), rules)[0]
    return scores


@kernel
def region_of(
    levels: Levels, nodes: Nodes, elements: Elements, routes: Routes, rules: Rules, node: int, slot: Ints, listed: Ints
) -> Region:
    """Only parents with training rows are listed."""
    top, route, owner, weights = nodes.level[node], routes.route, elements.owner, routes.weights
    rows, found = np.empty(len(weights), np.int64), 0
    for row in range(len(weights)):
        rows[found] = row
        found += owner[np.uint32(route[top, row])] == node
    rows, groups, total = rows[:found], np.empty(found, np.int64), 0
    for place, picked in enumerate(rows):
        parent = route[levels.parent[top], picked]
        if slot[parent] < 0:
            slot[parent], listed[total] = total, parent
            total += 1
        groups[place] = slot[parent]
    parents, total = listed[:total].copy(), 0
    slot[parents] = -1
    below = np.arange(levels.first_level[top], levels.end_level[top])
    below = below[levels.depth[below] - levels.depth[top] <= rules.depth]
    offsets = np.zeros(len(below), np.int64)
    for place, level in enumerate(below):
        offsets[place] = total
        total += number_elements(nodes, elements, route[level], rows, slot, listed[total:])
    shares = np.zeros((len(parents), total))
    for level, offset in zip(below, offsets):  # noqa: B905 - numba has no strict
        for place, picked in enumerate(rows):
            if slot[route[level, picked]] >= 0:
                shares[groups[place], offset + slot[route[level, picked]]] += weights[picked]
    slot[listed[:total]] = -1
    return _summed_up(nodes, elements, rules, parents, shares, listed[:total])


@kernel
def _summed_up(nodes: Nodes, elements: Elements, rules: Rules, parents: Ints, shares: Floats, listed: Ints) -> Region:
    alpha, out, logs = rules.smoothing, rules.left_out, rules.logarithms
    count = elements.flow[listed]
    start = np.append(np.flatnonzero(nodes.head[elements.owner[listed]] == listed), len(listed))
    totals, likelihood = np.zeros(len(start) - 1), np.zeros(len(start) - 1)
    for k in range(len(totals)):
        for column in range(start[k], start[k + 1]):
            totals[k] += count[column]
            likelihood[k] += weighted_log(count[column], alpha, out, logs)
        likelihood[k] -= weighted_log(totals[k], alpha * (start[k + 1] - start[k]), out, logs)
    return Region(parents, shares, count, start, totals, likelihood)


@kernel
def _try_adding(region: Region, rules: Rules, moved: Floats, first: int, gains: Floats, scores: Floats) -> None:
    """The gain and score of moving each parent from `first` on, together with what is already `moved`."""
    alpha, out, logs = rules.smoothing, rules.left_out, rules.logarithms
    _, shares, count, start, totals, likelihood = region
    for parent in range(first, len(shares)):
        gain, size = 0.0, 0
        for k in range(len(totals)):
            low, high, leaving = np.uint64(start[k]), np.uint64(start[k + 1]), 0.0
            for column in range(low, high):
                leaving += moved[column] + shares[parent, column]
            # A copy that gets none of the rows, or all of them, is free and gains nothing.
            if leaving == 0 or leaving > totals[k] * (1 - 1e-12):
                continue
            for column in range(low, high):
                share = moved[column] + shares[parent, column]
                gain += weighted_log(share, alpha, out, logs) + weighted_log(count[column] - share, alpha, out, logs)
            width = start[k + 1] - start[k]
            gain -= weighted_log(leaving, alpha * width, out, logs) + likelihood[k]
            gain -= weighted_log(totals[k] - leaving, alpha * width, out, logs)
            size += width
        gains[parent] = gain
        scores[parent] = -np.inf if size == 0 else gain / size


@kernel
def best_parents(region: Region, rules: Rules) -> tuple[float, float, Ints]:
    """The best score, its gain, and the parents to move. Some parent with rows always stays."""
    shares, total = region.shares, len(region.parents)
    best, best_gain, chosen = -np.inf, 0.0, np.zeros(total, np.bool_)
    gains, scores, moved = np.empty(total), np.empty(total), np.zeros(shares.shape[1])
    if rules.greedy_parents:
        for _ in range(total - 1):
            _try_adding(region, rules, moved, 0, gains, scores)
            pick = np.argmax(np.where(chosen, -np.inf, scores))
            if chosen[pick] or scores[pick] <= best:
                break
            best, best_gain, chosen[pick] = scores[pick], gains[pick], True
            moved += shares[pick]
        return best, best_gain, region.parents[chosen]
    # −1 stands for no parent, so this covers the sets of one, two and three.
    for one in range(-1, total - 2):
        for two in range(-1 if one < 0 else one + 1, total - 1):
            if (one >= 0) + (two >= 0) + 1 >= total:
                continue
            for column in range(len(moved)):
                moved[column] = (one >= 0) * shares[one, column] + (two >= 0) * shares[two, column]
            _try_adding(region, rules, moved, two + 1, gains, scores)
            pick = two + 1 + np.argmax(scores[two + 1 :])
            if scores[pick] > best + 1e-10:
                best, best_gain = scores[pick], gains[pick]
                for parent in range(total):
                    chosen[parent] = parent in (one, two, pick)
    return best, best_gain, region.parents[chosen]
