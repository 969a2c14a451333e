"""Corrections to a table: which columns to use, what they hold, and where to cut them."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.errors import LimitError, WorkbenchError, check_choice, listing, shorten, warn
from workbench.engine.tables.binning import as_numbers, bin_codes, bin_labels, check_bins
from workbench.engine.tables.encoding import Table, as_frame
from workbench.engine.tables.frames import widened
from workbench.engine.tables.numerals import doubtful_amount, numbers_among
from workbench.engine.tables.one_hot import chosen_columns
from workbench.engine.tables.values import MAX_VALUES, Value, in_order, plain

# The kinds that make numbers, and the decimal mark of each.
NUMBER_KINDS = {"numbers": None, "decimal point": ".", "decimal comma": ","}
KINDS = ("auto", "labels", *NUMBER_KINDS, "counts", "unused")
MAX_CELLS = 500_000_000


@dataclass(frozen=True)
class Column:
    """What to do to one column, in this order: `relabel`, where None means missing; make it a `kind`; cut it."""

    name: str
    kind: str = "auto"
    relabel: Sequence[tuple[Value, Value | None]] = ()
    cuts: Sequence[float] | None = None


def prepare(table: Table, columns: Iterable[Column]) -> pd.DataFrame:
    """A corrected copy of a table. Columns that are not listed stay as they are.

    A column's `kind` is "labels" to keep each value apart, "numbers" to drop currency and percent signs and blank
    what is then no number, "counts" to repeat each row that many times, or "unused". Where "numbers" cannot
    tell what `1.200 €` means, give "decimal point" or "decimal comma" instead.
    """
    frame = as_frame(table).copy(deep=False)
    for column in columns if isinstance(columns, Iterable) else [columns]:
        if not isinstance(column, Column):
            raise WorkbenchError(f"Describe each column with wb.Column(name, ...), not {shorten(repr(column))}.")
        check_choice(f"The kind of {column.name!r}", column.kind, KINDS)
        [name] = chosen_columns(frame, [column.name])
        if column.kind != "unused":
            frame[name] = _corrected(widened(frame[name]), column)
        if column.kind in ("counts", "unused"):
            frame = repeated(frame, name) if column.kind == "counts" else frame.drop(columns=name)
    return frame


def _mapped(cells: pd.Series, changes: Mapping[Value, Value | None]) -> pd.Series:
    positions, values = pd.factorize(cells)
    renamed = [changes.get(plain(value), plain(value)) for value in values]
    return pd.Series(np.array([*renamed, None], object)[positions], cells.index, dtype=object, name=cells.name)


def _corrected(cells: pd.Series, column: Column) -> Any:
    try:
        changes = dict(column.relabel)
        cuts = None if column.cuts is None else np.fromiter(itertools.islice(column.cuts, MAX_VALUES), float)
    except (TypeError, ValueError):
        raise WorkbenchError(
            f"For {column.name!r}, give relabel as a list of (old, new) pairs, and cuts as a list of numbers."
        ) from None
    if changes:
        cells = _mapped(cells, changes)
        # With NaN for None, numbers stay numbers when a code among them is blanked.
        cells = cells.mask(cells.isna(), np.nan).infer_objects()
    if column.kind in NUMBER_KINDS:
        cells = _numbers(cells, NUMBER_KINDS[column.kind])
    if cuts is not None:
        check_bins(f"The number of bins of {column.name!r}", max(2, len(cuts) + 1))
        cuts = np.unique(cuts)
        if not np.isfinite(cuts).all():
            raise WorkbenchError(f"The cuts of {column.name!r} must be finite numbers.")
        return pd.Categorical.from_codes(bin_codes(as_numbers(cells), cuts), bin_labels(cuts), ordered=True)
    if column.kind == "labels":
        values = _mapped(cells, {})
        return pd.Categorical(values, pd.Index(in_order(list(values.dropna()))))
    return cells


def mark_question(amount: str, column: object) -> str:
    return (
        f"{amount!r} in column {column!r} may be a fraction or thousands. Make the column's type 'decimal comma' or "
        "'decimal point'."
    )


def _numbers(cells: pd.Series, mark: str | None) -> pd.Series:
    if cells.dtype.kind in "iuf":
        return cells
    positions, values = pd.factorize(cells)
    if mark is None and (amount := doubtful_amount(map(plain, values))):
        # Programs rely on a comma being read as thousands, so that reading stands.
        if "," not in amount:
            raise WorkbenchError(mark_question(amount, cells.name))
        warn(f"{mark_question(amount, cells.name)} It was read as thousands.")
    numbers = numbers_among(map(plain, values), mark)
    if len(numbers) and np.isnan(numbers).all():
        raise WorkbenchError(
            f"Column {cells.name!r} has no numbers: it holds {listing(map(repr, values), 3)}. Keep it as labels, or "
            "relabel its values first."
        )
    return pd.Series(np.append(numbers, np.nan)[positions], cells.index, name=cells.name)


def repeated(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Each row as many times as that column says, and without the column."""
    [name] = chosen_columns(frame, [name])
    counts = as_numbers(frame[name])
    bad = np.flatnonzero(~(np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))))
    if len(bad):
        raise WorkbenchError(
            f"Row {bad[0] + 1} has {counts[bad[0]]:g} in {name!r}, and counts are whole numbers, 0 or more. "
            f"For other weights, keep the column and give weights={name!r} to fit or a learner."
        )
    if not counts.any():
        raise WorkbenchError(f"Every count in {name!r} is 0, which leaves no rows. Choose another column.")
    # Eight bytes a cell.
    if counts.max() > MAX_CELLS or counts.sum() * frame.shape[1] > MAX_CELLS / 4:
        raise LimitError(
            f"Repeating the rows would pass the limit of 1 GB. Keep the column, and give weights={name!r} to fit or a "
            "learner."
        )
    return frame.drop(columns=name).take(np.repeat(np.arange(len(frame)), counts.astype(int))).reset_index(drop=True)
