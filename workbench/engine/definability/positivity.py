"""Proofs from signs, about unknowns that are never negative and add up to 1 in groups.

If some combination of the constraints has only positive terms and yet must be at most zero, each of those terms
vanishes. A linear programme finds the combination, and exact arithmetic then checks it.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from workbench.engine.definability.polynomial import ZERO, Monomial, Polynomial, product, too_many_terms
from workbench.engine.errors import LimitError

_MAX_ROWS = 3000
_MAX_ENTRIES, _BRIEF_ENTRIES = 150_000, 2500
_MAX_SECONDS = 10
# Pólya's method goes on multiplying only while there are at most this many terms.
_MAX_RAISED = 500

# A polynomial that must be zero (True) or at most zero (False).
Row = tuple[Polynomial, bool]
# A row's position, a monomial, and their product.
_Multiple = tuple[int, Monomial, Row]


@dataclass(frozen=True)
class Combination:
    """Some rows, by position, each homogenised and times a factor. Their `total` has only positive terms."""

    factors: Mapping[int, Polynomial]
    total: Polynomial


@dataclass(frozen=True)
class Vanishing:
    """Combinations whose terms are zero in every solution, and whether one equation alone showed that of some."""

    combinations: tuple[Combination, ...]
    from_one_equation: bool

    @property
    def monomials(self) -> frozenset[Monomial]:
        return frozenset(monomial for each in self.combinations for monomial in each.total.terms)


class Simplices:
    def __init__(self, group: Sequence[int], *, brief: bool = False) -> None:
        self._max_entries = _BRIEF_ENTRIES if brief else _MAX_ENTRIES
        self._group = group
        self._members: dict[int, list[int]] = {}
        for unknown, number in enumerate(group):
            self._members.setdefault(number, []).append(unknown)
        # Each of these is its whole group, so it is 1.
        self.alone = {members[0] for members in self._members.values() if len(members) == 1}

    def __len__(self) -> int:
        return len(self._group)

    def degrees(self, monomials: Iterable[Monomial]) -> Counter[int]:
        """The highest degree in each group."""
        highest: Counter[int] = Counter()
        for groups in dict.fromkeys(map(self._groups_of, monomials)):
            highest |= Counter(groups)
        return highest

    def _groups_of(self, monomial: Monomial) -> tuple[int, ...]:
        return tuple(map(self._group.__getitem__, monomial))

    def homogenised(self, polynomial: Polynomial, least: Counter[int] | None = None) -> Polynomial:
        """The same function with one degree per group, by multiplying terms by the groups' totals."""
        target = self.degrees(polynomial.terms) | (least or Counter())
        by_deficit: dict[tuple[int, ...], dict[Monomial, int | Fraction]] = {}
        deficit_of = functools.cache(lambda groups: tuple(sorted((target - Counter(groups)).elements())))
        for monomial, coefficient in polynomial.terms.items():
            by_deficit.setdefault(deficit_of(self._groups_of(monomial)), {})[monomial] = coefficient
        if sum(len(terms) * self._width(deficit) for deficit, terms in by_deficit.items()) > 4 * self._max_entries:
            raise too_many_terms()
        return Polynomial.sum(
            Polynomial(terms) * product(Polynomial.total(self._members[group]) for group in deficit)
            for deficit, terms in by_deficit.items()
        )

    def _width(self, groups: Iterable[int]) -> int:
        return math.prod(len(self._members[group]) for group in groups)

    def without_positive_terms(self, polynomial: Polynomial) -> Polynomial | None:
        """The same function, if Pólya's method of multiplying by the totals leaves it no positive term."""
        degrees = self.degrees(polynomial.terms)
        try:
            for _ in range(4):
                polynomial = self.homogenised(polynomial, degrees)
                if polynomial.sign is not None:
                    return polynomial if polynomial.sign <= 0 else None
                if len(polynomial) > _MAX_RAISED:
                    break
                degrees += Counter(degrees.keys())
        except LimitError:
            pass
        return None

    def vanishing(self, rows: Sequence[Row], *, extra_degree: int = 0) -> Vanishing | None:
        """`extra_degree` tries larger combinations, which prove more and take longer."""
        even: dict[Row, int] = {}
        for position, (polynomial, equality) in enumerate(rows):
            even.setdefault((self.homogenised(polynomial), equality), position)
        found = [
            Combination({position: Polynomial.constant(sign)}, polynomial.scaled(sign))
            for (polynomial, equality), position in even.items()
            if (sign := polynomial.sign) and (equality or sign == 1)
        ]
        alone = bool(found)
        if len(even) > 1:
            lowest_first = sorted((self.degrees(polynomial.terms) for polynomial, _ in even), key=Counter.total)
            everything = self.degrees(monomial for polynomial, _ in even for monomial in polynomial.terms)
            targets = {tuple(sorted(target.elements())) for target in (lowest_first[0], everything)}
            if extra_degree:
                targets = {tuple(sorted([*everything.elements(), *list(everything) * extra_degree]))}
            for target in sorted(targets, key=len):
                found += _positive_combination(self._multiples(even, Counter(target)))
        return Vanishing(tuple(found), alone) if found else None

    def _multiples(self, rows: Mapping[Row, int], target: Counter[int]) -> list[_Multiple]:
        """Each row times every monomial that brings it to the target degrees; nothing if that is too much."""
        multiples: list[_Multiple] = []
        entries = 0
        for (polynomial, equality), position in rows.items():
            own = self.degrees(polynomial.terms)
            if not polynomial or own - target:
                continue
            deficit = list((target - own).elements())
            entries += self._width(deficit) * len(polynomial)
            if len(multiples) + self._width(deficit) > _MAX_ROWS or entries > self._max_entries:
                return []
            factors = {tuple(sorted(pick)) for pick in itertools.product(*(self._members[group] for group in deficit))}
            multiples += [(position, each, (polynomial * Polynomial({each: 1}), equality)) for each in sorted(factors)]
        return multiples

    def must_be_zero(self, positive: Polynomial, vanishing: Vanishing) -> bool:
        """Whether a polynomial with no negative term is zero whenever those monomials are."""
        supports = {frozenset(monomial) for monomial in vanishing.monomials}
        groups = Counter(self.degrees(vanishing.monomials).keys())
        sizes = sorted(set(map(len, supports)))

        def vanishes(monomial: Monomial) -> bool:
            unknowns = frozenset(monomial)
            if len(unknowns) > 8:
                return any(support <= unknowns for support in supports)
            return any(frozenset(part) in supports for size in sizes for part in itertools.combinations(unknowns, size))

        try:
            return all(map(vanishes, self.homogenised(positive, groups).terms))
        except LimitError:
            return False


