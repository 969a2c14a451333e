"""Edits to a vtree. Nodes are given by their numbers, and each edit gives a new vtree."""

from collections.abc import Mapping, Set

from workbench.engine.errors import WorkbenchError
from workbench.engine.graph.vtree import Shape, Vtree
from workbench.engine.traversal import fold


def _replaced(vtree: Vtree, changes: Mapping[int, Shape | None]) -> Shape | None:
    """The shape with other shapes at some nodes. None removes a node, and its sibling takes its parent's place."""

    def combine(node: int, below: list[Shape | None]) -> Shape | None:
        if node in changes or not below:
            return changes.get(node, vtree.variables[node // 2])
        return tuple(below) if None not in below else below[0] or below[1]

    return fold(vtree.root, lambda node: () if node in changes else vtree.children(node), combine)


def _require_apart(vtree: Vtree, one: int, other: int) -> None:
    if set(vtree.variables_under(one)) & set(vtree.variables_under(other)):
        raise WorkbenchError("A subtree cannot go inside or above itself. Drop it on a node outside it.")


def without(vtree: Vtree, names: Set[str]) -> Vtree | None:
    shape = _replaced(vtree, {2 * leaf: None for leaf, name in enumerate(vtree.variables) if name in names})
    return None if shape is None else Vtree((shape,))


def move(vtree: Vtree, node: int, target: int, *, on_left: bool) -> Vtree:
    """Cut a subtree out, and make it the sibling of what remains of `target`."""
    if set(vtree.variables_under(target)) <= set(vtree.variables_under(node)):
        _require_apart(vtree, node, target)
    stays = without(Vtree((vtree.shape(target),)), set(vtree.variables_under(node)))
    assert stays is not None
    pair = (vtree.shape(node), stays.shape())
    return Vtree((_replaced(vtree, {node: None, target: pair if on_left else pair[::-1]}),))


def exchange(vtree: Vtree, one: int, other: int) -> Vtree:
    _require_apart(vtree, one, other)
    return Vtree((_replaced(vtree, {one: vtree.shape(other), other: vtree.shape(one)}),))


def swap(vtree: Vtree, node: int) -> Vtree:
    if vtree.is_leaf(node):
        raise WorkbenchError("A leaf has no children to swap. Select a numbered node.")
    return exchange(vtree, *vtree.children(node))


def rotate(vtree: Vtree, node: int, *, to_left: bool) -> Vtree:
    """To the left, (a, (b, c)) becomes ((a, b), c)."""
    if vtree.is_leaf(node) or vtree.is_leaf(vtree.children(node)[to_left]):
        raise WorkbenchError(
            f"To rotate that way, select a node whose {'right' if to_left else 'left'} child is not a leaf."
        )
    left, right = vtree.shape(node)
    return Vtree((_replaced(vtree, {node: ((left, right[0]), right[1]) if to_left else (left[0], (left[1], right))}),))
