"""The arithmetic between probabilities, in any kind of number, and its derivatives."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.language.syntax import Arithmetic, Expression, Number, Probability, terms_of
from workbench.engine.traversal import post_order

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "abs": abs,
}


def difference(left: Expression, right: Expression) -> Arithmetic:
    return Arithmetic("-", (left, right))


def evaluate(
    expression: Expression, probabilities: Mapping[Probability, Any], number: Callable[[Fraction], Any]
) -> dict[Expression, Any]:
    """The value of every part of the expression, children first."""
    values: dict[Expression, Any] = {}
    for node in post_order(expression, terms_of):
        if isinstance(node, Arithmetic):
            values[node] = _OPERATIONS[node.operator](*(values[operand] for operand in node.operands))
        else:
            values[node] = number(node.value) if isinstance(node, Number) else probabilities[node]
    return values


def partials(values: Mapping[Expression, Floats]) -> dict[Expression, Floats]:
    """The derivative of the whole by each part, entry by entry, from the result of `evaluate`."""
    order = list(values)
    slopes = {order[-1]: np.ones_like(values[order[-1]])}
    for node in reversed(order):
        if isinstance(node, Arithmetic):
            for operand, local in zip(node.operands, _local_slopes(node, values), strict=True):
                slopes[operand] = slopes.get(operand, 0.0) + slopes[node] * local
    return slopes


def _local_slopes(node: Arithmetic, values: Mapping[Expression, Floats]) -> tuple[Any, ...]:
    first, last = values[node.operands[0]], values[node.operands[-1]]
    match node.operator:
        case "+":
            return 1.0, 1.0
        case "-":
            return 1.0, -1.0
        case "*":
            return last, first
        case "/":
            return 1 / last, -values[node] / last
        case "abs":
            return (np.where(first < 0, -1.0, 1.0),)
