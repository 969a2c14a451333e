"""The table: a preview, and each column's type, values and bins."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from workbench.engine.errors import WorkbenchError, check_choice, check_number, check_whole, shorten
from workbench.engine.tables.binning import as_numbers, mdl_cuts, needs_bins, quantile_cuts
from workbench.engine.tables.numerals import numbers_among
from workbench.engine.tables.one_hot import chosen_columns
from workbench.engine.tables.preparing import KINDS, Column
from workbench.engine.tables.values import Value, ValueFinder, in_order, loose, plain
from workbench.files.datasets import DATASETS
from workbench.panels.panel import Panel, View
from workbench.workspace import opening
from workbench.workspace.background import Derived
from workbench.workspace.document import Data, Document, Preparation
from workbench.workspace.workspace import Workspace

PAGE = 50
_PREVIEW_ROWS, _MOST_VALUES = 30, 40


class DataPanel(Panel):
    name, title, region = "data", "Data", "stage"
    actions = ("turn_to",)
    slow_actions = ("dataset", "set_kind", "relabel", "set_bins", "hold_out", "bin_all")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._sheet: Derived[View | None] = Derived(workspace)
        self._mismatch: Derived[str] = Derived(workspace)
        # Nothing is worked out until the tab has been seen.
        self._page: int | None = None

    def view(self) -> View:
        document, page = self.workspace.document, self._page
        table, circuit = document.table, document.circuit
        if page is not None:
            self._sheet.request((table, page), lambda: _sheet(table, document.preparation, page) if table else None)
            self._mismatch.request(
                (table, circuit.variables), lambda: opening.mismatch(circuit, table) if table else ""
            )
        return {
            "datasets": list(DATASETS),
            "sheet": self._sheet.value,
            "status": {
                "busy": not self._sheet.fresh,
                "error": self._sheet.error or self._mismatch.value or "",
                "held_out": None if document.own_valid else 100 * document.preparation.held_out,
                "target": document.learning.target,
            },
        }

    def turn_to(self, page: int) -> None:
        with self.workspace.changing():
            self._page = check_whole("The page", page)

    def dataset(self, name: str) -> None:
        data = Data(name, wb.dataset(name))
        self.workspace.edit_slowly(f"opening {name}", lambda now: opening.with_table(now, data, held_out=False))

    def set_kind(self, column: str, kind: str) -> None:
        check_choice("The type", kind, KINDS)
        self._change(f"the type of {column}", column, lambda _: {"kind": kind, "cuts": None})

    def relabel(self, column: str, value: str, to: str) -> None:
        """A blank makes the value missing. A label that is in use merges the two."""

        def change(document: Document) -> dict[str, Any]:
            values = _raw_values(document.require_table().source.frame[column])
            if (code := ValueFinder(values).find(value)) is None:
                raise WorkbenchError(f"{column!r} has no value {value!r}.")
            new: Value | None = to.strip() or None
            if isinstance(new, str) and new[-1].isdigit():
                new = new if isinstance(loose(new), str) else loose(new)
            pairs = dict(document.preparation.column(column).relabel) | {values[code]: new}
            return {"relabel": tuple((old, now) for old, now in pairs.items() if old != now)}

        self._change(f"relabelling {column}", column, change)

    def set_bins(self, column: str, bins: str) -> None:
        """`bins` is blank for none, a count of equally full bins, "class", or cuts after the word "at"."""

        def change(document: Document) -> dict[str, Any]:
            if not bins or bins.startswith("at"):
                return {"cuts": _typed_cuts(bins[2:]) if bins else None}
            uncut = document.preparation.changing(replace(document.preparation.column(column), cuts=None))
            # Cuts come from the training rows alone.
            frame, target = opening.with_preparation(document, uncut).require_table().frame, document.learning.target
            if bins != "class":
                return {"cuts": tuple(quantile_cuts(as_numbers(frame[column]), int(bins)).tolist())}
            if target is None:
                raise WorkbenchError("Choose a class on the Learn tab first.")
            return {"cuts": tuple(mdl_cuts(as_numbers(frame[column]), pd.factorize(frame[target])[0]).tolist())}

        self._change(f"binning {column}", column, change)

    def hold_out(self, percent: float) -> None:
        share = check_number("The share held out", percent) / 100
        self.workspace.edit_slowly(
            "holding rows out",
            lambda now: opening.with_preparation(now, replace(now.preparation, held_out=share)),
            meant=["held out"],
        )

    def bin_all(self) -> None:
        self.workspace.edit_slowly("binning", opening.binned)

    def _change(self, label: str, name: str, changes: Any) -> None:
        def change(document: Document) -> Document:
            chosen_columns(document.require_table().source.frame, [name])
            column = replace(document.preparation.column(name), **changes(document))
            return opening.with_preparation(document, document.preparation.changing(column))

        self.workspace.edit_slowly(label, change)


def _typed_cuts(text: str) -> tuple[float, ...]:
    try:
        return tuple(sorted({float(word) for word in text.replace(",", " ").split()}))
    except ValueError:
        raise WorkbenchError(f"{shorten(text.strip())!r} is not a list of numbers, such as 18, 40.5, 65.") from None


def _raw_values(cells: pd.Series) -> tuple[Value, ...]:
    return in_order([plain(value) for value in cells.dropna().unique()])


def _sheet(table: Data, preparation: Preparation, page: int) -> View:
    raw, frame = table.source.frame, table.frame
    page = min(page, (raw.shape[1] - 1) // PAGE)
    names = list(raw.columns[page * PAGE : (page + 1) * PAGE])
    head = frame[[name for name in names if name in frame.columns]].head(_PREVIEW_ROWS).astype(object)
    return {
        "title": f"{table.name}: {len(frame):,} rows, {frame.shape[1]:,} of {raw.shape[1]:,} columns",
        "page": page,
        "pages": (raw.shape[1] - 1) // PAGE + 1,
        "columns": [_described(raw[name], frame.get(name), preparation.column(name)) for name in names],
        "names": list(head.columns),
        "rows": [[None if pd.isna(c) else shorten(str(plain(c)), 40) for c in row] for row in head.to_numpy().tolist()],
    }


def _described(raw: pd.Series, cells: pd.Series | None, column: Column) -> View:
    counts, labels = raw.value_counts(), {old: "" if new is None else new for old, new in column.relabel}
    numeric = column.cuts is not None or (cells is not None and cells.dtype.kind in "iuf" and len(counts) > 2)
    summary, wide = "", cells is not None and needs_bins(cells)
    if cells is not None:
        ordered = isinstance(cells.dtype, pd.CategoricalDtype)
        values = list(cells.cat.categories) if ordered else [] if wide else _raw_values(cells)
        summary = ", ".join(shorten(str(value), 24) for value in values[:12]) + ", …" * (len(values) > 12)
        if wide:
            summary = f"{cells.nunique():,} values" + (f", {cells.min():g} to {cells.max():g}" if numeric else "")
        summary += f" · {gaps:,} missing" if (gaps := int(cells.isna().sum())) else ""
    # With too many to list, the ones to correct are those that are not numbers.
    listed = counts if len(counts) <= _MOST_VALUES else counts[np.isnan(numbers_among(map(plain, counts.index)))]
    shown = [(plain(value), count) for value, count in listed[:_MOST_VALUES].items()]
    return {
        "name": column.name,
        "kind": column.kind,
        "found": "numbers" if raw.dtype.kind in "iuf" and not set(counts.index[:3]) <= {0, 1} else "labels",
        "numeric": numeric,
        "wide": wide,
        "cuts": None if column.cuts is None else list(column.cuts),
        "summary": summary,
        "values": [[str(value), int(count), str(labels.get(value, value))] for value, count in shown],
    }
