"""What the words in a column stand for: gaps, numbers, truth values or labels."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.errors import listing, warn
from workbench.engine.tables.encoding import report_near_twins
from workbench.engine.tables.numerals import decimal_marks, is_number, number
from workbench.files.source import Source
from workbench.files.tables.grid import BLANK, Grid

_SHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
# Not pandas' own list, which would also swallow labels such as `None` and `null`.
MISSING_MARKS = frozenset({"", "?", "NA", "nan", "NaN", "NAN", "N/A", "n/a", "#N/A", "<NA>", *_SHEET_ERRORS})
# These may be labels, but not among numbers.
_GAPS_AMONG_NUMBERS = frozenset({"na", "null", "-", "–", "—", "."})
_TRUTH = {"false": 0, "true": 1}


def is_gap(word: str, missing: Collection[str]) -> bool:
    """Among numbers."""
    return word in missing or (missing is MISSING_MARKS and word.lower() in _GAPS_AMONG_NUMBERS)


def label(word: str) -> str:
    """`1.0` as `1`."""
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", word)


def would_merge(labels: Collection[str]) -> bool:
    """Whether some of these are different spellings of one number."""
    numbers = {word for word in labels if re.fullmatch(r"[-+]?[0-9]+(\.[0-9]*)?", word)}
    return len(set(map(float, numbers))) < len(numbers)


def _has_abbreviations(others: list[str]) -> bool:
    """NA beside abbreviations such as EU may be North America or Namibia."""
    return any(re.fullmatch("[A-Z]{2,4}", word) and word not in ("YES", "NO", "TRUE") for word in others)


class Interpreter:
    def __init__(
        self, source: Source, grid: Grid, *, decimal: str | None, missing: Collection[str], commas_likely: bool
    ) -> None:
        self._source, self._grid, self._decimal, self._missing = source, grid, decimal, missing
        self._commas_likely = commas_likely
        self._columns = [grid.distinct(column) for column in range(grid.cells.shape[1])]
        self._marks = [decimal_marks(w for w in words if not is_gap(w, missing)) for words in self._columns]
        self._evident = {mark for marks in self._marks if len(marks) == 1 for mark in marks}

    def column(self, position: int, name: str, *, as_text: bool) -> Any:
        words = self._columns[position]
        if self._grid.verbatim.issuperset(set(pd.unique(self._grid.cells[:, position])) - {BLANK}) and any(words):
            gaps = {""} if self._missing is MISSING_MARKS else self._missing
            kept = [None if word in gaps else word for word in words]
            return pd.Series(kept).array.take(pd.factorize(self._grid.cells[:, position])[0])
        values = None if as_text else self._numbers(position, name)
        if values is None:
            labels = [None if word in self._missing else word if as_text else label(word) for word in words]
            known = list(dict.fromkeys(word for word in labels if word is not None))
            if not as_text and all(word.lower() in _TRUTH or word in ("0", "1") for word in known):
                values = [np.nan if word is None else int(_TRUTH.get(word.lower(), word)) for word in labels]
            else:
                values = labels
                self._report_doubts(position, name, known, as_text)
        return pd.Series(values).array.take(pd.factorize(self._grid.cells[:, position])[0])

    def _numbers(self, position: int, name: str) -> list[Any] | None:
        words, marks = self._columns[position], self._marks[position]
        marks = marks & {self._decimal} if self._decimal else marks
        if not marks:
            return None
        if any(word not in self._missing for word in words) and all(is_gap(word, self._missing) for word in words):
            return None
        if len(marks) == 2 and (doubtful := [word for word in words if re.search(r"[0-9][.,][0-9]", word)]):
            marks = self._evident if len(self._evident) == 1 else marks
            if len(marks) == 2 and (self._commas_likely or "," in doubtful[0]):
                raise self._source.doubt(
                    f"{doubtful[0]!r} in column {name!r} may be a fraction or thousands. Give decimal=',' or "
                    "decimal='.'.",
                    self._line_of(position, doubtful[0]),
                )
        if any(word.isdigit() and len(word) > 15 for word in words):
            return None  # An identifier, whose last digits a float would lose.
        mark = "." if "." in marks else ","
        numbers = np.array([np.nan if is_gap(word, self._missing) else number(word, mark) for word in words])
        whole = (np.abs(numbers) < 2**53).all() and (numbers == np.floor(numbers)).all()
        return (numbers.astype(np.int64) if whole else numbers).tolist()

    def _report_doubts(self, position: int, name: str, labels: list[str], as_text: bool) -> None:
        report_near_twins(name, labels)
        if self._missing is MISSING_MARKS and "NA" in self._columns[position] and _has_abbreviations(labels):
            problem = f"NA in column {name!r} is read as missing. If it is a label, give missing= without it."
            warn(self._source.located(problem, self._line_of(position, "NA")))
        strays = [word for word in labels if not is_number(word)]
        if not as_text and len(labels) > 5 and 0 < len(strays) <= len(labels) / 5:
            warn(
                self._source.located(
                    f"column {name!r} is read as labels, because {listing(map(repr, strays), 3)} is not a number. "
                    "Correct it, or list it in missing=.",
                    self._line_of(position, strays[0]),
                )
            )

    def _line_of(self, position: int, word: str) -> int | None:
        words = self._grid.words
        found = (
            line
            for line, cell in zip(self._grid.lines, self._grid.cells[:, position], strict=True)
            if words[cell] == word
        )
        return next(found, None)
