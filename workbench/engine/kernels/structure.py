"""A circuit's graph, without weights or names: flat arrays with children before parents."""

import functools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from workbench.engine.arrays import Flags, Floats, Ints, dual_kernel
from workbench.engine.errors import LimitError

INDICATOR, PRODUCT, SUM = 0, 1, 2
KIND_NAMES = ("indicator", "product", "sum")
MAX_EDGES = 5_000_000
_MAX_REMEMBERED = 32

_Result = TypeVar("_Result")
# A structure as kernels take it: kind, variable, code, start and child.
Arrays = tuple[Ints, Ints, Ints, Ints, Ints]


def check_edge_count(edges: int) -> None:
    if edges > MAX_EDGES:
        raise LimitError(f"The circuit would have more than {MAX_EDGES:,} edges, which is the limit.")


@dataclass(frozen=True, eq=False)
class Structure:
    """Node n has children `child[start[n]:start[n + 1]]`. The last node is the root, and reaches all others.

    An indicator stands for variable `variable[n]` having the value at position `code[n]`. The edges that leave
    sums are the parameters, numbered in the order of the edges.
    """

    kind: Ints
    variable: Ints
    code: Ints
    start: Ints
    child: Ints
    _remembered: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        check_edge_count(len(self.child))
        # One array type throughout, so that each kernel is compiled once.
        for name in ("kind", "variable", "code", "start", "child"):
            array = np.array(getattr(self, name), np.int32)
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy leaves the analyses behind, and its arrays are read-only again."""
        return Structure, self.arrays

    def __len__(self) -> int:
        return len(self.kind)

    @property
    def root(self) -> int:
        return len(self.kind) - 1

    @property
    def arrays(self) -> Arrays:
        return self.kind, self.variable, self.code, self.start, self.child

    @functools.cached_property
    def children(self) -> list[list[int]]:
        """Each node's children, for algorithms that run in Python."""
        child, start = self.child.tolist(), self.start.tolist()
        return [child[start[node] : start[node + 1]] for node in range(len(self))]

    @functools.cached_property
    def first_parameter(self) -> Ints:
        """Node n owns parameters `first_parameter[n]:first_parameter[n + 1]`."""
        return np.concatenate([[0], np.cumsum(np.diff(self.start) * (self.kind == SUM))])

    @property
    def num_parameters(self) -> int:
        return int(self.first_parameter[-1])

    def parameters(self, node: int) -> range:
        return range(self.first_parameter[node], self.first_parameter[node + 1])

    @functools.cached_property
    def owner(self) -> Ints:
        """The sum that each parameter belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.first_parameter))

    @functools.cached_property
    def group(self) -> Ints:
        """The same, with the sums numbered from 0."""
        return (np.cumsum(self.kind == SUM) - 1)[self.owner]

    def group_totals(self, values: Floats) -> Floats:
        """For each parameter, the total of `values` over its sum's parameters."""
        return np.bincount(self.group, values).astype(float)[self.group]

    def normalised(self, amounts: Floats, fallback: Floats | None = None) -> Floats:
        """Amounts scaled to add up to 1 at each sum. A sum with nothing takes `fallback`, else equal weights."""
        totals = self.group_totals(amounts)
        weights = self.uniform_weights if fallback is None else fallback
        return np.divide(amounts, totals, out=weights.copy(), where=totals > 0)

    @functools.cached_property
    def uniform_weights(self) -> Floats:
        return 1 / self.group_totals(np.ones(self.num_parameters))

    def touching(self, variables: Flags) -> Flags:
        """Which nodes mention any of the flagged variables."""
        return _touching(self.kind, self.variable, self.start, self.child, variables)

    def remember(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """An analysis of the graph alone, shared by every circuit that differs only in its weights."""
        found = self._remembered.pop(key, None)
        if found is None:
            found = compute()
        self._remembered[key] = found
        for stale in list(self._remembered)[:-_MAX_REMEMBERED]:
            self._remembered.pop(stale, None)
        return found


@dual_kernel
def _touching(kind: Ints, variable: Ints, start: Ints, child: Ints, flagged: Flags) -> Flags:
    touches = np.zeros(len(kind), np.bool_)
    for node in range(len(kind)):
        if kind[node] == INDICATOR:
            touches[node] = flagged[variable[node]]
        for edge in range(start[node], start[node + 1]):
            touches[node] |= touches[child[edge]]
    return touches


@dual_kernel
def reachable(start: Ints, child: Ints, root: int) -> Flags:
    reached = np.zeros(len(start) - 1, np.bool_)
    reached[root] = True
    for node in range(root, -1, -1):
        if reached[node]:
            for edge in range(start[node], start[node + 1]):
                reached[child[edge]] = True
    return reached
