"""Likelihood against violation as the penalty weight grows, with the hard solution marked."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from workbench.engine.training.problem import TOLERANCE
from workbench.views.plots.sheet import Sheet
from workbench.views.plots.style import FLOOR, Style

# The least distance between labelled points, as a share of the axes.
_LABEL_GAP = 0.13
_LEAST_SPAN = 1e-5


def draw(table: pd.DataFrame, style: Style) -> Sheet:
    """`table` is as `sweep` gives it."""
    figure = style.figure()
    front, decay = figure.subplots(1, 2, width_ratios=(5, 3))
    soft, hard = table[np.isfinite(table["weight"])], table[np.isinf(table["weight"])]
    line = front.plot(soft["violation"], soft["log_likelihood"], **style.series(0))[0]
    entries: list[tuple[Artist, str]] = [(line, "penalty with weight λ")]
    for row in hard.to_dict("records"):
        if (lost := row["impossible_rows"] - table["impossible_rows"].min()) > 0:
            # Its likelihood is over fewer rows, so it has no place among the others.
            entries.append((Line2D([], [], ls=""), f"hard ({row['method']}) rules out {lost:,.10g} rows"))
            continue
        holds = row["converged"] or row["violation"] <= TOLERANCE
        looks = {"marker": "*", "markersize": 13} if holds else {"marker": "X", "markersize": 9}
        mark = front.plot(row["violation"], row["log_likelihood"], ls="", color=style.colours[1], mew=0, **looks)[0]
        entries.append((mark, f"hard ({row['method']})" + ("" if holds else ", not met")))
    front.margins(0.08, 0.12)
    if table["violation"].max() <= TOLERANCE:
        front.set_xlim(-0.001, 0.01)
        front.text(0.5, 0.85, "It holds at every weight.", ha="center", transform=front.transAxes)
    if np.ptp(table["log_likelihood"]) < _LEAST_SPAN:
        front.set_ylim(table["log_likelihood"].mean() + np.array([-10, 10]) * _LEAST_SPAN)
    _label_weights(front, soft, style)
    front.xaxis.set_major_locator(MaxNLocator(5))
    style.dress(front, title="Log-likelihood, nats per row", x="violation")
    style.legend(front, entries, loc="lower right")

    penalised = soft[soft["weight"] > 0]
    decay.loglog(penalised["weight"], np.maximum(penalised["violation"], FLOOR), **style.series(0))
    low, high = decay.get_ylim()
    if high < 30 * low:
        decay.set_ylim(low / 6, high * 6)
    style.dress(decay, title="Violation", x="penalty weight λ")
    return style.finish(figure)


def _label_weights(axes: Axes, soft: pd.DataFrame, style: Style) -> None:
    """Large weights crowd towards the hard solution, so only points with room are labelled."""
    spans = np.ptp([axes.get_xlim(), axes.get_ylim()], axis=1)
    labelled: list[np.ndarray] = []
    for weight, *point in soft[["weight", "violation", "log_likelihood"]].to_numpy():
        place = np.array(point) / spans
        if all(np.hypot(*(place - other)) > _LABEL_GAP for other in labelled):
            labelled.append(place)
            # The curve rises to the right, so there is room below it, except at its very end.
            offset, align = ((0, 6), "center") if len(labelled) == 1 else ((4, -10), "left")
            looks: dict[str, Any] = {"textcoords": "offset points", "ha": align, "fontsize": style.font_size - 1}
            axes.annotate(f"λ={weight:g}", tuple(point), offset, **looks)
