"""Binning numeric columns, as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from workbench.engine.arrays import Floats, Ints
from workbench.engine.errors import WorkbenchError, check_choice, listing, shorten
from workbench.engine.tables.binning import (
    MAX_NUMBERS,
    as_numbers,
    bin_codes,
    bin_labels,
    check_bins,
    mdl_cuts,
    quantile_cuts,
)
from workbench.engine.tables.encoding import Table, as_frame
from workbench.engine.tables.frames import in_pandas
from workbench.engine.tables.one_hot import chosen_columns
from workbench.engine.tables.rows import split_weights

METHODS = ("auto", "mdl", "quantile")


class UnfittedError(WorkbenchError, NotFittedError):
    """An estimator was used before `fit`."""


class Discretiser(TransformerMixin, BaseEstimator):
    """Cuts numeric columns into ordered bins. Other columns pass through, and missing cells stay missing.

    `method="mdl"` is Fayyad and Irani's, which needs the class `y`; `"quantile"` makes up to `bins` bins of about
    equal weight; `"auto"` takes the first when `y` holds classes. `columns` names those to cut, by default every
    numeric one that is not Boolean. `drop_uncut` leaves out those for which no cut was found.

    Fitted on a frame, it gives DataFrames with ordered categories. Fitted on an array, it gives arrays of bin numbers.
    After `fit`, `cuts_` maps each of those columns to its cuts, and `method_` is the method used.
    """

    def __init__(
        self, method: str = "auto", *, bins: int = 5, columns: Sequence[str] | None = None, drop_uncut: bool = False
    ) -> None:
        self.method = method
        self.bins = bins
        self.columns = columns
        self.drop_uncut = drop_uncut

    def fit(self, X: Table, y: Any = None, sample_weight: Any = None) -> "Discretiser":
        """Choose where to cut each column of `X`. `y` holds each row's class."""
        check_choice("method", self.method, METHODS)
        bins = check_bins("bins", self.bins)
        X = in_pandas(X)
        frame = as_frame(X if isinstance(X, pd.DataFrame) else self._array(X, reset=True))
        if frame.shape[1] == 0:
            raise WorkbenchError("The table has no columns. Give it at least one.")
        if isinstance(sample_weight, str):
            raise WorkbenchError(f"Give sample_weight as numbers, such as table[{sample_weight!r}].")
        weights = split_weights(frame, sample_weight)[1]
        classes = None if self.method == "quantile" else self._classes(y, len(frame))
        if self.columns is None:
            names = [name for name in frame.columns if _is_measurement(frame[name][weights > 0])]
        else:
            names = chosen_columns(frame, self.columns)
        numbers = ((name, as_numbers(frame[name])) for name in names)
        self.cuts_ = {
            name: quantile_cuts(values, bins, weights) if classes is None else mdl_cuts(values, classes, weights)
            for name, values in numbers
        }
        self.method_ = "quantile" if classes is None else "mdl"
        self.n_features_in_, self._names = frame.shape[1], list(frame.columns)
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = np.array(self._names, object)
        return self

    def transform(self, X: Table) -> Any:
        """Frames are matched by name, and arrays by position. Columns that `fit` did not see pass through, last.

        After `set_output` they are left out, so that the columns are those of `get_feature_names_out`.
        """
        kept, X = list(self.get_feature_names_out()), in_pandas(X)
        # The next step of a pipeline knows the bins only in the form that it was fitted on.
        if not hasattr(self, "feature_names_in_"):
            return self._bin_numbers(X)[:, np.isin(self._names, kept)]
        frame = as_frame(X, self._names)
        if not isinstance(X, pd.DataFrame):
            frame = frame.infer_objects()
        if absent := [name for name in kept if name not in frame.columns]:
            raise WorkbenchError(f"The table has no column for {listing(absent)}. Give it the columns that fit saw.")
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        extra = frame.columns.difference(self._names, sort=False) if output == "default" else []
        columns = {name: frame[name].array for name in [*kept, *extra]}
        for name in self.cuts_.keys() & columns.keys():
            codes = bin_codes(as_numbers(frame[name]), self.cuts_[name])
            columns[name] = pd.Categorical.from_codes(codes, bin_labels(self.cuts_[name]), ordered=True)
        binned = pd.DataFrame(columns, index=frame.index)
        binned.attrs = frame.attrs
        return binned

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` gives."""
        if not hasattr(self, "cuts_"):
            raise UnfittedError("This Discretiser is not fitted yet. Call fit or fit_transform first.")
        names = np.array(self._names if input_features is None else input_features, object)
        if len(names) != len(self._names):
            raise WorkbenchError(f"input_features should have length equal to {len(self._names)}, one for each column.")
        if hasattr(self, "feature_names_in_") and list(names) != self._names:
            raise WorkbenchError(f"input_features is not equal to feature_names_in_, which is {listing(self._names)}.")
        uncut = {name for name, cuts in self.cuts_.items() if self.drop_uncut and not len(cuts)}
        return names[[name not in uncut for name in self._names]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _bin_numbers(self, X: Table) -> Floats:
        if isinstance(X, pd.DataFrame):
            X = as_frame(X)
            X = X[self._names] if set(self._names) <= set(X.columns) else X
            X = np.column_stack([as_numbers(X[name]) for name in X.columns]) if X.shape[1] else X
        numbers = self._array(X, reset=False)
        binned = np.empty(numbers.shape)
        for position, name in enumerate(self._names):
            cells = as_numbers(pd.Series(numbers[:, position]))
            if name in self.cuts_:
                cells = np.where(np.isnan(cells), np.nan, bin_codes(cells, self.cuts_[name]))
            binned[:, position] = cells
        return binned

    def _array(self, X: Any, *, reset: bool) -> Floats:
        if isinstance(X, str) or hasattr(X, "__fspath__"):
            as_frame(X)
        try:
            return validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False)
        except ValueError as error:
            raise WorkbenchError(f"{error} Give a DataFrame, or a 2-D array of numbers.") from None

    def _classes(self, y: Any, rows: int) -> Ints | None:
        """The class codes, or None where quantiles will have to do."""
        if y is None:
            problem = "No class was given"
        else:
            labels = np.asarray(y, object)
            if labels.shape not in ((rows,), (rows, 1)):
                raise WorkbenchError(f"y is {shorten(repr(y))}; give one class for each of the {rows:,} rows.")
            codes, values = pd.factorize(labels.ravel())
            fractions = any(isinstance(value, float) and not value.is_integer() for value in values)
            measured = pd.api.types.is_numeric_dtype(pd.Series(values).infer_objects()) and len(values) > MAX_NUMBERS
            if len(values) and not (measured and (fractions or len(values) > rows / 10)):
                return codes
            problem = "y holds measurements, not classes" if len(values) else "y has no values"
        if self.method == "mdl":
            raise WorkbenchError(f"{problem}. Give method='mdl' a class, as in fit(X, y), or use method='quantile'.")
        return None


def _is_measurement(column: pd.Series) -> bool:
    cells = column.dropna().infer_objects()
    return cells.dtype.kind in "iuf" and not cells.isin([0, 1]).all()
