"""Run Graphviz in a child process, so that a hard layout can neither hang nor crash the kernel."""

import json
import shutil
import subprocess
from typing import Any, NamedTuple

from workbench.engine.errors import LimitError, WorkbenchError, shorten
from workbench.views.dot import look_of, to_dot
from workbench.views.graph import CURVE_FOOT, CURVE_HEIGHT, CURVE_WIDTH, Density, Edge, Graph, Point, gate_outline
from workbench.views.processes import bundled

TIME_LIMIT = 30.0


def _installed(source: str, file_format: str, dpi: int, seconds: float) -> bytes | str:
    if not (dot := shutil.which("dot")):
        return ""
    command = [dot, f"-T{file_format}", f"-Gdpi={dpi}"]
    done = subprocess.run(command, input=source.encode(), capture_output=True, timeout=seconds)
    return done.stdout if done.returncode == 0 and done.stdout else done.stderr.decode(errors="replace")


def render(source: str, file_format: str, *, dpi: int = 72) -> bytes:
    """The Graphviz inside pygraphviz is the quicker, and `dot` may paint better. Each covers for the other."""
    complaint = "it gave no reason"
    for graphviz in (_installed, bundled) if file_format in ("png", "pdf") else (bundled, _installed):
        try:
            answer = graphviz(source, file_format, dpi, TIME_LIMIT)
        except subprocess.TimeoutExpired:
            raise LimitError(
                f"Graphviz did not lay out the drawing within the limit of {TIME_LIMIT:g} seconds. Show fewer nodes."
            ) from None
        except OSError as error:
            answer = str(error)
        if answer and isinstance(answer, bytes):
            return answer
        complaint = str(answer or complaint).strip().rpartition("\n")[2]
    raise WorkbenchError(
        f"Graphviz could not make the {file_format.upper()} ({shorten(complaint, 200)}). "
        "Install Graphviz so that `dot` is on the PATH, or show fewer nodes."
    )


class PlacedShape(NamedTuple):
    centre: Point
    size: Point
    # "circle", "rounded", "square", or a gate's outline.
    form: str | list[Point]
    lines: tuple[str, ...]
    look: dict[str, str]
    density: Density | None = None

    @property
    def corner(self) -> Point:
        """The bottom left of its density's picture."""
        return self.centre[0] - CURVE_WIDTH / 2, self.centre[1] - self.size[1] / 2 + CURVE_FOOT

    @property
    def text_at(self) -> Point:
        return self.centre[0], self.centre[1] + ((CURVE_FOOT + CURVE_HEIGHT) / 2 if self.density else 0)


class PlacedEdge(NamedTuple):
    edge: Edge
    # A start, then three points for each cubic curve.
    curve: list[Point]
    label_at: Point | None


def _point(text: str) -> Point:
    x, y = map(float, text.split(",")[-2:])
    return x, y


def place(graph: Graph) -> tuple[list[PlacedShape], list[PlacedEdge]]:
    """Where Graphviz puts the shapes and lines, in points, for drawing them in TikZ or matplotlib."""
    layout = json.loads(render(to_dot(graph), "json0"))
    items: dict[str, Any] = {item.get("id"): item for item in (*layout.get("objects", ()), *layout.get("edges", ()))}
    shapes, edges = [], []
    for position, node in enumerate(graph.nodes):
        item, look = items[f"node{position}"], look_of(node)
        centre, size = _point(item["pos"]), (72 * float(item["width"]), 72 * float(item["height"]))
        for cell, corners in zip(node.cells, item.get("rects", "").split(), strict=True):
            left, bottom, right, top = map(float, corners.split(","))
            middle = ((left + right) / 2, (bottom + top) / 2)
            shapes.append(PlacedShape(middle, (right - left, top - bottom), "square", (cell,), look))
        if not node.cells and "hidden" not in node.classes:
            form = gate_outline(node.classes, *centre, *size) or ("circle" if look["shape"] == "circle" else "rounded")
            shapes.append(PlacedShape(centre, size, form, node.lines, look, node.density))
    for position, edge in enumerate(graph.edges):
        item = items[f"edge{position}"]
        if "hidden" not in graph.nodes[edge.parent].classes:
            points = item["pos"].split()
            # An arrow's tip comes first, and the curve stops short of it.
            curve = list(map(_point, [*points[1:-1], points[0]] if points[0][0] == "e" else points))
            edges.append(PlacedEdge(edge, curve, _point(item["lp"]) if edge.label else None))
    return shapes, edges
