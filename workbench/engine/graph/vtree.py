"""Vtrees: full binary trees with one variable at each leaf."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from workbench.engine.errors import WorkbenchError, listing, repeats, shorten
from workbench.engine.graph.variables import within_limit
from workbench.engine.language.syntax import located_error, quote
from workbench.engine.traversal import fold

# A variable's name, or a pair of such shapes.
Shape = Any

_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s(),"']+|\S""", re.DOTALL)


class Vtree:
    """A vtree, from nested pairs such as `("C", ("A", "B"))` or from the text `"(C, (A, B))"`.

    Nodes are numbered in order from 0, so leaf k of `variables` is node 2k. `left[n]` and `right[n]` are
    node n's children, or −1 at a leaf.
    """

    def __init__(self, shape: Shape) -> None:
        if isinstance(shape, Vtree):
            shape = shape.shape()
        elif isinstance(shape, str):
            shape = _parse(shape)
        names: list[str] = []
        links: dict[int, tuple[int, int]] = {}

        def number(part: Shape, below: list[tuple[int, int]]) -> tuple[int, int]:
            """The part's node and its last leaf's node."""
            if not below:
                names.append(str(part))
                return 2 * len(names) - 2, 2 * len(names) - 2
            if len(below) == 1:
                return below[0]
            (left, left_end), (right, right_end) = below
            links[left_end + 1] = (left, right)
            return left_end + 1, right_end

        self.root: int = fold(shape, _parts, number)[0]
        self.variables = tuple(names)
        if repeated := repeats(names):
            raise WorkbenchError(f"The vtree has {listing(repeated)} at more than one leaf. Keep one of each.")
        self.left = tuple(links.get(node, (-1, -1))[0] for node in range(len(self)))
        self.right = tuple(links.get(node, (-1, -1))[1] for node in range(len(self)))
        self.bottom_up = (*range(0, len(self), 2), *links)

    @staticmethod
    def right_linear(variables: Iterable[object]) -> Vtree:
        """The vtree `(A, (B, C))`, in which every left child is a leaf."""
        return Vtree((chain(_names(variables)),))

    @staticmethod
    def left_linear(variables: Iterable[object]) -> Vtree:
        """The vtree `((A, B), C)`, in which every right child is a leaf."""
        names: list[Shape] = _names(variables)
        return Vtree((functools.reduce(lambda left, right: (left, right), names),))

    @staticmethod
    def balanced(variables: Iterable[object]) -> Vtree:
        """The vtree that halves the variables at every node."""
        return Vtree((halve(_names(variables)),))

    def __len__(self) -> int:
        return 2 * len(self.variables) - 1

    def is_leaf(self, node: int) -> bool:
        """Nodes are numbered from left to right, so the leaves are the even ones."""
        return node % 2 == 0

    def children(self, node: int) -> tuple[int, ...]:
        """The left and the right child, or nothing for a leaf."""
        return () if self.is_leaf(node) else (self.left[node], self.right[node])

    @functools.cached_property
    def spans(self) -> list[tuple[int, int]]:
        """For each node, the slice of `variables` that lies under it."""
        spans = [(node // 2, node // 2 + 1) for node in range(len(self))]
        for node in self.bottom_up[len(self.variables) :]:
            spans[node] = (spans[self.left[node]][0], spans[self.right[node]][1])
        return spans

    def depths(self) -> list[int]:
        """How many edges lie between each node and the root."""
        depths = [0] * len(self)
        for node in reversed(self.bottom_up):
            for child in self.children(node):
                depths[child] = depths[node] + 1
        return depths

    def variables_under(self, node: int) -> tuple[str, ...]:
        """The variables at or below a node, from left to right."""
        return self.variables[slice(*self.spans[node])]

    def shape(self, node: int | None = None) -> Shape:
        """The tree under a node, by default the root, as nested pairs of names."""
        return self._shape_with(self.variables, self.root if node is None else node)

    def renamed(self, names: Mapping[str, str]) -> Vtree:
        """A copy with new names for the variables in `names`."""
        return Vtree((self._shape_with([names.get(name, name) for name in self.variables], self.root),))

    def _shape_with(self, leaves: Sequence[str], top: int) -> Shape:
        def pair(node: int, below: list[Shape]) -> Shape:
            return tuple(below) if below else leaves[node // 2]

        return fold(top, self.children, pair)

    def __str__(self) -> str:
        opening = Counter(self.spans[node][0] for node in range(1, len(self), 2))
        closing = Counter(self.spans[node][1] - 1 for node in range(1, len(self), 2))
        return ", ".join("(" * opening[k] + quote(name) + ")" * closing[k] for k, name in enumerate(self.variables))

    def __repr__(self) -> str:
        return f"Vtree({shorten(str(self), 400)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vtree) and (self.variables, self.left) == (other.variables, other.left)

    def __hash__(self) -> int:
        return hash((self.variables, self.left))


def chain(shapes: Sequence[Shape]) -> Shape:
    """`(a, (b, (c, ...)))`."""
    return functools.reduce(lambda right, left: (left, right), reversed(shapes))


def halve(shapes: Sequence[Shape], join: Callable[[Shape, Shape], Shape] = lambda left, right: (left, right)) -> Shape:
    """A balanced tree. The recursion is only as deep as the logarithm of the count."""
    middle = len(shapes) // 2
    return shapes[0] if len(shapes) == 1 else join(halve(shapes[:middle], join), halve(shapes[middle:], join))


def _names(variables: Iterable[object]) -> list[str]:
    names = [str(variable) for variable in within_limit(variables)]
    if not names:
        raise WorkbenchError("A vtree needs at least one variable.")
    return names


def _parts(shape: Shape) -> Sequence[Shape]:
    if isinstance(shape, tuple | list):
        if len(shape) in (1, 2):
            return shape
        raise WorkbenchError(f"A vtree node has two children, not {len(shape)}. Nest them: (A, (B, C)).")
    if (isinstance(shape, str) and shape) or hasattr(shape, "name"):
        return ()
    raise WorkbenchError(f"A vtree's leaves are variables' names, not {shorten(repr(shape))}.")


def _parse(text: str) -> Shape:
    open_groups: list[list[Shape]] = [[]]
    wants_item = True
    for token in _TOKEN.finditer(text):
        word, group = token[0], open_groups[-1]
        if word == "(" and wants_item:
            open_groups.append([])
        elif word == "," and not wants_item and len(group) == 1:
            wants_item = True
        elif word == ")" and not wants_item and len(open_groups) > 1:
            open_groups[-2].append(tuple(open_groups.pop()))
        elif word not in "(),\"'" and wants_item:
            group.append(re.sub(r"""\\(["'\\])""", r"\1", word[1:-1]) if word[0] in "\"'" else word)
            wants_item = False
        else:
            problem = f"Unexpected {shorten(word)!r}. A vtree is nested pairs, such as (C, (A, B))."
            raise located_error(problem, text, token.start())
    if wants_item or len(open_groups) > 1:
        raise located_error("The vtree ends too soon. It is nested pairs, such as (C, (A, B)).", text, len(text))
    return tuple(open_groups[0])
