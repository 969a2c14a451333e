"""What a raw column seems to hold."""

import re

import numpy as np
import pandas as pd

from workbench.engine.tables.binning import needs_bins
from workbench.engine.tables.numerals import CURRENCIES, doubtful_amount, numbers_among
from workbench.engine.tables.values import Value, plain

_LEAST_SHARE_OF_NUMBERS = 0.8
_SAMPLE = 200


def stray_words(cells: pd.Series) -> list[Value] | None:
    """For text that is really a measurement, such as `$1,200`, the few values that are no numbers. Otherwise None."""
    if cells.dtype.kind != "O" or isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    counts = cells.value_counts()
    # Spares reading every cell of a column of remarks.
    if np.isnan(numbers_among(map(plain, counts.index[:_SAMPLE]))).all():
        return None
    values = [plain(value) for value in counts.index]
    numbers, text = numbers_among(values), "\n".join(map(str, values))
    strays = np.isnan(numbers)
    padded, currencies = re.search(r"^0\d", text, re.MULTILINE), set(text) & set(CURRENCIES)
    if padded or len(currencies) > 1 or doubtful_amount(values) or not needs_bins(pd.Series(numbers)):
        return None
    if counts[strays].sum() > (1 - _LEAST_SHARE_OF_NUMBERS) * counts.sum() and strays.sum() > 3:
        return None
    return [value for value, stray in zip(values, strays, strict=True) if stray]


def respellings(cells: pd.Series) -> dict[Value, Value]:
    """Each label that differs from a commoner one only in case or spacing, and that one."""
    if cells.dtype.kind != "O":
        return {}
    commonest: dict[str, Value] = {}
    labels = [label for label in cells.value_counts().index if isinstance(label, str)]
    spelt = {label: commonest.setdefault(" ".join(label.casefold().split()), label) for label in labels}
    return {label: usual for label, usual in spelt.items() if label != usual}


def numbers_the_rows(cells: pd.Series) -> bool:
    """Whole numbers, hardly any repeated and few skipped, as in an identifier of which some rows are held out."""
    present = cells.dropna()
    if cells.dtype.kind not in "iuf" or present.empty or (present % 1 != 0).any():
        return False
    return present.nunique() >= 0.95 * len(present) and float(present.max()) - float(present.min()) < 2 * len(present)


def likely_codes(cells: pd.Series) -> list[Value]:
    """Numbers such as −999 and 9999 that lie far from all the others, and so probably stand for a gap."""
    if cells.dtype.kind not in "iuf":
        return []
    values = np.sort(cells.dropna().unique().astype(float))
    nines = {value for value in (*values[:3], *values[-3:]) if re.fullmatch(r"-9|-?9+[789]", str(plain(value)))}
    others = values[~np.isin(values, list(nines))]
    if len(others) < 3:
        return []
    low, high = others[0], others[-1]
    return [plain(value) for value in sorted(nines) if value < 0 <= low or max(low - value, value - high) > high - low]
