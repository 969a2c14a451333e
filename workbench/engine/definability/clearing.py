"""A constraint with its denominators cleared: polynomial equations whose unknowns are the probabilities of events."""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from workbench.engine.constraints import arithmetic
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.definability.polynomial import ONE, ZERO, Polynomial, product
from workbench.engine.errors import LimitError
from workbench.engine.inference.events import CERTAIN
from workbench.engine.inference.terms import Monomials
from workbench.engine.language.syntax import Arithmetic, Expression, Mean, Number, Probability


@dataclass(frozen=True)
class Cleared:
    """`left = right`, or `left <= right`."""

    left: Polynomial
    right: Polynomial
    equality: bool

    @functools.cached_property
    def gap(self) -> Polynomial:
        return self.left - self.right


@dataclass(frozen=True)
class _Ratio:
    """A polynomial over a product of positive factors, which are kept apart so that each is cleared only once."""

    above: Polynomial
    below: Counter[Polynomial]
    # Whether to keep a divisor as a factor above as well, so that the equation holds trivially where it is zero.
    cautious: bool = False

    def over(self, common: Counter[Polynomial]) -> Polynomial:
        return self.above * product((common - self.below).elements())

    def __add__(self, other: "_Ratio") -> "_Ratio":
        common = self.below | other.below
        return _Ratio(self.over(common) + other.over(common), common, self.cautious)

    def __sub__(self, other: "_Ratio") -> "_Ratio":
        return self + _Ratio(-other.above, other.below)

    def __mul__(self, other: "_Ratio") -> "_Ratio":
        return _Ratio(self.above * other.above, self.below + other.below, self.cautious)

    def __truediv__(self, other: "_Ratio") -> "_Ratio":
        divisor, above = other.above, self.above * product(other.below.elements())
        if not divisor:
            raise ZeroDivisionError
        if divisor.sign is None or (self.cautious and divisor.degree):
            return _Ratio(above * divisor, self.below + Counter({divisor: 2}), self.cautious)
        if len(divisor) > 1:
            positive = divisor.scaled(divisor.sign)
            return _Ratio(above.scaled(divisor.sign), self.below + Counter([positive]), self.cautious)
        ((monomial, coefficient),) = divisor.terms.items()
        factors = Counter(Polynomial.total([event]) for event in monomial)
        return _Ratio(above.scaled(1 / Fraction(coefficient)), self.below + factors, self.cautious)

    def __abs__(self) -> "_Ratio":
        if self.above.sign is None:
            raise LimitError("An absolute value inside other arithmetic is not a polynomial in the weights.")
        return _Ratio(self.above.scaled(self.above.sign), self.below, self.cautious)


def _sides(gap: Expression) -> tuple[Expression, Expression]:
    """The gap's two sides, both squared if that removes an absolute value."""
    if not (isinstance(gap, Arithmetic) and gap.operator == "-"):
        return gap, Number(Fraction(0))
    sides = gap.operands
    inner = [side.operands[0] if isinstance(side, Arithmetic) and side.operator == "abs" else None for side in sides]
    never_negative = [i or not isinstance(side, Arithmetic | Mean) for i, side in zip(inner, sides, strict=True)]
    if any(inner) and all(never_negative):
        sides = tuple(Arithmetic("*", (i or side, i or side)) for i, side in zip(inner, sides, strict=True))
    return sides[0], sides[1]


def _sum_of(monomials: Monomials, entry: int, possible: np.ndarray) -> _Ratio:
    total = _Ratio(ZERO, Counter())
    for events, log_coefficient in zip(monomials.index[entry], monomials.log_coefficient[entry], strict=True):
        if possible[events].all() and log_coefficient > -np.inf:
            factors = [pair for pair in zip(events.tolist(), monomials.powers, strict=True) if pair[0] != CERTAIN]
            coefficient = Fraction(f"{np.exp(log_coefficient):.14g}") if log_coefficient else 1
            above = Polynomial({tuple(sorted(event for event, power in factors if power > 0)): coefficient})
            total += _Ratio(above, Counter(Polynomial.total([event]) for event, power in factors if power < 0))
    return total


def has_rounded_factors(compiled: CompiledConstraint) -> bool:
    """Whether a truncated product has numbers in it, which are known only as floats."""
    parts = (part for term in compiled.terms.values() for part in (term.numerator, term.denominator))
    return any(not np.isin(part.log_coefficient, (0.0, -np.inf)).all() for part in parts)


def spelt_out_events(compiled: CompiledConstraint) -> list[list[int]]:
    """Lists of events of which one each must be possible, or the constraint means nothing."""
    found = (requirement.events.tolist() for term in compiled.terms.values() for requirement in term.requirements)
    return [list(events) for events in dict.fromkeys(map(tuple, found))]


def cleared(compiled: CompiledConstraint, *, at_zero_weights: bool = False) -> Iterator[Cleared]:
    """One for each gap and each combination of values whose conditions the graph allows.

    They are equivalent to the constraint for positive weights. With `at_zero_weights`, fewer factors are
    cancelled, so that the constraint implies them for any weights.
    """
    possible = np.isfinite(compiled.events.log_probs(compiled.events.graph.structure.uniform_weights))
    if at_zero_weights:
        positive = [events[0] for events in spelt_out_events(compiled) if len(events) == 1]
    else:
        parent_states = [term.numerator.index[..., 1:].ravel() for term in compiled.terms.values()]
        positive = np.concatenate([compiled.conditioning_events(), *parent_states]).tolist()
    cautious, cancellable = at_zero_weights and len(compiled.grid) > 1, set(positive)

    def number(value: Fraction) -> _Ratio:
        return _Ratio(Polynomial.constant(value) if value != 1 else ONE, Counter(), cautious)

    for gap in compiled.gaps:
        sides = _sides(gap)
        for entry in range(len(compiled.grid)):
            try:
                values: dict[Probability, _Ratio] = {}
                for probability, term in compiled.terms.items():
                    ratio = _sum_of(term.numerator, entry, possible) / _sum_of(term.denominator, entry, possible)
                    if quantity := term.quantity:
                        ratio = ratio * number(quantity.width) + number(quantity.low)
                    values[probability] = _Ratio(ratio.above, ratio.below, cautious)
                left, right = (arithmetic.evaluate(side, values, number)[side] for side in sides)
            except ZeroDivisionError:
                continue
            yield _cross_multiplied(left, right, cancellable, compiled.equality)


def _cross_multiplied(left: _Ratio, right: _Ratio, cancellable: set[int], equality: bool) -> Cleared:
    common = left.below | right.below
    one, other = left.over(common), right.over(common)
    shared = one.common_factors() & other.common_factors()
    factors = Counter({event: count for event, count in shared.items() if event in cancellable})
    return Cleared(one.without(factors), other.without(factors), equality)
