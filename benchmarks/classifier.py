"""The default classifier beside logistic regression and gradient boosting, and what parity costs on Adult."""

import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import workbench as wb


def models() -> dict:
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return {
        "circuit": wb.CircuitClassifier(),
        "logreg": make_pipeline(columns, LogisticRegression(max_iter=2000)),
        "boosting": HistGradientBoostingClassifier(random_state=0),
    }


def cross_validated(table: pd.DataFrame) -> pd.Series:
    table = table.dropna().astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    features, labels, rows = table.iloc[:, :-1], table.iloc[:, -1].astype(str), []
    damaged = features.mask(np.random.default_rng(0).random(features.shape) < 0.3)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(features, labels):
        rows.append({})
        for name, model in models().items():
            started = time.process_time()
            model.fit(features.iloc[train], labels.iloc[train])
            rows[-1][f"{name} CPU s"] = time.process_time() - started
            rows[-1][name] = 100 * model.score(features.iloc[test], labels.iloc[test])
            rows[-1][f"{name} 30% missing"] = 100 * model.score(damaged.iloc[test], labels.iloc[test])
    return pd.DataFrame(rows).mean()


def read(path: Path, nominal: list[str]) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(nominal, "category"))


def adult(folder: Path) -> None:
    train, test = (read(folder / f"adult.{part}.csv.gz", []).drop(columns="fnlwgt") for part in ("train", "test"))
    for constraints in ((), wb.demographic_parity("class", "sex")):
        model = wb.CircuitClassifier(constraints=constraints).fit(train.drop(columns="class"), train["class"])
        print(f"Adult, {constraints or 'unconstrained'}: accuracy {100 * model.score(test, test['class']):.2f}")
        print(model.parity(test, "sex").round(4))


def main(data: Path, *files: Path) -> None:
    warnings.simplefilter("ignore")
    manifest = json.loads((data / "uci" / "manifest.json").read_text())
    tables = {path.stem: wb.read_table(path) for path in files} or {
        name: read(data / "uci" / entry["file"], entry["nominal"])
        for name, entry in manifest.items()
        if entry["in_paper"]
    }
    results = pd.DataFrame({name: cross_validated(table) for name, table in tables.items()}).T
    results.loc["mean"] = results.mean()
    print(results.round(2).to_string())
    if not files:
        adult(data / "fairness")
