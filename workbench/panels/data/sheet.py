"""A page of columns and the first rows, as the Data tab shows them."""

import numpy as np
import pandas as pd

from workbench.engine.errors import shorten
from workbench.engine.tables.binning import needs_bins
from workbench.engine.tables.inspecting import likely_codes, numbers_the_rows, respellings, stray_words
from workbench.engine.tables.measurements import has_infinities
from workbench.engine.tables.numerals import numbers_among
from workbench.engine.tables.preparing import NUMBER_KINDS, Column, prepare
from workbench.engine.tables.values import Value, in_order, plain
from workbench.panels.data.typed import Numbers, spelt
from workbench.panels.panel import View
from workbench.workspace.document import Data, Document
from workbench.workspace.filling import filled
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


def sheet_of(document: Document, page: int) -> View:
    table, preparation = document.require_table(), document.preparation
    raw, frame = table.source.frame, table.frame
    parts = [table, *([document.valid] if document.valid and not document.own_valid else [])]
    page = min(page, (raw.shape[1] - 1) // PAGE)
    names = names_on(table, page)
    head = frame[[name for name in names if name in frame.columns]].head(_PREVIEW_ROWS)
    return {
        "title": f"{table.name}: {len(frame):,} rows, {frame.shape[1]:,} of {raw.shape[1]:,} columns",
        "page": page,
        "has_gaps": any(part.frame.isna().any(axis=None) for part in parts),
        "pages": (raw.shape[1] - 1) // PAGE + 1,
        "columns": [_described(raw[name], frame.get(name), preparation, name) for name in names],
        "names": list(head.columns),
        "rows": _texts(head),
    }


def names_on(table: Data, page: int) -> list[str]:
    names = table.source.frame.columns
    first = min(page, (len(names) - 1) // PAGE) * PAGE
    return list(names[first : first + PAGE])


def filled_rows(document: Document, page: int) -> View:
    """The first rows that had gaps on this page, and which of their cells those were."""
    frame, cells = filled(document)
    names = [name for name in names_on(document.require_table(), page) if name in frame]
    rows = np.flatnonzero(cells[names].any(axis=1))[:_PREVIEW_ROWS]
    marks = cells[names].iloc[rows].to_numpy()
    head = frame[names].iloc[rows].astype(object)
    head = head.mask(marks, head.map(lambda cell: float(f"{cell:.6g}") if isinstance(cell, float) else cell))
    return {
        "count": int(cells.to_numpy().sum()),
        "names": ["row", *names],
        "rows": [[f"{row + 1:,}", *texts] for row, texts in zip(rows, _texts(head), strict=True)],
        "marks": [[False, *row] for row in marks.tolist()],
    }


def _texts(frame: pd.DataFrame) -> list[list[str | None]]:
    rows = frame.astype(object).to_numpy().tolist()
    return [[None if pd.isna(cell) else shorten(str(plain(cell)), 40) for cell in row] for row in rows]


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
        "fault": _fault(cells) if cells is not None and column.cuts is None else "",
        "cuts": spelt(tuple(column.cuts or ())),
        "bins": "" if column.cuts is None else str(rule) if isinstance(rule, int) else "at",
        "by": rule if isinstance(rule, str) else None,
        "blanked": spelt(_blanked(column)),
        "codes": "" if numbers is None else ", ".join(map(str, likely_codes(numbers))),
        "twins": cells is not None and not wide and column.cuts is None and bool(respellings(corrected(raw, column))),
        "summary": "" if measured is None else _summary(measured, wide),
        "values": [[str(value), int(count), str(labels.get(value, value))] for value, count in shown],
    }


def _fault(cells: pd.Series) -> str:
    """What Tidy up would mend."""
    if not needs_bins(cells):
        return ""
    if cells.dtype.kind in "iuf":
        return "numbers the rows" if numbers_the_rows(cells) else "infinite values" * has_infinities(cells)
    return "too many labels" if stray_words(cells) is None else "numbers read as text"


def _blanked(column: Column) -> Numbers:
    numbers = numbers_among((old for old, new in column.relabel if new is None), NUMBER_KINDS.get(column.kind))
    return tuple(np.unique(numbers[np.isfinite(numbers)]).tolist())


def _summary(cells: pd.Series, wide: bool) -> str:
    if wide:
        is_numbers = cells.dtype.kind in "iuf"
        summary = f"{cells.min():,.10g} to {cells.max():,.10g}" if is_numbers else f"{cells.nunique():,} values"
    else:
        values = list(cells.cat.categories if isinstance(cells.dtype, pd.CategoricalDtype) else values_of(cells))
        summary = ", ".join(shorten(str(value), 24) for value in values[:12]) + ", …" * (len(values) > 12)
    gaps = int(cells.isna().sum())
    return " · ".join(filter(None, [summary, f"{gaps:,} missing" if gaps else ""]))
