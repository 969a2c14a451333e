"""Builds a circuit node by node. Readers, learners and transformations all go through this."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from workbench.engine.arrays import Floats, Ints
from workbench.engine.graph.variables import Domain, Vocabulary
from workbench.engine.graph.vtree import Vtree
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, SUM, Structure, check_edge_count, reachable


class Assembler:
    """Each method returns a node's number. Variables and values are given by position."""

    def __init__(self, variables: Iterable[Domain]) -> None:
        self.vocabulary = Vocabulary(variables)
        self._kind: list[int] = []
        self._start = [0]
        self._child: list[int] = []
        self._weights: list[float] = []
        self._indicators: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self._kind)

    def _add(self, kind: int, children: Sequence[int]) -> int:
        self._kind.append(kind)
        self._child.extend(children)
        self._start.append(len(self._child))
        check_edge_count(len(self._child))
        return len(self._kind) - 1

    def indicator(self, variable: int, code: int) -> int:
        """There is one node for each variable and value."""
        node = self._indicators.get((variable, code))
        if node is None:
            node = self._indicators[variable, code] = self._add(INDICATOR, ())
        return node

    def product(self, children: Sequence[int]) -> int:
        """A product of one child is that child."""
        return children[0] if len(children) == 1 else self._add(PRODUCT, children)

    def sum(self, children: Sequence[int], weights: Iterable[float]) -> int:
        self._weights.extend(weights)
        return self._add(SUM, children)

    def leaf(self, variable: int, weights: Iterable[float] | None = None) -> int:
        """A distribution over one variable: the given weights in the order of its values, else uniform."""
        size = self.vocabulary.sizes[variable]
        children = [self.indicator(variable, code) for code in range(size)]
        return self.sum(children, [1 / size] * size if weights is None else weights)

    def include(self, graph: WeightedGraph, *, multiply: Callable[[list[int], list[int]], int] | None = None) -> int:
        """A copy of a circuit whose variables are among these.

        `multiply` may build each product in its own way, from the original's children and their copies.
        """
        structure, weights = graph.structure, iter(graph.weights.tolist())
        positions = [self.vocabulary.position(variable) for variable in graph.variables]
        # A numeric variable may have more pieces here than it has there.
        codes = [
            [self.vocabulary.variables[at].code(piece) for piece in own.pieces]
            if own.pieces
            else range(len(own.values))
            for at, own in zip(positions, graph.variables, strict=True)
        ]
        copies: list[int] = []
        for node, kind in enumerate(structure.kind.tolist()):
            children = [copies[child] for child in structure.children[node]]
            if kind == INDICATOR:
                variable = structure.variable[node]
                copies.append(self.indicator(positions[variable], codes[variable][structure.code[node]]))
            elif kind == PRODUCT:
                copies.append(multiply(structure.children[node], children) if multiply else self.product(children))
            else:
                copies.append(self.sum(children, [next(weights) for _ in children]))
        return copies[-1]

    def finish(self, root: int) -> tuple[Structure, Floats, Ints]:
        """What the root reaches, its weights as given, and each node's new number (−1 if it was left out)."""
        kind, start, child = (np.array(items, np.int32) for items in (self._kind, self._start, self._child))
        variable, code = np.full((2, len(kind)), -1)
        for pair, node in self._indicators.items():
            variable[node], code[node] = pair
        kept = reachable(start, child, root)
        numbers = np.where(kept, np.cumsum(kept) - 1, -1)
        degree = np.diff(start)
        structure = Structure(
            kind[kept],
            variable[kept],
            code[kept],
            np.concatenate([[0], np.cumsum(degree[kept])]),
            numbers[child[np.repeat(kept, degree)]],
        )
        return structure, np.array(self._weights, float)[np.repeat(kept, degree * (kind == SUM))], numbers

    def graph(self, root: int, *, vtree: Vtree | None = None, names: Mapping[int, str] | None = None) -> WeightedGraph:
        """The circuit under `root`. Weights that do not add up to 1 are rescaled, keeping the distribution."""
        structure, weights, numbers = self.finish(root)
        kept_names = {int(numbers[node]): name for node, name in (names or {}).items() if numbers[node] >= 0}
        return WeightedGraph(self.vocabulary.variables, structure, weights, vtree=vtree, names=kept_names)
