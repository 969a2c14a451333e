"""The circuit and its vtree, laid out by Graphviz in the background."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError
from workbench.panels.background import Derived
from workbench.panels.panel import Panel, View
from workbench.panels.state import State
from workbench.views.circuit_graph import circuit_graph
from workbench.views.labels import edge_width, weight_label
from workbench.views.unfolding import way_down
from workbench.views.vtree_graph import vtree_graph

_BADGES = {
    "smooth": "smooth",
    "decomposable": "decomposable",
    "deterministic": "deterministic",
    "follows_vtree": "follows vtree",
}


class _Picture(NamedTuple):
    svg: str
    # The parameters that are drawn, and their symbols.
    parameters: tuple[int, ...] = ()
    symbols: tuple[str, ...] = ()


class _Canvas(Panel):
    region = "stage"
    actions = ("expand", "collapse")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._picture: Derived[_Picture] = Derived(state)
        self._subject: Hashable = None
        self._expanded: frozenset[int] = frozenset()

    def draw(self, circuit: Circuit, expanded: frozenset[int]) -> _Picture:
        raise NotImplementedError

    def view(self) -> View:
        circuit = self.state.document.circuit
        # Circuits that differ only in their weights share their properties, and so their layout.
        if circuit.properties is not self._subject:
            self._subject, self._expanded = circuit.properties, frozenset()
        expanded, picture = self._expanded, self._picture
        picture.request((self._subject, expanded), lambda: self.draw(circuit, expanded))
        return {
            "svg": picture.value.svg if picture.value else "",
            "layout": {"busy": not picture.fresh, "error": picture.error, "expanded": bool(expanded)},
        }

    def expand(self, node: int) -> None:
        with self.state.lock:
            self._expanded |= {node}
            self.state.notify()

    def collapse(self) -> None:
        with self.state.lock:
            self._expanded = frozenset()
            self.state.notify()


class CircuitCanvas(_Canvas):
    name, title = "circuit", "Circuit"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._badges: Derived[list[View]] = Derived(state)

    def _lit(self, circuit: Circuit) -> tuple[int, ...]:
        spotlight = self.state.grower.spotlight
        return spotlight.nodes if spotlight and spotlight.circuit is circuit else ()

    def draw(self, circuit: Circuit, expanded: frozenset[int]) -> _Picture:
        lit = self._lit(circuit)
        drawing = circuit_graph(circuit, expanded=expanded | way_down(circuit, lit[0]) if lit else expanded)
        changed = {f"n{node}" for node in lit}
        drawing.graph.nodes = [
            replace(node, classes=(*node.classes, "changed")) if node.identity in changed else node
            for node in drawing.graph.nodes
        ]
        # Training changes labels in place, so each needs room for the longest that a weight can have.
        drawing.graph.edges = [
            replace(edge, label=edge.label and edge.label.center(len("0.125"), "\N{FIGURE SPACE}"))
            for edge in drawing.graph.edges
        ]
        drawn = tuple(drawing.parameters)
        return _Picture(drawing.svg(), drawn, tuple(circuit.weight_symbols[parameter] for parameter in drawn))

    def view(self) -> View:
        view, circuit, picture = super().view(), self.state.document.circuit, self._picture
        self._badges.request(circuit.properties, lambda: _badges(circuit))
        drawn = picture.value.parameters if picture.fresh and picture.value else ()
        weights = {str(parameter): float(circuit.weights[parameter]) for parameter in drawn}
        symbols = dict(zip(weights, picture.value.symbols, strict=True)) if drawn and picture.value else {}
        return view | {
            "symbols": symbols,
            "weights": {key: [weight_label(w), edge_width(w)] for key, w in weights.items()},
            "badges": (self._badges.fresh and self._badges.value) or [],
            "size": f"{circuit.num_nodes:,} nodes · {circuit.num_parameters:,} weights",
        }


class VtreeCanvas(_Canvas):
    name, title = "vtree", "Vtree"

    def draw(self, circuit: Circuit, expanded: frozenset[int]) -> _Picture:
        if circuit.vtree is None:
            raise WorkbenchError(f"No vtree fits: {circuit.properties.explain('structured').reason}")
        return _Picture(vtree_graph(circuit.vtree, expanded=expanded).svg())


def _badges(circuit: Circuit) -> list[View]:
    findings = {label: circuit.properties.explain(name) for name, label in _BADGES.items()}
    return [
        {"label": label, "holds": found.holds, "node": found.node, "why": f"{found.reason} {found.consequence}"}
        for label, found in findings.items()
    ]
