"""A graph painted by matplotlib, for gates, for densities, and for figures of several panels."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyBboxPatch, Patch, PathPatch, Polygon
from matplotlib.path import Path

from workbench.views.dot import printable
from workbench.views.graph import Graph, Point
from workbench.views.layout import PlacedShape, place

_MARGIN = 6
# The default font is wider than the one that the layout measured.
_FONT_SCALE = 0.88


class Painting:
    """A laid-out graph, whose `size` in points is known before there is a figure to put it in."""

    def __init__(self, graph: Graph) -> None:
        self._directed = graph.directed
        self._shapes, self._edges = place(graph)
        corners = [np.add(s.centre, np.multiply(s.size, side)) for s in self._shapes for side in (-0.5, 0.5)]
        corners += [np.add(e.label_at, (side, 0)) for e in self._edges if e.label_at for side in (-16, 16)]
        self._low, self._high = np.min(corners, axis=0) - _MARGIN, np.max(corners, axis=0) + _MARGIN
        self.size = self._high - self._low

    def paint(self, figure: Figure, left: float, bottom: float) -> Axes:
        """At its own size, with its corner that many points from the figure's."""
        axes = figure.add_axes(tuple(np.array([left, bottom, *self.size]) / np.tile(72 * figure.get_size_inches(), 2)))
        axes.set(xlim=(self._low[0], self._high[0]), ylim=(self._low[1], self._high[1]))
        axes.set_axis_off()

        def write(at: Point, lines: Sequence[str], size: float) -> None:
            text = "\n".join(map(printable, lines))
            axes.text(*at, text, size=_FONT_SCALE * size, ha="center", va="center", color="#1c2733", parse_math=False)

        for edge, curve, label_at in self._edges:
            colour, style = "#d55e00" if edge.marked else "#8494a5", "--" if edge.identity is None else "-"
            axes.add_patch(PathPatch(_curves(curve), fill=False, lw=edge.width, ec=colour, ls=style))
            if self._directed:
                arrow = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0}
                axes.annotate("", curve[-1], curve[-2], arrowprops=arrow)
            if label_at:
                write(label_at, [edge.label], 12)
        for shape in self._shapes:
            dashed = "dashed" in shape.look.get("style", "")
            axes.add_patch(_patch(shape)).set(
                ec=shape.look["color"], fc=shape.look["fillcolor"], lw=1.2, ls="--" if dashed else "-"
            )
            write(shape.text_at, shape.lines, float(shape.look.get("fontsize", 12)))
            if shape.density:
                colour = shape.look["color"]
                for outline in shape.density.strokes(*shape.corner):
                    axes.add_patch(Polygon(outline, ec=colour, fc=(colour, 0.35), lw=0.8, joinstyle="round"))
                for at, side, end in shape.density.labels(*shape.corner):
                    axes.text(*at, end, size=_FONT_SCALE * 9, ha=side, color="#1c2733")
        return axes

    def content(self, file_format: str, dpi: int) -> bytes:
        figure, stream = Figure(tuple(self.size / 72)), io.BytesIO()
        self.paint(figure, 0, 0)
        figure.savefig(stream, format=file_format, dpi=dpi)
        return stream.getvalue()


def _curves(points: list[Point]) -> Path:
    return Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])


def _patch(shape: PlacedShape) -> Patch:
    (x, y), (width, height) = shape.centre, shape.size
    if not isinstance(shape.form, str):
        return PathPatch(_curves(shape.form))
    if shape.form == "circle":
        return Circle((x, y), width / 2)
    style = "round,pad=0,rounding_size=6" if shape.form == "rounded" else "square,pad=0"
    return FancyBboxPatch((x - width / 2, y - height / 2), width, height, style)
