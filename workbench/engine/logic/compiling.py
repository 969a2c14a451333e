"""Formulas compiled to PSDDs, through PySDD in a child process and within a budget.

The vtree is chosen so that variables that constrain each other stay close, and independent parts split.
"""

import heapq
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.engine.errors import LimitError, WorkbenchError, listing, shorten
from workbench.engine.graph.variables import Domain, Vocabulary
from workbench.engine.graph.vtree import Shape, Vtree, halve
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels.structure import INDICATOR, MAX_EDGES, PRODUCT
from workbench.engine.language.syntax import Connective, Formula, Is, Word, conjuncts, operands_of
from workbench.engine.logic import sdd_worker
from workbench.engine.logic.bit_coding import BitCoding, Gate
from workbench.engine.logic.conditions import cuts_of, position_of
from workbench.engine.logic.cuts import Cut
from workbench.engine.logic.sdd import Sdd, over_budget, uniform_psdd
from workbench.engine.traversal import fold

TIME_LIMIT = 30.0
MAX_NODES = 250_000
# Timers overflow on much more than this many seconds.
_LONGEST_WAIT = 1e6
_MAX_CLIQUE = 10
# Past this many neighbours the order no longer helps, and finding it would take long.
_MAX_DEGREE = 64

_Neighbours = dict[int, set[int]]
# The worker's nodes, and the number of their root.
_Diagram = tuple[list[tuple[int, Any]], int]


def psdd_of(
    formula: Formula,
    variables: Sequence[Domain],
    vtree: Vtree | None,
    time_limit: float = TIME_LIMIT,
    max_nodes: int = MAX_NODES,
) -> WeightedGraph:
    """The uniform PSDD of a syntax tree. Pieces are first cut at its thresholds."""
    if shapeless := [variable for variable in variables if not variable.values]:
        raise WorkbenchError(f"Give {listing(shapeless)} some edges, as in Numeric(name, edges=[0, 10, 20]).")
    cuts = cuts_of(formula, Vocabulary(variables))
    variables = [cuts[at].cut_variable if at in cuts else variable for at, variable in enumerate(variables)]
    vocabulary = Vocabulary(variables)
    cuts = cuts_of(formula, vocabulary) if any(cut.changes for cut in cuts.values()) else cuts
    if vtree is None:
        vtree = vtree_for(formula, vocabulary)
    elif differing := sorted(set(vtree.variables) ^ set(vocabulary.positions)):
        raise WorkbenchError(
            f"The vtree needs one leaf for each variable and no others, but they differ in {listing(differing)}."
        )
    return uniform_psdd(sdd_of(formula, cuts, vtree, time_limit, max_nodes), variables, max_nodes=max_nodes)


def sdd_of(
    formula: Formula, cuts: Mapping[int, Cut], vtree: Vtree, time_limit: float = TIME_LIMIT, max_nodes: int = MAX_NODES
) -> Sdd:
    coding = BitCoding(formula, cuts, vtree)
    return coding.decode(*_compiled(coding.vtree_text(), coding.bit_tree, coding.gates(), time_limit, max_nodes))


def one_path_each(graph: WeightedGraph, time_limit: float) -> WeightedGraph:
    """A deterministic circuit that allows the same states as this graph. Its values are their positions."""
    coded = [Domain(variable.name, range(len(variable.values))) for variable in graph.variables]
    values = Connective("or", tuple(Is(Word(v.name), Word(str(code))) for v in coded for code in v.values))
    coding = BitCoding(values, cuts_of(values, Vocabulary(coded)), graph.vtree or Vtree.balanced(coded))
    gates = coding.gates_of(graph.structure, [variable.name for variable in coded])
    diagram = _compiled(coding.vtree_text(), coding.bit_tree, gates, time_limit, MAX_NODES)
    return uniform_psdd(coding.decode(*diagram), coded, max_nodes=MAX_NODES)


def support_diagram(
    graph: WeightedGraph, vtree: Vtree, vtree_text: str, literal: Callable[[int, int], int]
) -> _Diagram:
    """The canonical SDD of the states of positive probability.

    `literal` gives the signed number, as in `vtree_text`, of a variable's position and a value's code.
    """
    structure, weights, gates = graph.structure, iter(graph.weights.tolist()), []
    for node, (kind, children) in enumerate(zip(structure.kind.tolist(), structure.children, strict=True)):
        if kind == INDICATOR:
            gates.append(("bit", [literal(structure.variable[node], structure.code[node])]))
        else:
            gates.append(("and", children) if kind == PRODUCT else ("or", [c for c in children if next(weights)]))
    return _compiled(vtree_text, vtree, gates, TIME_LIMIT, MAX_EDGES)


def _compiled(vtree_text: str, vtree: Vtree, gates: list[Gate], time_limit: float, max_nodes: int) -> _Diagram:
    with tempfile.TemporaryDirectory() as folder:
        # PySDD takes a vtree of a given shape only from a file.
        path = Path(folder, "bits.vtree")
        path.write_text(vtree_text, encoding="ascii")
        job = {"vtree": str(path), "depths": vtree.depths(), "gates": gates, "max_nodes": max_nodes}
        answer = _run_worker(job, min(time_limit, _LONGEST_WAIT))
    if answer is None:
        raise over_budget(max_nodes)
    return answer["nodes"], answer["root"]


def _run_worker(job: dict[str, Any], seconds: float) -> Any:
    # The child finds packages where this process does, and not among the user's files in the current folder.
    search_path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[3])])
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", sdd_worker.__name__],
            input=json.dumps({**job, "seconds": seconds}).encode(),
            capture_output=True,
            timeout=seconds,
            env={**os.environ, "PYTHONPATH": search_path},
        )
    except subprocess.TimeoutExpired:
        raise LimitError(
            f"Compiling this formula takes over the time budget of {seconds:g} seconds. Try another vtree or a "
            "simpler formula. In compile_formula, time_limit= raises the budget."
        ) from None
    if done.returncode == 0:
        return json.loads(done.stdout)
    complaint = done.stderr.decode(errors="replace").strip()
    if done.returncode < 0 or "alloc" in complaint or "MemoryError" in complaint:
        raise LimitError(
            f"The compiler was stopped, most likely at its memory budget of {sdd_worker.MAX_BYTES / 2**30:g} GB. "
            "Try another vtree or a simpler formula."
        )
    last_line = shorten(complaint.rpartition("\n")[2], 200)
    raise WorkbenchError(f"The compiler failed ({last_line}). Check that PySDD is installed and can be imported.")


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


def _interactions(formula: Formula, vocabulary: Vocabulary) -> _Neighbours:
    """Variables of one conjunct are neighbours. A wide part gets a vertex of its own, which stands for its truth."""
    graph: _Neighbours = {variable: set() for variable in range(len(vocabulary.variables))}

    def connect(clique: set[int]) -> None:
        for vertex in clique:
            graph.setdefault(vertex, set()).update(clique - {vertex})

    def vertices(node: Formula, below: list[set[int]]) -> set[int]:
        if isinstance(node, Is):
            return {position_of(node.name, vocabulary)}
        together = set().union(*below)
        if len(together) <= _MAX_CLIQUE:
            return together
        hub = {len(graph)}
        for part in below:
            connect(part | hub)
        return hub

    for part in conjuncts([formula]):
        connect(fold(part, operands_of, vertices))
    return graph


def _eliminate(graph: _Neighbours) -> Iterator[tuple[int, set[int]]]:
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
