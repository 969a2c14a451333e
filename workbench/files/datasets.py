"""The tables that come with the workbench."""

import pandas as pd

from workbench.engine.errors import check_choice
from workbench.files.shipped import shipped
from workbench.files.tables.reading import read_table

DATASETS = ("berkeley",)


def dataset(name: str) -> pd.DataFrame:
    """A table that comes with the workbench.

    `"berkeley"` is the 4,526 applicants to six departments in 1973 (Bickel, Hammel and O'Connell, 1975).
    """
    check_choice("The data set", name, DATASETS)
    return read_table(shipped("assets") / f"{name}.csv", counts="count")
