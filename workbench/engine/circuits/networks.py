"""Bayesian networks compiled to PSDDs, and their tables read back from a circuit."""

import graphlib
import math
from collections.abc import Generator, Mapping, Sequence

import numpy as np

from workbench.engine.arrays import MISSING, Floats, all_states, log_sum_exp
from workbench.engine.circuits import batches
from workbench.engine.circuits.assembler import Assembler
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.network import Network
from workbench.engine.circuits.plan import plan_for
from workbench.engine.circuits.structure import MAX_EDGES
from workbench.engine.circuits.variables import Variable, Vocabulary
from workbench.engine.circuits.vtree import Shape, Vtree, halve
from workbench.engine.errors import LimitError, WorkbenchError
from workbench.engine.tables.values import Value
from workbench.engine.traversal import recurse

# Each variable in the order of elimination, with the later ones that its part of the circuit depends on.
_Contexts = dict[int, tuple[int, ...]]
# A variable, and the codes of its context.
_Call = tuple[int, tuple[int, ...]]
# An element takes about three edges.
_MOST_ELEMENTS = MAX_EDGES // 3
_IMPOSSIBLE = -1


def check_acyclic(network: Network) -> None:
    try:
        graphlib.TopologicalSorter(network.parents).prepare()
    except graphlib.CycleError as error:
        raise WorkbenchError(
            f"The parents form a cycle, {' -> '.join(error.args[1])}. Remove one of its arrows."
        ) from None


def compile_network(variables: Sequence[Variable], network: Network) -> Circuit:
    """A PSDD with the network's distribution, in which the states of probability zero are impossible."""
    assert network.tables is not None
    check_acyclic(network)
    out = Assembler(variables)
    vocabulary = out.vocabulary
    families = [(*map(vocabulary.position, network.parents[v.name]), at) for at, v in enumerate(variables)]
    contexts = _chosen_order(families, vocabulary)
    rank = {variable: position for position, variable in enumerate(contexts)}
    below: dict[int | None, list[int]] = {variable: [] for variable in (None, *contexts)}
    settled: dict[int, list[tuple[tuple[int, ...], Floats]]] = {variable: [] for variable in contexts}
    for variable in sorted(contexts):
        below[min(contexts[variable], key=rank.__getitem__, default=None)].append(variable)
        family = families[variable]
        settled[min(family, key=rank.__getitem__)].append((family, network.tables[variables[variable].name]))

    def build(call: _Call) -> Generator[_Call, int, int]:
        variable, state = call[0], dict(zip(contexts[call[0]], call[1], strict=True))
        elements, weights = [], []
        for code in range(vocabulary.sizes[variable]):
            state[variable] = code
            weight = math.prod(float(table[tuple(state[v] for v in family)]) for family, table in settled[variable])
            parts = []
            for child in below[variable] if weight else ():
                parts.append((yield child, tuple(state[v] for v in contexts[child])))
            if weight and _IMPOSSIBLE not in parts:
                literal = out.indicator(variable, code)
                elements.append(out.product([literal, out.balanced_product(parts)]) if parts else literal)
                weights.append(weight)
        return out.sum(elements, weights) if elements else _IMPOSSIBLE

    shapes: dict[int, Shape] = {}
    for variable in contexts:
        parts = [shapes.pop(child) for child in below[variable]]
        shapes[variable] = (variables[variable].name, halve(parts)) if parts else variables[variable].name
    calls: list[_Call] = [(top, ()) for top in below[None]]
    root = out.balanced_product([recurse(build, call) for call in calls])
    return out.circuit(root, vtree=Vtree((halve([shapes[top] for top in below[None]]),))).with_network(network)


def boolean_network(
    families: Mapping[str, tuple[tuple[str, ...], Sequence[float]]], values: tuple[Value, Value] = (1, 0)
) -> Circuit:
    """From each variable's parents, and its chance of the first value in each of their states."""
    tables = {
        name: np.reshape([[chance, round(1 - chance, 12)] for chance in chances], [2] * (len(parents) + 1))
        for name, (parents, chances) in families.items()
    }
    network = Network({name: parents for name, (parents, _) in families.items()}, tables)
    return compile_network([Variable(name, values) for name in families], network)


def _chosen_order(families: list[tuple[int, ...]], vocabulary: Vocabulary) -> _Contexts:
    """With parents above their children the weights are the tables' own numbers, which is worth some size."""
    (causal, causal_size), (free, free_size) = (_eliminated(families, vocabulary.sizes, way) for way in (True, False))
    if free_size > _MOST_ELEMENTS and causal_size > _MOST_ELEMENTS:
        raise LimitError(
            f"This network's circuit would pass the limit of {MAX_EDGES:,} edges. Use one with fewer arrows."
        )
    return causal if causal_size <= min(max(3 * free_size, 1000), _MOST_ELEMENTS) else free


def _eliminated(families: list[tuple[int, ...]], sizes: list[int], children_first: bool) -> tuple[_Contexts, float]:
    """Greedily by the fewest states in the context. Also gives the number of elements that this order needs."""
    neighbours: list[set[int]] = [set() for _ in sizes]
    children = np.zeros(len(sizes), int)
    for family in families:
        children[list(family[:-1])] += children_first
        for member in family:
            neighbours[member] |= set(family) - {member}
    logs = np.log(sizes)
    costs = np.array([logs[list(around)].sum() for around in neighbours])
    contexts, total = {}, 0
    for _ in sizes:
        variable = len(sizes) - 1 - int(np.where(children > 0, np.inf, costs)[::-1].argmin())
        around = contexts[variable] = tuple(sorted(neighbours[variable]))
        total += math.prod(sizes[member] for member in (variable, *around))
        if total > _MOST_ELEMENTS:
            break
        costs[variable] = np.inf
        children[list(families[variable][:-1])] -= children_first
        for other in around:
            neighbours[other] = neighbours[other].union(around) - {other, variable}
            costs[other] = logs[list(neighbours[other])].sum()
    return contexts, total


def conditional_table(circuit: Circuit, name: str, parents: Sequence[str]) -> Floats:
    """P(name | parents), with an axis for each parent and then one for the variable. Uniform where undefined."""
    family = [circuit.vocabulary.position(member) for member in (*parents, name)]
    sizes = [circuit.vocabulary.sizes[member] for member in family]
    codes = np.full((math.prod(sizes), len(circuit.variables)), MISSING, np.int16)
    codes[:, family] = all_states(sizes)
    logs = batches.log_probs(plan_for(circuit.structure), circuit.weights, codes).reshape(sizes)
    logs[np.isneginf(logs).all(axis=-1)] = 0
    return np.exp(logs - log_sum_exp(logs)[..., None])
