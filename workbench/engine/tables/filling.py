"""Writing into a column's gaps, in the column's own type and spelling."""

import contextlib
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import Floats, Ints
from workbench.engine.tables.values import BOOLEAN, Value


def with_labels(column: pd.Series, gaps: Ints, chosen: Ints, values: tuple[Value, ...], codes: Ints) -> pd.Series:
    """`chosen` are the codes for the gaps, and `codes` the column's own. A label is copied from a cell that has it."""
    sources, holder = np.arange(len(column)), np.full(len(values) + 1, -1)
    holder[codes] = sources
    unseen = np.unique(chosen[holder[chosen] < 0])
    holder[unseen] = len(column) + np.arange(len(unseen))
    sources[gaps] = holder[chosen]
    labels = [values[code] for code in unseen]
    if labels and set(values) == set(BOOLEAN) and pd.api.types.infer_dtype(column.astype(object)) == "boolean":
        labels = list(map(bool, labels))
    return _taken(column, labels, sources)


def with_numbers(column: pd.Series, gaps: Ints, numbers: Floats) -> pd.Series:
    """A column of integers gets the nearest ones."""
    sources = np.arange(len(column))
    sources[gaps] = len(column) + np.arange(len(gaps))
    return _taken(column, np.rint(numbers) if column.dtype.kind in "biu" else numbers, sources)


def _taken(column: pd.Series, further: Any, sources: Ints) -> pd.Series:
    """Cells by position, among the column's and then the further ones. A type that cannot hold those gives way."""
    cells = column
    if len(further):
        added = pd.Series(further)
        if isinstance(column.dtype, pd.CategoricalDtype):
            cells = column.cat.add_categories(added[~added.isin(column.cat.categories)].unique())
        # Text such as "01" must not turn into a number.
        if added.dtype.kind in "biuf" or cells.dtype.kind not in "biuf":
            with contextlib.suppress(TypeError, ValueError, OverflowError, NotImplementedError):
                added = added.astype(cells.dtype)
        cells = pd.concat([cells if added.dtype == cells.dtype else cells.astype(object), added], ignore_index=True)
    return cells.take(sources).set_axis(column.index)
