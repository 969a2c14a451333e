"""The inner loops over a plan. `columns` is variables by rows, and `weights` ends with a 1.

A leaf that its row's code allows is worth `soft[row, place[leaf]]`, or 1 if `place` is empty or negative there.
"""

import math
from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from workbench.engine.arrays import MISSING, Bits, Codes, Flags, Floats, Ints, dual_kernel
from workbench.engine.jit import with_stand_in
from workbench.engine.kernels.lanes import MOST_LANES, new_table, pass_down, sum_lanes, sum_terms
from workbench.engine.kernels.plan import Plan

# Weights and values are at most 1, so what underflow loses is below 1e-300, and nothing beside this.
TRUSTED = 1e-250
# A pass up and down keeps every value, so a large circuit gets fewer lanes, to stay in the cache.
_LEAST_LANES, _MOST_VALUES = 16, 2**19
# Rows are traced 256 at a time. More is a little quicker alone, but two threads then fight over the cache.
_WORDS = 4
# How many words of rows are listed before their weights are added.
_LISTED = 512
_trailing_zeros = with_stand_in(numbers.trailing_zeros, lambda word: (int(word) & -int(word)).bit_length() - 1)


@dual_kernel
def _fill_leaves(plan: Plan, columns: Codes, place: Ints, soft: Floats, first: int, values: Floats) -> int:
    """Returns the number of lanes that have a row."""
    count = min(values.shape[1], columns.shape[1] - first)
    values[0] = 1.0
    for leaf in range(len(plan.leaf_code)):
        seen, code, out = columns[plan.leaf_variable[leaf], first:], plan.leaf_code[leaf], values[leaf + 1]
        for row in range(count):
            out[row] = (seen[row] == code) | (seen[row] == MISSING)
        if len(place) and place[leaf] >= 0:
            given = soft[first:, place[leaf]]
            for row in range(count):
                out[row] *= given[row]
    return count


@dual_kernel
def _fill_cells(plan: Plan, slot: Ints, by_term: Floats, left: Ints, right: Ints, values: Floats) -> None:
    for cell in range(len(plan.leaf_code) + 1, len(slot)):
        sum_terms(values, slot[cell], by_term, left, right, plan.start[cell], plan.start[cell + 1])


@dual_kernel
def _picked(entries: Any, places: Ints) -> Any:
    """`entries[places]`, which Numba is slow to compile and to run."""
    picked = np.empty(len(places), entries.dtype)
    for at in range(len(places)):
        picked[at] = entries[places[at]]
    return picked


@dual_kernel
def forward(plan: Plan, weights: Floats, columns: Codes, place: Ints, soft: Floats) -> Floats:
    """Each row's probability, in plain floats."""
    rows, slot, by_term = columns.shape[1], plan.slot, _picked(weights, plan.parameter)
    result, values = np.empty(rows), new_table(np.int64(slot.max()) + 1, rows, MOST_LANES)
    left, right = _picked(slot, plan.left), _picked(slot, plan.right)
    for first in range(0, rows, values.shape[1]):
        count = _fill_leaves(plan, columns, place, soft, first, values)
        _fill_cells(plan, slot, by_term, left, right, values)
        for row in range(count):
            result[first + row] = values[slot[-1], row]
    return result


