"""A graph description as Graphviz source."""

import functools
import re
import unicodedata

import graphviz
import numpy as np

from workbench.views.graph import CURVE_FOOT, CURVE_HEIGHT, CURVE_WIDTH, Density, Graph, Node

# These three share their letter widths, so a layout made with one suits a browser that has another.
_FONT = "Arial,Liberation Sans,Helvetica,sans-serif"
_ROUND = {"shape": "circle", "fixedsize": "shape", "width": "0.33", "margin": "0"}
_BOX = {"shape": "box", "style": "rounded,filled", "width": "0.36", "height": "0.28", "margin": "0.07,0.03"}
# Gates are laid out as boxes, and get their outlines afterwards.
_GATE = {"shape": "box", "fixedsize": "true", "width": "0.33", "height": "0.36"}
_BLUE = {"color": "#0072b2", "fillcolor": "#dcecf7"}
_ORANGE = {"color": "#c27c00", "fillcolor": "#fdf1d8"}
_GREY = {"color": "#8a949e", "fillcolor": "#f4f6f8"}
_LOOKS = {
    "sum": {**_ROUND, **_BLUE, "fontsize": "16"},
    "product": {**_ROUND, **_ORANGE, "fontsize": "16"},
    "indicator": {**_BOX, **_GREY},
    "branch": {**_ROUND, **_BLUE, "fontsize": "11"},
    "leaf": {**_BOX, **_GREY, "fontsize": "13"},
    "or": {**_GATE, "fontsize": "10"},
    "and": {**_GATE, "width": "0.27", "height": "0.27"},
    "numbered": {"fontsize": "11"},
    "element": {**_BOX, "shape": "record", "style": "filled", "fixedsize": "false", "fontsize": "12"},
    "hidden": {"shape": "point", "style": "invis", "width": "0", "height": "0"},
    "named": {"shape": "ellipse", "fixedsize": "false", "height": "0.33", "fontsize": "13"},
    "merged": {**_BOX, "fixedsize": "false", "fontsize": "12"},
    "collapsed": {**_BOX, "style": "rounded,filled,dashed", "fixedsize": "false", "fontsize": "11"},
}
# A density's picture goes under the label, and is added afterwards.
_DENSITY_HEIGHT = CURVE_FOOT + CURVE_HEIGHT + 21
_LOOKS["density"] = {"shape": "box", "fixedsize": "false", "fontsize": "12", "labelloc": "t", "margin": "0.07,0.03"}
_LOOKS["density"] |= {"width": f"{(CURVE_WIDTH + 14) / 72:.4f}", "height": f"{_DENSITY_HEIGHT / 72:.4f}"}
_BARS = "▁▂▃▄▅▆▇█"
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_quoted = functools.lru_cache(4096, typed=True)(graphviz.quoting.quote)
Attributes = dict[str, str]

# In points. An edge curves across `_FAN`, then runs level under its label for `_LEDGE`.
_ROW, _ROOT_RADIUS, _FAN, _LEDGE, _PADDING = 26, 12, 72, 42, 22


def printable(text: str) -> str:
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text)


def _literal(*lines: str) -> str:
    """A label in which Graphviz finds no escapes, entities or HTML of the user's."""
    return graphviz.nohtml(r"\n".join(graphviz.escape(printable(line)).replace("&", "&amp;") for line in lines))


def _record(cells: tuple[str, ...]) -> str:
    texts = (re.sub(r"[{}|<> ]", r"\\\g<0>", _literal(cell)) for cell in cells)
    return graphviz.nohtml("|".join(f"<c{port}> {text}" for port, text in enumerate(texts)))


def _statement(subject: str, attributes: Attributes) -> str:
    """As `Digraph.node` and `edge` write it. They quote each word anew, which takes as long as the layout."""
    return f"\t{subject} [{' '.join([f'{key}={_quoted(value)}' for key, value in attributes.items()])}]\n"


def look_of(node: Node) -> dict[str, str]:
    return {key: value for name in node.classes for key, value in _LOOKS.get(name, {}).items()}


