"""Edits to a draft. Each gives a new draft, or raises and changes nothing."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import compress

from workbench.drafts.draft import Draft, Node
from workbench.engine.circuits.circuit import Variable, variables
from workbench.engine.errors import WorkbenchError, check_choice, check_number, listing
from workbench.engine.graph.vtree import Vtree
from workbench.engine.graph.vtree_edits import without


def _with(draft: Draft, changes: Mapping[int, Node]) -> Draft:
    return replace(draft, nodes={**draft.nodes, **changes})


def _fresh_key(draft: Draft) -> int:
    return max(draft.nodes, default=-1) + 1


def following(before: Draft, after: Draft) -> Draft:
    """`after` with as much of the network of `before` as its variables have a place for."""
    return replace(after, network=before.network and before.network.moved(before.vocabulary, after.vocabulary))


def declare(draft: Draft, more: Iterable[Variable]) -> Draft:
    """New variables join the vtree at its top right."""
    declared, vtree = variables([*draft.variables, *more]), draft.vtree
    for variable in declared[len(draft.variables) :]:
        vtree = vtree if vtree is None or variable.name in vtree.variables else Vtree((vtree.shape(), variable.name))
    return replace(draft, variables=declared, vtree=vtree)


def undeclare(draft: Draft, name: str) -> Draft:
    """Its indicators go too, and the sums that held nothing else."""
    draft.vocabulary.position(name)
    gone = {key for key, node in draft.nodes.items() if node.literal and node.literal[0] == name}
    sums = {key: set(node.children) for key, node in draft.nodes.items() if node.kind == "sum"}
    gone |= {key for key, children in sums.items() if children and children <= gone}
    kept = tuple(variable for variable in draft.variables if variable.name != name)
    vtree = draft.vtree and without(draft.vtree, {name})
    return following(draft, replace(_without(draft, gone), variables=kept, vtree=vtree))


def with_vtree(draft: Draft, vtree: Vtree) -> Draft:
    """Its new names are declared as Boolean. Variables that neither it nor the drawing has are dropped."""
    kept = [variable for variable in draft.variables if variable.name in {*vtree.variables, *draft.used}]
    new = [Variable(name) for name in vtree.variables if name not in draft.vocabulary.positions]
    return following(draft, replace(draft, variables=(*kept, *new), vtree=vtree))


def add(draft: Draft, kind: str, variable: str | None = None, value: object = None) -> tuple[Draft, int]:
    """A loose sum, product, indicator or uniform leaf distribution, and its key."""
    check_choice("The kind of node", kind, ("sum", "product", "indicator", "leaf"))
    key = _fresh_key(draft)
    if kind in ("sum", "product"):
        return _with(draft, {key: Node(kind)}), key
    found = draft.variables[draft.vocabulary.position(variable)]
    if kind == "indicator":
        return _with(draft, {key: Node(kind, literal=(found.name, found.values[found.code(value)]))}), key
    return _with(draft, uniform_leaf(found, key)), key


def uniform_leaf(variable: Variable, key: int) -> dict[int, Node]:
    """A sum with this key, and its indicators with the next ones."""
    values = (1, 0) if variable.is_boolean else variable.values
    indicators = {key + 1 + at: Node("indicator", literal=(variable.name, each)) for at, each in enumerate(values)}
    return {key: Node("sum", tuple(indicators), (1 / len(values),) * len(values)), **indicators}


def connect(draft: Draft, parent: int, child: int) -> Draft:
    """A sum's new child takes an equal share, and the others keep their proportions."""
    above, _ = draft.node(parent), draft.node(child)
    if above.literal:
        raise WorkbenchError(
            f"{draft.label(parent)} is an indicator, so it has no children. Drag from the parent to the child."
        )
    if parent in draft.under(child):
        reason = "it cannot be its own child" if parent == child else f"it is already below {draft.label(child)}"
        raise WorkbenchError(f"That would make a cycle through {draft.label(parent)}: {reason}.")
    if child in above.children:
        raise WorkbenchError(f"{draft.label(child)} is already a child of {draft.label(parent)}.")
    share = 1 / (len(above.children) + 1)
    weights = (*_scaled(above.weights, 1 - share), share) if above.kind == "sum" else ()
    return _with(draft, {parent: replace(above, children=(*above.children, child), weights=weights)})


