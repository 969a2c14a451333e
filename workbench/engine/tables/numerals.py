"""Numbers as people write them: with a decimal point or comma, and with their thousands grouped."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.tables.values import Value

CURRENCIES = "$€£¥₹"
_SYMBOLS = re.compile(rf"[{CURRENCIES}%]")
# Spaces and apostrophes between thousands.
_GROUPING = re.compile(r"(?<=[0-9])[ '’\xa0\u202f](?=[0-9]{3}(?![0-9]))")
_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．−", "0123456789.-")


def _number_pattern(point: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}})+)"
    return re.compile(rf"[-+]?(?:(?:{whole}(?:[{point}][0-9]*)?|[{point}][0-9]+)(?:[eE][-+]?[0-9]+)?|[iI]nf(?:inity)?)")


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def _tidied(word: str) -> str:
    if word.isascii() and " " not in word and "'" not in word:
        return word
    return _GROUPING.sub("", word).translate(_PLAIN_DIGITS)


def is_number(word: str) -> bool:
    return any(pattern.fullmatch(_tidied(word)) for pattern in _NUMBERS.values())


def decimal_marks(words: Iterable[str]) -> set[str]:
    """The marks under which all of these are numbers."""
    marks = set(_NUMBERS)
    for word in map(_tidied, words):
        if not (marks := {mark for mark in marks if _NUMBERS[mark].fullmatch(word)}):
            break
    return marks


def number(word: str, mark: str) -> float:
    return float(_tidied(word).replace("," if mark == "." else ".", "").replace(",", "."))


def without_symbols(text: str) -> str:
    return _SYMBOLS.sub("", text)


def _amount(word: str) -> str:
    """Without its symbol, and with a minus for an accountant's brackets."""
    return re.sub(r"^\((.*)\)$", r"-\1", "".join(part.strip() for part in _SYMBOLS.split(word)))


def numbers_among(values: Iterable[Value]) -> Floats:
    """NaN for what is no number. Currency and percent signs go, and the decimal mark is the one that reads most."""
    cells = [_amount(value) if isinstance(value, str) else value for value in values]
    marks = {cell: decimal_marks([cell]) for cell in cells if isinstance(cell, str)}
    read = Counter(mark for fitting in marks.values() for mark in fitting)
    mark = "," if read[","] > read["."] else "."
    return np.array(
        [(number(c, mark) if mark in marks[c] else np.nan) if isinstance(c, str) else c for c in cells], float
    )
