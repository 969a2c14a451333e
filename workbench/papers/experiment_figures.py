"""What the constraint experiment found."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from workbench.engine.training.methods import METHODS
from workbench.views.plots.style import FLOOR, PAPER


def _look(method: str, model: str) -> dict[str, Any]:
    marker = {"fillstyle": "full" if model == "PSDD" else "none", "markersize": 3.5, "markeredgewidth": 0.7}
    return PAPER.series(list(METHODS).index(method)) | marker


def methods_figure(results: pd.DataFrame) -> Figure:
    """A row of panels for each data set, and within a panel a row for each kind of constraint."""
    free = results[results["method"] == "none"].set_index(["dataset", "model", "kind"])["held_out"]
    results = results.join(free.rename("free"), on=["dataset", "model", "kind"])
    results = results.assign(
        cost=results["free"] - results["held_out"], violation=results["violation"].clip(lower=FLOOR)
    )
    kinds, datasets, entries = list(results["kind"].unique()), results["dataset"].unique(), {}
    figure = PAPER.figure(height=0.7 + 2.0 * len(datasets))
    measures = {"cost": "Held-out likelihood lost, nats", "violation": "Violation", "cpu_seconds": "CPU seconds"}
    for dataset, row in zip(datasets, figure.subplots(len(datasets), 3, sharey=True, squeeze=False), strict=True):
        for (measure, title), axes in zip(measures.items(), row, strict=True):
            for (model, method), own in results[
                (results["dataset"] == dataset) & (results["method"] != "none")
            ].groupby(["model", "method"]):
                number = list(METHODS).index(method)
                y = own["kind"].map(kinds.index) + 0.17 * (number - (len(METHODS) - 1) / 2)
                entries[number, model] = (
                    axes.plot(own[measure], y, **_look(method, model) | {"linestyle": ""})[0],
                    f"{method}, {model}",
                )
            axes.set_xscale("linear" if measure == "cost" else "log")
            PAPER.dress(axes, title=dataset * (measure == "cost"), x=title * (dataset == datasets[-1]))
            axes.set_yticks(range(len(kinds)), kinds)
            axes.set_ylim(len(kinds) - 0.5, -0.5)
    PAPER.legend(figure, [entries[key] for key in sorted(entries)], loc="outside lower center", ncols=4)
    return PAPER.finish(figure)


def scarcity_figure(results: pd.DataFrame) -> Figure:
    datasets, figure, entries = results["dataset"].unique(), PAPER.figure(height=2.4), {}
    for dataset, axes in zip(datasets, figure.subplots(1, len(datasets), squeeze=False)[0], strict=True):
        for (method, model), own in results[results["dataset"] == dataset].groupby(["method", "model"]):
            gains = own.groupby("rows")["gain"]
            mean, error = gains.mean(), gains.std() / np.sqrt(gains.size())
            look = _look(method, model) | {"linestyle": "-" if model == "PSDD" else ":"}
            entries[f"{method}, {model}"] = axes.errorbar(mean.index, mean, error, elinewidth=0.7, **look)[0]
        axes.axhline(0, color=PAPER.soft, linewidth=0.7)
        axes.set_xscale("log")
        PAPER.dress(axes, title=dataset, x="Training rows", y="Held-out gain, nats" * (dataset == datasets[0]))
        axes.set_xticks(mean.index[::2])
    PAPER.legend(figure, [(line, name) for name, line in entries.items()], loc="outside lower center", ncols=4)
    return PAPER.finish(figure)
