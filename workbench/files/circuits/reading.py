"""A circuit assembled from a file, so that what is wrong with it can be traced to a line."""

from collections.abc import Mapping, Sequence

import numpy as np

from workbench.engine.circuits.circuit import Circuit, variables
from workbench.engine.errors import listing, warn
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.engine.tables.pieces import Pieces
from workbench.files.circuits.node_lines import CUT_SHORT
from workbench.files.circuits.vtree import vtree_beside
from workbench.files.source import Source

# Some programs print only a few decimals.
ROUNDING = 1e-4


class Reading:
    """Set `line` before making that line's nodes. Variables take the values 0, 1, ... up to a size, or some pieces."""

    def __init__(self, source: Source, sizes: Mapping[str, int | Pieces]) -> None:
        if sum(size if isinstance(size, int) else len(size) for size in sizes.values()) > MAX_EDGES:
            raise source.too_large(f"{MAX_EDGES:,} values over all variables")
        self.line, self._source = 1, source
        domains = {name: range(size) if isinstance(size, int) else size for name, size in sizes.items()}
        self._out = Assembler(variables(domains))
        self._line_numbers: list[int] = []
        self._unnormalised: int | None = None

    def _noted(self, node: int) -> int:
        if node == len(self._line_numbers):
            self._line_numbers.append(self.line)
        return node

    def indicator(self, name: str, value: int) -> int:
        return self._noted(self._out.indicator(self._out.vocabulary.positions[name], value))

    def product(self, children: Sequence[int]) -> int:
        return self._noted(self._out.product(children))

    def sum(self, children: Sequence[int], weights: Sequence[float]) -> int:
        total = sum(weights)
        if total == 0:
            raise self._source.error("all its weights are zero. Correct the line or get a fresh copy.", self.line)
        if abs(total - 1) > ROUNDING and self._unnormalised is None:
            self._unnormalised = self.line
        return self._noted(self._out.sum(children, weights))

    def leaf(self, name: str, weights: Sequence[float]) -> int:
        return self.sum([self.indicator(name, value) for value in range(len(weights))], weights)

    def finish(self, root: int, vtree: Vtree | None, *, whole: bool = True) -> Circuit:
        """`whole` says that the format has shown the file not to be cut short."""
        source, vocabulary = self._source, self._out.vocabulary
        structure, weights, numbers = self._out.finish(root)
        line_numbers = np.array(self._line_numbers)[numbers >= 0]
        reached = set(vocabulary.names(np.unique(structure.variable[structure.variable >= 0])))
        self._check_root(reached, tuple(vocabulary.positions), "the file")
        circuit = Circuit(vocabulary.variables, structure, weights)

        def require(name: str, remedy: str) -> None:
            finding = circuit.properties.explain(name)
            if finding.node is not None:
                raise source.error(f"{finding.reason} {remedy}", int(line_numbers[finding.node]))

        for name in ("decomposable", "smooth"):
            require(name, "Check its children, or get a fresh copy.")
        if vtree is None:
            vtree = vtree_beside(source, circuit, whole=whole)
        if vtree is not None:
            if extra := sorted(reached - set(vtree.variables)):
                raise source.error(f"the vtree lacks {listing(extra)}. Give its own vtree, or none.")
            self._check_root(reached, vtree.variables, "the vtree")
            circuit = circuit.with_vtree(vtree)
            require("follows_vtree", "Give its own vtree, or none to have one inferred.")
        if self._unnormalised is not None:
            problem = "the weights do not add up to 1. The circuit was rescaled to have total probability 1."
            warn(source.located(problem, self._unnormalised))
        return circuit

    def _check_root(self, reached: set[str], expected: tuple[str, ...], owner: str) -> None:
        if lacking := [name for name in expected if name not in reached]:
            problem = f"the last node should be the root, but it lacks {listing(lacking)}, which {owner} has."
            raise self._source.error(f"{problem} {CUT_SHORT}", self.line)
