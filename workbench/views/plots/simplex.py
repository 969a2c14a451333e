"""The tetrahedron of joint distributions of two two-valued variables, and the solvers' paths in it.

With each variable coded as ±1, a distribution is the point (E[a], E[b], E[ab]). The four certain states are then the
corners of a regular tetrahedron, and independence is the saddle z = xy.
"""

import itertools
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Patch

from workbench.engine.arrays import Floats
from workbench.engine.errors import shorten
from workbench.engine.training.paths import Paths
from workbench.views.plots.sheet import Sheet
from workbench.views.plots.style import Style

_CORNERS = np.array([(a, b, a * b) for a in (-1, 1) for b in (-1, 1)], float)
_TURN, _TILT = np.radians(24), np.radians(17)
_RULINGS = 10
_SHADE = 0.16
# A span of gaps under this is not magnified.
_LEAST_GAP = 1e-3


def project(joints: Floats) -> Floats:
    """Where distributions, along the last axis, fall on the page."""
    across = (np.cos(_TURN), -np.sin(_TURN), 0)
    up = (np.sin(_TURN) * np.sin(_TILT), np.cos(_TURN) * np.sin(_TILT), np.cos(_TILT))
    return joints @ _CORNERS @ np.array([across, up]).T


def dependence(joints: Floats) -> Floats:
    """P(a, b) − P(a)·P(b) for the last state: a quarter of the height above the surface."""
    return joints[..., 0] * joints[..., 3] - joints[..., 1] * joints[..., 2]


def draw(paths: Paths, style: Style) -> Sheet:
    figure = style.figure()
    solid, gap = figure.subplots(1, 2, width_ratios=(8, 5))
    states = [
        [shorten(variable.describe(code), 24) for variable, code in zip(paths.variables, codes, strict=True)]
        for codes in itertools.product(range(2), repeat=2)
    ]
    _tetrahedron(solid, states, style)
    _surface(solid, style)
    gap.axhline(0, color=style.soft, linewidth=5, alpha=2 * _SHADE)
    entries: list[tuple[Artist, str]] = [(Patch(color=style.soft, alpha=2 * _SHADE, linewidth=0), "independence")]
    if paths.data is not None:
        star: dict[str, Any] = {"marker": "*", "ms": 11, "ls": "", "color": style.ink, "mew": 0, "zorder": 5}
        entries.append((solid.plot(*project(paths.data), **star | {"ms": 8})[0], "data"))
        gap.plot(0, dependence(paths.data), **star)
    for number, (method, path) in enumerate(paths.by_method.items()):
        looks = style.series(number) | {"markevery": [-1]}
        # Solvers often share a way and an end, so each is drawn thinner than the one below it.
        nested = {"markersize": 5.5 - number, "linewidth": 2.4 - 0.45 * number, "mew": 0}
        solid.plot(*project(path.joints).T, **looks | nested)
        entries.append((gap.plot(path.steps, dependence(path.joints), **looks | {"markersize": 5})[0], method))
    entries += [(Patch(visible=False), f"{method} does not apply") for method in paths.refused]
    gap.set_xscale("symlog", linthresh=1, linscale=0.4)
    gap.set_xlim(-0.25, 1.6 * max(1, *(path.steps[-1] for path in paths.by_method.values())))
    gap.margins(y=0.1)
    if np.ptp(gap.get_ylim()) < _LEAST_GAP:
        gap.set_ylim(np.mean(gap.get_ylim()) + np.array([-1, 1]) * _LEAST_GAP)
    a, b = (style.caption(state, 0.22) for state in states[-1])
    style.dress(gap, title=f"P(a, b) − P(a) · P(b)\na: {a}\nb: {b}", x="step")
    style.legend(
        figure, entries, loc="outside lower center", ncols=6 if style.letters() > 85 and not paths.refused else 3
    )
    return style.finish(figure)


def _tetrahedron(axes: Axes, states: list[list[str]], style: Style) -> None:
    corners = project(np.eye(4))
    for start, end in itertools.combinations(corners, 2):
        axes.plot(*np.transpose([start, end]), color=style.soft, linewidth=0.9)
    for corner, state in zip(corners, states, strict=True):
        axes.plot(*corner, "o", color=style.ink, markersize=3)
        side = 1 if corner[0] > 0 else -1
        looks: dict[str, Any] = {"ha": "left" if side > 0 else "right", "fontsize": style.font_size - 1}
        axes.annotate("\n".join(state), corner, (5 * side, 0), textcoords="offset points", va="center", **looks)
    axes.margins(0.03, 0.04)
    axes.set_axis_off()


def _surface(axes: Axes, style: Style) -> None:
    """Each straight line on it holds one variable's distribution fixed."""
    shares = np.linspace(0, 1, _RULINGS + 1)
    marginals = np.stack([1 - shares, shares], axis=1)
    mesh = project(np.einsum("ia,jb->ijab", marginals, marginals).reshape(len(shares), len(shares), 4))
    cells = np.stack([mesh[:-1, :-1], mesh[1:, :-1], mesh[1:, 1:], mesh[:-1, 1:]], axis=2).reshape(-1, 4, 2)
    axes.add_collection(PolyCollection(list(cells), facecolor=style.soft, alpha=_SHADE, linewidth=0))
    axes.add_collection(LineCollection([*mesh, *mesh.swapaxes(0, 1)], color=style.soft, alpha=0.45, linewidth=0.4))
