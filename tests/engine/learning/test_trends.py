"""Monotone features in the classifier."""

import pickle

import numpy as np
import pandas as pd
import pytest

import workbench as wb

DIRECTIONS = {"a": "rises", "b": "falls", "c": "rises", "d": "rises"}


def patients(classes=2):
    """The truth turns back in a, and goes the other way in c for one sex."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 4)), columns=list("abcd")).assign(sex=random.integers(0, 2, 300))
    score = np.sin(2 * table.a) - 2 * table.b + table.c * (2 * table.sex - 1) + table.sex + random.normal(size=300)
    return table, pd.qcut(score, classes, labels=False).rename("y")


def worst_step(model, table, scores):
    """The largest step the wrong way in the predictions, along each feature of some rows with and without gaps."""
    rows = pd.concat([table[:15], table[:15].mask(np.random.default_rng(1).random((15, 5)) < 0.4)])
    line, steps = np.linspace(-3, 3, 40), []
    for name, direction in DIRECTIONS.items():
        moved = rows.iloc[np.repeat(np.arange(30), 40)].assign(**{name: np.tile(line, 30)})
        steps.append(np.diff((model.predict_proba(moved) @ scores).reshape(30, 40)) * (direction == "falls" or -1))
    return np.max(steps)


@pytest.mark.parametrize(
    ("learner", "subject", "scores"),
    [
        ("default", "P(y=1 | rest)", [0, 1]),
        ("tan", "P(y=1 | a, b, c, d, sex)", [0, 1]),
        ("naive-bayes", "P(y >= 1 | rest)", [0, 1, 1]),
        ("default", "E[y | a, b, c, d]", [0, 1, 2]),
    ],
)
def test_four_features_are_monotone_in_every_row(learner, subject, scores, monkeypatch):
    if learner != "default":  # their bins are few
        monkeypatch.setattr("workbench.engine.learning.classifier.trends._SMALL_TABLE", 0)
    table, y = patients(len(scores))
    texts = [f"{subject} {direction} with {name}" for name, direction in DIRECTIONS.items()]
    model = pickle.loads(pickle.dumps(wb.CircuitClassifier(learner=learner, constraints=texts).fit(table, y)))
    assert worst_step(model, table, scores) < 1e-9
    assert model.score(table, y) > 1 / len(scores) + 0.15


def test_built_in_trends_hold_beside_another_constraint():
    table, y = patients()
    texts = [f"P(y=1 | {name}) {direction} with {name}" for name, direction in DIRECTIONS.items()] + ["y _|_ sex"]
    assert worst_step(wb.CircuitClassifier().fit(table, y), table, [0, 1]) > 0.1
    model = wb.CircuitClassifier(constraints=texts).fit(table, y)
    assert worst_step(model, table, [0, 1]) < 1e-9
    assert max(wb.violation(model.circuit_, text) for text in texts) < 1e-8


def test_a_small_table_keeps_what_the_other_features_change():
    table, y = patients()
    text = "P(y=1 | c, sex=1) rises with c"
    model = wb.CircuitClassifier(constraints=text).fit(table, y)
    assert wb.violation(model.circuit_, text) < 1e-8
    assert wb.violation(model.circuit_, text.replace("sex=1", "sex=0")) > 0.01


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P(y=1 | sex=7, rest) rises with a", "7"),
        ("P(y=5 | rest) rises with a", "5"),
        ("P(y=1 | rest) rises with e", "e"),
    ],
)
def test_mistakes_in_a_built_in_trend_are_reported(text, message):
    with pytest.raises(wb.WorkbenchError, match=f"'?{message}'?"):
        wb.CircuitClassifier(constraints=text).fit(*patients())
