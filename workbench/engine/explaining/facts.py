"""What a circuit forces on a few of its variables whatever its weights, and which nodes do it."""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.engine.arrays import Codes, Flags
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.definability.proofs import always_holds
from workbench.engine.definability.verdicts import lowered_at_positive
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph import support
from workbench.engine.graph.properties import node_name
from workbench.engine.graph.scopes import scope_masks
from workbench.engine.kernels.structure import INDICATOR, PRODUCT
from workbench.engine.language.syntax import quote, spell_is

_MOST_GIVEN, _MOST_NAMED, _MOST_GAPS, _MOST_PAIRS = 2, 4, 16, 64
# The edges that may be walked, over all the states that are tried as conditions.
_MOST_WALKED = 1_000_000

# Some variables, each with the position of a value.
State = tuple[tuple[int, int], ...]


def joined(words: Iterable[str]) -> str:
    """`a, b and c`, cut short with a count."""
    listed = list(words)
    if len(listed) > _MOST_NAMED + 1:
        listed[_MOST_NAMED:] = [f"{len(listed) - _MOST_NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(listed[:-1]), listed[-1]]))


def values_in(circuit: Circuit, state: Iterable[tuple[int, int]]) -> list[str]:
    return [spell_is(circuit.variables[at].name, circuit.variables[at].values[code]) for at, code in state]


def names_of(circuit: Circuit, variables: Iterable[int]) -> list[str]:
    return [quote(name) for name in circuit.vocabulary.names(sorted(variables))]


def name_of(circuit: Circuit, node: int) -> str:
    return node_name(circuit.structure, circuit.names, node)


def sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


@dataclass(frozen=True)
class Gap:
    """A state that no path allows, although each part of it has one. Paths with all but its last value cross `node`."""

    state: State
    node: int

    @property
    def nodes(self) -> tuple[int, ...]:
        return (self.node,)

    def constraint(self, circuit: Circuit) -> str:
        return f"P({', '.join(values_in(circuit, sorted(self.state)))}) = 0"

    def words(self, circuit: Circuit) -> str:
        *given, last = values_in(circuit, self.state)
        path = f"every path with {joined(given)}" if given else "every path"
        return sentence(f"{path} goes through {name_of(circuit, self.node)}, which rules out {last}")


@dataclass(frozen=True)
class Independence:
    """Of two sides, in the state `where` of the variables `given`, or in all their states if that is None.

    Each of `nodes` is a product that parts the sides, or one that all branches share. A network's arrows need none.
    """

    sides: frozenset[frozenset[int]]
    given: tuple[int, ...]
    where: State | None
    nodes: tuple[int, ...] = ()
    shared: frozenset[int] = frozenset()

    def _parts(self, circuit: Circuit) -> list[list[str]]:
        sides = sorted(self.sides, key=lambda side: (len(side), min(side)))
        given = names_of(circuit, self.given) if self.where is None else values_in(circuit, self.where)
        return [*(names_of(circuit, side) for side in sides), given]

    def constraint(self, circuit: Circuit) -> str:
        one, other, given = map(", ".join, self._parts(circuit))
        return f"{one} _|_ {other}" + f" | {given}" * bool(given)

    def words(self, circuit: Circuit) -> str:
        one, other, given = self._parts(circuit)
        doers = ["the shared " * (node in self.shared) + name_of(circuit, node) for node in self.nodes]
        subject = (joined(doers) if doers else "the network's arrows") + (" makes" if len(doers) == 1 else " make")
        claim = f"{joined(one)} independent of {joined(other)}"
        if len(other) == 1:
            claim = f"{one[0]} and {other[0]} independent"
        condition = f" {'given' if self.where is None else 'where'} {joined(given)}" if given else ""
        return sentence(f"{subject} {claim}{condition}")

    def implies(self, other: "Independence") -> bool:
        """Since it still holds when some of its own variables are given too."""
        given, state = set(other.given), set(other.where or ())
        remaining = {side - given for side in self.sides}
        return set(self.given) <= given and set(self.where or ()) <= state and remaining == other.sides


Fact = Gap | Independence


def matching(states: Codes, variables: Sequence[int], state: State) -> Flags:
    """Which states of the variables have these values."""
    return (states[:, [variables.index(at) for at, _ in state]] == [code for _, code in state]).all(axis=1)


def states_of(states: Codes, variables: Sequence[int], some: Sequence[int]) -> list[State]:
    """The distinct states of some of the variables."""
    rows = states[:, [variables.index(at) for at in some]].tolist()
    return sorted({tuple(zip(some, row, strict=True)) for row in rows})


def is_observable(circuit: Circuit, variable: int) -> bool:
    """Where a number's pieces overlap, its value does not tell which of them a path took."""
    pieces = circuit.variables[variable].pieces
    return not pieces or pieces.disjoint


def _bottlenecks(circuit: Circuit, state: State) -> dict[int, list[int]]:
    """The nodes that every path with these values crosses, from the root down, each with its parents on such paths."""
    structure, fixed = circuit.structure, dict(state)
    kinds, children = structure.kind.tolist(), structure.children
    below: list[int] = []
    for kind, own, at, code in zip(kinds, children, structure.variable.tolist(), structure.code.tolist(), strict=True):
        counts = [below[child] for child in own] if kind != INDICATOR else [fixed.get(at, code) == code]
        below.append(math.prod(counts) if kind == PRODUCT else sum(counts))
    through = [0] * structure.root + [below[-1]]
    parents: list[list[int]] = [[] for _ in kinds]
    for node in reversed(range(len(kinds))):
        for child in children[node] if through[node] else ():
            through[child] += through[node] if kinds[node] == PRODUCT else through[node] // below[node] * below[child]
            parents[child].append(node)
    return {node: parents[node] for node in reversed(range(len(kinds))) if through[node] == below[-1]}


def _located(circuit: Circuit, state: State) -> Gap:
    """With its values in an order that points below the root, if one does."""
    masks, wanted = scope_masks(circuit.structure), sum(1 << at for at, _ in state)
    for turn in range(len(state)):
        turned = state[turn:] + state[:turn]
        node = min(node for node in _bottlenecks(circuit, turned[:-1]) if masks[node] & wanted == wanted)
        if node != circuit.structure.root:
            return Gap(turned, node)
    return Gap(state, circuit.structure.root)


def gaps(circuit: Circuit, variables: list[int]) -> list[Gap]:
    """The shortest first."""
    states = support.allowed_states(circuit, variables)
    if len(states) == support.state_count(circuit, variables):
        return []
    found: list[Gap] = []
    observable = [at for at in variables if is_observable(circuit, at)]
    for some in (some for size in range(len(observable)) for some in itertools.combinations(observable, size + 1)):
        allowed = set(states_of(states, variables, some))
        for state in states_of(circuit.vocabulary.states(some), some, some):
            if state not in allowed and not any(set(gap.state) <= set(state) for gap in found):
                found.append(_located(circuit, state))
                if len(found) == _MOST_GAPS:
                    return found
    return found


def _conditions(circuit: Circuit, variables: list[int]) -> Iterator[tuple[int, ...]]:
    observable, most = [at for at in variables if is_observable(circuit, at)], len(variables) - 2
    for size in sorted({*range(min(_MOST_GIVEN, most) + 1), most}) if most >= 0 else ():
        yield from itertools.combinations(observable, size)


def _parted(circuit: Circuit, free: frozenset[int], state: State) -> dict[frozenset[frozenset[int]], tuple[int, bool]]:
    """A node that every path crosses is a factor of the distribution, so its variables are independent of the rest.

    For each such pair of sides: the node to name, and whether it is a shared one.
    """
    masks, crossed = scope_masks(circuit.structure), _bottlenecks(circuit, state)
    found: dict[frozenset[frozenset[int]], tuple[int, bool]] = {}
    for node, parents in crossed.items():
        side = frozenset(at for at in free if masks[node] >> at & 1)
        if side and side != free:
            sides, shared = frozenset([side, free - side]), len(set(parents)) > 1
            found.setdefault(sides, (node if shared else parents[0], shared))
    return found


def independences(circuit: Circuit, variables: list[int]) -> list[Independence]:
    """Those that the graph shows, the simplest first. A side that can take only one state makes none."""
    states, walked = support.allowed_states(circuit, variables), 0
    found: list[Independence] = []
    for given in _conditions(circuit, variables):
        contexts = states_of(states, variables, given)
        if (walked := walked + len(contexts) * circuit.num_edges) > _MOST_WALKED and given:
            break
        parted = {state: _parted(circuit, frozenset(variables) - set(given), state) for state in contexts}
        for sides in dict.fromkeys(sides for each in parted.values() for sides in each):
            varying = [
                state
                for state in contexts
                if all(len(states_of(states[matching(states, variables, state)], variables, [*s])) > 1 for s in sides)
            ]
            holding = {state: parted[state][sides] for state in varying if sides in parted[state]}
            facts = [
                Independence(sides, given, state, (node,), frozenset([node] * shared))
                for state, (node, shared) in holding.items()
            ]
            if holding and len(holding) == len(varying):
                nodes, shared = sorted({node for node, _ in holding.values()}), (fact.shared for fact in facts)
                facts = [replace(facts[0], where=None, nodes=tuple(nodes), shared=frozenset().union(*shared))]
            found += [fact for fact in facts if not any(earlier.implies(fact) for earlier in found)]
    return found


def arrow_independences(circuit: Circuit, variables: list[int]) -> Iterator[Independence]:
    """Those of two variables in a tied network, whose nodes need not show them."""
    candidates = (
        Independence(frozenset(frozenset([at]) for at in pair), given, None)
        for given in _conditions(circuit, variables)
        for pair in itertools.combinations([at for at in variables if at not in given], 2)
    )
    for fact in itertools.islice(candidates, _MOST_PAIRS):
        with contextlib.suppress(WorkbenchError):
            (compiled,) = lowered_at_positive(circuit, fact.constraint(circuit))
            if always_holds(circuit, compiled, np.random.default_rng(0)):
                yield fact
