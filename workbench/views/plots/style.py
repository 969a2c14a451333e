"""The look of every figure. It is set on each figure, never in `rcParams`, which all threads share."""

import colorsys
import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib import font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure, SubFigure
from matplotlib.text import Text

from workbench.engine.errors import shorten
from workbench.views.plots.sheet import Sheet

# Okabe and Ito's colours, without their yellow, which is faint on white.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
# Smaller violations are rounding, and are drawn at this value.
FLOOR = 1e-12

_DASHES = ("-", (0, (5, 2)), (0, (1, 1.3)), (0, (6, 1.5, 1, 1.5)))
_MARKERS = "osD^vPX"
_GOLDEN_ANGLE = 137.5
_FALLBACK_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Hiragino Sans", "Microsoft YaHei", "Arial Unicode MS")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Style:
    """Sizes are in inches and type in points. The default spans a paper's page."""

    width: float = 7.0
    height: float = 3.0
    font_size: float = 8.5
    paper: str = "#ffffff"
    ink: str = "#1f1f1f"
    soft: str = "#666666"
    faint: str = "#e6e6e6"
    colours: tuple[str, ...] = (BLUE, VERMILION, GREEN, PURPLE, ORANGE)

    def figure(self, *, width: float | None = None, height: float | None = None) -> Sheet:
        size = (width or self.width, height or self.height)
        return Sheet(figsize=size, dpi=200, layout="constrained", facecolor=self.paper)

    def series(self, number: int) -> dict[str, Any]:
        """A line's looks. No two numbers share both colour and dashes.

        When the palette's have been paired in every way, hues go round the wheel and dashes grow.
        """
        colour: Any = self.colours[number % len(self.colours)]
        dashes: Any = _DASHES[number % len(_DASHES)]
        if lap := number // math.lcm(len(self.colours), len(_DASHES)):
            colour = colorsys.hls_to_rgb(number * _GOLDEN_ANGLE / 360 % 1, 0.48, 0.6)
            dashes = (0, (1.5 + lap, 0.7 * (1 + number % len(_DASHES))))
        return {
            "color": colour,
            "linestyle": dashes,
            "marker": _MARKERS[number % len(_MARKERS)],
            "markersize": 4,
            "linewidth": 1.4,
        }

    def dress(self, axes: Axes, *, title: str = "", x: str = "", y: str = "") -> None:
        axes.set(xlabel=x, ylabel=y, facecolor="none", axisbelow=True)
        axes.set_title(title, loc="left", pad=4)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set(color=self.soft, linewidth=0.6)
        axes.grid(color=self.faint, linewidth=0.6)
        axes.tick_params(color=self.soft, labelcolor=self.ink, labelsize=self.font_size - 1, width=0.6, length=2.5)
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(axis.get_major_formatter(), ticker.ScalarFormatter):
                axis.set_major_formatter(ticker.ScalarFormatter(useOffset=False, useMathText=False, usetex=False))
            elif axis.get_scale() != "linear":
                _plain_powers(axis)

    def legend(self, owner: Axes | Figure | SubFigure, entries: Iterable[tuple[Artist, str]], **placement: Any) -> None:
        handles, labels = zip(*entries, strict=True)
        spacing: dict[str, Any] = {"borderaxespad": 0.2, "borderpad": 0.2, "columnspacing": 1.4, "handletextpad": 0.5}
        legend = owner.legend(
            handles, ["-"] * len(labels), frameon=False, fontsize=self.font_size, **spacing, **placement
        )
        # Given directly, a label that starts with an underscore would be dropped.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)

    def columns(self, labels: Sequence[str]) -> int:
        """How many columns of these labels a legend as wide as the figure can hold."""
        return max(1, min(len(labels), self.letters() // (max(map(len, labels)) + 7)))

    def letters(self, share: float = 1.0) -> int:
        """About how many letters fit in a share of the width."""
        return int(share * self.width * 72 / (0.58 * self.font_size))

    def caption(self, text: str, share: float = 0.9) -> str:
        """A user's text on one line that fits."""
        return shorten(" ".join(text.replace(" _|_ ", " ⊥ ").split()), self.letters(share))

    def finish(self, figure: Sheet) -> Sheet:
        """Set the type. Call this last: it is also what keeps a name such as `$x$` from being read as mathematics."""
        for text in figure.findobj(Text):
            text.set(parse_math=False, usetex=False, fontfamily=_fonts(), color=self.ink)
            text.set_fontsize(min(float(text.get_fontsize()), self.font_size))
        return figure


PAPER = Style()
DARK = Style(
    paper="#212121", ink="#eeeeee", soft="#aaaaaa", faint="#3a3a3a", colours=(SKY, ORANGE, GREEN, PURPLE, VERMILION)
)


@functools.cache
def _fonts() -> list[str]:
    """Matplotlib's own font, so that figures are the same everywhere, then any installed for other scripts."""
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed)]


def _plain_powers(axis: Axis) -> None:
    """Matplotlib writes powers of ten in mathtext, whose one parser is not safe to share between threads."""

    def label(value: float, _position: int) -> str:
        power = math.log10(value) if value > 0 else 0.0
        if -3 < power < 4 or not math.isclose(power, round(power)):
            return f"{value:g}"
        return "10" + str(round(power)).translate(_SUPERSCRIPTS)

    if axis.get_scale() == "log":
        axis.set_major_locator(ticker.LogLocator(numticks=7))
    axis.set_major_formatter(ticker.FuncFormatter(label))
    axis.set_minor_locator(ticker.NullLocator())
