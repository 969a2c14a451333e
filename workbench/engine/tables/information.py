"""Dependence between columns: mutual information in nats, its G test, and the Markov blanket that the test finds."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats, Ints
from workbench.engine.errors import check_number
from workbench.engine.tables.encoding import Table, as_frame, encode
from workbench.engine.tables.measurements import has_infinities, is_measurement, table_domains
from workbench.engine.tables.one_hot import chosen_columns
from workbench.engine.tables.rows import Rows, RowWeights, split_weights
from workbench.engine.tables.values import MAX_VALUES

# Counting goes by blocks of this many one-hot columns and rows, which bounds the memory.
_BLOCK_COLUMNS, _BLOCK_ROWS = 512, 8192
# How many one-hot columns are tested against the rest before the groups are looked at again.
_BATCH_COLUMNS = 128
# Below this many rows for each degree of freedom, the G test is not to be trusted.
_ROWS_PER_FREEDOM = 5
_ROWS_PER_VALUE = 20


def _entropy(labels: Ints, weights: Floats) -> float:
    shares = np.bincount(labels, weights) / weights.sum()
    shares = shares[shares > 0]
    return float(-(shares * np.log(shares)).sum())


def joined(one: Ints, other: Ints) -> Ints:
    """A label from 0 for each distinct pair, and MISSING where either is."""
    known = (one != MISSING) & (other != MISSING)
    labels = np.full(len(one), MISSING, np.int64)
    pairs = one[known].astype(np.int64) * (int(other.max(initial=0)) + 1) + other[known]
    labels[known] = np.unique(pairs, return_inverse=True)[1]
    return labels


def g_test(one: Ints, other: Ints, given: Ints, weights: Floats) -> tuple[float, int]:
    """2N · I(one; other | given) over the rows that have all three, and its degrees of freedom.

    Only values that occur within a state of `given` count towards the degrees of freedom.
    """
    known = (one != MISSING) & (other != MISSING) & (given != MISSING)
    if not known.any():
        return 0.0, 0
    one, other, given, weights = one[known], other[known], given[known], weights[known]
    first, second = joined(given, one), joined(given, other)
    entropies = [_entropy(labels, weights) for labels in (first, second, joined(first, other), given)]
    spreads = [np.bincount(given[np.unique(labels, return_index=True)[1]]) for labels in (first, second)]
    freedom = int((np.maximum(spreads[0] - 1, 0) * np.maximum(spreads[1] - 1, 0)).sum())
    return max(0.0, 2 * weights.sum() * float(np.dot(entropies, [1, 1, -1, -1]))), freedom


def pairwise_information(codes: Codes, weights: Floats, sizes: Sequence[int], given: Ints | None = None) -> Floats:
    """I(i; j) for every two columns, or I(i; j | given), over the rows that have both. The diagonal is the entropy."""
    totals, counts = np.zeros((2, len(sizes), len(sizes)))
    for rows in [slice(None)] if given is None else (given == label for label in np.unique(given[given != MISSING])):
        total, count = information_totals(codes[rows], weights[rows], sizes)
        totals += total
        counts += count
    # Rounding makes equal pairs tie, whatever order their sums were taken in.
    return np.divide(totals, counts, out=totals, where=counts > 0).round(13)


def information_totals(codes: Codes, weights: Floats, sizes: Sequence[int]) -> tuple[Floats, Floats]:
    """For every two columns, N · I(i; j), which is half the G statistic, and the weight N of the rows with both."""
    widths = np.asarray(sizes, np.int64)
    totals, counts = np.zeros((2, len(widths), len(widths)))
    for one, other in combinations_with_replacement(_blocks(widths), 2):
        totals[one, other], counts[one, other] = _between(codes, weights, widths, one, other)
    totals, counts = (np.triu(part) + np.triu(part, 1).T for part in (totals, counts))
    return np.maximum(totals, 0), counts


def dependent_groups(codes: Codes, weights: Floats, sizes: Ints, significance: float) -> Ints:
    """A label for each column, shared by those that a chain of pairs links, each dependent by the G test.

    Pairs within the largest group so far need no test, and in a wide table that is soon most pairs.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.special import chdtri

    kinds, kind = np.unique(sizes, return_inverse=True)
    thresholds = chdtri(np.maximum(np.outer(kinds - 1, kinds - 1), 1), min(significance, 1.0))
    labels, untested = np.arange(len(sizes)), np.arange(len(sizes))
    while (outside := labels[untested] != np.bincount(labels).argmax()).any():
        untested, inside = untested[np.argsort(outside, kind="stable")], int((~outside).sum())
        batch = untested[: _blocks(sizes[untested], _BATCH_COLUMNS)[0].stop]
        others = untested[inside:] if len(batch) <= inside else untested
        parts = [_between(codes, weights, sizes, batch, others[block])[0] for block in _blocks(sizes[others])]
        down, across = np.nonzero(2 * np.hstack(parts) > thresholds[np.ix_(kind[batch], kind[others])])
        links = coo_array((np.ones(len(down)), (labels[batch[down]], labels[others[across]])), (labels.max() + 1,) * 2)
        labels, untested = connected_components(links.tocsr(), directed=False)[1][labels], untested[len(batch) :]
    return labels


