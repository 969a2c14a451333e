"""A circuit with the states that break a formula removed. It keeps determinism and the vtree."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.engine.arrays import Flags, Ints
from workbench.engine.errors import LimitError, WorkbenchError
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.factorisation import untied
from workbench.engine.graph.scopes import vtree_nodes
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels.plan import Plan, plan_in_terms_of
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, Structure
from workbench.engine.language.syntax import Formula, spell
from workbench.engine.logic.conditions import MAX_TRUTH_TABLE, has_truth_table, impossible, variables_of
from workbench.engine.logic.splitting import CompiledLogic, Logic, TruthTables
from workbench.engine.traversal import recurse

_MAX_VISITS = 1_500_000


@dataclass(frozen=True)
class Restriction:
    """A graph whose parameter k is the original's `source[k]`, or is 1 if that is one past the last."""

    structure: Structure
    source: Ints

    def plan(self, original: Structure, observed: Flags | None = None) -> Plan:
        """A plan in the weights of the original."""
        return plan_in_terms_of(original, self.structure, self.source, observed)


def restriction_of(graph: WeightedGraph, formula: Formula) -> Restriction | None:
    """None if the graph has no state that satisfies the formula."""
    key = ("restriction", spell(formula), graph.variables, graph.properties.given_vtree)
    return graph.structure.remember(key, lambda: [_restrictor(untied(graph), formula).run()])[0]


def restrict(graph: WeightedGraph, formula: Formula) -> WeightedGraph:
    """The circuit given the formula."""
    graph = untied(graph)
    network = graph.network and graph.network.outdated()
    # A product is split one child at a time, which would cut across the vtree if it had many.
    graph = _paired(graph, keep_terms=True)
    found = restriction_of(graph, formula)
    if found is None:
        raise impossible([formula])
    try:
        weights = np.append(graph.weights, 1.0)[found.source]
        return WeightedGraph(graph.variables, found.structure, weights, vtree=graph.vtree, network=network)
    except WorkbenchError:
        raise impossible([formula]) from None


def _paired(graph: WeightedGraph, *, keep_terms: bool = False) -> WeightedGraph:
    """The same weights, in the same order, with two children at every product, if the circuit follows a vtree.

    `keep_terms` leaves products of indicators alone, such as the rows of a full table.
    """
    structure, vtree = graph.structure, graph.vtree
    wide = (np.diff(structure.start)[structure.kind == PRODUCT] > 2).any()
    if not wide or vtree is None or not (graph.properties.smooth and graph.properties.follows_vtree):
        return graph
    place = vtree_nodes(structure, graph.vocabulary, vtree).tolist()
    parent_of = {vtree.children(node): node for node in range(1, len(vtree), 2)}
    out = Assembler(graph.variables)

    def pair_up(children: list[int], copies: list[int]) -> int:
        if keep_terms and (structure.kind[children] == INDICATOR).all():
            return out.product(copies)
        places: list[int] = []
        nodes: list[int] = []
        for at, node in sorted(zip((place[child] for child in children), copies, strict=True)):
            while places and (places[-1], at) in parent_of:
                at, node = parent_of[places.pop(), at], out.product([nodes.pop(), node])
            places.append(at)
            nodes.append(node)
        return nodes[0]

    return out.graph(out.include(graph, multiply=pair_up), vtree=vtree)


def _restrictor(graph: WeightedGraph, formula: Formula) -> "_Restrictor":
    variables = variables_of(formula, graph.vocabulary)
    if has_truth_table(variables, graph.vocabulary):
        return _Restrictor(graph, TruthTables(graph.structure, graph.vocabulary, formula))
    if not graph.properties.follows_vtree:
        if not graph.properties.structured:
            raise LimitError(
                f"This formula spans {len(variables)} variables, and the limit is {MAX_TRUTH_TABLE:,} states unless "
                f"the circuit follows a vtree. This one follows none: {graph.properties.explain('structured').reason}"
                " Use fewer variables, or a PSDD."
            )
        graph = graph.with_vtree(None)
    # Pairing keeps the order of the parameters, so the sources still refer to the original's.
    graph = _paired(graph)
    return _Restrictor(graph, CompiledLogic(graph, formula))


# A node, what must hold of it, and how many of a product's children have been dealt with.
_Call = tuple[int, Any, int]
# The node that results, or the alternatives that a product falls into. None or [] if nothing is left.
_Answer = Any


class _Restrictor:
    def __init__(self, graph: WeightedGraph, logic: Logic) -> None:
        self._structure = graph.structure
        self._kind = graph.structure.kind.tolist()
        self._logic = logic
        self._out = Assembler(graph.variables)
        self._memo: dict[_Call, _Answer] = {}

    def run(self) -> Restriction | None:
        root = recurse(self._visit, (self._structure.root, self._logic.root, -1), self._memo)
        if root is None:
            return None
        # The assembler carries the source of each parameter in place of its weight.
        structure, source, _ = self._out.finish(root)
        return Restriction(structure, source.astype(np.int64))

    def _visit(self, call: _Call) -> Generator[_Call, _Answer, _Answer]:
        """With −1 as the count, the restricted node; otherwise the alternatives for a product's last children."""
        if len(self._memo) > _MAX_VISITS:
            raise LimitError(
                f"Applying this formula to the circuit takes over the budget of {_MAX_VISITS:,} nodes. "
                "Use a simpler formula or a smaller circuit."
            )
        node, function, done = call
        structure, out = self._structure, self._out
        if done >= 0:
            return (yield from self._alternatives(node, function, done))
        if self._kind[node] == INDICATOR:
            variable, code = int(structure.variable[node]), int(structure.code[node])
            return out.indicator(variable, code) if self._logic.allows(function, code) else None
        if self._kind[node] == PRODUCT:
            return self._either((yield node, function, 0))
        children, sources = [], []
        for parameter, child in zip(structure.parameters(node), structure.children[node], strict=True):
            if self._kind[child] == PRODUCT:
                found = yield child, function, 0
            else:
                kept = yield child, function, -1
                found = [] if kept is None else [kept]
            children += found
            sources += [parameter] * len(found)
        return out.sum(children, sources) if children else None

    def _alternatives(self, node: int, function: Any, done: int) -> Generator[_Call, _Answer, list[int]]:
        children = self._logic.order(self._structure.children[node])[done:]
        if function is None or len(children) == 1:
            factors = []
            for child in children:
                factors.append((yield child, function, -1))
            return [] if None in factors else [self._out.product(factors)]
        alternatives = []
        for prime, sub in self._logic.split(function, children[0]):
            first = yield children[0], prime, -1
            rest = None if first is None else self._either((yield node, sub, done + 1))
            if rest is not None:
                alternatives.append(self._out.product([first, rest]))
        if alternatives and done == 0 and all(self._kind[child] == INDICATOR for child in children):
            # A single state stays or goes whole, so it keeps its flat form.
            return (yield from self._alternatives(node, None, 0))
        return alternatives

    def _either(self, alternatives: list[int]) -> int | None:
        if len(alternatives) > 1:
            return self._out.sum(alternatives, [self._structure.num_parameters] * len(alternatives))
        return alternatives[0] if alternatives else None
