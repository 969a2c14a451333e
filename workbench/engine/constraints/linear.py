"""A constraint as linear rows in the conditional table of one variable, when all else about the table is fixed."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import sparse

from workbench.engine.arrays import Flags, Floats
from workbench.engine.constraints import arithmetic
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.errors import LimitError, shorten
from workbench.engine.inference.terms import Monomials

_ROUNDING, _MAX_ENTRIES = 1e-11, 20_000_000


class NotLinearError(ArithmeticError):
    pass


def _varies(forms: Floats) -> Flags:
    """A form is a row: its value where all choices are equally likely, then its slope by each chance."""
    sizes = np.abs(np.nan_to_num(forms))
    return sizes[:, 1:].max(axis=1) > _ROUNDING * sizes[:, 0]


def _product(one: Floats, other: Floats) -> Floats:
    varies = _varies(one)
    if (varies & _varies(other)).any():
        raise NotLinearError
    return np.where(varies[:, None], one * other[:, :1], one[:, :1] * other)


@dataclass(frozen=True)
class _Ratio:
    """One form over another, so that a bound on a ratio can be multiplied out. NaN is a case that cannot occur."""

    above: Floats
    below: Floats

    @staticmethod
    def of(above: Floats, below: Floats) -> "_Ratio":
        scale = np.where(below[:, :1] == 0, np.nan, below[:, :1])
        return _Ratio(above / scale, below / scale)

    def __add__(self, other: "_Ratio") -> "_Ratio":
        if not (np.abs(self.below - other.below) > _ROUNDING).any():
            return _Ratio(self.above + other.above, self.below)
        above = _product(self.above, other.below) + _product(other.above, self.below)
        return _Ratio(above, _product(self.below, other.below))

    def __sub__(self, other: "_Ratio") -> "_Ratio":
        return self + _Ratio(-other.above, other.below)

    def __mul__(self, other: "_Ratio") -> "_Ratio":
        return _Ratio(_product(self.above, other.above), _product(self.below, other.below))

    def __truediv__(self, other: "_Ratio") -> "_Ratio":
        if _varies(other.above)[other.above[:, 0] == 0].any():
            raise NotLinearError
        return self * _Ratio.of(other.below, other.above)

    def __abs__(self) -> "_Ratio":
        raise NotLinearError


def linear_rows(compiled: CompiledConstraint, choices: int) -> Floats:
    """Rows whose product with (1, the chances) is 0, or at most 0, exactly where the constraint holds.

    It is compiled on a full table whose last variable has `choices` equally likely values. A chance is that variable's
    probability in one state of the table, given the others. Raises `NotLinearError` if there are no such rows.
    """
    events, weights = compiled.events, compiled.events.graph.weights
    if max(len(events), len(compiled)) * len(weights) > _MAX_ENTRIES:
        text = shorten(compiled.constraint.text)
        raise LimitError(f"{text!r} compares too many groups. Name fewer columns, or merge their rare values.")
    log_probs = events.log_probs(weights)
    shares = np.nan_to_num(events.jacobian(weights)).reshape(len(events), -1, choices)
    # A state's chances add up to 1, so only the differences between their slopes matter.
    slopes = choices * (shares - shares.mean(axis=2, keepdims=True)).reshape(len(events), -1)
    relative = np.column_stack([np.ones(len(events)), slopes])
    varies, one = _varies(relative), np.eye(1, relative.shape[1])

    def form(part: Monomials) -> Floats:
        values, moving = np.exp(part.logs(log_probs)), varies[part.index]
        if (moving.sum(axis=2) > 1).any() or (moving & (part.powers != 1)).any():
            raise NotLinearError
        event = np.take_along_axis(part.index, moving.argmax(axis=2)[..., None], 2)
        starts = np.arange(0, values.size + 1, values.shape[1])
        return sparse.csr_array((values.ravel(), event.ravel(), starts), (len(values), len(events))) @ relative

    def number(value: Fraction | float) -> _Ratio:
        return _Ratio(float(value) * one, one)

    values = {}
    for probability, term in compiled.terms.items():
        term.check(log_probs)
        ratio = _Ratio.of(form(term.numerator), form(term.denominator))
        values[probability] = ratio * number(term.quantity.width) + number(term.low) if term.quantity else ratio
    found = []
    for gap in compiled.gaps:
        ratio = arithmetic.evaluate(gap, values, number)[gap]
        least = ratio.below[:, 0] + ratio.below[:, 1:].reshape(len(ratio.below), -1, choices).min(axis=2).sum(axis=1)
        if (least < -1e-9).any():
            raise NotLinearError
        found.append(ratio.above[np.isfinite(ratio.above).all(axis=1)])
    return np.vstack(found) / compiled.unit
