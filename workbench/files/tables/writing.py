"""Tables written so that a spreadsheet shows their text and never runs it."""

import csv
import io
import re
from typing import Any

import pandas as pd

from workbench.engine.errors import LimitError, WorkbenchError, shorten
from workbench.engine.tables.numerals import is_number

WRITTEN_EXTENSIONS = (".csv", ".tsv", ".xlsx", ".parquet")
CREATOR = "circuit-workbench"
_RUNS = re.compile(r"\s*'*[=+@-]|[\t\r]")
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384


def inert(value: Any) -> Any:
    """With an apostrophe before text that a spreadsheet would take for a formula. `read_table` takes it off again."""
    return f"'{value}" if isinstance(value, str) and _RUNS.match(value) and not is_number(value) else value


def _of_one_type(column: pd.Series) -> pd.Series:
    """Intervals, and numbers among labels, as the text that names them."""
    if column.dtype.kind != "O" or not any(isinstance(cell, str | pd.Interval) for cell in column.array):
        return column
    return column.map(str, na_action="ignore")


def table_bytes(frame: pd.DataFrame, extension: str) -> bytes:
    frame = frame.reset_index(drop=not any(frame.index.names))
    frame = pd.DataFrame({name: _of_one_type(column) for name, column in frame.items()})
    if extension == ".xlsx":
        return _workbook(frame)
    if extension == ".parquet":
        try:
            return frame.to_parquet(index=False)
        except (ValueError, TypeError) as error:
            raise WorkbenchError(
                f"Parquet cannot hold this table ({shorten(str(error), 150)}). Save it as CSV."
            ) from None
    texts = {name: column.astype(object).map(inert) for name, column in frame.items() if column.dtype.kind == "O"}
    safe = pd.DataFrame({inert(name): texts.get(name, column) for name, column in frame.items()})
    # Quoted text cannot be split at a semicolon into a cell that starts with a formula.
    awkward = re.compile(r"""[;,|'\s]""")
    words = [*map(str, safe.columns), *(str(word) for column in texts.values() for word in column.unique())]
    quoting = csv.QUOTE_NONNUMERIC if any(map(awkward.search, words)) else csv.QUOTE_MINIMAL
    gap = "NA" if frame.isna().all(axis=1).any() else ""
    separator = "\t" if extension == ".tsv" else ","
    text = safe.to_csv(index=False, sep=separator, quoting=quoting, na_rep=gap, lineterminator="\n")
    # Excel takes text without this mark for Windows-1252.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "backslashreplace")


def _workbook(frame: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise LimitError(f"A sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns. Save as CSV or Parquet.")
    book, stream = Workbook(write_only=True), io.BytesIO()
    sheet, book.properties.creator = book.create_sheet("table"), CREATOR

    def cell(value: Any) -> Any:
        if pd.isna(value) is True or isinstance(value, bool):
            return value if isinstance(value, bool) else None
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\N{REPLACEMENT CHARACTER}", str(value)))
        # Left to itself, openpyxl would run `=1` and drop a number's seventeenth digit.
        text.data_type = "n" if isinstance(value, int | float) and abs(value) != float("inf") else "s"
        return text

    for row in [frame.columns, *frame.astype(object).to_numpy().tolist()]:
        cells = [cell(value) for value in row]
        # A blank row would be no row.
        sheet.append(cells if any(each is not None for each in cells) else ["#N/A"] * len(cells))
    book.save(stream)
    return stream.getvalue()