def _positive_combination(multiples: Sequence[_Multiple]) -> list[Combination]:
    """A combination with no negative term and as many positive ones as can be, or nothing."""
    from scipy import optimize, sparse

    rows = [row for *_, row in multiples]
    columns: dict[Monomial, int] = {}
    entries = [
        (columns.setdefault(monomial, len(columns)), row, float(coefficient))
        for row, (polynomial, _) in enumerate(rows)
        for monomial, coefficient in polynomial.terms.items()
    ]
    if not entries or max(abs(entry[2]) for entry in entries) > 1e12:
        return []
    at_term, at_row, values = zip(*entries, strict=True)
    combine = sparse.csr_array((values, (at_term, at_row)), (len(columns), len(rows)))
    result = optimize.linprog(
        np.concatenate([np.zeros(len(rows)), -np.ones(len(columns))]),
        A_ub=sparse.hstack([-combine, sparse.eye_array(len(columns))]),
        b_ub=np.zeros(len(columns)),
        bounds=[(None if equality else 0, None) for _, equality in rows] + [(0, 1)] * len(columns),
        method="highs-ds",
        options={"time_limit": _MAX_SECONDS},
    )
    if result.status != 0 or result.fun > -0.5:
        return []
    for denominator in (10**3, 10**5, 10**7):
        factors = [Fraction(factor).limit_denominator(denominator) for factor in result.x[: len(rows)]]
        used = [(each, f) for each, f in zip(multiples, factors, strict=True) if f > 0 or (f and each[2][1])]
        total = Polynomial.sum(polynomial.scaled(factor) for (*_, (polynomial, _)), factor in used)
        if total.sign == 1:
            by_row: dict[int, Polynomial] = {}
            for (position, monomial, _), factor in used:
                by_row[position] = by_row.get(position, ZERO) + Polynomial({monomial: factor})
            return [Combination(by_row, total)]
    return []
