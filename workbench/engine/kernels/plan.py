"""A circuit compiled for batches of rows.

A plan is a list of cells, each a sum of terms `weight × left cell × right cell`, so one loop serves sums and
products alike and a PSDD's elements need no storage. Cell 0 is the constant 1 and the indicators follow it.
"""

from typing import NamedTuple

import numpy as np

from workbench.engine.arrays import Flags, Floats, Ints, dual_kernel
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, SUM, Arrays, Structure
from workbench.engine.kernels.tied import TiedStructure, Ties

# Shortening a plan takes about as long as it saves on this many rows.
_WORTH_SHORTENING = 1024


class Plan(NamedTuple):
    leaf_variable: Ints
    leaf_code: Ints
    # Cell c has terms start[c]:start[c + 1]. The last cell is the result.
    start: Ints
    left: Ints
    right: Ints
    # A term with no weight has the parameter one past the last.
    parameter: Ints
    # Where each cell is kept in a forward pass, which reuses the room of cells that are done with.
    slot: Ints


def plan_for(structure: Structure, observed: Flags | None = None) -> Plan:
    """The plan for rows in which only the flagged variables are ever known. All else evaluates to 1."""
    flags = np.ones(int(structure.variable.max()) + 1, bool) if observed is None else observed

    def compute() -> Plan:
        if isinstance(structure, TiedStructure):
            return plan_in_terms_of(structure, structure.plain, None, observed)
        active = structure.touching(flags)
        leaves = np.flatnonzero(active & (structure.kind == INDICATOR))
        start, (left, right, parameter) = _lay_out(structure.arrays, structure.first_parameter, active)
        slots = _assign_slots(start, left, right, len(leaves))
        return Plan(structure.variable[leaves], structure.code[leaves], start, left, right, parameter, slots)

    return structure.remember(("plan", flags.tobytes()), compute)


def plan_for_scoring(structure: Structure, weights: Floats, rows: int) -> Plan:
    """A plan for all but gradients. For many rows it leaves out weights of 1, and repeated products."""
    plan = plan_for(structure)
    if rows < _WORTH_SHORTENING:
        return plan

    def compute() -> tuple[Ints, Plan]:
        leaves, lone = len(plan.leaf_code), np.diff(plan.start) == 1
        parameters = plan.parameter[plan.start[:-1][lone]]
        start, (left, right, parameter) = _shortened(plan, len(weights))
        slots = _assign_slots(start, left, right, leaves)
        short = plan._replace(start=start, left=left, right=right, parameter=parameter, slot=slots)
        return parameters[parameters < len(weights)], short if len(left) < len(plan.left) else plan

    left_out, short = structure.remember("short plan", compute)
    return short if (weights[left_out] == 1).all() else plan


def plan_in_terms_of(original: Structure, derived: Structure, source: Ints | None, observed: Flags | None) -> Plan:
    """A plan for a graph whose weight k is on the original's edge `source[k]`, in the original's parameters."""
    ties = original.ties if isinstance(original, TiedStructure) else None
    # A sum may be taken for 1 only if its own weights add up to 1.
    plan = plan_for(derived, observed if ties is None or ties.local else None)
    if source is not None:
        plan = plan._replace(
            parameter=np.append(source, original.first_parameter[-1]).astype(np.uint32)[plan.parameter]
        )
    return plan if ties is None else _multiplied_out(plan, ties)


def _multiplied_out(plan: Plan, ties: Ties) -> Plan:
    """A term keeps the first factor of its weight. The others become a chain of cells just before the term's own."""
    cells, bounds = np.arange(len(plan.slot)), np.append(ties.start, ties.start[-1])
    first, count = bounds[plan.parameter], np.diff(bounds)[plan.parameter]
    own = np.append(ties.factors, len(ties.row))[np.where(count > 0, first, -1)]
    extra = np.maximum(count - 1, 0)
    before, cell = np.append(0, np.cumsum(extra)), np.repeat(cells, np.diff(plan.start))
    moved = cells + before[plan.start[1:]]
    left, right = moved[plan.left], moved[plan.right]
    term = np.repeat(np.arange(len(extra)), extra)
    link, depth = cell[term] + np.arange(len(term)), np.arange(len(term)) - before[term]
    owners, *columns = np.hstack(
        [
            [moved[cell], np.where(extra, cell + before[1:] - 1, left), np.where(extra, 0, right), own],
            [
                link,
                np.where(depth, link - 1, left[term]),
                np.where(depth, 0, right[term]),
                ties.factors[first[term] + depth + 1],
            ],
        ]
    )
    order = np.argsort(owners, kind="stable")
    start = np.searchsorted(owners[order], np.arange(moved[-1] + 2)).astype(np.uint32)
    left, right, parameter = (column[order].astype(np.uint32) for column in columns)
    slots = _assign_slots(start, left, right, len(plan.leaf_code))
    return Plan(plan.leaf_variable, plan.leaf_code, start, left, right, parameter, slots)


