"""The small picture of a numeric leaf's density."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from workbench.engine.arrays import Flags, Floats, Ints
from workbench.engine.tables.pieces import Pieces, Span
from workbench.engine.tables.shapes import SHAPES
from workbench.views.graph import CURVE_HEIGHT, CURVE_WIDTH, Density
from workbench.views.labels import number_label

_COLUMNS = 76
_DEVIATIONS = 3.0


class _Axis(NamedTuple):
    """The same for all of a variable's leaves, so that they can be compared."""

    low: float
    high: float
    # From 0 to 1.
    edges: Floats
    # As columns by pieces. A piece that is drawn as a stem has none.
    heights: Floats
    is_stem: Flags
    means: Floats


@functools.lru_cache(maxsize=64)
def _axis(pieces: Pieces) -> _Axis:
    low, high = _range(pieces)
    shares = np.linspace(0, 1, _COLUMNS + 1)
    edges = low * (1 - shares) + high * shares
    # A column across the end of an interval would show as a step of its own, so the nearest edge moves there.
    ends = np.concatenate([pieces.lows[~pieces.is_point], pieces.highs[~pieces.is_point]])
    ends = ends[(low < ends) & (ends < high)]
    edges[np.rint(_places(ends, low, high) * _COLUMNS).astype(int).clip(1, _COLUMNS - 1)] = ends
    edges = edges.round() if pieces.whole else edges
    places, distinct = np.unique(_places(edges, low, high).round(9), return_index=True)
    masses = np.array([pieces.mass(Span(*column)) for column in itertools.pairwise(edges[distinct])])
    # In a wide range, a common whole number would flatten the rest of the curve.
    reach = np.array(
        [piece.scale * SHAPES["tail"].shoulder if piece.kind == "tail" else piece.high - piece.low for piece in pieces]
    )
    is_stem = pieces.is_point | (reach <= 1) & (pieces.whole and high - low > 2 * max(_COLUMNS, len(pieces)))
    return _Axis(low, high, places, np.where(is_stem, 0, masses) / np.diff(places)[:, None], is_stem, pieces.means())


def _places(numbers: Floats, low: float, high: float) -> Floats:
    unit = max(abs(low), abs(high))
    return (numbers / unit - low / unit) / (high / unit - low / unit)


def _range(pieces: Pieces) -> tuple[float, float]:
    """A tail is shown as far as its mean."""
    means = pieces.means()
    reach = np.array([_DEVIATIONS * piece.scale if piece.kind == "normal" else 0.0 for piece in pieces])
    low = float(np.where(np.isfinite(pieces.lows), pieces.lows, means - reach).min())
    high = float(np.where(np.isfinite(pieces.highs), pieces.highs, means + reach + pieces.whole).max())
    if pieces.whole:
        low, high = round(low), round(high)
    spare = 0.0 if high - low > 1e-12 * max(abs(low), 1e-290) else max(1.0, abs(low) / 2)
    return low - spare, high + spare


def density_of(pieces: Pieces, codes: Ints, weights: Floats) -> Density:
    """The curve fills the height. A point is a stem, on which the full height is a probability of 1."""
    axis = _axis(pieces)
    shares = np.bincount(codes, weights, len(pieces)) / (weights.sum() or 1.0)
    heights = axis.heights @ shares
    heights /= heights.max() or 1.0
    if all(pieces[code].kind == "normal" for code in codes) and not pieces.whole:
        xs, ys = axis.edges[:-1] / 2 + axis.edges[1:] / 2, heights
    else:
        xs, ys = np.repeat(axis.edges, 2)[1:-1], np.repeat(heights, 2)
    outline = [(0.0, 0.0), *zip(xs, ys, strict=True), (1.0, 0.0)]
    spikes = np.flatnonzero(axis.is_stem & (shares > 0))
    spikes = spikes[np.argsort(-shares[spikes])[:_COLUMNS]]
    stems = zip(_places(axis.means[spikes], axis.low, axis.high), shares[spikes], strict=True)
    curve, tops = (
        [(round(float(x) * CURVE_WIDTH, 1), round(float(y) * CURVE_HEIGHT, 1)) for x, y in points]
        for points in (outline, stems)
    )
    # A level stretch needs only its ends.
    last = len(curve) - 1
    curve = [at for k, at in enumerate(curve) if k in (0, last) or not curve[k - 1][1] == at[1] == curve[k + 1][1]]
    return Density(tuple(curve), tuple(tops), (number_label(axis.low), number_label(axis.high - pieces.whole)))
