"""Formulas bound to a circuit's variables."""

import functools
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Codes, Flags, Floats, Ints, log, no_evidence
from workbench.engine.errors import LimitError, WorkbenchError, listing, shorten
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.language.syntax import (
    Connective,
    Formula,
    Is,
    Word,
    atoms,
    conjuncts,
    operands_of,
    spell,
    spell_is,
)
from workbench.engine.logic.cuts import Cut
from workbench.engine.logic.thresholds import allowed, code_of, ends_within, inside, span_of
from workbench.engine.tables.ranges import number_in
from workbench.engine.tables.values import plain
from workbench.engine.traversal import fold

MAX_TRUTH_TABLE = 2**16
# Raw numbers that were observed, by their variables' positions.
Seen = Mapping[int, float]


def position_of(name: Word, vocabulary: Vocabulary) -> int:
    try:
        return vocabulary.position(name.text)
    except WorkbenchError as error:
        raise name.error(str(error)) from None


def literal_of(atom: Is, vocabulary: Vocabulary) -> tuple[int, int]:
    """The variable's position and the code of the value that is named, or of the piece that holds the number."""
    condition = Condition.of([atom], vocabulary, given=True)
    if not condition.fixed:
        raise atom.name.error(
            f"{spell(atom)} does not pick out one of the values or pieces of {atom.name.text!r}, as it must here. "
            f"They are {listing(vocabulary.domains[atom.name.text])}."
        )
    return next(iter(condition.fixed.items()))


def atoms_by_variable(formula: Formula | None, vocabulary: Vocabulary) -> dict[int, list[Is]]:
    """The formula's atoms, checked, with its variables in order."""
    found: dict[int, list[Is]] = {}
    for atom in atoms(formula) if formula else ():
        variable = vocabulary.variables[position := position_of(atom.name, vocabulary)]
        if span_of(atom, variable) is None:
            (code_of if atom.relation == "=" else allowed)(atom, variable)
        found.setdefault(position, []).append(atom)
    return dict(sorted(found.items()))


def variables_of(formula: Formula, vocabulary: Vocabulary) -> tuple[int, ...]:
    return tuple(atoms_by_variable(formula, vocabulary))


def cuts_of(formula: Formula | None, vocabulary: Vocabulary, seen: Seen | None = None) -> dict[int, Cut]:
    return {
        position: Cut(vocabulary.variables[position], found, seen.get(position) if seen else None)
        for position, found in atoms_by_variable(formula, vocabulary).items()
    }


def splits(formula: Formula, vocabulary: Vocabulary) -> bool:
    """Whether it has a threshold or a number inside a piece, so that the pieces alone do not tell if it holds."""
    for atom in atoms(formula):
        variable = vocabulary.variables[position_of(atom.name, vocabulary)]
        if not (pieces := variable.pieces) or not (span := span_of(atom, variable)):
            continue
        if ends_within(span, pieces) or (span.low == span.high and not inside(span, pieces).any()):
            return True
    return False


def truth_of(formula: Formula, truth_of_atom: Callable[[Is], Flags]) -> Flags:
    def combine(node: Formula, below: list[Flags]) -> Flags:
        if isinstance(node, Is):
            return truth_of_atom(node)
        if node.operator == "not":
            return ~below[0]
        if node.operator == "->":
            return ~below[0] | below[1]
        join = {"and": np.logical_and, "or": np.logical_or, "<->": np.equal}[node.operator]
        return functools.reduce(join, below)

    return fold(formula, operands_of, combine)


def holds_in(formula: Formula, vocabulary: Vocabulary, columns: Mapping[int, Codes]) -> Flags:
    """The formula's truth in each state, given a column of codes for each of its variables."""

    def holds(atom: Is) -> Flags:
        position = position_of(atom.name, vocabulary)
        return allowed(atom, vocabulary.variables[position])[columns[position]]

    return truth_of(formula, holds)


def holds_in_cells(formula: Formula, cuts: Mapping[int, Cut], cells: Mapping[int, Any]) -> Flags:
    """The same, given a column of cells for each."""
    positions = {cut.variable.name: position for position, cut in cuts.items()}
    return truth_of(formula, lambda atom: cuts[(at := positions[atom.name.text])].holds(atom)[cells[at]])


