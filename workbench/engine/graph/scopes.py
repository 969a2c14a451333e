"""Which variables each node mentions, and whether some vtree fits them."""

from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Bits, Ints, dual_kernel
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.vtree import Shape, Vtree, chain
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, SUM, Structure


@dataclass(frozen=True)
class Scopes:
    """Each scope as its size and a 64-bit sum of random keys, which takes linear time at any width.

    Keys and sizes hold only if `sound`, which means smooth and decomposable: the children of every sum
    agree, and the root counts no variable twice.
    """

    key: Bits
    size: Ints
    variable_keys: Bits
    sound: bool


def scopes_of(structure: Structure) -> Scopes:
    def compute() -> Scopes:
        count = int(structure.variable.max()) + 1
        keys = np.random.default_rng(0).integers(0, 2**64, count, np.uint64)
        key, size, agree = _add_keys(structure.kind, structure.variable, structure.start, structure.child, keys)
        return Scopes(key, size, keys, bool(agree and size[-1] == count))

    return structure.remember("scopes", compute)


@dual_kernel
def _add_keys(kind: Ints, variable: Ints, start: Ints, child: Ints, keys: Bits) -> tuple[Bits, Ints, bool]:
    key = np.zeros(len(kind), np.uint64)
    size = np.zeros(len(kind), np.int64)
    agree = True
    for node in range(len(kind)):
        if kind[node] == INDICATOR:
            key[node], size[node] = keys[variable[node]], 1
        for edge in range(start[node], start[node + 1]):
            below = child[edge]
            if kind[node] == PRODUCT or edge == start[node]:
                key[node] += key[below]
                size[node] = min(size[node] + size[below], len(keys) + 1)
            elif key[below] != key[node]:
                agree = False
    return key, size, agree


def scope_masks(structure: Structure) -> list[int]:
    """Each scope with bit v set for variable v. This holds for any circuit."""

    def compute() -> list[int]:
        masks: list[int] = []
        for variable, children in zip(structure.variable.tolist(), structure.children, strict=True):
            mask = 0 if children else 1 << variable
            for child in children:
                mask |= masks[child]
            masks.append(mask)
        return masks

    return structure.remember("scope masks", compute)


def members(mask: int) -> list[int]:
    return [position for position, bit in enumerate(reversed(f"{mask:b}")) if bit == "1"]


def vtree_nodes(structure: Structure, vocabulary: Vocabulary, vtree: Vtree) -> Ints:
    """For each node of a sound circuit, the vtree node with the same variables, or −1."""
    scopes = scopes_of(structure)
    leaf_keys = scopes.variable_keys[[vocabulary.positions[name] for name in vtree.variables]]
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(leaf_keys, dtype=np.uint64)])
    spans = np.array(vtree.spans)
    keys = running[spans[:, 1]] - running[spans[:, 0]]
    order = np.argsort(keys)
    nearest = order[np.searchsorted(keys[order], scopes.key).clip(max=len(keys) - 1)]
    return np.where(keys[nearest] == scopes.key, nearest, -1)


def infer_vtree(structure: Structure, vocabulary: Vocabulary) -> Vtree | int:
    """A vtree that a decomposable circuit follows, or else a product that stands in the way."""
    if scopes_of(structure).sound:
        return _join_nested_scopes(structure, vocabulary)
    return _separate_top_down(structure, vocabulary)


def _join_nested_scopes(structure: Structure, vocabulary: Vocabulary) -> Vtree | int:
    """Smallest scope first, join the trees that each covers. Scopes that cross cover too much."""
    scopes = scopes_of(structure)
    candidates = np.flatnonzero(structure.kind != SUM)
    firsts = candidates[np.unique(scopes.key[candidates], return_index=True)[1]]
    joined_to: dict[int, int] = {}
    trees: dict[int, tuple[Shape, int]] = {}

    def top(key: int) -> int:
        path = []
        while key in joined_to:
            path.append(key)
            key = joined_to[key]
        joined_to.update(dict.fromkeys(path, key))
        return key

    for node in firsts[np.argsort(scopes.size[firsts], kind="stable")].tolist():
        key, size = int(scopes.key[node]), int(scopes.size[node])
        if structure.kind[node] == INDICATOR:
            trees[key] = (vocabulary.variables[structure.variable[node]].name, 1)
            continue
        children = structure.child[structure.start[node] : structure.start[node + 1]]
        tops = list(dict.fromkeys(top(child_key) for child_key in scopes.key[children].tolist()))
        if sum(trees[part][1] for part in tops) != size:
            return node
        trees[key] = (chain([trees[part][0] for part in tops]), size)
        joined_to.update(dict.fromkeys(tops, key))
    return Vtree((trees[int(scopes.key[-1])][0],))


def _separate_top_down(structure: Structure, vocabulary: Vocabulary) -> Vtree | int:
    """Without smoothness scopes need not nest, so split the variables wherever no product's child is cut."""
    masks = scope_masks(structure)
    products = {
        tuple(masks[child] for child in structure.children[node]): node
        for node in np.flatnonzero(structure.kind == PRODUCT).tolist()
    }
    pending, splits = [masks[-1]], {}
    for scope in pending:
        inside = {key: [part for part in key if part & ~scope == 0] for key in products}
        groups = [1 << variable for variable in members(scope)]
        for key, parts in inside.items():
            for part in parts if len(parts) > 1 else ():
                groups = [sum(g for g in groups if g & part), *(g for g in groups if not g & part)]
                if len(groups) == 1:
                    return products[key]
        splits[scope] = sorted(groups, key=lambda group: group & -group)
        pending.extend(group for group in groups if group.bit_count() > 1)
    shapes: dict[int, Shape] = {1 << position: name for name, position in vocabulary.positions.items()}
    for scope in reversed(pending):
        shapes[scope] = chain([shapes[group] for group in splits[scope]])
    return Vtree((shapes[masks[-1]],))


def first_misfit(structure: Structure, vocabulary: Vocabulary, vtree: Vtree) -> int | None:
    """The first product whose children do not lie under separate nodes of the vtree."""
    if scopes_of(structure).sound:
        misfits = np.flatnonzero(vtree_nodes(structure, vocabulary, vtree) < 0)
        return int(misfits[0]) if len(misfits) else None
    masks = scope_masks(structure)
    covers = [sum(1 << vocabulary.positions[name] for name in vtree.variables_under(n)) for n in vtree.bottom_up]
    for node in np.flatnonzero(structure.kind == PRODUCT).tolist():
        seen = 0
        for child in structure.children[node]:
            smallest_cover = next(cover for cover in covers if masks[child] & ~cover == 0)
            if seen & smallest_cover:
                return node
            seen |= smallest_cover
    return None
