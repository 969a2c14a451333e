"""A vtree that suits a formula: variables that constrain each other stay close, and independent parts split."""

import heapq
from collections import defaultdict
from collections.abc import Iterator

from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.vtree import Shape, Vtree, halve
from workbench.engine.language.syntax import Connective, Formula, Is, operands_of
from workbench.engine.logic.conditions import literal_of
from workbench.engine.traversal import fold, post_order

_MAX_CLIQUE = 10
# Past this many neighbours the order no longer helps, and finding it would take long.
_MAX_DEGREE = 64

Graph = dict[int, set[int]]


def vtree_for(formula: Formula, vocabulary: Vocabulary) -> Vtree:
    """The elimination tree of the formula's graph: each variable sits left of the parts that it separates."""
    count = len(vocabulary.variables)
    graph = _interactions(formula, vocabulary)
    eliminated = dict(_eliminate(graph))
    rank = {vertex: position for position, vertex in enumerate(eliminated)}
    below: dict[int | None, list[tuple[int, Shape]]] = defaultdict(list)

    def side_by_side(parent: int | None) -> Shape:
        return halve([shape for _, shape in sorted(below.pop(parent), key=lambda part: part[0])])

    for vertex, neighbours in eliminated.items():
        parts = [vocabulary.variables[vertex].name] if vertex < count else []
        if vertex in below:
            parts.append(side_by_side(vertex))
        if parts:
            below[min(neighbours, key=rank.__getitem__, default=None)].append((vertex, halve(parts)))
    return Vtree((side_by_side(None),))


def _interactions(formula: Formula, vocabulary: Vocabulary) -> Graph:
    """Variables of one conjunct are neighbours. A wide part gets a vertex of its own, which stands for its truth."""
    graph: Graph = {variable: set() for variable in range(len(vocabulary.variables))}

    def connect(clique: set[int]) -> None:
        for vertex in clique:
            graph.setdefault(vertex, set()).update(clique - {vertex})

    def vertices(node: Formula, below: list[set[int]]) -> set[int]:
        if isinstance(node, Is):
            return {literal_of(node, vocabulary)[0]}
        together = set().union(*below)
        if len(together) <= _MAX_CLIQUE:
            return together
        hub = {len(graph)}
        for part in below:
            connect(part | hub)
        return hub

    def conjuncts(node: Formula) -> tuple[Formula, ...]:
        return node.operands if isinstance(node, Connective) and node.operator == "and" else ()

    for part in post_order(formula, conjuncts):
        if not conjuncts(part):
            connect(fold(part, operands_of, vertices))
    return graph


def _eliminate(graph: Graph) -> Iterator[tuple[int, set[int]]]:
    """Each vertex with the neighbours it has left, fewest first. Later vertices go first, to end up on the right."""
    queue = [(len(neighbours), -vertex) for vertex, neighbours in graph.items()]
    heapq.heapify(queue)
    while queue and queue[0][0] <= _MAX_DEGREE:
        degree, negated = heapq.heappop(queue)
        vertex = -negated
        if vertex in graph and len(graph[vertex]) == degree:
            neighbours = graph.pop(vertex)
            for other in neighbours:
                graph[other] |= neighbours
                graph[other] -= {other, vertex}
                heapq.heappush(queue, (len(graph[other]), -other))
            yield vertex, neighbours
    remaining = sorted(graph, reverse=True)
    for position, vertex in enumerate(remaining):
        yield vertex, set(remaining[position + 1 : position + 2])
