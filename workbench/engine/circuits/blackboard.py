"""Circuits written with `+` and `*`. A sub-circuit used twice is shared."""

from __future__ import annotations

import math
import numbers
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from workbench.engine.errors import WorkbenchError, check_number, listing
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.variables import Domain
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.tables.pieces import Piece
from workbench.engine.traversal import post_order


@dataclass(frozen=True, eq=False)
class Part:
    """A piece of an expression. It is flattened to arrays only when the circuit is first used."""

    kind: Literal["indicator", "circuit", "leaf", "+", "*", "scaled"]
    operands: tuple[Part, ...] = ()
    # A variable with a code or with probabilities, a whole circuit, or a weight.
    content: Any = None


def indicator(variable: Domain, code: int) -> Part:
    return Part("indicator", content=(variable, code))


def leaf(variable: Domain, distribution: Any) -> Part:
    """A distribution over one variable, from P(1), a list in the order of its values, or a mapping."""
    if isinstance(distribution, numbers.Real) and variable.is_boolean:
        if not 0 <= float(distribution) <= 1:
            raise WorkbenchError(f"P({variable.name}=1) is {distribution}; give a number from 0 to 1.")
        # In decimals, so that what 0.9 leaves is shown as 0.1.
        distribution = {1: float(distribution), 0: float(1 - Fraction(repr(float(distribution))))}
    is_list = isinstance(distribution, list | tuple | range) or np.ndim(distribution) == 1
    if is_list and len(distribution) == len(variable.values):
        distribution = dict(zip(variable.values, distribution, strict=True))
    if not isinstance(distribution, Mapping):
        raise WorkbenchError(f"Give {variable.name!r} a probability for each of {listing(variable.values)}.")
    by_code = {variable.code(value): check_number("A probability", p) for value, p in distribution.items()}
    total = sum(by_code.values())
    if abs(total - 1) > 1e-6:
        raise WorkbenchError(f"The probabilities of {variable.name!r} add up to {total:g}; make them add to 1.")
    unnamed = {code: 0.0 for code in range(len(variable.values)) if code not in by_code}
    return Part("leaf", content=(variable, by_code | unnamed))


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


def _variables(parts: list[Part]) -> list[Domain]:
    """A numeric variable has the pieces of all that bear its name."""
    found: dict[str, Domain] = {}
    pieces: dict[str, dict[Piece, None]] = {}
    for part in parts:
        if part.operands:
            continue
        for variable in part.content.variables if part.kind == "circuit" else part.content[:1]:
            other = found.setdefault(variable.name, variable)
            if other.pieces and variable.pieces and other.pieces.whole == variable.pieces.whole:
                pieces.setdefault(variable.name, {}).update(dict.fromkeys(variable.pieces))
            elif other != variable:
                raise WorkbenchError(
                    f"Two variables are called {variable.name!r}, with values {listing(other.values)} "
                    f"and {listing(variable.values)}. Declare it once."
                )
    return [each.with_pieces(pieces[name]) if name in pieces else each for name, each in found.items()]


def assemble(root: Part) -> WeightedGraph:
    whole = _kept_whole(root)
    parts = [part for part in post_order(root, lambda part: part.operands) if part in whole]
    assembler = Assembler(_variables(parts))
    position = assembler.vocabulary.position
    # Each part's node, and the weight that a product hands up to the sum above it.
    built: dict[Part, tuple[int, float]] = {}
    copies: dict[int, int] = {}

    def indicator_of(variable: Domain, code: int) -> int:
        merged = assembler.vocabulary.variables[position(variable)]
        return assembler.indicator(position(variable), merged.code(variable.values[code]) if merged.pieces else code)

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
            node = indicator_of(*part.content)
        elif part.kind == "leaf":
            variable, by_code = part.content
            node = assembler.sum([indicator_of(variable, code) for code in by_code], by_code.values())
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
    return assembler.graph(built[root][0])
