"""Filling a fifth of the cells by `learn_mixture` and `impute`, beside scikit-learn's `IterativeImputer`."""

import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

import workbench as wb

REMOVED = 0.2


def numeric_tables(folder: Path) -> dict[str, pd.DataFrame]:
    """The features of each table that has only numbers. Of tables with the same features, one is kept."""
    tables: dict[str, pd.DataFrame] = {}
    for name, entry in json.loads((folder / "manifest.json").read_text()).items():
        table = pd.read_csv(folder / entry["file"]).iloc[:, :-1].dropna()
        if not entry["nominal"] and not any(table.equals(other) for other in tables.values()):
            tables[name] = table
    return tables


def errors(table: pd.DataFrame, seed: int = 0) -> dict[str, float]:
    """Mean absolute errors over the removed cells, in standard deviations of their columns."""
    removed = np.random.default_rng(seed).random(table.shape) < REMOVED
    gappy, started = table.mask(removed), time.process_time()
    ours = wb.learn_mixture(gappy, progress=False).circuit.impute(gappy)
    seconds, centre, scale = time.process_time() - started, gappy.mean(), gappy.std()
    theirs = IterativeImputer(random_state=0).set_output(transform="pandas").fit_transform((gappy - centre) / scale)
    mixture, iterative = (
        ((filled - table) / table.std()).abs().to_numpy()[removed].mean() for filled in (ours, theirs * scale + centre)
    )
    return {"mixture": mixture, "iterative": iterative, "ratio": mixture / iterative, "CPU s": seconds}


def main(data: Path) -> None:
    warnings.filterwarnings("ignore", module="sklearn")
    others = {
        "wine": datasets.load_wine(as_frame=True).data,
        "diabetes": datasets.load_diabetes(as_frame=True, scaled=False).data,
        "breast_cancer": datasets.load_breast_cancer(as_frame=True).data,
    }
    for title, tables in {"uci": numeric_tables(data / "uci"), "scikit-learn's own": others}.items():
        results = pd.DataFrame({name: errors(table) for name, table in tables.items()}).T
        results.loc["mean"] = results.mean()
        print(title, results.round(3).to_string(), sep="\n", flush=True)
