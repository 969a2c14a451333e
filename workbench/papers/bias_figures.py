"""The figures of Galindez Olascoaga et al."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.papers.contestants import APPROACHES, CONTESTANTS, in_size_bins
from workbench.papers.plates import TextTable, network_painting, plate
from workbench.views.plots import style
from workbench.views.plots.graphs import Painting
from workbench.views.plots.style import PAPER

# Each method has one colour and marker in every figure.
_LOOKS = {
    "d-learnpsdd": (style.BLUE, "o"),
    "cmi": (style.BLUE, "o"),
    "mi": (style.SKY, "h"),
    "learnpsdd": (style.ORANGE, "s"),
    "nb": (style.GREEN, "^"),
    "tan": (style.PURPLE, "v"),
    "logreg": (style.VERMILION, "D"),
    "default": (PAPER.ink, "P"),
}
_PROTOCOLS = {"paper": "The paper's protocol", "strict": "Strict protocol"}


def _look(name: str) -> dict[str, Any]:
    return {"color": _LOOKS[name][0], "marker": _LOOKS[name][1], "markersize": 3.6, "linewidth": 1.2}


def _gates(circuit: Circuit) -> Painting:
    return Painting(wb.draw(circuit, style="gates", max_nodes=200).graph)


def _vtree(circuit: Circuit, *, marked: bool = False) -> Painting:
    assert circuit.vtree is not None
    graph = wb.draw(circuit.vtree).graph
    if marked:
        graph.edges = [replace(edge, marked=True, width=2.6) if edge.parent == 0 else edge for edge in graph.edges]
    return Painting(graph)


def figure_1() -> Figure:
    circuit = wb.example("rainbow")
    queries = {
        "P(Rain)": circuit.prob("Rain"),
        "P(Sun | Rain)": circuit.prob("Sun", given="Rain"),
        "P(Sun | ¬Rain)": circuit.prob("Sun", given="not Rain"),
        "P(Rbow | Rain, Sun)": circuit.prob("Rbow", given="Rain, Sun"),
        "P(Rbow | otherwise)": circuit.prob("Rbow", given="not (Rain and Sun)"),
    }
    panels: dict[str, Painting | TextTable] = {
        "(a) Network": network_painting({"Rain": (), "Sun": ("Rain",), "Rbow": ("Rain", "Sun")}),
        "(b) Probabilities": TextTable([[name, f"{value:.3g}"] for name, value in queries.items()]),
        "(c) PSDD": _gates(circuit),
        "(d) Vtree": _vtree(circuit),
    }
    return plate(panels)


def figure_2() -> Figure:
    plain, on_top, biased = map(wb.example, ("factorized", "factorized-class-on-top", "naive-bayes"))
    return plate(
        {
            "(a) A vtree": _vtree(plain),
            "(b) Its factorised PSDD": _gates(plain),
            "(c) Class on top": _vtree(on_top, marked=True),
        },
        {"(d) Factorised on (c)": _gates(on_top), "(e) Conditioned on the class: naive Bayes": _gates(biased)},
    )


def figure_3(curves: pd.DataFrame) -> Figure:
    figure, entries = PAPER.figure(height=4.4), {}
    grid = figure.subplots(2, curves["protocol"].nunique(), sharex=True, sharey="row", squeeze=False)
    for (protocol, own), (above, below) in zip(curves.groupby("protocol"), grid.T, strict=True):
        binned = in_size_bins(own)
        for (approach, title), dashes in zip(APPROACHES.items(), ("-", "--", ":"), strict=True):
            line, look = binned.loc[approach], _look(approach) | {"linestyle": dashes}
            entries[title] = above.plot(line["size"], line["log_likelihood"], **look)[0]
            below.errorbar(line["size"], line["accuracy"], line["sd"], elinewidth=0.7, capsize=1.5, **look)
        for name in ("nb", "tan"):
            point = own.loc[own["approach"] == name, ["size", "accuracy"]].mean()
            look = _look(name) | {"linestyle": "", "markersize": 6, "zorder": 5}
            entries[CONTESTANTS[name]] = below.plot(*point, **look)[0]
        below.set_xscale("log")
        first = above is grid[0, 0]
        PAPER.dress(above, title=_PROTOCOLS[protocol], y="(a) Test log-likelihood" * first)
        PAPER.dress(below, x="Size in parameters", y="(b) Accuracy, %" * first)
        low, high = below.get_xlim()
        below.set_xticks([size for size in (30, 100, 300, 1000, 3000) if low <= size <= high])
    PAPER.legend(figure, [(line, title) for title, line in entries.items()], loc="outside lower center", ncols=5)
    return PAPER.finish(figure)


def figure_4(folds: pd.DataFrame) -> Figure:
    two_classes = folds[folds["classes"] == 2]
    shown = two_classes if len(two_classes) else folds
    means = shown.groupby(["protocol", "dataset", "method"])[["accuracy", "failure_accuracy"]].mean()
    names, figure = means.index.unique("dataset"), PAPER.figure(height=5.0)
    grid = figure.subplots(len(means.index.unique("protocol")), squeeze=False)[:, 0]
    for protocol, axes in zip(means.index.unique("protocol"), grid, strict=True):
        for number, method in enumerate(CONTESTANTS):
            own, x = means.loc[protocol, :, method].loc[names], np.arange(len(names)) + 0.135 * (number - 2.5)
            axes.vlines(x, own["failure_accuracy"], own["accuracy"], color=_LOOKS[method][0], linewidth=0.9)
            axes.plot(x, own["failure_accuracy"], "_", color=_LOOKS[method][0], markersize=5)
            axes.plot(x, own["accuracy"], **_look(method) | {"linestyle": "", "clip_on": False})
        failing = "12.5% of the binary columns" if protocol == "paper" else "10% of the features"
        PAPER.dress(axes, title=f"{_PROTOCOLS[protocol]}: {failing} fail", y="Accuracy, %")
        axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(min(50, means.min(axis=None) - 1), 101))
        axes.set_xticks(range(len(names)), names)
        axes.grid(False, axis="x")
        for left in range(1, len(names), 2):
            axes.axvspan(left - 0.5, left + 0.5, color="#f4f4f4", zorder=0, linewidth=0)
    entries = [(Line2D([], [], linestyle="", **_look(method)), title) for method, title in CONTESTANTS.items()]
    entries.append((Line2D([], [], marker="_", color=PAPER.soft, linestyle=""), "under failure"))
    PAPER.legend(figure, entries, loc="outside lower center", ncols=4)
    return PAPER.finish(figure)
