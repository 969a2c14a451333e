"""Tree-shaped Bayesian networks: finding the best tree, counting its tables, and writing it as a circuit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import MISSING, Floats
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.vtree import Shape, halve
from workbench.engine.tables.rows import Rows


@dataclass(frozen=True)
class Tree:
    """Each variable's children, by position. Parents come before their children, so the root is first."""

    children: dict[int, list[int]]

    @staticmethod
    def spanning(variables: Sequence[int], information: Floats, root: int | None = None) -> "Tree":
        """The tree of greatest total information, rooted at its centre unless `root` is given."""
        neighbours: dict[int, list[int]] = {variable: [] for variable in variables}
        for one, other in _heaviest_edges(information):
            neighbours[variables[one]].append(variables[other])
            neighbours[variables[other]].append(variables[one])
        if root is None:
            # The centre is the middle of a longest path, which starts at the variable furthest from any other.
            parents = _breadth_first(neighbours, next(reversed(_breadth_first(neighbours, variables[0]))))
            path = [next(reversed(parents))]
            while parents[path[-1]] >= 0:
                path.append(parents[path[-1]])
            root = path[len(path) // 2]
        parents = _breadth_first(neighbours, root)
        return Tree({v: sorted(other for other in neighbours[v] if other != parents[v]) for v in parents})

    @property
    def root(self) -> int:
        return next(iter(self.children))

    def shape(self, names: Sequence[str]) -> Shape:
        """Each variable to the left of a balanced arrangement of its children's subtrees."""
        shapes: dict[int, Shape] = {}
        for variable, children in reversed(self.children.items()):
            below = [shapes.pop(child) for child in children]
            shapes[variable] = (names[variable], halve(below)) if below else names[variable]
        return shapes[self.root]

    def tables(self, rows: Rows, sizes: Sequence[int], smoothing: float) -> dict[int, Floats]:
        """P(variable | parent) with a row for each value of the parent, from the rows that have both."""
        tables = {self.root: marginal(rows, self.root, sizes[self.root], smoothing)[None]}
        for parent, children in self.children.items():
            for child in children:
                # Row and column 0 collect the missing cells.
                height, width = sizes[parent] + 1, sizes[child] + 1
                cells = (rows.codes[:, parent].astype(np.int64) - MISSING) * width + rows.codes[:, child] - MISSING
                counts = np.bincount(cells, rows.weights, height * width).reshape(height, width)
                tables[child] = smoothed(counts[1:, 1:], smoothing)
        return tables

    def assemble(self, out: Assembler, tables: dict[int, Floats]) -> int:
        """A deterministic node that follows `shape`."""
        given_parent: dict[int, list[int]] = {}
        for variable, children in reversed(self.children.items()):
            below = [given_parent.pop(child) for child in children]
            elements = [out.indicator(variable, code) for code in range(out.vocabulary.sizes[variable])]
            if below:
                subs = [out.balanced_product(factors) for factors in zip(*below, strict=True)]
                elements = [out.product(pair) for pair in zip(elements, subs, strict=True)]
            given_parent[variable] = [out.sum(elements, row) for row in tables[variable].tolist()]
        return given_parent[self.root][0]


def smoothed(counts: Floats, smoothing: float) -> Floats:
    """Shares along the last axis, after adding a pseudo-count to each. With nothing to go on, they are equal."""
    amounts = counts + smoothing
    totals = amounts.sum(axis=-1, keepdims=True)
    return np.divide(amounts, totals, out=np.full(amounts.shape, 1 / amounts.shape[-1]), where=totals > 0)


def marginal(rows: Rows, variable: int, size: int, smoothing: float) -> Floats:
    counts = np.bincount(rows.codes[:, variable] - MISSING, rows.weights, size + 1)
    return smoothed(counts[1:].astype(float), smoothing)


def _heaviest_edges(weights: Floats) -> list[tuple[int, int]]:
    """Prim's algorithm, which on a full matrix needs neither sorting nor a graph."""
    outside = np.ones(len(weights), bool)
    best, link = np.full(len(weights), -np.inf), np.zeros(len(weights), np.int64)
    newest, edges = 0, []
    for _ in range(len(weights) - 1):
        outside[newest], best[newest] = False, -np.inf
        closer = outside & (weights[newest] > best)
        best[closer], link[closer] = weights[newest, closer], newest
        newest = int(best.argmax())
        edges.append((int(link[newest]), newest))
    return edges


def _breadth_first(neighbours: dict[int, list[int]], root: int) -> dict[int, int]:
    """Each variable's parent, nearest the root first."""
    parents, order = {root: -1}, [root]
    for variable in order:
        fresh = [other for other in neighbours[variable] if other not in parents]
        parents.update(dict.fromkeys(fresh, variable))
        order += fresh
    return parents
