"""What fair decisions cost, beside gradient boosting with fairlearn's ThresholdOptimizer."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from fairlearn.metrics import demographic_parity_difference, equalized_odds_difference
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold

import workbench as wb
from benchmarks.classifier import read

CRITERIA = {"demographic_parity": "decision _|_ {}", "equalized_odds": "decision _|_ {} | class"}


def decisions(train: pd.DataFrame, test: pd.DataFrame, groupings: dict) -> Iterator[tuple[tuple, np.ndarray]]:
    """Each method's decisions for the test rows, by grouping and criterion."""
    features, labels, unseen = train.drop(columns="class"), train["class"], test.drop(columns="class")
    circuit = wb.CircuitClassifier().fit(features, labels)
    boosting = HistGradientBoostingClassifier(random_state=0).fit(features, labels)
    cases = [(grouping, criterion) for grouping in groupings for criterion in CRITERIA]
    fair = circuit.refit_decisions(features, labels, [CRITERIA[c].format(grouping) for grouping, c in cases])
    for grouping in groupings:
        yield (grouping, "none", "circuit"), circuit.predict(unseen)
        yield (grouping, "none", "boosting"), boosting.predict(unseen)
    for (grouping, criterion), model in zip(cases, fair, strict=True):
        yield (grouping, criterion, "circuit"), model.predict(unseen)
        peer = ThresholdOptimizer(estimator=boosting, constraints=criterion, prefit=True)
        peer.fit(features, labels, sensitive_features=groupings[grouping](train))
        members = groupings[grouping](test)
        yield (grouping, criterion, "boosting"), peer.predict(unseen, sensitive_features=members, random_state=0)


def report(name: str, table: pd.DataFrame, positive: object, groupings: dict, splits: list | None = None) -> None:
    """Without `splits` there are five folds, whose test rows are measured together."""
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    table["class"] = (table["class"] == positive).astype(int)
    splits = splits or list(StratifiedKFold(5, shuffle=True, random_state=0).split(table, table["class"]))
    folds = [dict(decisions(table.iloc[train], table.iloc[test], groupings)) for train, test in splits]
    tested, rows = table.iloc[np.concatenate([test for _, test in splits])], {}
    for case in folds[0]:
        truth, decided = tested["class"], np.concatenate([fold[case] for fold in folds])
        groups = {"sensitive_features": groupings[case[0]](tested)}
        rows[case] = {
            "accuracy": round(100 * (decided == truth).mean(), 2),
            "parity gap": demographic_parity_difference(truth, decided, **groups),
            "odds gap": equalized_odds_difference(truth, decided, **groups),
        }
    print(f"\n{name}\n{pd.DataFrame(rows).T.sort_index().round(3).to_string()}", flush=True)


def by(*columns: str) -> dict:
    return {", ".join(columns): lambda rows: rows.groupby(list(columns)).ngroup()}


def main(data: Path) -> None:
    warnings.simplefilter("ignore")
    train, test = (read(data / "fairness" / f"adult.{part}.csv.gz", []) for part in ("train", "test"))
    adult = pd.concat([train, test], ignore_index=True).drop(columns="fnlwgt")
    report("Adult", adult, ">50K", by("sex") | by("race"), [np.split(np.arange(len(adult)), [len(train)])])

    compas = read(data / "fairness" / "compas.csv", []).query("propublica_filter == 1")
    compas = compas.drop(columns=["propublica_filter", *compas.filter(like="score")])
    # Two of the races have 11 and 31 rows, too few to measure a gap in.
    compas["race"] = compas["race"].where(compas["race"].isin(["African-American", "Caucasian"]), "Other")
    report("COMPAS", compas, 1, by("race") | by("sex") | by("race", "sex"))

    german = read(data / "uci" / "german.csv", [])
    german["sex"] = german["personal_status"].str.split().str[0]
    report("German credit", german, "good", by("sex") | {"age > 25": lambda rows: rows["age"] > 25})
