"""Figures of several drawings and small tables, each at its own size under a title."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from workbench.views.network_graph import network_graph
from workbench.views.plots.graphs import Painting
from workbench.views.plots.sheet import Sheet
from workbench.views.plots.style import PAPER

_GAP, _TITLE, _LINE, _LETTER = 20, 22, 17, 6.6


class TextTable:
    """Rows of text in columns. With `ruled`, the first row is a heading."""

    def __init__(self, rows: Sequence[Sequence[str]], *, ruled: bool = False) -> None:
        self._rows, self._ruled = rows, ruled
        self._edges = np.cumsum([0, *(_LETTER * max(map(len, column)) + 12 for column in zip(*rows, strict=True))])
        self.size = np.array([self._edges[-1], _LINE * len(rows) + 6])

    def paint(self, figure: Figure, left: float, bottom: float) -> None:
        axes = figure.add_axes(tuple(np.array([left, bottom, *self.size]) / np.tile(72 * figure.get_size_inches(), 2)))
        axes.set(xlim=(0, self.size[0]), ylim=(self.size[1], 0))
        axes.set_axis_off()
        for number, row in enumerate(self._rows):
            for edge, cell in zip(self._edges, row, strict=False):
                axes.text(
                    edge + 4, _LINE * (number + 0.6), cell, size=10.5, va="center", color=PAPER.ink, parse_math=False
                )
        if self._ruled:
            axes.axhline(_LINE * 1.08, color=PAPER.soft, linewidth=0.7)


def network_painting(parents: Mapping[str, Sequence[str]]) -> Painting:
    return Painting(network_graph(parents, list(parents)))


def plate(*rows: Mapping[str, Painting | TextTable]) -> Sheet:
    """Each row maps titles to panels, which hang from its top."""
    widths = [[max(panel.size[0], _LETTER * len(title)) for title, panel in row.items()] for row in rows]
    heights = [max(panel.size[1] for panel in row.values()) + _TITLE for row in rows]
    width, top = max(sum(row) + _GAP * len(row) for row in widths), sum(heights) + _GAP * (len(rows) - 0.5)
    figure = Sheet(figsize=(width / 72, top / 72), dpi=200, facecolor=PAPER.paper)
    for row, own, height in zip(rows, widths, heights, strict=True):
        gap, left = (width - sum(own)) / len(own), 0.0
        for (title, panel), room in zip(row.items(), own, strict=True):
            middle = left + (gap + room) / 2
            where = figure.dpi_scale_trans
            figure.text(middle / 72, (top - 14) / 72, title, transform=where, ha="center", size=11.5, color=PAPER.ink)
            panel.paint(figure, middle - panel.size[0] / 2, top - _TITLE - panel.size[1])
            left += gap + room
        top -= height + _GAP
    return figure
