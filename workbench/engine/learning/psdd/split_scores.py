"""The gain and cost of splitting an element on many tests at once, simulated on counts."""

import numpy as np

from workbench.engine.arrays import Floats, Ints, kernel
from workbench.engine.learning.psdd.flows import Routes
from workbench.engine.learning.psdd.graph import BOTH, LONE_NO, LONE_YES, NO, YES, Elements, Levels, Nodes, are_open
from workbench.engine.learning.psdd.scoring import Rules, number_elements, weighted_log
from workbench.engine.learning.psdd.shortlist import shortlist


@kernel
def best_splits(
    levels: Levels,
    nodes: Nodes,
    elements: Elements,
    routes: Routes,
    rules: Rules,
    which: Ints,
    slot: Ints,
    listed: Ints,
) -> tuple[Floats, Ints]:
    """For inner elements with training rows: each one's best gain per added size (else −∞), and its test."""
    scores, tests = np.full(len(which), -np.inf), np.full(len(which), -1)
    for place, element in enumerate(which):
        asked, gains, sizes = split_gains(levels, nodes, elements, routes, rules, element, slot, listed)
        for column in range(len(gains)):
            score = gains[column] / sizes[column]
            # Rounding must not decide between equal tests.
            if score > scores[place] + 1e-10:
                scores[place], tests[place] = score, asked[column]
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
) -> tuple[Ints, Floats, Floats]:
    """The tests that the element can be split on, and each one's gain and estimated added size."""
    top = nodes.level[elements.owner[element]]
    side, chosen = levels.left[top], are_open(levels, nodes, elements.prime[element])
    if rules.either_side:
        side, chosen = top, np.concatenate((chosen, are_open(levels, nodes, elements.sub[element])))
    if not chosen.any():
        return np.zeros(0, np.int64), np.zeros(0), np.zeros(0)
    rows = np.flatnonzero(routes.route[top, : len(routes.weights)] == element)
    if chosen.sum() > rules.nearest_variables + rules.surprising_tests:
        chosen = shortlist(levels, routes, rules, side, chosen, rows)
    tests = levels.first_test[side] + np.flatnonzero(chosen)
    gains, sizes = np.zeros(len(tests)), np.ones(len(tests))
    answers = np.empty((len(rows), len(tests)), np.uint8)
    for place, row in enumerate(rows):
        given, kept = routes.answers[row], answers[place]
        for column in range(len(tests)):
            kept[column] = given[np.uint64(tests[column])]
    weights = routes.weights[rows]
    _add_own_gain(nodes, elements, rules, element, weights, answers, gains)
    passed = 0
    for level in range(levels.first_level[top], levels.end_level[top]):
        within_budget = levels.depth[level] - levels.depth[top] <= rules.depth
        low, high = 0, len(tests)
        if not within_budget:
            # Levels are numbered from left to right, so the tests under this one lie around those passed so far.
            while passed < len(tests) and tests[passed] < levels.end_test[level - level % 2]:
                passed += 1
            low = high = passed
            while low and tests[low - 1] >= levels.first_test[level]:
                low -= 1
            while high < len(tests) and tests[high] < levels.end_test[level]:
                high += 1
        if level == top or low == high:
            continue
        total = number_elements(nodes, elements, routes.route[level], rows, slot, listed)
        if total:
            counts = _tally(routes.route[level], weights, rows, slot, total, answers, low, high)
            asked, gain, size = tests[low:high], gains[low:high], sizes[low:high]
            _add_copies(levels, nodes, elements, rules, listed[:total], counts, asked, within_budget, gain, size)
            slot[listed[:total]] = -1
    return tests, gains, sizes


@kernel
def _tally(
    passed: Ints, weights: Floats, rows: Ints, slot: Ints, total: int, answers: Ints, low: int, high: int
) -> tuple[Floats, Floats, Ints]:
    """For each listed element: the weight of these rows that says yes to each test, all their weight, their number."""
    yes, moved, number = np.zeros((total, high - low)), np.zeros(total), np.zeros(total, np.int64)
    first, width = np.uint64(low), np.uint64(high - low)
    for index in range(len(rows)):
        found = slot[np.uint32(passed[np.uint64(rows[index])])]
        if found < 0:
            continue
        place, weight = np.uint32(found), weights[index]
        moved[place] += weight
        number[place] += 1
        # Half of the levels are leaves, whose one test is not worth setting up a loop for.
        if width == 1:
            yes[place, 0] += weight * answers[index, first]
            continue
        for column in range(width):
            yes[place, column] += weight * answers[index, first + column]
    return yes, moved, number


@kernel
def _add_own_gain(
    nodes: Nodes, elements: Elements, rules: Rules, element: int, weights: Floats, answers: Ints, gains: Floats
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
    yes = np.zeros(len(gains))
    for row, weight in enumerate(weights):
        for column in range(np.uint64(len(gains))):
            yes[column] += weight * answers[np.uint64(row), column]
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
    tests: Ints,
    within_budget: bool,
    gains: Floats,
    sizes: Floats,
) -> None:
    """Each listed node keeps the rows that do not move, and gets a copy for each answer."""
    alpha, out, logs = rules.smoothing, rules.left_out, rules.logarithms
    yes, moved, number = counts
    allows, offset, count, prime, sub = nodes.allows, nodes.offset, elements.flow, elements.prime, elements.sub
    level = nodes.level[elements.owner[listed[0]]]
    own_low, own_high = levels.first_test[level], levels.end_test[level]
    middle = levels.end_test[max(levels.left[level], 0)]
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
        for column, test in enumerate(tests):
            restricted = own_low <= test < own_high and allows[offset[node] + test] & BOTH == BOTH
            if not (restricted or within_budget):
                continue
            gain, to_yes, yes_width, no_width = common, 0.0, 0, 0
            for place in range(start, end):
                element, bits = listed[place], BOTH
                if restricted and prime[element] < 0:
                    bits = YES if sub[element] == levels.test_code[test] else NO
                elif restricted:
                    bits = allows[offset[prime[element] if test < middle else sub[element]] + test]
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
            lone = allows[offset[node] + test] if restricted else 0
            yes_cost = yes_width if to_yes > 0 and not lone & LONE_YES else 0
            no_cost = no_width if to_no > 1e-12 * leaving and not lone & LONE_NO else 0
            sizes[column] += yes_cost + no_cost if staying else min(yes_cost, no_cost)
        start = end
