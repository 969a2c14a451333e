"""The table: a preview, its gaps, and each column's histogram, type, values and bins."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

import workbench as wb
from workbench.engine.arrays import Floats
from workbench.engine.errors import WorkbenchError, check_choice, check_number, check_whole, listing
from workbench.engine.tables.binning import as_numbers, bin_codes, bin_labels, check_bins
from workbench.engine.tables.inspecting import respellings
from workbench.engine.tables.numerals import doubtful_amount, numbers_among
from workbench.engine.tables.one_hot import chosen_columns
from workbench.engine.tables.preparing import KINDS, NUMBER_KINDS, Column, mark_question
from workbench.engine.tables.values import Value, ValueFinder, loose
from workbench.files.datasets import DATASETS
from workbench.panels.data import histograms
from workbench.panels.data.sheet import as_measurement, corrected, filled_rows, names_on, sheet_of, values_of
from workbench.panels.data.typed import spelt, typed_numbers
from workbench.panels.panel import Panel, View
from workbench.workspace import opening
from workbench.workspace.background import Derived
from workbench.workspace.document import Data, Document
from workbench.workspace.preparation import FILLINGS, BinRule, Preparation
from workbench.workspace.workspace import Workspace


class DataPanel(Panel):
    name, title, region = "data", "Data", "stage"
    actions = ("turn_to", "watch", "fill_gaps")
    slow_actions = (
        *("dataset", "hold_out", "tidy"),
        *("set_kind", "relabel", "merge_spellings", "set_missing", "read_cuts", "set_bins"),
    )

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._sheet: Derived[View | None] = Derived(workspace)
        self._mismatch: Derived[str] = Derived(workspace)
        self._bars: Derived[dict[str, histograms.Histogram]] = Derived(workspace)
        self._histograms: Derived[View] = Derived(workspace)
        self._filled: Derived[View | None] = Derived(workspace)
        # Nothing is worked out until the tab has been seen, and it follows training only while it is seen.
        self._page: int | None = None
        self._showing = True

    def _request(self, document: Document, page: int) -> None:
        table, circuit, filling = document.table, document.circuit, document.preparation.filling
        self._sheet.request((table, page), lambda: sheet_of(document, page) if table else None)
        self._mismatch.request((table, circuit.variables), lambda: opening.mismatch(circuit, table) if table else "")
        if not self._showing:
            return
        self._bars.request(
            (table, page, circuit.variables),
            lambda: (
                histograms.histograms(table.frame, names_on(table, page), circuit.vocabulary.domains) if table else {}
            ),
        )
        model = None if document.draft else circuit
        if self._bars.fresh:
            bars = self._bars.value or {}
            self._histograms.request((self._bars.key, model), lambda: histograms.shown(bars, model))
        self._filled.request(
            filling and (filling, table, page, model, document.settings.seed),
            lambda: filled_rows(document, page) if filling and table else None,
        )

    def view(self) -> View:
        document = self.workspace.document
        if self._page is not None:
            self._request(document, self._page)
        return {
            "datasets": list(DATASETS),
            "sheet": self._sheet.value,
            "histograms": self._histograms.value or {},
            "filling": {"how": document.preparation.filling, "rows": self._filled.value, "error": self._filled.error},
            "status": {
                "busy": not self._sheet.fresh,
                "error": self._sheet.error or self._mismatch.value or self._bars.error or self._histograms.error,
                "held_out": None if document.own_valid else round(100 * document.preparation.held_out, 10),
                "target": document.learning.target,
            },
        }

    def turn_to(self, page: int) -> None:
        with self.workspace.changing():
            self._page = check_whole("The page", page)

    def watch(self, showing: bool) -> None:
        with self.workspace.changing():
            self._showing, self._page = showing, self._page or 0

    def fill_gaps(self, filling: str) -> None:
        """Only the preview and the export change, so a run carries on."""
        check_choice("The way to fill gaps", filling, FILLINGS)
        self.workspace.edit(
            "filling the gaps" if filling else "emptying the gaps",
            lambda now: replace(now, preparation=replace(now.preparation, filling=filling)),
        )

    def dataset(self, name: str) -> None:
        data = Data(name, wb.dataset(name))
        self.workspace.edit_slowly(f"opening {name}", lambda now: opening.with_table(now, data, held_out=False))

    def set_kind(self, column: str, kind: str) -> None:
        """The kind "unused" unticks a column, and "auto" then brings it back as it was."""
        check_choice("The type", kind, KINDS)

        def change(preparation: Preparation, raw: pd.Series) -> Preparation:
            old = preparation.column(column)
            if kind == "unused" or (kind == "auto" and column in preparation.unticked):
                return preparation.ticking(column, kind == "auto")
            if kind == "numbers" and (amount := doubtful_amount(raw.dropna().unique())):
                raise WorkbenchError(mark_question(amount, column))
            retyped = preparation.ticking(column, True).changing(replace(old, kind=kind))
            still_numbers = kind in NUMBER_KINDS or (kind == "auto" and raw.dtype.kind in "iuf")
            return retyped if still_numbers else retyped.cutting(column, None)

        self._change(f"the type of {column}", column, change)

    def relabel(self, column: str, value: str, to: str) -> None:
        """A blank makes the value missing. A label that is in use merges the two."""

        def change(preparation: Preparation, raw: pd.Series) -> Preparation:
            values, old = values_of(raw), preparation.column(column)
            if (code := ValueFinder(values).find(value)) is None:
                raise WorkbenchError(f"{column!r} has no value {value!r}.")
            new: Value | None = to.strip() or None
            if isinstance(new, str) and new[-1].isdigit():
                new = new if isinstance(loose(new), str) else loose(new)
            return preparation.changing(_relabelled(old, {values[code]: new}))

        self._change(f"relabelling {column}", column, change)

    def merge_spellings(self, column: str) -> None:
        """Labels that differ only in case or spacing take the commonest spelling."""

        def change(preparation: Preparation, raw: pd.Series) -> Preparation:
            old = preparation.column(column)
            usual = respellings(corrected(raw, Column(column, relabel=old.relabel)))
            labels = {value: value for value in values_of(raw)} | dict(old.relabel)
            return preparation.changing(_relabelled(old, {v: usual[now] for v, now in labels.items() if now in usual}))

        self._change(f"merging the spellings of {column}", column, change)

    def set_missing(self, column: str, codes: str) -> None:
        """Blank the numbers listed, and bring back those that no longer are."""

        def change(preparation: Preparation, raw: pd.Series) -> Preparation:
            values, old = values_of(raw), preparation.column(column)
            numbers, labels = numbers_among(values, NUMBER_KINDS.get(old.kind)), dict(old.relabel)
            typed = typed_numbers(codes, numbers)
            if absent := tuple(code for code in typed if code not in numbers):
                raise WorkbenchError(f"{column!r} has no value {spelt(absent, ' or ')}.")
            changes = {
                value: None if number in typed else value
                for value, number in zip(values, numbers.tolist(), strict=True)
                if number in typed or (np.isfinite(number) and labels.get(value, value) is None)
            }
            return preparation.changing(_relabelled(old, changes))

        self._change(f"the missing codes of {column}", column, change)

    def read_cuts(self, column: str, text: str) -> str:
        """What typed cuts would give, without making them."""
        document = self.workspace.document
        numbers = _numbers(_raw(document, column), document.preparation)
        if not (cuts := np.array(typed_numbers(text, numbers))).size:
            return "No bins."
        counts = np.bincount(bin_codes(numbers[~np.isnan(numbers)], cuts), minlength=len(cuts) + 1)
        bins = [f"{label} ({count:,})" for label, count in zip(bin_labels(cuts), counts, strict=True)]
        return f"{len(bins)} bins, with their rows: {listing(bins, 16)}."

    def set_bins(self, column: str, bins: str) -> None:
        """`bins` is blank for none, a count of equally full bins, "class", or cuts after the word "at"."""

        def change(preparation: Preparation, raw: pd.Series) -> Preparation:
            how: BinRule | tuple[float, ...] | None = None
            if bins.startswith("at"):
                how = typed_numbers(bins[2:], _numbers(raw, preparation)) or None
            elif bins == "class":
                if (how := self.workspace.document.learning.target) in (None, column):
                    raise WorkbenchError("Choose another column as the class on the Learn tab first.")
            elif bins:
                how = check_bins("The number of bins", int(bins) if bins.isdecimal() else bins)
            return preparation.changing(as_measurement(raw, preparation.column(column))).cutting(column, how)

        self._change(f"binning {column}", column, change)

    def hold_out(self, percent: float) -> None:
        share = check_number("The share held out", percent) / 100
        self.workspace.edit_slowly(
            "holding rows out",
            lambda now: opening.with_preparation(now, now.preparation.holding_out(share)),
            meant=["held out"],
        )

    def tidy(self) -> None:
        self.workspace.give_notice(self.workspace.edit_explaining("tidying the table", opening.tidy))

    def _change(self, label: str, name: str, change: Callable[[Preparation, pd.Series], Preparation]) -> None:
        self.workspace.edit_slowly(
            label, lambda now: opening.with_preparation(now, change(now.preparation, _raw(now, name)))
        )


def _raw(document: Document, name: str) -> pd.Series:
    frame = document.require_table().source.frame
    return frame[chosen_columns(frame, [name])[0]]


def _numbers(raw: pd.Series, preparation: Preparation) -> Floats:
    return as_numbers(corrected(raw, as_measurement(raw, preparation.column(str(raw.name)))))


def _relabelled(column: Column, changes: dict[Value, Value | None]) -> Column:
    pairs = dict(column.relabel) | changes
    return replace(column, relabel=tuple((old, new) for old, new in pairs.items() if old != new))
