"""The charts of the Training and Learn panels, as a figure for a file."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from workbench.views.plots.sheet import Sheet
from workbench.views.plots.style import FLOOR, Style

_LINE_INCHES = 0.17


class Curve(NamedTuple):
    """Curves with one `look`, a number for `Style.series`, are drawn alike. A gap is None."""

    name: str
    look: int
    across: Sequence[float]
    values: Sequence[float | None]


class Chart(NamedTuple):
    title: str
    curves: Sequence[Curve]
    # A named horizontal line.
    level: tuple[str, float] | None = None
    logarithmic: bool = False


def draw(
    charts: Sequence[Chart], across: str, marks: Sequence[tuple[float, str]], notes: Sequence[str], style: Style
) -> Sheet:
    """Each chart has its legend below it. Marks are numbered, and spelt out with the notes at the foot."""
    charts = [chart for chart in charts if chart.curves]
    notes = [*(f"({number}) {across} {at:,}: {label}" for number, (at, label) in enumerate(marks, 1)), *notes]
    lines = [line for note in notes for line in textwrap.wrap(note, style.letters(), subsequent_indent="    ")]
    keys = max(len(chart.curves) + (chart.level is not None) for chart in charts)
    heights = [style.height - 0.4, _LINE_INCHES * (keys + 0.5), _LINE_INCHES * (len(lines) + 0.1)]
    figure = style.figure(height=sum(heights))
    grid = figure.add_gridspec(3, 1, height_ratios=heights)
    plots, legends, foot = (figure.add_subfigure(place, facecolor=style.paper) for place in (grid[0], grid[1], grid[2]))
    for position, (chart, axes) in enumerate(
        zip(charts, plots.subplots(1, len(charts), squeeze=False)[0], strict=True)
    ):
        entries: list[tuple[Any, str]] = []
        for curve in chart.curves:
            values = np.array(curve.values, float)
            values = np.maximum(values, FLOOR) if chart.logarithmic else values
            last = np.flatnonzero(np.isfinite(values))[-1:].tolist()
            entries.append((axes.plot(curve.across, values, markevery=last, **style.series(curve.look))[0], curve.name))
        if chart.level is not None:
            entries.append((axes.axhline(chart.level[1], color=style.soft, linestyle=":", lw=1.2), chart.level[0]))
        for number, (at, _) in enumerate(marks, 1):
            axes.axvline(at, color=style.soft, linestyle="--", linewidth=0.7)
            axes.text(at, 0.025, f" ({number})", transform=axes.get_xaxis_transform())
        axes.set_yscale("log" if chart.logarithmic else "linear")
        axes.margins(y=0.12 if marks else 0.05)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        style.dress(axes, title=chart.title, x=across)
        named = [(line, style.caption(name, 0.85 / len(charts))) for line, name in entries]
        style.legend(legends, named, loc="upper left", bbox_to_anchor=(0.02 + position / len(charts), 1))
    foot.text(0.025, 1, "\n".join(lines), va="top", linespacing=1.35)
    return style.finish(figure)


def level_name(level: float, likelihoods: Iterable[float | None]) -> str:
    """A circuit that was fitted with less smoothing can lie above the line, which is then no best."""
    is_passed = any(value is not None and value > level + 1e-3 for value in likelihoods)
    return f"unconstrained {'fit' if is_passed else 'best'}"
