"""Indicators, products and weighted sums over some variables, with no operations on them."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any, Self, TypeVar

import numpy as np

from workbench.engine.arrays import Floats, no_evidence
from workbench.engine.errors import StructureError, WorkbenchError, check_flag, listing, shorten
from workbench.engine.graph.network import Network as Network
from workbench.engine.graph.network import checked_network
from workbench.engine.graph.properties import Properties
from workbench.engine.graph.variables import Domain, Vocabulary
from workbench.engine.graph.vtree import Shape, Vtree
from workbench.engine.kernels.passes import conditioned_weights
from workbench.engine.kernels.structure import Structure
from workbench.engine.kernels.tied import TiedStructure

_Result = TypeVar("_Result")
_Graph = TypeVar("_Graph", bound="WeightedGraph")


@dataclasses.dataclass(frozen=True, eq=False)
class _Contents:
    vocabulary: Vocabulary
    structure: Structure
    weights: Floats
    properties: Properties
    names: dict[int, str]
    network: Network | None
    remembered: dict[str, Any] = dataclasses.field(default_factory=dict, init=False)


class WeightedGraph:
    """All that a circuit holds. The engine's functions take one of these, and `Circuit` is one."""

    def __init__(
        self,
        variables: Iterable[Domain],
        structure: Structure,
        weights: Floats,
        *,
        vtree: Vtree | None = None,
        names: Mapping[int, str] | None = None,
        network: Network | None = None,
    ) -> None:
        vocabulary, node_names = Vocabulary(variables), dict(names or {})
        _check_variables(vocabulary, structure, vtree)
        properties = Properties(structure, vocabulary, vtree, node_names)
        weights = _normalised(structure, weights, vocabulary.variables)
        network = checked_network(network, vocabulary)
        self._contents = _Contents(vocabulary, structure, weights, properties, node_names, network)

    @classmethod
    def of(cls, graph: WeightedGraph) -> Self:
        """The same contents, not copied, as this class."""
        same = object.__new__(cls)
        same._contents = graph._contents
        return same

    @property
    def variables(self) -> tuple[Domain, ...]:
        return self._contents.vocabulary.variables

    @property
    def vocabulary(self) -> Vocabulary:
        """The variables, with their positions and values looked up by name."""
        return self._contents.vocabulary

    @property
    def structure(self) -> Structure:
        """The graph as flat arrays, without the weights. Children come before parents, so the root is last."""
        return self._contents.structure

    @property
    def weights(self) -> Floats:
        """One weight for each edge that leaves a sum. Each sum's weights add up to 1."""
        return self._contents.weights

    @property
    def vtree(self) -> Vtree | None:
        """The vtree it was given, else one that fits it, else None."""
        return self.properties.vtree

    @property
    def properties(self) -> Properties:
        """What the graph guarantees, such as `properties.smooth` or `properties.psdd`."""
        return self._contents.properties

    @property
    def names(self) -> Mapping[int, str]:
        """The nodes that have names, by number."""
        return MappingProxyType(self._contents.names)

    @property
    def network(self) -> Network | None:
        """The Bayesian network behind it, if any: its `parents`, whether they are `causal`, and current `tables`."""
        return self._contents.network

    @property
    def num_parameters(self) -> int:
        """The number of weights: one for each edge that leaves a sum."""
        return self.structure.num_parameters

    @property
    def num_nodes(self) -> int:
        """The number of indicators, products and sums."""
        return len(self.structure)

    @property
    def num_edges(self) -> int:
        """The number of edges from sums and products to their children."""
        return len(self.structure.child)

    @functools.cached_property
    def weight_symbols(self) -> tuple[str, ...]:
        """Each weight's label in drawings and equations: w1, w2... from the root down, or θ1... in a table."""
        structure = self.structure
        if isinstance(structure, TiedStructure):
            return _entry_symbols(self, structure)
        order, seen = [structure.root], {structure.root}
        for node in order:
            fresh = [child for child in dict.fromkeys(structure.children[node]) if child not in seen]
            order.extend(fresh)
            seen.update(fresh)
        rank = np.argsort(np.argsort(np.argsort(order)[structure.owner], kind="stable"))
        letter = "w" if structure.group.any() else "θ"
        return tuple(f"{letter}{number}" for number in (rank + 1).tolist())

    def with_weights(self, weights: Any) -> Self:
        """The same graph with other weights."""
        return self._with_structure(self.structure, weights, self.network and self.network.outdated())

    def _with_structure(self, structure: Structure, weights: Any, network: Network | None) -> Self:
        """The structure must have the same nodes."""
        weights = _normalised(structure, weights, self.variables)
        return self._replace(structure=structure, weights=weights, network=network)

    def with_vtree(self, vtree: Vtree | Shape | None) -> Self:
        """The same circuit with another vtree, which it need not follow."""
        vtree = None if vtree is None else Vtree(vtree)
        _check_variables(self.vocabulary, self.structure, vtree)
        return self._replace(properties=Properties(self.structure, self.vocabulary, vtree, self._contents.names))

    def with_network(self, network: Network | Mapping[str, Iterable[str]] | None, *, causal: bool = True) -> Self:
        """The same circuit with another circuit's `network`, with parents such as `{"wet": ["rain"]}`, or with none.

        Parents are taken as causal, so `tree.with_network(tree.network.parents)` lets `do` use a learner's arrows.
        With `causal=False` they serve only to save the circuit as a network.
        """
        found = checked_network(network, self.vocabulary)
        if not check_flag("causal", causal):
            found = found and dataclasses.replace(found, causal=False)
        return self._replace(network=found)

    def _replace(self, **changes: Any) -> Self:
        changed = self.of(self)
        changed._contents = dataclasses.replace(self._contents, **changes)
        return changed

    def require_distribution(self) -> None:
        """Raise unless smooth and decomposable, without which the circuit's values are not probabilities."""
        self.properties.require("decomposable", "smooth")

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is made from the flat arrays, since a written expression may be too deep to pickle."""
        build = functools.partial(
            type(self), vtree=self.properties.given_vtree, names=dict(self.names), network=self.network
        )
        return build, (self.variables, self.structure, self.weights)

    def __repr__(self) -> str:
        return (
            f"<Circuit over {listing(self.variables, 8)}: {self.num_nodes:,} nodes, {self.num_parameters:,} parameters>"
        )


def with_structure(graph: _Graph, structure: Structure, weights: Floats, network: Network) -> _Graph:
    """The same nodes with other parameters: from a weight for each edge to tied ones, or back."""
    return graph._with_structure(structure, weights, network)


def remembered(graph: WeightedGraph, key: str, compute: Callable[[], _Result]) -> _Result:
    """An analysis that lasts as long as this circuit with these weights."""
    known = graph._contents.remembered
    if key not in known:
        known[key] = compute()
    return known[key]


def _entry_symbols(graph: WeightedGraph, structure: TiedStructure) -> tuple[str, ...]:
    """The first label among the weights that are each entry or, if none is, the entry spelt out."""
    ties = structure.ties
    if ties.local:
        labels = graph._replace(structure=structure.plain).weight_symbols
        pairs = zip(ties.factors.tolist(), ties.edge.tolist(), strict=True)
        first = dict(sorted(pairs, key=lambda pair: -int(labels[pair[1]][1:])))
        return tuple(labels[first[parameter]] for parameter in range(structure.num_parameters))
    assert graph.network is not None
    entries = zip(graph.vocabulary.names(ties.variable.tolist()), ties.place.tolist(), strict=True)
    return tuple(graph.network.describe(name, place, graph.vocabulary) for name, place in entries)


def is_distribution(graph: WeightedGraph) -> bool:
    return graph.properties.smooth and graph.properties.decomposable


def check_circuit(circuit: object) -> None:
    """Raise unless this is a circuit that defines a distribution."""
    if not isinstance(circuit, WeightedGraph):
        raise WorkbenchError(
            f"Expected a circuit, not {shorten(repr(circuit))}. Get one from load, example or full_table."
        )
    circuit.require_distribution()


def _check_variables(vocabulary: Vocabulary, structure: Structure, vtree: Vtree | None) -> None:
    unused = np.setdiff1d(np.arange(len(vocabulary.variables)), structure.variable)
    if len(unused):
        raise StructureError(f"The circuit never mentions {listing(vocabulary.names(unused))}. Add it or drop it.")
    if vtree is not None and (differing := set(vtree.variables) ^ set(vocabulary.positions)):
        raise StructureError(
            f"The vtree and the circuit need the same variables, but only one has {listing(sorted(differing))}."
        )


def _normalised(structure: Structure, weights: Any, variables: tuple[Domain, ...]) -> Floats:
    try:
        result = np.array(weights, float)
    except (TypeError, ValueError):
        raise WorkbenchError("A circuit's weights are numbers, one for each edge that leaves a sum.") from None
    if result.shape != (structure.num_parameters,):
        raise WorkbenchError(f"The circuit has {structure.num_parameters:,} weights, not {result.size:,}.")
    bad = np.flatnonzero(~np.isfinite(result) | (result < 0))
    if len(bad):
        raise WorkbenchError(f"sum {structure.owner[bad[0]]} has weight {result[bad[0]]}; use finite, 0 or more.")
    if isinstance(structure, TiedStructure):
        result = structure.normalised(result)
    elif np.abs(structure.group_totals(result) - 1).max(initial=0) > 1e-13:
        result, log_mass = conditioned_weights(structure, result, no_evidence(variables))
        if log_mass == -np.inf:
            raise WorkbenchError("The weights give every state probability zero. Make some of them positive.")
    result.flags.writeable = False
    return result
