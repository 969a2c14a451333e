"""The circuits that a search can start from, with equal weights."""

from collections.abc import Sequence

from workbench.engine.errors import WorkbenchError, listing
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.vtree import Vtree, chain
from workbench.engine.learning.psdd.graph import Graph
from workbench.engine.learning.vtrees import require_same_variables
from workbench.engine.traversal import fold


def class_levels(vtree: Vtree, names: Sequence[str]) -> list[int] | None:
    """The inner nodes that have the class's variables as their left children, if those are the topmost ones."""
    levels: list[int] = []
    level = vtree.root
    while len(levels) < len(names) and not vtree.is_leaf(level) and vtree.is_leaf(vtree.left[level]):
        levels.append(level)
        level = vtree.right[level]
    return levels if len(levels) == len(names) and set(vtree.variables[: len(names)]) == set(names) else None


def fitting(vtree: Vtree, vocabulary: Vocabulary, classes: Sequence[str] = ()) -> Vtree:
    """A user's vtree, checked. One over the features alone gets the class on top."""
    if classes and not set(classes) & set(vtree.variables):
        vtree = Vtree(chain([*classes, vtree.shape()]))
    require_same_variables(vtree.variables, vocabulary.positions)
    if classes and class_levels(vtree, classes) is None:
        raise WorkbenchError(
            f"D-LearnPSDD needs {listing(classes)} at the top left of the vtree. Give a vtree of the features alone, "
            "use learn_vtree with the target, or set discriminative=False."
        )
    return vtree


def _independent(graph: Graph, top: int) -> int:
    def combine(level: int, below: list[int]) -> int:
        if below:
            return graph.add_node(level, [(below[0], below[1])])
        size = graph.vocabulary.sizes[graph.levels.variable[level]]
        return graph.add_node(level, [(-1, code) for code in range(size)])

    return fold(top, graph.vtree.children, combine)


def factorised(vtree: Vtree, vocabulary: Vocabulary, classes: Sequence[str] = ()) -> Graph:
    """Independent variables or, with a class on top of the vtree, naive Bayes."""
    graph = Graph(vtree, vocabulary)
    if not classes:
        graph.root = _independent(graph, vtree.root)
        return graph
    levels = class_levels(vtree, classes)
    assert levels is not None
    features = vtree.right[levels[-1]]

    def literal(level: int, value: object) -> int:
        variable = vocabulary.variables[graph.levels.variable[level - 1]]
        return graph.add_node(level - 1, [(-1, variable.code(value))], shared=True)

    if len(classes) == 1:
        pairs = [(literal(1, value), _independent(graph, features)) for value in vocabulary.domains[classes[0]]]
        graph.root = graph.add_node(1, pairs)
        return graph
    # From the bottom of the chain up: the choice among the classes so far, and each earlier class's way down.
    settled, open_choice = [_independent(graph, features) for _ in levels], None
    for level in reversed(levels):
        pairs = [] if open_choice is None else [(literal(level, 0), open_choice)]
        open_choice = graph.add_node(level, [(literal(level, 1), settled.pop()), *pairs])
        settled = [graph.add_node(level, [(literal(level, 0), sub)]) for sub in settled]
    assert open_choice is not None
    graph.root = open_choice
    return graph
