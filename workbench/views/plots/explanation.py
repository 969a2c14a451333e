"""What each feature of one row does to the odds of a class."""

import numpy as np
import pandas as pd

from workbench.engine.errors import WorkbenchError
from workbench.views.plots.sheet import Sheet
from workbench.views.plots.style import Style

_MOST_BARS, _BAR_INCHES, _FRAME_INCHES = 20, 0.22, 0.9


def draw(table: pd.DataFrame, style: Style) -> Sheet:
    """A bar for each of the first rows of what `CircuitClassifier.explain` gives. An infinite one reaches the edge."""
    if table.empty:
        raise WorkbenchError("This explanation has no features to draw.")
    shown = table[:_MOST_BARS]
    figure = style.figure(height=_FRAME_INCHES + _BAR_INCHES * len(shown))
    axes, changes = figure.subplots(), shown["log_odds_change"].to_numpy(float)
    reach = 1.25 * np.abs(changes[np.isfinite(changes)]).max(initial=0.1)
    colours = [style.colours[int(change < 0)] for change in changes]
    bars = axes.barh(range(len(shown)), changes.clip(-reach, reach), 0.65, color=colours)
    axes.bar_label(bars, [f"{change:+.2f}".replace("inf", "∞").replace("-", "−") for change in changes], padding=3)
    axes.axvline(0, color=style.soft, linewidth=0.6)
    axes.set(xlim=(-1.15 * reach, 1.15 * reach), ylim=(len(shown) - 0.4, -0.6))
    cells = [f"{name} is missing" if pd.isna(value) else f"{name} = {value}" for name, value in shown["value"].items()]
    axes.set_yticks(range(len(shown)), [style.caption(cell, 0.35) for cell in cells])
    title = f"P({style.caption(str(table.columns.name or 'class'), 0.3)} | row) = {table['probability'].iloc[0]:.3f}"
    part = f" (first {len(shown)} of {len(table):,})" if len(shown) < len(table) else ""
    style.dress(axes, title=title, x=f"change in log odds from knowing the feature{part}")
    return style.finish(figure)
