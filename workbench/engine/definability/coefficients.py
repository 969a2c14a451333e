"""The masses and means of pieces as rational numbers, which are the coefficients of the polynomials."""

from collections.abc import Hashable
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from workbench.engine.arrays import Codes
from workbench.engine.errors import LimitError
from workbench.engine.inference.events import Batch
from workbench.engine.inference.means import Quantity, means_of
from workbench.engine.logic.cuts import Cut
from workbench.engine.tables.pieces import Piece

# Far more than the relative error in a product of rounded coefficients.
MARGIN = Fraction(1, 10**6)
_DIGITS = Context(prec=15)
_LOWEST_LOG = -5000


def as_typed(number: float) -> Fraction:
    """The decimal that a float is written as, so that 0.1 is a tenth."""
    return Fraction(str(number + 0))


def _exact_mean(value: Any) -> Fraction | None:
    if not isinstance(value, Piece):
        return as_typed(value)
    if value.kind in ("interval", "point"):
        return (as_typed(value.low) + as_typed(value.high) - value.whole) / 2
    is_whole_bell = value.kind == "normal" and (value.low, value.high) == (-np.inf, np.inf) and not value.whole
    return as_typed(value.centre) if is_whole_bell else None


def _exact_mass(part: Any, value: Any) -> Fraction | None:
    if part == value:
        return Fraction(1)
    if value.kind != "interval":
        return None
    return (as_typed(part.high) - as_typed(part.low)) / (as_typed(value.high) - as_typed(value.low))


class Coefficients:
    """What each part of a variable is worth in an event. `rounded` says whether any so far was irrational.

    With `random`, those are drawn instead. An identity that holds for random ones holds for the true ones too.
    """

    def __init__(self, random: np.random.Generator | None = None) -> None:
        self.rounded = False
        self._random = random
        self._drawn: dict[Hashable, Fraction] = {}
        self._known: dict[Hashable, dict[int, Any]] = {}

    def of(self, batch: Batch) -> dict[int, Any]:
        """An array over the parts, for each variable in the batch's `log_worth`."""
        condition = batch.condition
        if condition.key not in self._known:
            means = {factor.variable: factor.key for factor in condition.factors if isinstance(factor.key, Quantity)}
            self._known[condition.key] = {
                variable: np.array(self._worth(batch.cuts[variable], means.get(variable), variable in condition.seen))
                for variable in batch.log_worth
            }
        return self._known[condition.key]

    def leaves(self, batch: Batch, evidence: Codes) -> list[Fraction | int]:
        """The value of each leaf of the batch's plan."""
        worth, plan = self.of(batch), batch.plan
        leaves = zip(plan.leaf_variable.tolist(), plan.leaf_code.tolist(), batch.leaf_logs(evidence), strict=True)
        return [0 if log == -np.inf else worth[at][part] if at in worth else 1 for at, part, log in leaves]

    def _worth(self, cut: Cut, quantity: Quantity | None, is_seen: bool) -> list[Fraction]:
        found, means = [], means_of(cut.parts)
        alone = int((cut.log_mass > -np.inf).sum()) == 1
        for index, (part, code) in enumerate(zip(cut.parts, cut.origin.tolist(), strict=True)):
            value, log_mass = cut.variable.values[code], float(cut.log_mass[index])
            key = (cut.variable.name, code)
            if is_seen and (alone or log_mass == -np.inf):
                mass = Fraction(log_mass > -np.inf)
            elif is_seen:
                mass = self._draw(*key, "density", part.low) if self._random else self._exponential(log_mass)
            elif (exact := _exact_mass(part, value)) is not None:
                mass = exact
            else:
                mass = self._rise(key, part, value, Fraction(1)) if self._random else self._exponential(log_mass)
            if quantity is None:
                found.append(mass)
                continue
            assert means is not None
            if (mean := _exact_mean(part)) is not None:
                moment = mass * mean
            elif self._random:
                moment = self._rise((*key, "moment"), part, value, _exact_mean(value))
            else:
                self.rounded, moment = True, mass * as_typed(float(means[index]))
            found.append((moment - quantity.low * mass) / quantity.width)
        return found

    def _exponential(self, log_mass: float) -> Fraction:
        if log_mass < _LOWEST_LOG:
            raise LimitError("A number here is so far out in a piece's tail that its mass is too small to write.")
        self.rounded = True
        return Fraction(_DIGITS.exp(Decimal(log_mass)))

    def _draw(self, *key: Hashable) -> Fraction:
        assert self._random is not None
        return self._drawn.setdefault(key, Fraction(int(self._random.integers(1, 2**48)), 2**48))

    def _rise(self, key: tuple[Hashable, ...], part: Piece, piece: Piece, total: Fraction | None) -> Fraction:
        """A random integral over the part, such that a piece's parts add up to its total."""
        ends = {piece.low: Fraction(0)} | ({} if total is None else {piece.high: total})
        low, high = (ends[end] if end in ends else self._draw(*key, end) for end in (part.low, part.high))
        return high - low
