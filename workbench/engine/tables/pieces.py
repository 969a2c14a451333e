"""The values of a numeric variable. Each is a piece: a density that integrates to 1."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from workbench.engine.arrays import MISSING, Flags, Floats, Ints
from workbench.engine.errors import LimitError, WorkbenchError
from workbench.engine.tables.shapes import SHAPES, Shape

KINDS = ("interval", "point", *SHAPES)
_LARGEST = float(np.finfo(float).max)
# A whole-number mean is summed over this many numbers either side of the bend. Beyond them the density is smooth.
_SUMMED = 256
# In standard deviations. Further out, rounding swamps the ratios of Gaussians' densities, and sooner of their masses.
_FARTHEST_NUMBER, _FARTHEST_RANGE = 1e12, 1e6


class Span(NamedTuple):
    """A range of numbers, and whether each end is part of it."""

    low: float = -math.inf
    high: float = math.inf
    with_low: bool = True
    with_high: bool = False

    def holds(self, numbers: Any) -> Any:
        above = numbers >= self.low if self.with_low else numbers > self.low
        return above & (numbers <= self.high if self.with_high else numbers < self.high)

    def whole(self) -> Span:
        """From its first whole number up to the one after its last."""
        low = np.ceil(self.low) if self.with_low else np.floor(self.low) + 1
        return Span(float(low), float(np.floor(self.high) + 1 if self.with_high else np.ceil(self.high)))


EVERYWHERE = Span()


@dataclasses.dataclass(frozen=True)
class Piece:
    """An interval is uniform from `low` up to `high`. A normal or a tail is its shape, scaled, and cut to that range.

    A whole piece rounds what it draws down. A point has `low == high`; a whole one is an interval of width 1.
    """

    kind: str
    low: float = -math.inf
    high: float = math.inf
    centre: float = 0.0
    scale: float = 1.0
    whole: bool = False

    def __post_init__(self) -> None:
        for name in ("low", "high", "centre", "scale"):
            object.__setattr__(self, name, float(getattr(self, name)) + 0.0)
        low, high = self.low, self.high
        if self.kind == "point":
            valid = low == high and math.isfinite(low) and not self.whole
        elif self.kind == "interval":
            valid = 0 < high - low < math.inf
        else:
            valid = self.kind in SHAPES and low < high and math.isfinite(self.centre) and 0 < self.scale < math.inf
        if not valid or (self.whole and any(math.isfinite(end) and end % 1 for end in (low, high))):
            raise WorkbenchError(
                f"There is no {'whole ' * self.whole}{self.kind} from {low:g} to {high:g}"
                + (f" with centre {self.centre:g} and scale {self.scale:g}." if self.kind in SHAPES else ".")
            )

    @staticmethod
    def interval(low: float, high: float, whole: bool = False) -> Piece:
        return Piece("interval", low, high, whole=whole)

    @staticmethod
    def point(at: float, whole: bool = False) -> Piece:
        return Piece.interval(at, at + 1, whole) if whole else Piece("point", at, at)

    @staticmethod
    def normal(mean: float, deviation: float, whole: bool = False) -> Piece:
        """A whole one is rounded to the nearest, which is rounding down from half a unit higher."""
        return Piece("normal", centre=mean + 0.5 * whole, scale=deviation, whole=whole)

    @staticmethod
    def tail(edge: float, extreme: float, whole: bool = False) -> Piece:
        """An open-ended interval: flat from the edge up or down to the extreme, with 2% of its mass beyond that."""
        low, high = (edge, math.inf) if extreme > edge else (-math.inf, edge)
        return Piece("tail", low, high, edge, abs(extreme - edge) / SHAPES["tail"].shoulder, whole)

    def __str__(self) -> str:
        low, high = _spelt(self.low), _spelt(self.high - self.whole)
        if self.high - self.low == self.whole:
            where = low
        elif self.low == -math.inf:
            where = "" if self.high == math.inf else f"< {_spelt(self.high)}"
        else:
            where = f"≥ {low}" if self.high == math.inf else f"[{low}, {high}{']' if self.whole else ')'}"
        if self.kind == "normal":
            return f"N({self.centre - 0.5 * self.whole:.6g}, {self.scale:.6g}) {where}".strip()
        return where or f"around {_spelt(self.centre)}"


def _spelt(number: float) -> str:
    # An edge may lie one float above its threshold, which for 0 would show.
    return "0" if number == math.ulp(0.0) else f"{number:.15g}"


class Pieces(tuple[Any, ...]):
    """Some pieces, with what can be asked of all at once. Results have one entry for each, in order."""

    def __new__(cls, pieces: Iterable[Piece] = ()) -> Pieces:
        made = super().__new__(cls, pieces)
        if len({piece.whole for piece in made}) > 1:
            raise WorkbenchError("A variable's pieces must be all whole, or none.")
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return Pieces, (tuple(self),)

    @staticmethod
    def between(edges: Iterable[float], points: Iterable[float] = (), whole: bool = False) -> Pieces:
        """Intervals between rising edges, of which the last is included, and points. All are in order of position."""
        cuts, spikes = list(edges), [Piece.point(at, whole) for at in points]
        if whole and cuts:
            cuts[-1] += 1
            inside = (end for spike in spikes for end in (spike.low, spike.high) if cuts[0] < end < cuts[-1])
            cuts = sorted({*cuts, *inside})
        intervals = [Piece.interval(low, high, whole) for low, high in itertools.pairwise(cuts)]
        return Pieces(sorted({*spikes, *intervals}, key=lambda piece: (piece.low, piece.high)))

    @property
    def whole(self) -> bool:
        return bool(self) and self[0].whole

    @functools.cached_property
    def _table(self) -> Floats:
        rows = [(KINDS.index(piece.kind), piece.low, piece.high, piece.centre, piece.scale) for piece in self]
        return np.array(rows, float).reshape(-1, 5).T.copy()

    @property
    def lows(self) -> Floats:
        return self._table[1]

    @property
    def highs(self) -> Floats:
        return self._table[2]

    @functools.cached_property
    def is_point(self) -> Flags:
        return self.lows == self.highs

    @functools.cached_property
    def _ranges(self) -> Ints:
        """The pieces that are not points, from left to right."""
        return np.flatnonzero(~self.is_point)[np.argsort(self.lows[~self.is_point], kind="stable")]

    @functools.cached_property
    def disjoint(self) -> bool:
        """Whether a number tells which piece it came from."""
        return bool((self.highs[self._ranges][:-1] <= self.lows[self._ranges][1:]).all())

    @functools.cached_property
    def _ends(self) -> Floats:
        """Where each piece stops. As in a histogram, an interval includes its top unless another range begins there."""
        closed = (self._table[0] == 0) & ~np.isin(self.highs, self.lows[self._ranges]) & (not self.whole)
        return np.where(closed | self.is_point, np.nextafter(self.highs, np.inf), self.highs)

    def locate(self, numbers: Any) -> Ints:
        """Among disjoint pieces, the one that holds each number. It is MISSING if none does, and for NaN."""
        numbers = np.asarray(numbers, float)
        found = np.full(numbers.shape, MISSING)
        points = np.flatnonzero(self.is_point)
        for members in (self._ranges, points[np.argsort(self.lows[points])]):
            if len(members):
                nearest = members[np.maximum(np.searchsorted(self.lows[members], numbers, "right") - 1, 0)]
                found = np.where(self._holds(numbers, nearest), nearest, found)
        return found

    def refuse_remote(self, name: str, low: Any, high: Any) -> None:
        """For evidence that a number is from `low` to `high`, which may be arrays. Only Gaussians reach too far."""
        kind, lows, highs, centre, scale = self._table
        with np.errstate(over="ignore"):
            most = _FARTHEST_NUMBER if np.array_equal(low, high, equal_nan=True) else _FARTHEST_RANGE
            reach = np.where(kind == KINDS.index("normal"), most * scale, np.inf)
            first, last = np.maximum(lows, centre - reach).min(), np.minimum(highs, centre + reach).max()
        remote = np.append(
            np.extract((last < low) & (low < highs.max()), low), np.extract((lows.min() < high) & (high < first), high)
        )
        if len(remote):
            raise LimitError(
                f"For {name!r}, {remote[0]:g} is over {most:g} standard deviations from every Gaussian. It is "
                "possible, but too improbable to compute with. Check its units, or give a nearer number."
            )

    def _holds(self, numbers: Floats, codes: Ints) -> Flags:
        possible = np.isfinite(numbers) & (numbers == np.floor(numbers) if self.whole else True)
        return possible & (self.lows[codes] <= numbers) & (numbers < self._ends[codes])

    def log_density(self, numbers: Any) -> Floats:
        """As numbers by pieces."""
        numbers, (kind, low, high, centre, scale) = np.asarray(numbers, float)[..., None], self._table
        others = np.flatnonzero((kind != KINDS.index("normal")) | (high < np.inf) | self.whole)
        if len(others) == len(self):
            return self.log_density_in(numbers, others)
        # A mixture has thousands of Gaussians, which need few of the general checks.
        with np.errstate(all="ignore"):
            found = SHAPES["normal"].log_density((numbers - centre) / scale) - (np.log(scale) + self._log_totals)
        found[numbers < low] = -np.inf
        found[(np.isnan(numbers) | np.isin(numbers, low[self.is_point]))[..., 0]] = -np.inf
        if len(others):
            found[..., others] = self.log_density_in(numbers, others)
        return found

    def log_density_in(self, numbers: Any, codes: Any) -> Floats:
        """At each number, under the piece beside it. It is a mass for a whole number, and at a point.

        A mass and a density cannot be compared, so at a number that is a point only that piece counts.
        """
        numbers, codes = np.asarray(numbers, float), np.asarray(codes)
        with np.errstate(all="ignore"):
            found = self._log_area(codes, numbers, numbers + 1, 1.0) if self.whole else self._log_height(codes, numbers)
            at_a_point = np.isin(numbers, self.lows[self.is_point])
            possible = self._holds(numbers, codes) & (self.is_point[codes] | ~at_a_point)
            return np.where(possible, found - self._log_totals[codes], -np.inf)

    def _shapes(self, codes: Ints, *numbers: Any) -> Iterator[tuple[Shape, Flags, Floats, Floats, list[Floats]]]:
        """For each shape: where it applies, its centres and scales, and the numbers in its own units."""
        kind, _, _, centre, scale = self._table
        codes, *spread = np.broadcast_arrays(codes, *numbers)
        for name, shape in SHAPES.items():
            if (own := kind == KINDS.index(name)).any():
                here = own[codes]
                middle, unit, given = centre[codes[here]], scale[codes[here]], [each[here] for each in spread]
                yield shape, here, middle, unit, [_standardised(each, middle, unit) for each in given]

    def _log_height(self, codes: Ints, numbers: Floats) -> Floats:
        """A piece's density before it is scaled to integrate to 1 over its range."""
        found = np.zeros(np.broadcast(codes, numbers).shape)
        for shape, here, _, scale, (z,) in self._shapes(codes, numbers):
            found[here] = shape.log_density(z) - np.log(scale)
        return found

    def _log_area(self, codes: Ints, low: Floats, high: Floats, width: Any) -> Floats:
        """The integral of that height."""
        width = np.broadcast_to(width, np.broadcast(codes, low).shape)
        found = np.array(np.log(width))
        for shape, here, _, scale, (start, end) in self._shapes(codes, low, high):
            found[here] = shape.log_mass(start, end, width[here] / scale)
        return found

    @functools.cached_property
    def _log_totals(self) -> Floats:
        with np.errstate(all="ignore"):
            areas = self._log_area(np.arange(len(self)), self.lows, self.highs, self.highs - self.lows)
        return np.where(self.is_point, 0.0, areas)

    def _within(self, span: Span) -> tuple[Floats, Floats, Flags]:
        """Each piece's range inside the span, and whether there is any. If not, the range is its own."""
        span = span.whole() if self.whole else span
        low, high = np.maximum(self.lows, span.low), np.minimum(self.highs, span.high)
        some = np.where(self.is_point, span.holds(self.lows), low < high)
        return np.where(some, low, self.lows), np.where(some, high, self.highs), some

    def log_mass(self, span: Span) -> Floats:
        low, high, some = self._within(span)
        with np.errstate(all="ignore"):
            shares = self._log_area(np.arange(len(self)), low, high, high - low) - self._log_totals
        return np.where(some, np.where(self.is_point, 0.0, np.minimum(shares, 0.0)), -np.inf)

    def mass(self, span: Span) -> Floats:
        """The probability that each piece draws a number in the span."""
        low, high, some = self._within(span)
        flat = some & (self._table[0] == 0)
        return np.divide(high - low, self.highs - self.lows, out=np.exp(self.log_mass(span)), where=flat)

    def means(self, span: Span = EVERYWHERE) -> Floats:
        """Each piece's mean given that it falls in the span. One that cannot has its plain mean."""
        low, high, _ = self._within(span)
        with np.errstate(all="ignore"):
            found = low / 2 + high / 2 - 0.5 * self.whole
            for shape, here, centre, scale, (start, end) in self._shapes(np.arange(len(self)), low, high):
                found[here] = centre + scale * shape.mean(start, end)
                if self.whole:
                    found[here] = self._whole_means(shape, np.flatnonzero(here), low[here], high[here])
        return np.clip(found, low, high - self.whole)

    def _whole_means(self, shape: Shape, codes: Ints, low: Floats, high: Floats) -> Floats:
        """A sum where the shape bends. Each side is an integral, less the fractions lost (by Euler and Maclaurin)."""
        centre, scale = self._table[3:, codes]
        bend = centre + np.where(high > centre, scale, -scale) * shape.shoulder
        peak, total = np.clip(np.floor(bend), low, high - 1), self._log_area(codes, low, high, high - low)
        numbers = peak + np.arange(-_SUMMED, _SUMMED)[:, None]
        shares = np.exp(self._log_area(codes, numbers, numbers + 1, 1.0) - total)
        offset = np.where((low <= numbers) & (numbers < high), shares * (numbers - peak), 0.0).sum(axis=0)
        for start, end in ((low, peak - _SUMMED), (peak + _SUMMED, high)):
            share = np.exp(self._log_area(codes, start, end, end - start) - total)
            mean = centre - peak + scale * shape.mean((start - centre) / scale, (end - centre) / scale)
            rise = np.exp(self._log_height(codes, end) - total) - np.exp(self._log_height(codes, start) - total)
            offset += np.where((start < end) & (share > 0), share * (mean - 0.5) - rise / 12, 0.0)
        return peak + offset

    @functools.cached_property
    def modes(self) -> Floats:
        """A number at which each piece is highest: the middle of any flat top. It is no end, and no other's point."""
        kind, low, high, centre, scale = self._table
        with np.errstate(all="ignore"):
            reach = (
                scale
                * np.array([SHAPES[name].shoulder if name in SHAPES else np.inf for name in KINDS])[kind.astype(int)]
            )
            left, right = np.clip(
                [centre - reach, centre + reach], np.maximum(low, -_LARGEST), np.minimum(high, _LARGEST)
            )
        if self.whole:
            return np.clip(np.floor(left / 2 + right / 2), low, high - 1)
        points = low[self.is_point]
        found = np.where(np.isin(left / 2 + right / 2, points), 0.75 * left + 0.25 * right, left / 2 + right / 2)
        found = np.clip(found, np.nextafter(low, high), np.nextafter(high, low))
        return np.where(self.is_point, low, np.where(np.isin(found, points), np.nextafter(found, high), found))

    @functools.cached_property
    def entropies(self) -> Floats:
        """Minus the mean of each piece's `log_density`. It is NaN for a rounded shape, which has no closed form."""
        with np.errstate(all="ignore"):
            found = np.where(self.is_point, 0.0, np.log(self.highs - self.lows))
            for shape, here, _, scale, (start, end) in self._shapes(np.arange(len(self)), self.lows, self.highs):
                found[here] = np.nan if self.whole else shape.entropy(start, end) + np.log(scale)
        return found

    def draw(self, codes: Any, random: np.random.Generator, span: Span = EVERYWHERE) -> Floats:
        """A number from each listed piece, inside the span."""
        codes = np.asarray(codes)
        low, high = (ends[codes] for ends in self._within(span)[:2])
        uniform = random.uniform(2.0**-54, 1.0, codes.shape)
        with np.errstate(all="ignore"):
            found = low + uniform * (high - low)
            for shape, here, centre, scale, (start, end) in self._shapes(codes, low, high):
                found[here] = centre + scale * shape.draw(start, end, uniform[here])
        found = np.clip(found, np.maximum(low, -_LARGEST), np.nextafter(high, low))
        return np.floor(found) if self.whole else found

    def cut(self, span: Span) -> list[Piece | None]:
        """Each piece given that it falls in the span, or None if it cannot."""
        low, high, _ = self._within(span)
        parts = zip(self, low.tolist(), high.tolist(), self.log_mass(span) > -np.inf, strict=True)
        return [dataclasses.replace(piece, low=low, high=high) if some else None for piece, low, high, some in parts]


def _standardised(numbers: Floats, centre: Floats, scale: Floats) -> Floats:
    """A finite number stays finite, however far out it is."""
    return np.where(np.isfinite(numbers), np.clip((numbers - centre) / scale, -_LARGEST, _LARGEST), numbers)
