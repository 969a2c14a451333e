"""The gain and cost of splitting an element on every test at once, simulated on counts."""

import numpy as np

from workbench.engine.arrays import Floats, Ints, kernel
from workbench.engine.learning.psdd.flows import Routes
from workbench.engine.learning.psdd.graph import BOTH, LONE_NO, LONE_YES, NO, YES, Elements, Levels, Nodes
from workbench.engine.learning.psdd.scoring import Rules, number_elements, weighted_log


@kernel
def best_splits(
    levels: Levels, nodes: Nodes, elements: Elements, routes: Routes, rules: Rules, which: Ints
) -> tuple[Floats, Ints]:
    """For inner elements with training rows: each one's best gain per added size (else −∞), and its test."""
    scores, tests = np.full(len(which), -np.inf), np.full(len(which), -1)
    slot, listed = np.full(len(elements.owner), -1, np.int32), np.empty(len(elements.owner), np.int32)
    for place, element in enumerate(which):
        first, gains, sizes = split_gains(levels, nodes, elements, routes, rules, element, slot, listed)
        for column in range(len(gains)):
            score = gains[column] / sizes[column]
            # Rounding must not decide between equal tests.
            if score > scores[place] + 1e-10:
                scores[place], tests[place] = score, first + column
    return scores, tests


@kernel
def split_gains(
    levels: Levels,
    nodes: Nodes,
    elements: Elements,
    routes: Routes,
    rules: Rules,
    element: int,
    slot: Ints,
    listed: Ints,
) -> tuple[int, Floats, Floats]:
    """The first test, and from it on each test's gain (−∞ if the element settles it) and estimated added size."""
    node = elements.owner[element]
    top = nodes.level[node]
    first, end = levels.first_test[top], levels.end_test[top if rules.either_side else levels.left[top]]
    open_tests = nodes.allows[elements.prime[element], first:end] | nodes.allows[elements.sub[element], first:end]
    gains, sizes = np.where(open_tests & BOTH == BOTH, 0.0, -np.inf), np.ones(end - first)
    if not (gains == 0).any():
        return first, gains, sizes
    rows = np.flatnonzero(routes.route[top, : len(routes.weights)] == element)
    _add_own_gain(nodes, elements, routes, rules, element, rows, first, gains)
    for level in range(levels.first_level[top], levels.end_level[top]):
        within_budget = levels.depth[level] - levels.depth[top] <= rules.depth
        low = first if within_budget else max(first, levels.first_test[level])
        high = end if within_budget else min(end, levels.end_test[level])
        if level == top or low >= high:
            continue
        total = number_elements(nodes, elements, routes.route[level], rows, slot, listed)
        if total:
            counts = _tally(routes, level, rows, slot, total, low, high)
            part = slice(low - first, high - first)
            _add_copies(
                levels, nodes, elements, rules, listed[:total], counts, low, within_budget, gains[part], sizes[part]
            )
            slot[listed[:total]] = -1
    return first, gains, sizes


@kernel
def _tally(
    routes: Routes, level: int, rows: Ints, slot: Ints, total: int, low: int, high: int
) -> tuple[Floats, Floats, Ints]:
    """For each listed element: the weight of these rows that says yes to each test, all their weight, their number."""
    yes, moved, number = np.zeros((total, high - low)), np.zeros(total), np.zeros(total, np.int64)
    route, answers, weights = routes.route, routes.answers, routes.weights
    start = np.uint64(low)
    for row in rows:
        if slot[route[level, row]] < 0:
            continue
        place, weight = np.uint64(slot[route[level, row]]), weights[row]
        moved[place] += weight
        number[place] += 1
        for column in range(np.uint64(high - low)):
            yes[place, column] += weight * answers[np.uint64(row), start + np.uint64(column)]
    return yes, moved, number


@kernel
def _add_own_gain(
    nodes: Nodes, elements: Elements, routes: Routes, rules: Rules, element: int, rows: Ints, first: int, gains: Floats
) -> None:
    """The edited node gets one more element."""
    alpha, out, logs = rules.smoothing, rules.left_out, rules.logarithms
    node, count, total = elements.owner[element], elements.flow[element], 0.0
    sibling = nodes.head[node]
    while sibling >= 0:
        total += elements.flow[sibling]
        sibling = elements.following[sibling]
    prior = alpha * nodes.width[node]
    common = weighted_log(total, prior, out, logs) - weighted_log(total, prior + alpha, out, logs)
    common -= weighted_log(count, alpha, out, logs)
    yes, answers = np.zeros(len(gains)), routes.answers
    for row in rows:
        weight = routes.weights[row]
        for column in range(np.uint64(len(gains))):
            yes[column] += weight * answers[np.uint64(row), np.uint64(first) + np.uint64(column)]
    for column in range(len(gains)):
        no = count - yes[column]
        gains[column] += common + weighted_log(yes[column], alpha, out, logs) + weighted_log(no, alpha, out, logs)


@kernel
def _add_copies(
    levels: Levels,
    nodes: Nodes,
    elements: Elements,
    rules: Rules,
    listed: Ints,
    counts: tuple[Floats, Floats, Ints],
    low: int,
    within_budget: bool,
    gains: Floats,
    sizes: Floats,
) -> None:
    """Each listed node keeps the rows that do not move, and gets a copy for each answer."""
    alpha, out, logs = rules.smoothing, rules.left_out, rules.logarithms
    yes, moved, number = counts
    allows, count, prime, sub = nodes.allows, elements.flow, elements.prime, elements.sub
    level = nodes.level[elements.owner[listed[0]]]
    own_low, own_high = levels.first_test[level], levels.end_test[level]
    start = 0
    while start < len(listed):
        node = elements.owner[listed[start]]
        width = nodes.width[node]
        end = start + width
        before, leaving, common, staying = 0.0, 0.0, 0.0, 0
        for place in range(start, end):
            had = count[listed[place]]
            before += had
            leaving += moved[place]
            staying += elements.through[listed[place]] - number[place]
            common += weighted_log(had - moved[place], alpha, out, logs) - weighted_log(had, alpha, out, logs)
        common += weighted_log(before, alpha * width, out, logs)
        common -= weighted_log(before - leaving, alpha * width, out, logs)
        for column in range(len(gains)):
            test = low + column
            restricted = own_low <= test < own_high and allows[node, test] & BOTH == BOTH
            if gains[column] == -np.inf or not (restricted or within_budget):
                continue
            gain, to_yes, yes_width, no_width = common, 0.0, 0, 0
            for place in range(start, end):
                element, bits = listed[place], BOTH
                if restricted and prime[element] < 0:
                    bits = YES if sub[element] == levels.test_code[test] else NO
                elif restricted:
                    bits = allows[prime[element], test] | allows[sub[element], test]
                yes_width += bits & YES
                no_width += (bits & NO) >> 1
                if number[place]:
                    share = yes[place, column]
                    to_yes += share
                    gain += weighted_log(share, alpha, out, logs) + weighted_log(moved[place] - share, alpha, out, logs)
            to_no = leaving - to_yes
            gain -= weighted_log(to_yes, alpha * yes_width, out, logs) + weighted_log(
                to_no, alpha * no_width, out, logs
            )
            gains[column] += gain
            # A copy is free if it has one model, gets no rows, or takes the last rows of its original.
            lone = allows[node, test] if restricted else 0
            yes_cost = yes_width if to_yes > 0 and not lone & LONE_YES else 0
            no_cost = no_width if to_no > 1e-12 * leaving and not lone & LONE_NO else 0
            sizes[column] += yes_cost + no_cost if staying else min(yes_cost, no_cost)
        start = end
