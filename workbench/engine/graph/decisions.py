"""A structured circuit in the form that PSDDs are written in: a node per vtree level, holding primes and subs."""

from collections.abc import Generator
from typing import NamedTuple

from workbench.engine.graph.scopes import vtree_nodes
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels.structure import SUM, check_edge_count
from workbench.engine.traversal import recurse

# Some nodes of the circuit to multiply, and the vtree node that they cover together.
_Factors = tuple[tuple[int, ...], int]


class Decision(NamedTuple):
    level: int
    # Earlier decisions as prime and sub or, at a leaf of the vtree, −1 and a value's code.
    pairs: list[tuple[int, int]]
    weights: list[float]
    # The product or indicator that each pair came from, or −1 if it is only part of one.
    sources: list[int]


class Decisions:
    """Nested sums become one node, and wide products are paired. The circuit is smooth and follows its vtree."""

    def __init__(self, graph: WeightedGraph) -> None:
        assert graph.vtree is not None
        self._graph, self._vtree, self._edges = graph, graph.vtree, 0
        self._place = vtree_nodes(graph.structure, graph.vocabulary, graph.vtree).tolist()
        self._made: dict[_Factors, int] = {}
        # Children come first, so the root is last.
        self.nodes: list[Decision] = []
        recurse(self._node, ((graph.structure.root,), graph.vtree.root), self._made)

    def node_of(self, node: int) -> int | None:
        """The decision for a node of the circuit that is the root or a factor."""
        return self._made.get(((node,), self._place[node]))

    def _node(self, call: _Factors) -> Generator[_Factors, int, int]:
        (factors, level), structure, vtree = call, self._graph.structure, self._vtree
        terms = self._terms(factors[0]) if len(factors) == 1 else {-1: 1.0}
        pairs = []
        for term in terms:
            if vtree.is_leaf(level):
                pairs.append((-1, int(structure.code[term])))
                continue
            # In-order numbering puts the left subtree before its parent.
            parts = sorted(factors if term < 0 else structure.children[term], key=self._place.__getitem__)
            middle = sum(self._place[part] < level for part in parts)
            prime = yield tuple(parts[:middle]), vtree.left[level]
            pairs.append((prime, (yield tuple(parts[middle:]), vtree.right[level])))
        self._edges += len(pairs)
        check_edge_count(self._edges)
        self.nodes.append(Decision(level, pairs, list(terms.values()), list(terms)))
        return len(self.nodes) - 1

    def _terms(self, top: int) -> dict[int, float]:
        """Parents are opened before their children, so a sum that is reached in many ways is opened once."""
        structure = self._graph.structure
        terms: dict[int, float] = {}
        pending: dict[int, float] = {}

        def reach(node: int, weight: float) -> None:
            into = pending if structure.kind[node] == SUM or len(structure.children[node]) == 1 else terms
            into[node] = into.get(node, 0.0) + weight

        reach(top, 1.0)
        while pending:
            weight = pending.pop(node := max(pending))
            owned = structure.parameters(node)
            shares = self._graph.weights[owned.start : owned.stop].tolist() or [1.0]
            for child, share in zip(structure.children[node], shares, strict=True):
                reach(child, weight * share)
        return terms
