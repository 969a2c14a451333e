"""A PSDD that can be edited in place and remembers every earlier version of itself.

A leaf is a node too, whose elements are values. Elements never change: an edit retires some and adds others.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from workbench.engine.arrays import Flags, Floats, Ints, kernel
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.vtree import Vtree

# What a node's base says about a test: which answers it allows, and which of them leave a single model.
YES, NO, BOTH, LONE_YES, LONE_NO = 1, 2, 3, 4, 8
NEVER = np.iinfo(np.int32).max

# A prime and a sub, or at a leaf −1 and a value's code.
Pair = tuple[int, int]


class Levels(NamedTuple):
    """A vtree as arrays, and the yes-or-no tests that Split can ask. A level is a vtree node.

    Tests are numbered from the leftmost leaf, so those under level n are `first_test[n]:end_test[n]`.
    A test asks whether a variable has one value. A two-valued variable needs only one.
    """

    left: Ints
    right: Ints
    parent: Ints
    depth: Ints
    # The levels under n, itself included, are `first_level[n]:end_level[n]`.
    first_level: Ints
    end_level: Ints
    # A leaf's variable, as a position in the vocabulary, or −1.
    variable: Ints
    first_test: Ints
    end_test: Ints
    test_variable: Ints
    test_code: Ints


def levels_of(vtree: Vtree, vocabulary: Vocabulary) -> Levels:
    positions = [vocabulary.positions[name] for name in vtree.variables]
    sizes = [vocabulary.sizes[position] for position in positions]
    codes = [range(size) if size > 2 else range(1, size) for size in sizes]
    counts = [len(asked) for asked in codes]
    before, spans = np.cumsum([0, *counts]), np.array(vtree.spans)
    parent, depth, variable = np.full(len(vtree), -1), np.zeros(len(vtree)), np.full(len(vtree), -1)
    variable[::2] = positions
    for level in reversed(vtree.bottom_up):
        for child in vtree.children(level):
            parent[child], depth[child] = level, depth[level] + 1
    fields = (
        *(vtree.left, vtree.right, parent, depth, 2 * spans[:, 0], 2 * spans[:, 1] - 1, variable),
        *(before[spans[:, 0]], before[spans[:, 1]]),
        *(np.repeat(positions, counts), [code for asked in codes for code in asked]),
    )
    return Levels(*(np.array(field, np.int32) for field in fields))


def describe_test(levels: Levels, vocabulary: Vocabulary, test: int) -> str:
    variable = vocabulary.variables[levels.test_variable[test]]
    is_plain = len(variable.values) == 2 and not variable.pieces
    return variable.name if is_plain else variable.describe(levels.test_code[test])


class Nodes(NamedTuple):
    level: Ints
    # The first element; the others follow through `Elements.following`.
    head: Ints
    width: Ints
    single: Flags
    # What a node's base says about a test under its level is `allows[offset[node] + test]`.
    offset: Ints
    allows: Ints


class Elements(NamedTuple):
    owner: Ints
    following: Ints
    prime: Ints
    sub: Ints
    # An element exists in the versions `born <= version < died`.
    born: Ints
    died: Ints
    # The weight of the training and held-out rows that pass through it, and the number of training rows.
    flow: Floats
    held_flow: Floats
    through: Ints


def with_room(table: Any, needed: int) -> Any:
    """The same columns, lengthened if they have fewer rows than needed."""
    if needed <= len(table[0]):
        return table
    return type(table)(*(np.concatenate([a, np.zeros(needed, a.dtype)]) for a in table))


class Graph:
    def __init__(self, vtree: Vtree, vocabulary: Vocabulary) -> None:
        self.vtree, self.vocabulary = vtree, vocabulary
        self.levels = levels_of(vtree, vocabulary)
        integers, floats = np.zeros(0, np.int32), np.zeros(0)
        self.nodes = Nodes(integers, integers, integers, np.zeros(0, bool), np.zeros(0, np.int64), np.zeros(0, np.int8))
        # The tests under each level, and how much of `allows` is taken.
        self._tests, self._taken = list(map(range, self.levels.first_test, self.levels.end_test)), 0
        self.elements = Elements(integers, integers, integers, integers, integers, integers, floats, floats, integers)
        # Each node's present elements. A node that has gone has none.
        self.members: list[list[int]] = []
        self.pairs: list[Pair] = []
        self.root = -1
        self.version = 0
        # The number of elements, leaves included, which is how LearnPSDD counts.
        self.size = 0
        self._parents: list[int] = []
        self._shared: dict[tuple[int, tuple[Pair, ...]], int] = {}

    def add_node(self, level: int, pairs: Sequence[Pair], *, shared: bool = False) -> int:
        """A `shared` node stands for all shared nodes with the same elements. That suits only those with no data."""
        key = (level, tuple(pairs))
        if shared and key in self._shared and self.members[self._shared[key]]:
            return self._shared[key]
        node = len(self.members)
        self.nodes = with_room(self.nodes, node + 1)
        self.nodes.level[node], self.nodes.offset[node] = level, self._taken - self._tests[level].start
        self._taken += len(self._tests[level])
        if self._taken > len(self.nodes.allows):
            self.nodes = self.nodes._replace(allows=np.pad(self.nodes.allows, (0, self._taken)))
        self.members.append([self._add_element(node, pair) for pair in pairs])
        self._parents.append(0)
        self._link(node)
        _describe(self.levels, self.nodes, self.elements, node)
        if shared:
            self._shared[key] = node
        return node

    def allowed(self, node: int, test: int) -> int:
        """The answers that a node's base allows, or 0 if the test is not about its variables."""
        nodes = self.nodes
        return nodes.allows.item(nodes.offset[node] + test) & BOTH if test in self._tests[nodes.level[node]] else 0

    def open_tests(self, node: int) -> list[int]:
        """The tests to which a node's base allows both answers."""
        tests = self._tests[self.nodes.level[node]]
        return (tests.start + np.flatnonzero(are_open(self.levels, self.nodes, node))).tolist()

    def has_one_model(self, pairs: Sequence[Pair]) -> bool:
        prime, sub = pairs[0]
        return len(pairs) == 1 and bool(prime < 0 or (self.nodes.single[prime] and self.nodes.single[sub]))

    def insert_after(self, element: int, pair: Pair) -> int:
        """Add one of the elements that will replace this one. Together they must have its base."""
        node = int(self.elements.owner[element])
        added = self._add_element(node, pair)
        self.members[node].insert(self.members[node].index(element) + 1, added)
        return added

    def retire(self, element: int) -> None:
        """Remove an element, and whatever only it led to."""
        node = int(self.elements.owner[element])
        self.members[node].remove(element)
        self._link(node)
        pending = [element]
        while pending:
            element = pending.pop()
            self.elements.died[element] = self.version
            self.size -= 1
            for child in self.children(element):
                self._parents[child] -= 1
                if not self._parents[child]:
                    pending += self.members[child]
                    self.members[child] = []

    def children(self, element: int) -> tuple[int, ...]:
        return () if self.pairs[element][0] < 0 else self.pairs[element]

    def existing(self, version: int | None = None) -> Ints:
        """The elements of a version, deepest first, and grouped by node."""
        version = self.version if version is None else version
        # Read the length first: another thread may be adding more.
        total = len(self.pairs)
        elements = self.elements
        found = np.flatnonzero((elements.born[:total] <= version) & (version < elements.died[:total]))
        owners = elements.owner[found]
        return found[np.lexsort((owners, -self.levels.depth[self.nodes.level[owners]]))]

    def _add_element(self, node: int, pair: Pair) -> int:
        element = len(self.pairs)
        self.elements = elements = with_room(self.elements, element + 1)
        elements.owner[element], elements.born[element], elements.died[element] = node, self.version, NEVER
        elements.prime[element], elements.sub[element] = pair
        self.pairs.append(pair)
        self.size += 1
        for child in self.children(element):
            self._parents[child] += 1
        return element

    def _link(self, node: int) -> None:
        members = self.members[node]
        self.nodes.head[node], self.nodes.width[node] = members[0], len(members)
        self.elements.following[members] = [*members[1:], -1]


