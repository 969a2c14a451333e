"""Syntax trees. They compare by identity, since comparing by value would recurse."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from operator import attrgetter
from typing import Literal, get_args

from workbench.engine.errors import Note, WorkbenchError
from workbench.engine.traversal import fold, post_order

KEYWORDS = frozenset({"always", "and", "or", "not", "with", "rest", "none"})


@dataclass(frozen=True, eq=False)
class Word:
    """A name or a value, with its place in the source for error messages."""

    text: str
    source: str = field(default="", repr=False)
    position: int = 0
    quoted: bool = True

    def is_keyword(self, keyword: str) -> bool:
        return not self.quoted and self.text == keyword

    def error(self, message: str) -> WorkbenchError:
        return located_error(message, self.source, self.position)


@dataclass(frozen=True, eq=False)
class Is:
    """`name=value`, or a threshold such as `name > value`.

    Without a value, the variable ranges over its values or, in a formula, is 1.
    """

    name: Word
    value: Word | None = None
    relation: Literal["=", "<", "<=", ">", ">="] = "="
    operands: tuple[()] = ()


@dataclass(frozen=True, eq=False)
class Connective:
    operator: Literal["not", "and", "or", "->", "<->"]
    operands: tuple["Formula", ...]


Formula = Is | Connective


@dataclass(frozen=True, eq=False)
class Probability:
    """`P(targets | do(interventions), givens)`."""

    targets: tuple[Formula, ...]
    givens: tuple[Formula, ...] = ()
    interventions: tuple[Is, ...] = ()
    operands: tuple[()] = ()

    @property
    def items(self) -> tuple[Formula, ...]:
        return self.targets + self.givens + self.interventions


@dataclass(frozen=True, eq=False)
class Mean(Probability):
    """`E[variable | do(interventions), givens]`. It stands wherever a probability can, and has no targets."""

    variable: Word = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class Number:
    value: Fraction
    operands: tuple[()] = ()


@dataclass(frozen=True, eq=False)
class Arithmetic:
    operator: Literal["+", "-", "*", "/", "abs"]
    operands: tuple["Expression", ...]


Expression = Probability | Number | Arithmetic
# Each intervened variable with its declared parents.
Parents = tuple[tuple[Word, tuple[Word, ...]], ...]


@dataclass(frozen=True, eq=False)
class Comparison:
    left: Expression
    relation: Literal["=", "<=", ">="]
    right: Expression
    parents: Parents = ()

    @property
    def written(self) -> list[Probability]:
        """The probabilities and means on both sides."""
        return list(probabilities(Arithmetic("-", (self.left, self.right))))

    @property
    def rising(self) -> tuple[Expression, Expression]:
        """The two sides, with the one that must be no greater first."""
        return (self.right, self.left) if self.relation == ">=" else (self.left, self.right)


@dataclass(frozen=True, eq=False)
class Monotone(Comparison):
    """`left rises with variable`, or falls. It compares `left` with itself at the variable's next value."""

    left: Probability
    variable: Word = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class Within(Comparison):
    """`Y _|_ A within 0.05`. It bounds abs(P(Y | A) − P(Y | A)), with the two sides at any two states of `groups`."""

    groups: tuple[Is, ...] = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class Independence:
    left: tuple[Formula, ...]
    right: tuple[Formula, ...]
    givens: tuple[Formula, ...] = ()


@dataclass(frozen=True, eq=False)
class Always:
    formula: Formula


Statement = Comparison | Independence | Always
# By the name of its rule in the grammar.
STATEMENTS = {kind.__name__.lower(): kind for kind in get_args(Statement)}
# The children of a formula or an expression, for traversals.
operands_of = attrgetter("operands")


def atoms(formula: Formula) -> Iterator[Is]:
    return (node for node in post_order(formula, operands_of) if isinstance(node, Is))


def conjuncts(formulas: Iterable[Formula]) -> Iterator[Formula]:
    """The formulas in order, with each `and` taken apart."""
    stack = list(formulas)[::-1]
    while stack:
        formula = stack.pop()
        if isinstance(formula, Connective) and formula.operator == "and":
            stack.extend(reversed(formula.operands))
        else:
            yield formula


def probabilities(expression: Expression) -> Iterator[Probability]:
    return (node for node in post_order(expression, operands_of) if isinstance(node, Probability))


def quote(word: object) -> str:
    """A name as the language spells it: bare when it can be, else in double quotes."""
    text = str(word)
    if re.fullmatch(r"[^\W\d]\w*(?<!_)", text) and text not in KEYWORDS:
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def quote_value(value: object) -> str:
    text = str(value)
    return text if re.fullmatch(r"-?\d+(\.\d+)?|-?[0-9]+(\.[0-9]+)?e[-+][0-9]+", text) else quote(text)


def spell_is(name: object, value: object, relation: str = "=") -> str:
    return f"{quote(name)}{relation if relation == '=' else f' {relation} '}{quote_value(value)}"


def spell(formula: Formula) -> str:
    """The text of a formula, bracketed wherever precedence could matter."""

    def combine(node: Formula, parts: list[str]) -> str:
        if isinstance(node, Is):
            name = node.name.text
            return quote(name) if node.value is None else spell_is(name, node.value.text, node.relation)
        if node.operator == "not":
            return f"not {parts[0]}"
        joined = f" {node.operator} ".join(parts)
        return joined if node is formula else f"({joined})"

    return fold(formula, operands_of, combine)


def located_error(message: str, source: str, position: int) -> WorkbenchError:
    """An error that shows the text around a position with a caret under it."""
    if not source:
        return WorkbenchError(message)
    start = max(0, position - 50)
    shown = re.sub(r"\s", " ", source[start : position + 30])
    caret = " " * (position - start) + "^"
    return WorkbenchError(
        Note(f"{message}\n  {shown}\n  {caret} column {position + 1}", getattr(message, "kind", "error"))
    )
