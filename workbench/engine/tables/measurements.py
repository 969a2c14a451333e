"""From a column of raw numbers to the disjoint pieces of a numeric variable."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from workbench.engine.arrays import Flags, Floats
from workbench.engine.errors import Note, Remedy, WorkbenchError, listing, shorten, suggestion
from workbench.engine.tables.binning import as_numbers, check_bins, needs_bins, quantile_cuts
from workbench.engine.tables.encoding import domains_of, encode
from workbench.engine.tables.pieces import Piece, Pieces
from workbench.engine.tables.values import BOOLEAN, Value

# True, False, names or `Numeric`s, or a mapping from names to True, False, a number of intervals, or edges.
NumericColumns = Any

_LARGEST = 1e307
_MOST_INTERVALS, _MOST_CANDIDATES = 16, 512
_LEAST_SPIKE_SHARE = 0.004
# In rows. A tail draws past its last number one time in 50, so it holds few.
_IN_TAIL, _LEAST_IN_PEAK = 10, 4


def is_measurement(column: pd.Series) -> bool:
    """Whether it holds numbers, and too many different ones to be labels."""
    return needs_bins(column) and holds_numbers(column)


def holds_numbers(column: pd.Series) -> bool:
    """Other than just 0 and 1."""
    kinds, cells = ("integer", "floating", "mixed-integer-float", "decimal"), column.dropna()
    return pd.api.types.infer_dtype(cells) in kinds and not cells.isin(BOOLEAN).all()


def has_infinities(cells: pd.Series) -> bool:
    """No density covers them, but the outer bins do."""
    return bool(np.isinf(as_numbers(cells)).any())


def refuse_identifiers(frame: pd.DataFrame, numeric: NumericColumns = None) -> None:
    """Text or dates with too many different values. A column that `numeric` mentions is taken at its word."""
    columns = (frame[name] for name in frame.columns.difference(list(_as_mapping(frame, numeric)), sort=False))
    if culprits := [cells for cells in columns if needs_bins(cells) and not is_measurement(cells)]:
        counted = listing((f"{cells.name!r} ({cells.nunique():,} values)" for cells in culprits), 6)
        dated = all(cells.dtype.kind in "mM" for cells in culprits)
        refusal = (
            f"These columns {'hold times' if dated else 'look like identifiers'}, and are not stored as numbers: "
            f"{counted}. Drop them, or turn them into numbers{', such as days' * dated}. "
            "To keep every value of a column, declare it with .astype('category')."
        )
        raise WorkbenchError(Note(refusal, remedy=Remedy.BINS))


def table_domains(
    frame: pd.DataFrame,
    valid: pd.DataFrame | None = None,
    *,
    weights: Floats | None = None,
    numeric: NumericColumns = None,
    detect: bool = True,
) -> dict[str, tuple[Value, ...]]:
    """Each column's values, or its pieces if `numeric` says so. With `detect`, other measurements get pieces too."""
    choices = _choices(frame, numeric, detect)
    found = {} if 0 < len(choices) == frame.shape[1] else domains_of(frame.drop(columns=list(choices)), valid)
    for name, choice in choices.items():
        found[name] = _chosen_pieces(frame[name], choice, weights, None if valid is None else valid.get(name))
    return {name: found[name] for name in frame.columns}


def _choices(frame: pd.DataFrame, numeric: NumericColumns, detect: bool) -> dict[str, Any]:
    """For each numeric column: True, a number of intervals, edges or its pieces."""
    given = _as_mapping(frame, numeric)
    if absent := [name for name in given if name not in frame.columns]:
        raise WorkbenchError(
            f"numeric= names columns, and there is no column {shorten(absent[0])!r}."
            f"{suggestion(absent[0], frame.columns)} The columns are {listing(frame.columns)}."
        )
    choices = {name: given[name] if name in given else detect and is_measurement(frame[name]) for name in frame.columns}
    return {name: choice for name, choice in choices.items() if choice is not False and choice is not np.False_}


def _as_mapping(frame: pd.DataFrame, numeric: NumericColumns) -> dict[str, Any]:
    if isinstance(numeric, bool):
        return {name: numeric for name in frame.columns if holds_numbers(frame[name])}
    if isinstance(numeric, Mapping):
        return {str(name): getattr(choice, "pieces", choice) for name, choice in numeric.items()}
    listed = [] if numeric is None else numeric if pd.api.types.is_list_like(numeric) else [numeric]
    return {str(each): getattr(each, "pieces", None) or True for each in listed}


def _chosen_pieces(column: pd.Series, choice: Any, weights: Floats | None, held_out: pd.Series | None) -> Pieces:
    if isinstance(choice, Pieces) and choice:
        if not choice.disjoint:
            raise WorkbenchError(f"The pieces of {column.name!r} overlap, so rows cannot be counted. Give it edges.")
        # This refuses a number that no piece holds.
        encode(column.to_frame(), {str(column.name): choice})
        return choice
    whole = held_out is None or _is_whole(as_numbers(held_out))
    if isinstance(choice, bool | np.bool_ | Pieces):
        return pieces_of(column, weights, may_be_whole=whole)
    if pd.api.types.is_list_like(choice):
        return pieces_of(column, weights, edges=choice, may_be_whole=whole)
    intervals = check_bins(f"The number of intervals of {column.name!r}", choice)
    return pieces_of(column, weights, intervals=intervals, may_be_whole=whole)


