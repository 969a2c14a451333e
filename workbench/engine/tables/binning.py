"""Where to cut a column of numbers into bins, and what to call the bins. A bin includes its upper cut."""

from itertools import pairwise

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Floats, Ints
from workbench.engine.errors import LimitError, Note, Remedy, WorkbenchError, check_whole, listing, shorten
from workbench.engine.tables.frames import widened
from workbench.engine.tables.values import MAX_VALUES

MAX_NUMBERS, MAX_LABELS = 32, 256
# A cut may move from the midpoint by this share of the gap, if that makes it shorter to write.
_LEEWAY = 1e-3
# Runs may end on either side of this many quantiles, and a column has at most so many runs.
_GRID, _MOST_RUNS = 128, 32


def check_bins(option: str, count: object) -> int:
    if (bins := check_whole(option, count, least=2)) > MAX_VALUES:
        raise LimitError(f"{option} is past the limit of {MAX_VALUES:,} values for a variable. Ask for fewer.")
    return bins


def quantile_cuts(values: Floats, bins: int, weights: Floats | None = None) -> Floats:
    """Cuts for at most `bins` bins of about equal weight. Equal values share a bin; NaN and infinities are ignored."""
    distinct, counts = _tally(values, np.zeros(len(values), np.int64), weights)
    if len(distinct) <= bins:
        return _between(distinct, list(range(1, len(distinct))))
    below = np.concatenate([[0], np.cumsum(counts[:, 0])])
    places = [0]
    # Each bin takes its share of what is left, so a value that many rows have does not use up several bins.
    for left in range(bins, 1, -1):
        first = places[-1] + 1
        if first < len(distinct):
            wanted = below[places[-1]] + (below[-1] - below[places[-1]]) / left
            places.append(first + int(np.abs(below[first:-1] - wanted).argmin()))
    return _between(distinct, places[1:])


def mdl_cuts(values: Floats, classes: Ints, weights: Floats | None = None) -> Floats:
    """Fayyad and Irani's cuts: split where the class entropy falls most, while the fall pays for describing the cut.

    `classes` are codes. Weights count as rows. Rows without a class or a finite value are ignored.
    """
    distinct, counts = _tally(values, classes, weights)
    places, pending = [], [(0, len(distinct))]
    while pending:
        first, last = pending.pop()
        if offset := _worthwhile_cut(counts[first:last]):
            places.append(first + offset)
            pending += [(first, first + offset), (first + offset, last)]
    return _between(distinct, sorted(places))


def _worthwhile_cut(counts: Floats) -> int:
    """How many of the distinct values go below the best cut, or 0 if it does not pay."""
    whole, rows = counts.sum(axis=0), counts.sum()
    if len(counts) < 2 or rows <= 1:
        return 0
    lower, upper = np.cumsum(counts, axis=0)[:-1], np.cumsum(counts[::-1], axis=0)[-2::-1]
    remaining = (lower.sum(axis=1) * _bits(lower) + upper.sum(axis=1) * _bits(upper)) / rows
    best = int(remaining.round(12).argmin())
    parts = np.array([whole, lower[best], upper[best]])
    kinds, entropies = (parts > 0).sum(axis=1), _bits(parts)
    labelling = kinds[0] * np.log2(3) + np.log2(1 - 2 * 3.0 ** -float(kinds[0])) - (kinds * entropies) @ [1, -1, -1]
    cost = (np.log2(max(rows - 1, 1)) + labelling) / rows
    return best + 1 if entropies[0] - remaining[best] > max(cost, 1e-12) else 0


def run_cuts(values: Floats, classes: Ints, weights: Floats, made: Floats) -> Floats:
    """The most probable way to cut a column into runs, each with its own mix of classes.

    All cuts are chosen together, so a spike is found although neither of its two cuts would pay alone. Those that
    are `made` already cost less to describe, so a new cut has to do clearly better than the nearest of them.
    Runs that bring neither a new cut nor a spike are a smooth curve seen as steps, and then no cuts are given.
    """
    distinct, counts = _tally(values, classes, weights)
    below = np.vstack([np.zeros(counts.shape[1]), np.cumsum(counts, axis=0)])
    old, places = np.searchsorted(distinct, made, "right"), np.arange(len(below))
    if len(distinct) > 2 * _GRID:
        after = np.searchsorted(below.sum(axis=1), np.linspace(0, below[-1].sum(), _GRID)[1:-1])
        places = np.unique([0, *old, *after - 1, *after, len(distinct)])
    costs = np.where(np.isin(places, old), np.log(len(made) + 1), 2 * np.log(len(places)))
    while len(starts := _best_runs(below[places], costs)) >= _MOST_RUNS:
        costs = 2 * costs + 1
    bounds = places[[0, *starts, -1]]
    mixes = np.diff(below[bounds], axis=0)
    rises = np.diff(mixes / mixes.sum(axis=1, keepdims=True), axis=0)
    spikes = (np.diff(bounds)[1:-1] == 1) & (rises[:-1] * rises[1:] < 0).any(axis=1)
    return _between(distinct, bounds[1:-1].tolist() if spikes.any() or not np.isin(places[starts], old).all() else [])


