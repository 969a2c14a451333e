"""What the words in a column stand for: gaps, numbers, truth values or labels."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.errors import listing
from workbench.engine.tables.encoding import report_near_twins
from workbench.engine.tables.numerals import decimal_marks, is_number, number
from workbench.files.source import Source
from workbench.files.tables.grid import BLANK, Grid

_SHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
# Not pandas' own list, which would also swallow labels such as `None` and `null`.
MISSING_MARKS = frozenset({"", "?", "NA", "nan", "NaN", "NAN", "N/A", "n/a", "#N/A", "<NA>", *_SHEET_ERRORS})
# These may be labels, but not among numbers.
_GAPS_AMONG_NUMBERS = frozenset({"na", "null", "-", "–", "—", "."})
_TRUTH = {"false": 0, "true": 1, "0": 0, "1": 1}
# As a number, it would lose its first or its last digits.
_CODE = re.compile("0[0-9]+|[0-9]{16,}")
_DOUBTFUL = re.compile("[0-9][.,][0-9]")
# Beside abbreviations such as EU, NA may be North America or Namibia.
_REGION = re.compile("(?!YES$|NO$|TRUE$)[A-Z]{2,4}")


def is_gap(word: str, missing: Collection[str]) -> bool:
    """Among numbers."""
    return word in missing or (missing is MISSING_MARKS and word.lower() in _GAPS_AMONG_NUMBERS)


def label(word: str) -> str:
    """`1.0` as `1`."""
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", word)


class Interpreter:
    def __init__(
        self, source: Source, grid: Grid, *, decimal: str | None, missing: Collection[str], delimiter: str | None
    ) -> None:
        self._source, self._grid, self._decimal, self._missing = source, grid, decimal, missing
        # Only files whose cells have types have no delimiter.
        self._usual_mark, self._typed = "," if delimiter == ";" else ".", delimiter is None
        self._columns = [grid.distinct(column) for column in range(grid.cells.shape[1])]
        self._marks = [decimal_marks(w for w in words if not is_gap(w, missing)) for words in self._columns]
        self._evident = {mark for marks in self._marks if len(marks) == 1 for mark in marks}

    def column(self, position: int, name: str, *, as_text: bool) -> Any:
        words, (rows, cells) = self._columns[position], pd.factorize(self._grid.cells[:, position])
        is_text = any(words) and self._grid.verbatim.issuperset(cells[cells != BLANK])
        if is_text and (as_text or self._decimal not in self._marks[position]):
            gaps = {""} if self._missing is MISSING_MARKS else self._missing
            return pd.Series([None if word in gaps else word for word in words]).array.take(rows)
        if not as_text and (code := next((w for w in words if _CODE.fullmatch(w) and w not in self._missing), "")):
            # Amounts that were padded to one width take many values, and are often zero.
            is_zero = np.array([not word.strip("0") and word != "" for word in words])
            as_text = len(code) > 15 or len(words) <= 20 or is_zero[rows].mean() <= 0.1
            if not as_text and self._marks[position]:
                self._caution(f"{code!r} in column {name!r} is read as a number; text= keeps it.", position, code)
        if as_text or (values := self._numbers(position, name)) is None:
            values = [None if word in self._missing else word if as_text else label(word) for word in words]
            known = list(dict.fromkeys(word for word in values if word is not None))
            if not as_text and all(word.lower() in _TRUTH for word in known):
                values = [np.nan if word is None else _TRUTH[word.lower()] for word in values]
            else:
                self._report_doubts(position, name, known, as_text)
        # Rounding writes both 0.0 and -0.0, so a minus makes no other spelling.
        series, first = pd.Series(values), dict[Any, str]()
        pairs = ((first.setdefault(v, w), w) for w, v in zip(words, values, strict=True) if v is not None and v == v)
        if twins := next((pair for pair in pairs if pair[0].lstrip("-") != pair[1].lstrip("-")), None):
            problem = f"{twins[0]!r} and {twins[1]!r} in column {name!r} are read as one value"
            self._caution(f"{problem}. To keep them apart, give text={[name]}.", position, twins[1])
        return series.array.take(rows)

    def _numbers(self, position: int, name: str) -> list[Any] | None:
        words, marks = self._columns[position], self._marks[position] & set(self._decimal or ".,")
        # A number that is stored as one has a decimal point, whatever the text around it has.
        stored = set(pd.unique(self._grid.cells[:, position])) - self._grid.verbatim if self._typed else ()
        if any("." in self._grid.words[cell] for cell in stored):
            marks = self._marks[position] & {"."}
        filled = [word for word in words if word not in self._missing]
        if not marks or (filled and all(is_gap(word, self._missing) for word in filled)):
            return None
        word = next(filter(_DOUBTFUL.search, filled), "") if len(marks) == 2 else ""
        mark = self._usual_mark if "," in word else max(marks)
        if word and ("," in word or self._usual_mark == ","):
            problem = f"{word!r} in column {name!r} may be a fraction or thousands"
            # Other columns never choose the mark. If they all agree with it, a warning does instead of a refusal.
            if self._typed or self._evident != {mark}:
                raise self._source.doubt(f"{problem}. Give decimal=',' or decimal='.'.", self._line_of(position, word))
            self._caution(f"{problem}. It is read as {number(word, mark):.15g}; decimal= changes that.", position, word)
        numbers = np.array([np.nan if is_gap(word, self._missing) else number(word, mark) for word in words])
        whole = (np.abs(numbers) < 2**53).all() and (numbers == np.floor(numbers)).all()
        return (numbers.astype(np.int64) if whole else numbers).tolist()

    def _report_doubts(self, position: int, name: str, labels: list[str], as_text: bool) -> None:
        report_near_twins(name, labels)
        if self._missing is MISSING_MARKS and "NA" in self._columns[position] and any(map(_REGION.fullmatch, labels)):
            problem = f"NA in column {name!r} is read as missing. If it is a label, give missing= without it."
            self._caution(problem, position, "NA")
        strays, words, cells = [w for w in labels if not is_number(w)], self._grid.words, self._grid.cells[:, position]
        # A lone word at either end may be a unit or a note, however few values the column has.
        at_an_end = len(cells) > 2 and any(strays == [words[c]] and np.sum(cells == c) == 1 for c in cells[[0, -1]])
        if not as_text and 0 < len(strays) < len(labels) and (at_an_end or len(labels) > max(5, 5 * len(strays) - 1)):
            problem = f"column {name!r} is read as labels, because {listing(map(repr, strays), 3)} is not a number"
            self._caution(f"{problem}. Correct it, or list it in missing=.", position, strays[0])

    def _caution(self, problem: str, position: int, word: str) -> None:
        self._source.caution(problem, self._line_of(position, word))

    def _line_of(self, position: int, word: str) -> int:
        rows = pd.factorize(self._grid.cells[:, position])[0]
        return int(self._grid.lines[np.argmax(rows == self._columns[position].index(word))])
