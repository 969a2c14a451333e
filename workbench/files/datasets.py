"""The tables that come with the workbench. assets/README.md credits them."""

import functools

import pandas as pd

from workbench.engine.errors import check_choice, collected_warnings
from workbench.files.shipped import shipped
from workbench.files.tables.reading import read_table

BENCHMARKS = (
    *("australian", "breast", "chess", "cleve", "corral", "credit", "diabetes", "german", "glass", "heart", "iris"),
    *("mofn", "pima", "vehicle", "waveform"),
)
DATASETS = ("berkeley", "adult", "adult-test", *BENCHMARKS)
# The positions of features whose numbers are only codes.
_CODED = {"australian": (0, 3, 4, 5, 7, 8, 10, 11), "cleve": (5, 8, 11), "corral": range(6), "mofn": range(10)}


def dataset(name: str) -> pd.DataFrame:
    """A table that comes with the workbench: "berkeley", "adult", "adult-test", or a benchmark such as "iris".

    Except in Berkeley's, the last column is `class`.
    """
    check_choice("The data set", name, DATASETS)
    return _read(name).copy()


@functools.lru_cache(4)
def _read(name: str) -> pd.DataFrame:
    if name == "berkeley":
        return read_table(shipped("assets") / "berkeley.csv", counts="count")
    # The paper lists one table under two names.
    file = f"{name.replace('diabetes', 'pima')}.csv.gz"
    with collected_warnings():  # Their spellings, such as 24.5 and 24.50, are known to be harmless.
        return with_codes_as_labels(name, read_table(shipped("assets") / "data" / file))


def with_codes_as_labels(name: str, table: pd.DataFrame) -> pd.DataFrame:
    return table.astype({table.columns[at]: "category" for at in _CODED.get(name, ()) if at < table.shape[1]})
