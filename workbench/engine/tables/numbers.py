"""The cells of a numeric variable: reading them, and their densities under its pieces."""

import contextlib
import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import Floats
from workbench.engine.errors import warn
from workbench.engine.tables.frames import widened
from workbench.engine.tables.pieces import Pieces
from workbench.engine.tables.values import Value, plain

# The densities that a column may keep: 8 MB.
_MOST_KEPT = 2**20


@dataclass(frozen=True, eq=False)
class Densities:
    """The log-density of each number under each piece, as an array that is worked out only when it is read."""

    variable: int
    pieces: Pieces
    numbers: Floats
    # The whole column, if these are some of its rows.
    source: "Densities | None" = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numbers), len(self.pieces)

    def __getitem__(self, rows: Any) -> "Densities":
        return replace(self, numbers=self.numbers[rows], source=self.source or self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        if kept := (self.source or self)._kept:
            distinct, logs = kept
            return logs[np.searchsorted(distinct, self.numbers)]
        return self._at(self.numbers)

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


def _number(cell: Any) -> float:
    """Infinite for what is no number."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        return float(cell)
    return np.inf
