"""A proof from signs, written out for a reader. Each step is a sentence, with any formula on a line of its own."""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.compiled import CompiledAlways, CompiledConstraint
from workbench.engine.definability.clearing import Cleared, cleared
from workbench.engine.definability.conflicts import in_words
from workbench.engine.definability.expansion import Expansion
from workbench.engine.definability.polynomial import ONE, Coefficient, Polynomial
from workbench.engine.definability.positivity import Combination
from workbench.engine.definability.proofs import IN_ITS_STRUCTURE, Setting, Working, rows_of, settings
from workbench.engine.errors import LimitError

_MOST_TERMS, _MOST_DEFINED, _MOST_IN_FULL, _MOST_PRUNED = 24, 32, 3, 32


class Steps(tuple[str, ...]):
    """Sentences that print as a numbered list."""

    __slots__ = ()

    def __repr__(self) -> str:
        numbered = (f"{number}. {step}".replace("\n", "\n     ") for number, step in enumerate(self, 1))
        return "\n".join(numbered) or "There are no steps to show."


def _number(value: Coefficient) -> str:
    is_short = value.denominator < 1000 and 10**6 % value.denominator
    return f"{value.numerator}/{value.denominator}" if is_short else f"{float(value):.12g}"


def _written(polynomial: Polynomial, name_of: Callable[[int], str]) -> str:
    def factors(monomial: Iterable[int]) -> list[str]:
        powers = Counter(sorted(map(name_of, monomial), key=lambda name: (len(name), name)))
        return [name + f"^{power}" * (power > 1) for name, power in powers.items()]

    terms = sorted(polynomial.terms.items(), key=lambda term: (term[1] < 0, not term[0], term[0]))
    shown = [
        f"{'−' if factor < 0 else '+'} "
        + "·".join([_number(max(factor, -factor))] * (abs(factor) != 1 or not monomial) + factors(monomial))
        for monomial, factor in terms[:_MOST_TERMS]
    ]
    more = f" + … ({len(terms) - _MOST_TERMS:,} more terms)" * (len(terms) > _MOST_TERMS)
    text = " ".join(shown).removeprefix("+ ") or "0"
    return ("−" + text[2:] if text[0] == "−" else text) + more


@dataclass(frozen=True)
class _Line:
    """One equation of a constraint, and the same in the unknowns. With rounded coefficients it is only the latter."""

    compiled: CompiledConstraint
    written: Expansion
    equation: Cleared | None
    gap: Polynomial
    equality: bool


def _lines(setting: Setting, compiled: CompiledConstraint, *, to_refute: bool) -> list[_Line]:
    written = Expansion(compiled.events, setting.expand)
    rows, equations = rows_of(compiled, written, to_refute=to_refute), cleared(compiled, at_zero_weights=to_refute)
    return [_Line(compiled, written, None if written.coefficients.rounded else next(equations), *row) for row in rows]


class _Writer:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self._in_cells = setting.subject != IN_ITS_STRUCTURE

    def name_of(self, unknown: int) -> str:
        return f"p{unknown + 1}" if self._in_cells else self.setting.name_of(unknown)

    def text(self, polynomial: Polynomial) -> str:
        return _written(self.plain(polynomial), self.name_of)

    def plain(self, polynomial: Polynomial) -> Polynomial:
        """Without the weights that are alone at their sums, and so are 1."""
        alone = self.setting.simplices.alone
        return polynomial.substituted(lambda unknown: ONE if unknown in alone else Polynomial.total([unknown]))

    def zero(self, polynomial: Polynomial, equality: bool) -> str:
        return f"{self.text(polynomial)} {'=' if equality else '≤'} 0"

    def opening(self) -> str:
        if not self._in_cells:
            alone = " One that is alone there is 1, and is left out." * bool(self.setting.simplices.alone)
            return f"The unknowns are the weights. None is negative, and those of one sum or row add up to 1.{alone}"
        used = range(len(self.setting.simplices))
        names = [f"{self.name_of(unknown)} = {self.setting.name_of(unknown)}" for unknown in used[:_MOST_DEFINED]]
        listed = "; ".join(names + ["…"] * (len(used) > _MOST_DEFINED))
        words = f"The unknowns are {self.setting.words}, in the states that the circuit allows"
        return f"{words}. None is negative, and they add up to 1:\n{listed}"

    def derived(self, line: _Line, last: Polynomial) -> Iterator[str]:
        """From the constraint to `last`, which is its gap with some terms multiplied by totals."""
        from workbench.engine.definability.symbols import event_symbols  # SymPy is slow to load

        constraint, equation = in_words([line.compiled.constraint.text]), line.equation
        if equation is None:
            words = f"In the unknowns, with a millionth of room for rounded numbers, {constraint} asks for"
        else:
            symbols = event_symbols(line.compiled.events, equation.left.unknowns | equation.right.unknowns)
            names = {event: str(symbol) if symbol.is_Symbol else f"({symbol})" for event, symbol in symbols.items()}
            left, right = (_written(side, names.__getitem__) for side in (equation.left, equation.right))
            yield f"With any fractions cleared, {constraint} asks for:\n{left} {'=' if line.equality else '≤'} {right}"
            meanings = (f"{name} = {self.text(line.written(event))}" for event, name in names.items())
            yield from [f"In the unknowns, those are:\n{'; '.join(meanings)}"] * bool(names)
            words = "Put them in, multiply out, and move everything to the left"
        yield f"{words}:\n{self.zero(line.gap, line.equality)}"
        if self.plain(last) != self.plain(line.gap):
            words = "Multiply terms by totals of unknowns that add up to 1, which changes nothing, and collect them"
            yield f"{words}:\n{self.zero(last, line.equality)}"


