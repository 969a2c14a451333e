"""Draw a graph with the last one's layout, if only its words and weights differ."""

import re
from collections import defaultdict
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from workbench.views.dot import look_of, printable, text_width, to_dot
from workbench.views.drawing import annotated
from workbench.views.graph import Graph, Node
from workbench.views.layout import render

# In points: the least gap beside a widened shape, and the most by which a box may be too wide for its text.
_GAP, _SLACK = 2, 20
_POINT = re.compile(r"(-?[\d.]+),(-?[\d.]+)")
_Box = tuple[float, float, float, float]


class _Outline(NamedTuple):
    """What decides a layout, and the positions of the nodes and edges in an order that renumbering keeps."""

    form: object
    nodes: list[int]
    edges: list[int]


class LastLayout:
    """The memory of one canvas, for one thread at a time."""

    def __init__(self) -> None:
        self._last: tuple[Graph, _Outline, bytes] | None = None
        self._shown: tuple[Graph, str] | None = None

    def svg(self, graph: Graph) -> str:
        if self._shown is None or self._shown[0] != graph:
            self._shown = graph, self._drawn(graph)
        return self._shown[1]

    def _drawn(self, graph: Graph) -> str:
        outline = _outline(graph)
        if self._last and self._last[1].form == outline.form:
            old, was, svg = self._last
            if _relabel(root := ElementTree.fromstring(svg), old, was, graph, outline):
                return annotated(root, graph)
        self._last = graph, outline, (svg := render(to_dot(graph), "svg"))
        return annotated(ElementTree.fromstring(svg), graph)


def _outline(graph: Graph) -> _Outline:
    below = defaultdict(list)
    for position, edge in enumerate(graph.edges):
        below[edge.parent].append(position)
    nodes, ranks, edges = [0], {0: 0}, []
    for node in nodes:
        edges += below[node]
        for child in (graph.edges[position].child for position in below[node]):
            if child not in ranks:
                ranks[child] = len(nodes)
                nodes.append(child)
    shapes = [
        (set(node.classes) - {"named", "changed"}, [*map(bool, node.lines)], len(node.cells))
        for node in map(graph.nodes.__getitem__, nodes)
    ]
    lines = [
        (ranks[e.parent], ranks[e.child], e.port, e.identity is None, bool(e.label))
        for e in map(graph.edges.__getitem__, edges)
    ]
    return _Outline((shapes, lines, graph.two_columns, graph.ordered), nodes, edges)


def _relabel(root: Element, old: Graph, was: _Outline, new: Graph, now: _Outline) -> bool:
    """False if a longer text has no room."""
    sheet = root.findall("{*}g")[0]
    found = {group.get("id"): group for group in sheet.iterfind("{*}g")}
    shapes, lines = {}, {}
    for before, after in zip(was.nodes, now.nodes, strict=True):
        if (group := found.get(f"node{before}")) is not None:
            group.set("id", f"node{after}")
            shapes[after] = group, old.nodes[before]
    for before, after in zip(was.edges, now.edges, strict=True):
        if (group := found.get(f"edge{before}")) is not None:
            group.set("id", f"edge{after}")
            group.findall("{*}path")[0].set("stroke-width", f"{new.edges[after].width:g}")
            lines[group] = new.edges[after]
    widened = []
    for position, (group, node) in shapes.items():
        if (growth := _reword(group, node, new.nodes[position])) is None:
            return False
        widened += [position] * (growth > 0)
    margin = float(re.findall(r"translate\((\S+)", sheet.attrib["transform"])[0])
    width = float(root.attrib["viewBox"].split()[2])
    for position in widened:
        group = shapes[position][0]
        own = [line for line, edge in lines.items() if position in (edge.parent, edge.child)]
        others = [_box(other) for other, _ in shapes.values() if other is not group]
        others += [box for line in lines if line not in own for box in _curve_boxes(line)]
        left, top, right, bottom = _box(group)
        if left + margin < 1 or right + margin > width - 1:
            return False
        if any(x0 < right + _GAP and left - _GAP < x1 and y0 < bottom and top < y1 for x0, y0, x1, y1 in others):
            return False
        # They end inside the wider shape, so they go behind it.
        sheet[:] = [*own, *(part for part in sheet if part not in own)]
    return True


def _reword(group: Element, old: Node, new: Node) -> float | None:
    """How far the shape grew on either side, or None if it cannot take the new text."""
    before, after = ([*filter(None, node.cells or node.lines)] for node in (old, new))
    if before == after:
        return 0
    texts, size = group.findall("{*}text"), float(look_of(new).get("fontsize", 12))
    if len(texts) != len(after):
        return None
    for text, words in zip(texts, after, strict=True):
        baseline = float(text.attrib["y"]) + 0.35 * (size - float(text.attrib["font-size"]))
        text.attrib.update({"y": f"{baseline:.2f}", "font-size": f"{size:g}"})
        text.text = printable(words)
    if _without_weights(old) == _without_weights(new):
        return 0
    had, needs = (max(map(text_width, words)) * size / 12 for words in (before, after))
    if (ellipse := group.find("{*}ellipse")) is not None:
        radius = float(ellipse.attrib["rx"])
        growth = max(needs / 2 + 6 - radius, 0) if "named" in new.classes else 0
        ellipse.set("rx", f"{radius + growth:.2f}")
        return growth
    if (path := group.find("{*}path")) is None or needs < had - _SLACK:
        return None
    (left, _, right, _), growth = _box(group), max(needs - had, 0) / 2

    def outwards(point: re.Match[str]) -> str:
        x = float(point[1])
        return f"{x + (growth if 2 * x > left + right else -growth):.2f},{point[2]}"

    path.set("d", _POINT.sub(outwards, path.attrib["d"]))
    return growth


def _without_weights(node: Node) -> list[str]:
    prefixes = {live.position: live.prefix for live in node.live}
    return [prefixes.get(position, text) for position, text in enumerate(node.cells or node.lines)]


def _around(points: list[tuple[str, str]]) -> _Box:
    xs, ys = [float(x) for x, _ in points], [float(y) for _, y in points]
    return min(xs), min(ys), max(xs), max(ys)


def _box(shape: Element) -> _Box:
    if (ellipse := shape.find("{*}ellipse")) is not None:
        x, y, across, down = (float(ellipse.attrib[key]) for key in ("cx", "cy", "rx", "ry"))
        return x - across, y - down, x + across, y + down
    return _around([point for part in shape for point in _POINT.findall(part.get("d") or part.get("points", ""))])


def _curve_boxes(line: Element) -> list[_Box]:
    """A cubic curve lies within the box around its four points."""
    points = _POINT.findall(line.findall("{*}path")[0].attrib["d"])
    return [_around(points[start : start + 4]) for start in range(0, len(points) - 1, 3)]
