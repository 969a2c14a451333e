"""`read_table` and `dataset`: tables from the user's files and from ours."""

import pandas as pd

from workbench.engine.errors import check_choice
from workbench.files.csv_format import read_csv
from workbench.files.loading import CIRCUIT_READERS
from workbench.files.shipped import shipped
from workbench.files.source import PathLike, Source

DATASETS = ("berkeley",)


def read_table(path: PathLike) -> pd.DataFrame:
    """A comma-separated file, gzipped or not. Blanks, `?`, `NA` and `nan` are missing cells.

    The first row names the columns. If it holds only 0 and 1 it is data, and the columns are X1..Xn.
    """
    source = Source(path)
    if source.extension in (*CIRCUIT_READERS, ".vtree"):
        raise source.error("it is not a table. Open it with load.")
    return read_csv(source)


def dataset(name: str) -> pd.DataFrame:
    """A table that comes with the workbench.

    `"berkeley"` is the 4,526 applicants to six departments in 1973 (Bickel, Hammel and O'Connell, 1975).
    """
    check_choice("The data set", name, DATASETS)
    counts = read_table(shipped("assets") / f"{name}.csv")
    return counts.loc[counts.index.repeat(counts["count"])].drop(columns="count").reset_index(drop=True)
