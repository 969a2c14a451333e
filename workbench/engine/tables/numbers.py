"""The cells of a numeric variable: reading them, and their densities under its pieces."""

import contextlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import Floats
from workbench.engine.errors import warn
from workbench.engine.tables.frames import widened
from workbench.engine.tables.pieces import Pieces
from workbench.engine.tables.values import Value, plain


@dataclass(frozen=True, eq=False)
class Densities:
    """The log-density of each number under each piece, as an array that is worked out only when it is read."""

    variable: int
    pieces: Pieces
    numbers: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numbers), len(self.pieces)

    def __getitem__(self, rows: Any) -> "Densities":
        return replace(self, numbers=self.numbers[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        # Measurements repeat, and a gap gives every piece 1.
        positions, distinct = pd.factorize(self.numbers)
        return np.vstack([self.pieces.log_density(distinct), np.zeros(len(self.pieces))])[positions]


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
