"""What each feature of one row does to the odds of a class."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from workbench.engine.arrays import Floats, log_sum_exp
from workbench.engine.circuits.circuit import Variable
from workbench.engine.errors import WorkbenchError
from workbench.engine.tables.encoding import Table, as_frame
from workbench.engine.tables.frames import in_pandas

COLUMNS = ("value", "probability", "probability_without", "log_odds_change")


def as_table(row: Any) -> Table:
    """A Series, a dict or a list of cells as a table of one row. A table stays as it is."""
    row = in_pandas(row)
    is_named = isinstance(row, pd.Series | Mapping)
    if isinstance(row, pd.DataFrame) or not is_list_like(row):
        return row
    if any(map(is_list_like, dict(row).values() if is_named else row)):
        return as_frame(row)
    return pd.DataFrame([dict(row) if is_named else list(row)])


def explanation(row: pd.DataFrame, joint: Floats, classes: Variable, positive: Any) -> pd.DataFrame:
    """`joint` has log P(features, class) for the whole row, and then with each of its features summed out."""
    if np.isneginf(joint[0]).all():
        raise WorkbenchError("This row breaks a constraint whatever its class, so it has no odds to explain.")
    label = int(joint[0].argmax()) if positive is None else classes.code(positive)
    chances = np.exp(joint[:, label] - log_sum_exp(joint))
    odds = joint[:, label] - log_sum_exp(np.where(np.arange(joint.shape[1]) == label, -np.inf, joint))
    # Odds that are infinite with and without a feature have not moved.
    change = np.subtract(odds[0], odds[1:], out=np.zeros(len(odds) - 1), where=odds[1:] != odds[0])
    columns = (row.astype(object).iloc[0].to_numpy(), chances[0], chances[1:], change)
    table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)), row.columns.rename("feature"))
    table = table.rename_axis(columns=f"{classes.name}={classes.values[label]}")
    return table.sort_values("log_odds_change", key=np.abs, ascending=False, kind="stable")
