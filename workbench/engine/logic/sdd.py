"""Sentential decision diagrams as plain data, and the PSDD that is uniform over a diagram's models."""

import math
import sys
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workbench.engine.errors import LimitError, WorkbenchError, warn
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.variables import Domain
from workbench.engine.graph.vtree import Vtree
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.traversal import recurse

# The constants, wherever a node's number may stand.
TRUE, FALSE = -1, -2


class SddNode(NamedTuple):
    """At a leaf of the vtree, the codes of the values allowed. Elsewhere, pairs of a prime and a sub."""

    place: int
    codes: frozenset[int] = frozenset()
    elements: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Sdd:
    """A node's primes are exclusive. It may be trimmed: a prime or sub lies anywhere on its side of the vtree."""

    vtree: Vtree
    nodes: Sequence[SddNode]
    root: int

    def elements_at(self, node: int, place: int) -> Sequence[tuple[int, int]]:
        """The primes and subs that are not false, with the node seen from an inner vtree node at or above its own."""
        if node == TRUE:
            return [(TRUE, TRUE)]
        own = self.nodes[node].place
        if own == place:
            return [element for element in self.nodes[node].elements if FALSE not in element]
        # In-order numbering puts the left subtree before its parent.
        return [(node, TRUE) if own < place else (TRUE, node)]

    def allows(self, node: int, code: int) -> bool:
        return node == TRUE or code in self.nodes[node].codes


def over_budget(max_nodes: int) -> LimitError:
    return LimitError(
        f"Compiling this formula takes over the budget of {max_nodes:,} nodes. Use a vtree that keeps related "
        "variables close together, or a simpler formula. In compile_formula, max_nodes= raises the budget."
    )


# A node of the circuit, and its exact number of models. A node with none is not built.
_Built = tuple[int, int]


def uniform_psdd(sdd: Sdd, variables: Sequence[Domain], *, max_nodes: float = math.inf) -> WeightedGraph:
    """The smooth PSDD on the diagram's vtree in which every model is equally probable."""
    out, vtree = Assembler(variables), sdd.vtree
    too_small = False

    def by_count(options: list[_Built]) -> _Built:
        nonlocal too_small
        total = sum(count for _, count in options)
        if not total:
            return -1, 0
        shares = [count / total for _, count in options]
        too_small |= min(shares) < sys.float_info.min
        return out.sum([node for node, _ in options], [max(share, sys.float_info.min) for share in shares]), total

    def build(call: tuple[int, int]) -> Generator[tuple[int, int], _Built, _Built]:
        node, place = call
        if vtree.is_leaf(place):
            variable = out.vocabulary.position(vtree.variables[place // 2])
            codes = [code for code in range(out.vocabulary.sizes[variable]) if sdd.allows(node, code)]
            options = [(out.indicator(variable, code), 1) for code in codes]
            return options[0] if len(options) == 1 else by_count(options)
        options = []
        for prime, sub in sdd.elements_at(node, place):
            left, left_count = yield prime, vtree.left[place]
            right, right_count = yield sub, vtree.right[place]
            if left_count and right_count:
                options.append((out.product([left, right]), left_count * right_count))
        if len(out) > max_nodes:
            raise over_budget(int(max_nodes))
        return by_count(options)

    root, models = (-1, 0) if sdd.root == FALSE else recurse(build, (sdd.root, vtree.root))
    if not models:
        raise WorkbenchError(
            "The formula is unsatisfiable: no state makes it true, so it has no distribution. "
            "Look for parts that contradict each other, and drop one."
        )
    if too_small:
        warn(
            "Some branch holds under 1e-308 of its node's models, which is less than a weight can be. "
            "Its models stay possible, but are more probable than the others."
        )
    return out.graph(root, vtree=vtree)
