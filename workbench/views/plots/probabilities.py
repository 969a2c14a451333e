"""Both sides of each constraint, before and after training."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.sides import Sides, sides_of
from workbench.engine.language.syntax import Monotone
from workbench.views.plots.sheet import Sheet
from workbench.views.plots.style import FLOOR, Style
from workbench.views.plots.trends import Curves, curves_of, draw_band

# Beyond this many cases, each is a point against the diagonal instead of a labelled row.
_MOST_ROWS = 12
_MOST_VECTOR_POINTS = 500
_SCATTER_INCHES, _ROW_INCHES, _FRAME_INCHES = 2.45, 0.2, 1.05
_TITLES = ("Before", "After")


class Change(NamedTuple):
    text: str
    before: Sides
    after: Sides

    @property
    def in_rows(self) -> bool:
        return 0 < len(self.before.cases) <= _MOST_ROWS and self.before.cases == self.after.cases

    @property
    def inches(self) -> float:
        return _FRAME_INCHES + _ROW_INCHES * len(self.before.cases) if self.in_rows else _SCATTER_INCHES


class TrendChange(NamedTuple):
    text: str
    before: Curves
    after: Curves
    inches: float = _SCATTER_INCHES


def compare(constraints: Iterable[Constraint], before: Circuit, after: Circuit) -> list[Change | TrendChange]:
    return [
        TrendChange(c.text, curves_of(c, before), curves_of(c, after))
        if isinstance(c.statement, Monotone)
        else Change(c.text, sides_of(c, before), sides_of(c, after))
        for c in constraints
    ]


def draw(changes: Sequence[Change | TrendChange], style: Style) -> Sheet:
    heights = [change.inches for change in changes]
    figure = style.figure(height=max(sum(heights), 0.6 * style.height))
    bands = figure.subfigures(len(changes), 1, height_ratios=heights, squeeze=False, facecolor="none")[:, 0]
    for band, change in zip(bands, changes, strict=True):
        band.suptitle(style.caption(change.text, 0.8), fontweight="bold")
        if isinstance(change, TrendChange):
            draw_band(band, _TITLES, (change.before, change.after), style)
        else:
            (_rows if change.in_rows else _scatter)(band, change, style)
    return style.finish(figure)


def _panels(band: SubFigure, change: Change) -> Iterable[tuple[Axes, str, Sides]]:
    return zip(band.subplots(1, 2, sharex=True, sharey=True), _TITLES, (change.before, change.after), strict=True)


def _rows(band: SubFigure, change: Change, style: Style) -> None:
    """A dot and a ring for each case. Where the sides agree, the dot sits in the ring."""
    cases = change.before.cases
    places = np.arange(len(cases))
    for axes, title, sides in _panels(band, change):
        axes.hlines(places, sides.left, sides.right, color=style.soft, linewidth=1.2)
        dot = axes.plot(sides.left, places, "o", color=style.colours[0], markersize=5, zorder=3)[0]
        ring = axes.plot(sides.right, places, "o", color=style.colours[1], markersize=9, mfc="none", mew=1.4)[0]
        for place in places[np.isnan(sides.left - sides.right)]:
            axes.text(0.5, place, "undefined", transform=axes.get_yaxis_transform(), ha="center", va="center")
        if len(cases) == 1:
            title += ": " + " and ".join(f"{side[0]:.4g}".replace("nan", "none") for side in (sides.left, sides.right))
        axes.set_yticks(places, [style.caption(case, 0.4) for case in cases])
        axes.set_ylim(len(cases) - 0.4, -0.6)
        axes.update_datalim([(0, 0)])
        axes.margins(x=0.07)
        style.dress(axes, title=title)
    names = [style.caption(name, 0.42) for name in change.before.names]
    style.legend(band, zip((dot, ring), names, strict=True), loc="outside lower center", ncols=2)


def _scatter(band: SubFigure, change: Change, style: Style) -> None:
    values = np.concatenate([side for sides in (change.before, change.after) for side in (sides.left, sides.right)])
    known = values[np.isfinite(values)]
    positive = known[known > 0]
    # A logarithmic scale would hide zeros.
    logarithmic = 0 < len(positive) == len(known) and np.median(positive) < positive.max() / 30
    ends = [known.min(), known.max()] if len(known) else [0, 1]
    left, right = change.before.names
    for axes, title, sides in _panels(band, change):
        many = len(sides.left) > _MOST_VECTOR_POINTS
        looks: dict[str, Any] = {"markersize": 2.5 if many else 5, "alpha": 0.4 if many else 0.8, "rasterized": many}
        diagonal = axes.plot(ends, ends, color=style.soft, linestyle="--", linewidth=0.9)[0]
        points = axes.plot(sides.left, sides.right, "o", color=style.colours[0], mew=0, **looks)[0]
        if logarithmic:
            axes.set(xscale="log", yscale="log")
        first = title == _TITLES[0]
        gap = np.nanmax(np.abs(sides.left - sides.right), initial=0.0)
        title += f": largest gap {gap:.2g}" if gap >= FLOOR else ": no gap"
        style.dress(axes, title=title, x=style.caption(left, 0.42), y=_wrapped(right) if first else "")
        if not first:
            count = f"{len(sides.left):,} " + ("sampled states" if sides.sampled else "combinations of values")
            style.legend(axes, [(points, count), (diagonal, "equal sides")], loc="upper left")


def _wrapped(name: str) -> str:
    """An upright label has little room, so a product is broken between its factors."""
    factors = name.replace(" · ", "\n· ").split("\n")
    return "\n".join([line for factor in factors for line in textwrap.wrap(factor, 28)][:4])
