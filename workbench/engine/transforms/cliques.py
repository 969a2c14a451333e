"""A network's tree of cliques, and which of their states its zeros leave possible."""

import graphlib
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.engine.arrays import Flags, Ints
from workbench.engine.errors import LimitError
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.weighted import Network
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.engine.transforms.ordering import READABLE, chosen_order

# In place of an entry's number: a zero, and the only entry of its row that is not zero.
IMPOSSIBLE, CERTAIN = -1, 0
# Sharing would have to save half of them.
_MOST_LIVE = 2 * MAX_EDGES


class Table(NamedTuple):
    """The numbers of a table's entries, counting from 1 through all tables in the order of the variables."""

    axes: tuple[int, ...]
    entries: Ints


@dataclass
class Clique:
    """A variable and its context. The axes of every array go from the last eliminated to the first."""

    axes: tuple[int, ...]
    # The codes of the variable's possible values, along the last axis.
    codes: Ints
    # Which states have a probability above zero.
    live: Flags
    # The tables that no lower clique holds.
    tables: list[Table] = field(default_factory=list)
    below: list["Clique"] = field(default_factory=list)

    @property
    def variable(self) -> int:
        return self.axes[-1]

    @property
    def context(self) -> tuple[int, ...]:
        return self.axes[:-1]

    def spread(self, axes: tuple[int, ...], array: NDArray[Any]) -> NDArray[Any]:
        """An array over some of its axes, seen as one over them all."""
        shape = [size if axis in axes else 1 for axis, size in zip(self.axes, self.live.shape, strict=True)]
        return np.broadcast_to(array.reshape(shape), self.live.shape)


def too_large() -> LimitError:
    return LimitError(f"This network's circuit would pass the limit of {MAX_EDGES:,} edges. Use one with fewer arrows.")


def cliques_of(vocabulary: Vocabulary, network: Network) -> list[Clique]:
    """One for each variable, each after those below it."""
    codes, tables = _possible(vocabulary, network)
    sizes = tuple(map(len, codes))
    order = chosen_order(tuple(table.axes for table in tables), sizes)
    if order.entries == math.inf:
        raise too_large()
    place = {variable: -position for position, variable in enumerate(order.contexts)}
    cliques = {}
    for variable, context in order.contexts.items():
        axes = (*sorted(context, key=place.__getitem__), variable)
        cliques[variable] = Clique(axes, codes[variable], np.ones([sizes[axis] for axis in axes], bool))
    for variable, table in enumerate(tables):
        turn = np.argsort([place[axis] for axis in table.axes])
        axes = tuple(table.axes[at] for at in turn)
        cliques[axes[-1]].tables.append(Table(axes, table.entries.transpose(turn)))
        if above := cliques[variable].context:
            cliques[above[-1]].below.append(cliques[variable])
    if order.entries > READABLE:
        # The narrow ones are then multiplied with each other, and those products serve many states.
        for clique in cliques.values():
            clique.below.sort(key=lambda lower: -lower.live.size // len(lower.codes))
    _drop_zeros(list(cliques.values()))
    return list(cliques.values())


def _possible(vocabulary: Vocabulary, network: Network) -> tuple[list[Ints], list[Table]]:
    """The values that each variable's parents can give it, and the tables over just those.

    A variable that is left with one value is a constant, which links no others.
    """
    assert network.tables is not None
    names = list(vocabulary.positions)
    offsets = np.cumsum([1, *(network.tables[name].size for name in names)])
    codes: dict[int, Ints] = {}
    tables = {}
    for name in graphlib.TopologicalSorter(network.parents).static_order():
        variable, parents = vocabulary.position(name), [vocabulary.position(p) for p in network.parents[name]]
        positive = network.tables[name] > 0
        entries = offsets[variable] + np.arange(positive.size).reshape(positive.shape)
        entries = np.where(positive, np.where(positive.sum(axis=-1, keepdims=True) == 1, CERTAIN, entries), IMPOSSIBLE)
        entries = entries[np.ix_(*(codes[parent] for parent in parents))]
        codes[variable] = np.flatnonzero((entries != IMPOSSIBLE).reshape(-1, entries.shape[-1]).any(axis=0))
        axes = (*(parent for parent in parents if len(codes[parent]) > 1), variable)
        if len(codes[variable]) == 1:
            tables[variable] = Table((variable,), np.array([CERTAIN]))
        else:
            tables[variable] = Table(axes, entries[..., codes[variable]].reshape([len(codes[axis]) for axis in axes]))
    return [codes[at] for at in range(len(names))], [tables[at] for at in range(len(names))]


def _drop_zeros(cliques: list[Clique]) -> None:
    """Upwards, the states that cannot be completed; then downwards, those that nothing leads to."""
    for clique in cliques:
        allowed = [(table.axes, table.entries != IMPOSSIBLE) for table in clique.tables]
        for axes, flags in allowed + [(lower.context, lower.live.any(axis=-1)) for lower in clique.below]:
            if not flags.all():
                clique.live &= clique.spread(axes, flags)
    count = 0
    for clique in reversed(cliques):
        count += (alive := int(np.count_nonzero(clique.live)))
        if count > _MOST_LIVE:
            raise too_large()
        for lower in clique.below if alive < clique.live.size else ():
            others = tuple(at for at, axis in enumerate(clique.axes) if axis not in lower.context)
            lower.live &= clique.live.any(axis=others)[..., None]
