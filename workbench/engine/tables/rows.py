"""Weighted rows of codes: what trainers and learners work on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import Codes, Floats, Ints
from workbench.engine.errors import WorkbenchError, listing, suggestion
from workbench.engine.tables.encoding import Table, as_frame, encode
from workbench.engine.tables.values import Domains

# One number per row, or the name of the column that holds them.
RowWeights = Any


@dataclass(frozen=True)
class Rows:
    codes: Codes
    weights: Floats

    @staticmethod
    def from_table(table: Table, domains: Domains, weights: RowWeights = None) -> "Rows":
        frame, row_weights = split_weights(as_frame(table, list(domains)), weights)
        return Rows(encode(frame, domains), row_weights).merged()

    @property
    def total(self) -> float:
        return float(self.weights.sum())

    def __len__(self) -> int:
        return len(self.weights)

    def select(self, which: Any) -> "Rows":
        return Rows(self.codes[which], self.weights[which])

    def merged(self) -> "Rows":
        """Equal rows as one, with their weights added. Rows of weight zero go."""
        distinct, positions = distinct_rows(self.codes)
        weights = np.bincount(positions, self.weights, len(distinct)).astype(float)
        return Rows(distinct, weights).select(weights > 0)


def distinct_rows(codes: Codes) -> tuple[Codes, Ints]:
    """The distinct rows in sorted order, and where each given row is among them."""
    if codes.size == 0:
        return codes[:1], np.zeros(len(codes), np.int64)
    keys = np.ascontiguousarray(codes).view(np.dtype((np.void, codes.shape[1] * codes.itemsize))).ravel()
    _, first, positions = np.unique(keys, return_index=True, return_inverse=True)
    return codes[first], positions


def split_weights(frame: pd.DataFrame, weights: RowWeights) -> tuple[pd.DataFrame, Floats]:
    """The table without any column of weights, and a checked weight for each row."""
    if len(frame) == 0:
        raise WorkbenchError("The table has no rows. Give it at least one.")
    if weights is None:
        return frame, np.ones(len(frame))
    if isinstance(weights, str):
        if weights not in frame.columns:
            raise WorkbenchError(
                f"There is no column {weights!r} to take weights from; "
                f"the columns are {listing(frame.columns)}.{suggestion(weights, frame.columns)}"
            )
        frame, weights = frame.drop(columns=weights), frame[weights]
    try:
        numbers = np.array(weights, dtype=float)
    except (TypeError, ValueError):
        raise WorkbenchError("The row weights are not all numbers. Give one number per row.") from None
    if numbers.shape != (len(frame),):
        raise WorkbenchError(f"There are {numbers.size:,} weights for {len(frame):,} rows. Give one per row.")
    bad = np.flatnonzero(~np.isfinite(numbers) | (numbers < 0))
    if len(bad):
        raise WorkbenchError(f"Row {bad[0] + 1} has weight {numbers[bad[0]]}; weights are finite and 0 or more.")
    if not numbers.any():
        raise WorkbenchError("Every row has weight zero. Give some row a positive weight.")
    return frame, numbers
