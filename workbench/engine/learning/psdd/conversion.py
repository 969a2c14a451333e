"""Circuits to editable graphs and back."""

import itertools
from collections.abc import Generator

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.assembler import Assembler
from workbench.engine.circuits.circuit import Circuit, check_circuit
from workbench.engine.circuits.scopes import vtree_nodes
from workbench.engine.circuits.structure import SUM, check_edge_count
from workbench.engine.learning.psdd.graph import Graph, Pair
from workbench.engine.traversal import recurse

_NEEDS = "Split and Clone need a deterministic circuit that follows its vtree, such as a PSDD."
# Some nodes of the circuit to multiply, and the level that they cover together.
_Factors = tuple[tuple[int, ...], int]


class Imported:
    """A circuit as a graph. Nested sums become one node, and wide products are paired along the vtree."""

    def __init__(self, circuit: Circuit) -> None:
        check_circuit(circuit)
        circuit.properties.require("follows_vtree", "deterministic", purpose=_NEEDS)
        assert circuit.vtree is not None
        self.circuit, self.graph = circuit, Graph(circuit.vtree, circuit.vocabulary)
        # For each element, its weight and the product or indicator that it came from (−1 if only part of one).
        self.weights: list[float] = []
        self.sources: list[int] = []
        self._place = vtree_nodes(circuit.structure, circuit.vocabulary, circuit.vtree).tolist()
        self._made: dict[_Factors, int] = {}
        self.graph.root = recurse(self._node, ((circuit.structure.root,), circuit.vtree.root), self._made)

    def node_of(self, node: int) -> int | None:
        """The graph's node for one of the circuit's that is the root or a factor."""
        return self._made.get(((node,), self._place[node]))

    def _node(self, call: _Factors) -> Generator[_Factors, int, int]:
        (factors, level), structure, vtree = call, self.circuit.structure, self.graph.vtree
        terms = self._terms(factors[0]) if len(factors) == 1 else [(-1, 1.0)]
        pairs: list[Pair] = []
        for term, _ in terms:
            if vtree.is_leaf(level):
                pairs.append((-1, int(structure.code[term])))
                continue
            # In-order numbering puts the left subtree before its parent.
            parts = sorted(factors if term < 0 else structure.children[term], key=self._place.__getitem__)
            middle = sum(self._place[part] < level for part in parts)
            prime = yield tuple(parts[:middle]), vtree.left[level]
            pairs.append((prime, (yield tuple(parts[middle:]), vtree.right[level])))
        made = self.graph.add_node(level, pairs)
        check_edge_count(self.graph.size)
        self.sources += [term for term, _ in terms]
        self.weights += [weight for _, weight in terms]
        return made

    def _terms(self, node: int) -> list[tuple[int, float]]:
        structure, terms, pending = self.circuit.structure, [], [(node, 1.0)]
        while pending:
            node, weight = pending.pop()
            if structure.kind[node] != SUM and len(structure.children[node]) != 1:
                terms.append((node, weight))
                continue
            shares = self.circuit.weights[structure.parameters(node)] if structure.kind[node] == SUM else [1.0]
            pending += reversed([(c, weight * w) for c, w in zip(structure.children[node], shares, strict=True)])
        return terms


def export(graph: Graph, version: int, weights: Floats | None = None) -> tuple[Circuit, dict[int, int]]:
    """A version as a circuit, and each node's number in it.

    `weights` has one for each element, and need not add up to 1 at a node. Without them, the weights are equal.
    """
    out = Assembler(graph.vocabulary.variables)
    made: dict[int, int] = {}
    order = graph.existing(version)
    shares = (np.ones(len(order)) if weights is None else weights[order]).tolist()
    entries = zip(graph.elements.owner[order].tolist(), order.tolist(), shares, strict=True)
    # A leaf with one value is an indicator, which has no weight, so its parents carry that.
    carried: dict[int, float] = {}
    for node, group in itertools.groupby(entries, key=lambda entry: entry[0]):
        variable = int(graph.levels.variable[graph.nodes.level[node]])
        terms, amounts = [], []
        for _, element, share in group:
            prime, sub = graph.pairs[element]
            terms.append(out.indicator(variable, sub) if prime < 0 else out.product([made[prime], made[sub]]))
            amounts.append(share if prime < 0 else share * carried.get(prime, 1.0) * carried.get(sub, 1.0))
        if variable >= 0 and len(terms) == 1 and node != graph.root:
            made[node], carried[node] = terms[0], amounts[0]
        else:
            made[node] = out.sum(terms, [1 / len(terms)] * len(terms) if weights is None else amounts)
    structure, edge_weights, numbers = out.finish(made[graph.root])
    circuit = Circuit(graph.vocabulary.variables, structure, edge_weights, vtree=graph.vtree)
    return circuit, {node: int(numbers[number]) for node, number in made.items()}
