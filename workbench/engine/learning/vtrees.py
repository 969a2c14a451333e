"""Learning a vtree that keeps related variables close together."""

import functools
from collections.abc import Callable

import numpy as np

from workbench.engine.arrays import Floats, Ints
from workbench.engine.errors import check_choice, check_whole
from workbench.engine.graph.vtree import Shape, Vtree, chain, halve
from workbench.engine.learning.evidence import Evidence, Target, gather
from workbench.engine.learning.grouping import Pairs, greedy_pairs, halves, matched_pairs
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import RowWeights
from workbench.engine.traversal import fold

METHODS = ("matching", "greedy", "top-down", "balanced", "left-linear", "right-linear", "random")


def learn_vtree(
    table: Table,
    *,
    target: Target = None,
    method: str = "matching",
    conditional: bool = True,
    orient: bool = False,
    weights: RowWeights = None,
    seed: int = 0,
) -> Vtree:
    """A vtree over the table's columns, by mutual information unless `method` names a fixed shape.

    A `target` goes on top, and the features are then compared given the class, unless `conditional` is false.
    With `orient`, the side of lower mean entropy goes left. Two columns are compared on the rows that have both.
    """
    evidence = gather(table, weights=weights, target=target)
    return vtree_from(evidence, method=method, conditional=conditional, orient=orient, seed=seed)


def vtree_from(
    evidence: Evidence, *, method: str = "matching", conditional: bool = True, orient: bool = False, seed: int = 0
) -> Vtree:
    check_choice("method", method, METHODS)
    random = np.random.default_rng(check_whole("seed", seed))
    shapes: list[Shape] = evidence.vocabulary.names(evidence.target)
    if names := evidence.vocabulary.names(evidence.features):
        information = functools.cache(lambda: evidence.information(conditional=conditional))
        builders: dict[str, Callable[[], Shape]] = {
            "matching": lambda: _bottom_up(names, information(), matched_pairs),
            "greedy": lambda: _bottom_up(names, information(), greedy_pairs),
            "top-down": lambda: _top_down(names, information(), np.arange(len(names))),
            "balanced": lambda: halve(names),
            "left-linear": lambda: functools.reduce(lambda left, right: (left, right), list[Shape](names)),
            "right-linear": lambda: chain(names),
            "random": lambda: _at_random(names, random),
        }
        shape = builders[method]()
        shapes.append(_oriented(shape, dict(zip(names, np.diag(information()), strict=True))) if orient else shape)
    return Vtree((chain(shapes),))


def _bottom_up(names: list[str], information: Floats, pair_up: Callable[[Floats], Pairs]) -> Shape:
    shapes: list[Shape] = list(names)
    totals, counts = information, np.ones(len(names))
    while len(shapes) > 1:
        affinity = totals / np.outer(counts, counts)
        np.fill_diagonal(affinity, 0)
        pairs = pair_up(affinity)
        spare = set(range(len(shapes))).difference(*pairs)
        groups = sorted([*pairs, *((item,) for item in spare)])
        order, starts = np.concatenate(groups), np.cumsum([0, *map(len, groups[:-1])])
        totals = np.add.reduceat(np.add.reduceat(totals[np.ix_(order, order)], starts, 0), starts, 1)
        counts = np.add.reduceat(counts[order], starts)
        shapes = [chain([shapes[item] for item in group]) for group in groups]
    return shapes[0]


def _top_down(names: list[str], information: Floats, members: Ints) -> Shape:
    """The recursion is only as deep as the logarithm of the count."""
    if len(members) <= 2:
        return chain([names[member] for member in members])
    return tuple(_top_down(names, information, members[half]) for half in halves(information[np.ix_(members, members)]))


def _at_random(names: list[str], random: np.random.Generator) -> Shape:
    shapes: list[Shape] = list(names)
    while len(shapes) > 1:
        shapes.append(tuple(shapes.pop(random.integers(len(shapes))) for _ in range(2)))
    return shapes[0]


def _oriented(shape: Shape, entropies: dict[str, float]) -> Shape:
    def join(part: Shape, below: list[tuple[Shape, float, int]]) -> tuple[Shape, float, int]:
        if not below:
            return part, entropies[part], 1
        shapes, totals, counts = zip(*sorted(below, key=lambda side: side[1] / side[2]), strict=True)
        return shapes, sum(totals), sum(counts)

    return fold(shape, lambda part: part if isinstance(part, tuple) else (), join)[0]
