"""Formulas bound to a circuit's variables."""

import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import Codes, Flags, no_evidence
from workbench.engine.errors import WorkbenchError, listing, shorten
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.language.syntax import Connective, Formula, Is, Word, atoms, operands_of, spell, spell_is
from workbench.engine.tables.values import plain
from workbench.engine.traversal import fold

MAX_TRUTH_TABLE = 2**16


def position_of(name: Word, vocabulary: Vocabulary) -> int:
    try:
        return vocabulary.position(name.text)
    except WorkbenchError as error:
        raise name.error(str(error)) from None


def literal_of(atom: Is, vocabulary: Vocabulary) -> tuple[int, int]:
    """The variable's position and the value's code. A bare Boolean variable means 1."""
    position = position_of(atom.name, vocabulary)
    variable = vocabulary.variables[position]
    if atom.value is None and not variable.is_boolean:
        raise atom.name.error(
            f"{variable.name!r} is not Boolean, so it needs a value here, as in "
            f"{spell_is(variable.name, variable.values[0])}. Its values are {listing(variable.values)}."
        )
    try:
        return position, variable.code(1 if atom.value is None else atom.value.text)
    except WorkbenchError as error:
        raise (atom.value or atom.name).error(str(error)) from None


def variables_of(formula: Formula, vocabulary: Vocabulary) -> tuple[int, ...]:
    return tuple(sorted({literal_of(atom, vocabulary)[0] for atom in atoms(formula)}))


def holds_in(formula: Formula, vocabulary: Vocabulary, columns: Mapping[int, Codes]) -> Flags:
    """The formula's truth in each state, given a column of codes for each of its variables."""

    def combine(node: Formula, below: list[Flags]) -> Flags:
        if isinstance(node, Is):
            position, code = literal_of(node, vocabulary)
            return columns[position] == code
        if node.operator == "not":
            return ~below[0]
        if node.operator == "->":
            return ~below[0] | below[1]
        join = {"and": np.logical_and, "or": np.logical_or, "<->": np.equal}[node.operator]
        return functools.reduce(join, below)

    return fold(formula, operands_of, combine)


@dataclass(frozen=True, eq=False)
class Condition:
    """Fixed values, and any formulas that are more than that. `contradictory` if two values clash."""

    fixed: Mapping[int, int] = field(default_factory=dict)
    formulas: tuple[Formula, ...] = ()
    contradictory: bool = False

    @staticmethod
    def of(formulas: Iterable[Formula], vocabulary: Vocabulary) -> "Condition":
        fixed: dict[int, int] = {}
        others, clash, stack = [], False, list(formulas)[::-1]
        while stack:
            formula = stack.pop()
            if isinstance(formula, Connective) and formula.operator == "and":
                stack.extend(reversed(formula.operands))
            elif literal := _as_literal(formula, vocabulary):
                clash |= fixed.setdefault(*literal) != literal[1]
            else:
                variables_of(formula, vocabulary)
                others.append(formula)
        return Condition(fixed, tuple(others), clash)

    def __and__(self, other: "Condition") -> "Condition":
        clash = any(self.fixed.get(variable, code) != code for variable, code in other.fixed.items())
        return Condition(
            {**self.fixed, **other.fixed},
            self.formulas + other.formulas,
            clash or self.contradictory or other.contradictory,
        )

    @functools.cached_property
    def formula(self) -> Formula | None:
        """The formulas as one, without the fixed values."""
        if len(self.formulas) > 1:
            return Connective("and", self.formulas)
        return self.formulas[0] if self.formulas else None

    def variables(self, vocabulary: Vocabulary) -> set[int]:
        return set(self.fixed) | set(variables_of(self.formula, vocabulary) if self.formula else ())

    def evidence(self, vocabulary: Vocabulary) -> Codes:
        row = no_evidence(vocabulary.variables)
        row[list(self.fixed)] = list(self.fixed.values())
        return row


def _as_literal(formula: Formula, vocabulary: Vocabulary) -> tuple[int, int] | None:
    if isinstance(formula, Is):
        return literal_of(formula, vocabulary)
    if formula.operator == "not" and isinstance(formula.operands[0], Is):
        position, code = literal_of(formula.operands[0], vocabulary)
        if vocabulary.sizes[position] == 2:
            return position, 1 - code
    return None


def has_truth_table(positions: Iterable[int], vocabulary: Vocabulary) -> bool:
    return math.prod(vocabulary.sizes[position] for position in positions) <= MAX_TRUTH_TABLE


def impossible(formulas: Iterable[Formula]) -> WorkbenchError:
    words = shorten(", ".join(map(spell, formulas)), 200)
    return WorkbenchError(
        f"The condition {words} is impossible in this circuit: its probability is 0, so nothing can be "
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
