"""Turning many-valued columns into Boolean ones."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING
from workbench.engine.errors import WorkbenchError, listing, shorten, suggestion
from workbench.engine.tables.binning import refuse_unbinned
from workbench.engine.tables.encoding import Table, as_frame, column_values, encode_column, known_values
from workbench.engine.tables.values import BOOLEAN


def one_hot(table: Table, *, columns: Iterable[str] | None = None, like: Table | None = None) -> pd.DataFrame:
    """Each of `columns`, by default all, as columns of 0 and 1 with names such as `colour=red`.

    Three or more values give a column each, two give one, and a constant gives none. A Boolean column keeps its
    name. A missing cell is missing in all of its columns. The values are a column's categories, else those it holds.
    Give the training rows as `like` to encode other rows in the same way.
    """
    model = as_frame(table if like is None else like)
    frame = model if like is None else as_frame(table, list(model.columns))
    chosen = set(model.columns if columns is None else chosen_columns(model, columns))
    chosen_columns(frame, model.columns[model.columns.isin(chosen)])
    refuse_unbinned(model.loc[:, model.columns.isin(chosen)])
    made: dict[str, Any] = {}
    for name in dict.fromkeys([*model.columns.intersection(frame.columns, sort=False), *frame.columns]):
        for label, cells in _encoded(frame[name], model[name]) if name in chosen else [(name, frame[name].array)]:
            if label in made:
                raise WorkbenchError(f"Two columns would be called {label!r}. Rename a column or a value.")
            made[label] = cells
    return pd.DataFrame(made, index=frame.index)


def _encoded(column: pd.Series, model: pd.Series) -> list[tuple[str, Any]]:
    values = column_values(model)
    if len(known_values(model)) < 2:
        return []
    codes = encode_column(column, values, unseen_is_missing=True)
    gaps = codes == MISSING
    return [
        (
            str(column.name) if values == BOOLEAN else f"{column.name}={values[code]}",
            np.where(gaps, np.nan, codes == code) if gaps.any() else (codes == code).astype(np.int8),
        )
        for code in (range(len(values)) if len(values) > 2 else [1])
    ]


def chosen_columns(frame: pd.DataFrame, columns: Any) -> list[str]:
    """One name or several, each checked."""
    if not isinstance(columns, Iterable):
        raise WorkbenchError(f"columns is {shorten(repr(columns))}; give a list of column names.")
    names = [columns] if isinstance(columns, str) else [str(name) for name in columns]
    for name in names:
        if name not in frame.columns:
            raise WorkbenchError(
                f"There is no column {name!r}.{suggestion(name, frame.columns)} "
                f"The columns are {listing(frame.columns)}."
            )
    return names
