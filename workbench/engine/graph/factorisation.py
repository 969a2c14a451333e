"""A circuit seen as its Bayesian network: the tables that it has now, and whether it is still their product.

`tied` makes the tables' entries the weights, so that solvers and proofs, which know nothing of networks, keep the
arrows. `untied` turns the result back into an ordinary circuit.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from workbench.engine.arrays import Floats, all_states, log, log_sum_exp, no_evidence
from workbench.engine.errors import Note, warn
from workbench.engine.graph.network import Network, causal_parents
from workbench.engine.graph.support import log_probs_of
from workbench.engine.graph.ties import families_of, generic_parameters, tied_structure
from workbench.engine.graph.weighted import WeightedGraph, is_distribution, remembered, with_structure
from workbench.engine.kernels import batches
from workbench.engine.kernels.passes import node_shares, sample_codes
from workbench.engine.kernels.plan import plan_for
from workbench.engine.kernels.tied import TiedStructure

_Graph = TypeVar("_Graph", bound=WeightedGraph)
_CHECKED_STATES = 512
_ROUNDING = 1e-9
_BROKEN = (
    "This circuit no longer factorises over its network's arrows, so `do` may report effects that the arrows rule "
    "out. It was edited, rebuilt, restricted by `always` or trained with its weights freed. Fit the network with "
    "keep_arrows=True."
)


class Factorisation:
    """`tables` has an axis for each parent and a last one for the variable. A row that nothing settles is NaN."""

    def __init__(self, graph: WeightedGraph) -> None:
        assert graph.network is not None
        self._graph, self._network = graph, graph.network

    @functools.cached_property
    def holds(self) -> bool:
        """Whether the circuit is the product of `tables`. With parents for only some variables, nothing is claimed."""
        graph = self._graph
        if families_of(graph) is None or self._recorded_holds:
            return True
        if (structure := tied_structure(graph)) is not None:
            reached = _reach(graph) > 0
            weights = graph.with_weights(structure.ties.products(_parameters(graph, structure, self._network))).weights
            if not np.allclose(weights[reached], graph.weights[reached], rtol=_ROUNDING, atol=0):
                return False
        return _is_product(graph, self.tables)

    @functools.cached_property
    def _recorded_holds(self) -> bool:
        return self._network.tables is not None and _is_product(self._graph, self._network.tables)

    @functools.cached_property
    def tables(self) -> Mapping[str, Floats]:
        """P(variable | parents). For a state of the parents that never occurs, what the network last said."""
        graph, network = self._graph, self._network
        if network.tables is not None and self._recorded_holds:
            return network.tables
        last = {name: network.last_table(name, graph.vocabulary) for name in network.parents}
        if (structure := tied_structure(graph)) is not None:
            last = _filled(graph, structure, _parameters(graph, structure, network), last)
            # This spares a large circuit a query for every entry.
            if _is_product(graph, last):
                return last
        measured = {name: conditional_table(graph, name, parents) for name, parents in network.parents.items()}
        return {name: np.where(np.isnan(table), last[name], table) for name, table in measured.items()}


def factorisation(graph: WeightedGraph) -> Factorisation | None:
    """None if the circuit has no causal network."""
    if not causal_parents(graph.network):
        return None
    return remembered(graph, "factorisation", lambda: Factorisation(untied(graph)))


def settled(graph: _Graph) -> _Graph:
    """The same circuit, whose network has its earlier tables as current ones again if they still are."""
    network, found = graph.network, factorisation(graph)
    if not (network and found and network.earlier and _is_product(graph, network.earlier) and found.holds):
        return graph
    # The sample of states may have missed an edit to a rare entry.
    same = all(np.allclose(found.tables[name], last, rtol=_ROUNDING, atol=0) for name, last in network.earlier.items())
    return graph.with_network(Network(network.parents, network.earlier)) if same else graph


def warn_if_unfactorised(graph: WeightedGraph) -> None:
    """For whatever answers a `do`."""
    if (found := factorisation(graph)) and not found.holds:
        warn(Note(_BROKEN, "arrows"))


def tied(graph: _Graph) -> _Graph:
    """The nearest network, with its tables' entries as weights. A graph that cannot follow them comes back as it is."""
    # A learner's circuit has one sum for each row of its tables, so its arrows hold with no ties.
    if not causal_parents(graph.network):
        return graph
    if isinstance(graph.structure, TiedStructure) or (structure := tied_structure(graph)) is None:
        return graph
    assert graph.network is not None
    # The graph itself fixes the rows that are no parameters, and any tables will show them.
    found = Factorisation(graph.with_weights(structure.ties.products(generic_parameters(structure))))
    if not found.holds:
        return graph
    network = Network(graph.network.parents, earlier=found.tables)
    return with_structure(graph, structure, _parameters(graph, structure, graph.network), network)


