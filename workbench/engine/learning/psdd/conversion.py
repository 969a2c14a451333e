"""Circuits to editable graphs and back."""

import itertools
from collections.abc import Mapping

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.decisions import Decisions
from workbench.engine.graph.weighted import check_circuit
from workbench.engine.kernels.structure import SUM
from workbench.engine.learning.psdd.graph import Graph

_NEEDS = "Split and Clone need a deterministic circuit that follows its vtree, such as a PSDD."

# By element: the name of the sum that it is a part of, and its own. A name that several have goes to the oldest.
Names = Mapping[int, tuple[str | None, str | None]]


class Imported:
    """A circuit as a graph."""

    def __init__(self, circuit: Circuit) -> None:
        check_circuit(circuit)
        circuit.properties.require("follows_vtree", "deterministic", purpose=_NEEDS)
        assert circuit.vtree is not None
        self.circuit, self.graph = circuit, Graph(circuit.vtree, circuit.vocabulary)
        decisions = Decisions(circuit)
        # The graph numbers its nodes as they are added, so as the decisions are numbered.
        self.node_of = decisions.node_of
        for decision in decisions.nodes:
            self.graph.root = self.graph.add_node(decision.level, decision.pairs)
        # For each element, its weight and the product or indicator that it came from (−1 if only part of one).
        self.weights = [weight for decision in decisions.nodes for weight in decision.weights]
        self.sources = [source for decision in decisions.nodes for source in decision.sources]

    def names(self) -> Names:
        named, kind = self.circuit.names, self.circuit.structure.kind
        sums = {self.node_of(node): name for node, name in named.items() if kind[node] == SUM}
        owners = self.graph.elements.owner[: len(self.sources)].tolist()
        return {element: (sums.get(owners[element]), named.get(source)) for element, source in enumerate(self.sources)}


def export(
    graph: Graph, version: int, weights: Floats | None = None, names: Names | None = None
) -> tuple[Circuit, dict[int, int]]:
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
    places: dict[int, tuple[int, int]] = {}
    for node, group in itertools.groupby(entries, key=lambda entry: entry[0]):
        variable = int(graph.levels.variable[graph.nodes.level[node]])
        terms, amounts = [], []
        for _, element, share in group:
            prime, sub = graph.pairs[element]
            terms.append(out.indicator(variable, sub) if prime < 0 else out.product([made[prime], made[sub]]))
            places[element] = node, terms[-1]
            amounts.append(share if prime < 0 else share * carried.get(prime, 1.0) * carried.get(sub, 1.0))
        if variable >= 0 and len(terms) == 1 and node != graph.root:
            made[node], carried[node] = terms[0], amounts[0]
        else:
            made[node] = out.sum(terms, [1 / len(terms)] * len(terms) if weights is None else amounts)
    structure, edge_weights, numbers = out.finish(made[graph.root])
    bearers: dict[str, int] = {}
    names = names or {}
    for element in sorted(places.keys() & names.keys()):
        node, term = places[element]
        for name, number in zip(names[element], numbers[[made[node], term]].tolist(), strict=True):
            if name and number >= 0:
                bearers.setdefault(name, number)
    named = {number: name for name, number in bearers.items()}
    circuit = Circuit(graph.vocabulary.variables, structure, edge_weights, vtree=graph.vtree, names=named)
    return circuit, {node: int(numbers[number]) for node, number in made.items()}
