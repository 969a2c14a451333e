"""The queue of candidate edits. A score is worked out again only when an edit has touched its footprint.

Nothing here passes over the whole graph, so an edit costs no more as the graph grows.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workbench.engine.arrays import Flags, Floats, Ints, kernel
from workbench.engine.learning.psdd.clone_scores import best_clones, best_parents, region_of
from workbench.engine.learning.psdd.edits import Change
from workbench.engine.learning.psdd.flows import Routes
from workbench.engine.learning.psdd.graph import Elements, Graph, Levels, Nodes, with_room
from workbench.engine.learning.psdd.ranking import Ranking
from workbench.engine.learning.psdd.scoring import Rules
from workbench.engine.learning.psdd.shortlist import renew_residuals
from workbench.engine.learning.psdd.split_scores import best_splits, split_gains

_UNSCORED, _STALE, _FRESH = 0, 1, 2
_BATCH = 128


@dataclass(frozen=True)
class Split:
    element: int
    test: int
    score: float = 0.0
    # How many levels it copies, if not as many as other edits.
    depth: int | None = None


@dataclass(frozen=True)
class Clone:
    node: int
    parents: tuple[int, ...]
    score: float = 0.0


class _Scores(NamedTuple):
    score: Floats
    state: Ints
    test: Ints


class _Parents(NamedTuple):
    """Each node's parents as a linked list, ended by 0. Links 2e + 2 and 2e + 3 are element e's, as prime and sub."""

    # By node.
    first: Ints
    # By link.
    following: Ints
    # By node: the last version in which a search for footprints came by.
    seen: Ints


class Simulator:
    """Scores single edits, leaving the graph as it is."""

    def __init__(self, graph: Graph, routes: Routes, rules: Rules) -> None:
        self.graph, self.routes, self.rules = graph, routes, rules
        self._slot = self._listed = np.zeros(0, np.int32)

    @property
    def arguments(self) -> tuple[Levels, Nodes, Elements, Routes, Rules]:
        return self.graph.levels, self.graph.nodes, self.graph.elements, self.routes, self.rules

    def _scratch(self) -> tuple[Ints, Ints]:
        """The kernels leave −1 in every slot, as they found it."""
        if len(self._slot) < len(self.graph.pairs):
            self._slot, self._listed = np.full((2, 2 * len(self.graph.pairs)), -1, np.int32)
        return self._slot, self._listed

    def splits(self, element: int) -> dict[int, tuple[float, float]]:
        """The gain and the estimated added size for each test that the element leaves open."""
        tests, gains, sizes = split_gains(*self.arguments, element, *self._scratch())
        return dict(zip(tests.tolist(), zip(gains.tolist(), sizes.tolist(), strict=True), strict=True))

    def clone(self, node: int) -> tuple[Clone, float]:
        """The best clone of a node, and its gain."""
        score, gain, parents = best_parents(region_of(*self.arguments, node, *self._scratch()), self.rules)
        return Clone(node, tuple(sorted(parents.tolist())), score), gain


class Queue(Simulator):
    """Every `refresh_every` edits all stale scores are renewed. In between, only those that come to the head are."""

    def __init__(self, graph: Graph, routes: Routes, rules: Rules, refresh_every: int, barred: Flags) -> None:
        """No edit is made at a `barred` level."""
        super().__init__(graph, routes, rules)
        self._turns, self._barred = itertools.cycle(range(refresh_every)), barred
        self._splits = self._clones = _Scores(np.zeros(0), np.zeros(0, np.int8), np.zeros(0, np.int32))
        self._parents, self._linked = _Parents(*np.zeros((3, 0), np.int32)), 0
        self._rankings = Ranking(), Ranking()
        # The elements and nodes that each edit has touched since the last renewal of all stale scores.
        self._touched = [(np.arange(len(graph.pairs)), np.arange(len(graph.members)))]
        self._take_in(np.arange(len(graph.pairs)))

    def best(self, is_late: Callable[[], bool]) -> Split | Clone | None:
        """None if there is no candidate, or if time ran out while scoring."""
        eager = next(self._turns) == 0
        found = self._head(_STALE if eager else _UNSCORED, is_late)
        return found if eager or (found and found.score > 0) else self._head(_STALE, is_late)

    def note(self, change: Change, recounted: Ints) -> None:
        graph = self.graph
        self._take_in(recounted)
        footprint = (np.array(list(change.altered), np.int64), graph.nodes.level[change.node], self.rules)
        elements, nodes = _footprints(
            graph.levels, graph.nodes, graph.elements, self._parents, self._splits.test, graph.version, *footprint
        )
        for table, stale in ((self._splits, elements), (self._clones, nodes)):
            table.state[stale] = np.minimum(table.state[stale], _STALE)
        inner = recounted[graph.elements.prime[recounted] >= 0]
        children = graph.elements.prime[inner], graph.elements.sub[inner]
        self._touched.append((np.concatenate([elements, inner]), np.concatenate([nodes, *children])))

    def _take_in(self, recounted: Ints) -> None:
        """Make room for what is new, list new elements among their children's parents, and renew the residuals."""
        total, nodes = len(self.graph.pairs), len(self.graph.members)
        self._splits, self._clones = with_room(self._splits, total), with_room(self._clones, nodes)
        self._parents = with_room(self._parents, 2 * total + 2)
        _link(self.graph.elements, self._parents, self._linked, total)
        self._linked = total
        if len(self.routes.residuals):
            levels, touched = self.graph.levels, self.graph.nodes.level[self.graph.elements.owner[recounted]]
            near = np.unique([touched, levels.left[touched], levels.right[touched]])
            leaves = near[(near >= 0) & (levels.variable[near] >= 0)]
            renew_residuals(levels, self.graph.nodes, self.graph.elements, self.routes, leaves, self._scratch()[0])

    def _head(self, renew_up_to: int, is_late: Callable[[], bool]) -> Split | Clone | None:
        waiting = self._touched if renew_up_to == _STALE else self._touched[-1:]
        for kind, touched in enumerate(zip(*waiting, strict=True)):
            if not self._rank(kind, np.concatenate(touched), renew_up_to, is_late):
                return None
        if renew_up_to == _STALE:
            self._touched = []
        while True:
            # Of equal scores the first wins: a split before a clone, and the older before the newer.
            kind = int(self._rankings[1].highest > self._rankings[0].highest)
            ranking = self._rankings[kind]
            item, score = ranking.first(), ranking.highest
            if score == -np.inf or not self._rank(kind, np.array([item]), _STALE, is_late) or is_late():
                return None
            if (ranking.first(), ranking.highest) == (item, score):
                return self.clone(item)[0] if kind else Split(item, int(self._splits.test[item]), score)

    def _rank(self, kind: int, items: Ints, renew_up_to: int, is_late: Callable[[], bool]) -> bool:
        """Put some elements (kind 0) or nodes (kind 1) in their places. False if time ran out."""
        graph, table = self.graph, (self._splits, self._clones)[kind]
        eligible = _are_candidates(graph.nodes, graph.elements, self._parents, self._barred, kind, items)
        due = np.unique(items[eligible & (table.state[items] <= renew_up_to)])
        for first in range(0, len(due), _BATCH):
            if is_late():
                return False
            which = due[first : first + _BATCH]
            if kind:
                table.score[which] = best_clones(*self.arguments, which, *self._scratch())
            else:
                table.score[which], table.test[which] = best_splits(*self.arguments, which, *self._scratch())
            table.state[which] = _FRESH
        self._rankings[kind].put(items, np.where(eligible, table.score[items], -np.inf))
        return True


