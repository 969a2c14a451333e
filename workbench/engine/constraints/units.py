"""The unit of a constraint on means: the gap that counts as much as a gap of 1 between probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from workbench.engine.constraints import arithmetic
from workbench.engine.inference.terms import Term
from workbench.engine.language.syntax import Expression, Probability


class InUnits(float):
    """A violation that is not in probability. Tolerances and penalties apply to its ratio to `unit`."""

    unit: float

    def __new__(cls, value: float, unit: float = 1.0) -> "InUnits":
        made = super().__new__(cls, value)
        made.unit = unit
        return made


def relative(violation: float) -> float:
    return violation / violation.unit if isinstance(violation, InUnits) else violation


@dataclass(frozen=True)
class _Rough:
    """The order of magnitude of a quantity, and of how far the weights can move it."""

    size: np.float64
    spread: np.float64

    def __add__(self, other: "_Rough") -> "_Rough":
        return _Rough(max(self.size, other.size), max(self.spread, other.spread))

    __sub__ = __add__

    def __mul__(self, other: "_Rough") -> "_Rough":
        return _Rough(self.size * other.size, max(self.size * other.spread, self.spread * other.size))

    def __truediv__(self, other: "_Rough") -> "_Rough":
        return self * _Rough(1 / other.size, other.spread / other.size / other.size)

    def __abs__(self) -> "_Rough":
        return self


def unit_of(gap: Expression, terms: Mapping[Probability, Term]) -> float:
    """It follows from the variables' values alone, so it is the same for any weights and any structure."""
    if not any(term.quantity for term in terms.values()):
        return 1.0

    def rough(size: float, spread: float) -> _Rough:
        return _Rough(np.float64(size), np.float64(spread))

    known = {p: rough(t.quantity.size, t.quantity.spread) if t.quantity else rough(1, 1) for p, t in terms.items()}
    with np.errstate(all="ignore"):
        unit = arithmetic.evaluate(gap, known, lambda number: rough(abs(float(number)), 0))[gap].spread
    return float(unit) if 0 < unit < np.inf else 1.0
