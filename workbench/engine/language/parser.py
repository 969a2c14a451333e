"""Text to syntax trees, with errors that point at the column."""

import dataclasses
import functools
import re
from fractions import Fraction
from pathlib import Path
from typing import Any

import lark

from workbench.engine.errors import LimitError, WorkbenchError, listing, repeats, shorten
from workbench.engine.language import syntax
from workbench.engine.language.syntax import Arithmetic, Connective, Is, Word, located_error

MAX_CHARACTERS = 100_000
MAX_BRACKET_DEPTH = 200

_RELATIONS = {"=": "=", "==": "=", "<=": "<=", "≤": "<=", ">=": ">=", "≥": ">="}
_ORDERS: dict[str, Any] = {"<": "<", "<=": "<=", "≤": "<=", ">": ">", ">=": ">=", "≥": ">="}
_MIRRORED: dict[str, Any] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
# By the names of their rules in the grammar.
_CONNECTIVES: dict[str, Any] = {"not_": "not", "conjunction": "and", "disjunction": "or", "implies": "->", "iff": "<->"}
_OPERATIONS: dict[str, Any] = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "absolute": "abs"}
_EXPECTED = {
    "NAME": "a variable",
    "VALUE": "a value",
    "NUMBER": "a number",
    "_PROBABILITY": "P(...)",
    "_PARENTS": "parents(...)",
    "RELATION": "=, <= or >=",
    "_INDEPENDENT": "_|_",
    "RPAR": "a closing bracket",
    "RSQB": "]",
    "$END": "the end",
}
_EXAMPLES = {
    "statement": "A constraint reads like `A _|_ B | Z`, `P(Y=1 | A=0) = 0.3` or `always A -> B`.",
    "query": "A query reads like `A=1 or B=0` or `P(Y=1 | A=0)`.",
    "context": "A condition reads like `A=1, B=red` or `do(A=1) with parents(A) = Z`.",
    "quantity": "A quantity reads like `P(A=1, B=0)`, `E[age | A=1]` or `P(Y=1 | A=1) - P(Y=1 | A=0)`.",
    "items": "A formula reads like `A and not (B=red or C)`.",
}
_TREND = "Write, for example, `P(ill=1 | dose, age) rises with dose`, or `falls with`."


def parse_statement(text: str) -> syntax.Statement:
    return _parse(text, "statement")


def parse_query(text: str, *, givens_only: bool = False) -> tuple[syntax.Probability, syntax.Parents]:
    """`P(...)`, what goes inside it, or just what follows its bar, with any declared parents."""
    return _parse(text, "context" if givens_only else "query")


def parse_quantity(text: str) -> tuple[syntax.Expression, syntax.Parents]:
    """One side of a comparison, with any declared parents."""
    return _parse(text, "quantity")


def parse_formula(text: str) -> syntax.Formula:
    """A formula, in which a comma means `and`."""
    items = _parse(text, "items")
    return items[0] if len(items) == 1 else Connective("and", items)


@functools.cache
def _parser() -> lark.Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", start=list(_EXAMPLES), maybe_placeholders=True)


def _parse(text: str, start: str) -> Any:
    if not isinstance(text, str):
        raise WorkbenchError(f"Expected text, not {type(text).__name__}. {_EXAMPLES[start]}")
    _check_size(text)
    session = _parser().parse_interactive(text, start=start)
    try:
        tree = session.resume_parse()
    except lark.UnexpectedInput as error:
        raise _syntax_error(text, start, error, session.accepts()) from None
    try:
        return _Trees(text).transform(tree)
    except lark.exceptions.VisitError as error:
        raise error.orig_exc from None


def _check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"The text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    depth = 0
    for token in re.findall(r""""(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|“[^”]*”?|[()]""", text, re.DOTALL):
        depth += (token == "(") - (token == ")")
        if depth > MAX_BRACKET_DEPTH:
            raise LimitError(f"Brackets are nested more than {MAX_BRACKET_DEPTH} deep, which is the limit.")


def _syntax_error(text: str, start: str, error: lark.UnexpectedInput, accepted: set[str]) -> WorkbenchError:
    at_end = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
    position = len(text) if at_end else error.pos_in_stream or 0
    rest = text[position:].split()
    found = f"Unexpected {shorten(rest[0], 20)!r}" if rest else "The text ends too soon"
    expected = " or ".join(words for name, words in _EXPECTED.items() if name in accepted)
    advice = _EXAMPLES[start]
    if rest and rest[0][0] in "\"'" and text[position:].count(rest[0][0]) == 1:
        advice = "This quote is never closed."
    elif re.search(r"\bE\s*$", text[:position]) and text[position:].startswith("("):
        advice = "A mean has square brackets, as in `E[age | ill=1]`."
    elif "TREND" in accepted and text[position : position + 1].isalpha():
        advice = f"{advice} {_TREND}"
    elif rest and accepted & {"_EQUALS", "VALUE", "_AND"}:
        advice = f"Names and values with spaces or symbols go in quotes. {advice}"
    return located_error(f"{found}: expected {expected or 'something else'}. {advice}", text, position)


