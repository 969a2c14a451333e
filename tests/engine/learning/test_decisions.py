import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import workbench as wb
from workbench.engine.learning.classifier.decisions import Scored, fit_rule

pytestmark = pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning", "ignore:X does not have valid")


def people(rows, seed=0, classes=2):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"sex": random.choice(["f", "m"], rows), "race": random.choice(list("abc"), rows)})
    table["age"] = random.integers(18, 80, rows)
    table["skill"] = random.normal((table.sex == "m") + 0.5 * (table.race == "a") + (table.age - 50) / 30)
    merit = table.skill + random.logistic(size=rows) / 2
    return table, pd.Series(np.digitize(merit, [1] if classes == 2 else [0, 1.5]))


def fitted(constraints, table, y, **options):
    return wb.CircuitClassifier(learner="naive-bayes", constraints=constraints, **options).fit(table, y)


def spread(chances, *groups):
    return np.ptp(pd.DataFrame(chances).groupby([np.asarray(group) for group in groups]).mean(), axis=0).max()


@pytest.fixture(scope="module")
def data():
    return people(1500)


@pytest.fixture(scope="module")
def fair(data):
    return fitted("decision _|_ sex", *data)


def rate(x, y, where, decision=1):
    """P(decision | where) as coefficients of each row's chances. `y` weighs the rows, by their belief in a class."""
    found = np.zeros((len(where), x))
    found[:, decision] = y * where / (y * where).sum()
    return found.ravel()


