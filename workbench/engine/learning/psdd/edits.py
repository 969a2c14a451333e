"""Split and Clone on a graph. Both are a partial copy, after which the rows move to the copies."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from workbench.engine.arrays import Ints
from workbench.engine.learning.psdd import flows
from workbench.engine.learning.psdd.flows import Routes
from workbench.engine.learning.psdd.graph import BOTH, NO, YES, Graph, Pair
from workbench.engine.traversal import recurse

# For a copy that no training row would reach: make it but share it with its like, as published; use the original,
# whose weights are a better guess than equal ones; or make it regardless, because it will inherit weights.
Unreached = Literal["share", "original", "copy"]


@dataclass
class Change:
    """What an edit did."""

    node: int
    created: list[int] = field(default_factory=list)
    # The nodes that gained or lost elements or rows.
    altered: set[int] = field(default_factory=set)
    # As an ordered set, the elements of those and of any others that gained or lost elements or held-out rows.
    recounted: dict[int, None] = field(default_factory=dict)
    # The original of each new element.
    origins: dict[int, int] = field(default_factory=dict)


class Editor:
    """Edits copy everything down to `depth` vtree levels below the edited node."""

    def __init__(self, graph: Graph, routes: Routes, depth: int, unreached: Unreached) -> None:
        self.graph, self.routes, self.depth, self.unreached = graph, routes, depth, unreached

    def split(self, element: int, test: int, depth: int | None = None) -> Change:
        """Replace an element by one for each answer to the test."""
        graph = self.graph
        graph.version += 1
        node = int(graph.elements.owner[element])
        change, level = Change(node, altered={node}), int(graph.nodes.level[node])
        rows = np.flatnonzero(self.routes.route[level] == element)
        says_yes = self.routes.answers[rows, test] == 1
        for answer, moving in ((NO, rows[~says_yes]), (YES, rows[says_yes])):
            branch = _Branch(self, change, moving, test, answer)
            prime, sub = (branch.copy(child, (depth or self.depth) - 1) for child in graph.pairs[element])
            branch.replace(element, (prime, sub))
            branch.move(level)
        graph.retire(element)
        return change

    def clone(self, node: int, parents: Sequence[int]) -> Change:
        """Give some of a node's parent elements a copy of it."""
        graph = self.graph
        graph.version += 1
        change, level = Change(node), int(graph.levels.parent[graph.nodes.level[node]])
        branch = _Branch(self, change, np.flatnonzero(np.isin(self.routes.route[level], parents)), -1, BOTH)
        change.node = copy = branch.copy(node, self.depth)
        for parent in parents:
            prime, sub = graph.pairs[parent]
            branch.replace(parent, (copy, sub) if prime == node else (prime, copy))
        branch.move(level)
        for parent in parents:
            graph.retire(parent)
        return change


class _Branch:
    """One partial copy: the rows that move to it, and the answer that it is restricted to."""

    def __init__(self, editor: Editor, change: Change, rows: Ints, test: int, answer: int) -> None:
        self._editor, self._graph, self._change = editor, editor.graph, change
        self._rows, self._test, self._answer = rows, test, answer
        self._training_rows = rows[: np.searchsorted(rows, len(editor.routes.weights))]
        self._copy_of: dict[int, int] = {}
        self._levels: set[int] = set()
        self._reached: dict[int, Ints] = {}
        self._memo: dict[tuple[int, int], int] = {}

    def copy(self, node: int, budget: int) -> int:
        return recurse(self._copy, (node, budget), self._memo)

    def replace(self, element: int, pair: Pair) -> None:
        self._record(element, self._graph.insert_after(element, pair))
        self._recount(int(self._graph.elements.owner[element]))

    def move(self, top: int) -> None:
        graph = self._graph
        copy_of = np.empty(len(graph.pairs), np.int32)
        copy_of[list(self._copy_of)] = list(self._copy_of.values())
        top_down = np.array([top, *sorted(self._levels, key=graph.levels.depth.__getitem__)])
        flows.move(graph.levels, graph.elements, self._editor.routes, self._rows, top_down, copy_of)

    def _record(self, original: int, copy: int) -> None:
        self._copy_of[original], self._change.origins[copy] = copy, original

    def _recount(self, *nodes: int) -> None:
        for node in nodes:
            self._change.recounted.update(dict.fromkeys(self._graph.members[node]))

    def _is_reached(self, node: int, level: int) -> bool:
        if level not in self._reached:
            passed = self._editor.routes.route[level, self._training_rows]
            self._reached[level] = self._graph.elements.owner[passed]
        return node in self._reached[level]

    def _agrees(self, pair: Pair) -> bool:
        prime, sub = pair
        if prime < 0:
            return bool(sub == self._graph.levels.test_code[self._test]) == (self._answer == YES)
        return any(self._graph.allowed(child, self._test) & self._answer for child in pair)

    def _copy(self, call: tuple[int, int]) -> Generator[tuple[int, int], int, int]:
        (node, budget), graph, unreached = call, self._graph, self._editor.unreached
        # The way down to the tested variable is copied whatever the budget.
        restricted = graph.allowed(node, self._test) == BOTH
        if not restricted and (budget < 0 or graph.nodes.single[node]):
            return node
        level = int(graph.nodes.level[node])
        reached = self._is_reached(node, level)
        if not (restricted or reached) and unreached == "original":
            return node
        kept = [element for element in graph.members[node] if not restricted or self._agrees(graph.pairs[element])]
        pairs: list[Pair] = []
        for prime, sub in (graph.pairs[element] for element in kept):
            pairs.append((prime, sub) if prime < 0 else ((yield prime, budget - 1), (yield sub, budget - 1)))
        nodes_before = len(graph.members)
        copy = graph.add_node(level, pairs, shared=unreached != "copy" and (not reached or graph.has_one_model(pairs)))
        for original, element in zip(kept, graph.members[copy], strict=True):
            self._record(original, element)
        self._levels.add(level)
        self._recount(node, copy)
        if copy == nodes_before:
            self._change.created.append(copy)
        if reached:
            self._change.altered.update(part for part in (node, copy) if not graph.nodes.single[part])
        return copy