class Factor(NamedTuple):
    """A number, 0 or more, for each of a variable's parts: `of(parts, origin)`, as in its `Cut`."""

    variable: int
    # Equal for equal factors of one variable.
    key: Hashable
    of: Callable[[Any, Ints], Floats]


@dataclass(frozen=True, eq=False)
class Condition:
    """Fixed values, and any formulas that are more than that. `contradictory` if two values clash.

    Its value is its probability, times the density of any numbers that were `seen`, with each state weighed by the
    `factors`. The density lacks a constant, which cancels in a ratio.
    """

    fixed: Mapping[int, int] = field(default_factory=dict)
    formulas: tuple[Formula, ...] = ()
    contradictory: bool = False
    seen: Seen = field(default_factory=dict)
    factors: tuple[Factor, ...] = ()

    @staticmethod
    def of(formulas: Iterable[Formula], vocabulary: Vocabulary, *, given: bool = False) -> "Condition":
        """If they are `given`, as after the bar, `age=50.5` is seen. As an event it has only the mass of a point."""
        fixed: dict[int, int] = {}
        seen: dict[int, float] = {}
        others, clash = [], False
        for formula in conjuncts(formulas):
            if given and isinstance(formula, Is):
                variable = vocabulary.variables[position_of(formula.name, vocabulary)]
                if variable.pieces and (span := span_of(formula, variable)):
                    variable.pieces.refuse_remote(variable.name, span.low, span.high)
            if given and (observed := _as_observed(formula, vocabulary)):
                position, number = observed
                pieces = vocabulary.variables[position].pieces
                assert pieces is not None
                if not math.isfinite(number) or not (pieces.log_density(number) > -np.inf).any():
                    clash = True
                    continue
                clash |= seen.setdefault(position, number) != number
                if pieces.disjoint:
                    code = int(pieces.locate(number))
                    clash |= fixed.setdefault(position, code) != code
            elif literal := _as_literal(formula, vocabulary):
                clash |= fixed.setdefault(*literal) != literal[1]
            else:
                variables_of(formula, vocabulary)
                others.append(formula)
        return Condition(fixed, tuple(others), clash, seen)

    def __and__(self, other: "Condition") -> "Condition":
        pairs: Any = ((self.fixed, other.fixed), (self.seen, other.seen))
        clash = any(mine.get(variable, value) != value for mine, theirs in pairs for variable, value in theirs.items())
        return Condition(
            {**self.fixed, **other.fixed},
            self.formulas + other.formulas,
            clash or self.contradictory or other.contradictory,
            {**self.seen, **other.seen},
            self.factors + other.factors,
        )

    @functools.cached_property
    def formula(self) -> Formula | None:
        """The formulas as one, without the fixed values."""
        if len(self.formulas) > 1:
            return Connective("and", self.formulas)
        return self.formulas[0] if self.formulas else None

    @functools.cached_property
    def key(self) -> tuple[Hashable, ...]:
        """All but the fixed values. It is empty if there is no more."""
        numbers = (*sorted(self.seen.items()), *((factor.variable, "by", factor.key) for factor in self.factors))
        return (spell(self.formula), *numbers) if self.formula else numbers

    def variables(self, vocabulary: Vocabulary) -> set[int]:
        weighed = (factor.variable for factor in self.factors)
        return {*self.fixed, *self.seen, *weighed, *atoms_by_variable(self.formula, vocabulary)}

    def evidence(self, vocabulary: Vocabulary) -> Codes:
        row = no_evidence(vocabulary.variables)
        row[list(self.fixed)] = list(self.fixed.values())
        return row

    def cuts(self, vocabulary: Vocabulary) -> dict[int, Cut]:
        """For each variable that is more than fixed."""
        weighed = (*self.seen, *(factor.variable for factor in self.factors))
        plainly = {position: Cut(vocabulary.variables[position], (), self.seen.get(position)) for position in weighed}
        return plainly | cuts_of(self.formula, vocabulary, self.seen)

    def soft(self, cuts: Mapping[int, Cut]) -> dict[int, Floats]:
        """The logarithm of what each part's indicator is worth, for the variables where that is not always 1."""
        logs = {position: cut.log_mass for position, cut in cuts.items() if cut.changes}
        for position, _, of in self.factors:
            cut = cuts[position]
            logs[position] = logs.get(position, cut.log_mass) + log(np.asarray(of(cut.parts, cut.origin), float))
        return logs

    def shares(
        self, vocabulary: Vocabulary, columns: Mapping[int, Codes], exact: Mapping[int, Any] | None = None
    ) -> Floats:
        """Its value given each state, from a column of codes for each of its variables.

        `exact` gives arrays of fractions in place of the numbers of `soft`, and the result is then in fractions.
        """
        count, cuts = len(next(iter(columns.values()), [MISSING])), self.cuts(vocabulary)
        possible = np.full(count, not self.contradictory)
        for position, code in self.fixed.items():
            possible &= columns[position] == code
        worth, kind = {}, float if exact is None else object
        for position, logs in self.soft(cuts).items():
            cut, parts = cuts[position], np.exp(logs) if exact is None else exact[position]
            worth[position] = np.zeros((cut.cells, vocabulary.sizes[position]), kind)
            np.add.at(worth[position], (cut.cell, cut.origin), parts)
        if math.prod(map(len, worth.values())) > MAX_TRUTH_TABLE:
            raise LimitError(f"These thresholds make more than the limit of {MAX_TRUTH_TABLE:,} cases. Use fewer.")
        cells: dict[int, Any] = {at: cut.cell[columns[at]] for at, cut in cuts.items() if at not in worth}
        total: Any = np.zeros(count, kind)
        for case in itertools.product(*(range(len(table)) for table in worth.values())):
            cells.update(zip(worth, case, strict=True))
            holds = holds_in_cells(self.formula, cuts, cells) if self.formula else True
            total += holds * math.prod(table[cells[position], columns[position]] for position, table in worth.items())
        return total * possible


