"""The parents that a user declares for `do`, bound to a graph's variables."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from workbench.engine.arrays import Codes, Floats
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph.factorisation import factorisation
from workbench.engine.graph.network import causal_parents, check_acyclic, listed_parents
from workbench.engine.graph.ties import families_of
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.language.syntax import Formula, Is, Parents, Word, quote, spell
from workbench.engine.logic.conditions import Condition, describe_state, position_of

# Parents as Python calls take them: the names of each variable's parents, by its name.
ParentNames = Mapping[str, Iterable[str]]
_LEARNED = " To take the learned arrows as causal, use circuit.with_network(circuit.network.parents)."


class Causes:
    """The user's causal assumptions: declared parents, over those of the circuit's network if it has one."""

    def __init__(self, graph: WeightedGraph, declared: Parents) -> None:
        self.graph = graph
        vocabulary = graph.vocabulary
        known = causal_parents(graph.network)
        self.parents = {vocabulary.position(v): tuple(map(vocabulary.position, ps)) for v, ps in known.items()}
        self._from_network = dict(self.parents)
        seen = set()
        for child, names in declared:
            position = position_of(child, vocabulary)
            if position in seen:
                raise child.error(f"The parents of {child.text!r} are declared twice. List them once.")
            seen.add(position)
            self.parents[position] = tuple(dict.fromkeys(position_of(name, vocabulary) for name in names))
        check_acyclic({graph.variables[child].name: vocabulary.names(own) for child, own in self.parents.items()})

    def of(self, intervention: Is) -> tuple[int, ...]:
        position = position_of(intervention.name, self.graph.vocabulary)
        if position not in self.parents:
            name = quote(intervention.name.text)
            learned = self.graph.network and not self.graph.network.causal
            raise intervention.name.error(
                f"do({name}) needs the parents of {name}, which are your causal assumption and cannot be read "
                f"off a circuit. Add `with parents({name}) = Z, W`, or `with parents({name}) = none`."
                + (_LEARNED if learned else "")
            )
        return self.parents[position]

    def overlaps(self, variable: int) -> bool:
        pieces = self.graph.variables[variable].pieces
        return pieces is not None and not pieces.disjoint

    def refuse_overlapping(self, parents: Iterable[int]) -> None:
        """Summing over a parent's pieces stands for summing over its numbers only if a number tells its piece."""
        for name in self.graph.vocabulary.names(filter(self.overlaps, parents)):
            raise WorkbenchError(
                f"This intervention needs a sum over every number that the parent {name!r} can be, which has no exact "
                "form as its pieces overlap, as Gaussians do. Give that parent a value after the bar, or use intervals."
            )

    @property
    def complete(self) -> bool:
        return len(self.parents) == len(self.graph.variables)

    @property
    def factorise(self) -> bool:
        """Whether these are all the parents of the circuit's network, and the circuit is still that network."""
        found = factorisation(self.graph)
        return bool(found and families_of(self.graph) and all(map(self._is_networks, self.parents)) and found.holds)

    def _is_networks(self, variable: int) -> bool:
        """Whether the variable has the parents that the circuit's network gives it."""
        return variable in self._from_network and set(self._from_network[variable]) == set(self.parents[variable])

    def table(self, variable: int) -> Floats:
        """The network's own conditional table, with axes in the order of `parents`. NaN where it does not say."""
        found, parents = factorisation(self.graph), self.parents[variable]
        if found is None or not self._is_networks(variable):
            return np.broadcast_to(np.nan, [self.graph.vocabulary.sizes[member] for member in (*parents, variable)])
        axes = [*map(self._from_network[variable].index, parents), len(parents)]
        return found.tables[self.graph.variables[variable].name].transpose(axes)

    def never_seen(self, variable: int, state: Codes) -> WorkbenchError:
        """The error for an intervention that leads to a state of the variable's parents of which nothing is known."""
        return WorkbenchError(
            f"This intervention leads to {describe_state(self.graph.vocabulary, self.parents[variable], state)}, which "
            f"the circuit never gives, so it cannot tell what {self.graph.variables[variable].name} would do then. "
            "Load the network with its tables, or intervene on another value."
        )


def setting(actions: Sequence[Formula], vocabulary: Vocabulary) -> Condition:
    """What `do` sets. Each action needs one value, piece or number that the circuit can give."""
    for action in actions:
        alone = Condition.of([action], vocabulary, given=True)
        if alone.contradictory or alone.formulas:
            reason = "the circuit never gives that number" if alone.contradictory else "a range is not one value"
            raise WorkbenchError(f"do({spell(action)}) cannot be computed: {reason}. Intervene on another value.")
    return Condition.of(actions, vocabulary, given=True)


def declarations(parents: ParentNames | None) -> Parents:
    if parents is None:
        return ()
    return tuple((Word(child), tuple(map(Word, names))) for child, names in listed_parents(parents).items())
