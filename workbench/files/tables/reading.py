"""`read_table`: one way in for every kind of table file."""

from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from workbench.engine.errors import WorkbenchError, check_choice, check_whole, repeats, shorten, warn
from workbench.engine.tables.encoding import as_frame
from workbench.engine.tables.numerals import doubtful_amount, numbers_among
from workbench.engine.tables.one_hot import chosen_columns
from workbench.engine.tables.preparing import repeated
from workbench.files.formats import check_is_table
from workbench.files.source import PathLike, Source
from workbench.files.tables import arff, binary, delimited
from workbench.files.tables.cells import MISSING_MARKS, Interpreter
from workbench.files.tables.grid import Grid
from workbench.files.tables.headers import find_table

TABLE_EXTENSIONS = (".csv", ".tsv", ".tab", ".data", ".dat", ".txt", ".arff", ".xlsx", ".xlsm", ".parquet", ".pq")
OPTIONS = ("header", "delimiter", "decimal", "encoding", "skip", "missing", "text", "counts", "sheet")


def read_table(
    path: PathLike,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip: int | None = None,
    missing: Iterable[str] | None = None,
    text: Iterable[str] = (),
    counts: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """A CSV, TSV, `.data`, ARFF, xlsx or Parquet file, gzipped or not.

    The options are found out where they can be, and asked for where they cannot. `skip` is the number of lines above
    the table. `missing` lists the words for a missing cell, beside a blank. `text` names columns to keep as they are
    spelt, and `counts` one that says how many times each row occurs.
    """
    source = Source(path, encoding)
    check_is_table(source, has_delimiter=delimiter is not None)
    if header is not None and not isinstance(header, bool):
        raise WorkbenchError(f"header is {shorten(repr(header))}; give True or False. For lines above it, use skip=.")
    if delimiter is not None and (not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in "\"'\r\n"):
        raise WorkbenchError(f"delimiter is {shorten(repr(delimiter))}; give one character, such as ';'.")
    if not isinstance(sheet, str | None):
        raise WorkbenchError(f"sheet is {shorten(repr(sheet))}; give the sheet's name.")
    check_choice("decimal", "." if decimal is None else decimal, (".", ","))
    lines_above = 0 if skip is None else check_whole("skip", skip)
    marks = MISSING_MARKS if missing is None else {"", *_words("missing", missing)}
    as_text, start = _words("text", text), source.content(8)

    def interpreted(names: list[str], grid: Grid, delimiter: str | None = None) -> pd.DataFrame:
        meaning = Interpreter(source, grid, decimal=decimal, missing=marks, delimiter=delimiter)
        return pd.DataFrame({name: meaning.column(at, name, as_text=name in as_text) for at, name in enumerate(names)})

    with source.blamed():
        if start.startswith(b"\xd0\xcf\x11\xe0"):
            raise source.error("it is an old or locked Excel file. Save it as .xlsx or CSV.")
        if start.startswith(b"PAR1") or source.extension in (".parquet", ".pq"):
            if (frame := as_frame(binary.parquet_frame(source))).empty:
                raise source.error("it is empty. Choose a file with rows in it.")
            for name in [name for name, kind in frame.dtypes.items() if kind.kind in "bO" and kind != "category"]:
                frame[name] = interpreted([name], binary.column_grid(source, frame[name]))[name]
        elif source.extension == ".arff":
            names, grid = arff.read_grid(source)
            frame = _weighed(source, interpreted(names, grid), names[-1])
        elif start.startswith(b"PK\x03\x04") or source.extension in (".xlsx", ".xlsm"):
            grid, ours = binary.excel_grid(source, sheet, lines_above)
            if ours and header is None and grid.cells[0].all() and len(grid.cells) > 1 and not repeats(grid.row(0)):
                frame = interpreted(grid.row(0), grid.rows(slice(1, None)))
            else:
                frame = interpreted(*find_table(source, grid, header, marks, skip is None))
                words = sorted(MISSING_MARKS.intersection(grid.words) - {""}) if missing is None else []
                if kept := [word for word in words if frame.isin([word]).to_numpy().any()]:
                    source.caution(f"the text {kept[0]!r} is kept as a label. If it is a gap, give missing={kept}.")
        else:
            grid, delimiter, weighted = delimited.read_grid(source, delimiter, decimal, lines_above)
            frame = interpreted(*find_table(source, grid, header, marks, skip is None), delimiter)
            if weighted:
                frame = _weighed(source, frame.set_axis(["weight", *frame.columns[:-1]], axis=1), "weight")
        chosen_columns(frame, as_text)
        for name in [name for name in frame if decimal and name not in as_text and frame[name].dtype.kind == "O"]:
            if doubtful_amount(words := frame[name].dropna().unique()) and pd.notna(numbers_among(words)).all():
                frame[name] = numbers_among(frame[name], decimal)
        return frame if counts is None else repeated(frame, counts)


def _weighed(source: Source, frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Whole weights repeat the row, and others stay in their column."""
    if frame[name].dtype.kind == "i":
        return frame.drop(columns=name) if (frame[name] == 1).all() else repeated(frame, name)
    warn(source.located(f"its weights are in the column {name!r}. Give weights={name!r} to fit or a learner."))
    return frame


def _words(option: str, given: Any) -> Collection[str]:
    if not isinstance(given, Iterable):
        raise WorkbenchError(f"{option} is {shorten(repr(given))}; give a list of words.")
    return [given] if isinstance(given, str) else [str(word) for word in given]
