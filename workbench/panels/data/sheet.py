"""A page of columns and the first rows, as the Data tab shows them."""

import numpy as np
import pandas as pd

from workbench.engine.errors import shorten
from workbench.engine.tables.binning import needs_bins
from workbench.engine.tables.inspecting import likely_codes, numbers_the_rows, respellings, stray_words
from workbench.engine.tables.numerals import numbers_among
from workbench.engine.tables.preparing import NUMBER_KINDS, Column, prepare
from workbench.engine.tables.values import Value, in_order, plain
from workbench.panels.data.typed import Numbers, spelt
from workbench.panels.panel import View
from workbench.workspace.document import Data
from workbench.workspace.preparation import Preparation

PAGE = 50
_PREVIEW_ROWS, _MOST_VALUES = 30, 40


def values_of(cells: pd.Series) -> tuple[Value, ...]:
    return in_order([plain(value) for value in cells.dropna().unique()])


def as_measurement(raw: pd.Series, column: Column) -> Column:
    """Uncut, and read as numbers if it is text such as `$1,200`."""
    uncut = Column(column.name, column.kind, column.relabel)
    is_text = column.kind == "auto" and stray_words(corrected(raw, uncut)) is not None
    return Column(column.name, "numbers", column.relabel) if is_text else uncut


def corrected(raw: pd.Series, column: Column) -> pd.Series:
    return prepare(raw.to_frame(), [column])[column.name]


def sheet_of(table: Data, preparation: Preparation, page: int) -> View:
    raw, frame = table.source.frame, table.frame
    page = min(page, (raw.shape[1] - 1) // PAGE)
    names = list(raw.columns[page * PAGE : (page + 1) * PAGE])
    head = frame[[name for name in names if name in frame.columns]].head(_PREVIEW_ROWS).astype(object)
    return {
        "title": f"{table.name}: {len(frame):,} rows, {frame.shape[1]:,} of {raw.shape[1]:,} columns",
        "page": page,
        "pages": (raw.shape[1] - 1) // PAGE + 1,
        "columns": [_described(raw[name], frame.get(name), preparation, name) for name in names],
        "names": list(head.columns),
        "rows": [[None if pd.isna(c) else shorten(str(plain(c)), 40) for c in row] for row in head.to_numpy().tolist()],
    }


def _described(raw: pd.Series, cells: pd.Series | None, preparation: Preparation, name: str) -> View:
    column, rule = preparation.column(name), preparation.rules.get(name)
    counts, labels = raw.value_counts(), {old: "" if new is None else new for old, new in column.relabel}
    numbers = None if cells is None else corrected(raw, as_measurement(raw, column))
    if numbers is not None and column.cuts is None and (numbers.dtype.kind not in "iuf" or len(counts) <= 2):
        numbers = None
    measured = cells if numbers is None or column.cuts is not None else numbers
    wide = measured is not None and needs_bins(measured)
    # With too many to list, the ones to correct are those that are not numbers.
    listed = counts if len(counts) <= _MOST_VALUES else counts[np.isnan(numbers_among(map(plain, counts.index)))]
    shown = [(plain(value), count) for value, count in listed[:_MOST_VALUES].items()]
    return {
        "name": name,
        "used": name not in preparation.unticked,
        "kind": column.kind,
        "found": "numbers" if raw.dtype.kind in "iuf" and not set(counts.index[:3]) <= {0, 1} else "labels",
        "numeric": numbers is not None or column.cuts is not None,
        "wide": wide,
        "identifier": wide and numbers is not None and numbers_the_rows(numbers),
        "cuts": spelt(tuple(column.cuts or ())),
        "bins": "" if column.cuts is None else str(rule) if isinstance(rule, int) else "at",
        "by": rule if isinstance(rule, str) else None,
        "blanked": spelt(_blanked(column)),
        "codes": "" if numbers is None else ", ".join(map(str, likely_codes(numbers))),
        "twins": cells is not None and not wide and column.cuts is None and bool(respellings(corrected(raw, column))),
        "summary": "" if measured is None else _summary(measured, wide),
        "values": [[str(value), int(count), str(labels.get(value, value))] for value, count in shown],
    }


def _blanked(column: Column) -> Numbers:
    numbers = numbers_among((old for old, new in column.relabel if new is None), NUMBER_KINDS.get(column.kind))
    return tuple(np.unique(numbers[np.isfinite(numbers)]).tolist())


def _summary(cells: pd.Series, wide: bool) -> str:
    if wide:
        summary = f"{cells.nunique():,} values"
        summary += f", {cells.min():,.10g} to {cells.max():,.10g}" if cells.dtype.kind in "iuf" else ""
    else:
        values = list(cells.cat.categories if isinstance(cells.dtype, pd.CategoricalDtype) else values_of(cells))
        summary = ", ".join(shorten(str(value), 24) for value in values[:12]) + ", …" * (len(values) > 12)
    gaps = int(cells.isna().sum())
    return " · ".join(filter(None, [summary, f"{gaps:,} missing" if gaps else ""]))
