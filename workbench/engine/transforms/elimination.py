"""Bayesian networks compiled to PSDDs by variable elimination.

Sub-circuits are shared where they are made of the same entries of the tables. Entries that merely happen to be equal
stay apart, since training may part them, unless the circuit would otherwise be too large.
"""

import contextlib
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.engine.arrays import Flags, Floats, Ints, dual_kernel
from workbench.engine.errors import LimitError
from workbench.engine.graph.network import Network, check_acyclic
from workbench.engine.graph.variables import Domain, Vocabulary
from workbench.engine.graph.vtree import Shape, Vtree, halve
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels.structure import INDICATOR, MAX_EDGES, PRODUCT, SUM, Structure
from workbench.engine.transforms.cliques import Clique, cliques_of, too_large
from workbench.engine.transforms.ordering import READABLE


def compile_network(variables: Sequence[Domain], network: Network) -> WeightedGraph:
    """A PSDD with the network's distribution, in which the states of probability zero are impossible."""
    assert network.tables is not None
    check_acyclic(network.parents)
    cliques = cliques_of(Vocabulary(variables), network)
    numbers = np.concatenate([[1.0], *(network.tables[variable.name].ravel() for variable in variables)])
    built = None
    with contextlib.suppress(LimitError):
        built = _Nodes(cliques, numbers, labels=np.arange(len(numbers))).finish()
    structure, weights = built or _Nodes(cliques, numbers, labels=pd.factorize(numbers)[0]).finish()
    shapes: dict[int, Shape] = {}
    for clique in cliques:
        name, below = variables[clique.variable].name, [shapes.pop(lower.variable) for lower in clique.below]
        shapes[clique.variable] = (name, halve(below)) if below else name
    vtree = Vtree((halve([shapes[top] for top in sorted(shapes)]),))
    return WeightedGraph(variables, structure, weights, vtree=vtree).with_network(network)


class _Nodes:
    """Adds nodes by the array. Each entry has a number and a label, and those with one label count as the same."""

    def __init__(self, cliques: list[Clique], numbers: Floats, labels: Ints) -> None:
        self._cliques, self._numbers, self._labels = cliques, numbers, labels
        # A small circuit keeps a sum for each state of a context, as a table has a row.
        self._sharing = sum(clique.live.size for clique in cliques) > READABLE
        self._count = self._edges = 0
        # Kind, variable, code, degree and child, in pieces.
        self._arrays: tuple[list[Ints], ...] = ([], [], [], [], [])
        self._weights: list[Floats] = []

    def _add(self, kind: int, degree: Ints, child: Ints, variable: int = -1, code: Ints | int = -1) -> Ints:
        self._count, self._edges = self._count + len(degree), self._edges + len(child)
        if self._edges > MAX_EDGES:
            raise too_large()
        columns = [np.full(len(degree), column, np.int32) for column in (kind, variable, code, degree)]
        for pieces, piece in zip(self._arrays, (*columns, child), strict=True):
            pieces.append(piece)
        return np.arange(self._count - len(degree), self._count, dtype=np.int32)

    def _distinct(self, columns: Sequence[Ints]) -> tuple[Ints, Flags]:
        """For each row the number of its kind, and whether it is the first of that kind."""
        if not self._sharing:
            return np.arange(len(columns[0])), np.ones(len(columns[0]), bool)
        kinds = _numbered(columns)
        return kinds, np.diff(np.maximum.accumulate(kinds), prepend=-1) > 0

    def _products(self, left: Ints, right: Ints) -> Ints:
        kinds, first = self._distinct([left, right])
        pairs = np.column_stack([left[first], right[first]])
        return self._add(PRODUCT, np.full(len(pairs), 2), pairs.ravel())[kinds]

    def _decisions(self, clique: Clique, below: Sequence[Ints]) -> Ints:
        """For each state of the context, the sum over the variable's values. `below` is the same for lower cliques."""
        live, size = clique.live, len(clique.codes)
        rows = live.reshape(-1, size)
        reached = rows.any(axis=1)
        rows = rows[reached]
        indicators = self._add(INDICATOR, np.zeros(size, int), np.zeros(0, np.int32), clique.variable, clique.codes)
        elements = np.broadcast_to(indicators, rows.shape)[rows]
        if below:
            subs = [clique.spread(lower.context, sums)[live] for lower, sums in zip(clique.below, below, strict=True)]
            elements = self._products(elements, halve(subs, self._products))
        factors = [clique.spread(*table)[live] for table in clique.tables]
        alike = np.full(rows.shape, -1)
        alike[rows] = self._distinct([elements, *(self._labels[entries] for entries in factors)])[0]
        kinds, first = self._distinct(list(alike.T))
        kept = np.repeat(first, degree := rows.sum(axis=1))
        sums = np.full(len(reached), -1, np.int32)
        sums[reached] = self._add(SUM, degree[first], elements[kept])[kinds]
        ones = np.ones(np.count_nonzero(kept))
        self._weights.append(math.prod((self._numbers[entries[kept]] for entries in factors), start=ones))
        return sums

    def finish(self) -> tuple[Structure, Floats]:
        """Numbered depth first, which keeps a node near its children. The weights are yet to be normalised."""
        sums: dict[int, Ints] = {}
        for clique in self._cliques:
            sums[clique.variable] = self._decisions(clique, [sums.pop(lower.variable) for lower in clique.below])
        halve([sums[top] for top in sorted(sums)], self._products)
        kind, variable, code, degree, child = map(np.concatenate, self._arrays)
        order = _children_first(kind, np.concatenate([[0], np.cumsum(degree)]), child)
        numbers = np.empty(len(kind), np.int32)
        numbers[order] = np.arange(len(order))
        start = np.concatenate([[0], np.cumsum(degree[order])])
        structure = Structure(kind[order], variable[order], code[order], start, numbers[child[_runs(degree, order)]])
        return structure, np.concatenate(self._weights)[_runs(degree * (kind == SUM), order)]


def _numbered(columns: Sequence[Ints]) -> Ints:
    """Equal rows get equal numbers, counting up as they first appear. No cell is below −1."""
    kinds = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        span = int(column.max()) + 2
        if (int(kinds.max()) + 1) * span >= 2**63:
            kinds = pd.factorize(kinds)[0]
        kinds = kinds * span + (column + 1)
    return pd.factorize(kinds)[0]


def _runs(lengths: Ints, order: Ints) -> Ints:
    """The positions of an array's consecutive runs, when the runs are taken in this order."""
    shifts = np.cumsum(lengths)[order] - np.cumsum(lengths[order])
    return np.repeat(shifts, lengths[order]) + np.arange(lengths[order].sum())


@dual_kernel
def _children_first(kind: Ints, start: Ints, child: Ints) -> Ints:
    """What the last node reaches. An indicator comes just before the first product that needs it."""
    order, count = np.empty(len(kind), np.int32), 0
    taken = np.zeros(len(kind), np.int32)
    done = np.zeros(len(kind), np.bool_)
    stack = [len(kind) - 1]
    while stack:
        node = stack[-1]
        edge = start[node] + taken[node]
        if edge == start[node + 1]:
            order[count], done[node] = stack.pop(), True
            count += 1
            continue
        if kind[node] == PRODUCT and kind[child[start[node]]] == INDICATOR:
            edge = start[node + 1] - 1 - taken[node]
        taken[node] += 1
        if not done[child[edge]]:
            stack.append(int(child[edge]))
    return order[:count]