def disconnect(draft: Draft, parent: int, position: int) -> Draft:
    """The child stays as a loose node, unless it is an indicator."""
    node = draft.node(parent)
    child = node.children[_checked_position(draft, parent, position)]
    draft = _with(draft, {parent: _keeping(node, [at != position for at in range(len(node.children))])})
    return _without(draft, {child}) if draft.nodes[child].literal and child in draft.tops else draft


def delete(draft: Draft, key: int, link: tuple[int, int] | None = None) -> Draft:
    """Its own indicators go with it. Other children stay as loose nodes.

    An indicator is drawn once for each parent, and only the copy at `link`, a parent and a position, goes.
    """
    if draft.node(key).literal:
        links = [(above, at) for above, p in draft.nodes.items() for at, c in enumerate(p.children) if c == key]
        if link is not None and link in links:
            return disconnect(draft, *link)
        if len(links) > 1:
            raise WorkbenchError(f"{draft.label(key)} is in {len(links)} places. Click the one to delete.")
    indicators = {child for child in draft.node(key).children if draft.nodes[child].literal}
    draft = _without(draft, {key})
    return _without(draft, indicators.intersection(draft.tops))


def duplicate(draft: Draft, key: int) -> Draft:
    """A loose copy of a node and all below it, sharing within itself as the original does."""
    draft.node(key)
    keys = {old: new for new, old in enumerate(draft.under(key), _fresh_key(draft))}
    copies = {new: replace(draft.nodes[old].renumbered(keys), name="") for old, new in keys.items()}
    return _with(draft, copies)


def rename(draft: Draft, key: int, name: str) -> Draft:
    node, name = draft.node(key), name.strip()
    if name and name != node.name and any(other.name == name for other in draft.nodes.values()):
        raise WorkbenchError(f"Another node is called {name!r}. Choose a different name.")
    return _with(draft, {key: replace(node, name=name)})


def set_weight(draft: Draft, parent: int, position: int, weight: float, *, balance: bool) -> Draft:
    """With `balance` the later weights take up the difference, so typing from left to right keeps what was typed."""
    node, weight = draft.node(parent), check_number("A weight", weight)
    if node.kind != "sum":
        raise WorkbenchError(f"{draft.label(parent)} has no weights. Only a sum does.")
    earlier, later = node.weights[: _checked_position(draft, parent, position)], node.weights[position + 1 :]
    if balance and (weight > 1 or (weight != 1 and len(node.weights) == 1)):
        raise WorkbenchError(
            f"A weight of {weight:g} keeps this sum from adding up to 1. Turn normalising off to use it."
        )
    room = 1 - weight - math.fsum(earlier)
    if balance and later and room > -1e-12:
        later = _scaled(later, max(room, 0))
    elif balance and (later or abs(room) > 1e-12):
        others = _scaled(earlier + later, 1 - weight)
        earlier, later = others[:position], others[position:]
    return _with(draft, {parent: replace(node, weights=(*earlier, weight, *later))})


def normalise(draft: Draft, key: int) -> Draft:
    return _with(draft, {key: replace(draft.node(key), weights=_scaled(draft.node(key).weights, 1))})


def _scaled(weights: tuple[float, ...], total: float) -> tuple[float, ...]:
    """Rounded to 15 figures, so that 1 − 0.9 is 0.1."""
    present = math.fsum(weights)
    return tuple(float(f"{total * (weight / present if present else 1 / len(weights)):.15g}") for weight in weights)


def _checked_position(draft: Draft, parent: int, position: int) -> int:
    if position not in range(count := len(draft.node(parent).children)):
        raise WorkbenchError(f"{draft.label(parent)} has only the children {listing(range(count))}.")
    return position


def _keeping(node: Node, kept: list[bool]) -> Node:
    if all(kept):
        return node
    children, weights = tuple(compress(node.children, kept)), tuple(compress(node.weights, kept))
    return replace(node, children=children, weights=_scaled(weights, 1))


def _without(draft: Draft, gone: set[int]) -> Draft:
    kept = ((key, node) for key, node in draft.nodes.items() if key not in gone)
    return replace(draft, nodes={key: _keeping(node, [c not in gone for c in node.children]) for key, node in kept})
