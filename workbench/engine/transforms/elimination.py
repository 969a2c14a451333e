"""Bayesian networks compiled to PSDDs by variable elimination."""

import graphlib
import math
from collections.abc import Generator, Sequence

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.errors import LimitError, WorkbenchError
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.variables import Domain, Vocabulary
from workbench.engine.graph.vtree import Shape, Vtree, halve
from workbench.engine.graph.weighted import Network, WeightedGraph
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.engine.traversal import recurse

# Each variable in the order of elimination, with the later ones that its part of the circuit depends on.
_Contexts = dict[int, tuple[int, ...]]
# A variable, and the codes of its context.
_Call = tuple[int, tuple[int, ...]]
# An element takes about three edges.
_MOST_ELEMENTS = MAX_EDGES // 3
_IMPOSSIBLE = -1


def check_acyclic(network: Network) -> None:
    try:
        graphlib.TopologicalSorter(network.parents).prepare()
    except graphlib.CycleError as error:
        raise WorkbenchError(
            f"The parents form a cycle, {' -> '.join(error.args[1])}. Remove one of its arrows."
        ) from None


def compile_network(variables: Sequence[Domain], network: Network) -> WeightedGraph:
    """A PSDD with the network's distribution, in which the states of probability zero are impossible."""
    assert network.tables is not None
    check_acyclic(network)
    out = Assembler(variables)
    vocabulary = out.vocabulary
    families = [(*map(vocabulary.position, network.parents[v.name]), at) for at, v in enumerate(variables)]
    contexts = _chosen_order(families, vocabulary)
    rank = {variable: position for position, variable in enumerate(contexts)}
    below: dict[int | None, list[int]] = {variable: [] for variable in (None, *contexts)}
    settled: dict[int, list[tuple[tuple[int, ...], Floats]]] = {variable: [] for variable in contexts}
    for variable in sorted(contexts):
        below[min(contexts[variable], key=rank.__getitem__, default=None)].append(variable)
        family = families[variable]
        settled[min(family, key=rank.__getitem__)].append((family, network.tables[variables[variable].name]))

    def build(call: _Call) -> Generator[_Call, int, int]:
        variable, state = call[0], dict(zip(contexts[call[0]], call[1], strict=True))
        elements, weights = [], []
        for code in range(vocabulary.sizes[variable]):
            state[variable] = code
            weight = math.prod(float(table[tuple(state[v] for v in family)]) for family, table in settled[variable])
            parts = []
            for child in below[variable] if weight else ():
                parts.append((yield child, tuple(state[v] for v in contexts[child])))
            if weight and _IMPOSSIBLE not in parts:
                literal = out.indicator(variable, code)
                elements.append(out.product([literal, out.balanced_product(parts)]) if parts else literal)
                weights.append(weight)
        return out.sum(elements, weights) if elements else _IMPOSSIBLE

    shapes: dict[int, Shape] = {}
    for variable in contexts:
        parts = [shapes.pop(child) for child in below[variable]]
        shapes[variable] = (variables[variable].name, halve(parts)) if parts else variables[variable].name
    calls: list[_Call] = [(top, ()) for top in below[None]]
    root = out.balanced_product([recurse(build, call) for call in calls])
    return out.graph(root, vtree=Vtree((halve([shapes[top] for top in below[None]]),))).with_network(network)


def _chosen_order(families: list[tuple[int, ...]], vocabulary: Vocabulary) -> _Contexts:
    """With parents above their children the weights are the tables' own numbers, which is worth some size."""
    (causal, causal_size), (free, free_size) = (_eliminated(families, vocabulary.sizes, way) for way in (True, False))
    if free_size > _MOST_ELEMENTS and causal_size > _MOST_ELEMENTS:
        raise LimitError(
            f"This network's circuit would pass the limit of {MAX_EDGES:,} edges. Use one with fewer arrows."
        )
    return causal if causal_size <= min(max(3 * free_size, 1000), _MOST_ELEMENTS) else free


def _eliminated(families: list[tuple[int, ...]], sizes: list[int], children_first: bool) -> tuple[_Contexts, float]:
    """Greedily by the fewest states in the context. Also gives the number of elements that this order needs."""
    neighbours: list[set[int]] = [set() for _ in sizes]
    children = np.zeros(len(sizes), int)
    for family in families:
        children[list(family[:-1])] += children_first
        for member in family:
            neighbours[member] |= set(family) - {member}
    logs = np.log(sizes)
    costs = np.array([logs[list(around)].sum() for around in neighbours])
    contexts, total = {}, 0
    for _ in sizes:
        variable = len(sizes) - 1 - int(np.where(children > 0, np.inf, costs)[::-1].argmin())
        around = contexts[variable] = tuple(sorted(neighbours[variable]))
        total += math.prod(sizes[member] for member in (variable, *around))
        if total > _MOST_ELEMENTS:
            break
        costs[variable] = np.inf
        children[list(families[variable][:-1])] -= children_first
        for other in around:
            neighbours[other] = neighbours[other].union(around) - {other, variable}
            costs[other] = logs[list(neighbours[other])].sum()
    return contexts, total