def _best_runs(below: Floats, costs: Floats) -> list[int]:
    """Where runs start, after the first. Each scores the likelihood of its classes under Jeffreys's prior."""
    from scipy.special import gammaln

    half, best, start = below.shape[1] / 2, np.zeros(len(below)), np.zeros(len(below), int)
    empty = 2 * half * gammaln(0.5) - gammaln(half)
    for end in range(1, len(below)):
        counts = below[end] - below[:end]
        scores = best[:end] + gammaln(counts + 0.5).sum(axis=1) - gammaln(counts.sum(axis=1) + half) - empty
        start[end], best[end] = scores.argmax(), scores.max() - costs[end]
    starts = [len(below) - 1]
    while starts[-1]:
        starts.append(int(start[starts[-1]]))
    return starts[-2:0:-1]


def _bits(counts: Floats) -> Floats:
    shares = counts / counts.sum(axis=1, keepdims=True)
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)


def _tally(values: Floats, classes: Ints, weights: Floats | None) -> tuple[Floats, Floats]:
    """The distinct values in order, and the weight of each class at each."""
    values, classes = np.asarray(values, float), np.asarray(classes)
    weights = np.ones(len(values)) if weights is None else np.asarray(weights, float)
    usable = np.isfinite(values) & (classes != MISSING) & (weights > 0)
    distinct, positions = np.unique(values[usable], return_inverse=True)
    width = int(classes.max(initial=0)) + 1
    counts = np.bincount(positions * width + classes[usable], weights[usable], len(distinct) * width)
    return distinct, counts.reshape(-1, width)


def _between(distinct: Floats, places: list[int]) -> Floats:
    return np.array([_midpoint(float(distinct[place - 1]), float(distinct[place])) for place in places], float)


def _midpoint(low: float, high: float) -> float:
    middle, leeway = low / 2 + high / 2, _LEEWAY * high - _LEEWAY * low
    spellings = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((cut for cut in spellings if abs(cut - middle) <= leeway and low <= cut < high), low)


def bin_codes(values: Floats, cuts: Floats) -> Ints:
    """Each value's bin, from 0, and MISSING for NaN."""
    return np.where(np.isnan(values), MISSING, np.searchsorted(cuts, values))


def bin_labels(cuts: Floats) -> list[str]:
    """`up to 2.45`, `2.45 to 4.75`, `over 4.75`."""
    words = [repr(float(cut) + 0.0).removesuffix(".0") for cut in cuts]
    if not words:
        return ["any"]
    return [f"up to {words[0]}", *(f"{low} to {high}" for low, high in pairwise(words)), f"over {words[-1]}"]


def needs_bins(column: pd.Series) -> bool:
    """Whether a column looks like a measurement or an identifier. A declared category is taken at its word."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    try:
        count = column.nunique()
    except TypeError:
        return False
    if count <= MAX_NUMBERS / 2:
        return False
    cells = column.dropna()
    if not pd.api.types.is_numeric_dtype(cells.infer_objects()):
        return count > MAX_LABELS or (count > MAX_NUMBERS and count > len(cells) / 2)
    return count > MAX_NUMBERS or (count > MAX_NUMBERS / 2 and bool((cells % 1 != 0).any()))


def refuse_unbinned(frame: pd.DataFrame) -> None:
    culprits = [f"{name!r} ({frame[name].nunique():,} values)" for name in frame.columns if needs_bins(frame[name])]
    if culprits:
        refusal = (
            f"These columns look continuous or like identifiers: {listing(culprits, 6)}. Bin numbers with "
            "wb.Discretiser().fit_transform(table), and drop identifiers. To keep every value of a column, "
            "declare it with .astype('category')."
        )
        raise WorkbenchError(Note(refusal, remedy=Remedy.BINS))


def as_numbers(column: pd.Series) -> Floats:
    column = widened(column)
    try:
        return (column if column.dtype.kind in "biuf" else column.astype(object)).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise WorkbenchError(
            f"Column {column.name!r} is not all numbers ({shorten(str(error))}). Correct or blank those cells."
        ) from None
