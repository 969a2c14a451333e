"""Comma-separated tables, with or without a header."""

import csv
import io
from collections import Counter

import pandas as pd

from workbench.engine.errors import listing
from workbench.engine.tables.encoding import default_names
from workbench.files.source import Source

# Not pandas' own list, which would also swallow labels such as `None` and `null`.
_MISSING_MARKS = ("", "?", "NA", "nan", "NaN")
_BITS = ("0", "1", "0.0", "1.0")


def read_csv(source: Source) -> pd.DataFrame:
    text = source.text()
    first, first_end = _first_row(source, text)
    headerless = all(cell in _BITS + _MISSING_MARKS for cell in first)
    names = [
        default if headerless or not cell else cell
        for cell, default in zip(first, default_names(len(first)), strict=True)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise source.error(
            f"more than one column is called {listing(repeated)}. The first row needs distinct names.",
            first_end,
        )
    try:
        table = pd.read_csv(
            io.StringIO(text, newline=None),
            header=None if headerless else 0,
            names=names,
            keep_default_na=False,
            na_values=_MISSING_MARKS,
            skipinitialspace=True,
            low_memory=False,
            float_precision="round_trip",
        )
    except (ValueError, OverflowError) as error:
        raise source.error(f"it is not a CSV table ({error}). Save it as CSV again.") from None
    if table.empty:
        raise source.error("it has column names but no rows. Add some.", first_end)
    return table


def _first_row(source: Source, text: str) -> tuple[list[str], int]:
    """Its cells and line. Every row is checked against it, since pandas silently pads ragged ones."""
    rows = csv.reader(io.StringIO(text, newline=None), skipinitialspace=True, strict=True)
    first: list[str] = []
    first_end = 0
    try:
        for row in rows:
            if len(row) < 2 and not "".join(row).strip():
                continue
            if not first:
                first, first_end = row, rows.line_num
            elif len(row) != len(first):
                raise source.error(
                    f"this row has {len(row)} cells, but the first has {len(first)}. "
                    "Give every row the same number, and quote cells that hold commas.",
                    rows.line_num,
                )
    except csv.Error as error:
        raise source.error(f"this is not CSV ({error}). Check the quotes.", rows.line_num) from None
    if not first:
        raise source.error("it is empty. Choose a file with rows in it.")
    return [cell.strip() for cell in first], first_end
