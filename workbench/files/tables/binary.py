"""Excel workbooks and Parquet files, each through its own library."""

import contextlib
import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import pandas as pd

from workbench.engine.errors import WorkbenchError, listing, shorten, suggestion
from workbench.files.source import MAX_BYTES, Source
from workbench.files.tables.grid import Grid, grid_of


@contextlib.contextmanager
def _as_damage(source: Source, kind: str) -> Iterator[None]:
    """The libraries raise errors of every type for a damaged file."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            yield
    except (WorkbenchError, MemoryError):
        raise
    except Exception as error:
        raise source.error(
            f"it is not a readable {kind} ({shorten(str(error), 100)}). Save it again, or as CSV."
        ) from None


def _word(value: Any) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)


def excel_grid(source: Source, sheet: str | None, skip: int) -> Grid:
    import openpyxl

    stream = io.BytesIO(source.content())
    with _as_damage(source, "Excel workbook"):
        if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > MAX_BYTES:
            raise source.too_large(f"{MAX_BYTES / 1e9:g} GB")
        sheets = {
            page.title: page for page in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
        }
        for page in sheets.values():
            page.reset_dimensions()  # Some programs record them wrongly.
        if sheet is None:
            used = [
                name for name, page in sheets.items() if any(any(c is not None for c in row) for row in page.values)
            ]
            if len(used) > 1:
                raise source.doubt(f"it has the sheets {listing(map(repr, used))}. Choose one with sheet=.")
            sheet = [*used, *sheets][0]
        if sheet not in sheets:
            raise source.error(
                f"it has no sheet {sheet!r}, only {listing(map(repr, sheets))}.{suggestion(sheet, sheets)}"
            )
        rows = ((line, list(map(_word, row))) for line, row in enumerate(sheets[sheet].values, 1) if line > skip)
        grid = grid_of(source, rows)
    # A sheet has no short rows, only blank cells.
    grid.widths[:] = grid.cells.shape[1]
    return grid


def parquet_frame(source: Source) -> pd.DataFrame:
    import pyarrow.parquet

    with _as_damage(source, "Parquet file"):
        file = pyarrow.parquet.ParquetFile(io.BytesIO(source.content()))
        facts = file.metadata
        size = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
        if max(size, 2 * facts.num_rows * facts.num_columns) > MAX_BYTES:
            raise source.too_large(f"{MAX_BYTES / 1e9:g} GB")
        table = file.read(use_threads=False)
        table.validate(full=True)
        frame = table.to_pandas(use_threads=False)
        return frame.reset_index(drop=not any(frame.index.names))


def column_grid(source: Source, column: pd.Series) -> Grid:
    """A stored column of text, to be cleaned like any other. A second column keeps its blank rows in place."""
    cells = column.astype(object).where(column.notna(), None)
    return grid_of(source, ((line, (_word(cell), "-")) for line, cell in enumerate(cells, 1)))
