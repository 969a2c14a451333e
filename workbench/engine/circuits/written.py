"""Flattens a blackboard expression into the arrays of a circuit."""

import functools
from collections.abc import Sequence
from typing import Any

from workbench.engine.circuits.assembler import Assembler
from workbench.engine.circuits.blackboard import Part
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.variables import Variable
from workbench.engine.errors import WorkbenchError, listing
from workbench.engine.traversal import post_order


class WrittenCircuit(Circuit):
    """A circuit that builds its arrays on first use, so that a long expression costs linear time."""

    def __init__(self, part: Part) -> None:
        self.__dict__["_written"] = part

    def _part(self) -> Part:
        return self.__dict__["_written"]

    @functools.cached_property
    def _contents(self) -> Any:  # type: ignore[override]
        return _assemble(self._part())._contents


def _factors(part: Part) -> tuple[float, list[Part]]:
    """A term's weight and what it multiplies, with nested products opened."""
    weight, factors, stack = 1.0, [], [part]
    while stack:
        top = stack.pop()
        if top.kind in ("*", "scaled"):
            weight *= top.content if top.kind == "scaled" else 1.0
            stack.extend(reversed(top.operands))
        else:
            factors.append(top)
    return weight, factors


def _terms(part: Part) -> list[tuple[float, list[Part]]]:
    terms, stack = [], [part]
    while stack:
        top = stack.pop()
        if top.kind == "+":
            stack.extend(reversed(top.operands))
        else:
            terms.append(_factors(top))
    return terms


def _inputs(part: Part) -> Sequence[Part]:
    return [factor for _, factors in _terms(part) for factor in factors] if part.operands else ()


def _variables(parts: list[Part]) -> list[Variable]:
    found: dict[str, Variable] = {}
    for part in parts:
        if part.operands:
            continue
        for variable in part.content.variables if part.kind == "circuit" else part.content[:1]:
            other = found.setdefault(variable.name, variable)
            if other != variable:
                raise WorkbenchError(
                    f"Two variables are called {variable.name!r}, with values {listing(other.values)} "
                    f"and {listing(variable.values)}. Declare it once."
                )
    return list(found.values())


def _assemble(root: Part) -> Circuit:
    parts = list(post_order(root, _inputs))
    assembler = Assembler(_variables(parts))
    position = assembler.vocabulary.position
    nodes: dict[Part, int] = {}
    copies: dict[int, int] = {}
    for part in parts:
        if part.kind == "indicator":
            nodes[part] = assembler.indicator(position(part.content[0]), part.content[1])
        elif part.kind == "leaf":
            variable, weights = part.content
            indicators = [assembler.indicator(position(variable), code) for code in weights]
            nodes[part] = assembler.sum(indicators, list(weights.values()))
        elif part.kind == "circuit":
            if id(part.content) not in copies:
                copies[id(part.content)] = assembler.include(part.content)
            nodes[part] = copies[id(part.content)]
        else:
            terms = _terms(part)
            children = [assembler.product([nodes[factor] for factor in factors]) for _, factors in terms]
            is_sum = part.kind == "+"
            nodes[part] = assembler.sum(children, [weight for weight, _ in terms]) if is_sum else children[0]
    return assembler.circuit(nodes[root])
