"""Edits to a draft. Each gives a new draft, or raises and changes nothing."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import compress

from workbench.drafts.draft import Draft, Node, is_whole
from workbench.drafts.numbers import Call, is_gaussian
from workbench.engine.circuits.circuit import Numeric, Variable, variables
from workbench.engine.errors import WorkbenchError, check_choice, check_number, listing
from workbench.engine.graph.vtree import Vtree
from workbench.engine.graph.vtree_edits import without
from workbench.engine.tables.pieces import Piece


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
    """A loose sum, product, indicator, uniform leaf distribution or Gaussian, and its key."""
    check_choice("The kind of node", kind, ("sum", "product", "indicator", "leaf", "Gaussian"))
    key = _fresh_key(draft)
    if kind in ("sum", "product"):
        return _with(draft, {key: Node(kind)}), key
    found = draft.variable(variable)
    if kind == "indicator":
        return _with(draft, {key: Node(kind, literal=(found.name, found.values[found.code(value)]))}), key
    if kind == "leaf" and not all(map(is_gaussian, found.values)):
        return _with(draft, uniform_leaf(found, key)), key
    if found.pieces is None:
        raise WorkbenchError(f"{found.name!r} is not numeric, so it has no Gaussian.")
    return _with_piece(draft, key, found.name, _next_gaussian(found)), key


def _next_gaussian(variable: Variable) -> Piece:
    """One that it does not have yet: beside its last, or else over its intervals."""
    pieces = variable.pieces or ()
    if known := [Call.of(piece).numbers for piece in pieces if is_gaussian(piece)]:
        return Piece.normal(sum(max(known)), max(known)[1], is_whole(variable))
    ends = [end for piece in pieces for end in (piece.low, piece.high) if math.isfinite(end)] or [0]
    return Piece.normal(min(ends) / 2 + max(ends) / 2, max(ends) / 4 - min(ends) / 4 or 1, is_whole(variable))


def _with_pieces(draft: Draft, pieces: Mapping[str, Iterable[Piece]]) -> Draft:
    changed = (Numeric.of(v.name, pieces[v.name], is_whole(v)) if v.name in pieces else v for v in draft.variables)
    return following(draft, replace(draft, variables=tuple(changed))) if pieces else draft


def _with_piece(draft: Draft, key: int, name: str, piece: Piece) -> Draft:
    """The node with this key, new or not, is the indicator of a piece, which its variable may lack."""
    node = replace(draft.nodes.get(key, Node("indicator")), literal=(name, piece))
    pieces = dict.fromkeys([*(draft.variable(name).pieces or ()), piece])
    return _pruned(draft, _with_pieces(_with(draft, {key: node}), {name: pieces}))


def _pruned(before: Draft, after: Draft) -> Draft:
    """A Gaussian goes from its variable with the last node that used it."""
    literals = {node.literal for node in before.nodes.values()} - {node.literal for node in after.nodes.values()}
    gone = {literal for literal in literals if literal and is_gaussian(literal[1])}
    kept = {name: [p for p in after.variable(name).pieces or () if (name, p) not in gone] for name in dict(gone)}
    return _with_pieces(after, kept)


def gaussian_of(node: Node) -> tuple[float, ...] | None:
    """Its mean and standard deviation, then any range that it is cut to."""
    piece = node.literal and node.literal[1]
    return Call.of(piece).numbers if isinstance(piece, Piece) and piece.kind == "normal" else None


def set_gaussian(draft: Draft, key: int, mean: float, deviation: float, link: tuple[int, int] | None = None) -> Draft:
    """Equal Gaussians are one node. Unless it has a name, only the copy at `link`, a parent and a place, changes."""
    node = draft.node(key)
    if not (node.literal and (numbers := gaussian_of(node))):
        raise WorkbenchError(f"{draft.label(key)} is not a Gaussian.")
    variable = draft.variable(node.literal[0])
    Numeric(variable.name).normal(mean, deviation)  # Raises if they cannot be these.
    piece = Call("normal", (mean, deviation, *numbers[2:])).piece(is_whole(variable))
    if piece == node.literal[1]:
        return draft
    if link in (links := _links_to(draft, key)) and len(links) > 1 and not node.name:
        other, parents = _fresh_key(draft), {}
        for above in dict(links):
            children = enumerate(draft.nodes[above].children)
            moved = tuple(other if child == key and (above, at) != link else child for at, child in children)
            parents[above] = replace(draft.nodes[above], children=moved)
        draft = _with(draft, {**parents, other: node})
    return _with_piece(draft, key, variable.name, piece)


def _links_to(draft: Draft, key: int) -> list[tuple[int, int]]:
    return [(above, at) for above, node in draft.nodes.items() for at, c in enumerate(node.children) if c == key]


def uniform_leaf(variable: Variable, key: int) -> dict[int, Node]:
    """A sum with this key, and its indicators with the next ones. Gaussians count only if there is nothing else."""
    plain = [value for value in variable.values if not is_gaussian(value)]
    values = (1, 0) if variable.is_boolean else plain or variable.values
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
        links = _links_to(draft, key)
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
    nodes = {key: _keeping(node, [child not in gone for child in node.children]) for key, node in kept}
    return _pruned(draft, replace(draft, nodes=nodes))