@dual_kernel
def _lay_out(arrays: Arrays, first_parameter: Ints, active: Flags) -> tuple[Ints, Ints]:
    """Where each cell's terms start, and the terms' left cells, right cells and parameters."""
    kind, _, _, start, child = arrays
    no_weight = first_parameter[-1]
    room = len(child) + len(kind) + 2
    terms = np.zeros((3, room), np.uint32)
    cell_start = np.zeros(room + 1, np.uint32)
    # Each node is the product of two cells, so a product is only multiplied out when a third factor comes.
    factors = np.zeros((len(kind), 2), np.int64)
    cells, count = 1, 0
    for node in range(len(kind)):
        if active[node] and kind[node] == INDICATOR:
            factors[node, 0] = cells
            cells += 1
    for node in range(len(kind)):
        if active[node] and kind[node] == SUM:
            for edge in range(start[node], start[node + 1]):
                terms[0, count], terms[1, count] = factors[child[edge], 0], factors[child[edge], 1]
                terms[2, count] = first_parameter[node] + edge - start[node]
                count += 1
            factors[node, 0] = cells
            cells += 1
            cell_start[cells] = count
        elif active[node] and kind[node] == PRODUCT:
            for edge in range(start[node], start[node + 1]):
                if not active[child[edge]]:
                    continue
                for pending in (np.int64(child[edge]), np.int64(node)):
                    if factors[pending, 1]:
                        terms[0, count], terms[1, count] = factors[pending, 0], factors[pending, 1]
                        terms[2, count] = no_weight
                        count += 1
                        factors[pending, 0], factors[pending, 1] = cells, 0
                        cells += 1
                        cell_start[cells] = count
                factors[node, 1 if factors[node, 0] else 0] = factors[child[edge], 0]
    terms[0, count], terms[1, count], terms[2, count] = factors[-1, 0], factors[-1, 1], no_weight
    count += 1
    cell_start[cells + 1] = count
    return cell_start[: cells + 2].copy(), terms[:, :count].copy()


@dual_kernel
def _shortened(plan: Plan, no_weight: int) -> tuple[Ints, Ints]:
    """As `_lay_out`, taking the weight of a cell's only term to be 1.

    Such a cell is held as a product of indicators times a product of sums, since each of those recurs far more often.
    """
    leaves, last = len(plan.leaf_code), len(plan.slot) - 1
    terms, start = np.zeros((3, 3 * len(plan.left)), np.uint32), np.zeros(leaves + 2 + 3 * len(plan.left), np.uint32)
    factors, pairs = np.zeros((last + 1, 2), np.int64), np.zeros((len(plan.left), 2), np.int64)
    for leaf in range(leaves + 1):
        factors[leaf, 0] = leaf
    cells, count, products = leaves + 1, 0, {0: 0}
    for cell in range(leaves + 1, last + 1):
        own = range(plan.start[cell], plan.start[cell + 1])
        lone = len(own) == 1 and cell < last
        for term in own:
            left, right = factors[plan.left[term]], factors[plan.right[term]]
            if not lone and min(left[0], left[1]) == 0 and min(right[0], right[1]) == 0:
                pairs[term, 0], pairs[term, 1] = left[0] + left[1], right[0] + right[1]
                continue
            for side in range(2):
                low, high = min(left[side], right[side]), max(left[side], right[side])
                if low and (low << 32 | high) not in products:
                    terms[0, count], terms[1, count], terms[2, count] = low, high, no_weight
                    products[low << 32 | high] = cells
                    cells, count = cells + 1, count + 1
                    start[cells] = count
                factors[cell, side] = pairs[term, side] = products[low << 32 | high] if low else high
        if not lone:
            for term in own:
                terms[0, count], terms[1, count], terms[2, count] = pairs[term, 0], pairs[term, 1], plan.parameter[term]
                count += 1
            factors[cell, 0], factors[cell, 1] = 0, cells
            cells += 1
            start[cells] = count
    return start[: cells + 1].copy(), terms[:, :count].copy()


@dual_kernel
def _assign_slots(start: Ints, left: Ints, right: Ints, leaves: int) -> Ints:
    cells = len(start) - 1
    last_reader = np.zeros(cells, np.int64)
    for cell in range(cells):
        for term in range(start[cell], start[cell + 1]):
            last_reader[left[term]] = last_reader[right[term]] = cell
    slot = np.arange(cells).astype(np.uint32)
    free = np.empty(cells, np.uint32)
    spare, used = 0, leaves + 1
    for cell in range(leaves + 1, cells):
        if spare:
            spare -= 1
            slot[cell] = free[spare]
        else:
            slot[cell] = used
            used += 1
        for term in range(start[cell], start[cell + 1]):
            for read in (left[term], right[term]):
                if read > leaves and last_reader[read] == cell:
                    last_reader[read] = 0
                    free[spare] = slot[read]
                    spare += 1
    return slot
