"""Constraints as one formula about real numbers, in as few unknowns as they need."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.constraints import arithmetic
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.definability import smt
from workbench.engine.definability.clearing import spelt_out_events
from workbench.engine.definability.expansion import Expander, Expansion
from workbench.engine.definability.polynomial import ONE, ZERO, Coefficient, Monomial, Polynomial
from workbench.engine.definability.proofs import rows_of
from workbench.engine.errors import LimitError
from workbench.engine.inference.events import CERTAIN
from workbench.engine.inference.terms import Monomials
from workbench.engine.kernels.tied import TiedStructure
from workbench.engine.language.syntax import Comparison, Probability
from workbench.engine.logic.causes import Causes
from workbench.engine.logic.conditions import position_of

MAX_UNKNOWNS = 32
_MAX_TERMS = 5000


@dataclass(frozen=True)
class _Value:
    """A term over a product of positive ones. It means something only where all it `needs` is true."""

    above: str
    below: Counter[str] = field(default_factory=Counter)
    needs: frozenset[str] = frozenset()

    def __add__(self, other: "_Value") -> "_Value":
        common = self.below | other.below
        parts = (smt.times([part.above, *(common - part.below).elements()]) for part in (self, other))
        return _Value(smt.plus(parts), common, self.needs | other.needs)

    def __sub__(self, other: "_Value") -> "_Value":
        return self + _Value(f"(- {other.above})", other.below, other.needs)

    def __mul__(self, other: "_Value") -> "_Value":
        return _Value(smt.times([self.above, other.above]), self.below + other.below, self.needs | other.needs)

    def inverse(self) -> "_Value":
        """Of a value that is never negative."""
        return _Value(smt.times(self.below.elements()), Counter([self.above]), self.needs | {f"(> {self.above} 0)"})

    def __truediv__(self, other: "_Value") -> "_Value":
        return self * _Value(other.above) * (other * _Value(other.above)).inverse()

    def __abs__(self) -> "_Value":
        return _Value(f"(abs {self.above})", self.below, self.needs)


def _causes(compiled: CompiledConstraint) -> Causes:
    statement = compiled.constraint.statement
    return Causes(compiled.events.graph, statement.parents if isinstance(statement, Comparison) else ())


class Formula:
    """About unknowns that add up to 1 in each `group`, and are `positive` or else may be zero.

    Every true solution satisfies it. If it is `exact`, nothing else does, except where zeros change what is meant.
    """

    def __init__(self, group: Sequence[int], expand: Expander, positive: bool, *, in_weights: bool) -> None:
        self._group, self._expand, self._positive, self._in_weights = group, expand, positive, in_weights
        self._names: dict[Polynomial, str] = {}
        self._claims: list[str] = []
        self.exact = True

    def require(self, compiled: CompiledConstraint, *, broken: bool = False) -> None:
        """That the constraint holds or, if `broken`, that it has a value and does not."""
        written = Expansion(compiled.events, self._expand)
        for term in compiled.terms.values():
            for event in np.union1d(term.numerator.index, term.denominator.index).tolist():
                written(event)
        state = self._with_margin if written.coefficients.rounded else self._as_written
        self._claims.append(state(compiled, written, broken))
        for events in spelt_out_events(compiled):
            self._claims.append(f"(> {self._name(Polynomial.sum(map(written, events)))} 0)")

    def _with_margin(self, compiled: CompiledConstraint, written: Expansion, broken: bool) -> str:
        self.exact = False
        rows = [(self._name(gap), equality) for gap, equality in rows_of(compiled, written, to_refute=not broken)]
        if broken:  # multiplied through by a zero, even a broken one reads 0 = 0
            return smt.some(f"({'>' if self._positive else '>='} {gap} 0)" for gap, _ in rows)
        return smt.every(f"({'=' if equality else '<='} {gap} 0)" for gap, equality in rows)

    def _as_written(self, compiled: CompiledConstraint, written: Expansion, broken: bool) -> str:
        events = {p: self._events_of(compiled, p, written) for p in compiled.terms}
        meant, claims, unsure = [], [], []
        for entry in range(len(compiled.grid)):
            values, lost = {}, list[str]()
            for p, term in compiled.terms.items():
                above, below = (self._sum(part, entry, events[p], lost) for part in (term.numerator, term.denominator))
                values[p] = above * below.inverse()
                if term.quantity:
                    values[p] = values[p] * _constant(term.quantity.width) + _constant(term.quantity.low)
            gaps = [arithmetic.evaluate(gap, values, _constant)[gap] for gap in compiled.gaps]
            meant.append(smt.every(sorted({need for gap in gaps for need in gap.needs})))
            holds = smt.every(f"({'=' if compiled.equality else '<='} {gap.above} 0)" for gap in gaps)
            claims.append(smt.some([f"(=> {meant[-1]} {holds})", *lost]))
            unsure += lost
        # Where a parent state never gives the action, `do` has no value, unless every variable's parents are known.
        if unsure and not _causes(compiled).complete:
            self._claims.append(f"(not {smt.some(unsure)})")
        if broken:
            return smt.some([f"(not {smt.every(claims)})", *unsure])
        return smt.every([smt.some(meant + unsure), *claims])

    def _name(self, polynomial: Polynomial) -> str:
        if polynomial not in self._names and sum(map(len, self._names)) + len(polynomial) > _MAX_TERMS:
            raise LimitError("There are too many terms for Z3.")
        return self._names.setdefault(polynomial, f"p{len(self._names)}")

    def _events_of(
        self, compiled: CompiledConstraint, probability: Probability, written: Expansion
    ) -> Callable[[int], str]:
        """In a network, `do` does not read the table that it overrides, so even entries can stand in for it."""
        graph, even = compiled.events.graph, {}
        if self._in_weights and probability.interventions and isinstance(graph.structure, TiedStructure):
            acted_on = [position_of(action.name, graph.vocabulary) for action in probability.interventions]
            if _causes(compiled).factorise:
                overridden = np.flatnonzero(np.isin(graph.structure.ties.variable, acted_on)).tolist()
                even = {k: Polynomial.constant(Fraction(1, self._group.count(self._group[k]))) for k in overridden}
        if not even:
            return lambda event: self._name(written(event))
        return lambda event: self._name(written(event).substituted(lambda k: even.get(k) or Polynomial.total([k])))

    def _sum(self, monomials: Monomials, entry: int, event: Callable[[int], str], lost: list[str]) -> _Value:
        """A product that divides by an impossible event is 0. `lost` gets the cases where that may not be so."""
        total = _Value("0")
        for events in monomials.index[entry][monomials.log_coefficient[entry] > -np.inf].tolist():
            names = ["1" if each == CERTAIN else event(each) for each in events]
            above, below = [], Counter[str]()
            for at, (name, power) in enumerate(zip(names, monomials.powers, strict=True)):
                if power > 0:
                    above.append(name)
                elif self._positive:
                    below[name] += 1
                else:
                    below[f"(ite (> {name} 0) {name} 1)"] += 1
                    # The truncated product starts from 1. In the other form, the parents' state comes just before.
                    lost.append(smt.every([f"(= {name} 0)", "true" if names[0] == "1" else f"(> {names[at - 1]} 0)"]))
            if self._names.get(ZERO) not in names:
                total += _Value(smt.times(above), below)
        return total

    def solution(self, shares: Floats) -> Floats | None:
        """The unknowns in a solution, or None if there is none. A `LimitError` if that is not found out.

        What the formula leaves open is filled in with these positive `shares`.
        """
        polynomials, groups = _merged(list(self._names), self._group)
        free = [alike[0] for classes in groups for alike in classes[:-1]]
        if len(free) > MAX_UNKNOWNS:
            raise LimitError("There are too many unknowns for Z3.")
        lines = [f"(declare-const x{k} Real)" for k in free]
        for *others, last in groups:
            lines.append(f"(define-fun x{last[0]} () Real (- 1 {smt.plus(f'x{alike[0]}' for alike in others)}))")
        for name, polynomial in zip(self._names.values(), polynomials, strict=True):
            terms = (smt.times([smt.number(c), *(f"x{k}" for k in m)]) for m, c in polynomial.terms.items())
            lines.append(f"(define-fun {name} () Real {smt.plus(terms)})")
        shared = [alike for classes in groups for alike in classes]
        signs = [f"({'>' if self._positive else '>='} x{alike[0]} 0)" for alike in shared]
        lines += [f"(assert {claim})" for claim in signs + self._claims]
        if (totals := smt.solve("\n".join(lines), [f"x{alike[0]}" for alike in shared])) is None:
            return None
        found = shares.copy()
        for alike, total in zip(shared, totals, strict=True):
            found[alike] = total * shares[alike] / shares[alike].sum()
        return found


def _constant(value: Fraction) -> _Value:
    return _Value(smt.number(value))


def _merged(polynomials: list[Polynomial], group: Sequence[int]) -> tuple[list[Polynomial], list[list[list[int]]]]:
    """Unknowns of a group that matter only by their total become the first of them, and a whole group becomes 1.

    Also gives each group that is left, as lists of such unknowns.
    """
    members = {unknown: [unknown] for unknown in range(len(group))}
    while True:
        slopes: dict[int, set[tuple[int, Monomial, Coefficient]]] = {}
        for row, polynomial in enumerate(polynomials):
            for monomial, coefficient in polynomial.terms.items():
                for unknown in set(monomial):
                    at = monomial.index(unknown)
                    slope = (row, monomial[:at] + monomial[at + 1 :], coefficient * monomial.count(unknown))
                    slopes.setdefault(unknown, set()).add(slope)
        alike: dict[int, dict[frozenset[object], list[int]]] = {}
        for unknown, own in members.items():
            alike.setdefault(group[unknown], {}).setdefault(frozenset(slopes.get(unknown, ())), []).extend(own)
        groups = [list(classes.values()) for classes in alike.values()]
        kept = {own[0]: own for classes in groups if len(classes) > 1 for own in classes}
        if len(kept) == len(members):
            return polynomials, groups
        stands_for = {k: Polynomial.total([k]) for k in kept} | {c[0][0]: ONE for c in groups if len(c) == 1}
        polynomials = [each.substituted(defaultdict(lambda: ZERO, stands_for).__getitem__) for each in polynomials]
        members = kept
