"""The values that a variable takes, and how a cell or a typed word is matched to one."""

import functools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from workbench.engine.tables.pieces import Piece

Value = int | float | str
Domains = Mapping[str, tuple[Value, ...]]
BOOLEAN: tuple[Value, ...] = (0, 1)
MAX_VALUES = 32_767

_TRUTH = {"true": 1, "yes": 1, "false": 0, "no": 0}


class Ordered(tuple[Value, ...]):
    """Labels that were declared to go from least to greatest."""


def plain(value: object) -> Value:
    """A built-in int, float or str, with 1.0 and True both 1, and a float32 as the number that it prints as."""
    if isinstance(value, bool | int | np.integer | np.bool_):
        return int(value)
    if isinstance(value, np.float32 | np.float16) and not float(value).is_integer():
        return float(str(value))
    if isinstance(value, float | np.floating):
        return int(value) if float(value).is_integer() and abs(float(value)) < 2**53 else float(value)
    return str(value)


def loose(value: object) -> Value:
    """A key that ignores case, stray spaces and the spelling of numbers and truth values."""
    value = plain(value)
    if not isinstance(value, str):
        return value
    text = value.strip().casefold()
    try:
        number = float(text)
    except ValueError:
        return _TRUTH.get(text, text)
    return plain(number) if math.isfinite(number) and abs(number) < 2**53 and "_" not in text else text


class ValueFinder:
    """Finds a value's position: exactly if it can, else loosely if only one value fits."""

    def __init__(self, values: Sequence[Value]) -> None:
        # A number is also found by its own spelling, which is how queries name it.
        self._exact: dict[Value | Piece, int] = {str(value): code for code, value in enumerate(values)}
        self._exact.update({value: code for code, value in enumerate(values)})
        self._loose: dict[Value, int | None] = {}
        for code, value in enumerate(values):
            key = loose(value)
            self._loose[key] = None if key in self._loose else code

    def find(self, value: object) -> int | None:
        code = self._exact.get(value if isinstance(value, Piece) else plain(value))
        code = self._loose.get(loose(value)) if code is None else code
        return self._rounded_to(loose(value)) if code is None else code

    def _rounded_to(self, number: Value) -> int | None:
        """If the number may be a float32, the one value that rounds to it."""
        if not _is_fraction(number) or number not in (float(single := np.float32(number)), plain(single)):
            return None
        return self._singles.get(single)

    @functools.cached_property
    def _singles(self) -> dict[np.float32, int | None]:
        singles: dict[np.float32, int | None] = {}
        for value, code in self._loose.items():
            if _is_fraction(value):
                singles[np.float32(value)] = None if np.float32(value) in singles else code
        return singles


def _is_fraction(value: Value) -> bool:
    """Whether it is a float in the range where float32 has fractions."""
    return isinstance(value, float) and 1e-37 < abs(value) < 2**23


def in_order(values: Sequence[Value]) -> tuple[Value, ...]:
    """Distinct values, numbers first."""
    return tuple(sorted(set(values), key=lambda value: (isinstance(value, str), value)))
