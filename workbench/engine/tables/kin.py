"""The values that one part of a split table lacks and another has.

They are noted in the part's `attrs`. Categories could hold them too, but then numbers could no longer be added up,
nor gaps filled. A note counts only while its column has just the values that it had, so recoding leaves none behind.
"""

import functools
import json
from collections.abc import Mapping, Sequence

import pandas as pd

from workbench.engine.tables.values import Value

_KEY = "workbench.values"
# For each column, the values that it holds and those that it lacks.
Notes = Mapping[str, Sequence[Sequence[Value]]]


def noting(part: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    part = part.copy(deep=False)
    # As text, since pandas copies `attrs` deeply at every step.
    part.attrs = {key: kept for key, kept in part.attrs.items() if key != _KEY}
    part.attrs |= {_KEY: json.dumps(notes)} if notes else {}
    return part


def lacking(column: pd.Series, present: Sequence[Value]) -> Sequence[Value]:
    """The values that only the rest of its table had."""
    held, lacked = _notes(column.attrs.get(_KEY, "{}")).get(str(column.name), ((), ()))
    return lacked if set(held) == set(present) else ()


@functools.lru_cache(maxsize=4)
def _notes(text: str) -> Notes:
    return json.loads(text)
