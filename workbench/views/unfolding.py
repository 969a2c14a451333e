"""Which part of a circuit or of a draft to show."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from workbench.drafts.draft import Draft, Node
from workbench.engine.arrays import Floats, Ints
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.graph.scopes import scopes_of, vtree_nodes
from workbench.engine.graph.variables import Domain, Vocabulary
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, SUM, Structure
from workbench.views.densities import density_of
from workbench.views.graph import Density

# What stays legible on the workbench's canvas: a whole circuit, or else the top of one.
_WHOLE_SHAPES, _FIRST_SHAPES, _FIRST_ENDS, _FIRST_DEPTH = 48, 34, 13, 6
_TABLE_ROWS, _FIRST_CHILDREN = 24, 5
# A numeric leaf with more pieces is only a picture until it is opened: at first, and where all that fits is wanted.
_FIRST_PIECES, _FILLED_PIECES = 3, 12
_MOST_MERGED, _MOST_MERGED_IN_TABLE = 8, 32


@dataclass(frozen=True)
class Sketch:
    """What a drawing needs of a circuit or of a draft."""

    structure: Structure
    weights: Floats
    vocabulary: Vocabulary
    names: Mapping[int, str]
    # What each node is called outside: its own number, or its key in a draft.
    keys: Sequence[int]
    # Each node's vtree node, or −1.
    homes: Ints | None = None
    symbols: Callable[[], Sequence[str]] = tuple
    # A draft's loose nodes hang from a root that is not shown.
    hides_root: bool = False

    def leaf_variable(self, node: int) -> Domain | None:
        """Its variable if it is a numeric leaf: a sum of that variable's indicators, or a Gaussian's indicator."""
        structure, below = self.structure, self._indicators(node)
        if not (self._has_numbers and len(below)) or (self.hides_root and node == structure.root):
            return None
        if structure.kind[below].any() or np.ptp(structure.variable[below]):
            return None
        variable = self.vocabulary.variables[structure.variable[below[0]]]
        if variable.pieces and (structure.kind[node] == SUM or variable.pieces[structure.code[node]].kind == "normal"):
            return variable
        return None

    def density(self, node: int) -> Density | None:
        if (variable := self.leaf_variable(node)) is None or variable.pieces is None:
            return None
        weights = self.weights[self.structure.parameters(node)] if self.structure.kind[node] == SUM else np.ones(1)
        return density_of(variable.pieces, self.structure.code[self._indicators(node)], weights)

    def _indicators(self, node: int) -> Ints:
        start = self.structure.start
        return (
            self.structure.child[start[node] : start[node + 1]]
            if self.structure.kind[node] == SUM
            else np.array([node])
        )

    @functools.cached_property
    def _has_numbers(self) -> bool:
        return any(variable.pieces for variable in self.vocabulary.variables)

    @staticmethod
    def of(subject: Circuit | Draft) -> "Sketch":
        if isinstance(subject, Draft):
            tops = sorted(subject.tops)
            root = max(subject.nodes, default=0) + 1
            order = [*subject.under(*tops), root]
            whole = replace(subject, nodes={**subject.nodes, root: Node("sum", tuple(tops), (1.0,) * len(tops))})
            structure, weights, named = whole.flattened(order, subject.vocabulary)
            return Sketch(structure, weights, subject.vocabulary, named, order, hides_root=True)
        structure, vocabulary = subject.structure, subject.vocabulary
        vtree = subject.vtree if scopes_of(structure).sound else None
        homes = vtree_nodes(structure, vocabulary, vtree) if vtree else None
        names, keys = subject.names, range(len(structure))
        return Sketch(structure, subject.weights, vocabulary, names, keys, homes, lambda: subject.weight_symbols)


class Unfolding:
    """The open nodes, each with the edges shown below it, and the count of shapes that they take."""

    def __init__(self, sketch: Sketch, most_pieces: int = _FIRST_PIECES) -> None:
        self._leaf_variable, self._most_pieces = sketch.leaf_variable, most_pieces
        self._structure, self._weights = sketch.structure, sketch.weights
        self._hides_root = sketch.hides_root
        self.edges: dict[int, list[int]] = {}
        self.depths = {self._structure.root: 0}
        self.shapes = 1

    def all_edges(self, node: int) -> range:
        return range(self._structure.start[node], self._structure.start[node + 1])

    def below(self, node: int) -> list[int]:
        edges = self.all_edges(node)
        return self._structure.child[edges.start : edges.stop].tolist()

    def is_merged(self, node: int) -> bool:
        """Whether it is a product of indicators drawn as one box. A PSDD's pairs keep their two edges."""
        kind, count = self._structure.kind, len(self.all_edges(node))
        root_edges = len(self.all_edges(self._structure.root))
        in_table = self._structure.num_parameters == root_edges > 4 and not self._hides_root
        fewest, most = (2, _MOST_MERGED_IN_TABLE) if in_table else (3, _MOST_MERGED)
        is_plain = kind[node] == PRODUCT and fewest <= count <= most and not kind[self.below(node)].any()
        return is_plain and not any(map(self._leaf_variable, self.below(node)))

    def is_folded(self, node: int) -> bool:
        """Whether it is a numeric leaf that opens only when asked to."""
        return len(self.all_edges(node)) > self._most_pieces and self._leaf_variable(node) is not None

    def is_end(self, node: int) -> bool:
        return self._structure.kind[node] == INDICATOR or self.is_merged(node)

    def is_table(self) -> bool:
        root = self._structure.root
        is_sum = self._structure.kind[root] == SUM and not self.is_folded(root)
        return is_sum and all(map(self.is_end, self.below(root)[:_TABLE_ROWS]))

    def chosen_edges(self, node: int, most: int) -> list[int]:
        """All of them, or else the heaviest, leaving room for a note of the rest."""
        edges = self.all_edges(node)
        if len(edges) <= most:
            return list(edges)
        if self._structure.kind[node] != SUM:
            return list(edges[: most - 1])
        owned = self._structure.parameters(node)
        heaviest = np.argsort(-self._weights[owned.start : owned.stop], kind="stable")[: most - 1]
        return (edges.start + np.sort(heaviest)).tolist()

    def open(self, node: int, most_children: int, most_shapes: int) -> bool:
        """Show a node's children, and theirs if they are a sum's small products, unless that is too much."""
        if self.is_end(node) or most_children < min(2, len(self.all_edges(node))):
            return False
        kind, child = self._structure.kind, self._structure.child
        added = {node: self.chosen_edges(node, most_children)}
        for element in child[added[node]].tolist() if kind[node] == SUM else ():
            if kind[element] == PRODUCT and len(self.all_edges(element)) <= 3 and not self.is_end(element):
                added[element] = list(self.all_edges(element))
        shapes, arriving = self.shapes, set()
        for parent, shown in added.items():
            shapes += self._own_shapes(parent, shown) - self._own_shapes(parent, self.edges.get(parent))
            arriving |= {each for each in child[shown].tolist() if kind[each] != INDICATOR and each not in self.depths}
        if shapes + len(arriving) > most_shapes:
            return False
        self.edges |= added
        self.shapes = shapes + len(arriving)
        for parent, shown in added.items():
            for below in child[shown].tolist():
                self.depths[below] = max(self.depths.get(below, 0), self.depths[parent] + 1)
        return True

    def _own_shapes(self, parent: int, shown: list[int] | None) -> int:
        """Its copies of indicators, and its note of other children."""
        if shown is None:
            return 0
        kinds = self._structure.kind[self._structure.child[shown]].tolist()
        return kinds.count(INDICATOR) + (len(shown) < len(self.all_edges(parent)))

    def open_within(self, node: int, most_shapes: int) -> None:
        """Show as many of a node's children as fit."""
        most = min(len(self.all_edges(node)), most_shapes)
        if not most:
            self.open(node, 0, most_shapes)
        while most > len(self.edges.get(node, ())) and not self.open(node, max(most, 2), most_shapes):
            most -= 1 + most // 32

    def top_down(self) -> Iterator[int]:
        """Each node on show, the highest first, including those that opening one reveals on the way."""
        visited: set[int] = set()
        while waiting := [node for node in self.depths if node not in visited]:
            visited.add(highest := min(waiting, key=self.depths.__getitem__))
            yield highest

    def ends(self) -> int:
        """How many shapes have nothing below them, which is what makes a drawing wide."""
        return self.shapes - len(self.edges)

    def is_complete(self) -> bool:
        return all(
            self.is_end(node) or self.is_folded(node) or len(self.edges.get(node, ())) == len(self.all_edges(node))
            for node in self.depths
        )


