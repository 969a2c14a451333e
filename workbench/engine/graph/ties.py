"""Which table entries each weight of a network's circuit stands for. The graph and the arrows alone decide it."""

import math
from dataclasses import replace

import numpy as np

from workbench.engine.arrays import Floats, Ints, dual_kernel, no_evidence
from workbench.engine.graph.weighted import WeightedGraph, is_distribution
from workbench.engine.kernels.passes import node_log_values
from workbench.engine.kernels.structure import INDICATOR, MAX_EDGES, PRODUCT, SUM, Arrays
from workbench.engine.kernels.tied import TiedStructure, Ties

_MOST_ENTRIES = 4 * MAX_EDGES
# Lists of numbers as kernels take them: list k is `items[start[k]:start[k + 1]]`.
_Lists = tuple[Ints, Ints]


def families_of(graph: WeightedGraph) -> list[tuple[int, ...]] | None:
    """For each variable, its parents and then itself. None unless all have parents, and tables that fit in memory."""
    parents = graph.network.parents if graph.network else {}
    if len(parents) < len(graph.variables):
        return None
    families = [tuple(map(graph.vocabulary.position, (*parents[v.name], v.name))) for v in graph.variables]
    return families if sum(_table_sizes(graph, families)) <= _MOST_ENTRIES else None


def _table_sizes(graph: WeightedGraph, families: list[tuple[int, ...]]) -> list[int]:
    return [math.prod(graph.vocabulary.sizes[member] for member in family) for family in families]


def tied_structure(graph: WeightedGraph) -> TiedStructure | None:
    """None if there is no network, or if this graph cannot follow its tables wherever they go."""
    families = families_of(graph)
    if families is None or not is_distribution(graph):
        return None
    return graph.structure.remember(("ties", *families), lambda: [_checked(graph, _found(graph, families))])[0]


def generic_parameters(structure: TiedStructure) -> Floats:
    return structure.normalised(1 + np.random.default_rng(0).random(structure.num_parameters))


def _checked(graph: WeightedGraph, ties: Ties) -> TiedStructure | None:
    """The products add up to 1 for any tables only if the graph has each of the network's states once."""
    products = ties.products(generic_parameters(TiedStructure(graph.structure, ties)))
    is_one = np.abs(node_log_values(graph.structure, products, no_evidence(graph.variables))) < 1e-11
    local = bool(is_one.all() and (np.diff(ties.start) <= 1).all())
    return TiedStructure(graph.structure, replace(ties, local=local)) if is_one[-1] else None


def _found(graph: WeightedGraph, families: list[tuple[int, ...]]) -> Ties:
    structure, sizes = graph.structure, np.array(graph.vocabulary.sizes)
    first_bit, first_entry = np.cumsum([0, *sizes]), np.cumsum([0, *_table_sizes(graph, families)])
    members, lengths = np.concatenate(families), list(map(len, families))
    by_member = np.repeat(np.arange(len(sizes)), lengths)[np.argsort(members)]
    leaves = structure.kind == INDICATOR
    used = np.zeros(first_bit[-1], bool)
    used[first_bit[structure.variable[leaves]] + structure.code[leaves]] = True
    # A variable that only ever has one value is known from the start, wherever it lies.
    constants = used & np.repeat(np.add.reduceat(used.astype(int), first_bit[:-1]) == 1, sizes)
    degree, entry = _entries(
        structure.arrays,
        (np.cumsum([0, *lengths]), members),
        (np.cumsum([0, *np.bincount(members)]), by_member),
        (first_bit, first_entry),
        np.packbits(constants, bitorder="little"),
    )
    found = np.flatnonzero(np.bincount(entry))
    variable = np.searchsorted(first_entry, found, "right") - 1
    place = found - first_entry[variable]
    row = np.unique(found - place % sizes[variable], return_inverse=True)[1]
    # An entry that is alone in its row is 1, and no parameter.
    kept = np.bincount(row)[row] > 1
    parameter = np.full(first_entry[-1], -1, np.int32)
    parameter[found[kept]] = np.arange(kept.sum())
    factors = parameter[entry]
    start = np.append(0, np.cumsum(factors >= 0))[np.append(0, np.cumsum(degree))]
    rows = np.unique(row[kept], return_inverse=True)[1]
    return Ties(start, factors[factors >= 0], rows, variable[kept], place[kept])


@dual_kernel
def _entries(arrays: Arrays, families: _Lists, containing: _Lists, firsts: _Lists, constants: Ints) -> _Lists:
    """How many entries each weight stands for, and which, counting through all tables.

    An entry belongs to the edge that chooses the last value of its family. `known` has, for each sum, a bit for each
    value that is chosen on every way down to it.
    """
    kind, variable, code, start, child = arrays
    (first_bit, first_entry), count = firsts, len(firsts[0]) - 1
    sums = np.flatnonzero(kind == SUM)
    number, first_weight = np.cumsum(kind == SUM) - 1, np.cumsum((start[1:] - start[:-1])[sums])
    known = np.full((len(sums) + 1, len(constants)), 255, np.uint8)
    known[-1] = constants
    degree, entries = np.zeros(first_weight[-1] if len(sums) else 0, np.int32), [np.int32(0)][:0]
    state, last_seen, weight = constants.copy(), np.full(count, -1), len(degree) + 1
    stack, below, chosen = np.empty(count + 1, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
    # One more edge leads to the root, from above. The entries are listed backwards.
    for at in range(len(sums), -1, -1):
        is_top = at == len(sums)
        for edge in range(0, -1, -1) if is_top else range(start[sums[at] + 1] - 1, start[sums[at]] - 1, -1):
            state[:] = known[at]
            stack[0], depth, reached, choices, weight = len(kind) - 1 if is_top else child[edge], 1, 0, 0, weight - 1
            while depth:
                depth -= 1
                node = stack[depth]
                if kind[node] == PRODUCT:
                    for inner in range(start[node], start[node + 1]):
                        stack[depth], depth = child[inner], depth + 1
                elif kind[node] == SUM:
                    below[reached], reached = number[node], reached + 1
                elif not _has(state, first_bit[variable[node]] + code[node]):
                    bit = first_bit[variable[node]] + code[node]
                    state[bit >> 3] |= 1 << (bit & 7)
                    chosen[choices], choices = variable[node], choices + 1
            for lower in below[:reached]:
                for byte in range(len(state)):
                    known[lower, byte] &= state[byte]
            for member in chosen[: 0 if is_top else choices]:
                for own in containing[1][containing[0][member] : containing[0][member + 1]]:
                    place = _place(state, families[1][families[0][own] : families[0][own + 1]], first_bit)
                    if place >= 0 and last_seen[own] != weight:
                        last_seen[own] = weight
                        degree[weight] += 1
                        entries.append(np.int32(first_entry[own] + place))
    return degree, np.array(entries, np.int32)[::-1]


@dual_kernel
def _has(bits: Ints, bit: int) -> bool:
    return bool(bits[bit >> 3] >> (bit & 7) & 1)


@dual_kernel
def _place(state: Ints, family: Ints, first_bit: Ints) -> int:
    """The place in the family's flattened table, or −1 if one of its values is yet to be chosen."""
    place = 0
    for member in family:
        first, end = first_bit[member], first_bit[member + 1]
        bit = first
        while bit < end and not _has(state, bit):
            bit += 1
        if bit == end:
            return -1
        place = place * (end - first) + bit - first
    return place
