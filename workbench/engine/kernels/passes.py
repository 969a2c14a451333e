"""Passes over the nodes for one piece of evidence, in log space: values, samples and the best path.

The evidence is a row of codes and, by variable, the logarithm of a `soft` number that multiplies each indicator.
"""

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Flags, Floats, Ints, dual_kernel, log
from workbench.engine.kernels.batches import NO_SOFT, Soft
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, SUM, Arrays, Structure
from workbench.engine.kernels.tied import by_edge


def node_log_values(
    structure: Structure, weights: Floats, evidence: Codes, soft: Soft = NO_SOFT, *, best: bool = False
) -> Floats:
    """The logarithm of each node's value. With `best`, a sum takes its largest term."""
    structure, weights = by_edge(structure, weights)
    values = np.zeros(len(structure))
    for variable, logs in soft.items():
        leaves = structure.variable == variable
        values[leaves] = logs[structure.code[leaves]]
    _upward(structure.arrays, structure.first_parameter, log(weights), np.array(evidence), best, values)
    return values


def edge_log_values(structure: Structure, weights: Floats, node_values: Floats) -> Floats:
    """For each parameter, the logarithm of its weight times its child's value."""
    below = structure.child[np.repeat(structure.kind == SUM, np.diff(structure.start))]
    return log(weights) + node_values[below]


def conditioned_weights(
    structure: Structure, weights: Floats, evidence: Codes, soft: Soft = NO_SOFT
) -> tuple[Floats, float]:
    """The weight of each edge given the evidence, and the log of the root's value."""
    structure, weights = by_edge(structure, weights)
    values = node_log_values(structure, weights, evidence, soft)
    totals = values[structure.owner]
    shares = np.exp(edge_log_values(structure, weights, values) - np.where(np.isfinite(totals), totals, 0))
    return structure.normalised(shares), float(values[-1])


def node_shares(structure: Structure, weights: Floats, evidence: Codes, soft: Soft = NO_SOFT) -> Floats:
    """For each node, the probability given the evidence that a sample's path passes through it."""
    shares = conditioned_weights(structure, weights, evidence, soft)[0]
    return _downward(structure.kind, structure.start, structure.child, structure.first_parameter, shares)


@dual_kernel
def _downward(kind: Ints, start: Ints, child: Ints, first_parameter: Ints, shares: Floats) -> Floats:
    reach = np.zeros(len(kind))
    reach[-1] = 1.0
    for node in range(len(kind) - 1, -1, -1):
        for edge in range(start[node], start[node + 1]):
            share = shares[first_parameter[node] + edge - start[node]] if kind[node] == SUM else 1.0
            reach[child[edge]] += reach[node] * share
    return reach


def sample_codes(
    structure: Structure, weights: Floats, evidence: Codes, count: int, random: np.random.Generator
) -> Codes:
    """Exact samples given evidence that is possible."""
    shares = conditioned_weights(structure, weights, evidence)[0]
    samples = np.empty((count, len(evidence)), np.int16)
    _sample(structure.arrays, structure.first_parameter, shares, random, samples)
    return samples


def best_path(structure: Structure, weights: Floats, evidence: Codes, soft: Soft = NO_SOFT) -> tuple[Codes, Flags]:
    """The state and the edges of the heaviest single path, which is the most probable if deterministic."""
    terms = edge_log_values(structure, weights, node_log_values(structure, weights, evidence, soft, best=True))
    state, on_path = np.array(evidence), np.zeros(len(structure.child), bool)
    stack = [structure.root]
    while stack:
        node = stack.pop()
        first, last = structure.start[node : node + 2]
        if structure.kind[node] == INDICATOR:
            state[structure.variable[node]] = structure.code[node]
        elif structure.kind[node] == SUM:
            first += np.argmax(terms[structure.parameters(node)])
            last = first + 1
        on_path[first:last] = True
        stack.extend(structure.child[first:last].tolist())
    return state, on_path


@dual_kernel
def _upward(
    arrays: Arrays, first_parameter: Ints, log_weights: Floats, evidence: Codes, best: bool, values: Floats
) -> None:
    kind, variable, code, start, child = arrays
    for node in range(len(kind)):
        if kind[node] == INDICATOR:
            seen = evidence[variable[node]]
            if seen != MISSING and seen != code[node]:
                values[node] = -np.inf
        elif kind[node] == PRODUCT:
            for edge in range(start[node], start[node + 1]):
                values[node] += values[child[edge]]
        else:
            total = -np.inf
            for edge in range(start[node], start[node + 1]):
                term = log_weights[first_parameter[node] + edge - start[node]] + values[child[edge]]
                total = max(total, term) if best else np.logaddexp(total, term)
            values[node] = total


@dual_kernel
def _sample(arrays: Arrays, first_parameter: Ints, shares: Floats, random: np.random.Generator, samples: Codes) -> None:
    kind, variable, code, start, child = arrays
    running = shares.copy()
    for node in range(len(kind)):
        for parameter in range(first_parameter[node] + 1, first_parameter[node + 1]):
            running[parameter] += running[parameter - 1]
    stack = np.empty(samples.shape[1] + 1, np.int64)
    for row in range(len(samples)):
        stack[0], depth = len(kind) - 1, 1
        while depth:
            depth -= 1
            node = stack[depth]
            first, last = start[node], start[node + 1]
            if kind[node] == INDICATOR:
                samples[row, variable[node]] = code[node]
            elif kind[node] == SUM:
                totals = running[first_parameter[node] : first_parameter[node + 1]]
                # The draw is above zero, so an edge with no share is never picked.
                first += np.searchsorted(totals, (1.0 - random.random()) * totals[-1])
                last = first + 1
            for edge in range(first, last):
                stack[depth] = child[edge]
                depth += 1
