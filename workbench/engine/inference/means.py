"""A mean as a probability: that of a coin whose chance of heads rises in step with the variable."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from workbench.engine.arrays import Floats, Ints
from workbench.engine.errors import listing
from workbench.engine.graph.variables import Domain, Vocabulary
from workbench.engine.language.syntax import Mean, atoms, spell_is
from workbench.engine.logic.conditions import Condition, Factor, position_of
from workbench.engine.logic.thresholds import span_of
from workbench.engine.tables.pieces import Pieces, Span

# Any less of a spread, beside the size, would be lost in rounding.
_LEAST_SPREAD = 1e-4


def means_of(values: Sequence[Any]) -> Floats | None:
    """The number that each value stands for on average. None if they are labels."""
    if isinstance(values, Pieces):
        return values.means()
    return np.array(values, float) if all(isinstance(v, Real) and math.isfinite(v) for v in values) else None


def middle_of(values: Sequence[Any]) -> float | None:
    """A round number in the middle of the values, to suggest as a threshold or a mean."""
    if (numbers := means_of(values)) is None:
        return None
    low, middle, high = np.quantile(numbers, [0.25, 0.5, 0.75], method="midpoint").tolist()
    rounded = round(middle, 1 - math.floor(math.log10(high / 2 - low / 2 or abs(middle) or 1.0)))
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else float(rounded)


def example_of(variable: Domain, code: int = 0) -> str:
    """An event to suggest where a variable was left without a value."""
    if variable.pieces:
        return spell_is(variable.name, middle_of(variable.values), ">")
    return spell_is(variable.name, 1 if variable.is_boolean else variable.values[code])


@dataclass(frozen=True)
class Quantity:
    """A variable's number as `low + width` times a share from 0 to 1. Both are powers of ten, or `low` is 0."""

    variable: int
    low: Fraction
    width: Fraction
    # Roughly how large its mean is, and how far the weights can move that. Both are 1 for a Boolean.
    size: float
    spread: float

    @staticmethod
    def of(mean: Mean, vocabulary: Vocabulary) -> "Quantity":
        position = position_of(mean.variable, vocabulary)
        variable = vocabulary.variables[position]
        if (numbers := means_of(variable.values)) is None:
            raise mean.variable.error(
                f"{variable.name!r} has no mean, since its values are not numbers: {listing(variable.values)}. "
                f"Ask for a probability, as in P({spell_is(variable.name, variable.values[0])})."
            )
        reach = np.concatenate([numbers, *_beyond_thresholds(mean, variable)])
        low = -_power_above(-2 * float(reach.min())) if reach.min() < 0 else Fraction(0)
        width = _power_above(float(reach.max()) - float(low))
        shares = numbers / float(width)
        size = abs(float(shares.mean()) * float(width))
        spread = max(2 * float(shares.std()) * float(width), _LEAST_SPREAD * size) or 1.0
        return Quantity(position, low, width, max(size, spread), spread)

    def shares(self, parts: Sequence[Any], _origin: Ints) -> Floats:
        numbers = means_of(parts)
        assert numbers is not None
        return np.maximum(numbers / float(self.width) - float(self.low / self.width), 0.0)

    @property
    def heads(self) -> Condition:
        """An event whose probability is the mean of the share. It is known by this quantity."""
        return Condition(factors=(Factor(self.variable, self, self.shares),))


def _beyond_thresholds(mean: Mean, variable: Domain) -> list[Floats]:
    """The means on either side of each number in the condition, which may lie far outside the pieces' own."""
    found: list[Floats] = []
    for atom in (atom for item in mean.givens + mean.interventions for atom in atoms(item)):
        if variable.pieces and atom.name.text == variable.name and (span := span_of(atom, variable)):
            for end in filter(math.isfinite, span[:2]):
                found += [variable.pieces.means(Span(high=end)), variable.pieces.means(Span(low=end))]
                found += [np.array([end])] * (span.low == span.high)
    return found


def _power_above(number: float) -> Fraction:
    return Fraction(10) ** math.ceil(min(308, max(-307, math.log10(number)))) if number > 0 else Fraction(1)