@dual_kernel
def _tables(plan: Plan, rows: int) -> tuple[Ints, Floats, Floats]:
    """For a pass up and down: a place of its own for each cell, and room for the values and the slopes.

    A cell's slope is needed for just as long as its value is in a forward pass, so it has that slot.
    """
    cells, slots = len(plan.slot), np.int64(plan.slot.max()) + 1
    lanes = max(_LEAST_LANES, _MOST_VALUES // cells)
    return np.arange(cells).astype(np.uint32), new_table(cells, rows, lanes), new_table(slots, rows, lanes)


@dual_kernel
def backward(
    plan: Plan, weights: Floats, columns: Codes, place: Ints, soft: Floats, scale: Floats, flows: Floats
) -> Floats:
    """Add scale × ∂ log p / ∂ log weight of each trusted row to `flows`: by row, or all in its one column."""
    rows, slot, by_term = columns.shape[1], plan.slot, _picked(weights, plan.parameter)
    result, (own, values, slopes) = np.empty(rows), _tables(plan, rows)
    for first in range(0, rows, values.shape[1]):
        count = _fill_leaves(plan, columns, place, soft, first, values)
        _fill_cells(plan, own, by_term, plan.left, plan.right, values)
        for row in range(count):
            p = result[first + row] = values[-1, row]
            slopes[slot[-1], row] = scale[first + row] / p if p > TRUSTED else 0.0
        for cell in range(len(slot) - 1, len(plan.leaf_code), -1):
            at, start, end = slot[cell], plan.start[cell], plan.start[cell + 1]
            for term in range(start, end):
                weight, parameter, left, right = by_term[term], plan.parameter[term], plan.left[term], plan.right[term]
                if flows.shape[1] == 1:
                    flows[parameter, 0] += sum_lanes(weight, slopes, at, values, left, right)
                else:
                    for row in range(count):
                        flow = weight * slopes[at, row] * values[left, row] * values[right, row]
                        flows[parameter, first + row] += flow
            pass_down(slopes, slot, values, cell, by_term, plan.left, plan.right, start, end)
    return result


@dual_kernel
def leaf_shares(
    plan: Plan, weights: Floats, columns: Codes, place: Ints, soft: Floats, target: Ints, shares: Floats
) -> Floats:
    """Add to `shares[target[leaf], row]` the part of each trusted row's probability that passes through the leaf."""
    rows, leaves, slot, by_term = columns.shape[1], len(plan.leaf_code), plan.slot, _picked(weights, plan.parameter)
    result, (own, values, slopes) = np.empty(rows), _tables(plan, rows)
    for first in range(0, rows, values.shape[1]):
        count = _fill_leaves(plan, columns, place, soft, first, values)
        _fill_cells(plan, own, by_term, plan.left, plan.right, values)
        for row in range(count):
            p = result[first + row] = values[-1, row]
            slopes[slot[-1], row] = 1 / p if p > TRUSTED else 0.0
        for cell in range(len(slot) - 1, leaves, -1):
            pass_down(
                slopes, slot, values, cell, by_term, plan.left, plan.right, plan.start[cell], plan.start[cell + 1]
            )
        for leaf in range(leaves):
            if target[leaf] >= 0:
                out = shares[target[leaf], first:]
                for row in range(count):
                    out[row] += slopes[leaf + 1, row] * values[leaf + 1, row]
                    slopes[leaf + 1, row] = 0.0
    return result


@dual_kernel
def _uniform(seed: np.uint64, cell: int) -> float:
    """In (0, 1], by the SplitMix64 hash, so that a row's draws do not depend on its block or thread."""
    bits = seed + np.uint64(cell) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) + 1.0) / 2.0**53


@dual_kernel
def leaf_draws(
    plan: Plan, weights: Floats, columns: Codes, place: Ints, soft: Floats, seeds: Bits, target: Ints, shares: Floats
) -> Floats:
    """As `leaf_shares`, but each trusted row goes whole down one path, drawn from its posterior."""
    rows, cells, leaves = columns.shape[1], len(plan.slot), len(plan.leaf_code)
    result, reached, (own, values, _) = np.empty(rows), np.zeros(cells, np.uint64), _tables(plan, rows)
    one, by_term = np.uint64(1), _picked(weights, plan.parameter)
    for first in range(0, rows, values.shape[1]):
        count = _fill_leaves(plan, columns, place, soft, first, values)
        _fill_cells(plan, own, by_term, plan.left, plan.right, values)
        for row in range(count):
            result[first + row] = values[-1, row]
            reached[-1] |= np.uint64(values[-1, row] > TRUSTED) << np.uint64(row)
        for cell in range(cells - 1, 0, -1):
            here, reached[cell] = reached[cell], 0
            chosen, end = plan.start[cell], plan.start[cell + 1]
            if cell > leaves and end - chosen == 1:
                reached[plan.left[chosen]] |= here
                reached[plan.right[chosen]] |= here
                continue
            while here and (cell > leaves or target[cell - 1] >= 0):
                row = int(np.int64(_trailing_zeros(here)))
                here &= here - one
                if cell <= leaves:
                    shares[target[cell - 1], first + row] = 1.0
                    continue
                rest = _uniform(seeds[first + row], cell) * values[cell, row]
                for term in range(plan.start[cell], end):
                    part = by_term[term] * values[plan.left[term], row] * values[plan.right[term], row]
                    chosen, rest = term if part > 0 else chosen, rest - part
                    if rest <= 0 < part:
                        break
                reached[plan.left[chosen]] |= one << np.uint64(row)
                reached[plan.right[chosen]] |= one << np.uint64(row)
    return result


