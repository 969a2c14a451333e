"""A half-drawn circuit. It may have loose ends and several tops, but never a cycle."""

from __future__ import annotations

import functools
import operator
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit, Numeric, Variable
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph.network import Network
from workbench.engine.graph.scopes import members
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels.structure import KIND_NAMES, Structure
from workbench.engine.tables.pieces import Piece
from workbench.engine.tables.values import Value
from workbench.engine.traversal import recurse


def is_whole(variable: Variable) -> bool:
    return variable.whole if isinstance(variable, Numeric) else bool(variable.pieces and variable.pieces.whole)


@dataclass(frozen=True)
class Node:
    """A sum has a weight for each child, and an indicator a `literal`: a variable's name and a value."""

    kind: str
    children: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()
    literal: tuple[str, Value | Piece] | None = None
    name: str = ""

    def renumbered(self, keys: Mapping[int, int]) -> Node:
        return replace(self, children=tuple(keys[child] for child in self.children))


@dataclass(frozen=True)
class Draft:
    """Nodes keep their keys through edits. The weights are as typed, so they need not add up to 1."""

    variables: tuple[Variable, ...] = ()
    nodes: Mapping[int, Node] = field(default_factory=dict, hash=False)
    vtree: Vtree | None = None
    # That of the circuit which it was made from.
    network: Network | None = field(default=None, compare=False)

    @staticmethod
    def of(circuit: Circuit) -> Draft:
        """Its keys are the circuit's node numbers."""
        structure, weights, nodes = circuit.structure, iter(circuit.weights.tolist()), {}
        columns = (structure.kind.tolist(), structure.variable.tolist(), structure.code.tolist(), structure.children)
        for key, (number, variable, code, children) in enumerate(zip(*columns, strict=True)):
            kind = KIND_NAMES[number]
            literal = None if children else (circuit.variables[variable].name, circuit.variables[variable].values[code])
            own = tuple(next(weights) for _ in children) if kind == "sum" else ()
            nodes[key] = Node(kind, tuple(children), own, literal, circuit.names.get(key, ""))
        return Draft(circuit.variables, nodes, circuit.properties.given_vtree, circuit.network)

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.variables)

    @functools.cached_property
    def tops(self) -> list[int]:
        """The nodes without a parent."""
        below = {child for node in self.nodes.values() for child in node.children}
        return [key for key in self.nodes if key not in below]

    @functools.cached_property
    def used(self) -> set[str]:
        return {node.literal[0] for node in self.nodes.values() if node.literal}

    @functools.cached_property
    def scopes(self) -> dict[int, int]:
        """For each node, a bit for each variable that it mentions."""
        scopes: dict[int, int] = {}
        for key in self.under(*self.tops):
            node = self.nodes[key]
            own = 1 << self.vocabulary.position(node.literal[0]) if node.literal else 0
            scopes[key] = functools.reduce(operator.or_, map(scopes.__getitem__, node.children), own)
        return scopes

    def names_in(self, scope: int) -> list[str]:
        return self.vocabulary.names(members(scope))

    def variable(self, name: object) -> Variable:
        return self.variables[self.vocabulary.position(name)]

    def node(self, key: int) -> Node:
        if key not in self.nodes:
            raise WorkbenchError("That node is no longer in the drawing. Select another.")
        return self.nodes[key]

    def label(self, key: int) -> str:
        node = self.nodes[key]
        if node.literal:
            name, value = node.literal
            variable = self.variable(name)
            return variable.describe(variable.code(value)) if variable.pieces else f"[{name}={value}]"
        return f"{node.kind} {repr(node.name) if node.name else key}"

    def under(self, *tops: int) -> list[int]:
        """Those nodes and all below them, children first."""

        def visit(key: int) -> Generator[int, None, None]:
            for child in tops if key < 0 else self.nodes[key].children:  # noqa: UP028 - each answer is sent in
                yield child

        finished: dict[int, None] = {}
        recurse(visit, -1, finished)
        return list(finished)[:-1]

    def flattened(self, order: list[int], vocabulary: Vocabulary) -> tuple[Structure, Floats, dict[int, str]]:
        """The arrays, weights and names of some nodes, which are listed children first."""
        number, nodes = {key: position for position, key in enumerate(order)}, [self.nodes[key] for key in order]
        literals = np.full((2, len(order)), -1)
        for position, node in enumerate(nodes):
            if node.literal is not None:
                variable = vocabulary.position(node.literal[0])
                literals[:, position] = variable, vocabulary.variables[variable].code(node.literal[1])
        structure = Structure(
            np.array([KIND_NAMES.index(node.kind) for node in nodes]),
            literals[0],
            literals[1],
            np.cumsum([0, *(len(node.children) for node in nodes)]),
            np.array([number[child] for node in nodes for child in node.children]),
        )
        weights = np.array([weight for node in nodes for weight in node.weights], float)
        return structure, weights, {position: node.name for position, node in enumerate(nodes) if node.name}