def _in_letters(density: Density) -> tuple[str, str]:
    xs, ys = zip(*density.curve, strict=True)
    heights = np.interp(np.linspace(0, CURVE_WIDTH, 80), xs, ys).reshape(10, -1).mean(axis=1)
    for x, top in density.stems:
        column = min(int(10 * x / CURVE_WIDTH), 9)
        heights[column] = max(heights[column], top)
    levels = (heights / (heights.max() or 1) * (len(_BARS) - 1)).round().astype(int)
    return "".join(_BARS[level] for level in levels), " to ".join(density.ends)


def to_dot(graph: Graph, *, background: str = "transparent", alone: bool = False) -> str:
    """Node k has the id `nodek` and edge k the id `edgek`, by which `Drawing.svg` finds them again.

    For a file that stands `alone`, densities are written in block letters.
    """
    dot = graphviz.Digraph()
    # Labels make room for themselves between the ranks.
    ranksep = "0.16" if any(edge.label for edge in graph.edges) else "0.24"
    dot.attr(bgcolor=background, pad="0.08", nodesep="0.14", ranksep=ranksep)
    dot.attr("node", fontname=_FONT, fontsize="12", fontcolor="#1c2733", style="filled", penwidth="1.2")
    dot.attr("edge", fontname=_FONT, fontsize="12", fontcolor="#33475b", color="#8494a5", dir="none")
    if graph.directed:
        dot.attr(ranksep="0.4", nodesep="0.3")
        dot.attr("edge", dir="forward", arrowsize="0.7")
    node_places: list[dict[str, str]] = [{}] * len(graph.nodes)
    edge_places: list[dict[str, str]] = [{}] * len(graph.edges)
    if graph.two_columns:
        dot.attr(layout="nop2")
        node_places, edge_places = _two_columns(graph)
    elif graph.ordered:
        dot.attr(ordering="out")
    for position, node in enumerate(graph.nodes):
        lines = (*node.lines, *_in_letters(node.density)) if alone and node.density else node.lines
        label = _record(node.cells) if node.cells else _literal(*lines)
        look = {"label": label, "id": f"node{position}", **look_of(node), **node_places[position]}
        dot.body.append(_statement(str(position), look))
    for position, edge in enumerate(graph.edges):
        look = {"id": f"edge{position}", "penwidth": f"{edge.width:g}", **edge_places[position]}
        if edge.label:
            look["label"] = _literal(f" {edge.label} ")
        if edge.identity is None:
            look["style"] = "dashed"
        if edge.port is not None:
            look["tailport"] = f"c{edge.port}:s"
        if "hidden" in graph.nodes[edge.parent].classes:
            look["style"] = "invis"
        dot.body.append(_statement(f"{edge.parent} -> {edge.child}", look))
    return dot.source


def _letter_width(letter: str) -> float:
    """A slight overestimate for 12-point Helvetica."""
    if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
        return 12
    return 3.6 if letter in " .,:fijlt" else 9 if letter.isupper() else 6.9


def text_width(text: str) -> float:
    return sum(map(_letter_width, text))


def _two_columns(graph: Graph) -> tuple[list[Attributes], list[Attributes]]:
    """Attributes for each node and edge that put the root between its children, each weight level with its row."""
    width = _PADDING + max(text_width(line) for node in graph.nodes[1:] for line in node.lines)
    row = _ROW
    if any(node.density for node in graph.nodes):
        width, row = max(width, CURVE_WIDTH + _PADDING), _DENSITY_HEIGHT + 6
    size = {"width": f"{width / 72:.4f}", "fixedsize": "shape"}
    rows = (len(graph.edges) + 1) // 2
    nodes: list[Attributes] = [{"pos": "0,0"} for _ in graph.nodes]
    edges = []
    for position, edge in enumerate(graph.edges):
        side, y = -1 if position < rows else 1, row * ((rows - 1) / 2 - position % rows)
        near = _FAN + _LEDGE
        nodes[edge.child] = {"pos": f"{side * (near + width / 2):g},{y:g}", **size}
        curve = [(_ROOT_RADIUS, 0), (0.6 * _FAN, 0), (0.4 * _FAN, y), (_FAN, y), (_FAN, y), (near, y), (near, y)]
        points = " ".join(f"{side * across:g},{up:g}" for across, up in curve)
        edges.append({"pos": points, "lp": f"{side * (near - _LEDGE / 2):g},{y + 8:g}"})
    return nodes, edges
