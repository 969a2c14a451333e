"""The Shannon expansion Σ_s q(s) · P(others | s), with the states s of a few variables at the root."""

import functools
import math
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.factorisation import untied
from workbench.engine.graph.scopes import scope_masks
from workbench.engine.graph.vtree import Vtree, chain
from workbench.engine.graph.vtree_edits import without
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels.structure import INDICATOR, PRODUCT
from workbench.engine.traversal import recurse

# Stands in for a zero weight, so that a state which the graph allows always has a conditional distribution.
_TINY = 1e-30
_FEW_BRANCHES = 32

# The values allowed for each of the top variables that a node mentions.
_Allowed = tuple[tuple[int, frozenset[int]], ...]
_Call = tuple[int, _Allowed]
# The conditional's node (None if no variable is left), and the log-probability of the condition.
_Conditional = tuple[int | None, float]


def shannon_expansion(
    graph: WeightedGraph,
    variables: Sequence[int],
    states: Codes,
    pools: Mapping[tuple[int, int], frozenset[int]],
    leaves: Mapping[int, Floats] | None = None,
) -> tuple[WeightedGraph, Floats]:
    """The rewritten circuit, whose last weights are q, and q's present value.

    `pools` gives, for a variable and a code, the codes that the conditional does not tell from it. With none, the
    distribution is unchanged. Each variable in `leaves` is summed out, and gets a row of its table in each state.
    """
    conditioner = _Conditioner(graph := untied(graph))
    out, elements, log_masses = conditioner.out, [], []
    leaves = leaves or {}
    summed = tuple((variable, frozenset(range(table.shape[1]))) for variable, table in leaves.items())
    for row, state in enumerate(states.tolist()):
        allowed = tuple(
            (variable, pools.get((variable, code), frozenset([code])))
            for variable, code in zip(variables, state, strict=True)
        )
        others, log_mass = recurse(conditioner.visit, (graph.structure.root, allowed + summed), conditioner.memo)
        prime = out.product([out.indicator(variable, code) for variable, code in zip(variables, state, strict=True)])
        fresh = [out.leaf(variable, table[row].tolist()) for variable, table in leaves.items()]
        elements.append(out.product([prime, *fresh] if others is None else [prime, *fresh, others]))
        log_masses.append(log_mass - sum(math.log(len(values)) for _, values in allowed))
    masses = np.exp(np.array(log_masses) - max(log_masses))
    masses /= masses.sum()
    vtree = None if leaves else _vtree_with_top(graph, graph.vocabulary.names(variables))
    network = graph.network and graph.network.outdated()
    return out.graph(out.sum(elements, masses), vtree=vtree).with_network(network), masses


def _vtree_with_top(graph: WeightedGraph, top: list[str]) -> Vtree | None:
    vtree = graph.vtree
    if vtree is None or not graph.properties.follows_vtree:
        return None
    others = without(vtree, set(top))
    return Vtree((chain(top),) if others is None else (chain(top), others.shape()))


class _Conditioner:
    def __init__(self, graph: WeightedGraph) -> None:
        self.out = Assembler(graph.variables)
        self.memo: dict[_Call, _Conditional] = {}
        self._structure = graph.structure
        self._kind = graph.structure.kind.tolist()
        self._first = graph.structure.first_parameter.tolist()
        self._masks = scope_masks(graph.structure)
        self._log_weights = np.log(np.maximum(graph.weights, _TINY)).tolist()
        self._products: dict[tuple[int, ...], int] = {}
        self._fixed: dict[int, Mapping[int, Codes]] = {}

    def visit(self, call: _Call) -> Generator[_Call, _Conditional, _Conditional]:
        node, allowed = call
        if self._kind[node] == INDICATOR:
            variable, code = int(self._structure.variable[node]), int(self._structure.code[node])
            if not allowed:
                return self.out.indicator(variable, code), 0.0
            return None, 0.0 if code in allowed[0][1] else -math.inf
        below, children = [], self._structure.children[node]
        places = range(len(children)) if self._kind[node] == PRODUCT else self._open_branches(node, allowed)
        for child in map(children.__getitem__, places):
            mask = self._masks[child]
            below.append((yield child, tuple(item for item in allowed if mask >> item[0] & 1)))
            if self._kind[node] == PRODUCT and below[-1][1] == -math.inf:
                return None, -math.inf
        return self._product(below) if self._kind[node] == PRODUCT else self._sum(node, places, below)

    def _open_branches(self, node: int, allowed: _Allowed) -> Sequence[int]:
        """Those that no indicator of their own rules out. Visiting all of a table's, for each state, is quadratic."""
        count = len(self._structure.children[node])
        if count <= _FEW_BRANCHES:
            return range(count)
        if node not in self._fixed:
            self._fixed[node] = self._fixed_codes(node)
        places = np.arange(count)
        for variable, codes in allowed:
            fixed = self._fixed[node][variable][places]
            places = places[functools.reduce(np.logical_or, (fixed == code for code in (MISSING, *codes)))]
        return list(places.tolist())

    def _fixed_codes(self, node: int) -> Mapping[int, Codes]:
        """For each variable, the value that each branch gives it through products alone."""
        children, structure = self._structure.children, self._structure
        fixed: defaultdict[int, Codes] = defaultdict(lambda: np.full(len(children[node]), MISSING, np.int16))
        for place, branch in enumerate(children[node]):
            waiting = [branch]
            while waiting:
                if self._kind[below := waiting.pop()] == PRODUCT:
                    waiting += children[below]
                elif self._kind[below] == INDICATOR:
                    fixed[int(structure.variable[below])][place] = structure.code[below]
        return fixed

    def _product(self, below: list[_Conditional]) -> _Conditional:
        factors = tuple(factor for factor, _ in below if factor is not None)
        if factors and factors not in self._products:
            self._products[factors] = self.out.product(factors)
        return self._products.get(factors), sum(log_mass for _, log_mass in below)

    def _sum(self, node: int, places: Sequence[int], below: list[_Conditional]) -> _Conditional:
        terms = [
            (child, self._log_weights[self._first[node] + place] + log_mass)
            for place, (child, log_mass) in zip(places, below, strict=True)
            if log_mass > -math.inf
        ]
        if not terms:
            return None, -math.inf
        largest = max(term for _, term in terms)
        shares: dict[int | None, float] = {}
        for child, term in terms:
            shares[child] = shares.get(child, 0.0) + math.exp(term - largest)
        total = math.fsum(shares.values())
        children = [child for child in shares if child is not None]
        if len(shares) == 1:
            return next(iter(shares)), largest + math.log(total)
        return self.out.sum(children, [share / total for share in shares.values()]), largest + math.log(total)
