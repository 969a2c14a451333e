"""Which element each row passes through at each level.

A complete row meets exactly one element per level, so this is a table of levels by rows. It holds what one bitset
per element would, in space that does not grow with the circuit.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.engine.arrays import Codes, Floats, Ints, kernel
from workbench.engine.learning.psdd.graph import Elements, Graph, Levels, Nodes
from workbench.engine.tables.rows import Rows


class Routes(NamedTuple):
    """Training rows come first, then held-out rows, then any that are only carried along."""

    route: Ints
    # Rows by tests: 1 where the answer is yes.
    answers: Ints
    weights: Floats
    held_weights: Floats
    # Training rows by tests, if Split has a shortlist, which explains them.
    residuals: NDArray[np.float32]


def trace(graph: Graph, codes: Codes) -> Ints:
    """The routes from scratch. A row that the circuit rules out has −1 at every level."""
    route = np.full((len(graph.vtree), len(codes)), -1, np.int32)
    columns = np.ascontiguousarray(codes.T)
    _trace(graph.levels, graph.nodes, graph.elements, graph.existing(), graph.root, columns, route)
    return route


def follow(graph: Graph, rows: Rows, held_out: Rows, carried: Codes, *, shortlisted: bool = False) -> Routes:
    """Route rows that are all possible, and count them on the graph's elements."""
    codes = np.concatenate([rows.codes, held_out.codes, carried])
    levels, elements = graph.levels, graph.elements
    answers = np.ascontiguousarray(codes[:, levels.test_variable] == levels.test_code).view(np.uint8)
    residuals = np.zeros((len(rows) * shortlisted, answers.shape[1]), np.float32)
    routes = Routes(trace(graph, codes), answers, np.array(rows.weights), np.array(held_out.weights), residuals)
    _count(elements, routes)
    return routes


class Fit(NamedTuple):
    """For each element: the logarithm of its smoothed weight, and what it adds to each summed log-likelihood."""

    log_weight: Floats
    training: Floats
    held_out: Floats


@kernel
def refit(nodes: Nodes, elements: Elements, which: Ints, smoothing: float, fit: Fit) -> tuple[float, float]:
    """Bring these elements up to date. Returns the change in the training and held-out log-likelihoods."""
    training, held_out, node, total = 0.0, 0.0, -1, 0.0
    for element in which:
        if elements.owner[element] != node:
            node = elements.owner[element]
            total, sibling = smoothing * nodes.width[node], nodes.head[node]
            while sibling >= 0:
                total += elements.flow[sibling]
                sibling = elements.following[sibling]
        log_weight = fit.log_weight[element] = np.log((elements.flow[element] + smoothing) / total)
        own, held = elements.flow[element] * log_weight, elements.held_flow[element] * log_weight
        training += own - fit.training[element]
        held_out += held - fit.held_out[element]
        fit.training[element], fit.held_out[element] = own, held
    return training, held_out


@kernel
def _trace(
    levels: Levels, nodes: Nodes, elements: Elements, order: Ints, root: int, columns: Codes, route: Ints
) -> None:
    """Sixty-four rows at a time: upward to find which satisfy each element, then downward from the root."""
    one = np.uint64(1)
    satisfied = np.zeros(len(elements.owner), np.uint64)
    for first in range(0, columns.shape[1], 64):
        width = min(64, columns.shape[1] - first)
        true, flow = np.zeros(len(nodes.level), np.uint64), np.zeros(len(nodes.level), np.uint64)
        for element in order:
            node, prime, sub = elements.owner[element], elements.prime[element], elements.sub[element]
            bits = np.uint64(0)
            if prime >= 0:
                bits = true[prime] & true[sub]
            else:
                cells = columns[levels.variable[nodes.level[node]], first : first + width]
                for row in range(width):
                    bits |= np.uint64(cells[row] == sub) << np.uint64(row)
            satisfied[element] = bits
            true[node] |= bits
        flow[root] = true[root]
        for element in order[::-1]:
            node = elements.owner[element]
            bits = flow[node] & satisfied[element]
            if bits == 0:
                continue
            if elements.prime[element] >= 0:
                flow[elements.prime[element]] |= bits
                flow[elements.sub[element]] |= bits
            for row in range(width):
                if (bits >> np.uint64(row)) & one:
                    route[nodes.level[node], first + row] = element


@kernel
def _count(elements: Elements, routes: Routes) -> None:
    training = len(routes.weights)
    for passed in routes.route:
        for row in range(training):
            elements.flow[passed[row]] += routes.weights[row]
            elements.through[passed[row]] += 1
        for row in range(len(routes.held_weights)):
            elements.held_flow[passed[training + row]] += routes.held_weights[row]


@kernel
def move(levels: Levels, elements: Elements, routes: Routes, rows: Ints, top_down: Ints, copy_of: Ints) -> None:
    """Send rows to the copies of their elements: at the first level all of them, below it those whose node changed."""
    route, weights, held_weights = routes.route, routes.weights, routes.held_weights
    owner, count, held_count, through = elements.owner, elements.flow, elements.held_flow, elements.through
    for level in top_down:
        above = levels.parent[level]
        child = elements.prime if level < above else elements.sub
        for row in rows:
            old = route[level, row]
            if level != top_down[0] and owner[old] == child[route[above, row]]:
                continue
            new = route[level, row] = copy_of[old]
            if row < len(weights):
                through[old] -= 1
                through[new] += 1
                # Rounding must not leave a trace of weight where no row passes.
                count[old] = max(0.0, count[old] - weights[row]) if through[old] else 0.0
                count[new] += weights[row]
            elif row < len(weights) + len(held_weights):
                held_count[old] -= held_weights[row - len(weights)]
                held_count[new] += held_weights[row - len(weights)]


@kernel
def carried_log_probs(routes: Routes, log_weight: Floats, low: int, high: int) -> Floats:
    """The part of each carried row's log-probability that comes from the levels `low:high`."""
    first = len(routes.weights) + len(routes.held_weights)
    totals = np.zeros(routes.route.shape[1] - first)
    for level in range(low, min(high, len(routes.route))):
        passed = routes.route[level, first:]
        for row in range(len(totals)):
            totals[row] += log_weight[np.uint32(passed[row])]
    return totals
