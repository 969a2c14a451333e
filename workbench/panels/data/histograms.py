"""Each column's share of the training rows in some bars, and the circuit's probability of the same bars."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import shorten
from workbench.engine.graph.weighted import is_distribution
from workbench.engine.inference.posterior import Posterior
from workbench.engine.tables.binning import as_numbers, needs_bins
from workbench.engine.tables.encoding import distinct_cells, known_values
from workbench.engine.tables.pieces import Pieces, Span
from workbench.engine.tables.values import Domains, Value, ValueFinder
from workbench.panels.panel import View

MOST_BARS = 24


@dataclass(frozen=True, eq=False)
class Histogram:
    labels: list[str]
    # Of the cells that are not gaps.
    shares: Floats
    # For each value of the column's variable, the part of its probability that falls in each bar.
    spread: Floats | None
    # What to write under the first and last bars of numbers.
    ends: tuple[str, str] | None = None


def histograms(frame: pd.DataFrame, names: Iterable[str], domains: Domains) -> dict[str, Histogram]:
    return {name: _histogram(frame[name], domains.get(name)) for name in names if name in frame and frame[name].count()}


def shown(found: dict[str, Histogram], circuit: Circuit | None) -> View:
    """One pass through the circuit serves all the columns."""
    shares, view = {}, {}
    if circuit is not None and is_distribution(circuit):
        shares = dict(zip(circuit.vocabulary.domains, Posterior(circuit).shares, strict=True))
    for name, bars in found.items():
        model = (shares[name] @ bars.spread).round(5).tolist() if shares and bars.spread is not None else None
        view[name] = {"labels": bars.labels, "data": bars.shares.round(5).tolist(), "model": model, "ends": bars.ends}
    return view


def _histogram(cells: pd.Series, values: tuple[Value, ...] | None) -> Histogram:
    if cells.dtype.kind in "iuf" and (isinstance(values, Pieces) or needs_bins(cells)):
        numbers = as_numbers(cells)
        if np.isfinite(numbers).any():
            return _of_numbers(numbers[~np.isnan(numbers)], values)
    return _of_labels(cells, None if isinstance(values, Pieces) else values)


def _of_numbers(numbers: Floats, values: tuple[Value, ...] | None) -> Histogram:
    """A bar includes its lower cut, and the outer two take in everything beyond."""
    finite = numbers[np.isfinite(numbers)]
    whole = bool((finite % 1 == 0).all())
    cuts = _round_cuts(finite, whole)
    words = [f"{cut:,.10g}" for cut in cuts]
    labels = [f"under {words[0]}", *(f"{low} to under {high}" for low, high in pairwise(words)), f"{words[-1]} or more"]
    counts = np.bincount(np.searchsorted(cuts, numbers, "right"), minlength=len(labels))
    spread = None
    if isinstance(values, Pieces):
        spans = (Span(low, high, True, False) for low, high in pairwise([-math.inf, *cuts, math.inf]))
        spread = np.column_stack([values.mass(span) for span in spans])
    elif values is not None and not any(isinstance(value, str) for value in values):
        spread = np.searchsorted(cuts, np.array(values), "right")[:, None] == np.arange(len(labels))
    return Histogram(labels, counts / len(numbers), spread, (f"< {words[0]}", f"≥ {words[-1]}"))


def _round_cuts(finite: Floats, whole: bool) -> list[float]:
    """Evenly spaced over all but the farthest cells, so that a few of those do not squeeze the rest into one bar."""
    low, high = map(float, np.quantile(finite, [0.01, 0.99], method="nearest"))
    if low == high:
        low, high = float(finite.min()), float(finite.max())
    least = max(high / (MOST_BARS - 2) - low / (MOST_BARS - 2), 1e-9 * abs(low), 1e-9 * abs(high), 1e-300, whole)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    first = math.floor(low / step) + 1
    return [float(f"{k * step:.12g}") for k in range(first, max(first, math.floor(high / step)) + 1)]


def _of_labels(cells: pd.Series, values: tuple[Value, ...] | None) -> Histogram:
    """A bar for each value, or for the commonest and one for the others."""
    positions, distinct = distinct_cells(cells)
    tally = np.bincount(positions[positions >= 0])
    codes = list(map(ValueFinder(values).find, distinct)) if values else [None]
    fits = None not in codes
    if values is None or not fits:
        values = known_values(cells, distinct)
        codes = list(map({value: code for code, value in enumerate(values)}.get, distinct))
    counts = np.bincount(np.array(codes), tally, len(values))
    kept = np.arange(len(values))
    if len(values) > MOST_BARS:
        kept = np.sort(np.argsort(-counts, kind="stable")[: MOST_BARS - 1])
    labels = [shorten(str(values[code]), 24) for code in kept] + ["all others"] * (len(kept) < len(values))
    bars = np.full(len(values), len(kept))
    bars[kept] = np.arange(len(kept))
    spread = bars[:, None] == np.arange(len(labels)) if fits else None
    return Histogram(labels, np.bincount(bars, counts) / tally.sum(), spread)
