"""A circuit compiled for batches of rows.

A plan is a list of cells, each a sum of terms `weight × left cell × right cell`, so one loop serves sums and
products alike and a PSDD's elements need no storage. Cell 0 is the constant 1 and the indicators follow it.
"""

from typing import NamedTuple

import numpy as np

from workbench.engine.arrays import Flags, Ints, dual_kernel
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, SUM, Arrays, Structure
from workbench.engine.kernels.tied import TiedStructure, Ties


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
