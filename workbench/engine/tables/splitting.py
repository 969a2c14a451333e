"""Which rows of a table to hold out."""

from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import Flags, Ints
from workbench.engine.errors import WorkbenchError, check_number, check_whole, shorten, warn
from workbench.engine.tables import kin
from workbench.engine.tables.binning import MAX_LABELS
from workbench.engine.tables.encoding import Table, as_frame, distinct_cells, known_values
from workbench.engine.tables.frames import in_pandas
from workbench.engine.tables.one_hot import chosen_columns

# Sets our stream apart from any that made or shuffled the table with the same seed. Saved splits depend on it.
_STREAM = int.from_bytes(b"held")


def hold_out(table: Table, share: float, *, seed: int = 0, stratify: Any = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows to train on, and a random `share` of the rows to hold out.

    `stratify` is a column's name, several names, or a label for each row. Each group then gives that share, to
    within a row. Both parts know all the values of each column that has up to 256, so a model of one scores the other.
    """
    frame = as_frame(table)
    count, groups = _count(frame, share), _groups(frame, stratify)
    # Unlike a Generator's methods, the raw stream is the same in every version of NumPy.
    stream = np.random.PCG64(np.random.SeedSequence(check_whole("seed", seed), spawn_key=[_STREAM]))
    order, sizes = np.lexsort([stream.random_raw(len(frame)), groups]), np.bincount(groups)
    quotas, remainders = np.divmod(sizes * count, len(frame))
    quotas[np.lexsort([stream.random_raw(len(sizes)), -remainders])[: count - quotas.sum()]] += 1
    held = np.empty(len(frame), bool)
    held[order] = np.arange(len(frame)) < np.repeat(np.cumsum(sizes) - sizes + quotas, sizes)
    return _parts(frame, held)


def old_hold_out(frame: pd.DataFrame, share: float, *, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The split of release 0.1.0, for work that depends on it. It undoes a shuffle that had the same seed."""
    return _parts(frame, np.random.RandomState(seed % 2**32).permutation(len(frame)) < _count(frame, share))


def _count(frame: pd.DataFrame, share: float) -> int:
    count = round(check_number("The held-out share", share) * len(frame))
    if not 0 < count < len(frame):
        raise WorkbenchError(
            f"A share of {share:g} of {len(frame):,} rows leaves one side empty. Give one between 0 and 1."
        )
    return count


def _parts(frame: pd.DataFrame, held: Flags) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The other rows and the `held` ones, each with a note of the values that it lacks."""
    sides: list[tuple[Flags, dict[str, Any]]] = [(~held, {}), (held, {})]
    for name, column in frame.items():
        if not _has_few_values(column):
            continue
        positions, cells = distinct_cells(column)
        known = known_values(column, cells)
        for rows, notes in sides:
            present = {cells[position] for position in pd.unique(positions[rows]) if position >= 0}
            if lacked := [value for value in known if value not in present]:
                notes[name] = [[value for value in known if value in present], lacked]
    train, valid = (kin.noting(frame[rows], notes) for rows, notes in sides)
    return train, valid


def _has_few_values(column: pd.Series) -> bool:
    """Categories need no note, and lists are no values."""
    try:
        return not isinstance(column.dtype, pd.CategoricalDtype) and column.nunique() <= MAX_LABELS
    except (TypeError, NotImplementedError):
        return False


def _groups(frame: pd.DataFrame, stratify: Any) -> Ints:
    """Each row's group, from 0. A gap counts as one more label."""
    groups = np.zeros(len(frame), np.int64)
    if stratify is not None:
        for _, column in row_labels(frame, stratify, "stratify").items():
            positions, cells = distinct_cells(column)
            groups = pd.factorize(groups * (len(cells) + 1) + positions)[0]
    return groups


def row_labels(frame: pd.DataFrame, given: Any, option: str) -> pd.DataFrame:
    """Columns of labels for the frame's rows, from names of its columns or else from labels in the rows' order."""
    given = in_pandas(given)
    listed = isinstance(given, list | tuple | pd.Index) and all(isinstance(name, str) for name in given)
    named = listed and len(given) <= frame.shape[1] and (len(given) != len(frame) or set(given) <= set(frame.columns))
    if named or isinstance(given, str):
        return frame[list(dict.fromkeys(chosen_columns(frame, given)))].reset_index(drop=True)
    if (
        isinstance(given, list | tuple)
        and len(given) != len(frame)
        and any(hasattr(key, "__array__") and np.ndim(key) for key in given)
    ):
        # Several groupings, as pandas' groupby takes them.
        return pd.concat([row_labels(frame, key, option) for key in given], axis=1)
    if isinstance(given, pd.Series | pd.DataFrame) and len(given) == len(frame):
        if not given.index.equals(frame.index) and set(given.index) == set(frame.index):
            warn(
                f"{option} has the table's index in another order, and is matched to its rows by position. "
                f"To match by index, give {option}.loc[table.index]."
            )
        unnamed = isinstance(given, pd.Series) and given.name is None
        return (given.to_frame("group") if unnamed else pd.DataFrame(given)).reset_index(drop=True)
    if isinstance(given, Sized) and (cells := np.asarray(given, object)).shape[:1] == (len(frame),):
        labels = pd.DataFrame(cells.reshape(len(frame), -1)).infer_objects()
        name = getattr(given, "name", None) or "group"
        return labels.rename(columns=lambda place: f"{name} {place + 1}" if labels.shape[1] > 1 else name)
    what = f"has the shape {given.shape}" if hasattr(given, "shape") else f"is {shorten(repr(given))}"
    raise WorkbenchError(f"{option} {what}; give a column's name, or a label for each of the {len(frame):,} rows.")