@dual_kernel
def _fill_logs(
    plan: Plan, log_weights: Floats, columns: Codes, place: Ints, log_soft: Floats, row: int, values: Floats
) -> None:
    leaves = len(plan.leaf_code)
    for leaf in range(leaves):
        seen = columns[plan.leaf_variable[leaf], row]
        given = log_soft[row, place[leaf]] if len(place) and place[leaf] >= 0 else 0.0
        values[leaf + 1] = given if seen == MISSING or seen == plan.leaf_code[leaf] else -np.inf
    for cell in range(leaves + 1, len(values)):
        total = -np.inf
        for term in range(plan.start[cell], plan.start[cell + 1]):
            value = log_weights[plan.parameter[term]] + values[plan.left[term]] + values[plan.right[term]]
            if value > -np.inf:
                total = value if total == -np.inf else np.logaddexp(total, value)
        values[cell] = total


@dual_kernel
def _term_shares(plan: Plan, log_weights: Floats, values: Floats, cell: int, shares: Floats) -> None:
    """Each term's part of a possible cell. Dividing by their total keeps the rounding of huge logarithms out."""
    terms, largest, total = range(plan.start[cell], plan.start[cell + 1]), -np.inf, 0.0
    for term in terms:
        shares[term] = log_weights[plan.parameter[term]] + values[plan.left[term]] + values[plan.right[term]]
        largest = max(largest, shares[term])
    for term in terms:
        # NumPy's own exp may round otherwise than compiled code's.
        shares[term] = math.exp(shares[term] - largest)
        total += shares[term]
    for term in terms:
        shares[term] /= total


@dual_kernel
def in_log_space(
    plan: Plan,
    log_weights: Floats,
    columns: Codes,
    place: Ints,
    log_soft: Floats,
    rows: Ints,
    scale: Floats,
    flows: Floats,
    target: Ints,
    shares: Floats,
    seeds: Bits,
) -> Floats:
    """The log-probability of the listed rows, safe from underflow.

    It adds to `flows` or `shares` if that has columns. With `seeds`, those are of one drawn path for each row.
    """
    cells, leaves = len(plan.slot), len(plan.leaf_code)
    result, values, through, parts = np.empty(len(rows)), np.zeros(cells), np.zeros(cells), np.zeros(len(plan.left))
    for position, row in enumerate(rows):
        _fill_logs(plan, log_weights, columns, place, log_soft, row, values)
        result[position] = values[-1]
        if flows.shape[1] + shares.shape[1] == 0 or values[-1] == -np.inf:
            continue
        through[:] = 0.0
        through[-1] = scale[row] if len(scale) else 1.0
        for cell in range(cells - 1, leaves, -1):
            if through[cell] == 0.0:
                continue
            _term_shares(plan, log_weights, values, cell, parts)
            if len(seeds):
                own = parts[plan.start[cell] : plan.start[cell + 1]]
                totals = np.cumsum(own)
                own[:] = 0.0
                own[np.searchsorted(totals, _uniform(seeds[row], cell) * totals[-1])] = 1.0
            for term in range(plan.start[cell], plan.start[cell + 1]):
                flow = through[cell] * parts[term]
                if flows.shape[1]:
                    flows[plan.parameter[term], row if flows.shape[1] > 1 else 0] += flow
                through[plan.left[term]] += flow
                through[plan.right[term]] += flow
        for leaf in range(len(target)):
            if target[leaf] >= 0:
                shares[target[leaf], row] += through[leaf + 1]
    return result


