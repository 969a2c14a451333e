"""The numbers that a label stands for, such as `25.3`, `over 40` or `(20, 40]`."""

import contextlib
import math
import re

from workbench.engine.tables.pieces import Span

_NUMBER = r"\s*([-+]?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|\.\d+|inf))\s*"
# Each way to label a bin, and the numbers that it holds.
_BINS = {
    "any": lambda: Span(),
    f"(?:up to|<=|≤){_NUMBER}": lambda high: Span(high=high, with_high=True),
    f"(?:under|<){_NUMBER}": lambda high: Span(high=high),
    f"(?:over|>){_NUMBER}": lambda low: Span(low, with_low=False),
    f"(?:>=|≥){_NUMBER}": Span,
    rf"{_NUMBER}\+": Span,
    f"{_NUMBER}to{_NUMBER}": lambda low, high: Span(low, high, False, True),
    f"{_NUMBER}[-–]{_NUMBER}": lambda low, high: Span(low, high, True, True),
    rf"\({_NUMBER},{_NUMBER}\]": lambda low, high: Span(low, high, False, True),
    rf"\({_NUMBER},{_NUMBER}\)": lambda low, high: Span(low, high, False, False),
    rf"\[{_NUMBER},{_NUMBER}\]": lambda low, high: Span(low, high, True, True),
    rf"\[{_NUMBER},{_NUMBER}\)": Span,
}


def number_in(word: object) -> float | None:
    """The number that a value is, or spells."""
    with contextlib.suppress(ValueError, OverflowError):
        if "_" not in (text := str(word)) and not math.isnan(number := float(text)):
            return int(text) if text.lstrip("-").isdigit() and math.isfinite(number) else number
    return None


def span_in(label: object) -> Span | None:
    """The numbers that a label stands for: one, or those of a bin such as `over 40` or `(20, 40]`."""
    if (number := number_in(label)) is not None:
        return Span(number, number, True, True)
    for pattern, make in _BINS.items():
        if found := re.fullmatch(pattern, str(label).strip()):
            span = make(*map(float, found.groups()))  # type: ignore[operator]
            return span if span.low <= span.high else None
    return None
