"""Tables of probabilities: of each variable, of several together, and of some given others.

A number is tabled by ranges that do not overlap, so that each entry is the probability of something that can be seen.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Floats, Ints, all_states, log, log_sum_exp
from workbench.engine.errors import LimitError, listing
from workbench.engine.graph.weighted import WeightedGraph, remembered
from workbench.engine.inference.posterior import Names, Posterior
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.tables.pieces import Piece, Pieces, Span
from workbench.engine.tables.ranges import span_in
from workbench.engine.tables.values import Value

_MOST_STATES, _MOST_STEPS, _MOST_STEPS_ASKED = 2**20, 2 * 10**9, 5 * 10**10
_MOST_RANGES = 10

# For some variables, what to list: None for their values, or else rows of logarithms of numbers for their indicators.
Axes = Mapping[int, Floats | None]


def _sizes(graph: WeightedGraph, axes: Axes) -> list[int]:
    return [graph.vocabulary.sizes[variable] if rows is None else len(rows) for variable, rows in axes.items()]


def can_list(graph: WeightedGraph, axes: Axes, steps: int = _MOST_STEPS) -> bool:
    return math.prod(_sizes(graph, axes)) <= min(_MOST_STATES, steps // (graph.num_edges + len(graph.variables)))


def log_table(graph: WeightedGraph, axes: Axes) -> Floats:
    """The log-probability of every combination, with the last variable changing fastest and all others summed out."""
    states, width = all_states(_sizes(graph, axes)), len(graph.variables)
    plan = plan_for(graph.structure, np.isin(np.arange(width), list(axes)))
    soft = {variable: rows for variable, rows in axes.items() if rows is not None}
    size, found = batches.block_rows(soft, width // 4), []
    for first in range(0, len(states), size):
        codes = graph.vocabulary.rows(axes, states[first : first + size])
        chosen = {variable: rows[codes[:, variable]] for variable, rows in soft.items()}
        codes[:, list(soft)] = MISSING
        found.append(batches.log_probs(plan, graph.weights, codes, chosen))
    return np.concatenate(found)


class _Axis(NamedTuple):
    labels: Sequence[Value]
    # How much of each piece lies in each range, as labels by pieces. None if the labels are the values or the pieces.
    parts: Floats | None = None


def _axis(posterior: Posterior, position: int) -> _Axis:
    variable, cut = posterior.prior.variables[position], posterior.variables[position].pieces
    own = variable.pieces
    if own is None or cut is None:
        return _Axis(variable.values)
    if own.disjoint and all(piece.kind != "normal" for piece in own):
        parts = None if own == cut else (_origins(own, cut) == np.arange(len(own))[:, None]).astype(float)
        return _Axis(list(map(str, own)), parts)
    ranges = remembered(posterior.prior, f"ranges of {position}", lambda: _round_ranges(posterior.prior, position))
    return _Axis(list(map(str, ranges)), np.array([cut.mass(Span(each.low, each.high)) for each in ranges]))


def _origins(own: Pieces, cut: Pieces) -> Ints:
    """Which of some disjoint pieces each part of them came from."""
    order = np.lexsort((own.lows, own.is_point))
    place = np.searchsorted(own.lows[order][: np.count_nonzero(~own.is_point)], cut.lows, "right") - 1
    return np.where(cut.is_point, own.locate(cut.lows), order[place])


def _round_ranges(graph: WeightedGraph, position: int) -> list[Piece]:
    """Equal ones with round ends that cover the bulk of a number's distribution, and all that lies either side."""
    variable, prior = graph.variables[position], Posterior(graph)
    whole = bool(variable.pieces and variable.pieces.whole)
    low, high = np.clip([float(prior.quantile(variable.name, level)) for level in (0.01, 0.99)], -1e307, 1e307).tolist()
    least = max(high / _MOST_RANGES - low / _MOST_RANGES, 1e-12 * abs(high), 1e-300, whole)
    power = math.floor(math.log10(least))
    unit = next((unit for unit in (1, 2, 5) if unit * 10.0**power >= least), 10)
    first, last = (math.floor(end / (unit * 10.0**power)) for end in (low, high))
    edges = [float(f"{step * unit}e{power}") for step in range(first, last + 2)]
    inner = (Piece.interval(*ends, whole) for ends in itertools.pairwise(edges))
    return [Piece("tail", high=edges[0], whole=whole), *inner, Piece("tail", low=edges[-1], whole=whole)]


class _Ranges(dict[Value, float]):
    """The probabilities of some ranges. Any other range, such as `up to 23.5`, can be looked up too."""

    def __init__(self, listed: dict[Value, float], pieces: Pieces, shares: Floats) -> None:
        super().__init__(listed)
        self._pieces, self._shares = pieces, shares

    def __missing__(self, key: object) -> float:
        if str(key) in self:
            return self[str(key)]
        if (span := span_in(key)) is None:
            raise KeyError(key)
        return min(1.0, float(self._shares @ self._pieces.mass(span)))

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if str(key) in self or span_in(key) else default


def marginals(posterior: Posterior) -> dict[str, dict[Value, float]]:
    found = {}
    for position, (variable, shares) in enumerate(zip(posterior.prior.variables, posterior.shares, strict=True)):
        labels, parts = _axis(posterior, position) if variable.pieces else (variable.values, None)
        totals = shares if parts is None else np.minimum(parts @ shares, 1.0)
        listed, pieces = dict(zip(labels, totals.tolist(), strict=True)), posterior.variables[position].pieces
        found[variable.name] = listed if pieces is None else _Ranges(listed, pieces, shares)
    return found


def _tabled(posterior: Posterior, *groups: list[int]) -> tuple[Floats, list[pd.Index]]:
    """The log-probabilities of all these variables' states, and an index for each group of them."""
    graph, axes = posterior.graph, {position: _axis(posterior, position) for group in groups for position in group}
    rows = {position: None if axis.parts is None else log(axis.parts) for position, axis in axes.items()}
    if not can_list(graph, rows, _MOST_STEPS_ASKED):
        raise LimitError(
            f"A table of {listing(graph.vocabulary.names(axes))} would have too many entries. The limit is "
            f"{_MOST_STATES:,}, and fewer in a large circuit. Name fewer variables."
        )

    def index(group: list[int]) -> pd.Index:
        levels = [pd.Index(axes[position].labels, name=graph.variables[position].name) for position in group]
        if len(levels) == 1:
            return levels[0]
        # Levels in the order of the values, not of the alphabet, so that `unstack` keeps that order.
        codes = all_states([len(level) for level in levels]).T
        return pd.MultiIndex(levels, codes, names=[level.name for level in levels])

    return log_table(graph, rows), [index(group) for group in groups]


def joint(posterior: Posterior, names: Names) -> pd.Series:
    logs, [index] = _tabled(posterior, posterior.positions(names))
    return pd.Series(np.exp(np.minimum(logs, 0.0)), index, name="probability")


def conditional(posterior: Posterior, names: Names, on: Names) -> pd.DataFrame:
    targets, conditions = posterior.positions(names), posterior.positions(on)
    posterior.positions(posterior.graph.vocabulary.names(targets + conditions))  # Raises if they share a variable.
    logs, [rows, columns] = _tabled(posterior, conditions, targets)
    logs = logs.reshape(len(rows), len(columns))
    with np.errstate(invalid="ignore"):
        return pd.DataFrame(np.exp(logs - log_sum_exp(logs)[:, None]), rows, columns)
