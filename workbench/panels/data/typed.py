"""Lists of numbers as people type them, where a comma may part numbers, group thousands or mark decimals."""

import re

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.errors import WorkbenchError, shorten
from workbench.engine.tables.numerals import decimal_marks, number, without_symbols

Numbers = tuple[float, ...]


def typed_numbers(text: str, column: Floats) -> Numbers:
    """Distinct and in order. Of several readings, one within the range of the `column` wins, and a tie is refused."""
    bare = without_symbols(text).strip(" ,;")
    if not bare:
        return ()
    words, phrases = re.split(r"[,;]?\s+|;", bare), re.split(r"\s*;\s*|,\s+", bare)
    # The likeliest first.
    readings = [_read(parts, mark) for mark in ".," for parts in (words, phrases)]
    parted = _read(bare.split(","), ".") if len(words) == 1 else None
    if not any(readings) and not parted:
        parted = _read(re.split(r"[,;\s]+", bare), ".")
    finite = column[np.isfinite(column)]
    low, high = (finite.min(), finite.max()) if len(finite) else (-np.inf, np.inf)

    def inside(reading: Numbers | None) -> Numbers | None:
        return reading if reading and low <= reading[0] and reading[-1] <= high else None

    if any(map(inside, (*readings, parted))):
        readings, parted = list(map(inside, readings)), inside(parted)
    found = next(filter(None, readings), None)
    if found and parted and found != parted:
        raise WorkbenchError(
            f"{shorten(text.strip())!r} could mean {spelt(found)} or {spelt(parted, ' and ')}. Put a space after each "
            "comma between numbers, and write a number without commas."
        )
    if not (found := found or parted):
        raise WorkbenchError(f"{shorten(text.strip())!r} is not a list of numbers, such as 18, 40.5, 65.")
    return found


def _read(words: list[str], mark: str) -> Numbers | None:
    # Nobody begins a number with 000: those are its thousands.
    if mark not in decimal_marks(words) or any(re.match(r"0\d", word) for word in words):
        return None
    numbers = tuple(sorted({number(word, mark) for word in words}))
    return numbers if np.isfinite(numbers).all() else None


def spelt(numbers: Numbers, between: str = ", ") -> str:
    """Text that reads back as the same numbers."""
    return between.join(repr(float(value) + 0.0).removesuffix(".0") for value in numbers)
