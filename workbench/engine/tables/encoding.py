"""DataFrames to arrays of codes, and back."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Codes
from workbench.engine.errors import LimitError, WorkbenchError, listing, repeats, shorten, suggestion, warn
from workbench.engine.tables.values import BOOLEAN, MAX_VALUES, Domains, Value, ValueFinder, in_order, plain

# A DataFrame, or anything two-dimensional that one can be made from.
Table = Any
_MOST_AT_ONCE = 2**22


def default_names(count: int) -> list[str]:
    return [f"X{number}" for number in range(1, count + 1)]


def as_frame(table: Table, names: Sequence[str] | None = None) -> pd.DataFrame:
    """A DataFrame with distinct text column names. Unnamed columns are `names` in order, else X1..Xn."""
    frame = table if isinstance(table, pd.DataFrame) else _new_frame(table)
    columns = [str(column) for column in frame.columns]
    numbered = list(frame.columns) == list(range(len(columns)))
    if numbered and (names is None or not set(names) <= set(columns)):
        if names is not None and len(names) != len(columns):
            raise WorkbenchError(
                f"The table has {len(columns)} unnamed columns, but there are {len(names)} variables "
                f"({listing(names)}). Give one column for each, or name the columns."
            )
        columns = default_names(len(columns)) if names is None else list(names)
    if repeated := repeats(columns):
        raise WorkbenchError(f"The table has more than one column called {listing(repeated)}. Rename them.")
    return frame if columns == list(frame.columns) else frame.set_axis(columns, axis=1)


def _new_frame(table: Table) -> pd.DataFrame:
    problem = f"Expected a table (a DataFrame or a 2-D array), not {shorten(repr(table))}."
    if isinstance(table, str) or hasattr(table, "__fspath__"):
        raise WorkbenchError(f"{problem} Read a file with read_table first.")
    try:
        is_records = isinstance(table, dict) or (isinstance(table, list) and isinstance(table[0], dict))
        if is_records or np.ndim(table) == 2:
            return pd.DataFrame(table, copy=False)
    except (ValueError, TypeError, IndexError) as error:
        raise WorkbenchError(problem) from error
    raise WorkbenchError(problem)


def _factorize(column: pd.Series) -> tuple[Any, list[Value]]:
    try:
        positions, cells = pd.factorize(column)
    except TypeError:
        raise WorkbenchError(f"Column {column.name!r} holds lists or the like; use numbers or text.") from None
    return positions, [plain(cell) for cell in cells]


def column_values(column: pd.Series) -> tuple[Value, ...]:
    """A column's variable: Boolean if it holds only 0 or 1, else its categories or its sorted values."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = tuple(dict.fromkeys(plain(category) for category in column.cat.categories))
    else:
        values = in_order(_factorize(column)[1])
    if set(values) <= set(BOOLEAN):
        return BOOLEAN
    if len(values) > MAX_VALUES:
        raise LimitError(
            f"Column {column.name!r} has {len(values):,} values; the limit is {MAX_VALUES:,}. Bin or drop it."
        )
    report_near_twins(str(column.name), values)
    return values


def report_near_twins(name: str, values: Sequence[Value]) -> None:
    keys = [str(value).strip().casefold() for value in values]
    counts = Counter(keys)
    twins = [repr(value) for value, key in zip(values, keys, strict=True) if counts[key] > 1]
    if twins:
        warn(
            f"Column {name!r} has labels that differ only in case or spacing: {listing(twins)}. "
            "They are kept apart; respell them if they mean the same."
        )


def domains_of(frame: pd.DataFrame) -> dict[str, tuple[Value, ...]]:
    if frame.shape[1] == 0:
        raise WorkbenchError("The table has no columns. Give it at least one.")
    return {name: column_values(frame[name]) for name in frame.columns}


def encode(table: Table, domains: Domains) -> Codes:
    """One column of codes per variable, matched by name. Other columns are ignored."""
    frame = as_frame(table, list(domains))
    absent = [name for name in domains if name not in frame.columns]
    if absent:
        spare = [name for name in frame.columns if name not in domains]
        others = f" Its other columns are {listing(spare)}.{suggestion(absent[0], spare)}" if spare else ""
        raise WorkbenchError(
            f"The table has no column for {listing(absent)}.{others} "
            "Rename the columns, or add empty ones to have those variables summed out."
        )
    # Taking pandas' columns one by one would cost as much as evaluating a small circuit.
    if frame.size <= _MOST_AT_ONCE and list(frame.columns) == list(domains) and set(domains.values()) == {BOOLEAN}:
        bits = _bits(frame.to_numpy())
        if bits is not None:
            return np.asfortranarray(bits, np.int16)
    codes = np.empty((len(frame), len(domains)), np.int16, order="F")
    for position, (name, values) in enumerate(domains.items()):
        codes[:, position] = encode_column(frame[name], values)
    return codes


def _bits(cells: Any) -> Any:
    """The codes of an array of 0, 1 and NaN, or None if it holds anything else."""
    if cells.dtype.kind not in "biuf":
        return None
    ones, gaps = cells == 1, cells != cells
    return ones.view(np.int8) - gaps.view(np.int8) if (ones | gaps | (cells == 0)).all() else None


def encode_column(column: pd.Series, values: tuple[Value, ...], *, unseen_is_missing: bool = False) -> Any:
    if values == BOOLEAN and isinstance(column.dtype, np.dtype) and (bits := _bits(column.to_numpy())) is not None:
        return bits
    positions, cells = _factorize(column)
    finder = ValueFinder(values)
    found = [finder.find(cell) for cell in cells]
    unseen = [cell for cell, code in zip(cells, found, strict=True) if code is None]
    if unseen:
        problem = (
            f"Column {column.name!r} holds {listing(map(repr, unseen), 5)}, but its known values are {listing(values)}."
        )
        if not unseen_is_missing:
            raise WorkbenchError(f"{problem}{suggestion(unseen[0], values)} Correct or blank those cells.")
        warn(f"{problem} Those cells are treated as missing.")
    return np.array([MISSING if code is None else code for code in found] + [MISSING], np.int16)[positions]


def decode(codes: Codes, domains: Domains) -> pd.DataFrame:
    columns = {}
    for position, (name, values) in enumerate(domains.items()):
        mixed = len({isinstance(value, str) for value in values}) > 1
        lookup = pd.Series(values, dtype=object if mixed else None)
        columns[name] = pd.api.extensions.take(lookup.values, codes[:, position], allow_fill=True)
    return pd.DataFrame(columns)