@kernel
def _link(elements: Elements, parents: _Parents, low: int, high: int) -> None:
    for link in range(2 * low + 2, 2 * high + 2):
        if elements.prime[link // 2 - 1] >= 0:
            child = (elements.sub if link % 2 else elements.prime)[link // 2 - 1]
            parents.following[link], parents.first[child] = parents.first[child], link


@kernel
def _are_candidates(
    nodes: Nodes, elements: Elements, parents: _Parents, barred: Flags, kind: int, items: Ints
) -> Flags:
    """Inner elements with training rows can be split, and nodes with several models and several such parents cloned."""
    eligible = np.zeros(len(items), np.bool_)
    for place, item in enumerate(items):
        if not kind:
            used = elements.through[item] > 0 and elements.prime[item] >= 0
            eligible[place] = used and not barred[nodes.level[elements.owner[item]]]
        elif not (nodes.single[item] or barred[nodes.level[item]]):
            link, found = parents.first[item], 0
            while link and found < 2:
                found += elements.through[link // 2 - 1] > 0
                link = parents.following[link]
            eligible[place] = found == 2
    return eligible


@kernel
def _footprints(
    levels: Levels,
    nodes: Nodes,
    elements: Elements,
    parents: _Parents,
    tests: Ints,
    version: int,
    altered: Ints,
    edited_level: int,
    rules: Rules,
) -> tuple[Ints, Ints]:
    """The elements and nodes whose footprints have an altered node, found by going up from those, breadth first.

    A footprint reaches `depth` levels down, and for a split also all the way to its variable.
    """
    # The way to a variable can come through the edited level only from this high.
    depth, ceiling, level = rules.depth, levels.depth[edited_level], edited_level
    while levels.parent[level] >= 0:
        if rules.either_side or level < levels.parent[level]:
            ceiling = levels.depth[level] - 1
        level = levels.parent[level]
    frontier, distance = list(altered), 0
    splits, clones = frontier[:0], frontier[:0]
    parents.seen[altered] = version
    for node in altered:
        element = nodes.head[node]
        while element >= 0:
            if elements.through[element] and elements.prime[element] >= 0:
                splits.append(np.int64(element))
                clones.append(np.int64(elements.prime[element]))
                clones.append(np.int64(elements.sub[element]))
            element = elements.following[element]
    while frontier:
        above = frontier[:0]
        for node in frontier:
            if distance <= depth:
                clones.append(node)
            if distance >= depth and levels.depth[nodes.level[node]] <= ceiling:
                continue
            link = parents.first[node]
            while link:
                parent, link = link // 2 - 1, parents.following[link]
                if not elements.through[parent]:
                    continue
                if distance < depth or levels.first_test[edited_level] <= tests[parent] < levels.end_test[edited_level]:
                    splits.append(parent)
                if parents.seen[elements.owner[parent]] != version:
                    parents.seen[elements.owner[parent]] = version
                    above.append(np.int64(elements.owner[parent]))
        frontier, distance = above, distance + 1
    return np.array(splits, np.int64), np.array(clones, np.int64)