def unfold(sketch: Sketch, expanded: Set[int], max_nodes: int, fill: bool) -> Unfolding:
    """The first view does not depend on `expanded`, so opening a node never closes another."""
    view = Unfolding(sketch, _FILLED_PIECES if fill else _FIRST_PIECES)
    _open_all(view, lambda node: not view.is_folded(node), max_nodes if fill else min(max_nodes, _WHOLE_SHAPES))
    too_wide = len(view.edges) > 1 and sum(1 for node in view.depths if sketch.leaf_variable(node)) > _FIRST_ENDS
    if not fill and (too_wide or not view.is_complete()):
        view = _first_view(sketch, min(max_nodes, _FIRST_SHAPES))
    _open_all(view, expanded.__contains__, max_nodes)
    return view


def way_down(structure: Structure, node: int) -> frozenset[int]:
    """A node and the ancestors to open so that it shows."""
    path = [node]
    while path[-1] != structure.root:
        last_edge = np.flatnonzero(structure.child == path[-1])[-1]
        path.append(int(np.searchsorted(structure.start, last_edge, side="right")) - 1)
    return frozenset(path)


def _open_all(view: Unfolding, wanted: Callable[[int], bool], most_shapes: int) -> None:
    for node in view.top_down():
        if wanted(node):
            view.open_within(node, most_shapes)


def _first_view(sketch: Sketch, most_shapes: int) -> Unfolding:
    view, root = Unfolding(sketch), sketch.structure.root
    if view.is_table():
        view.open_within(root, min(most_shapes, 1 + _TABLE_ROWS))
        return view
    for node in view.top_down():
        ends = view.ends() + 2 * min(len(view.all_edges(node)), _FIRST_CHILDREN) - 1
        is_shut = node not in view.edges and not view.is_folded(node)
        if is_shut and view.depths[node] < _FIRST_DEPTH and ends <= _FIRST_ENDS:
            view.open(node, _FIRST_CHILDREN, most_shapes)
    return view