@kernel
def are_open(levels: Levels, nodes: Nodes, node: int) -> Flags:
    """For each test under a node's level, whether its base allows both answers."""
    level, offset = nodes.level[node], nodes.offset[node]
    return nodes.allows[offset + levels.first_test[level] : offset + levels.end_test[level]] & BOTH == BOTH


@kernel
def _describe(levels: Levels, nodes: Nodes, elements: Elements, node: int) -> None:
    level = nodes.level[node]
    single = True
    for test in range(levels.first_test[level], levels.end_test[level]):
        once, twice, lone = 0, 0, 0
        element = nodes.head[node]
        while element >= 0:
            asked, other = elements.prime[element], elements.sub[element]
            if asked < 0:
                bits = YES | LONE_YES if other == levels.test_code[test] else NO | LONE_NO
            else:
                if test >= levels.end_test[levels.left[level]]:
                    asked, other = other, asked
                bits = nodes.allows[nodes.offset[asked] + test] & (15 if nodes.single[other] else BOTH)
            twice |= once & bits
            once |= bits & BOTH
            lone |= bits & ~BOTH
            element = elements.following[element]
        nodes.allows[nodes.offset[node] + test] = once | (lone & ((once & ~twice) << 2))
        single = single and once != BOTH
    nodes.single[node] = single