@dual_kernel
def _add_passed(passed: Bits, log_weights: Floats, scale: Floats, counts: Floats, result: Floats) -> None:
    """Each line of `passed` is a word of rows, the row of its lowest bit, and the parameter that they pass."""
    for line in range(len(passed)):
        bits, first, parameter = passed[line, 0], passed[line, 1], passed[line, 2]
        log_weight, count = log_weights[parameter], counts[parameter] if len(counts) else 0.0
        while bits:
            row = first + np.uint64(_trailing_zeros(bits))
            result[row] += log_weight
            if len(counts):
                counts[parameter] = count = count + scale[row]
            bits &= bits - np.uint64(1)


@dual_kernel
def trace_paths(plan: Plan, log_weights: Floats, columns: Codes, scale: Floats, counts: Floats) -> tuple[Floats, Flags]:
    """Follow rows through the plan as bitsets, adding `scale` to the count of each parameter passed.

    Returns each row's summed log-weights (−∞ if it has no path) and whether it has several paths, in which
    case the sum and its counts mean nothing.
    """
    rows, cells, leaves = columns.shape[1], len(plan.slot), len(plan.leaf_code)
    result, several = np.zeros(rows), np.zeros(rows, np.bool_)
    slot = plan.slot
    true, reached = np.zeros((cells, _WORDS), np.uint64), np.zeros((np.int64(slot.max()) + 1, _WORDS), np.uint64)
    one, unweighted = np.uint64(1), len(log_weights) - 1
    taken, again = np.zeros(_WORDS, np.uint64), np.zeros(_WORDS, np.uint64)
    passed = np.empty((_LISTED + _WORDS, 3), np.uint64)
    true[0] = ~np.uint64(0)
    for first in range(0, rows, 64 * _WORDS):
        count = min(64 * _WORDS, rows - first)
        for leaf in range(leaves):
            seen, code = columns[plan.leaf_variable[leaf], first:], plan.leaf_code[leaf]
            for word in range(_WORDS):
                bits, cut = np.uint64(0), seen[64 * word : min(count, 64 * word + 64)]
                for bit in range(len(cut)):
                    bits |= np.uint64((cut[bit] == code) | (cut[bit] == MISSING)) << np.uint64(bit)
                true[leaf + 1, word] = bits
        for cell in range(leaves + 1, cells):
            for word in range(_WORDS):
                true[cell, word] = 0
            for term in range(plan.start[cell], plan.start[cell + 1]):
                left, right = plan.left[term], plan.right[term]
                for word in range(_WORDS):
                    true[cell, word] |= true[left, word] & true[right, word]
        for row in range(count):
            bit_of_row = true[-1, row // 64] & (one << np.uint64(row % 64))
            reached[slot[-1], row // 64] |= bit_of_row
            if not bit_of_row:
                result[first + row] = -np.inf
        listed = 0
        for cell in range(cells - 1, leaves, -1):
            anywhere, at = np.uint64(0), slot[cell]
            for word in range(_WORDS):
                anywhere |= reached[at, word]
                taken[word] = 0
            if not anywhere:
                continue
            for term in range(plan.start[cell], plan.start[cell + 1]):
                parameter, left, right = plan.parameter[term], plan.left[term], plan.right[term]
                to_left, to_right = slot[left], slot[right]
                # No branch here, since a processor cannot guess which words hold a row.
                for word in range(_WORDS):
                    passing = reached[at, word] & true[left, word] & true[right, word]
                    again[word] |= passing & taken[word]
                    passing &= ~taken[word]
                    taken[word] |= passing
                    reached[to_left, word] |= passing
                    reached[to_right, word] |= passing
                    passed[listed, 0], passed[listed, 1], passed[listed, 2] = passing, first + 64 * word, parameter
                    listed += (passing != 0) & (parameter != unweighted)
                if listed >= _LISTED:
                    _add_passed(passed[:listed], log_weights, scale, counts, result)
                    listed = 0
            for word in range(_WORDS):
                reached[at, word] = 0
        _add_passed(passed[:listed], log_weights, scale, counts, result)
        for row in range(count):
            several[first + row] = again[row // 64] >> np.uint64(row % 64) & one
        again[:] = 0
    return result, several
