"""An audit's rates by group, and accuracy against the gap that is allowed between groups."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from workbench.engine.errors import LimitError
from workbench.engine.learning.classifier.audit import ENDS, MOST_GROUPS, RATES, spread
from workbench.views.plots.sheet import Sheet
from workbench.views.plots.style import Style

_ROW_INCHES, _FRAME_INCHES = 0.19, 1.2


def draw_audit(table: pd.DataFrame, style: Style) -> Sheet:
    """A dot for each group's rate, on a line for its interval."""
    if not 0 < len(table) <= MOST_GROUPS:
        raise LimitError(f"There are {len(table):,} groups, and a picture holds 1 to {MOST_GROUPS}. Bin or merge them.")
    figure = _captioned(table, style, max(_FRAME_INCHES + _ROW_INCHES * len(table), 0.65 * style.height))
    places, gaps, keys = np.arange(len(table)), spread(table[list(RATES)]), table.index.to_frame().astype(object)
    names = [", ".join(map(str, key)) for key in keys.where(keys.notna(), "(missing)").to_numpy()]
    panels = figure.subplots(1, len(RATES), sharey=True)
    for axes, (rate, title) in zip(panels, RATES.items(), strict=True):
        share, low, high = (table[rate + end].to_numpy() for end in ENDS)
        axes.hlines(places, low, high, color=style.colours[0], linewidth=1.4)
        axes.plot(share, places, "o", color=style.colours[0], markersize=4, clip_on=False, zorder=3)
        for place in places[np.isnan(share)]:
            lack = {"true_positive_rate": "no positives", "false_positive_rate": "no negatives"}.get(rate, "unknown")
            axes.text(0.5, place, lack, transform=axes.get_yaxis_transform(), ha="center", va="center", style="italic")
        axes.set(xlim=(0, 1), ylim=(len(table) - 0.4, -0.6))
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "", "0.5", "", "1"])
        gap = "" if np.isnan(gaps[rate]) else f"gap {gaps[rate]:.3f}"
        style.dress(axes, title=title.replace(" positive ", " pos. ") if style.width < 7 else title, x=gap)
    labels = [f"{style.caption(name, 0.26)} ({rows:,.10g})" for name, rows in zip(names, table["rows"], strict=True)]
    panels[0].set_yticks(places, labels)
    heading = style.caption(", ".join(map(str, keys.columns)), 0.2) + " (rows)"
    panels[0].annotate(heading, (0, 1), (-6, 4), xycoords="axes fraction", textcoords="offset points", ha="right")
    return style.finish(figure)


def draw_tradeoff(table: pd.DataFrame, style: Style) -> Sheet:
    """`table` is as `CircuitClassifier.tradeoff` gives it."""
    figure = _captioned(table, style, style.height)
    price, kept = figure.subplots(1, 2, sharex=True, width_ratios=(4, 3))
    bounded, free = table[np.isfinite(table["allowed_gap"])], table[np.isinf(table["allowed_gap"])]
    allowed = bounded["allowed_gap"]
    band = {"color": style.colours[0], "alpha": 0.15, "linewidth": 0}
    price.fill_between(allowed, bounded["accuracy_low"], bounded["accuracy_high"], **band)
    entries = [(kept.plot(allowed, allowed, color=style.soft, linestyle=":", linewidth=1)[0], "as allowed")]
    for axes, column, title in ((price, "accuracy", "Accuracy"), (kept, "gap", "Gap on these rows")):
        axes.plot(allowed, bounded[column], **style.series(0))
        lines = [axes.axhline(level, color=style.colours[1], linestyle="--", linewidth=1.1) for level in free[column]]
        axes.xaxis.set_major_locator(MaxNLocator(5))
        style.dress(axes, title=title, x="allowed gap")
    style.legend(kept, [*((line, "no bound") for line in lines), *entries], loc="lower right")
    return style.finish(figure)


def _captioned(table: pd.DataFrame, style: Style, height: float) -> Sheet:
    figure = style.figure(height=height)
    lines = [
        line for part in table.attrs.get("caption", "").splitlines() for line in textwrap.wrap(part, style.letters())
    ]
    figure.suptitle("\n".join(lines), x=0.01, ha="left")
    return figure
