"""A circuit with the states that break a formula removed. It keeps determinism and the vtree."""

import math
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.engine.arrays import Flags, Ints, no_evidence
from workbench.engine.errors import LimitError
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.factorisation import untied
from workbench.engine.graph.scopes import vtree_nodes
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels.passes import conditioned_weights
from workbench.engine.kernels.plan import Plan, plan_in_terms_of
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, Structure
from workbench.engine.language.syntax import Formula, atoms, conjuncts, spell
from workbench.engine.logic.conditions import (
    MAX_TRUTH_TABLE,
    Condition,
    Seen,
    atoms_by_variable,
    cuts_of,
    impossible,
    truth_of,
    variables_of,
)
from workbench.engine.logic.cuts import Cut
from workbench.engine.logic.splitting import CompiledLogic, Logic, TruthTables
from workbench.engine.traversal import recurse

_MAX_VISITS = 1_500_000


@dataclass(frozen=True)
class Restriction:
    """A graph whose parameter k is the original's `source[k]`, or is 1 if that is one past the last.

    The codes of its indicators are those of the parts that the formula's thresholds cut the pieces into.
    """

    structure: Structure
    source: Ints

    def plan(self, original: Structure, observed: Flags | None = None) -> Plan:
        """A plan in the weights of the original."""
        return plan_in_terms_of(original, self.structure, self.source, observed)


def restriction_of(graph: WeightedGraph, formula: Formula, seen: Seen | None = None) -> Restriction | None:
    """None if the graph has no state that satisfies the formula."""
    key = ("restriction", spell(formula), graph.variables, graph.properties.given_vtree, *(seen or {}).items())
    return graph.structure.remember(key, lambda: [_restrictor(untied(graph), formula, seen).run()])[0]


def restrict(graph: WeightedGraph, formula: Formula) -> WeightedGraph:
    """The circuit given the formula. A piece with a threshold inside it becomes two."""
    if (found := absorb(graph, Condition(formulas=(formula,)))) is None:
        raise impossible([formula])
    return found


def absorb(graph: WeightedGraph, condition: Condition) -> WeightedGraph | None:
    """The circuit given a condition, or None if that is impossible. A number that was seen becomes a point.

    A fixed value is left to the caller, unless its variable's pieces change.
    """
    graph = untied(graph)
    network, cuts = graph.network and graph.network.outdated(), condition.cuts(graph.vocabulary)
    structure, weights, soft = graph.structure, graph.weights, condition.soft(cuts)
    if condition.formula:
        # A product is split one child at a time, which would cut across the vtree if it had many.
        graph = _paired(graph, keep_terms=True)
        if (found := restriction_of(graph, condition.formula, condition.seen)) is None:
            return None
        structure, weights = found.structure, np.append(graph.weights, 1.0)[found.source]
    changed = {variable: cut for variable, cut in cuts.items() if cut.changes}
    for variable in changed.keys() & condition.fixed.keys():
        soft[variable] = np.where(cuts[variable].origin == condition.fixed[variable], soft[variable], -np.inf)
    shares, log_mass = conditioned_weights(structure, weights, no_evidence(graph.variables), soft)
    if log_mass == -np.inf:
        return None
    variables = [cuts[at].cut_variable if at in cuts else variable for at, variable in enumerate(graph.variables)]
    structure = _with_distinct_parts(structure, changed)
    if network and changed:
        network = network.moved(graph.vocabulary, Vocabulary(variables))
    return WeightedGraph(variables, structure, shares if soft else weights, vtree=graph.vtree, network=network)


def _with_distinct_parts(structure: Structure, cuts: Mapping[int, Cut]) -> Structure:
    """The same graph, with one indicator for parts that are equal."""
    repeating = {variable: cut for variable, cut in cuts.items() if len(cut.cut_variable.values) < len(cut.parts)}
    if not repeating:
        return structure
    code, stand_in = structure.code.copy(), np.arange(len(structure))
    for variable, cut in repeating.items():
        codes = {part: number for number, part in enumerate(cut.cut_variable.values)}
        leaves = np.flatnonzero(structure.variable == variable)
        code[leaves] = np.array([codes[part] for part in cut.parts])[code[leaves]]
        _, first, which = np.unique(code[leaves], return_index=True, return_inverse=True)
        stand_in[leaves] = leaves[first][which]
    kept = stand_in == np.arange(len(structure))
    start, child = np.append(structure.start[:-1][kept], structure.start[-1]), stand_in[structure.child]
    return Structure(structure.kind[kept], structure.variable[kept], code[kept], start, (np.cumsum(kept) - 1)[child])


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


