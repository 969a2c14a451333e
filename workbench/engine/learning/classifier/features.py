"""Raw columns of any kind, turned into categories that a circuit can use."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Floats, Ints
from workbench.engine.errors import warn
from workbench.engine.tables.binning import as_numbers, bin_codes, bin_labels, mdl_cuts, needs_bins, quantile_cuts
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


def feature_of(column: pd.Series, weights: Floats, classes: Ints | None = None) -> Feature:
    """Numbers are cut by Fayyad and Irani's rule if the classes are given, else at quantiles."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = column_values(column)
        if len(values) <= _MOST_LABELS:
            return Feature(values, np.arange(len(values), dtype=float) if column.cat.ordered else None)
        return _pooled(column, weights)
    cells = column.dropna().infer_objects()
    if cells.dtype.kind == "b" or not len(cells):
        return Feature(BOOLEAN)
    if cells.dtype.kind in "iufmM" or (_holds_dates(cells) and cells.nunique() > _BINS):
        return _numeric(_measurements(column), weights, classes)
    if not needs_bins(column):
        return Feature(column_values(column))
    if pd.to_numeric(cells, errors="coerce").notna().all():
        return _numeric(_measurements(column), weights, classes)
    return _pooled(column, weights)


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


def _numeric(numbers: Floats, weights: Floats, classes: Ints | None) -> Feature:
    finite = np.isfinite(numbers)
    distinct = np.unique(numbers[finite])
    if np.isin(distinct, BOOLEAN).all():
        return Feature(BOOLEAN, cuts=np.array([0.5]))
    if classes is not None and len(distinct) > 2:
        cuts = mdl_cuts(numbers, classes, weights)
    else:
        cuts = quantile_cuts(numbers, _BINS, weights)
    codes = bin_codes(numbers[finite], cuts)
    shares = weights[finite] / np.bincount(codes, weights[finite])[codes]
    # A number that has a bin to itself keeps its own name, so that a constraint can say `children=2`.
    values = map(plain, distinct) if len(distinct) == len(cuts) + 1 else bin_labels(cuts)
    return Feature(tuple(values), np.bincount(codes, shares * numbers[finite]), cuts)


def _pooled(column: pd.Series, weights: Floats) -> Feature:
    counts = pd.Series(weights).groupby(column.astype(object).to_numpy()).sum()
    common = [label for label in counts[counts > 2].nlargest(_MOST_LABELS - 1).index if label != _OTHER]
    treatment = f"Its {len(common)} commonest are kept, and the rest count as one" if common else "It is ignored"
    warn(f"Column {column.name!r} has {len(counts):,} different labels, like an identifier. {treatment}.")
    return Feature((*map(plain, common), _OTHER), pooled=True)
