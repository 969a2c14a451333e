"""Flattens a blackboard expression into the arrays of a circuit."""

import functools
import math
from collections import Counter
from collections.abc import Iterator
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


def _kept_whole(root: Part) -> set[Part]:
    """The parts that become nodes. Any other is opened up into the one sum or product that uses it."""
    parts = list(post_order(root, lambda part: part.operands))
    uses = Counter(operand for part in parts for operand in part.operands)
    whole = {root}
    for part in reversed(parts):
        if part.kind == "scaled":
            uses[part.operands[0]] += max(uses[part] - 1, 0)
        elif uses[part] > 1 or not part.operands:
            whole.add(part)
        if part.kind != "+":
            whole.update(operand for operand in part.operands if operand.kind == "+")
    return whole


def _opened(part: Part, kinds: tuple[str, ...], whole: set[Part]) -> Iterator[Part]:
    """Left to right, what lies under a run of operations of these kinds. Each weight comes out too."""
    stack = [part]
    while stack:
        top = stack.pop()
        opens = top.kind in kinds and (top is part or top not in whole)
        if opens:
            stack.extend(reversed(top.operands))
        if not opens or top.kind == "scaled":
            yield top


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
    whole = _kept_whole(root)
    parts = [part for part in post_order(root, lambda part: part.operands) if part in whole]
    assembler = Assembler(_variables(parts))
    position = assembler.vocabulary.position
    # Each part's node, and the weight that a product hands up to the sum above it.
    built: dict[Part, tuple[int, float]] = {}
    copies: dict[int, int] = {}

    def term(part: Part) -> tuple[int, float]:
        if part in built:
            return built[part]
        pieces = list(_opened(part, ("*", "scaled"), whole))
        factors = [built[piece][0] for piece in pieces if piece.kind != "scaled"]
        weights = (piece.content if piece.kind == "scaled" else built[piece][1] for piece in pieces)
        return assembler.product(factors), math.prod(weights)

    for part in parts:
        weight = 1.0
        if part.kind == "indicator":
            node = assembler.indicator(position(part.content[0]), part.content[1])
        elif part.kind == "leaf":
            variable, by_code = part.content
            indicators = [assembler.indicator(position(variable), code) for code in by_code]
            node = assembler.sum(indicators, by_code.values())
        elif part.kind == "circuit":
            if id(part.content) not in copies:
                copies[id(part.content)] = assembler.include(part.content)
            node = copies[id(part.content)]
        elif part.kind == "+":
            children, weights = zip(*map(term, _opened(part, ("+",), whole)), strict=True)
            node = assembler.sum(children, weights)
        else:
            node, weight = term(part)
        built[part] = node, weight
    return assembler.circuit(built[root][0])