def _restrictor(graph: WeightedGraph, formula: Formula, seen: Seen | None) -> "_Restrictor":
    cuts = cuts_of(formula, graph.vocabulary, seen)
    # A threshold that must hold by itself just removes parts, so any number of variables can have one.
    kept, others = {variable: np.ones(len(cut.parts), bool) for variable, cut in cuts.items()}, []
    for conjunct in conjuncts([formula]):
        variable, *more = variables_of(conjunct, graph.vocabulary)
        if more or all(atom.relation == "=" for atom in atoms(conjunct)):
            others.append(conjunct)
        else:
            kept[variable] &= truth_of(conjunct, cuts[variable].allowed)
    rest = Condition(formulas=tuple(others)).formula
    joined = {variable: cuts[variable] for variable in atoms_by_variable(rest, graph.vocabulary)}
    if rest is None or math.prod(cut.cells for cut in joined.values()) <= MAX_TRUTH_TABLE:
        return _Restrictor(graph, TruthTables(graph.structure, rest, joined), cuts, kept)
    if not graph.properties.follows_vtree:
        if not graph.properties.structured:
            raise LimitError(
                f"This formula spans {len(joined)} variables, and the limit is {MAX_TRUTH_TABLE:,} states unless "
                f"the circuit follows a vtree. This one follows none: {graph.properties.explain('structured').reason}"
                " Use fewer variables, or a PSDD."
            )
        graph = graph.with_vtree(None)
    # Pairing keeps the order of the parameters, so the sources still refer to the original's.
    graph = _paired(graph)
    return _Restrictor(graph, CompiledLogic(graph, rest, joined), cuts, kept)


# A node, what must hold of it, and how many of a product's children have been dealt with.
_Call = tuple[int, Any, int]
# The node that results, or the alternatives that a product falls into. None or [] if nothing is left.
_Answer = Any


class _Restrictor:
    def __init__(self, graph: WeightedGraph, logic: Logic, cuts: Mapping[int, Cut], kept: Mapping[int, Flags]) -> None:
        self._removed = {(at, part) for at, flags in kept.items() for part in np.flatnonzero(~flags).tolist()}
        # For each variable with more parts than values, where each value's parts start.
        self._first_part = {
            variable: np.searchsorted(cut.origin, np.arange(len(cut.variable.values) + 1)).tolist()
            for variable, cut in cuts.items()
            if len(cut.parts) > len(cut.variable.values)
        }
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
            return self._either(self._parts(node, function))
        if self._kind[node] == PRODUCT:
            return self._either((yield node, function, 0))
        children, sources = [], []
        for parameter, child in zip(structure.parameters(node), structure.children[node], strict=True):
            if self._kind[child] == PRODUCT:
                found = yield child, function, 0
            elif self._kind[child] == INDICATOR:
                found = self._parts(child, function)
            else:
                kept = yield child, function, -1
                found = [] if kept is None else [kept]
            children += found
            sources += [parameter] * len(found)
        return out.sum(children, sources) if children else None

    def _parts(self, indicator: int, function: Any) -> list[int]:
        variable, code = int(self._structure.variable[indicator]), int(self._structure.code[indicator])
        first = self._first_part.get(variable)
        parts = range(first[code], first[code + 1]) if first else (code,)
        left = (part for part in parts if (variable, part) not in self._removed and self._logic.allows(function, part))
        return [self._out.indicator(variable, part) for part in left]

    def _is_one_state(self, nodes: list[int]) -> bool:
        return all(self._kind[n] == INDICATOR and self._structure.variable[n] not in self._first_part for n in nodes)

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
        if alternatives and done == 0 and self._is_one_state(children):
            # A single state stays or goes whole, so it keeps its flat form.
            return (yield from self._alternatives(node, None, 0))
        return alternatives

    def _either(self, alternatives: list[int]) -> int | None:
        if len(alternatives) > 1:
            return self._out.sum(alternatives, [self._structure.num_parameters] * len(alternatives))
        return alternatives[0] if alternatives else None
