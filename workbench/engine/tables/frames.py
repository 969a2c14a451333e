"""Other libraries' frames and narrow floats, as the pandas frames and doubles that the engine works on."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa


def in_pandas(table: Any) -> Any:
    """A Polars, Arrow or similar frame as a DataFrame. Anything else comes back as it is."""
    if isinstance(table, pd.DataFrame | np.ndarray):
        return table
    found = nw.from_native(pa.table(table) if isinstance(table, pa.RecordBatch) else table, pass_through=True)
    if not isinstance(found, nw.DataFrame | nw.LazyFrame):
        return table
    frame = (found.collect() if isinstance(found, nw.LazyFrame) else found).to_pandas()
    # These are what Polars calls the columns of an array.
    unnamed = list(frame.columns) == [f"column_{position}" for position in range(frame.shape[1])]
    return frame.set_axis(range(frame.shape[1]), axis=1) if unnamed else frame


def is_narrow(dtype: Any) -> bool:
    """Whether it holds floats of under 64 bits."""
    dtype = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    return bool(dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8)


def widened(column: pd.Series) -> pd.Series:
    """Narrow floats as the numbers that they print as. A plain cast would turn 0.1 into 0.10000000149."""
    if not is_narrow(column.dtype):
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.rename_categories(widened(column.cat.categories.to_series()).to_numpy())
    narrow = column.to_numpy(f"f{column.dtype.itemsize}", na_value=np.nan)
    numbers, fractions = narrow.astype(float), np.isfinite(narrow) & (narrow != np.floor(narrow))
    # Arrow spells float32 several times faster than NumPy does.
    spelt = pa.array(narrow[fractions] if narrow.itemsize == 4 else narrow[fractions].astype(str)).cast(pa.string())
    numbers[fractions] = spelt.cast(pa.float64()).to_numpy()
    return pd.Series(numbers, column.index, name=column.name)
