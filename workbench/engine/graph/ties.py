"""Which table entries each weight of a network's circuit stands for. The graph and the arrows alone decide it."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from workbench.engine.arrays import Floats, no_evidence
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels.passes import node_log_values
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, SUM
from workbench.engine.kernels.tied import TiedStructure, Ties

# A variable, and a state of it and its parents as a set of values.
_Entry = tuple[int, int]


def families_of(graph: WeightedGraph) -> list[tuple[int, ...]] | None:
    """For each variable, its parents and then itself. None unless all have their parents given."""
    parents = graph.network.parents if graph.network else {}
    if len(parents) < len(graph.variables):
        return None
    return [tuple(map(graph.vocabulary.position, (*parents[v.name], v.name))) for v in graph.variables]


def tied_structure(graph: WeightedGraph) -> TiedStructure | None:
    """None if there is no network, or if this graph cannot follow its tables wherever they go."""
    families = families_of(graph)
    if families is None or not (graph.properties.smooth and graph.properties.decomposable):
        return None
    return graph.structure.remember(("ties", *families), lambda: [_checked(graph, _found(graph, families))])[0]


def generic_parameters(structure: TiedStructure) -> Floats:
    return structure.normalised(1 + np.random.default_rng(0).random(structure.num_parameters))


def _checked(graph: WeightedGraph, ties: Ties) -> TiedStructure | None:
    """The products add up to 1 for any tables only if the graph has each of the network's states once."""
    products = ties.products(generic_parameters(TiedStructure(graph.structure, ties)))
    is_one = np.abs(node_log_values(graph.structure, products, no_evidence(graph.variables))) < 1e-11
    return TiedStructure(graph.structure, replace(ties, local=bool(is_one.all()))) if is_one[-1] else None


def _found(graph: WeightedGraph, families: list[tuple[int, ...]]) -> Ties:
    sizes = graph.vocabulary.sizes
    first_bit = np.cumsum([0, *sizes]).tolist()
    numbers: dict[_Entry, int] = {}
    pairs = [(edge, numbers.setdefault(entry, len(numbers))) for edge, entry in _settled(graph, families, first_bit)]
    edge, number = np.array(pairs, np.int64).reshape(-1, 2).T

    def place_of(variable: int, values: int) -> int:
        place = 0
        for member in families[variable]:
            code = (values >> first_bit[member] & (1 << sizes[member]) - 1).bit_length() - 1
            place = place * sizes[member] + code
        return place

    variable, place = np.array([(entry[0], place_of(*entry)) for entry in numbers], np.int64).reshape(-1, 2).T
    row = np.unique(place // np.array(sizes)[variable] * len(sizes) + variable, return_inverse=True)[1]
    # An entry that is alone in its row is 1, and no parameter.
    kept = np.lexsort((place, row))
    kept = kept[np.bincount(row)[row[kept]] > 1]
    parameter = np.full(len(numbers), -1)
    parameter[kept] = np.arange(len(kept))
    used = np.flatnonzero(parameter[number] >= 0)
    used = used[np.argsort(edge[used], kind="stable")]
    start = np.searchsorted(edge[used], np.arange(graph.num_parameters + 1))
    rows = np.unique(row[kept], return_inverse=True)[1]
    return Ties(start, parameter[number[used]], rows, variable[kept], place[kept])


def _settled(
    graph: WeightedGraph, families: list[tuple[int, ...]], first_bit: list[int]
) -> Iterator[tuple[int, _Entry]]:
    """An entry belongs to the edge that chooses the last value of its family. Sets of values are bit masks."""
    structure = graph.structure
    kinds, children, first = structure.kind.tolist(), structure.children, structure.first_parameter.tolist()
    masks = [sum((1 << first_bit[member + 1]) - (1 << first_bit[member]) for member in family) for family in families]
    # The values that each node fixes before any sum below it chooses, and those fixed on every way down to it.
    fixes, known = [0] * len(kinds), [-1] * (len(kinds) - 1) + [0]
    leaves = np.flatnonzero(structure.kind == INDICATOR).tolist()
    bits: list[set[int]] = [set() for _ in families]
    for leaf in leaves:
        fixes[leaf] = 1 << first_bit[structure.variable[leaf]] + int(structure.code[leaf])
        bits[structure.variable[leaf]].add(fixes[leaf])
    for leaf in leaves:
        # A variable that only ever has one value is known from the start, wherever it lies.
        if len(bits[structure.variable[leaf]]) == 1:
            known[-1], fixes[leaf] = known[-1] | fixes[leaf], 0
    for node in np.flatnonzero(structure.kind == PRODUCT).tolist():
        for child in children[node]:
            if fixes[child]:
                fixes[node] = fixes[node] | fixes[child] if fixes[node] else fixes[child]

    @functools.cache
    def touched(values: int) -> list[tuple[int, int, int]]:
        return [(variable, mask, len(families[variable])) for variable, mask in enumerate(masks) if mask & values]

    for node in reversed(range(len(kinds))):
        above, known[node] = known[node] | fixes[node], 0
        for edge, child in enumerate(children[node], first[node]):
            known[child] &= above
            for variable, mask, members in touched(fixes[child]) if kinds[node] == SUM else ():
                if (values := (above | fixes[child]) & mask).bit_count() == members:
                    yield edge, (variable, values)
