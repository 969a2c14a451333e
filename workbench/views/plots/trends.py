"""A probability or a mean against the variable that it should rise or fall with, before and after training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import SubFigure

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.monotone import CompiledMonotone
from workbench.engine.constraints.sides import spell_side
from workbench.views.plots.style import Style

_MOST_NAMED, _MOST_LINES, _MOST_TICKS = 6, 60, 8
# A smaller step the wrong way, as a share of the constraint's unit, is within training's tolerance.
_LEVEL = 1e-7


class Curves(NamedTuple):
    """A line for each state of the other conditions. Of very many there are the worst, and an even spread."""

    subject: str
    variable: str
    ticks: list[str]
    # Each line's name, and its points as rows of x and y, which skip the impossible values.
    lines: dict[str, Floats]
    states: int
    # The steps that go the wrong way in those lines, as pairs of points, and the largest in any.
    wrong: list[Floats]
    worst: float


def curves_of(constraint: Constraint, circuit: Circuit) -> Curves:
    compiled = CompiledMonotone(constraint, circuit)
    trend, (*others, moving) = compiled.trend, (circuit.variables[at] for at in compiled.trend.ranging)
    values = compiled.values_at(circuit.weights).reshape(-1, len(moving.values))[:, trend.order]
    states, sign = compiled.points.states[:: len(moving.values), :-1], 1 if trend.rises else -1
    drops = np.nan_to_num(np.fmax.accumulate(sign * values, axis=1) - sign * values).max(axis=1)
    shown = possible = np.flatnonzero(~np.isnan(values).all(axis=1))
    if len(possible) > _MOST_LINES:
        shown = np.union1d(possible[np.linspace(0, len(possible) - 1, _MOST_LINES - 1, dtype=int)], [drops.argmax()])
    lines, wrong, level = {}, [], _LEVEL * compiled.unit
    for row in shown:
        name = ", ".join(f"{v.name}={v.values[code]}" for v, code in zip(others, states[row], strict=True))
        lines[name] = points = np.column_stack([np.arange(values.shape[1]), values[row]])[~np.isnan(values[row])]
        wrong += [points[at : at + 2] for at in np.flatnonzero(sign * np.diff(points[:, 1]) < -level)]
    worst, ticks = compiled.state_at(circuit.weights).violation, [str(moving.values[code]) for code in trend.order]
    return Curves(
        spell_side(trend.probability), moving.name, ticks, lines, len(possible), wrong, worst * (worst > level)
    )


def draw_band(band: SubFigure, titles: Sequence[str], both: Sequence[Curves], style: Style) -> None:
    names = [*dict.fromkeys(name for curves in both for name in curves.lines)]
    named, entries = len(names) <= _MOST_NAMED, {}
    # The second colour is kept for the wrong steps.
    looks = [number for number in range(2 * _MOST_NAMED) if number % len(style.colours) != 1]
    for axes, title, curves in zip(band.subplots(1, 2, sharey=True), titles, both, strict=True):
        for name, points in curves.lines.items():
            if named:
                entries[name] = axes.plot(*points.T, **style.series(looks[names.index(name)]))[0]
            else:
                label = f"{min(curves.states, _MOST_LINES):,} of the {curves.states:,}" * (curves.states > _MOST_LINES)
                line = axes.plot(*points.T, color=style.colours[0], linewidth=0.7, alpha=0.45)[0]
                entries = {f"{label or 'each of the'} states of the other conditions": line}
        marks = LineCollection(curves.wrong, colors=style.colours[1], linewidths=5 if named else 1.5, zorder=1.9)
        axes.add_collection(marks).set(alpha=0.55 if named else 0.9, capstyle="round")
        title += f": wrong way by up to {curves.worst:.2g}" if curves.worst else ": never the wrong way"
        y = style.caption(curves.subject.split(" | ")[0] + curves.subject[-1], 0.24) * (curves is both[0])
        style.dress(axes, title=title, x=style.caption(curves.variable, 0.4), y=y)
        _ticks(axes, curves.ticks, style)
    keys = [(line, style.caption(name, 0.6)) for name, line in entries.items() if name]
    keys += [(marks, "wrong way")] * any(curves.wrong for curves in both)
    if keys:
        style.legend(band, keys, loc="outside lower center", ncols=style.columns([name for _, name in keys]))


def _ticks(axes: Axes, ticks: list[str], style: Style) -> None:
    """As many as fit side by side."""
    labels = [style.caption(tick, 0.17) for tick in ticks]
    room = min(_MOST_TICKS, max(1, style.letters(0.5) // (max(map(len, labels)) + 1)))
    step = -(-len(labels) // room)
    axes.set_xticks(range(0, len(labels), step), labels[::step])
