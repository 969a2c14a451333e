"""The two sides of a constraint as numbers, one pair for each combination of values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.constraints import arithmetic
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.lowering import lower
from workbench.engine.constraints.monotone import CompiledMonotone
from workbench.engine.constraints.rest import CompiledRest, is_rest
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.language import syntax
from workbench.engine.language.syntax import Arithmetic, Expression, Formula, Number, Probability
from workbench.engine.traversal import fold

_NAMED_CASES = 64


@dataclass(frozen=True)
class Sides:
    """A side is NaN where it has no value, as when its condition is impossible."""

    names: tuple[str, str]
    left: Floats
    right: Floats
    # The values that each pair stands for. Empty if they are very many, or a sample.
    cases: tuple[str, ...]
    sampled: bool = False


def sides_of(constraint: Constraint, circuit: WeightedGraph) -> Sides:
    compiled, statement = lower(constraint, circuit), constraint.statement
    if isinstance(statement, syntax.Always):
        holds = 1 - compiled.state_at(circuit.weights).violation
        return Sides((f"P({syntax.spell(statement.formula)})", "1"), np.array([holds]), np.ones(1), ("",))
    values = term_values(compiled, compiled.events.log_probs(circuit.weights))
    left, right = _compared(compiled)
    first, second = compiled.form.sides if isinstance(compiled, CompiledRest) else (left, right)
    names, cases = (spell_side(first), spell_side(second)), _cases(compiled, circuit)
    return Sides(names, side_values(left, values), side_values(right, values), cases, compiled.estimated)


def term_values(compiled: CompiledConstraint, log_probs: Floats) -> dict[Probability, Floats]:
    """Each written probability in each case, or NaN where its condition is impossible."""
    found = {probability: term.values(log_probs) for probability, term in compiled.terms.items()}
    return {probability: np.where(defined, value, np.nan) for probability, (value, defined) in found.items()}


def side_values(side: Expression, values: Mapping[Probability, Floats]) -> Floats:
    with np.errstate(all="ignore"):
        found = arithmetic.evaluate(side, values, np.float64)[side] * np.ones_like(next(iter(values.values())))
    return np.where(np.isfinite(found), found, np.nan)


def _compared(compiled: CompiledConstraint) -> tuple[Expression, ...]:
    """The sides as written, except that a bound on abs(x − y) compares x with y."""
    statement = compiled.constraint.statement
    if not isinstance(statement, syntax.Comparison) or isinstance(compiled, CompiledRest | CompiledMonotone):
        return compiled.gaps[0].operands
    for side, other in ((statement.left, statement.right), (statement.right, statement.left)):
        match side, other:
            case Arithmetic("abs", (Arithmetic("-", operands),)), Number():
                return operands
    return statement.left, statement.right


def _cases(compiled: CompiledConstraint, circuit: WeightedGraph) -> tuple[str, ...]:
    if compiled.estimated or len(compiled.grid) > _NAMED_CASES:
        return ()
    variables = [circuit.variables[position] for position in compiled.grid.variables]
    return tuple(
        ", ".join(f"{variable.name}={variable.values[code]}" for variable, code in zip(variables, state, strict=True))
        for state in compiled.grid.states.tolist()
    )


def _spell_item(item: Formula) -> str:
    return "rest" if is_rest(item) else syntax.spell(item)


def spell_condition(probability: Probability, spell_item: Callable[[Formula], str] = _spell_item) -> str:
    """What stands after the bar."""
    actions = [f"do({spell_item(item)})" for item in probability.interventions]
    return ", ".join([*actions, *map(spell_item, probability.givens)])


def spell_side(expression: Expression, spell_item: Callable[[Formula], str] = _spell_item) -> str:
    def combine(node: Expression, parts: list[str]) -> str:
        if isinstance(node, Number):
            return f"{float(node.value):.10g}"
        if isinstance(node, Probability):
            targets, condition = ", ".join(map(spell_item, node.targets)), spell_condition(node, spell_item)
            if isinstance(node, syntax.Mean):
                return f"E[{syntax.quote(node.variable.text)}{condition and ' | '}{condition}]"
            return f"P({targets} | {condition})" if condition else f"P({targets})"
        if node.operator == "abs":
            return f"abs({parts[0]})"
        divisor = node.operands[-1]
        if node.operator == "/" and isinstance(divisor, Arithmetic) and divisor.operator == "*":
            parts = [*parts[:-1], f"({parts[-1]})"]
        joined = f" {node.operator.replace('*', '·')} ".join(parts)
        return joined if node is expression or node.operator == "*" else f"({joined})"

    return fold(expression, syntax.operands_of, combine)
