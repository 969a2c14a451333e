"""Columns with few enough whole numbers to pass for labels, but which behave as quantities."""

import numpy as np
import pandas as pd

from workbench.engine.tables.binning import MAX_NUMBERS
from workbench.engine.tables.measurements import is_measurement

_MOST_LABELS, _WIDEST = 8, 2 * MAX_NUMBERS
_SAMPLE = 5000
# Rows times squared correlation, which chance keeps near 1.
_SIGNIFICANT = 25


def quantities(frame: pd.DataFrame) -> dict[str, list[float]]:
    """For each such column, edges that leave every whole number a piece of its own.

    The other columns must rise or fall with it: straight lines explain at least half of what its values explain.
    """
    numbers = frame.select_dtypes(include="number", exclude=["complex", "timedelta"]).astype(float)
    counts, found = numbers.nunique(), {}
    candidates = [
        name
        for name, column in numbers.items()
        if counts[name] > _MOST_LABELS
        and column.max() < min(column.min() + _WIDEST, 2**50)
        and (column.dropna() % 1 == 0).all()
        and not is_measurement(column)
    ]
    if not candidates:
        return {}
    ranks = numbers.loc[:, counts > 1].iloc[:: 1 + len(numbers) // _SAMPLE].rank()
    ranks = (ranks - ranks.mean()) / ranks.std()
    for name in candidates:
        others = ranks.drop(columns=name)
        groups = others.groupby(ranks[name])
        rows = groups.count()
        explained = (groups.mean() ** 2 * rows).sum() - (rows > 0).sum()
        straight = others.mul(ranks[name], axis=0).sum() ** 2 / rows.sum()
        if straight.max() > _SIGNIFICANT and (straight - 1).sum() > explained.sum() / 2:
            found[str(name)] = np.arange(numbers[name].min(), numbers[name].max() + 1).tolist()
    return found
