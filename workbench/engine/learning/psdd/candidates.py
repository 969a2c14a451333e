"""The queue of candidate edits. A score is worked out again only when an edit has touched its footprint."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.engine.arrays import Flags, Floats, Ints, kernel
from workbench.engine.learning.psdd.clone_scores import best_clones, best_parents, region_of
from workbench.engine.learning.psdd.edits import Change
from workbench.engine.learning.psdd.flows import Routes
from workbench.engine.learning.psdd.graph import NEVER, Elements, Graph, Levels, Nodes, with_room
from workbench.engine.learning.psdd.scoring import Rules
from workbench.engine.learning.psdd.split_scores import best_splits, split_gains

_UNSCORED, _STALE, _FRESH = 0, 1, 2
_BATCH = 128


@dataclass(frozen=True)
class Split:
    element: int
    test: int
    score: float = 0.0


@dataclass(frozen=True)
class Clone:
    node: int
    parents: tuple[int, ...]
    score: float = 0.0


class _Scores(NamedTuple):
    score: Floats
    state: Ints
    test: Ints


class Simulator:
    """Scores single edits, leaving the graph as it is."""

    def __init__(self, graph: Graph, routes: Routes, rules: Rules) -> None:
        self.graph, self.routes, self.rules = graph, routes, rules

    @property
    def arguments(self) -> tuple[Levels, Nodes, Elements, Routes, Rules]:
        return self.graph.levels, self.graph.nodes, self.graph.elements, self.routes, self.rules

    def _scratch(self) -> tuple[Ints, Ints]:
        return np.full(len(self.graph.pairs), -1, np.int32), np.empty(len(self.graph.pairs), np.int32)

    def splits(self, element: int) -> dict[int, tuple[float, float]]:
        """The gain and the estimated added size for each test that the element leaves open."""
        first, gains, sizes = split_gains(*self.arguments, element, *self._scratch())
        return {first + k: (float(gains[k]), float(sizes[k])) for k in np.flatnonzero(gains > -np.inf).tolist()}

    def clone(self, node: int) -> tuple[Clone, float]:
        """The best clone of a node, and its gain."""
        score, gain, parents = best_parents(region_of(*self.arguments, node, *self._scratch()), self.rules)
        return Clone(node, tuple(sorted(parents.tolist())), score), gain


class Queue(Simulator):
    """Every `refresh_every` edits all stale scores are renewed. In between, only those that come to the head are."""

    def __init__(self, graph: Graph, routes: Routes, rules: Rules, refresh_every: int, barred: Flags) -> None:
        """No edit is made at a `barred` level."""
        super().__init__(graph, routes, rules)
        self._refresh_every, self._barred = refresh_every, barred
        self._splits = self._clones = _Scores(np.zeros(0), np.zeros(0, np.int8), np.zeros(0, np.int32))

    def best(self, is_late: Callable[[], bool]) -> Split | Clone | None:
        """None if there is no candidate, or if time ran out while scoring."""
        eager = self.graph.version % self._refresh_every == 0
        found = self._head(_STALE if eager else _UNSCORED, is_late)
        return found if eager or (found and found.score > 0) else self._head(_STALE, is_late)

    def note(self, change: Change) -> None:
        graph = self.graph
        self._make_room()
        altered = np.zeros(len(graph.members), bool)
        altered[list(change.altered)] = True
        level, total = graph.nodes.level[change.node], len(graph.pairs)
        footprint = (altered, level, self.rules.depth)
        _mark_stale(graph.levels, graph.nodes, graph.elements, total, *footprint, self._splits, self._clones)

    def _make_room(self) -> None:
        self._splits = with_room(self._splits, len(self.graph.pairs))
        self._clones = with_room(self._clones, len(self.graph.members))

    def _head(self, renew_up_to: int, is_late: Callable[[], bool]) -> Split | Clone | None:
        self._make_room()
        graph, splits, clones = self.graph, self._splits, self._clones
        can_split, can_clone = _candidates(graph.nodes, graph.elements, len(graph.pairs), self._barred)
        for table, eligible in ((splits, can_split), (clones, can_clone)):
            due = eligible[table.state[eligible] <= renew_up_to]
            for first in range(0, len(due), _BATCH):
                if is_late():
                    return None
                self._score(table, due[first : first + _BATCH])
        while len(can_split) + len(can_clone):
            # Of equal scores the first wins: a split before a clone, and the older before the newer.
            scores = np.concatenate([splits.score[can_split], clones.score[can_clone]])
            place = int(scores.argmax())
            is_split = place < len(can_split)
            table = splits if is_split else clones
            item = int(can_split[place] if is_split else can_clone[place - len(can_split)])
            if table.state[item] != _FRESH:
                self._score(table, np.array([item]))
                continue
            if scores[place] == -np.inf or is_late():
                break
            if not is_split:
                return self.clone(item)[0]
            return Split(item, int(splits.test[item]), float(scores[place]))
        return None

    def _score(self, table: _Scores, which: Ints) -> None:
        if table is self._splits:
            table.score[which], table.test[which] = best_splits(*self.arguments, which)
        else:
            table.score[which] = best_clones(*self.arguments, which)
        table.state[which] = _FRESH


@kernel
def _candidates(nodes: Nodes, elements: Elements, total: int, barred: Flags) -> tuple[Ints, Ints]:
    """The inner elements with training rows, and the nodes with several models and several such parents."""
    splittable, parents = np.zeros(total, np.bool_), np.zeros(len(nodes.level), np.int32)
    for element in range(total):
        if elements.through[element] and elements.prime[element] >= 0:
            prime, sub = elements.prime[element], elements.sub[element]
            splittable[element] = not barred[nodes.level[elements.owner[element]]]
            parents[prime] += not nodes.single[prime]
            parents[sub] += not nodes.single[sub]
    return np.flatnonzero(splittable), np.flatnonzero((parents > 1) & ~barred[nodes.level])


@kernel
def _mark_stale(
    levels: Levels,
    nodes: Nodes,
    elements: Elements,
    total: int,
    altered: Flags,
    edited_level: int,
    depth: int,
    splits: _Scores,
    clones: _Scores,
) -> None:
    """A footprint reaches `depth` levels down, and for a split also all the way to its variable."""
    owner, prime, sub = elements.owner, elements.prime, elements.sub
    used = np.flatnonzero((elements.through[:total] > 0) & (prime[:total] >= 0))
    # How far below each node the nearest altered one is.
    distance = np.where(altered, 0, NEVER)
    for element in used[np.argsort(-levels.depth[nodes.level[owner[used]]], kind="mergesort")]:
        node, below = owner[element], min(distance[prime[element]], distance[sub[element]]) + 1
        distance[node] = min(distance[node], below)
        on_the_way = (
            below < NEVER and levels.first_test[edited_level] <= splits.test[element] < levels.end_test[edited_level]
        )
        if altered[node] or below <= depth or on_the_way:
            splits.state[element] = min(splits.state[element], _STALE)
        if altered[node]:
            for child in (prime[element], sub[element]):
                clones.state[child] = min(clones.state[child], _STALE)
    for node in np.flatnonzero(distance <= depth):
        clones.state[node] = min(clones.state[node], _STALE)
