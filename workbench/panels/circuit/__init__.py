"""The circuit, or the unfinished drawing, laid out by Graphviz in the background."""

from dataclasses import replace

from workbench.drafts.draft import Draft
from workbench.drafts.finishing import findings
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import check_choice, check_whole
from workbench.engine.graph.properties import Finding
from workbench.panels.canvas import Canvas, Picture
from workbench.panels.panel import View
from workbench.views.circuit_graph import STYLES, circuit_graph
from workbench.views.labels import counted, edge_width, weight_label
from workbench.views.relabelling import LastLayout
from workbench.views.unfolding import Sketch
from workbench.workspace.background import Derived, Identity
from workbench.workspace.workspace import Workspace

_BADGES = {
    "smooth": "smooth",
    "decomposable": "decomposable",
    "deterministic": "deterministic",
    "follows_vtree": "follows vtree",
}
# Up to this many nodes, whatever is being drawn is shown whole.
_WHOLE_WHILE_DRAWING = 120


class CircuitCanvas(Canvas):
    name, title = "circuit", "Circuit"
    actions = ("expand", "collapse", "set_style", "reveal", "select")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._badges: Derived[list[View]] = Derived(workspace)

    def view(self) -> View:
        workspace, picture = self.workspace, self._picture
        circuit, draft, selection = workspace.document.circuit, workspace.document.draft, workspace.selection
        self._turn_to(selection.numbering, selection.kept)
        # Circuits that differ only in their weights share their properties, and so their layout.
        graph = circuit.properties if draft is None else Identity(draft)
        highlight = workspace.learning.highlight
        lit = highlight.nodes if highlight and highlight.circuit is circuit and draft is None else ()
        revealed = selection.revealed.union(lit[:1])
        options = (self._expanded, revealed, lit, workspace.style, selection.drawing, selection.numbering)
        picture.request((graph, options), lambda: _drawn(self._last_layout, draft or circuit, *options))
        self._badges.request(graph, lambda: _badges(draft or circuit))
        drawn = picture.value if picture.fresh and picture.value and draft is None else Picture("")
        weights = {str(parameter): float(circuit.weights[parameter]) for parameter in drawn.parameters}
        answer = workspace.query.answer_for(workspace.document)
        size = f"{counted(circuit.num_nodes, 'node')} · {counted(circuit.num_parameters, 'weight')}"
        return self._layout_view() | {
            "style": workspace.style,
            "numbering": picture.value.numbering if picture.value else -1,
            "moved": selection.moved,
            "selected": selection.selected,
            "link": selection.link,
            "symbols": dict(zip(weights, drawn.symbols, strict=True)),
            "weights": {key: [weight_label(w), edge_width(w)] for key, w in weights.items()},
            "densities": _densities(circuit, drawn.nodes),
            "overlay": answer.overlay(drawn.nodes, drawn.edges) if answer else None,
            "badges": (self._badges.fresh and self._badges.value) or [],
            "size": size if draft is None else "unfinished",
        }

    def set_style(self, style: str) -> None:
        check_choice("The style", style, STYLES)
        with self.workspace.changing():
            self.workspace.style = style

    def select(self, node: int | None, numbering: int | None = None, link: list[int] | None = None) -> None:
        self.workspace.select(node, numbering, link)

    def reveal(self, node: int) -> None:
        """Open the way down to a node."""
        with self.workspace.lock:
            document = self.workspace.document
            if check_whole("The node", node) < document.circuit.num_nodes or document.draft:
                self.workspace.selection.revealed |= {node}
                self.workspace.notify()


def _drawn(
    layout: LastLayout,
    subject: Circuit | Draft,
    expanded: frozenset[int],
    revealed: frozenset[int],
    lit: tuple[int, ...],
    style: str,
    is_drawing: bool,
    numbering: int,
) -> Picture:
    count = len(subject.nodes) if isinstance(subject, Draft) else subject.num_nodes
    whole = (is_drawing or isinstance(subject, Draft)) and count <= _WHOLE_WHILE_DRAWING
    drawing = circuit_graph(subject, expanded=expanded, revealed=revealed, style=style, fill=whole)
    graph, changed = drawing.graph, {f"n{node}" for node in lit}
    graph.nodes = [replace(n, classes=(*n.classes, "changed")) if n.identity in changed else n for n in graph.nodes]
    if isinstance(subject, Draft):
        # The browser writes a circuit's weights into its picture, so a draft's must not pass for the same one.
        graph.title = f"unfinished {graph.title}"
        if len(subject.tops) == 1:
            # Without its hidden root it has the form of the circuit that it was, or will be.
            graph.nodes = graph.nodes[1:]
            graph.edges = [replace(e, parent=e.parent - 1, child=e.child - 1) for e in graph.edges[1:]]
        return Picture(layout.svg(graph) if count else "", numbering=numbering)
    parameters = tuple(dict.fromkeys(drawing.parameters))
    nodes = tuple({int(node.identity[1:]) for node in graph.nodes})
    edges = tuple(int(edge.identity[1:]) for edge in graph.edges if edge.identity)
    symbols = tuple(subject.weight_symbols[parameter] for parameter in parameters)
    return Picture(layout.svg(graph), parameters, symbols, nodes, edges, numbering)


def _densities(circuit: Circuit, nodes: tuple[int, ...]) -> dict[str, str]:
    """The curves follow the weights, which change without a new layout."""
    sketch = Sketch(circuit.structure, circuit.weights, circuit.vocabulary, {}, ())
    return {f"n{node}": density.svg_path() for node in nodes if (density := sketch.density(node))}


def _badges(subject: Circuit | Draft) -> list[View]:
    if isinstance(subject, Draft):
        unknown = Finding(None, reason="This is checked once the drawing is finished.")
        found = dict.fromkeys(_BADGES, unknown) | findings(subject)
    else:
        found = {name: subject.properties.explain(name) for name in _BADGES}
    return [
        {"label": _BADGES[name], "holds": each.holds, "node": each.node, "why": f"{each.reason} {each.consequence}"}
        for name, each in found.items()
    ]
