"""Exact sparse polynomials that refuse to grow past a budget.

SymPy's own cannot be stopped part-way through an expansion, and store an exponent for every symbol in every term,
which thousands of weights rule out. Results are handed to SymPy once they are known to be small.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

from workbench.engine.errors import LimitError

MAX_TERMS = 20_000
_MAX_PRODUCTS = 20 * MAX_TERMS

# The numbers of the unknowns that are multiplied, sorted and with repeats.
Monomial = tuple[int, ...]
Coefficient = int | Fraction


def too_many_terms() -> LimitError:
    return LimitError(f"Written out in the weights, this has more than {MAX_TERMS:,} terms, which is the limit.")


class Polynomial:
    def __init__(self, terms: Mapping[Monomial, Coefficient]) -> None:
        self.terms = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
        if len(self.terms) > MAX_TERMS:
            raise too_many_terms()

    @staticmethod
    def constant(value: Coefficient) -> "Polynomial":
        return Polynomial({(): value})

    @staticmethod
    def total(unknowns: Iterable[int]) -> "Polynomial":
        return Polynomial({(unknown,): 1 for unknown in unknowns})

    @staticmethod
    def sum(parts: Iterable["Polynomial"]) -> "Polynomial":
        terms: dict[Monomial, Coefficient] = {}
        for part in parts:
            for monomial, coefficient in part.terms.items():
                terms[monomial] = terms[monomial] + coefficient if monomial in terms else coefficient
            if len(terms) > _MAX_PRODUCTS:
                raise too_many_terms()
        return Polynomial(terms)

    def __len__(self) -> int:
        return len(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.sum((self, other))

    def __neg__(self) -> "Polynomial":
        return self.scaled(-1)

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + -other

    def scaled(self, factor: Coefficient) -> "Polynomial":
        return Polynomial({monomial: factor * coefficient for monomial, coefficient in self.terms.items()})

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        if len(self) * len(other) > _MAX_PRODUCTS:
            raise too_many_terms()
        terms: dict[Monomial, Coefficient] = {}
        for (one, a), (two, b) in itertools.product(self.terms.items(), other.terms.items()):
            # Fractions are slow, even to multiply by 1 or to add to 0.
            monomial, term = tuple(sorted(one + two)), a if b == 1 else a * b
            terms[monomial] = terms[monomial] + term if monomial in terms else term
        return Polynomial(terms)

    @property
    def unknowns(self) -> set[int]:
        return {unknown for monomial in self.terms for unknown in monomial}

    @property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    @property
    def multilinear(self) -> bool:
        return all(len(set(monomial)) == len(monomial) for monomial in self.terms)

    @property
    def sign(self) -> int | None:
        """1 or −1 if every term has that sign, 0 if there is none, and None if they differ."""
        signs = {1 if coefficient > 0 else -1 for coefficient in self.terms.values()}
        return None if len(signs) > 1 else sum(signs)

    def common_factors(self) -> Counter[int]:
        """The unknowns that divide every term."""
        shared = Counter(next(iter(self.terms), ()))
        for monomial in self.terms:
            shared &= Counter(monomial)
        return shared

    def without(self, factors: Counter[int]) -> "Polynomial":
        """Divided by unknowns that divide every term."""
        return Polynomial({tuple(sorted((Counter(m) - factors).elements())): c for m, c in self.terms.items()})

    def substituted(self, replacement: Callable[[int], "Polynomial"]) -> "Polynomial":
        return Polynomial.sum(
            product(map(replacement, monomial)).scaled(coefficient) for monomial, coefficient in self.terms.items()
        )

    def as_sympy(self, replacement: Callable[[int], Any]) -> Any:
        import sympy

        terms = (
            sympy.Mul(sympy.Rational(c.numerator, c.denominator), *map(replacement, m)) for m, c in self.terms.items()
        )
        return sympy.Add(*terms)


ONE, ZERO = Polynomial.constant(1), Polynomial.constant(0)


def product(factors: Iterable[Polynomial]) -> Polynomial:
    result = ONE
    for factor in factors:
        result = factor if result is ONE else result * factor
    return result
