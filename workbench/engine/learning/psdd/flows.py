"""Which element each row passes through at each level.

A complete row meets exactly one element per level, so this is a table of levels by rows. It holds what one bitset
per element would, in space that does not grow with the circuit.
"""

from typing import NamedTuple

import numpy as np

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


def trace(graph: Graph, codes: Codes) -> Ints:
    """The routes from scratch. A row that the circuit rules out has −1 at every level."""
    route = np.full((len(graph.vtree), len(codes)), -1, np.int32)
    columns = np.ascontiguousarray(codes.T)
    _trace(graph.levels, graph.nodes, graph.elements, graph.existing(), graph.root, columns, route)
    return route


def follow(graph: Graph, rows: Rows, held_out: Rows, carried: Codes) -> Routes:
    """Route rows that are all possible, and count them on the graph's elements."""
    codes = np.concatenate([rows.codes, held_out.codes, carried])
    levels, elements = graph.levels, graph.elements
    answers = np.ascontiguousarray(codes[:, levels.test_variable] == levels.test_code).view(np.uint8)
    routes = Routes(trace(graph, codes), answers, np.array(rows.weights), np.array(held_out.weights))
    _count(elements, routes)
    return routes


def log_weights(graph: Graph, smoothing: float) -> Floats:
    """The logarithm of each element's smoothed weight."""
    total = len(graph.pairs)
    owner, count = graph.elements.owner[:total], graph.elements.flow[:total]
    totals = np.bincount(owner, count) + smoothing * graph.nodes.width[: len(graph.members)]
    return np.log((count + smoothing) / totals[owner])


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
def carried_log_probs(routes: Routes, log_weight: Floats) -> Floats:
    first = len(routes.weights) + len(routes.held_weights)
    totals = np.zeros(routes.route.shape[1] - first)
    for level in range(len(routes.route)):
        passed = routes.route[level, first:]
        for row in range(len(totals)):
            totals[row] += log_weight[np.uint32(passed[row])]
    return totals
