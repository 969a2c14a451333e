"""What a raw table needs before it can have a circuit, and the words that report it."""

from dataclasses import replace

import pandas as pd

from workbench.engine.errors import listing
from workbench.engine.tables.binning import needs_bins
from workbench.engine.tables.inspecting import likely_codes, numbers_the_rows, stray_words
from workbench.engine.tables.measurements import has_infinities
from workbench.engine.tables.numerals import doubtful_amount
from workbench.engine.tables.preparing import prepare
from workbench.workspace.preparation import Preparation

BINS = 5


def tidied(preparation: Preparation, raw: pd.DataFrame) -> tuple[Preparation, str]:
    """Also reading amounts as numbers, and leaving out what can be no variable. The text says what was done and why.

    What a column holds is judged on all rows, so it does not depend on the split.
    """
    read, binned, left_out, notes = [], [], [], []
    for label, cells in prepare(raw, preparation.corrections(raw)).items():
        name, strays = str(label), stray_words(cells)
        column = preparation.column(name)
        if strays is not None:
            column = replace(column, kind="numbers")
            cells = prepare(raw[[name]], [column])[name]
        if reason := _unfit(cells):
            preparation = preparation.ticking(name, False)
            left_out.append(f"{name} ({reason})")
        elif needs_bins(cells):
            preparation = preparation.changing(column)
            read += [name] * (strays is not None)
            if has_infinities(cells):
                preparation = preparation.cutting(name, BINS)
                binned.append(f"{name} (it has infinite values)")
            if strays:
                notes.append(f"In {name}, what is no number is now missing: {listing(map(repr, strays), 3)}.")
            if codes := likely_codes(cells):
                notes.append(f"If {listing(codes)} in {name} stands for a gap, mark it as missing on the Data tab.")
    lists = {"Read as numbers:": read, "Binned": binned, "Left out": left_out}
    done = [f"{verb} {listing(names, 12)}." for verb, names in lists.items() if names]
    return preparation, " ".join(done + notes)


def _unfit(cells: pd.Series) -> str:
    if cells.isna().all():
        return "empty"
    if not needs_bins(cells):
        return ""
    if cells.dtype.kind in "iuf":
        return "it numbers the rows" if numbers_the_rows(cells) else ""
    if amount := doubtful_amount(cells.dropna().unique()):
        return f"{amount} may be a fraction or thousands: choose its type on the Data tab"
    return f"{cells.nunique():,} different labels"