def _blocks(sizes: Ints, width: int = _BLOCK_COLUMNS) -> list[slice]:
    edges = [*np.unique(_starts(sizes) // width, return_index=True)[1], len(sizes)]
    return list(map(slice, edges, edges[1:]))


def _between(
    codes: Codes, weights: Floats, sizes: Ints, one: Ints | slice, other: Ints | slice
) -> tuple[Floats, Floats]:
    """`information_totals` for each of some columns with each of some others."""
    # Single precision is twice as quick, and exact for whole numbers of this size.
    whole = weights.sum() < 2**24 and (weights == np.round(weights)).all()
    amounts = weights.astype(np.float32 if whole else np.float64)
    joint = np.zeros((sizes[one].sum(), sizes[other].sum()))
    for first in range(0, len(codes), _BLOCK_ROWS):
        rows = slice(first, first + _BLOCK_ROWS)
        left = indicators(codes[rows, one], sizes[one])
        right = left if one is other else indicators(codes[rows, other], sizes[other])
        joint += (left * amounts[rows, None]).T @ right.astype(amounts.dtype)
    return _from_joint(joint, _starts(sizes[one]), _starts(sizes[other]))


def indicators(codes: Codes, sizes: Ints) -> np.ndarray:
    """A flag for each row and each value of each column. A missing cell raises none."""
    values = np.arange(sizes.sum()) - np.repeat(_starts(sizes), sizes)
    return codes[:, np.repeat(np.arange(len(sizes)), sizes)] == values.astype(codes.dtype)


def _starts(sizes: Ints) -> Ints:
    return np.cumsum(sizes) - sizes


def _x_log_x(counts: Floats) -> Floats:
    return counts * np.log(np.maximum(counts, np.finfo(float).tiny))


def _add(values: Floats, starts: Ints, axis: int) -> Floats:
    """The sum over each column's values. Where all have two, slices are several times as quick."""
    if not np.array_equal(starts, np.arange(0, values.shape[axis], 2)) or values.shape[axis] % 2:
        return np.add.reduceat(values, starts, axis)
    return values[:, ::2] + values[:, 1::2] if axis else values[::2] + values[1::2]


def _from_joint(joint: Floats, down: Ints, across: Ints) -> tuple[Floats, Floats]:
    first, second = _add(joint, across, 1), _add(joint, down, 0)
    count = _add(first, down, 0)
    together = _add(_add(_x_log_x(joint), across, 1), down, 0) + _x_log_x(count)
    return together - _add(_x_log_x(first), down, 0) - _add(_x_log_x(second), across, 1), count


def markov_blanket(table: Table, variable: str, *, weights: RowWeights = None, significance: float = 0.01) -> list[str]:
    """The columns that shield `variable` from the others, most informative first.

    They are candidates for its parents in `do`. The blanket also holds its children and their other parents, so keep
    only those that come before it. `significance` is shared among all the columns tested. A measurement with
    under 20 rows for each of its numbers is tested by intervals.
    """
    from scipy.special import chdtrc

    frame, row_weights = split_weights(as_frame(table), weights)
    # Within a piece a number still varies, so it shields less well than its own values do, given rows to test them.
    most = min(MAX_VALUES, row_weights.sum() / _ROWS_PER_VALUE)
    measured = (cells for _, cells in frame.items() if is_measurement(cells))
    kept = {cells.name: False for cells in measured if cells.nunique() <= most or has_infinities(cells)}
    domains = table_domains(frame, weights=row_weights, numeric=kept)
    [variable] = chosen_columns(frame, [variable])
    rows = Rows(encode(frame, domains), row_weights).merged()
    columns = dict(zip(domains, rows.codes.T, strict=True))
    target = columns.pop(variable)
    level = check_number("significance", significance, positive=True) / max(1, len(columns))

    def strengths(candidates: list[str], given: list[str]) -> dict[str, float]:
        """For each candidate that is significantly dependent, how far G exceeds what chance would give."""
        context: Ints = np.zeros(len(rows), np.int64)
        for name in given:
            context = joined(context, columns[name])
        tests = {name: g_test(target, columns[name], context, rows.weights) for name in candidates}
        return {
            name: g - freedom
            for name, (g, freedom) in tests.items()
            if 0 < freedom * _ROWS_PER_FREEDOM <= rows.total and chdtrc(freedom, g) < level
        }

    blanket: list[str] = []
    while found := strengths([name for name in columns if name not in blanket], blanket):
        blanket.append(max(found, key=found.__getitem__))
    for name in list(blanket):
        if not strengths([name], [other for other in blanket if other != name]):
            blanket.remove(name)
    return blanket