def _as_observed(formula: Formula, vocabulary: Vocabulary) -> tuple[int, float] | None:
    if isinstance(formula, Is) and formula.value and formula.relation == "=":
        position = position_of(formula.name, vocabulary)
        if (pieces := vocabulary.variables[position].pieces) and (number := number_in(formula.value.text)) is not None:
            if pieces.whole and number % 1:
                raise formula.value.error(f"{spell(formula)} is impossible: that variable takes only whole numbers.")
            return position, float(number)
    return None


def _as_literal(formula: Formula, vocabulary: Vocabulary) -> tuple[int, int] | None:
    negated = isinstance(formula, Connective) and formula.operator == "not"
    atom = formula.operands[0] if isinstance(formula, Connective) and negated else formula
    if not isinstance(atom, Is) or atom.relation != "=":
        return None
    variable = vocabulary.variables[position := position_of(atom.name, vocabulary)]
    if (span := span_of(atom, variable)) is None:
        code = code_of(atom, variable)
    elif not splits(atom, vocabulary) and span.low < span.high and (holds := allowed(atom, variable)).sum() == 1:
        code = int(holds.argmax())
    else:
        return None
    if negated:
        return (position, 1 - code) if vocabulary.sizes[position] == 2 else None
    return position, code


def impossible(formulas: Iterable[Formula], *, soft: bool = False) -> WorkbenchError:
    words = shorten(", ".join(map(spell, formulas)), 200)
    subject = f"condition {words}{' with this likelihood' * soft}" if words else "likelihood"
    return WorkbenchError(
        f"The {subject} is impossible in this circuit: its probability is 0, so nothing can be "
        "conditioned on it. Choose another condition."
    )


def assignments(event: Mapping[Any, Any]) -> tuple[Is, ...]:
    if not hasattr(event, "items"):
        raise WorkbenchError(
            f"Give an event as a mapping such as {{'A': 1}} or as text such as 'A=1', not {shorten(repr(event))}."
        )
    known = ((name, value) for name, value in event.items() if pd.isna(value) is not True)
    return tuple(Is(Word(str(name)), Word(str(plain(value)))) for name, value in known)


def describe_state(vocabulary: Vocabulary, variables: Iterable[int], codes: Iterable[int]) -> str:
    members = (vocabulary.variables[variable] for variable in variables)
    return listing(spell_is(v.name, v.values[code]) for v, code in zip(members, codes, strict=True))
