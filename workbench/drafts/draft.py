"""A half-drawn circuit. It may have loose ends and several tops, but never a cycle."""

from __future__ import annotations

import functools
import operator
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph.network import Network
from workbench.engine.graph.scopes import members
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels.structure import KIND_NAMES, Structure
from workbench.engine.tables.values import Value
from workbench.engine.traversal import recurse


@dataclass(frozen=True)
class Piece:
    """A node. A sum has a weight for each child, and an indicator a `literal`: a variable's name and a value."""

    kind: str
    children: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()
    literal: tuple[str, Value] | None = None
    name: str = ""

    def renumbered(self, keys: Mapping[int, int]) -> Piece:
        return replace(self, children=tuple(keys[child] for child in self.children))


@dataclass(frozen=True)
class Draft:
    """Pieces keep their keys through edits. The weights are as typed, so they need not add up to 1."""

    variables: tuple[Variable, ...] = ()
    pieces: Mapping[int, Piece] = field(default_factory=dict, hash=False)
    vtree: Vtree | None = None
    # That of the circuit which it was made from.
    network: Network | None = field(default=None, compare=False)

    @staticmethod
    def of(circuit: Circuit) -> Draft:
        """Its keys are the circuit's node numbers."""
        structure, weights, pieces = circuit.structure, iter(circuit.weights.tolist()), {}
        columns = (structure.kind.tolist(), structure.variable.tolist(), structure.code.tolist(), structure.children)
        for node, (number, variable, code, children) in enumerate(zip(*columns, strict=True)):
            kind = KIND_NAMES[number]
            literal = None if children else (circuit.variables[variable].name, circuit.variables[variable].values[code])
            own = tuple(next(weights) for _ in children) if kind == "sum" else ()
            pieces[node] = Piece(kind, tuple(children), own, literal, circuit.names.get(node, ""))
        return Draft(circuit.variables, pieces, circuit.properties.given_vtree, circuit.network)

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.variables)

    @functools.cached_property
    def tops(self) -> list[int]:
        """The pieces without a parent."""
        below = {child for piece in self.pieces.values() for child in piece.children}
        return [key for key in self.pieces if key not in below]

    @functools.cached_property
    def used(self) -> set[str]:
        return {piece.literal[0] for piece in self.pieces.values() if piece.literal}

    @functools.cached_property
    def scopes(self) -> dict[int, int]:
        """For each piece, a bit for each variable that it mentions."""
        scopes: dict[int, int] = {}
        for key in self.under(*self.tops):
            piece = self.pieces[key]
            own = 1 << self.vocabulary.position(piece.literal[0]) if piece.literal else 0
            scopes[key] = functools.reduce(operator.or_, map(scopes.__getitem__, piece.children), own)
        return scopes

    def names_in(self, scope: int) -> list[str]:
        return self.vocabulary.names(members(scope))

    def piece(self, key: int) -> Piece:
        if key not in self.pieces:
            raise WorkbenchError("That node is no longer in the drawing. Select another.")
        return self.pieces[key]

    def label(self, key: int) -> str:
        piece = self.pieces[key]
        if piece.literal:
            return "[{}={}]".format(*piece.literal)
        return f"{piece.kind} {repr(piece.name) if piece.name else key}"

    def under(self, *tops: int) -> list[int]:
        """Those pieces and all below them, children first."""

        def visit(key: int) -> Generator[int, None, None]:
            for child in tops if key < 0 else self.pieces[key].children:  # noqa: UP028 - each answer is sent in
                yield child

        finished: dict[int, None] = {}
        recurse(visit, -1, finished)
        return list(finished)[:-1]

    def flattened(self, order: list[int], vocabulary: Vocabulary) -> tuple[Structure, Floats, dict[int, str]]:
        """The arrays, weights and names of some pieces, which are listed children first."""
        number, pieces = {key: position for position, key in enumerate(order)}, [self.pieces[key] for key in order]
        literals = np.full((2, len(order)), -1)
        for position, piece in enumerate(pieces):
            if piece.literal is not None:
                variable = vocabulary.position(piece.literal[0])
                literals[:, position] = variable, vocabulary.variables[variable].code(piece.literal[1])
        structure = Structure(
            np.array([KIND_NAMES.index(piece.kind) for piece in pieces]),
            literals[0],
            literals[1],
            np.cumsum([0, *(len(piece.children) for piece in pieces)]),
            np.array([number[child] for piece in pieces for child in piece.children]),
        )
        weights = np.array([weight for piece in pieces for weight in piece.weights], float)
        return structure, weights, {position: piece.name for position, piece in enumerate(pieces) if piece.name}
