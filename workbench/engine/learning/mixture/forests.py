"""A component's model of the finite states of its variables: a Chow-Liu tree without its weak links."""

from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Codes, Flags, Floats, Ints, kernel
from workbench.engine.graph.assembler import Assembler
from workbench.engine.learning.bayes_nets import Tree, heaviest_edges
from workbench.engine.tables.information import information_totals

# A variable with more states than this has no links, nor has a component with fewer rows than this.
_MOST_LINKED, _LEAST_LINKED_ROWS = 64, 10
# A row counts for a component only above this share, which leaves most rows with one or two.
NEGLIGIBLE = 1e-3
# Smoothing adds this many rows for each state. Among ordered states it reaches about this share of them.
_PSEUDO_ROWS, _REACH = 1.0, 0.15


@dataclass(frozen=True)
class Forests:
    """A forest for each component. A root's parent is −1.

    A table has a row for each state of the parent and a column for each of the variable. Before them come a row for
    an unknown parent, which holds the marginal, and a column of ones for a gap. EM thus needs no sum over the gaps.
    """

    parents: Ints
    starts: Ints
    cells: Floats

    @staticmethod
    def fitted(
        parents: Ints, states: Codes, shares: Floats, sizes: Ints, ordered: Flags, marginals: Floats
    ) -> "Forests":
        """`shares` is components by rows. `marginals` is what each variable is drawn towards, padded with zeros."""
        areas = (np.append(sizes, 0)[parents] + 1) * (sizes + 1)
        starts = (np.cumsum(areas) - areas.ravel()).reshape(areas.shape)
        cells = np.zeros(areas.sum())
        _count(parents, starts, cells, states, shares, sizes)
        _smooth(parents, starts, cells, sizes, ordered, marginals)
        return Forests(parents, starts, cells)

    def scores(self, states: Codes, sizes: Ints) -> Floats:
        """Log-probabilities, components by rows. They are exact for a row that has each known variable's parent."""
        columns = np.zeros((len(sizes) + 1, len(states)), np.uint16)
        columns[:-1] = states.T + 1
        return _scores(self.parents, self.starts, np.log(self.cells), columns, sizes)

    def assemble(self, out: Assembler, component: int, states: list[list[int]]) -> int:
        """A component's node, from the node of each state of each variable."""
        parents, starts = self.parents[component].tolist(), self.starts[component].tolist()
        children: dict[int, list[int]] = {variable: [] for variable in range(-1, len(parents))}
        for variable, parent in enumerate(parents):
            children[parent].append(variable)

        def table(variable: int) -> Floats:
            width, parent = len(states[variable]) + 1, parents[variable]
            height = 1 if parent < 0 else len(states[parent]) + 1
            return self.cells[starts[variable] :][: height * width].reshape(height, width)[int(parent >= 0) :, 1:]

        def node(root: int) -> int:
            tree = Tree.rooted(children, root)
            return tree.assemble(out, {variable: table(variable) for variable in tree.children}, states)

        return out.product([node(root) if len(states[root]) > 1 else states[root][0] for root in children[-1]])


def linkable(sizes: Ints) -> Flags:
    return (sizes > 1) & (sizes <= _MOST_LINKED)


def links(states: Codes, shares: Floats, sizes: Ints, random: np.random.Generator) -> Ints:
    """Each variable's parent in each component. A link must gain more than one nat for each parameter that it adds."""
    parents = np.full((len(shares), len(sizes)), -1)
    able = np.flatnonzero(linkable(sizes))
    if len(able) < 2:
        return parents
    states, cost = states[:, able], np.outer(sizes[able] - 1, sizes[able] - 1)
    for found, amounts in zip(parents, shares, strict=True):
        # Rounding at random to whole rows keeps the counting quick.
        counts = np.floor(amounts + random.random(len(amounts)))
        if counts.sum() < _LEAST_LINKED_ROWS:
            continue
        gains = information_totals(states[counts > 0], counts[counts > 0], sizes[able].tolist())[0] - cost
        for parent, child in heaviest_edges(gains):
            found[able[child]] = able[parent] if gains[parent, child] > 0 else -1
    return parents


@kernel
def _count(parents: Ints, starts: Ints, cells: Floats, states: Codes, shares: Floats, sizes: Ints) -> None:
    for k in range(len(parents)):
        for row in range(len(states)):
            if shares[k, row] > 0:
                for v in range(len(sizes)):
                    given = 0 if parents[k, v] < 0 else states[row, parents[k, v]] + 1
                    cells[starts[k, v] + given * (sizes[v] + 1) + states[row, v] + 1] += shares[k, row]


@kernel
def _smooth(parents: Ints, starts: Ints, cells: Floats, sizes: Ints, ordered: Flags, marginals: Floats) -> None:
    """Counts to probabilities. Each row is drawn towards the component's marginal, and that towards the table's."""
    prior = np.empty(marginals.shape[1])
    for k in range(len(parents)):
        for v in range(len(sizes)):
            size, first = sizes[v], starts[k, v] + 1
            height = 1 if parents[k, v] < 0 else sizes[parents[k, v]] + 1
            for given in range(1, height):
                for state in range(size):
                    cells[first + state] += cells[first + given * (size + 1) + state]
            for given in range(height):
                at, rows = first + given * (size + 1), 0.0
                for state in range(size):
                    prior[state] = cells[first + state] if given else marginals[v, state]
                    rows += cells[at + state]
                if ordered[v]:
                    # A row also speaks for the states near its own.
                    decay, above, below = np.exp(-1 / (_REACH * size)), 0.0, 0.0
                    for state in range(size):
                        below = below * decay + cells[at + state]
                        above = above * decay + cells[at + size - 1 - state]
                        prior[state] += below * marginals[v, state]
                        prior[size - 1 - state] += above * marginals[v, size - 1 - state]
                total, pseudo = 0.0, _PSEUDO_ROWS * size
                for state in range(size):
                    total += prior[state]
                for state in range(size):
                    cells[at + state] = (cells[at + state] + pseudo * prior[state] / total) / (rows + pseudo)
                cells[at - 1] = 1.0


@kernel
def _scores(parents: Ints, starts: Ints, logs: Floats, columns: Ints, sizes: Ints) -> Floats:
    scores = np.zeros((len(parents), columns.shape[1]))
    for k in range(len(parents)):
        for v in range(len(sizes)):
            if sizes[v] > 1:
                table, given, own, width = (
                    logs[starts[k, v] :],
                    columns[parents[k, v]],
                    columns[v],
                    np.uint32(sizes[v] + 1),
                )
                for row in range(len(own)):
                    scores[k, row] += table[given[row] * width + own[row]]
    return scores
