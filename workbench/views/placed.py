"""Where Graphviz puts a graph's shapes and lines, for drawing them in TikZ or matplotlib. Units are points."""

import json
from typing import Any, NamedTuple

from workbench.views.dot import look_of, to_dot
from workbench.views.gates import Point, gate_outline
from workbench.views.graph import Edge, Graph
from workbench.views.layout import render


class PlacedShape(NamedTuple):
    centre: Point
    size: Point
    # "circle", "rounded", "square", or a gate's outline.
    form: str | list[Point]
    lines: tuple[str, ...]
    look: dict[str, str]


class PlacedEdge(NamedTuple):
    edge: Edge
    # A start, then three points for each cubic curve.
    curve: list[Point]
    label_at: Point | None


def _point(text: str) -> Point:
    x, y = map(float, text.split(",")[-2:])
    return x, y


def place(graph: Graph) -> tuple[list[PlacedShape], list[PlacedEdge]]:
    layout = json.loads(render(to_dot(graph), "json0"))
    items: dict[str, Any] = {item.get("id"): item for item in (*layout.get("objects", ()), *layout.get("edges", ()))}
    shapes, edges = [], []
    for position, node in enumerate(graph.nodes):
        item, look = items[f"node{position}"], look_of(node)
        centre, size = _point(item["pos"]), (72 * float(item["width"]), 72 * float(item["height"]))
        for cell, corners in zip(node.cells, item.get("rects", "").split(), strict=True):
            left, bottom, right, top = map(float, corners.split(","))
            shapes.append(
                PlacedShape(
                    ((left + right) / 2, (bottom + top) / 2), (right - left, top - bottom), "square", (cell,), look
                )
            )
        if not node.cells and "hidden" not in node.classes:
            form = gate_outline(node.classes, *centre, *size) or ("circle" if look["shape"] == "circle" else "rounded")
            shapes.append(PlacedShape(centre, size, form, node.lines, look))
    for position, edge in enumerate(graph.edges):
        item = items[f"edge{position}"]
        if "hidden" not in graph.nodes[edge.parent].classes:
            curve = [_point(point) for point in item["pos"].split() if point[0] not in "se"]
            edges.append(PlacedEdge(edge, curve, _point(item["lp"]) if edge.label else None))
    return shapes, edges
