"""Making a drawing smooth with uniform leaves."""

import functools
import operator
from dataclasses import replace

from workbench.drafts.draft import Draft, Node
from workbench.drafts.editing import uniform_leaf
from workbench.engine.graph.scopes import members
from workbench.engine.graph.vtree import Vtree


def smoothed(draft: Draft, vtree: Vtree | None) -> Draft:
    """Each child of a sum is multiplied by a uniform leaf for every variable that only its siblings mention.

    If the drawing follows the vtree, each node is filled out to a whole node of the vtree, so that it still does.
    """
    scopes = (vtree and _covers(draft, vtree)) or draft.scopes
    nodes, fresh = dict(draft.nodes), max(draft.nodes, default=-1) + 1

    def added(more: dict[int, Node]) -> int:
        nonlocal fresh
        nodes.update(more)
        fresh += len(more)
        return min(more)

    def padded(factors: tuple[int, ...], scope: int) -> tuple[int, ...]:
        lacking = scope & ~functools.reduce(operator.or_, map(scopes.__getitem__, factors), 0)
        return (*factors, *(added(uniform_leaf(draft.variables[at], fresh)) for at in members(lacking)))

    def branch(child: int, scope: int) -> int:
        factors = padded((child,), scope)
        return child if len(factors) == 1 else added({fresh: Node("product", factors)})

    for key, node in draft.nodes.items():
        if node.kind == "sum":
            nodes[key] = replace(node, children=tuple(branch(child, scopes[key]) for child in node.children))
        elif node.kind == "product":
            nodes[key] = replace(node, children=padded(node.children, scopes[key]))
    return replace(draft, nodes=nodes)


def _covers(draft: Draft, vtree: Vtree) -> dict[int, int] | None:
    """For each node, the drawn variables under the lowest vtree node that has its own. None if a product misfits."""
    if not draft.used <= set(vtree.variables):
        return None
    bits = {name: 1 << draft.vocabulary.position(name) for name in draft.used}
    under = [0, *(sum(bits.get(name, 0) for name in vtree.variables_under(node)) for node in vtree.bottom_up)]
    lowest = {scope: next(cover for cover in under if not scope & ~cover) for scope in set(draft.scopes.values())}
    covers = {key: lowest[scope] for key, scope in draft.scopes.items()}
    for node in draft.nodes.values():
        parts = [covers[child] for child in node.children]
        if node.kind == "product" and sum(parts) != functools.reduce(operator.or_, parts, 0):
            return None
    return covers
