"""What two quantities can reach in a structure, inside what they can in a full table."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from workbench.engine.training.regions import Area, Region
from workbench.views.plots.sheet import Sheet
from workbench.views.plots.style import Style

_LEGEND_SHARE = 0.44


def draw(region: Region, style: Style) -> Sheet:
    figure = style.figure()
    axes, key = figure.subplots(1, 2, width_ratios=(1 - _LEGEND_SHARE, _LEGEND_SHARE))
    entries: list[tuple[Artist, str]] = []
    blue, red = style.colours[:2]

    def shade(area: Area | None, colour: str, strength: float, width: float, label: str) -> None:
        """In a tint that is not translucent, so that patches show no seams. Their edges make a curve visible."""
        if area is None:
            return
        tint = tuple(strength * np.array(to_rgb(colour)) + (1 - strength) * np.array(to_rgb(style.paper)))
        looks: dict[str, Any] = {"color": tint, "linewidth": width, "joinstyle": "round", "capstyle": "round"}
        axes.add_collection(PolyCollection(list(area.patches), **looks))
        if area and np.ptp(area.patches, axis=(0, 1)).max() < 1e-4:
            axes.plot(*area.patches[0, 0], "o", color=tint, markersize=2 * width + 2)
        label += " (rough)" * area.rough
        entries.append((Patch(color=tint if area else "none", linewidth=0), label if area else f"{label}: none found"))

    shade(region.table, style.soft, 0.22, 3, "a full table")
    shade(region.structure, blue, 0.5, 3, "this structure")
    under = "the constraints" if len(region.constraints) > 1 else "the constraint"
    shade(region.table_constrained, red, 0.4, 1.6, f"a full table, under {under}")
    shade(region.constrained, red, 1, 1.6, f"this structure, under {under}")
    if region.data is not None:
        star = Line2D(
            [region.data[0]], [region.data[1]], marker="*", ms=12, ls="", color=style.ink, mec=style.paper, mew=0.5
        )
        entries.append((axes.add_line(star), "the data"))
    axes.autoscale_view()
    for low, high, widen in ((*axes.get_xlim(), axes.set_xlim), (*axes.get_ylim(), axes.set_ylim)):
        if high - low < 1e-6 * max(1, abs(high)):
            widen(low - 0.05, high + 0.05)
    up = style.caption(region.y, 0.9 * style.height / style.width)
    # A name too long for the side goes above.
    fits = not up.endswith(("…", "..."))
    title, side = ("", up) if fits else (f"↑ {style.caption(region.y, 0.55)}", "")
    style.dress(axes, title=title, x=style.caption(region.x, 0.55), y=side)
    listed = [style.caption(text, 0.33) for text in region.constraints[:3]]
    listed += [f"and {len(region.constraints) - 3} more"] * (len(region.constraints) > 3)
    at = len(entries) - (region.data is not None)
    entries[at:at] = [(Patch(visible=False), text) for text in listed]
    key.set_axis_off()
    style.legend(key, entries, loc="center left")
    return style.finish(figure)


def frame_of(figure: Sheet) -> dict[str, list[float]]:
    """Once it is drawn, the values at the figure's left and right edges, and at its bottom and top."""
    corners = figure.axes[0].transData.inverted().transform(figure.bbox.corners()[[0, 3]])
    return {"x": corners[:, 0].tolist(), "y": corners[:, 1].tolist()}