def pieces_of(
    column: pd.Series,
    weights: Floats | None = None,
    *,
    intervals: int | None = None,
    edges: Iterable[float] | None = None,
    may_be_whole: bool = True,
) -> Pieces:
    """Intervals between two tails, and a point for each number that is far commoner than its neighbours.

    There are `intervals` of about equal weight, and up to as many more where the density changes sharply.
    Given `edges` are used as they are, with tails beyond them.
    """
    numbers = _checked(column)
    whole = may_be_whole and _is_whole(numbers)
    values, counts, repeats = _tally(numbers, weights)
    if not len(values):
        raise WorkbenchError(f"Column {column.name!r} has no numbers to learn from. Drop it.")
    points: list[float] = []
    if edges is not None:
        cuts = _own_cuts(column.name, edges, whole, values[-1])
    else:
        intervals = intervals or int(np.clip(round(0.5 * counts.sum() ** (1 / 3)), 3, _MOST_INTERVALS))
        spikes = _spikes(repeats, intervals)
        if not whole:
            # Too few other numbers to spread a density over are points too.
            spikes |= (~spikes).sum() < 2
            points = values[spikes].tolist()
            kept = spikes if spikes.all() else ~spikes
            values, counts, spikes = values[kept], counts[kept], spikes[kept]
        cuts = _cuts(values, counts, spikes, intervals, whole)
    spare = (cuts[-1] - cuts[0]) / 10 or abs(cuts[0]) / 10 or 1.0
    lower = _tail(cuts[0], min(values[0], cuts[0]), counts[values < cuts[0]].sum(), -spare, whole)
    upper = _tail(cuts[-1], max(values[-1] + whole, cuts[-1]), counts[values >= cuts[-1]].sum(), spare, whole)
    inner = [Piece.interval(low, high, whole) for low, high in itertools.pairwise(cuts)]
    return Pieces(sorted([lower, *inner, *map(Piece.point, points), upper], key=lambda piece: (piece.low, piece.high)))


def _tail(edge: float, extreme: float, rows: float, spare: float, whole: bool) -> Piece:
    """`spare` gives its side, and its reach if no number lies there."""
    reach = abs(extreme - edge) or abs(spare)
    if whole and reach == 1:
        # However many rows have the last number, it should as seldom be passed.
        reach = max(reach / max(1.0, rows / _IN_TAIL) ** 0.25, 0.001)
    least = max(float(np.spacing(abs(edge))), 1e-320)
    extreme = float(edge + math.copysign(max(reach, least), spare))
    # The circuit's text shows this number.
    return Piece.tail(edge, round(extreme, 3) if whole else extreme, whole)


def _checked(column: pd.Series) -> Floats:
    if column.dtype.kind in "mM":
        raise WorkbenchError(f"Column {column.name!r} holds times. Turn them into numbers, such as days, first.")
    numbers = as_numbers(column)
    if len(wild := np.flatnonzero(np.abs(numbers) > _LARGEST)):
        raise WorkbenchError(
            f"Column {column.name!r} holds {numbers[wild[0]]:g} in row {wild[0] + 1}, but a density needs finite "
            f"numbers, of at most {_LARGEST:g} in size. Correct or blank such cells."
        )
    return numbers


def _is_whole(numbers: Floats) -> bool:
    return not ((numbers > np.floor(numbers)) | (np.abs(numbers) >= 2**52)).any()


