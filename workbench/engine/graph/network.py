"""A Bayesian network's arrows and tables, as a circuit carries them."""

from __future__ import annotations

import graphlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.language.syntax import quote, quote_value


@dataclass(frozen=True, eq=False)
class Network:
    """Each variable's parents and, while the circuit is known to be their product, the conditional tables.

    A table has an axis for each parent, in order, and a last one for the variable.
    """

    parents: Mapping[str, tuple[str, ...]]
    tables: Mapping[str, Floats] | None = None
    # Tables from before the circuit changed. They still say what happens in the states that it never reaches.
    earlier: Mapping[str, Floats] | None = None
    # Arrows that a learner chose describe the distribution, and say nothing of causes.
    causal: bool = True

    @staticmethod
    def knowing(parents: Mapping[str, tuple[str, ...]], tables: Mapping[str, Floats]) -> Network:
        """With these as its tables. If some have rows of NaN, only the others are kept, as earlier ones."""
        whole = {name: table for name, table in tables.items() if not np.isnan(table).any()}
        return Network(parents, whole) if len(whole) == len(parents) else Network(parents, earlier=whole or None)

    def outdated(self) -> Network:
        """The network of a circuit that has since been changed."""
        return self if self.tables is None else replace(self, tables=None, earlier=self.tables)

    def moved(self, before: Vocabulary, after: Vocabulary) -> Network | None:
        """For other variables. A family that lost a member goes, and so does a table whose values changed."""
        families = {name: (name, *parents) for name, parents in self.parents.items()}
        parents = {name: self.parents[name] for name in families if set(families[name]) <= set(after.domains)}
        earlier = {
            name: table
            for name, table in (self.tables or self.earlier or {}).items()
            if all(before.domains[member] == after.domains.get(member) for member in families[name])
        }
        return Network(parents, None, earlier or None, self.causal) if parents else None

    def renamed(self, names: Mapping[str, str]) -> Network:
        """With a new name for every variable."""
        parents = {names[child]: tuple(names[parent] for parent in own) for child, own in self.parents.items()}
        tables, earlier = (known and {names[n]: known[n] for n in known} for known in (self.tables, self.earlier))
        return Network(parents, tables, earlier, self.causal)

    def shape(self, name: str, vocabulary: Vocabulary) -> tuple[int, ...]:
        return tuple(len(vocabulary.domains[member]) for member in (*self.parents[name], name))

    def last_table(self, name: str, vocabulary: Vocabulary) -> Floats:
        """The table or the earlier one, else NaN."""
        known = self.tables or self.earlier or {}
        return known[name] if name in known else np.full(self.shape(name, vocabulary), np.nan)

    def describe(self, name: str, place: int, vocabulary: Vocabulary) -> str:
        """An entry of a flattened table, as in `P(wet=1 | rain=0)`."""
        state = zip((*self.parents[name], name), np.unravel_index(place, self.shape(name, vocabulary)), strict=True)
        *given, own = (f"{quote(member)}={quote_value(vocabulary.domains[member][code])}" for member, code in state)
        return f"P({own} | {', '.join(given)})" if given else f"P({own})"


def causal_parents(network: Network | None) -> Mapping[str, tuple[str, ...]]:
    """The parents that `do` may use."""
    return network.parents if network and network.causal else {}


def check_acyclic(parents: Mapping[str, Iterable[str]]) -> None:
    try:
        graphlib.TopologicalSorter(parents).prepare()
    except graphlib.CycleError as error:
        raise WorkbenchError(
            f"The parents form a cycle, {' -> '.join(error.args[1])}. Remove one of its arrows."
        ) from None


def listed_parents(parents: object) -> dict[str, tuple[str, ...]]:
    """Parents as Python calls take them, where one name needs no list."""
    if not (isinstance(parents, Mapping) and all(isinstance(names, Iterable | None) for names in parents.values())):
        raise WorkbenchError("Give parents as a mapping such as {'A': ['Z', 'W']}, with [] for none.")
    listed = ([names] if isinstance(names, str) else () if names is None else names for names in parents.values())
    return {str(child): tuple(dict.fromkeys(map(str, names))) for child, names in zip(parents, listed, strict=True)}


def checked_network(given: object, vocabulary: Vocabulary) -> Network | None:
    """A network over these variables, from one or from a mapping of parents."""
    if given is None:
        return None
    network = given if isinstance(given, Network) else Network(listed_parents(given))
    for child, parents in network.parents.items():
        for name in (child, *parents):
            vocabulary.position(name)
    check_acyclic(network.parents)
    tables, earlier = (_checked_tables(each, network, vocabulary) for each in (network.tables, network.earlier))
    return replace(network, tables=tables, earlier=earlier) if network.parents else None


def _checked_tables(tables: Any, network: Network, vocabulary: Vocabulary) -> dict[str, Floats] | None:
    if tables is None:
        return None
    if not isinstance(tables, Mapping) or not set(tables) <= set(network.parents):
        raise WorkbenchError("Give tables as a mapping from names to arrays, for variables whose parents are given.")
    found = {}
    for name, table in tables.items():
        shape = network.shape(name, vocabulary)
        try:
            found[name] = array = np.asarray(table, float)
        except (TypeError, ValueError):
            array = np.empty(0)
        if array.shape != shape or not ((array >= 0).all() and (np.abs(array.sum(axis=-1) - 1) < 1e-6).all()):
            raise WorkbenchError(
                f"The table of {name!r} needs the shape {shape}, an axis for each parent and then its own, and rows "
                "of probabilities that add up to 1."
            )
    return found or None
