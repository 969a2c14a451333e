"""`learn_mixture`: a hard independence on its circuits, and filling gaps beside scikit-learn's `IterativeImputer`."""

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
INDEPENDENCES = ("X2 _|_ X3", "X5 _|_ X9", "X4 _|_ X7 | X10")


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


def constrain(name: str, circuit: wb.Circuit, train: pd.DataFrame, test: pd.DataFrame) -> None:
    print(f"{name}: {circuit.num_edges:,} edges, test log-likelihood {circuit.log_prob(test).mean():.3f}")
    for text in INDEPENDENCES:
        started = time.process_time()
        *_, last = wb.train(circuit, train, constraints=text)
        seconds, run = time.process_time() - started, last.outcome
        assert run is not None
        print(
            f"  {text}: {seconds:.1f} CPU s, violation {last.violation:.0e}, price {run.price:.4f} "
            f"(a table's {run.table_price:.4f}), test log-likelihood {run.circuit.log_prob(test).mean():.3f}",
            flush=True,
        )


def main(data: Path) -> None:
    for name in ("nltcs", "plants", "jester"):
        train, valid, test = (
            wb.read_table(data / "density" / f"{name}.{part}.data.gz") for part in ("train", "valid", "test")
        )
        constrain(name, wb.learn_mixture(train, valid=valid, progress=False).circuit, train, test)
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
