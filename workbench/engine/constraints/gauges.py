"""A quantity, such as `P(A=1) - P(B=1)`, as a constraint whose one residual is its value, for solvers to follow."""

import functools
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from workbench.engine.constraints.arithmetic import difference
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.lowering import lower
from workbench.engine.constraints.rest import is_rest
from workbench.engine.constraints.rules import is_ranging
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.means import example_of
from workbench.engine.language import syntax
from workbench.engine.language.parser import parse_quantity
from workbench.engine.logic.conditions import position_of


@dataclass(frozen=True)
class Gauge(Constraint):
    """Says that the quantity in `text` is at most `level`, or at least that."""

    relation: Literal["<=", ">="] = "<="
    level: Fraction | None = None

    @functools.cached_property
    def statement(self) -> syntax.Comparison:
        quantity, parents = parse_quantity(self.text)
        if self.level is None:
            # The subtraction keeps an `abs` from being taken apart into two inequalities.
            quantity = difference(quantity, syntax.Number(Fraction(0)))
        return syntax.Comparison(quantity, self.relation, syntax.Number(self.level or Fraction(0)), parents)


def gauge_of(text: str, graph: WeightedGraph) -> CompiledConstraint:
    gauge = Gauge(text)
    for p in syntax.probabilities(gauge.statement.left):
        for item in p.items:
            if is_ranging(item) and is_rest(item):
                raise item.name.error(
                    "A quantity is one number, and `rest` stands for many. Name variables and values."
                )
            if is_ranging(item):
                variable = graph.variables[position_of(item.name, graph.vocabulary)]
                example = example_of(variable)
                raise item.name.error(f"A quantity is one number, so {variable.name!r} needs a value, as in {example}.")
    return lower(gauge, graph)


def value_of(text: str, graph: WeightedGraph) -> float:
    """The quantity at the graph's own weights."""
    gauge = gauge_of(text, graph)
    return float(gauge.state_at(graph.weights).residuals[0] * gauge.unit)
