"""A circuit or a draft as a drawing: of sums and products, of logic gates, or of prime and sub boxes."""

from collections.abc import Set
from dataclasses import replace

import numpy as np

from workbench.drafts.draft import Draft
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import listing
from workbench.engine.graph.variables import Domain
from workbench.engine.kernels.structure import INDICATOR, KIND_NAMES, PRODUCT, SUM, reachable
from workbench.views.drawing import Drawing
from workbench.views.graph import Edge, Graph, LiveText, Node
from workbench.views.labels import counted, edge_width, indicator_label, name_label, scope_label, weight_label
from workbench.views.unfolding import Sketch, Unfolding, unfold, way_down

STYLES = ("sums", "gates", "boxes")
_SIGNS = {"sum": "+", "product": "×"}
_MOST_IN_ONE_ROW, _MOST_CELLS = 9, 8


def circuit_graph(
    subject: Circuit | Draft,
    *,
    expanded: Set[int] = frozenset(),
    revealed: Set[int] = frozenset(),
    max_nodes: int = 300,
    fill: bool = False,
    symbols: bool = False,
    style: str = "sums",
) -> Drawing:
    """A legible first view, with the `expanded` nodes opened, and the way to the `revealed` ones too.

    With `fill`, all that fits `max_nodes`. The note of a wide node's other children has that node's identity, so
    expanding it shows them.
    """
    sketch = Sketch.of(subject)
    structure = sketch.structure
    if isinstance(subject, Draft):
        numbers = {key: node for node, key in enumerate(sketch.keys)}
        expanded, revealed = ({numbers[key] for key in keys if key in numbers} for keys in (expanded, revealed))
    wanted = set(expanded).union(*(way_down(structure, node) for node in revealed))
    view = unfold(sketch, wanted, max_nodes, fill)
    graph = Graph(f"circuit over {listing(sketch.vocabulary.variables, 8)}")
    graph.two_columns = len(view.edges) == 1 and view.shapes - 1 > _MOST_IN_ONE_ROW and not sketch.hides_root
    shapes = _Shapes(sketch, view, style, symbols, one_line=graph.two_columns)
    positions = {structure.root: graph.add(shapes.node(structure.root))}
    for parent in sorted(view.edges, reverse=True):
        if parent not in positions or shapes.is_inlined(parent):
            continue
        has_cells = bool(graph.nodes[positions[parent]].cells)
        for port, edge in enumerate(view.edges[parent]):
            child = int(structure.child[edge])
            if has_cells and shapes.fits_a_cell(child):
                continue
            # Each parent gets its own copy of an indicator, which spares most crossings.
            if child not in positions or structure.kind[child] == INDICATOR:
                positions[child] = graph.add(replace(shapes.node(child), link=shapes.link(parent, edge)))
            else:
                # While drawing, a steady order matters more than a crossing.
                graph.ordered = fill
            line = shapes.edge(parent, edge, positions[parent], positions[child])
            graph.edges.append(replace(line, port=port) if has_cells else line)
        if hidden := len(view.all_edges(parent)) - len(view.edges[parent]):
            graph.edges.append(Edge(positions[parent], graph.add(shapes.rest(parent, hidden))))
    return Drawing(graph)


