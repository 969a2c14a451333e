"""The states that a circuit's graph allows, whatever its weights."""

import math
from collections.abc import Sequence

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Flags, all_states
from workbench.engine.circuits import batches
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.passes import conditioned_weights
from workbench.engine.circuits.plan import plan_for
from workbench.engine.circuits.structure import PRODUCT


def count_paths(circuit: Circuit) -> int:
    """The number of paths through the graph, which in a deterministic circuit is its number of states."""
    counts: list[int] = []
    for kind, children in zip(circuit.structure.kind.tolist(), circuit.structure.children, strict=True):
        below = (counts[child] for child in children)
        counts.append(math.prod(below) if kind == PRODUCT or not children else sum(below))
    return counts[-1]


def lists_each_state_once(circuit: Circuit) -> bool:
    """Whether it is known that every state is possible, and by exactly one path."""
    return count_paths(circuit) == math.prod(circuit.vocabulary.sizes) and bool(circuit.properties.deterministic)


def allows(circuit: Circuit, variables: Sequence[int], states: Codes) -> Flags:
    """Which of these states of some variables the graph allows."""
    rows = np.full((len(states), len(circuit.variables)), MISSING, np.int16, order="F")
    rows[:, list(variables)] = states
    return batches.count_paths(plan_for(circuit.structure, (rows != MISSING).any(axis=0)), rows)[0]


def state_count(circuit: Circuit, variables: Sequence[int]) -> int:
    return math.prod(circuit.vocabulary.sizes[variable] for variable in variables)


def allowed_states(circuit: Circuit, variables: Sequence[int]) -> Codes:
    states = all_states([circuit.vocabulary.sizes[variable] for variable in variables])
    return states[allows(circuit, variables, states)]


def is_uniform(circuit: Circuit) -> bool:
    """Whether each sum shares out by its children's numbers of paths, which if deterministic makes all states alike."""
    structure, nothing = circuit.structure, np.full(len(circuit.variables), MISSING, np.int16)
    by_count = conditioned_weights(structure, (circuit.weights > 0).astype(float), nothing)[0]
    return bool(np.allclose(by_count, circuit.weights, rtol=1e-9, atol=0) and circuit.properties.deterministic)
