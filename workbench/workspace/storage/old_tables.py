"""The rows that version 1 read from a table's file, for a workbench that only refers to it.

Its circuit, cuts and constraints were made for those rows, so they stand even where `read_table` now gives others.
"""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.engine.errors import Note, WorkbenchError, collected_warnings
from workbench.engine.tables.numerals import is_number
from workbench.files.source import Source
from workbench.files.tables.cells import MISSING_MARKS, Interpreter, is_gap
from workbench.files.tables.grid import clean, grid_of
from workbench.files.tables.reading import read_table


def read_as_before(path: Path, options: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, Any] | None]:
    """The rows, and the options under which `read_table` gives them, if there are any."""
    with collected_warnings():
        options = options | _decimal(path, options)
    with collected_warnings() as notes:
        frame = read_table(path, **options)
    kinds = {note.kind for note in notes if isinstance(note, Note)}
    with collected_warnings():
        if options.get("header") is None and kinds & {"labels for names", "left out"}:
            options["header"] = "labels for names" not in kinds and frame.columns[0] != "X1"
            frame = read_table(path, **options)
        source, kept, before = Source(path), options.get("text", ()), frame.copy(deep=False)
        for name, column in frame.items():
            if column.dtype.kind == "O" and column.dtype != "category" and name not in kept:
                cells = pd.Series(_untyped(source, column, options), column.index)
                # ARFF's declared labels were never merged or blanked.
                if source.extension != ".arff" or cells.nunique() == column.nunique():
                    before[name] = cells
    return before, options if before.equals(frame) else None


def _decimal(path: Path, options: dict[str, Any]) -> dict[str, str]:
    """A mark that some columns needed was used for all."""

    def numeric(**decimal: Any) -> set[str] | None:
        try:
            return set(read_table(path, **options | decimal).select_dtypes("number"))
        except WorkbenchError:
            return None

    if options.get("decimal"):
        return {}
    if (numeric(decimal=",") or set()) > (numeric(decimal=".") or set()):
        return {"decimal": ","}
    return {"decimal": "."} if numeric() is None else {}


def _untyped(source: Source, column: pd.Series, options: dict[str, Any]) -> Any:
    """Text that looked like numbers, truth values or gaps was read as such, with or without leading zeros."""
    missing = MISSING_MARKS if options.get("missing") is None else {"", *options["missing"]}
    rows, values = pd.factorize(column.astype(object).fillna(""))
    words = [clean(str(value)) for value in values]
    if all(is_gap(word, missing) or (is_number(word) and not re.fullmatch(r"\d{16,}", word)) for word in words):
        words = [word if word in missing else re.sub(r"^0+(?=\d)", "", word) for word in words]
    grid = grid_of(source, ((line, (word, "-")) for line, word in enumerate(words, 1)))
    cells = Interpreter(source, grid, decimal=options.get("decimal"), missing=missing, delimiter=",")
    try:
        return cells.column(0, str(column.name), as_text=False).take(rows)
    except WorkbenchError:  # Version 1 would have asked too, so it never saw these as numbers.
        return column
