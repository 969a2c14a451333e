"""Raw columns of any kind, turned into categories that a circuit can use."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Floats, Ints
from workbench.engine.errors import warn
from workbench.engine.language.syntax import Is
from workbench.engine.logic.thresholds import number_in
from workbench.engine.tables.binning import (
    as_numbers,
    bin_codes,
    bin_labels,
    mdl_cuts,
    needs_bins,
    quantile_cuts,
    run_cuts,
)
from workbench.engine.tables.encoding import column_values, encode_column
from workbench.engine.tables.values import BOOLEAN, Value, plain

_BINS, _MOST_LABELS = 16, 128
_OTHER = "(other)"


@dataclass(frozen=True)
class Feature:
    values: tuple[Value, ...]
    # Where ordered values lie on their scale.
    positions: Floats | None = None
    cuts: Floats | None = None
    # Whether the last value stands for every label that is not listed.
    pooled: bool = False
    # For each bin, the number of its run: neighbours that have one mix of classes.
    runs: Ints | None = None
    # Whether its effect on the class must be the same whatever the other features are.
    additive: bool = False

    def categories(self, column: pd.Series) -> pd.Categorical:
        return pd.Categorical.from_codes(self._codes(column), pd.Index(self.values), ordered=self.positions is not None)

    def _codes(self, column: pd.Series) -> Ints:
        # A column of 0 and 1 may come back as no and yes.
        if self.cuts is not None and (self.values != BOOLEAN or column.infer_objects().dtype.kind in "biuf"):
            return bin_codes(_measurements(column), self.cuts)
        if self.pooled:
            known = pd.Index(self.values[:-1], dtype=object).get_indexer(column.astype(object))
            return np.where(column.isna(), MISSING, np.where(known < 0, len(self.values) - 1, known))
        return encode_column(column, self.values, unseen_is_missing=True)


def feature_of(
    column: pd.Series,
    weights: Floats,
    classes: Ints | None = None,
    *,
    fine: bool = False,
    said: Mapping[str, Sequence[Is]] | None = None,
) -> Feature:
    """Numbers are cut at quantiles. With `classes` they are cut by Fayyad and Irani's rule instead or, if `fine`,
    at quantiles and between runs. `said` is what the constraints say of each variable: their thresholds become cuts.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = column_values(column)
        if len(values) <= _MOST_LABELS:
            return Feature(values, np.arange(len(values), dtype=float) if column.cat.ordered else None)
        return _pooled(column, weights)
    cells = column.dropna().infer_objects()
    if cells.dtype.kind == "b" or not len(cells):
        return Feature(BOOLEAN)
    if cells.dtype.kind not in "iufmM" and not (_holds_dates(cells) and cells.nunique() > _BINS):
        if not needs_bins(column):
            return Feature(column_values(column))
        if pd.to_numeric(cells, errors="coerce").isna().any():
            return _pooled(column, weights)
    said = said or {}
    atoms = [*said.get(str(column.name), ()), *(atom for atom in said.get("rest", ()) if atom.name.is_keyword("rest"))]
    return _numeric(_measurements(column), weights, classes, fine, atoms)


def _holds_dates(cells: pd.Series) -> bool:
    """As date objects, or as text such as 2024-03-14."""
    if cells.dtype.kind != "O" or not len(cells) or not cells[:100].astype(str).str.match(r"\d{4}-\d\d-\d\d").all():
        return False
    return bool(_dates(cells).notna().all())


def _dates(cells: pd.Series) -> pd.Series:
    return pd.to_datetime(cells.astype(object), errors="coerce", format="ISO8601", utc=True)


def _measurements(column: pd.Series) -> Floats:
    """Dates count in years, and durations in seconds."""
    column = _dates(column) if _holds_dates(column.dropna()) else column.infer_objects()
    if column.dtype.kind == "M":
        days = column.dt.dayofyear - 1 + (column - column.dt.normalize()) / pd.Timedelta("1D")
        column = column.dt.year + days / 366
    return as_numbers(column.dt.total_seconds() if column.dtype.kind == "m" else column)