def untied(graph: _Graph) -> _Graph:
    """The ordinary circuit that a tied one stands for, with its tables. Any other comes back as it is."""
    structure, network = graph.structure, graph.network
    if not isinstance(structure, TiedStructure) or network is None:
        return graph
    last = {name: network.last_table(name, graph.vocabulary) for name in network.parents}
    network = Network.knowing(network.parents, _filled(graph, structure, graph.weights, last))
    return with_structure(graph, structure.plain, structure.ties.products(graph.weights), network)


def conditional_table(graph: WeightedGraph, name: str, parents: Sequence[str]) -> Floats:
    """P(name | parents), with an axis for each parent and then one for the variable. NaN where undefined."""
    family = [graph.vocabulary.position(member) for member in (*parents, name)]
    sizes = [graph.vocabulary.sizes[member] for member in family]
    logs = log_probs_of(graph, family, all_states(sizes)).reshape(sizes)
    with np.errstate(invalid="ignore"):
        return np.exp(logs - log_sum_exp(logs)[..., None])


def _reach(graph: WeightedGraph) -> Floats:
    """For each weight, the probability of coming to its sum."""
    return node_shares(graph.structure, graph.weights, no_evidence(graph.variables))[graph.structure.owner]


def _parameters(graph: WeightedGraph, structure: TiedStructure, network: Network) -> Floats:
    """The circuit's own conditional probabilities. A row that it never reaches is read off its sums, or remembered."""
    ties = structure.ties
    if ties.local:
        unreached = ties.totals(graph.weights)
    else:
        tables = [network.last_table(variable.name, graph.vocabulary).ravel() for variable in graph.variables]
        firsts = np.cumsum([0, *map(len, tables)])
        unreached = np.nan_to_num(np.concatenate(tables)[firsts[ties.variable] + ties.place])
    return structure.normalised(ties.totals(_reach(graph) * graph.weights), structure.normalised(unreached))


def _filled(
    graph: WeightedGraph, structure: TiedStructure, parameters: Floats, others: Mapping[str, Floats]
) -> dict[str, Floats]:
    """Those tables, with the rows that are parameters replaced."""
    ties, tables = structure.ties, {name: np.array(table, float, order="C") for name, table in others.items()}
    for position, variable in enumerate(graph.variables):
        own, rows = ties.variable == position, tables[variable.name].reshape(-1, len(variable.values))
        row, column = np.divmod(ties.place[own], len(variable.values))
        rows[row] = 0.0
        rows[row, column] = parameters[own]
    return tables


def _is_product(graph: WeightedGraph, tables: Mapping[str, Floats]) -> bool:
    """Compared on states drawn with all a sum's possible edges alike, so that rare ones are among them."""
    structure, families = graph.structure, families_of(graph)
    if families is None or len(tables) < len(families):
        return False
    if not is_distribution(graph):
        return False
    even = structure.normalised((graph.weights > 0).astype(float))
    states = sample_codes(structure, even, no_evidence(graph.variables), _CHECKED_STATES, np.random.default_rng(0))
    entries = (tables[v.name][tuple(states[:, family].T)] for v, family in zip(graph.variables, families, strict=True))
    logs = batches.log_probs(plan_for(structure), graph.weights, states)
    return bool(np.allclose(logs, sum(map(log, entries)), rtol=0, atol=_ROUNDING))
