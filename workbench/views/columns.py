"""Places for a root between two columns of its children, each weight level with the row that it weighs."""

import unicodedata

from workbench.views.graph import Graph

Attributes = dict[str, str]

# In points. An edge curves across `_FAN`, then runs level under its label for `_LEDGE`.
_ROW, _ROOT_RADIUS, _FAN, _LEDGE, _PADDING = 26, 12, 72, 42, 22


def _text_width(text: str) -> float:
    """A slight overestimate for 12-point Helvetica."""
    return sum(
        12 if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF" else _narrow_width(letter)
        for letter in text
    )


def _narrow_width(letter: str) -> float:
    return 3.6 if letter in " .,:fijlt" else 9 if letter.isupper() else 6.9


def two_columns(graph: Graph) -> tuple[list[Attributes], list[Attributes]]:
    """Graphviz attributes for each node and for each edge."""
    width = _PADDING + max(_text_width(line) for node in graph.nodes[1:] for line in node.lines)
    size = {"width": f"{width / 72:.4f}", "fixedsize": "shape"}
    rows = (len(graph.edges) + 1) // 2
    nodes: list[Attributes] = [{"pos": "0,0"} for _ in graph.nodes]
    edges = []
    for position, edge in enumerate(graph.edges):
        side, y = -1 if position < rows else 1, _ROW * ((rows - 1) / 2 - position % rows)
        near = _FAN + _LEDGE
        nodes[edge.child] = {"pos": f"{side * (near + width / 2):g},{y:g}", **size}
        curve = [
            (_ROOT_RADIUS, 0),
            (0.6 * _FAN, 0),
            (0.4 * _FAN, y),
            (_FAN, y),
            (_FAN, y),
            (near, y),
            (near, y),
        ]
        points = " ".join(f"{side * across:g},{up:g}" for across, up in curve)
        edges.append({"pos": points, "lp": f"{side * (near - _LEDGE / 2):g},{y + 8:g}"})
    return nodes, edges
