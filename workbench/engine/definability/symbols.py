"""SymPy symbols for weights, indicators and probabilities, and their LaTeX."""

import re
from collections.abc import Iterable
from typing import Any

import sympy

from workbench.engine.arrays import MISSING
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.events import EventSet
from workbench.engine.inference.means import Quantity
from workbench.engine.language.syntax import Connective, quote, spell, spell_is
from workbench.engine.tables.values import plain

# Characters that text mode cannot show alike in LaTeX and MathJax are set in mathematics.
_IN_MATH = {"\\": r"\backslash ", "^": r"\hat{\ }", "~": r"\sim ", "<": "{<}", ">": "{>}", "|": "|", "=": "{=}"}
_LONGEST_DENOMINATOR = 10**6
_SPECIAL = re.compile(r"([\\^~<>|=_$%&#{}])")


def latex_text(text: str) -> str:
    """Any text, for use inside mathematics, where it stays text."""
    pieces = filter(None, _SPECIAL.split(re.sub(r"\s", " ", text)))
    return "".join(
        _IN_MATH.get(piece, "\\" + piece) if _SPECIAL.fullmatch(piece) else rf"\text{{{piece}}}" for piece in pieces
    )


class TextSymbol(sympy.Symbol):  # type: ignore[misc]
    """A symbol whose name holds the user's words."""

    def _latex(self, printer: Any, **options: Any) -> str:
        if self.name.startswith("E["):
            return rf"E[{latex_text(self.name[2:-1])}]"
        if self.name.startswith("P("):
            return rf"P({latex_text(self.name[2:-1])})"
        return rf"[{latex_text(self.name[1:-1])}]"


def weight_symbols(circuit: WeightedGraph) -> list[Any]:
    return [(TextSymbol if name.startswith("P(") else sympy.Symbol)(name) for name in circuit.weight_symbols]


def assignment(circuit: WeightedGraph, variable: int, code: int) -> str:
    return spell_is(circuit.variables[variable].name, circuit.variables[variable].values[code])


def event_symbols(events: EventSet, wanted: Iterable[int]) -> dict[int, Any]:
    """`E[x; c]` is the mean of x given c, times P(c). Where a raw number is named, that is a density."""
    remaining, symbols, variables = set(wanted), {}, events.graph.variables
    for batch in events.batches:
        formula = [spell(batch.formula)] if batch.formula else []
        bracketed = [f"({text})" for text in formula] if isinstance(batch.formula, Connective) else formula
        seen = batch.condition.seen
        means = [factor.key for factor in batch.condition.factors if isinstance(factor.key, Quantity)]
        for row, event in enumerate(batch.events.tolist()):
            if event in remaining:
                known = enumerate(batch.codes[row].tolist())
                values = [
                    assignment(events.graph, at, code) for at, code in known if code != MISSING and at not in seen
                ]
                values += [spell_is(variables[at].name, plain(number)) for at, number in seen.items()]
                text = ", ".join(bracketed + values if values else formula)
                symbols[event] = _moment(events.graph, means[0], text) if means else TextSymbol(f"P({text})")
    return symbols


def _moment(graph: WeightedGraph, quantity: Quantity, condition: str) -> Any:
    shifted = quote(graph.variables[quantity.variable].name) + (f" + {float(-quantity.low):g}" if quantity.low else "")
    return TextSymbol(f"E[{shifted}{condition and '; '}{condition}]") / sympy.Rational(quantity.width)


def with_decimals(expression: Any) -> Any:
    """With a decimal for each fraction that is too long to read."""
    long = (number for number in expression.atoms(sympy.Rational) if number.q > _LONGEST_DENOMINATOR)
    decimals = {number: sympy.Float(number, 15) for number in long}
    return expression.xreplace(decimals) if decimals else expression


def latex(expression: Any) -> str:
    thetas = (symbol for symbol in expression.free_symbols if type(symbol) is sympy.Symbol and symbol.name[0] == "θ")
    names = {symbol: rf"\theta_{{{symbol.name[1:]}}}" for symbol in thetas}
    return str(sympy.latex(expression, symbol_names=names))
