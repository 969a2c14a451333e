"""Excel workbooks and Parquet files, each through its own library."""

import contextlib
import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.errors import WorkbenchError, listing, shorten, suggestion, warn
from workbench.files.source import MAX_BYTES, Source
from workbench.files.tables.grid import VERBATIM, Grid, clean, grid_of
from workbench.files.tables.writing import CREATOR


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
        problem = f"it is not a readable {kind} ({shorten(str(error), 100)})"
        raise source.error(f"{problem}. Save it again, or as CSV.") from None


def _word(value: Any) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, str | bytes):
        return VERBATIM + (value if isinstance(value, str) else value.decode(errors="replace"))
    return "" if value is None else str(value)


def excel_grid(source: Source, sheet: str | None, skip: int) -> tuple[Grid, bool]:
    """The cells, and whether they are just as the workbench saved them."""
    import openpyxl

    stream, merged = io.BytesIO(source.content()), list[Any]()
    with _as_damage(source, "Excel workbook"):
        if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > MAX_BYTES:
            raise source.too_large(f"{MAX_BYTES / 1e9:g} GB")
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        ours = (book.properties.creator, book.properties.lastModifiedBy, skip) == (CREATOR, None, 0)
        grid = grid_of(source, _rows(source, _chosen(source, book, sheet), skip, ours, merged))
    # A sheet has no short rows, only blank cells.
    grid.widths[:] = grid.cells.shape[1]
    _fill(grid, merged)
    if grid.lines[-1] <= skip:
        raise source.doubt(f"it has no rows below line {skip}. Give a smaller skip=.")
    return grid.rows(np.flatnonzero(grid.lines > skip)), ours


def _chosen(source: Source, book: Any, sheet: str | None) -> Any:
    sheets = {page.title: page for page in book.worksheets}
    for page in sheets.values():
        page.reset_dimensions()  # Some programs record them wrongly.
    if sheet is None:
        used = [name for name, page in sheets.items() if any(c is not None for row in page.values for c in row)]
        shown = [name for name in used if sheets[name].sheet_state == "visible"]
        names, sheet = listing(repr(name) + " (hidden)" * (name not in shown) for name in used), [*shown, *sheets][0]
        if used and len(shown) != 1:
            raise source.doubt(f"it has the sheets {names}. Choose one with sheet=.")
        if len(used) > 1:
            source.caution(f"of the sheets {names}, {sheet!r} is read. For another, give sheet=.")
    if sheet not in sheets:
        raise source.doubt(f"it has no sheet {sheet!r}, only {listing(map(repr, sheets))}.{suggestion(sheet, sheets)}")
    return sheets[sheet]


def _rows(source: Source, page: Any, skip: int, exact: bool, merged: list[Any]) -> Iterator[tuple[int, list[str]]]:
    """Also fills `merged`. A streamed sheet hides its merged ranges and formulas, so this uses the parser behind it."""
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    book, results, advice = page.parent, set(), "Recalculate the workbook in a spreadsheet program, and save it."
    formats = book.epoch, book._date_formats, book._timedelta_formats
    parser = WorkSheetParser(page._get_source(), page._shared_strings, True, *formats)

    def parse_cell(element: Any) -> tuple[int, str]:
        cell = WorkSheetParser.parse_cell(parser, element)
        value, kind = cell["value"], cell["data_type"]
        if cell["row"] > skip and element.find(FORMULA_TAG) is not None:
            results.add(value)
            if value is None and kind != "str":
                raise source.error(f"the formula in cell {element.get('r', '')} has no stored value. {advice}")
        if kind == "s":
            value = (value if exact else clean(value or "")) or None
        return cell["column"], VERBATIM if kind == "e" else _word(value)

    parser.parse_cell = parse_cell
    for line, cells in parser.parse():
        words = {column: word for column, word in cells if word}
        yield line, [words.get(column, "") for column in range(1, max(words, default=0) + 1)]
    merged += parser.merged_cells.mergeCell if parser.merged_cells else []
    if results == {0}:  # As XlsxWriter leaves them.
        warn(source.located(f"every formula has 0 stored, so they may never have been calculated. {advice}"))


def _fill(grid: Grid, merged: list[Any]) -> None:
    """A merged range gives its value to each of its cells, but a title, heading or note does not spread."""
    used, wide = grid.cells.any(axis=0), []
    for box in merged:
        top, end = np.searchsorted(grid.lines, [box.min_row, box.max_row + 1])
        block = grid.cells[top:end, box.min_col - 1 : box.max_col]
        if block.size and grid.lines[top] == box.min_row and np.count_nonzero(grid.cells[top]) > 1:
            block[:, 0] = block[0, 0]
            wide.append((top, block, used[box.min_col - 1 : box.max_col]))
    header = np.count_nonzero(grid.cells[:, used.argmax() + 1 :], axis=1).argmax()
    for top, block, columns in wide:
        if top > header:
            block[:, columns] = block[0, 0]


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
    cells = column.astype(object).where(column.notna(), "")
    return grid_of(source, ((line, [_word(cell)]) for line, cell in enumerate(cells, 1)))