def _tally(numbers: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """The distinct numbers, the weight of each in rows, and how often each was seen. Whole weights are repeats."""
    weights = np.ones(len(numbers)) if weights is None else np.asarray(weights, float)
    usable = ~np.isnan(numbers) & (weights > 0)
    (values, places), weights = np.unique(numbers[usable], return_inverse=True), weights[usable]
    counts = np.bincount(places, weights)
    if _is_whole(weights):
        return values, counts, counts
    return values, counts / weights.mean(), np.bincount(places).astype(float)


def _own_cuts(name: object, edges: Iterable[float], whole: bool, largest: float) -> list[float]:
    try:
        cuts = np.array(list(edges), float)
    except (TypeError, ValueError):
        cuts = np.zeros(0)
    if cuts.ndim != 1 or not (cuts[:-1] < cuts[1:]).all() or not np.isfinite(cuts).any():
        raise WorkbenchError(f"The edges of {name!r} are rising numbers, not {shorten(repr(edges))}.")
    # The last of several edges is inside its interval, as in a histogram.
    if len(cuts) > 1 and (whole or cuts[-1] == largest):
        cuts[-1] = np.nextafter(cuts[-1], np.inf)
    return np.unique((np.ceil(cuts) if whole else cuts)[np.isfinite(cuts)]).tolist()


def _spikes(repeats: Floats, most: int) -> Flags:
    common = np.flatnonzero(repeats >= max(2, _LEAST_SPIKE_SHARE * repeats.sum()))
    usual = np.median(sliding_window_view(np.pad(repeats, 3, "reflect"), 7)[common][:, [0, 1, 2, 4, 5, 6]], axis=1)
    found = common[(repeats[common] >= 3 * usual + 5 * np.sqrt(usual)) | (repeats[common] > repeats.sum() / 3)]
    return np.isin(np.arange(len(repeats)), found[np.argsort(-repeats[found], kind="stable")[:most]])


def _cuts(values: Floats, counts: Floats, spikes: Flags, intervals: int, whole: bool) -> list[float]:
    if len(values) == 1:
        return [values[0], values[0] + 1] if whole else [values[0]]
    below = np.concatenate([[0], np.cumsum(counts)])
    # Gap k lies between values k − 1 and k.
    outer = min(_IN_TAIL, below[-1] / 4)
    first = int(np.clip(np.searchsorted(below, outer, "right") - 1, 1, len(values) - 1))
    last = int(np.clip(np.searchsorted(below, below[-1] - outer), first, len(values) - 1))
    even = np.searchsorted(values, quantile_cuts(values[~spikes], intervals, counts[~spikes]), "right")
    starts, ends = _gap_ends(values, whole)
    cuts = {_round(values[gap - 1], values[gap], whole) for gap in (first, *even, last) if first <= gap <= last}
    if whole:
        alone = spikes.copy()
        alone[[0, -1]] |= counts[[0, -1]] > _IN_TAIL
        cuts = {cut for cut in cuts if not alone[np.searchsorted(values, cut) - np.array([1, 0])].any()}
        cuts |= {end for at in values[alone] for end in (at, at + 1) if values[0] < end <= values[-1]}
    steps = np.geomspace(1, len(starts), _MOST_CANDIDATES // 4).astype(int) - 1
    spread = np.linspace(0, len(starts) - 1, _MOST_CANDIDATES).astype(int)
    widest = np.argsort(starts - ends)[: _MOST_CANDIDATES // 4]
    gaps = np.unique(np.concatenate([steps, len(starts) - 1 - steps, spread, widest]))
    found, places = sorted(cuts), np.concatenate([starts[gaps], ends[gaps]])
    top = values[-1] + 1 if whole else np.nextafter(values[-1], np.inf)
    for _ in range(intervals):
        gains = _gains(np.array([values[0], *found, top]), places, values, below)
        if gains.max() <= math.log(below[-1]):
            break
        place = places[gains.argmax()]
        after = int(np.searchsorted(values, place))
        room = min(place - values[after - 1], values[after] - place)
        found = sorted({*found, place if whole else _round(place - room, place + room, whole) if room else place})
        places = np.delete(places, gains.argmax())
        if not len(places):
            break
    return [float(cut) for cut in found]


def _gap_ends(values: Floats, whole: bool) -> tuple[Floats, Floats]:
    """Where each gap's emptiness starts and ends: a typical spacing in from either side, or else its middle."""
    gaps = np.diff(values)
    padded = np.pad(gaps, 2, "reflect")
    before, after = (np.maximum(padded[at : at + len(gaps)], padded[at + 1 : at + 1 + len(gaps)]) for at in (0, 3))
    starts, ends = values[:-1] + np.minimum(gaps / 2, before), values[1:] - np.minimum(gaps / 2, after)
    return (np.floor(starts) + 1, np.floor(ends) + 1) if whole else (starts, ends)


def _gains(cuts: Floats, places: Floats, values: Floats, below: Floats) -> Floats:
    """What a further cut at each place adds to a histogram's log-likelihood."""
    after = np.clip(np.searchsorted(cuts, places), 1, len(cuts) - 1)
    ends = np.array([cuts[after - 1], places, cuts[after]])
    rows, widths = np.diff(below[np.searchsorted(values, ends)], axis=0), np.diff(ends, axis=0)
    with np.errstate(all="ignore"):
        density = np.log(rows) - np.log(widths) - np.log(rows.sum(axis=0)) + np.log(widths.sum(axis=0))
        allowed = ((widths > 0) & ((rows == 0) | (density <= 0) | (rows >= _LEAST_IN_PEAK))).all(axis=0)
        return np.where(allowed, np.where(rows > 0, rows * density, 0).sum(axis=0), -np.inf)


def _round(low: float, high: float, whole: bool) -> float:
    """A short number near the middle, above `low` and at most `high`."""
    middle, leeway = low / 2 + high / 2 + whole / 2, high / 4 - low / 4
    spellings = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    near = (cut for cut in spellings if abs(cut - middle) <= leeway and not (whole and cut % 1))
    return next((cut for cut in near if low < cut <= high), high)
