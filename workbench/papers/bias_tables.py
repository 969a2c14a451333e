"""The tables of Galindez Olascoaga et al., with our values beside the printed ones."""

import pandas as pd

from workbench.papers.contestants import CONTESTANTS

# Tables 1 and 2, as in the authors' manuscript of January 2020.
_TABLES = """
australian  40 2  690   86.2 3.6  367   84.9 2.7   386   85.1 3.1  161   85.8 3.4  312   84.1 3.4
breast      28 2  683   97.1 0.9  291   94.9 0.5   491   97.7 1.2  114   97.7 1.2  219   96.5 1.6
chess       39 2 3196   97.3 1.4 2178   94.9 1.6  2186   87.7 1.4  158   91.7 2.2  309   96.9 0.7
cleve       25 2  303   82.2 2.5  292   81.9 3.2   184   84.9 3.3  102   79.9 2.2  196   81.5 2.9
corral       6 2  160   99.4 1.4   39   98.1 2.8    58   89.4 5.2   26   98.8 1.7   45   86.3 6.7
credit      42 2  653   85.6 3.1  693   86.1 3.6   611   86.8 4.4  170   86.1 3.9  326   84.7 4.9
diabetes    11 2  768   78.7 2.9  124   77.2 3.3   144   77.4 2.56  46   75.8 3.5   86   78.4 2.6
german      54 2 1000   72.3 3.2 1185   69.9 2.3   645   73.5 2.7  218   74.5 1.9  429   74.4 2.3
glass       17 6  214   79.1 1.9  214   72.4 6.2   321   70.0 4.9  203   69.5 5.2  318   73.0 5.7
heart        9 2  270   84.1 4.3   51   78.5 5.3    75   84.0 3.8   38   83.0 5.1   70   84.0 4.7
iris        12 3  150   90.0 0.1   76   94.0 3.7   158   94.7 1.8   75   94.7 1.8  131   94.7 2.9
mofn        10 2 1324   98.9 0.9  260   97.1 2.4   260   85.0 5.7   42   92.8 2.6   78  100.0 0
pima        11 2  768   80.2 0.3  108   74.7 3.2   110   77.6 3.0   46   76.3 2.9   86   77.7 2.9
vehicle     57 2  846   95.0 1.7 1186   93.9 1.69 1560   86.3 2.0  228   93.0 0.8  442   94.5 2.4
waveform   109 3 5000   85.0 1.0 3441   78.7 5.6  2585   80.7 1.9  657   83.1 1.1 1296   85.5 0.7
"""
_SOURCES = {"printed": "printed", "paper": "ours, their protocol", "strict": "ours, strict"}


def _columns(*methods: str) -> list[str]:
    return [f"{method} {part}" for method in methods for part in ("accuracy", "sd", "size")]


def printed_tables() -> pd.DataFrame:
    results = _columns("d-learnpsdd", "learnpsdd", "nb", "tan", "logreg")
    rows = {name: list(map(float, numbers)) for name, *numbers in map(str.split, _TABLES.strip().splitlines())}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["binary_features", "classes", "rows", *results[:-1]])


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
    return whole[_columns(*CONTESTANTS)].round(2).reset_index()


def table_2_for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """Each method's accuracy, deviation and size in one cell."""

    def cell(accuracy: float, sd: float, size: float) -> str:
        if pd.isna(sd):
            return "" if pd.isna(accuracy) else f"{accuracy:.2f}"
        return f"{accuracy:.1f} ± {sd:.1f}" + ("" if pd.isna(size) else f" ({size:,.0f})")

    cells = {title: [cell(*row) for row in table[_columns(name)].to_numpy()] for name, title in CONTESTANTS.items()}
    datasets = table["dataset"].mask(table["dataset"].duplicated(), "")
    return pd.DataFrame({"dataset": datasets, "source": table["source"].map(_SOURCES), **cells})
