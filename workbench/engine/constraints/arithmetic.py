"""The arithmetic between probabilities, in any kind of number, and its derivatives."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.language.syntax import Arithmetic, Expression, Number, Probability, operands_of
from workbench.engine.traversal import post_order

OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "abs": abs,
}
# The derivative of each by its operands.
_SLOPES: dict[str, Callable[..., tuple[Any, ...]]] = {
    "+": lambda x, y: (1.0, 1.0),
    "-": lambda x, y: (1.0, -1.0),
    "*": lambda x, y: (y, x),
    "/": lambda x, y: (1 / y, -(x / y) / y),
    "abs": lambda x: (np.where(x < 0, -1.0, 1.0),),
}


def difference(left: Expression, right: Expression) -> Arithmetic:
    return Arithmetic("-", (left, right))


def evaluate(
    expression: Expression, probabilities: Mapping[Probability, Any], number: Callable[[Fraction], Any]
) -> dict[Expression, Any]:
    """The value of every part of the expression, children first."""
    values: dict[Expression, Any] = {}
    for node in post_order(expression, operands_of):
        if isinstance(node, Arithmetic):
            values[node] = OPERATIONS[node.operator](*(values[operand] for operand in node.operands))
        else:
            values[node] = number(node.value) if isinstance(node, Number) else probabilities[node]
    return values


def partials(values: Mapping[Expression, Floats]) -> dict[Expression, Floats]:
    """The derivative of the whole by each part, entry by entry, from the result of `evaluate`."""
    order = list(values)
    slopes = {order[-1]: np.ones_like(values[order[-1]])}
    for node in reversed(order):
        if isinstance(node, Arithmetic):
            local_slopes = _SLOPES[node.operator](*(values[operand] for operand in node.operands))
            for operand, local in zip(node.operands, local_slopes, strict=True):
                slopes[operand] = slopes.get(operand, 0.0) + slopes[node] * local
    return slopes
