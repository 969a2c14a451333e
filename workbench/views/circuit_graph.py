"""A circuit as a drawing of sums and products."""

from collections.abc import Set

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.scopes import scopes_of, vtree_nodes
from workbench.engine.circuits.structure import INDICATOR, KIND_NAMES, SUM, reachable
from workbench.engine.errors import listing
from workbench.views.drawing import Drawing
from workbench.views.graph import Edge, Graph, Node
from workbench.views.labels import counted, edge_width, indicator_label, name_label, scope_label, weight_label
from workbench.views.unfolding import Unfolding, unfold

_SIGNS = {"sum": "+", "product": "×"}
_MOST_IN_ONE_ROW = 9


def circuit_graph(
    circuit: Circuit,
    *,
    expanded: Set[int] = frozenset(),
    max_nodes: int = 300,
    fill: bool = False,
    symbols: bool = False,
) -> Drawing:
    """A legible first view, with the `expanded` nodes opened too. With `fill`, all that fits `max_nodes`.

    The note of a wide node's other children has that node's identity, so expanding it shows them.
    """
    structure, view = circuit.structure, unfold(circuit, expanded, max_nodes, fill)
    graph = Graph(f"circuit over {listing(circuit.variables, 8)}")
    graph.two_columns = len(view.edges) == 1 and view.shapes - 1 > _MOST_IN_ONE_ROW
    shapes = _Shapes(circuit, view, one_line=graph.two_columns)
    positions = {structure.root: graph.add(shapes.node(structure.root))}
    for parent in sorted(view.edges, reverse=True):
        for edge in view.edges[parent]:
            child = int(structure.child[edge])
            # Each parent gets its own copy of an indicator, which spares most crossings.
            if child not in positions or structure.kind[child] == INDICATOR:
                positions[child] = graph.add(shapes.node(child))
            else:
                graph.ordered = False
            graph.edges.append(_edge(circuit, parent, edge, (positions[parent], positions[child]), symbols))
        if hidden := len(view.all_edges(parent)) - len(view.edges[parent]):
            graph.edges.append(Edge(positions[parent], graph.add(shapes.rest(parent, hidden))))
    return Drawing(graph)


def _edge(circuit: Circuit, parent: int, edge: int, ends: tuple[int, int], symbols: bool) -> Edge:
    structure = circuit.structure
    if structure.kind[parent] != SUM:
        return Edge(*ends, f"e{edge}")
    parameter = int(structure.first_parameter[parent] + edge - structure.start[parent])
    weight = float(circuit.weights[parameter])
    label = circuit.weight_symbols[parameter] if symbols else weight_label(weight)
    return Edge(*ends, f"e{edge}", label, edge_width(weight), parameter)


class _Shapes:
    """What each node looks like and says."""

    def __init__(self, circuit: Circuit, view: Unfolding, *, one_line: bool) -> None:
        self._circuit, self._structure, self._view = circuit, circuit.structure, view
        self._one_line = one_line
        vtree = circuit.vtree if scopes_of(circuit.structure).sound else None
        self._vtree_nodes = vtree_nodes(circuit.structure, circuit.vocabulary, vtree) if vtree else None

    def node(self, node: int) -> Node:
        kind, name = KIND_NAMES[self._structure.kind[node]], self._circuit.names.get(node)
        heading = f"{kind} {name or node}"
        if kind == "indicator":
            return self._shape(node, (kind,), [self._literal(node)], f"{heading}: {self._meaning(node)}")
        sign = f"{_SIGNS[kind]} {name_label(name)}" if name else _SIGNS[kind]
        if node in self._view.edges:
            return self._shape(node, (kind, "named") if name else (kind,), [sign], heading)
        if self._view.is_merged(node):
            below = self._view.below(node)
            factors = [self._literal(child) for child in below]
            lines = [" × ".join(factors)] if self._one_line else [sign, *factors]
            return self._shape(node, (kind, "merged"), lines, f"{heading}: {listing(map(self._meaning, below), 32)}")
        reached = reachable(self._structure.start, self._structure.child, node)
        variables = np.unique(self._structure.variable[reached & (self._structure.kind == INDICATOR)])
        names, hidden = self._circuit.vocabulary.names(variables), counted(int(reached.sum()) - 1, "node")
        lines = [sign, scope_label(names), hidden]
        lines = ["  ".join(lines)] if self._one_line else lines
        return self._shape(node, (kind, "collapsed"), lines, f"{heading} over {listing(names)} ({hidden} hidden)")

    def rest(self, node: int, hidden: int) -> Node:
        kind = KIND_NAMES[self._structure.kind[node]]
        tooltip = f"{hidden:,} more children of {kind} {self._circuit.names.get(node, node)}"
        return self._shape(node, (kind, "collapsed", "rest"), [f"{hidden:,} more"], tooltip)

    def _shape(self, node: int, classes: tuple[str, ...], lines: list[str], tooltip: str) -> Node:
        home = -1 if self._vtree_nodes is None else self._vtree_nodes[node]
        return Node(f"n{node}", classes, tuple(lines), tooltip, f"v{home}" if home >= 0 else None)

    def _literal(self, node: int) -> str:
        return indicator_label(self._circuit.variables[self._structure.variable[node]], self._structure.code[node])

    def _meaning(self, node: int) -> str:
        variable = self._circuit.variables[self._structure.variable[node]]
        return f"{variable.name}={variable.values[self._structure.code[node]]}"
