"""The tables of Galindez Olascoaga et al., with our values beside the printed ones."""

import pandas as pd

from workbench.papers.contestants import METHODS
from workbench.papers.printed import printed_tables

_SOURCES = {"printed": "printed", "paper": "ours, their protocol", "strict": "ours, strict"}


def table_1(folds: pd.DataFrame) -> pd.DataFrame:
    own = folds[folds["protocol"] == "paper"].groupby("dataset")[["binary_features", "classes", "rows"]].first()
    printed = printed_tables().reindex(own.index)
    columns: dict[str, pd.Series] = {}
    for name in own:
        title = name.replace("_", " ")
        columns |= {title: own[name], f"{title}, printed": printed[name].astype("Int64")}
    return pd.DataFrame(columns).reset_index()


def table_2(folds: pd.DataFrame) -> pd.DataFrame:
    """A row for each data set as printed and under each protocol. The deviation is over the folds."""
    groups = folds.groupby(["dataset", "protocol", "method"])
    own = groups[["accuracy", "size"]].mean().assign(sd=groups["accuracy"].std()).unstack("method")
    own.columns = [f"{method} {part}" for part, method in own.columns]
    names, sources = own.index.unique("dataset"), ["printed", *own.index.unique("protocol")]
    printed = printed_tables().reindex(names).assign(protocol="printed").set_index("protocol", append=True)
    whole = pd.concat([printed, own]).reindex(pd.MultiIndex.from_product([names, sources]))
    # The rows of means must be over the same sets, so there is no printed one beside a set that the paper lacks.
    means = whole.filter(like="accuracy").groupby(level=1).agg(lambda cells: cells.mean(skipna=False)).loc[sources]
    whole = pd.concat([whole, pd.concat({"mean": means})]).rename_axis(["dataset", "source"])
    columns = [f"{method} {part}" for method in METHODS for part in ("accuracy", "sd", "size")]
    return whole[columns].round(2).reset_index()


def table_2_for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """Each method's accuracy, deviation and size in one cell."""

    def cell(accuracy: float, sd: float, size: float) -> str:
        if pd.isna(sd):
            return "" if pd.isna(accuracy) else f"{accuracy:.2f}"
        return f"{accuracy:.1f} ± {sd:.1f}" + ("" if pd.isna(size) else f" ({size:,.0f})")

    parts = {
        title: table[[f"{method} {part}" for part in ("accuracy", "sd", "size")]] for method, title in METHODS.items()
    }
    cells = {title: [cell(*row) for row in part.to_numpy()] for title, part in parts.items()}
    return pd.DataFrame(
        {
            "dataset": table["dataset"].mask(table["dataset"].duplicated(), ""),
            "source": table["source"].map(_SOURCES),
            **cells,
        }
    )
