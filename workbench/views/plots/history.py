"""A run's curves, step by step."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from workbench.engine.training.records import Run
from workbench.views.plots.curves import level_name
from workbench.views.plots.sheet import Sheet
from workbench.views.plots.style import FLOOR, Style

_LIKELIHOODS = {"log_likelihood": "training", "valid_log_likelihood": "held-out"}
_MOST_NAMED = 12
# A span of likelihoods under this is rounding, and is not magnified.
_LEAST_SPAN = 1e-4


def draw(run: Run, style: Style) -> Sheet:
    history = run.history
    constraints = [text for text in run.violations if text in history]
    titles = ["Log-likelihood, nats per row"]
    titles += ["Size"] * ("size" in history) + ["Penalty", "Violation"] * bool(constraints)
    named = [style.caption(text, 0.8) for text in constraints[:_MOST_NAMED]]
    legend_rows = (len(named) + 2) // style.columns(named) if named else 0
    figure = style.figure(width=style.width * min(1, 0.65 * len(titles)), height=style.height + 0.17 * legend_rows)
    panels = dict(zip(titles, figure.subplots(1, len(titles), squeeze=False)[0], strict=True))
    steps = history.get("step", history.index)

    def curve(axes: Axes, values: Any, **looks: Any) -> Line2D:
        return axes.plot(steps, values, markevery=[-1], **looks)[0]

    likelihood = panels[titles[0]]
    entries = [
        (curve(likelihood, history[column], **style.series(number)), label)
        for number, (column, label) in enumerate(_LIKELIHOODS.items())
        if column in history
    ]
    if constraints and (best := run.unconstrained_log_likelihood) is not None:
        label = level_name(best, history["log_likelihood"])
        label += f", {run.impossible_rows:,.10g} rows ruled out" * bool(run.impossible_rows)
        entries.append((likelihood.axhline(best, color=style.soft, linestyle=":", linewidth=1.2), label))
    low, high = likelihood.get_ylim()
    if high - low < _LEAST_SPAN:
        likelihood.set_ylim(low - _LEAST_SPAN, high + _LEAST_SPAN)
    plain = style.series(0) | {"color": style.ink}
    if "size" in history:
        curve(panels[titles[1]], history["size"], **plain)
    if constraints:
        curve(panels["Penalty"], history["penalty"], **plain)
        panels["Violation"].set_yscale("log")
        lines = [
            curve(panels["Violation"], np.maximum(history[text], FLOOR), **style.series(number))
            for number, text in enumerate(constraints, len(_LIKELIHOODS))
        ]
        entries += zip(lines, named, strict=False)
    for title, axes in panels.items():
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        style.dress(axes, title=title, x="step")
    style.legend(figure, entries, loc="outside lower center", ncols=style.columns([label for _, label in entries]))
    return style.finish(figure)