def refutation_steps(working: Working) -> Iterator[str]:
    """That no positive weights will do or, if something is `doomed`, no weights at all."""
    writer, simplices = _Writer(working.setting), working.setting.simplices
    lines = [line for each in working.constraints for line in _lines(working.setting, each, to_refute=True)]
    combinations = _needed(working)
    even = {row: simplices.homogenised(lines[row].gap) for each in combinations for row in sorted(each.factors)}
    vanishing = replace(working.vanishing, combinations=tuple(combinations))
    doomed = working.doomed and simplices.homogenised(
        working.doomed, Counter([*simplices.degrees(vanishing.monomials)])
    )
    steps, places = [writer.opening()], {}
    for row, polynomial in even.items():
        if len(even) <= _MOST_IN_FULL:
            steps += writer.derived(lines[row], polynomial)
        else:
            constraint = in_words([lines[row].compiled.constraint.text])
            steps.append(f"In the unknowns, {constraint} asks for:\n{writer.zero(polynomial, lines[row].equality)}")
        places[row] = len(steps)
    for each in combinations:
        parts = [
            f"step {places[row]}" + f" times ({writer.text(factor)})" * (factor != ONE)
            for row, factor in each.factors.items()
        ]
        total = writer.zero(each.total, all(lines[row].equality for row in each.factors))
        if len(parts) > 1 or each.total not in even.values():
            steps.append(f"{'Add up' if len(parts) > 1 else 'Take'} {', '.join(parts)}:\n{total}")
    yield from steps
    if any(() in writer.plain(each.total).terms for each in combinations):
        yield "The left side is above zero, so no weights will do."
        return
    terms = list(dict.fromkeys(writer.text(Polynomial({each: 1})) for each in sorted(vanishing.monomials)))
    listed = " = ".join(terms[:_MOST_TERMS] + ["…"] * (len(terms) > _MOST_TERMS))
    yield f"Terms that are never negative can add up to no more than zero only if each is zero:\n{listed} = 0"
    if doomed is None:
        yield "With positive weights every unknown is above zero, and so is any product. So some weight is zero."
    else:
        what = "is 1" if working.doomed == ONE else "is zero only if a condition of the constraints is impossible"
        yield f"This sum {what}, yet those zeros leave each of its terms a factor of zero:\n{writer.text(doomed)}"
        yield "So no weights will do."


def _needed(working: Working) -> list[Combination]:
    """The shortest combinations that still reach the conclusion."""
    kept = sorted(working.vanishing.combinations, key=lambda each: (len(each.factors), len(each.total)))

    def suffice(some: Sequence[Combination]) -> bool:
        vanishing = replace(working.vanishing, combinations=tuple(some))
        return working.doomed is None or working.setting.simplices.must_be_zero(working.doomed, vanishing)

    if single := next(([each] for each in kept[:_MOST_PRUNED] if suffice([each])), None):
        return single
    for each in reversed(kept[-_MOST_PRUNED:]):
        if suffice(others := [other for other in kept if other is not each]):
            kept = others
    return kept


def always_steps(circuit: Circuit, compiled: CompiledConstraint) -> list[str]:
    """That a constraint holds at all positive weights. Nothing, if it is too large to write out."""
    for setting in () if isinstance(compiled, CompiledAlways) or compiled.estimated else settings(circuit, [compiled]):
        with contextlib.suppress(LimitError):
            writer, lines = _Writer(setting), _lines(setting, compiled, to_refute=False)
            reduce = functools.partial(_reduced, setting)
            if lines and all(reduce(line) is not None for line in lines):
                line = next((line for line in lines if line.gap), lines[0])
                last = reduce(line)
                assert last is not None
                why = "No term on the left is positive" if last else "Everything has cancelled"
                others = f" The same goes for the other {len(lines) - 1:,} that it asks for." * (len(lines) > 1)
                ending = f"{why}, so this holds whatever the weights.{others}"
                return [writer.opening(), *writer.derived(line, last), ending]
    return []


def _reduced(setting: Setting, line: _Line) -> Polynomial | None:
    """The gap in a form that plainly satisfies its relation."""
    if not line.equality:
        return setting.simplices.without_positive_terms(line.gap)
    even = setting.simplices.homogenised(line.gap)
    return None if even else even
