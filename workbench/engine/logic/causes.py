"""The parents that a user declares for `do`, bound to a graph's variables."""

import graphlib
from collections.abc import Iterable, Mapping

from workbench.engine.arrays import Floats
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.language.syntax import Is, Parents, Word, quote
from workbench.engine.logic.conditions import position_of

# Parents as Python calls take them: the names of each variable's parents, by its name.
ParentNames = Mapping[str, Iterable[str]]


class Causes:
    """The user's causal assumptions: declared parents, over those of the circuit's network if it has one."""

    def __init__(self, graph: WeightedGraph, declared: Parents) -> None:
        self.graph = graph
        vocabulary = graph.vocabulary
        known = graph.network.parents if graph.network else {}
        self.parents = {vocabulary.position(v): tuple(map(vocabulary.position, ps)) for v, ps in known.items()}
        self._from_network = dict(self.parents)
        seen = set()
        for child, names in declared:
            position = position_of(child, vocabulary)
            if position in seen:
                raise child.error(f"The parents of {child.text!r} are declared twice. List them once.")
            seen.add(position)
            self.parents[position] = tuple(dict.fromkeys(position_of(name, vocabulary) for name in names))
        try:
            graphlib.TopologicalSorter(self.parents).prepare()
        except graphlib.CycleError as error:
            cycle = " -> ".join(vocabulary.names(error.args[1]))
            raise WorkbenchError(f"The parents form a cycle, {cycle}. No variable can cause itself.") from None

    def of(self, intervention: Is) -> tuple[int, ...]:
        position = position_of(intervention.name, self.graph.vocabulary)
        if position not in self.parents:
            name = quote(intervention.name.text)
            raise intervention.name.error(
                f"do({name}) needs the parents of {name}, which are your causal assumption and cannot be read "
                f"off a circuit. Add `with parents({name}) = Z, W`, or `with parents({name}) = none`."
            )
        return self.parents[position]

    @property
    def complete(self) -> bool:
        return len(self.parents) == len(self.graph.variables)

    def table(self, variable: int) -> Floats | None:
        """The network's own conditional table, with axes in the order of `parents`."""
        network, own = self.graph.network, self._from_network.get(variable)
        if not network or not network.tables or own is None or set(own) != set(self.parents[variable]):
            return None
        axes = [*map(own.index, self.parents[variable]), len(own)]
        return network.tables[self.graph.variables[variable].name].transpose(axes)


def declarations(parents: ParentNames | None) -> Parents:
    if parents is None:
        return ()
    if not (isinstance(parents, Mapping) and all(isinstance(names, Iterable | None) for names in parents.values())):
        raise WorkbenchError("Give parents as a mapping such as {'A': ['Z', 'W']}, with [] for none.")
    listed = ([names] if isinstance(names, str) else () if names is None else names for names in parents.values())
    words = (tuple(Word(str(name)) for name in names) for names in listed)
    return tuple(zip((Word(str(child)) for child in parents), words, strict=True))
