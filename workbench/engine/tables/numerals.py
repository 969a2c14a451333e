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
# A comma is doubtful unless a sign in front, as in `$1,250`, shows the English custom. A point is so only in money.
_DOUBTFUL = re.compile(rf"^[^$£¥₹,]*[0-9],[0-9]|^(?=.*[{CURRENCIES}]).*[0-9]\.[0-9]")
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
    bare = "".join(part.strip() for part in _SYMBOLS.split(word))
    return re.sub(r"^\(\s*+[-−]?(.*[^ ]) *\)$|^[-−–] *(.+)$", r"-\1\2", bare)


def doubtful_amount(values: Iterable[Value]) -> str | None:
    """One such as `1.200 €`, if no other shows which mark is the decimal one."""
    found = None
    for word in (value for value in values if isinstance(value, str)):
        if len(marks := decimal_marks([_amount(word)])) == 1:
            return None
        found = found or (word if marks and _DOUBTFUL.search(word) else None)
    return found


def likeliest_mark(values: Iterable[Value]) -> str:
    """The decimal mark that reads most of these amounts."""
    read = Counter(mark for value in values if isinstance(value, str) for mark in decimal_marks([_amount(value)]))
    return "," if read[","] > read["."] else "."


def numbers_among(values: Iterable[Value], mark: str | None = None) -> Floats:
    """NaN for what is no number. Currency and percent signs go."""
    values = list(values)
    point = mark or likeliest_mark(values)

    def read(word: str) -> float:
        return number(word, point) if _NUMBERS[point].fullmatch(_tidied(word)) else np.nan

    return np.array([read(_amount(value)) if isinstance(value, str) else value for value in values], float)
