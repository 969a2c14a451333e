"""The states that a circuit's graph allows, whatever its weights."""

import math
from collections.abc import Sequence

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Flags, Floats, no_evidence
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels import batches
from workbench.engine.kernels.passes import conditioned_weights
from workbench.engine.kernels.plan import Plan, plan_for
from workbench.engine.kernels.structure import PRODUCT, Structure


def count_paths(graph: WeightedGraph) -> int:
    """The number of paths through the graph, which in a deterministic circuit is its number of states."""
    counts: list[int] = []
    for kind, children in zip(graph.structure.kind.tolist(), graph.structure.children, strict=True):
        below = (counts[child] for child in children)
        counts.append(math.prod(below) if kind == PRODUCT or not children else sum(below))
    return counts[-1]


def free_weights(structure: Structure) -> int:
    """Not counting one at each sum, which the others fix."""
    return structure.num_parameters - len(np.unique(structure.group))


def lists_each_state_once(graph: WeightedGraph) -> bool:
    """Whether it is known that every state is possible, and by exactly one path."""
    return count_paths(graph) == math.prod(graph.vocabulary.sizes) and bool(graph.properties.deterministic)


def allows(graph: WeightedGraph, variables: Sequence[int], states: Codes) -> Flags:
    """Which of these states of some variables the graph allows."""
    return batches.count_paths(*_batch(graph, variables, states))[0]


def log_probs_of(graph: WeightedGraph, variables: Sequence[int], states: Codes) -> Floats:
    """Their log-probabilities at the graph's weights."""
    plan, rows = _batch(graph, variables, states)
    return batches.summed_log_probs(plan, graph.weights, rows)


def _batch(graph: WeightedGraph, variables: Sequence[int], states: Codes) -> tuple[Plan, Codes]:
    rows = graph.vocabulary.rows(variables, states)
    return plan_for(graph.structure, (rows != MISSING).any(axis=0)), rows


def state_count(graph: WeightedGraph, variables: Sequence[int]) -> int:
    return math.prod(graph.vocabulary.sizes[variable] for variable in variables)


def allowed_states(graph: WeightedGraph, variables: Sequence[int]) -> Codes:
    states = graph.vocabulary.states(variables)
    return states[allows(graph, variables, states)]


def is_uniform(graph: WeightedGraph) -> bool:
    """Whether each sum shares out by its children's numbers of paths, which if deterministic makes all states alike."""
    by_count = conditioned_weights(graph.structure, (graph.weights > 0).astype(float), no_evidence(graph.variables))[0]
    return bool(np.allclose(by_count, graph.weights, rtol=1e-9, atol=0) and graph.properties.deterministic)
