"""SymPy symbols for weights, indicators and probabilities, and their LaTeX."""

import re
from collections.abc import Iterable
from typing import Any

import sympy

from workbench.engine.arrays import MISSING
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.events import EventSet
from workbench.engine.language.syntax import Connective, quote, quote_value, spell

# Characters that text mode cannot show alike in LaTeX and MathJax are set in mathematics.
_IN_MATH = {"\\": r"\backslash ", "^": r"\hat{\ }", "~": r"\sim ", "<": "{<}", ">": "{>}", "|": "|", "=": "{=}"}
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
        if self.name.startswith("P("):
            return rf"P({latex_text(self.name[2:-1])})"
        return rf"[{latex_text(self.name[1:-1])}]"


def weight_symbols(circuit: WeightedGraph) -> list[Any]:
    return [(TextSymbol if name.startswith("P(") else sympy.Symbol)(name) for name in circuit.weight_symbols]


def assignment(circuit: WeightedGraph, variable: int, code: int) -> str:
    return f"{quote(circuit.variables[variable].name)}={quote_value(circuit.variables[variable].values[code])}"


def event_symbols(events: EventSet, wanted: Iterable[int]) -> dict[int, Any]:
    remaining, symbols = set(wanted), {}
    for batch in events.batches:
        formula = [spell(batch.formula)] if batch.formula else []
        bracketed = [f"({text})" for text in formula] if isinstance(batch.formula, Connective) else formula
        for row, event in enumerate(batch.events.tolist()):
            if event in remaining:
                known = enumerate(batch.codes[row].tolist())
                values = [assignment(events.graph, variable, code) for variable, code in known if code != MISSING]
                symbols[event] = TextSymbol(f"P({', '.join(bracketed + values if values else formula)})")
    return symbols


def latex(expression: Any) -> str:
    thetas = (symbol for symbol in expression.free_symbols if type(symbol) is sympy.Symbol and symbol.name[0] == "θ")
    return str(sympy.latex(expression, symbol_names={symbol: rf"\theta_{{{symbol.name[1:]}}}" for symbol in thetas}))
