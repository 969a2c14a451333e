"""Constraints that are logic: `always`, and probabilities that are fixed at 0 or 1."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeGuard

from workbench.engine.constraints import arithmetic
from workbench.engine.language import syntax
from workbench.engine.language.syntax import Arithmetic, Connective, Expression, Formula, Is, Number, Probability
from workbench.engine.traversal import fold, post_order


@dataclass(frozen=True)
class Rule:
    """A formula that every possible state must satisfy."""

    formula: Formula
    # With `do` the formula is needed, but is enough only if the action stays possible in every state of its parents.
    sufficient: bool = True


def rule_of(statement: syntax.Statement) -> Rule | None:
    """`P(A=1 | B=1) = 1` says `always B=1 -> A=1`, and so does any other linear way to put it, or a product at 1."""
    if isinstance(statement, syntax.Always):
        return Rule(statement.formula)
    if not isinstance(statement, syntax.Comparison) or has_mean(statement) or not (fixed := _fixed(statement)):
        return None
    # In a sum, a case is excused when any one term's condition is impossible, which no formula can say.
    if len(fixed) > 1 and any(is_ranging(item) for p in fixed for item in p.items):
        return None
    formulas: list[Formula] = []
    for probability, is_certain in fixed.items():
        targets, givens = spelt_out(probability.targets), spelt_out(probability.givens + probability.interventions)
        if not targets or (is_certain and len(targets) < len(probability.targets)):
            return None
        outcome = _all_of(targets) if is_certain else Connective("not", (_all_of(targets),))
        formulas.append(Connective("->", (_all_of(givens), outcome)) if givens else outcome)
    return Rule(_all_of(tuple(formulas)), sufficient=not any(probability.interventions for probability in fixed))


def has_mean(comparison: syntax.Comparison) -> bool:
    return any(isinstance(term, syntax.Mean) for term in comparison.written)


def written_conditions(statement: syntax.Statement) -> list[tuple[Formula, ...]]:
    """The conditions that a statement spells out, each of which must be possible. Those beside a `do` need not be."""
    if isinstance(statement, syntax.Always):
        return []
    if isinstance(statement, syntax.Independence):
        found = [statement.givens]
    else:
        written = syntax.probabilities(_with_conditionals(arithmetic.difference(statement.left, statement.right)))
        found = [probability.givens for probability in written if not probability.interventions]
    return [condition for givens in found if (condition := spelt_out(givens))]


def is_ranging(item: Formula) -> TypeGuard[Is]:
    """Whether an item of `P(...)` is a variable without a value."""
    return isinstance(item, Is) and item.value is None


def spelt_out(items: Iterable[Formula]) -> tuple[Formula, ...]:
    return tuple(item for item in items if not is_ranging(item))


def texts(items: Iterable[Formula]) -> frozenset[str]:
    """For comparing items by what they say."""
    return frozenset(map(syntax.spell, items))


def _all_of(formulas: tuple[Formula, ...]) -> Formula:
    return formulas[0] if len(formulas) == 1 else Connective("and", formulas)


def _fixed(comparison: syntax.Comparison) -> dict[Probability, bool]:
    """If it can hold only with each of its probabilities at 0 or at 1, which of them are at 1."""
    low, high = comparison.rising
    gap: Expression = arithmetic.difference(low, high)
    equality = comparison.relation == "="
    for side, other in ((low, high), (high, low))[: 1 + equality]:
        match side, other:
            case Arithmetic("abs", (inner,)), Number(value) if value == 0:
                gap, equality = inner, True
    gap = _with_conditionals(gap)
    slopes, constant = _linear(gap) or ({}, 1)
    if len(slopes) == 2 and sum(slopes.values()) == 0:
        for part, whole in itertools.permutations(slopes):
            if more := _extra_targets(part, whole):  # P(b) − P(a, b) is P(b, not a)
                others = replace(whole, targets=(*whole.targets, Connective("not", (_all_of(more),))))
                slopes = {others: slopes[whole]}
                break
    for product, bound in ((high, low), (low, high))[: 1 + equality]:
        if isinstance(bound, Number) and bound.value == 1 and _is_product(product):
            return dict.fromkeys(syntax.probabilities(product), True)
    for sign in (1, -1)[: 1 + equality]:
        if all(slopes.values()) and sign * constant + sum(sign * s for s in slopes.values() if sign * s < 0) == 0:
            return {probability: sign * slope < 0 for probability, slope in slopes.items()}
    return {}


def _is_product(expression: Expression) -> bool:
    nodes = post_order(expression, syntax.operands_of)
    return all(isinstance(n, Probability) or (isinstance(n, Arithmetic) and n.operator == "*") for n in nodes)


def _extra_targets(part: Probability, whole: Probability) -> tuple[Formula, ...]:
    """The a of P(a, b | z) and P(b | z), if they are such a pair and a is spelt out."""
    if isinstance(whole, syntax.Mean):
        return ()
    more = tuple(item for item in part.targets if syntax.spell(item) not in texts(whole.targets))
    same = texts(part.givens) == texts(whole.givens) and not (part.interventions or whole.interventions)
    return more if same and texts(whole.targets) <= texts(part.targets) and not any(map(is_ranging, more)) else ()


def _with_conditionals(expression: Expression) -> Expression:
    """With P(a | b) for each P(a, b) / P(b)."""

    def combine(node: Expression, operands: list[Expression]) -> Expression:
        match node, operands:
            case Arithmetic("/"), [Probability() as part, Probability() as whole] if _extra_targets(part, whole):
                return Probability(_extra_targets(part, whole), whole.targets + whole.givens)
        return replace(node, operands=tuple(operands)) if isinstance(node, Arithmetic) else node

    return fold(expression, syntax.operands_of, combine)


def _linear(expression: Expression) -> tuple[dict[Probability, Fraction], Fraction] | None:
    """The expression as Σ slope · probability + constant, if it is one."""
    numbers: dict[Expression, Fraction] = {}
    for node in post_order(expression, syntax.operands_of):
        if isinstance(node, Number):
            numbers[node] = node.value
        elif isinstance(node, Arithmetic):
            if node.operator == "/" and not numbers.get(node.operands[1]):
                return None
            if all(operand in numbers for operand in node.operands):
                numbers[node] = arithmetic.OPERATIONS[node.operator](*(numbers[operand] for operand in node.operands))
    slopes, constant, waiting = {}, Fraction(0), [(expression, Fraction(1))]
    while waiting:
        node, scale = waiting.pop()
        match node:
            case _ if node in numbers:
                constant += scale * numbers[node]
            case Probability():
                slopes[node] = scale
            case Arithmetic("+" | "-" as sign, (one, other)):
                waiting += [(other, scale if sign == "+" else -scale), (one, scale)]
            case Arithmetic("*", (one, other)) if one in numbers or other in numbers:
                waiting.append((other, scale * numbers[one]) if one in numbers else (one, scale * numbers[other]))
            case Arithmetic("/", (one, other)):
                waiting.append((one, scale / numbers[other]))
            case _:
                return None
    return slopes, constant
