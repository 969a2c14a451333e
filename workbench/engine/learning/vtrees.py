"""Learning a vtree that keeps related variables close together, by pairing or halving them."""

import functools
import itertools
from collections.abc import Callable, Iterable

import numpy as np

from workbench.engine.arrays import Flags, Floats, Ints
from workbench.engine.errors import WorkbenchError, check_choice, check_whole, listing
from workbench.engine.graph.vtree import Shape, Vtree, chain, halve
from workbench.engine.learning.data import Target, TrainingData, gather
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.measurements import NumericColumns
from workbench.engine.tables.rows import RowWeights
from workbench.engine.traversal import fold

METHODS = ("matching", "greedy", "top-down", "balanced", "left-linear", "right-linear", "random")
Pairs = list[tuple[int, int]]

# Up to the first count a matching weighs every pair, up to the second each item's likeliest partners.
_ALL_PAIRS, _LIKELY_PAIRS = 32, 256
_PARTNERS = 6
_ALL_HALVINGS = 12


def learn_vtree(
    table: Table,
    *,
    target: Target = None,
    method: str = "matching",
    conditional: bool = True,
    orient: bool = False,
    weights: RowWeights = None,
    numeric: NumericColumns = None,
    seed: int = 0,
) -> Vtree:
    """A vtree over the table's columns, by mutual information unless `method` names a fixed shape.

    A `target` goes on top, and the features are then compared given the class, unless `conditional` is false.
    With `orient`, the side of lower mean entropy goes left. Two columns are compared on the rows that have both.
    """
    data = gather(table, weights=weights, numeric=numeric, target=target)
    return vtree_from(data, method=method, conditional=conditional, orient=orient, seed=seed)


def vtree_from(
    data: TrainingData, *, method: str = "matching", conditional: bool = True, orient: bool = False, seed: int = 0
) -> Vtree:
    check_choice("method", method, METHODS)
    random = np.random.default_rng(check_whole("seed", seed))
    shapes: list[Shape] = data.vocabulary.names(data.target)
    if names := data.vocabulary.names(data.features):
        information = functools.cache(lambda: data.information(conditional=conditional))
        builders: dict[str, Callable[[], Shape]] = {
            "matching": lambda: _bottom_up(names, information(), matched_pairs),
            "greedy": lambda: _bottom_up(names, information(), greedy_pairs),
            "top-down": lambda: _top_down(names, information(), np.arange(len(names))),
            "balanced": lambda: halve(names),
            "left-linear": lambda: Vtree.left_linear(names).shape(),
            "right-linear": lambda: chain(names),
            "random": lambda: _at_random(names, random),
        }
        shape = builders[method]()
        shapes.append(_oriented(shape, dict(zip(names, np.diag(information()), strict=True))) if orient else shape)
    return Vtree((chain(shapes),))


def require_same_variables(in_vtree: Iterable[str], in_table: Iterable[str]) -> None:
    if odd := sorted(set(in_vtree) ^ set(in_table)):
        raise WorkbenchError(f"The vtree and the table need the same variables, but only one has {listing(odd)}.")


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


def greedy_pairs(affinity: Floats) -> Pairs:
    """The best pair, then the best of those still free, and so on."""
    ones, others = np.triu_indices(len(affinity), 1)
    order = np.argsort(-affinity[ones, others], kind="stable")
    free, pairs = np.ones(len(affinity), bool), []
    for batch in np.array_split(order, max(1, len(affinity))):
        batch = batch[free[ones[batch]] & free[others[batch]]]
        for one, other in zip(ones[batch].tolist(), others[batch].tolist(), strict=True):
            if free[one] and free[other]:
                free[one] = free[other] = False
                pairs.append((one, other))
    return pairs


def matched_pairs(affinity: Floats) -> Pairs:
    """Pairs of greatest total affinity: exact for few items, nearly so for more, and greedy for very many."""
    import networkx as nx

    count = len(affinity)
    if count <= 3 or count > _LIKELY_PAIRS:
        return greedy_pairs(affinity)
    # Whoever is paired with the dummy is the odd one out.
    padded = np.pad(affinity, (0, count % 2))
    # Whole numbers keep the blossom algorithm exact.
    padded = np.round(padded / max(padded.max(), 1e-300) * 2**40)
    candidates = list(itertools.combinations(range(len(padded)), 2))
    if count > _ALL_PAIRS:
        # The greedy pairs ensure that everyone can be matched.
        candidates = _likely_pairs(padded) + greedy_pairs(padded)
    graph = nx.Graph()
    graph.add_weighted_edges_from((one, other, int(padded[one, other])) for one, other in candidates)
    matching = nx.max_weight_matching(graph, maxcardinality=True)
    return sorted((min(pair), max(pair)) for pair in matching if max(pair) < count)


def _likely_pairs(affinity: Floats) -> Pairs:
    """The pairs that lose least at the dual prices of the assignment problem, which is matching relaxed."""
    from scipy.optimize import linear_sum_assignment

    gains = np.where(np.eye(len(affinity), dtype=bool), -np.inf, affinity)
    items, assigned = linear_sum_assignment(gains, maximize=True)
    prices = np.zeros(len(gains))
    for _ in items:
        profits = gains[items, assigned] - prices[assigned]
        raised = (gains - profits[:, None]).max(axis=0)
        if (raised <= prices).all():
            break
        prices = raised
    worth = (prices + profits) / 2
    partners = np.argsort(worth[:, None] + worth - gains, axis=1, kind="stable")[:, :_PARTNERS]
    return [(one, other) for one, row in enumerate(partners.tolist()) for other in row]


def halves(affinity: Floats) -> tuple[Ints, Ints]:
    """Two near-equal groups with little affinity between them: the least for few items, else a local minimum."""
    count = len(affinity)
    affinity = affinity - np.diag(np.diag(affinity))
    if count <= _ALL_HALVINGS:
        chosen = np.array(list(itertools.combinations(range(count), count // 2)))
        sides = (chosen[:, :, None] == np.arange(count)).any(axis=1)
        side = sides[((sides @ affinity) * ~sides).sum(axis=1).round(12).argmin()]
    else:
        side = _improved(affinity, _spectral_side(affinity))
    return np.flatnonzero(side == side[0]), np.flatnonzero(side != side[0])


def _spectral_side(affinity: Floats) -> Flags:
    from scipy.linalg import eigh

    count, means = len(affinity), affinity.mean(axis=0)
    centred = affinity - means - means[:, None] + means.mean()
    vectors = eigh(centred, subset_by_index=[count - 1, count - 1])[1]
    # LAPACK may return no vector when eigenvalues tie.
    direction = (vectors if vectors.size else np.linalg.eigh(centred)[1])[:, -1]
    direction = direction * np.sign(direction[np.abs(direction).argmax()])
    return np.argsort(np.argsort(direction, kind="stable")) < count // 2


def _improved(affinity: Floats, side: Flags) -> Flags:
    """Swap the best two items across the cut, while that helps."""
    for _ in range(len(side)):
        signs = np.where(side, 1.0, -1.0)
        pull = -signs * (affinity @ signs)
        ones, others = np.flatnonzero(side), np.flatnonzero(~side)
        gains = pull[ones, None] + pull[others] - 2 * affinity[np.ix_(ones, others)]
        one, other = np.unravel_index(gains.argmax(), gains.shape)
        if gains[one, other] <= 1e-12:
            break
        side[ones[one]], side[others[other]] = False, True
    return side