def _numeric(numbers: Floats, weights: Floats, classes: Ints | None, fine: bool, atoms: Sequence[Is]) -> Feature:
    finite = np.isfinite(numbers)
    distinct, which = np.unique(numbers[finite], return_inverse=True)
    if np.isin(distinct, BOOLEAN).all():
        return Feature(BOOLEAN, cuts=np.array([0.5]))
    if classes is not None and len(distinct) > 2 and not fine:
        cuts = mdl_cuts(numbers, classes, weights)
    else:
        cuts = quantile_cuts(numbers, _BINS, weights)
    marks = [(mark, atom.relation) for atom in atoms if (mark := _mark(atom)) is not None]
    # A constraint that names a bin, or ranges over them all, needs bins that are few and do not depend on the class.
    ends = np.array([])
    if classes is not None and fine and len(marks) == len(atoms) and len(distinct) > 2:
        ends = run_cuts(numbers, classes, weights, cuts)
    cuts = _cut_at([mark for mark in marks if mark[1] != "="], np.union1d(cuts, ends), distinct)
    # A number that has a bin to itself keeps its own name, so that a constraint can say `children=2`.
    if len(distinct) == len(cuts) + 1 == len(np.unique(bin_codes(distinct, cuts))):
        values = tuple(map(plain, distinct))
    else:
        cuts = _cut_at(marks, cuts, distinct)
        values = _labels(cuts, {mark for mark, relation in marks if relation not in (">", "<=")})
    codes, counts = bin_codes(distinct, cuts), np.bincount(which, weights[finite])
    totals = np.bincount(codes, counts, len(values))
    means = np.bincount(codes, counts / totals[codes] * distinct, len(values))
    positions = np.where(totals > 0, means, np.clip([*cuts, np.inf], distinct[0], distinct[-1]))
    return Feature(values, positions, cuts, runs=bin_codes(positions, ends) if len(ends) else None)


def _mark(atom: Is) -> float | None:
    """The number that a column is compared with."""
    number = None if atom.value is None else number_in(atom.value.text)
    return float(number) if number is not None and math.isfinite(number) else None


def _cut_at(marks: Sequence[tuple[float, str]], cuts: Floats, distinct: Floats) -> Floats:
    """Cuts that decide each comparison. They replace any others that part the same numbers.

    A bin includes its upper cut, so the cut for `< 40` is the float before 40.
    """
    wanted = [mark for mark, relation in marks if relation not in ("<", ">=")]
    wanted += [math.nextafter(mark, -math.inf) for mark, relation in marks if relation not in (">", "<=")]
    replaced = np.isin(np.searchsorted(distinct, cuts, "right"), np.searchsorted(distinct, wanted, "right"))
    return np.union1d(cuts[~replaced], wanted)


def _labels(cuts: Floats, starts: set[float]) -> tuple[Value, ...]:
    """Brackets show the ends of any bin that starts or stops short at one of `starts`, as in `[40, 42.5]`."""
    labels: list[Value] = list(bin_labels(cuts))
    edges, moved = [-math.inf, *cuts, math.inf], {math.nextafter(start, -math.inf): start for start in starts}
    for number, (low, high) in enumerate(pairwise(edges)):
        first, last = (plain(float(moved.get(end, end))) for end in (low, high))
        if low in moved or high in moved:
            opening, closing = "[" if low in moved else "(", ")" if high in moved or high == math.inf else "]"
            labels[number] = str(first) if first == last else f"{opening}{first}, {last}{closing}"
    return tuple(labels)


def _pooled(column: pd.Series, weights: Floats) -> Feature:
    counts = pd.Series(weights).groupby(column.astype(object).to_numpy()).sum()
    common = [label for label in counts[counts > 2].nlargest(_MOST_LABELS - 1).index if label != _OTHER]
    treatment = f"Its {len(common)} commonest are kept, and the rest count as one" if common else "It is ignored"
    warn(f"Column {column.name!r} has {len(counts):,} different labels, like an identifier. {treatment}.")
    return Feature((*map(plain, common), _OTHER), pooled=True)
