"""The cells of a numeric variable: reading them, and their densities under its pieces."""

import contextlib
import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Floats, Ints
from workbench.engine.errors import warn
from workbench.engine.tables.frames import widened
from workbench.engine.tables.pieces import Pieces, Span
from workbench.engine.tables.ranges import span_in
from workbench.engine.tables.values import Value, plain

# The densities that a column may keep: 8 MB.
_MOST_KEPT = 2**20


@dataclass(frozen=True, eq=False)
class Densities:
    """The log-density of each number under each piece, as an array that is worked out only when it is read.

    A cell may be a range instead, whose log-probability it then holds.
    """

    variable: int
    pieces: Pieces
    numbers: Floats
    # The whole column, if these are some of its rows.
    source: "Densities | None" = None
    # The ranges that the column names, and each row's place among them or MISSING. Such a row's number is NaN.
    spans: tuple[Span, ...] = ()
    places: Ints | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numbers), len(self.pieces)

    def __getitem__(self, rows: Any) -> "Densities":
        places = None if self.places is None else self.places[rows]
        return replace(self, numbers=self.numbers[rows], source=self.source or self, places=places)

    @property
    def cells(self) -> Floats:
        """A row of figures for each cell, equal where the cells are."""
        return np.column_stack([self.numbers] if self.places is None else [self.numbers, self.places])

    def with_gaps(self, count: int) -> "Densities":
        places = None if self.places is None else np.append(self.places, np.full(count, MISSING))
        return replace(self, numbers=np.append(self.numbers, np.full(count, np.nan)), places=places)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        whole = self.source or self
        logs = kept[1][np.searchsorted(kept[0], self.numbers)] if (kept := whole._kept) else self._at(self.numbers)
        return logs if self.places is None else logs + whole._masses[self.places]

    @functools.cached_property
    def _masses(self) -> Floats:
        return np.array([*map(self.pieces.log_mass, self.spans), np.zeros(len(self.pieces))])

    @functools.cached_property
    def _kept(self) -> tuple[Floats, Floats] | None:
        """Measurements repeat. If they do so enough, each is worked out once, for all blocks and steps."""
        distinct = np.unique(np.append(self.numbers, np.nan))
        return (distinct, self._at(distinct)) if len(distinct) * len(self.pieces) <= _MOST_KEPT else None

    def _at(self, numbers: Floats) -> Floats:
        logs = self.pieces.log_density(numbers)
        logs[np.isnan(numbers)] = 0.0
        return logs


def numbers_in(column: pd.Series, pieces: Pieces) -> tuple[Floats, list[Value]]:
    """Its numbers, with NaN for gaps, and the cells that are no finite number. Those are NaN too."""
    if column.dtype.kind in "biuf":
        numbers = widened(column).to_numpy(float, na_value=np.nan)
    else:
        numbers = np.array(
            [_number(cell) for cell in widened(column).astype(object).mask(column.isna(), np.nan)], float
        )
    strays: list[Value] = []
    if (stray := np.isinf(numbers)).any():
        strays, numbers = list(dict.fromkeys(map(plain, column[stray]))), np.where(stray, np.nan, numbers)
    if pieces.whole and (fractional := numbers > np.floor(numbers)).any():
        warn(
            f"{column.name!r} takes whole numbers, so cells such as {numbers[fractional][0]:g} were read as the "
            f"nearest one: {fractional.sum():,} in all."
        )
        numbers = np.where(fractional, np.floor(numbers + 0.5), numbers)
    return numbers, strays


def ranges_in(column: pd.Series, strays: list[Value]) -> tuple[dict[Value, Span], Ints | None]:
    """Those of some stray cells that name a range, such as `up to 23.5`, and each row's place among them."""
    spans = {cell: span for cell in strays if (span := span_in(cell)) and np.inf not in (span.low, -span.high)}
    if not spans:
        return spans, None
    positions, cells = pd.factorize(column)
    places = {cell: place for place, cell in enumerate(spans)}
    return spans, np.array([*(places.get(plain(cell), MISSING) for cell in cells), MISSING])[positions]


def _number(cell: Any) -> float:
    """Infinite for what is no number."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        return float(cell)
    return np.inf
