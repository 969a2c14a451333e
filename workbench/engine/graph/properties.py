"""Structural properties. Each is checked when first asked for, and a failure names its node."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.engine.errors import StructureError, check_choice, listing
from workbench.engine.graph import scopes
from workbench.engine.graph.overlap import Conjunction, Overlaps
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels.structure import KIND_NAMES, PRODUCT, SUM, Structure

PROPERTIES = ("smooth", "decomposable", "deterministic", "structured", "follows_vtree", "psdd")

_NO_QUERY = "No query is exact until that is fixed."
_ALL_BUT_MPE = "Probabilities and samples stay exact; the most probable state is exact only in small circuits."
_ALL_QUERIES = "Probabilities and samples stay exact."


@dataclass(frozen=True)
class Finding:
    """Whether a property holds (None if undecided) and, if not, which node is to blame and why."""

    holds: bool | None
    node: int | None = None
    reason: str = ""
    consequence: str = ""


_HOLDS = Finding(True)


def node_name(structure: Structure, names: Mapping[int, str], node: int) -> str:
    """How messages refer to a node: `product 7`, or `sum 'A'` if it has a name."""
    return f"{KIND_NAMES[structure.kind[node]]} {repr(names[node]) if node in names else node}"


class Properties:
    """What a circuit's graph guarantees, whatever its weights. `explain(name)` says why one fails."""

    def __init__(
        self, structure: Structure, vocabulary: Vocabulary, vtree: Vtree | None, names: Mapping[int, str]
    ) -> None:
        self._structure = structure
        self._vocabulary = vocabulary
        self.given_vtree = vtree
        self._names = names

    @property
    def smooth(self) -> bool:
        """The children of every sum mention the same variables."""
        return bool(self._smooth.holds)

    @property
    def decomposable(self) -> bool:
        """The children of every product mention different variables."""
        return bool(self._decomposable.holds)

    @property
    def deterministic(self) -> bool | None:
        """No state makes two children of a sum true. A number makes true every piece that could have drawn it."""
        return self._deterministic.holds

    @property
    def structured(self) -> bool:
        """Some vtree fits the scopes of all products."""
        return bool(self._structured.holds)

    @property
    def follows_vtree(self) -> bool:
        """The circuit's own vtree fits them."""
        return bool(self._follows_vtree.holds)

    @property
    def psdd(self) -> bool | None:
        """Smooth, following its vtree, and with exclusive primes at every sum."""
        return self._psdd.holds

    def explain(self, name: str) -> Finding:
        """Whether a property such as "smooth" holds, with the reason and any node that breaks it."""
        check_choice("The property", name, PROPERTIES)
        return getattr(self, f"_{name}")

    def require(self, *names: str, purpose: str = "") -> None:
        """Raise a StructureError unless each named property is known to hold."""
        for name in names:
            finding = self.explain(name)
            if not finding.holds:
                raise StructureError(f"{finding.reason} {purpose or finding.consequence}")

    def __repr__(self) -> str:
        return f"Properties({', '.join(f'{name}={getattr(self, name)}' for name in PROPERTIES)})"

    @functools.cached_property
    def vtree(self) -> Vtree | None:
        """The vtree that was given, else one that fits, else None."""
        if self.given_vtree is not None:
            return self.given_vtree
        return self._inferred if self.decomposable and isinstance(self._inferred, Vtree) else None

    def _fails(self, node: int, complaint: str, consequence: str, holds: bool | None = False) -> Finding:
        return Finding(holds, node, f"{node_name(self._structure, self._names, node)} {complaint}.", consequence)

    def _nodes(self, kind: int) -> Iterator[tuple[int, list[int]]]:
        children = self._structure.children
        return ((node, children[node]) for node in np.flatnonzero(self._structure.kind == kind).tolist())

    def _spelt(self, mask: int) -> str:
        return listing(self._vocabulary.names(scopes.members(mask)), 6)

    @property
    def _sound(self) -> bool:
        return scopes.scopes_of(self._structure).sound

    @functools.cached_property
    def _smooth(self) -> Finding:
        if self._sound:
            return _HOLDS
        masks = scopes.scope_masks(self._structure)
        for node, children in self._nodes(SUM):
            for child in children:
                if lacking := masks[node] ^ masks[child]:
                    culprit = node_name(self._structure, self._names, child)
                    complaint = f"is not smooth: its child {culprit} does not mention {self._spelt(lacking)}"
                    return self._fails(node, complaint, f"{_NO_QUERY} Smoothing adds the missing leaves.")
        return _HOLDS

    @functools.cached_property
    def _decomposable(self) -> Finding:
        if self._sound:
            return _HOLDS
        masks = scopes.scope_masks(self._structure)
        for node, children in self._nodes(PRODUCT):
            seen = 0
            for child in children:
                if twice := seen & masks[child]:
                    complaint = f"is not decomposable: two children mention {self._spelt(twice)}"
                    return self._fails(node, complaint, f"{_NO_QUERY} Keep each variable under one child.")
                seen |= masks[child]
        return _HOLDS

    @functools.cached_property
    def _inferred(self) -> Vtree | int:
        return scopes.infer_vtree(self._structure, self._vocabulary)

    @functools.cached_property
    def _structured(self) -> Finding:
        if not self.decomposable:
            return self._decomposable
        if isinstance(self._inferred, Vtree):
            return _HOLDS
        complaint = "groups its variables across another product's grouping, so no vtree fits both"
        return self._fails(self._inferred, complaint, _ALL_QUERIES)

    @functools.cached_property
    def _follows_vtree(self) -> Finding:
        if self.vtree is None or not self.decomposable:
            return self._structured
        node = scopes.first_misfit(self._structure, self._vocabulary, self.vtree)
        if node is None:
            return _HOLDS
        masks = scopes.scope_masks(self._structure)
        split = " | ".join(self._spelt(masks[child]) for child in self._structure.children[node][:6])
        return self._fails(node, f"does not follow the vtree: no vtree node splits into {split}", _ALL_QUERIES)

    def _exclusive(self, options: Callable[[int, list[int]], list[Conjunction]], kind: str, what: str) -> Finding:
        structure, vocabulary = self._structure, self._vocabulary
        numbers = {
            v: each.pieces for v, each in enumerate(vocabulary.variables) if each.pieces and not each.pieces.disjoint
        }
        overlaps = Overlaps(structure, vocabulary.sizes, numbers)
        finding = _HOLDS
        for node, children in self._nodes(SUM):
            verdict = len(children) == 1 or overlaps.exclusive(options(node, children))
            if verdict is False:
                complaint = f"is not {kind}: two of its {what} can be true together"
                if numbers and Overlaps(structure, vocabulary.sizes, {}).exclusive(options(node, children)):
                    blamed = numbers.keys() & set(scopes.members(scopes.scope_masks(structure)[node]))
                    complaint += f", since pieces of {listing(vocabulary.names(sorted(blamed)), 6)} overlap"
                return self._fails(node, complaint, _ALL_BUT_MPE)
            if verdict is None and finding.holds:
                complaint = f"may not be {kind}: its {what} are too large to compare"
                finding = self._fails(node, complaint, _ALL_BUT_MPE, holds=None)
        return finding

    @functools.cached_property
    def _deterministic(self) -> Finding:
        return self._exclusive(lambda _, children: [[child] for child in children], "deterministic", "children")

    @functools.cached_property
    def _psdd(self) -> Finding:
        for needed in (self._smooth, self._follows_vtree):
            if not needed.holds:
                return needed
        structure, vtree = self._structure, self.vtree
        assert vtree is not None
        place = scopes.vtree_nodes(structure, self._vocabulary, vtree).tolist()

        def prime(node: int, element: int) -> Conjunction:
            if vtree.is_leaf(place[node]) or structure.kind[element] != PRODUCT:
                return [element]
            # In-order numbering puts the left subtree before its parent.
            return [factor for factor in structure.children[element] if place[factor] < place[node]]

        for node, children in self._nodes(SUM):
            if len(children) > 1 and any(structure.kind[child] == SUM for child in children):
                return self._fails(node, "is not a decision node: one of its children is a sum", _ALL_QUERIES)
        finding = self._exclusive(
            lambda node, elements: [prime(node, e) for e in elements], "a decision node", "primes"
        )
        return Finding(finding.holds, finding.node, finding.reason, _ALL_QUERIES if finding.reason else "")