# Each gives equations, and inequalities with their bounds.
BY_HAND = {
    "decision _|_ g": lambda k, b, g: (
        [rate(k, 1, g == 0, d) - rate(k, 1, g == h, d) for h in (1, 2) for d in range(k)],
        [],
    ),
    "decision _|_ g | class": lambda k, b, g: (
        [rate(k, y, g == 0, d) - rate(k, y, g == h, d) for h in (1, 2) for d in range(k) for y in b.T],
        [],
    ),
    "decision=1 _|_ g >= 1 | class=1": lambda k, b, g: ([rate(k, b[:, 1], g == 0) - rate(k, b[:, 1], g > 0)], []),
    "P(decision=0 | g=2) / P(decision=0 | g=0) >= 0.8": lambda k, b, g: (
        [],
        [(0.8 * rate(k, 1, g == 0, 0) - rate(k, 1, g == 2, 0), 0)],
    ),
    "abs(P(decision=0 | g=0) - P(decision=0 | g=2)) <= 0.05": lambda k, b, g: (
        [],
        [(sign * (rate(k, 1, g == 0, 0) - rate(k, 1, g == 2, 0)), 0.05) for sign in (1, -1)],
    ),
    "decision _|_ g within 0.05": lambda k, b, g: (
        [],
        [(rate(k, 1, g == h, d) - rate(k, 1, g == i, d), 0.05) for h in range(3) for i in range(3) for d in range(k)],
    ),
    "P(decision=1 | g) falls with g": lambda k, b, g: (
        [],
        [(rate(k, 1, g == h + 1) - rate(k, 1, g == h), 0) for h in range(2)],
    ),
    "P(class=1 | decision=1) >= 0.85": lambda k, b, g: ([], [(np.outer(0.85 - b[:, 1], np.eye(k)[1]).ravel(), 0)]),
    "E[decision] <= 0.2": lambda k, b, g: ([], [(sum(d * rate(k, 1, g >= 0, d) for d in range(k)), 0.2)]),
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("text", BY_HAND)
def test_the_rule_is_as_good_as_a_programme_with_a_variable_for_each_row(text, classes):
    random, rows = np.random.default_rng(classes), 150
    g = np.arange(rows) % 3
    scores = random.dirichlet(np.ones(classes), rows) * np.exp(np.outer(g, np.arange(classes)) / 2)
    scores /= scores.sum(axis=1, keepdims=True)
    labels, frame, logs = (
        (scores.cumsum(axis=1) < random.random((rows, 1))).sum(axis=1),
        pd.DataFrame({"g": g}),
        np.log(scores),
    )
    scored = Scored(frame, labels, np.ones(rows), logs, logs, "class", tuple(range(classes)), "decision")
    rule = fit_rule(scored, [wb.Constraint(text)])
    groups = np.minimum(g, 1) if ">= 1" in text else g if " g" in text else 0
    beliefs, chances = rule.calibration.beliefs(logs, groups), rule.chances(frame, logs).ravel()
    equations, bounds = BY_HAND[text](classes, beliefs, g)
    best = linprog(
        -beliefs.ravel() / rows,
        *(zip(*bounds, strict=True) if bounds else (None, None)),
        np.vstack([np.kron(np.eye(rows), np.ones(classes)), *equations]),
        np.r_[np.ones(rows), np.zeros(len(equations))],
    )
    assert all(abs(row @ chances) < 1e-6 for row in equations)
    assert all(row @ chances < bound + 1e-6 for row, bound in bounds)
    assert beliefs.ravel() @ chances / rows == pytest.approx(-best.fun, abs=1e-5)


def test_parity_holds_on_the_training_rows_and_nearly_on_others(data, fair):
    table, y = data
    plain, (others, _) = fitted((), table, y), people(20_000, seed=1)
    assert spread(fair.decision_probabilities(table), table.sex) < 1e-6
    assert spread(fair.predict(others), others.sex) < 0.05 < 0.2 < spread(plain.predict(others), others.sex)
    assert np.array_equal(fair.predict_proba(others), plain.predict_proba(others))
    assert np.ptp(fair.parity(table, "sex").predicted) < 0.02


def test_equalised_odds_hold_on_new_rows():
    model, (table, y) = fitted("decision _|_ sex | class", *people(6000)), people(20_000, seed=1)
    chances = model.decision_probabilities(table)
    assert max(spread(chances[y == label], table.sex[y == label]) for label in (0, 1)) < 0.04


def test_several_at_once_with_three_classes_weights_and_a_threshold_between_the_cuts():
    table, y = people(900, classes=3)
    weights = np.random.default_rng(0).integers(0, 5, len(y))
    constraints = ["decision _|_ sex", "decision _|_ age > 41", "class _|_ race"]
    model = wb.CircuitClassifier(learner="naive-bayes", constraints=constraints).fit(table, y, weights)
    table = table.loc[table.index.repeat(weights)]
    chances = model.decision_probabilities(table)
    assert max(spread(chances, table.sex), spread(chances, table.age > 41)) < 1e-6
    assert wb.violation(model.circuit_, "class _|_ race") < 1e-6


def test_identical_rows_share_out_their_draws_in_any_order():
    table = wb.dataset("berkeley")
    features = table[["dept", "gender"]]
    model = wb.CircuitClassifier(constraints="decision _|_ gender").fit(features, table.admit)
    decided = pd.Series(model.predict(features))
    assert spread(decided == "Admitted", table.gender) < 0.003
    shuffled = features.sample(frac=1, random_state=0)
    assert list(model.predict(shuffled)) == list(decided[shuffled.index])


def test_a_table_of_counts_is_as_good_as_its_rows():
    counts = wb.dataset("berkeley").value_counts().reset_index()
    model = wb.CircuitClassifier(learner="tan", constraints="decision _|_ gender | admit")
    model.fit(counts[["dept", "gender"]], counts.admit, counts["count"])
    table = counts.loc[counts.index.repeat(counts["count"])]
    for _, rows in table.groupby("admit"):
        assert spread(model.decision_probabilities(rows), rows.gender) < 0.01
    assert model.score(table, table.admit) > 0.62


def test_draws_repeat_for_a_seed_alone_or_in_a_batch_and_after_a_pickle(data, fair):
    table, y = data
    coin = fitted("P(decision=1 | class=1) = P(decision=1 | class=0)", table, y)
    decided = coin.predict(table)
    assert list(clone(coin).fit(table, y).predict(table)) == list(decided)
    assert list(pickle.loads(pickle.dumps(coin)).predict(table.to_numpy()[::-1])) == list(decided[::-1])
    assert [coin.predict(table[at : at + 1].astype({"age": float}))[0] for at in range(10)] == list(decided[:10])


def test_a_blank_or_new_group_gets_the_most_probable_class_unless_another_constraint_covers_it(data, fair):
    table, y = data
    for value in (None, "x"):
        rows = table.assign(sex=value)
        assert list(fair.predict(rows)) == list(fair.predict_proba(rows).argmax(axis=1))
    table = table.assign(sex=table.sex.mask(table.index < 400))
    chances = fitted(["decision _|_ sex", "decision _|_ race"], table, y).decision_probabilities(table)
    assert max(spread(chances, table.race), spread(chances[400:], table.sex[400:])) < 1e-6


def test_a_rule_also_binds_groups_that_training_never_saw(data):
    table, y = data
    model = fitted(["always age < 16 or age > 70 -> decision=0", "decision _|_ sex"], table, y)
    assert not model.predict(table.assign(age=15, skill=5.0)).any()
    assert not model.predict(table.assign(age=71, sex=None, skill=5.0)).any()
    assert model.predict(table.assign(age=70, skill=5.0)).all()


def test_a_group_of_one_row_does_not_make_everyone_toss_coins(data):
    table, y = data
    table = table.assign(sex=table.sex.mask(table.index == 0, "x"))
    with pytest.warns(wb.WorkbenchWarning, match="1 of the groups by sex had fewer than 30 rows"):
        model = fitted("decision _|_ sex | class", table, y)
    assert model.score(table, y) > 0.75


def test_a_sure_decision_has_a_chance_of_exactly_one(data):
    chances = fitted("decision _|_ age", *data).decision_probabilities(data[0])
    assert set(chances[chances > 1 - 1e-12]) == {1}


def test_a_bound_that_already_holds_changes_nothing(data, fair):
    table, y = data
    loose, tight = fair.refit_decisions(table, y, ["P(decision=1) <= 0.9", "P(decision=1) <= 0.1"])
    assert list(loose.predict(table)) == list(fair.predict_proba(table).argmax(axis=1))
    assert tight.decision_probabilities(table)[:, 1].mean() == pytest.approx(0.1)
    assert list(clone(tight).fit(table, y).predict(table)) == list(tight.predict(table))


def test_a_column_called_decision_keeps_its_name(data):
    table, y = data[0].rename(columns={"race": "decision"}), data[1]
    model = fitted(["decision _|_ sex", "verdict _|_ sex"], table, y, decision_name="verdict")
    assert wb.violation(model.circuit_, "decision _|_ sex") < 1e-6
    assert spread(model.decision_probabilities(table), table.sex) < 1e-6


def test_arrays_in_a_pipeline(data):
    table, y = data
    model = wb.CircuitClassifier(learner="naive-bayes", constraints="decision _|_ X1")
    steps = make_pipeline(FunctionTransformer(lambda t: np.column_stack([t.sex == "m", t.skill])), model)
    assert spread(steps.fit(table, y).predict(table), table.sex) < 0.02


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ("class _|_ sex | decision", "not linear"),
        ("P(decision=1 | sex=f) * P(decision=1 | sex=m) = 0.1", "not linear"),
        ("abs(P(decision=1 | sex=f) - P(decision=1 | sex=m)) >= 0.1", "not linear"),
        ("P(rest | decision) = P(rest)", "cannot use `rest`"),
        ("decision _|_ gender", "no column 'gender'"),
        ("P(decision=2) = 0.5", "2"),
        ("always decision <-> class", "no decision"),
        (wb.Constraint("decision _|_ sex", weight=3), "cannot have a weight"),
        (["P(decision=1) >= 0.6", "P(decision=1 | sex) <= 0.5"], "No decisions were found"),
    ],
)
def test_refusals_leave_it_unfitted(data, constraints, message):
    model = wb.CircuitClassifier(learner="naive-bayes", constraints=constraints)
    with pytest.raises(wb.WorkbenchError, match=message):
        model.fit(*data)
    assert not hasattr(model, "circuit_")
