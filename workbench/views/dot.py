"""A graph description as Graphviz source."""

import re

import graphviz

from workbench.views.graph import Graph, Node

_FONT = "Helvetica"
_ROUND = {"shape": "circle", "fixedsize": "shape", "width": "0.33", "margin": "0"}
_BOX = {"shape": "box", "style": "rounded,filled", "width": "0.36", "height": "0.28", "margin": "0.07,0.03"}
_BLUE = {"color": "#0072b2", "fillcolor": "#dcecf7"}
_ORANGE = {"color": "#c27c00", "fillcolor": "#fdf1d8"}
_GREY = {"color": "#8a949e", "fillcolor": "#f4f6f8"}
_LOOKS = {
    "sum": {**_ROUND, **_BLUE, "fontsize": "16"},
    "product": {**_ROUND, **_ORANGE, "fontsize": "16"},
    "indicator": {**_BOX, **_GREY},
    "branch": {**_ROUND, **_BLUE, "fontsize": "11"},
    "leaf": {**_BOX, **_GREY, "fontsize": "13"},
    "named": {"shape": "ellipse", "fixedsize": "false", "height": "0.33", "fontsize": "13"},
    "merged": {**_BOX, "fixedsize": "false", "fontsize": "12"},
    "collapsed": {**_BOX, "style": "rounded,filled,dashed", "fixedsize": "false", "fontsize": "11"},
}
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text)


def _literal(*lines: str) -> str:
    """A label in which Graphviz finds no escapes, entities or HTML of the user's."""
    return graphviz.nohtml(
        r"\n".join(graphviz.escape(printable(line)).replace("&", "&amp;") for line in lines)
    )


def _look(node: Node) -> dict[str, str]:
    return {key: value for name in node.classes for key, value in _LOOKS.get(name, {}).items()}


def to_dot(graph: Graph, *, background: str = "transparent") -> str:
    """Node k has the id `nodek` and edge k the id `edgek`, by which `svg.annotated` finds them again."""
    dot = graphviz.Digraph()
    dot.attr(bgcolor=background, pad="0.08", nodesep="0.14", ranksep="0.16")
    dot.attr("node", fontname=_FONT, fontsize="12", fontcolor="#1c2733", style="filled", penwidth="1.2")
    dot.attr("edge", fontname=_FONT, fontsize="11", fontcolor="#33475b", color="#8494a5", dir="none")
    if graph.two_columns:
        dot.attr(rankdir="LR", nodesep="0.06", ranksep="0.9")
    elif graph.ordered:
        dot.attr(ordering="out")
    # A column of boxes reads as a table when all are as wide as the widest.
    longest = max(len(line) for node in graph.nodes for line in node.lines)
    for position, node in enumerate(graph.nodes):
        look = _look(node)
        if graph.two_columns and position:
            look["width"] = f"{0.082 * longest + 0.1:.2f}"
        dot.node(str(position), _literal(*node.lines), id=f"node{position}", **look)
    for position, edge in enumerate(graph.edges):
        ends, look = [str(edge.parent), str(edge.child)], {"penwidth": f"{edge.width:g}"}
        if edge.label:
            look["label"] = _literal(f" {edge.label} ")
        if edge.identity is None:
            look["style"] = "dashed"
        if graph.two_columns and 2 * position < len(graph.edges):
            ends.reverse()
            look["tailport"] = "e"
        elif graph.two_columns:
            look["headport"] = "w"
        dot.edge(*ends, id=f"edge{position}", **look)
    return dot.source