@lark.v_args(inline=True)
class _Trees(lark.visitors.Transformer_NonRecursive):
    """Each method builds the rule of the grammar that it is named after."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.source = source

    def name(self, token: lark.Token) -> Word:
        quoted = token.type == "QUOTED"
        text = re.sub(r"""\\(["'\\])""", r"\1", token[1:-1]) if quoted else token.replace("−", "-")
        return Word(text, self.source, token.start_pos or 0, quoted)

    value = bound = name

    def is_(self, name: Word, value: Word | None) -> Is:
        return Is(name, value)

    def is_not(self, name: Word, value: Word) -> Connective:
        return Connective("not", (Is(name, value),))

    def threshold(self, name: Word, order: lark.Token, value: Word) -> Is:
        return Is(name, value, _ORDERS[order])

    def between(self, bound: Word, order: lark.Token, name: Word, further: Any, limit: Any) -> syntax.Formula:
        first = Is(name, bound, _MIRRORED[_ORDERS[order]])
        if further is None:
            return first
        if _ORDERS[order][0] != _ORDERS[further][0]:
            raise self.name(further).error("Both signs of a range point the same way, as in 30 <= age < 40.")
        return Connective("and", (first, self.threshold(name, further, limit)))

    def items(self, *items: Any) -> tuple[Any, ...]:
        return items

    givens = intervention = parents = items

    def conditional(self, targets: tuple[Any, ...], givens: tuple[Any, ...] | None) -> syntax.Probability:
        seen = tuple(given for given in givens or () if not isinstance(given, tuple))
        done = tuple(item for given in givens or () if isinstance(given, tuple) for item in given)
        return syntax.Probability(targets, seen, done)

    def mean(self, variable: Word, givens: tuple[Any, ...] | None) -> syntax.Mean:
        condition = self.conditional((), givens)
        return syntax.Mean((), condition.givens, condition.interventions, variable=variable)

    def query(self, probability: syntax.Probability, parents: syntax.Parents | None) -> tuple[Any, ...]:
        return probability, parents or ()

    quantity = query

    def context(self, givens: tuple[Any, ...], parents: syntax.Parents | None) -> tuple[Any, ...]:
        return self.query(self.conditional((), givens), parents)

    def declaration(self, child: Word, *parents: Word) -> tuple[Word, tuple[Word, ...]]:
        return child, () if len(parents) == 1 and parents[0].is_keyword("none") else parents

    def number(self, token: lark.Token) -> syntax.Number:
        # Checked first, as Fraction would write out every digit of 1e999999999.
        exponent = token.lower().partition("e")[2] or "0"
        if len(token) > 60 or abs(int(exponent)) > 100:
            raise self.name(token).error("A number may have 60 characters and an exponent up to 100.")
        return syntax.Number(Fraction(str(token)))

    def negate(self, operand: syntax.Expression) -> Arithmetic:
        return Arithmetic("-", (syntax.Number(Fraction(0)), operand))

    def comparison(self, left: Any, relation: lark.Token, right: Any, parents: Any) -> syntax.Comparison:
        if relation not in _RELATIONS:
            raise self.name(relation).error(
                f"Write {relation}= here: the best fit usually lies on the bound, which {relation} leaves out."
            )
        return syntax.Comparison(left, _RELATIONS[relation], right, parents or ())  # type: ignore[arg-type]

    def monotone(self, subject: Any, trend: lark.Token, variable: Word, parents: Any) -> syntax.Monotone:
        if not isinstance(subject, syntax.Probability):
            raise self.name(trend).error(f"Only a single P(...) or E[...] can rise or fall. {_TREND}")
        relation: Any = "<=" if trend.startswith("rises") else ">="
        return syntax.Monotone(subject, relation, dataclasses.replace(subject), parents or (), variable=variable)

    def within(self, outcome: Any, groups: Any, context: Any, gap: lark.Token) -> syntax.Comparison:
        context = context or ()
        bare = [item for item in (*outcome, *groups, *context) if isinstance(item, Is) and item.value is None]
        if repeated := repeats(item.name.text for item in bare):
            raise self.name(gap).error(f"{listing(repeated)} appears twice in this independence. Name it once.")
        ranges = all(item in bare for item in groups)
        if not ranges and len(groups) > 1:
            raise self.name(gap).error("With `within`, the groups are variables without values, or one formula.")
        others = tuple(map(dataclasses.replace, groups)) if ranges else (Connective("not", groups),)
        sides = tuple(syntax.Probability(outcome, (*each, *context)) for each in (groups, others))
        bound: Any = (Arithmetic("abs", (Arithmetic("-", sides),)), "<=", self.number(gap))
        return syntax.Within(*bound, groups=groups) if ranges else syntax.Comparison(*bound)

    def __default__(self, rule: str, parts: list[Any], meta: Any) -> Any:
        """Any other rule is an operator, or a statement whose parts are its class's fields, empty if left out."""
        if rule in _CONNECTIVES:
            return Connective(_CONNECTIVES[rule], tuple(parts))
        if rule in _OPERATIONS:
            return Arithmetic(_OPERATIONS[rule], tuple(parts))
        return syntax.STATEMENTS[rule](*(() if part is None else part for part in parts))
