"""Weighted rows of codes: what trainers and learners work on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import Codes, Floats, Ints
from workbench.engine.errors import WorkbenchError, listing, suggestion
from workbench.engine.tables.encoding import Table, as_frame, read_cells
from workbench.engine.tables.numbers import Densities
from workbench.engine.tables.values import Domains

# One number per row, or the name of the column that holds them.
RowWeights = Any


@dataclass(frozen=True)
class Rows:
    """A number is the code of its piece, with its density there as the row's offset.

    Where pieces overlap, or the column names ranges, its code is MISSING, and it is kept among the `densities` instead.
    """

    codes: Codes
    weights: Floats
    # Logarithms, and −∞ for a row with a number that no piece holds. None if there are no such variables.
    offsets: Floats | None = None
    densities: tuple[Densities, ...] = ()

    @staticmethod
    def read(table: Table, domains: Domains, unknown: str | None = None) -> "Rows":
        """One for each of the table's, in order."""
        codes, offsets, densities = read_cells(table, domains, unknown, ranges=True)
        return Rows(codes, np.ones(len(codes)), offsets, densities)

    @staticmethod
    def from_table(table: Table, domains: Domains, weights: RowWeights = None) -> "Rows":
        frame, row_weights = split_weights(as_frame(table, list(domains)), weights)
        return replace(Rows.read(frame, domains), weights=row_weights).merged()

    @property
    def total(self) -> float:
        return float(self.weights.sum())

    @property
    def log_heights(self) -> Floats:
        """What to add to the log-probability of each row's codes."""
        return np.zeros(len(self)) if self.offsets is None else self.offsets

    @property
    def soft(self) -> dict[int, Densities]:
        """As the kernels take them."""
        return {densities.variable: densities for densities in self.densities}

    def __len__(self) -> int:
        return len(self.weights)

    def select(self, which: Any) -> "Rows":
        offsets = None if self.offsets is None else self.offsets[which]
        return Rows(self.codes[which], self.weights[which], offsets, tuple(each[which] for each in self.densities))

    def reweighted(self, weights: Floats) -> "Rows":
        """Without those whose new weight is zero."""
        return replace(self, weights=weights).select(weights > 0)

    def columns(self, variables: list[int]) -> "Rows":
        """The same rows on some of the variables, merged. Their likelihood is right up to a constant."""
        kept = (replace(d, variable=variables.index(d.variable)) for d in self.densities if d.variable in variables)
        return Rows(self.codes[:, variables], self.weights, None, tuple(kept)).merged()

    def with_states(self, states: Codes, weights: Floats) -> "Rows":
        """Merged with further rows, in which a piece stands for any of its numbers."""
        densities = tuple(each.with_gaps(len(states)) for each in self.densities)
        return Rows(np.vstack([self.codes, states]), np.append(self.weights, weights), None, densities).merged()

    def merged(self) -> "Rows":
        """Equal rows as one, with their weights added and their offsets averaged. Rows of weight zero go."""
        rows = self if self.weights.all() else self.select(self.weights > 0)
        apart = [each.cells.view(np.int16) for each in rows.densities]
        if rows.offsets is not None:
            apart.append((rows.offsets == -np.inf)[:, None])
        first, positions = _distinct(np.hstack([rows.codes, *apart]) if apart else rows.codes)
        weights, offsets = np.bincount(positions, rows.weights, len(first)).astype(float), None
        if rows.offsets is not None:
            offsets = np.bincount(positions, rows.offsets * rows.weights, len(first)) / weights
        return replace(rows.select(first), weights=weights, offsets=offsets)


def distinct_rows(codes: Codes) -> tuple[Codes, Ints]:
    """The distinct rows in sorted order, and where each given row is among them."""
    first, positions = _distinct(codes)
    return codes[first], positions


def _distinct(codes: Codes) -> tuple[Ints, Ints]:
    if codes.size == 0:
        return np.arange(min(1, len(codes))), np.zeros(len(codes), np.int64)
    keys = np.ascontiguousarray(codes).view(np.dtype((np.void, codes.shape[1] * codes.itemsize))).ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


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