class _Shapes:
    """What each node and edge looks like and says."""

    def __init__(self, sketch: Sketch, view: Unfolding, style: str, symbols: bool, *, one_line: bool) -> None:
        self._sketch, self._structure, self._view = sketch, sketch.structure, view
        self._style, self._symbols, self._one_line = style, symbols, one_line

    def node(self, node: int) -> Node:
        kind, name = KIND_NAMES[self._structure.kind[node]], self._sketch.names.get(node)
        heading = f"{kind} {name or self._sketch.keys[node]}"
        if self._is_hidden(node):
            return Node("hidden", ("hidden",), ())
        # The middle of two columns has no room for a picture.
        if not (self._one_line and node == self._structure.root) and (variable := self._sketch.leaf_variable(node)):
            return self._leaf(node, kind, variable, heading)
        if kind == "indicator":
            return self._shape(node, (kind,), [self._literal(node)], f"{heading}: {self._meaning(node)}")
        if self.is_inlined(node):
            text, live = self._cell(node, 0)
            return replace(self._shape(node, (kind, "merged"), [text], heading), live=live)
        sign = f"{_SIGNS[kind]} {name_label(name)}" if name else _SIGNS[kind]
        if node in self._view.edges:
            return self._opened(node, kind, sign, heading)
        if self._view.is_merged(node):
            below = self._view.below(node)
            factors = [self._literal(child) for child in below]
            lines = [" × ".join(factors)] if self._one_line else [sign, *factors]
            return self._shape(node, (kind, "merged"), lines, f"{heading}: {listing(map(self._meaning, below), 32)}")
        reached = reachable(self._structure.start, self._structure.child, node)
        variables = np.unique(self._structure.variable[reached & (self._structure.kind == INDICATOR)])
        names, hidden = self._sketch.vocabulary.names(variables), counted(int(reached.sum()) - 1, "node")
        lines = [sign, scope_label(names), hidden]
        lines = ["  ".join(lines)] if self._one_line else lines
        return self._shape(node, (kind, "collapsed"), lines, f"{heading} over {listing(names)} ({hidden} hidden)")

    def _leaf(self, node: int, kind: str, variable: Domain, heading: str) -> Node:
        name = self._sketch.names.get(node)
        if kind == "indicator":
            look: tuple[str, ...] = ()
            title, tooltip = self._literal(node), f"{heading}: {self._meaning(node)}"
        else:
            look = ("merged",) if node in self._view.edges else ("collapsed",)
            title = f"+ {name_label(name)}: " * bool(name) + name_label(variable.name)
            tooltip = f"{heading}: the density of {variable.name}, in {counted(len(self._view.below(node)), 'piece')}"
        shape = self._shape(node, (kind, *look, "density"), [title], tooltip)
        return replace(shape, density=self._sketch.density(node))

    def _opened(self, node: int, kind: str, sign: str, heading: str) -> Node:
        below, home = self._view.below(node), self._home(node)
        if self._style == "sums" or self._one_line:
            return self._shape(node, (kind, "named") if node in self._sketch.names else (kind,), [sign], heading)
        # Decisions carry the number of their vtree node.
        number = str(home) if kind == "sum" and home >= 0 else ""
        if self._style == "gates":
            return self._shape(node, (kind, "or" if kind == "sum" else "and"), [number], heading)
        if kind == "sum" or not 0 < len(below) == len(self._view.edges[node]) <= _MOST_CELLS:
            return self._shape(node, (kind, "numbered") if number else (kind,), [number or _SIGNS[kind]], heading)
        cells = (self._cell(child, at) if self.fits_a_cell(child) else ("·", ()) for at, child in enumerate(below))
        texts, live = zip(*cells, strict=True)
        return replace(self._shape(node, (kind, "element"), [], heading), cells=texts, live=sum(live, ()))

    def is_inlined(self, node: int) -> bool:
        """Whether it is a distribution over one Boolean variable, written as `Sun: 0.7`."""
        structure, below = self._structure, self._view.below(node)
        if self._style == "sums" or structure.kind[node] != SUM or len(below) != 2 or self._is_hidden(node):
            return False
        one, other = structure.variable[below]
        return one == other >= 0 and structure.code[below].sum() == 1 and self._variable(below[0]).is_boolean

    def fits_a_cell(self, node: int) -> bool:
        is_literal = self._structure.kind[node] == INDICATOR and not self._sketch.leaf_variable(node)
        return is_literal or self.is_inlined(node)

    def _cell(self, node: int, position: int) -> tuple[str, tuple[LiveText, ...]]:
        if self._structure.kind[node] == INDICATOR:
            return self._literal(node), ()
        first = self._view.below(node)[0]
        variable = self._variable(first)
        parameter = self._structure.parameters(node)[int(variable.values[self._structure.code[first]] != 1)]
        prefix = f"{name_label(variable.name)}: "
        return prefix + self._weight(parameter), (LiveText(position, prefix, parameter),)

    def _weight(self, parameter: int) -> str:
        sketch = self._sketch
        return sketch.symbols()[parameter] if self._symbols else weight_label(float(sketch.weights[parameter]))

    def link(self, parent: int, edge: int) -> str | None:
        position = edge - self._structure.start[parent]
        return None if self._is_hidden(parent) else f"{self._sketch.keys[parent]}:{position}"

    def edge(self, parent: int, edge: int, above: int, below: int) -> Edge:
        line = Edge(above, below, f"e{edge}", link=self.link(parent, edge))
        if self._structure.kind[parent] == PRODUCT or self._is_hidden(parent):
            return line
        parameter = int(self._structure.first_parameter[parent] + edge - self._structure.start[parent])
        width = edge_width(float(self._sketch.weights[parameter]))
        return replace(line, label=self._weight(parameter), width=width, parameter=parameter)

    def rest(self, node: int, hidden: int) -> Node:
        kind = KIND_NAMES[self._structure.kind[node]]
        tooltip = f"{hidden:,} more children of {kind} {self._sketch.names.get(node, self._sketch.keys[node])}"
        return self._shape(node, (kind, "collapsed", "rest"), [f"{hidden:,} more"], tooltip)

    def _is_hidden(self, node: int) -> bool:
        return self._sketch.hides_root and node == self._structure.root

    def _home(self, node: int) -> int:
        return -1 if self._sketch.homes is None else int(self._sketch.homes[node])

    def _shape(self, node: int, classes: tuple[str, ...], lines: list[str], tooltip: str) -> Node:
        home = self._home(node)
        return Node(f"n{self._sketch.keys[node]}", classes, tuple(lines), tooltip, f"v{home}" if home >= 0 else None)

    def _variable(self, indicator: int) -> Domain:
        return self._sketch.vocabulary.variables[self._structure.variable[indicator]]

    def _literal(self, node: int) -> str:
        return indicator_label(self._variable(node), self._structure.code[node])

    def _meaning(self, node: int) -> str:
        return self._variable(node).describe(self._structure.code[node])
