"""Pairing and halving items by a symmetric matrix of affinities."""

import itertools

import numpy as np

from workbench.engine.arrays import Flags, Floats, Ints

Pairs = list[tuple[int, int]]

# Up to the first count a matching weighs every pair, up to the second each item's likeliest partners.
_ALL_PAIRS, _LIKELY_PAIRS = 32, 256
_PARTNERS = 6
_ALL_HALVINGS = 12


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
