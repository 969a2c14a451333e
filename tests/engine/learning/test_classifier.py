import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp
from sklearn.datasets import load_iris, make_moons
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import workbench as wb
from workbench.engine.learning.classifier.estimator import LEARNERS
from workbench.engine.learning.classifier.mixture import Capacity, Loss, prior_of
from workbench.engine.tables.rows import Rows


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(0)
    group, skill = random.choice(["a", "b"], 900), random.normal(size=900)
    table = pd.DataFrame({"group": group, "score": skill + (group == "a"), "town": random.choice(list("xyz"), 900)})
    hired = pd.Series(np.where(table["score"] + random.normal(0, 0.4, 900) > 0.6, "yes", "no"), name="hired")
    return table.mask(random.random(table.shape) < [0, 0.05, 0.1]), hired


@parametrize_with_checks([wb.CircuitClassifier()])
def test_it_is_a_scikit_learn_classifier(estimator, check, monkeypatch):
    if "array_api" in check.func.__name__:
        monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.parametrize("spread", [1, 60, 1000])
def test_the_loss_matches_the_tables_and_its_gradient_finite_differences(spread):
    random = np.random.default_rng(0)
    codes = random.integers([-1, -1, 0], [4, 3, 3], (40, 3)).astype(np.int16)
    rows = Rows(codes, random.random(40))
    priors = [prior_of(codes[:, 0], rows.weights, 4, np.arange(4.0)), prior_of(codes[:, 1], rows.weights, 3, None)]
    objective = Loss(rows, priors, 3, Capacity(2, 0.7, 1.3))
    point = spread * random.normal(size=len(objective.start(random)))
    slopes = approx_fprime(point, lambda at: objective(at)[0], 1e-8 * spread)
    np.testing.assert_allclose(objective(point)[1], slopes, atol=1e-4 * spread)
    parameters = point.reshape(-1, 3, 3)
    scores, blocks = (
        parameters[-1, :, :1] + parameters[-1, :, 1:],
        np.split(parameters[:-1], [priors[0].basis.shape[1]]),
    )
    for prior, block, cells in zip(priors, blocks, codes.T, strict=False):
        tilts = np.tensordot(prior.basis, 0.7 * block[:, :, :1] + 1.3 * block[:, :, 1:], 1)
        summed_out = logsumexp(tilts, axis=0, b=prior.marginal[:, None, None], keepdims=True)
        scores = scores + np.concatenate([tilts, summed_out])[cells]
    expected = logsumexp(scores, axis=(1, 2)) - logsumexp(scores[np.arange(40), codes[:, -1]], axis=1)
    assert objective.log_loss(point, rows) == pytest.approx(expected @ rows.weights, rel=1e-12)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.filterwarnings("ignore:.*cells are missing")
def test_predictions_are_the_circuits_conditionals(people, learner):
    table, hired = people
    model = wb.CircuitClassifier(learner=learner).fit(table[:600], hired[:600])
    assert model.score(table[600:], hired[600:]) > 0.8
    asked = table[600:620]
    for row, chances in zip(model.prepare(asked).to_dict("records"), model.predict_proba(asked), strict=True):
        known = {name: value for name, value in row.items() if pd.notna(value)}
        assert chances[1] == pytest.approx(model.circuit_.prob({"hired": "yes"}, given=known))
    np.testing.assert_array_equal(model.predict(asked.iloc[:, ::-1].assign(other=1)), model.predict(asked))


@pytest.mark.parametrize("learner", LEARNERS)
def test_three_classes_in_a_pipeline_and_a_grid_search(learner):
    search = GridSearchCV(make_pipeline(wb.CircuitClassifier()), {"circuitclassifier__learner": [learner]}, cv=2)
    assert search.fit(*load_iris(return_X_y=True, as_frame=True)).best_score_ > 0.85


def test_it_learns_what_a_line_cannot():
    features, labels = make_moons(900, noise=0.15, random_state=0)
    assert wb.CircuitClassifier().fit(features[:600], labels[:600]).score(features[600:], labels[600:]) > 0.96


def test_parity_holds_in_the_distribution_and_is_reported_apart_from_the_predictions(people):
    table, hired = people
    free = wb.CircuitClassifier().fit(table, hired)
    fair = wb.CircuitClassifier(constraints=[wb.demographic_parity("hired", "group")]).fit(table, hired)
    assert wb.violation(free.circuit_, "hired _|_ group") > 0.05
    assert wb.violation(fair.circuit_, "hired _|_ group") < 1e-8
    assert fair.score(table, hired) > free.score(table, hired) - 0.05
    report = fair.parity(table, "group")
    assert report["distribution"].tolist() == pytest.approx([free.circuit_.prob("hired=yes")] * 2, abs=1e-6)
    shares = pd.Series(fair.predict(table) == "yes").groupby(table["group"]).mean()
    assert report["predicted"].tolist() == pytest.approx(shares.tolist())
    assert abs(shares["a"] - shares["b"]) > 0.05


def test_logic_is_obeyed_and_a_conflict_is_refused(people):
    table, hired = people
    model = wb.CircuitClassifier(constraints=["always town=x -> hired=no", "always town!=z"]).fit(table, hired)
    assert model.predict_proba(table[table["town"] == "x"])[:, 1].max() == 0
    with pytest.warns(wb.WorkbenchWarning, match="priors"):
        chances = model.predict_proba(table[table["town"] == "z"])
    np.testing.assert_allclose(chances[:, 1], model.circuit_.prob("hired=yes"))
    with pytest.raises(wb.WorkbenchError, match="No classifier"):
        wb.CircuitClassifier(constraints=["P(hired=yes) = 0.2", "P(hired=yes) = 0.7"]).fit(table, hired)


def test_an_unseen_label_is_missing_with_a_warning(people):
    table, hired = people
    model = wb.CircuitClassifier().fit(table, hired)
    with pytest.warns(wb.WorkbenchWarning, match="'town' holds 'blue'"):
        chances = model.predict_proba(table[:5].assign(town="blue"))
    np.testing.assert_allclose(chances, model.predict_proba(table[:5].assign(town=None)))


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
def test_awkward_columns_and_tiny_tables(people, learner):
    table, hired = (part[:300] for part in people)
    table = table.assign(
        constant=7,
        twin=table["score"],
        empty=np.nan,
        name=[f"person {number}" for number in range(300)],
        day=pd.date_range("2020-01-01", periods=300),
        flag=pd.array([True, None, False] * 100),
        count=pd.array([1, None, 3] * 100),
        huge=[np.inf, 1e300, -2.5] * 100,
        hired=0,
    )
    model = wb.CircuitClassifier(learner=learner)
    assert model.fit(table, hired).score(table, hired) > 0.8
    assert max(len(variable.values) for variable in model.circuit_.variables) <= 16
    assert model.fit(table[["score"]], hired).score(table, hired) > 0.8
    assert set(model.fit(table[:1], hired[:1]).predict(table)) == {hired[0]}
    assert model.fit(table, [1] * 300).predict_proba(table).tolist() == [[1.0]] * 300


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1], "3 rows"),
        ([0, 1, np.nan], "row 3"),
        ([0.5, 1.25, 2.0], "continuous"),
        (pd.Series([0, "a", 0]), "mixture"),
    ],
)
def test_bad_classes_are_named(labels, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.CircuitClassifier().fit([[0], [1], [2]], labels)


@pytest.mark.parametrize("spell", [lambda days: days.date, lambda days: days.strftime("%Y-%m-%d")])
def test_dates_are_ordered_however_they_are_held(spell):
    table, late = pd.DataFrame({"day": spell(pd.date_range("2020-01-01", periods=200))}), np.arange(200) > 99
    assert wb.CircuitClassifier().fit(table[::2], late[::2]).score(table[1::2], late[1::2]) > 0.95


def test_yes_and_no_match_a_column_of_bits():
    model = wb.CircuitClassifier().fit(pd.DataFrame({"a": [0, 1] * 9}), [0, 1] * 9)
    assert model.predict(pd.DataFrame({"a": ["yes", "no"]})).tolist() == [1, 0]


@pytest.mark.parametrize("learner", ["d-learnpsdd", "learnpsdd"])
def test_a_constraint_can_name_a_column_or_class_with_many_values(learner):
    table = wb.dataset("berkeley")[::5]
    for features, target in ((["dept", "gender"], "admit"), (["admit", "gender"], "dept")):
        model = wb.CircuitClassifier(learner=learner, constraints="admit _|_ dept").fit(table[features], table[target])
        assert wb.violation(model.circuit_, "admit _|_ dept") < 1e-8
        np.testing.assert_allclose(model.predict_proba(table[features]).sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
def test_parity_leaves_a_blank_for_a_group_that_is_ruled_out():
    table = wb.dataset("berkeley")
    model = wb.CircuitClassifier(learner="tan", constraints="always dept != F").fit(table[["dept"]], table["admit"])
    assert model.parity(table, "dept")["distribution"].isna().tolist() == [False] * 5 + [True]


@pytest.mark.parametrize("group", ["gender", "age"])
def test_parity_gives_rows_whose_group_is_blank_a_row(group):
    table = wb.dataset("berkeley").assign(age=lambda rows: 20.0 + (rows["admit"] == "Admitted") + rows.index % 30 / 10)
    features = table.drop(columns="admit")
    features.loc[features.index[::10], group] = None
    model = wb.CircuitClassifier(learner="tan").fit(features, table["admit"])
    report = model.parity(features, group, positive="Admitted")
    assert report["rows"].sum() == len(table)
    assert report.index.isna().tolist() == [False] * (len(report) - 1) + [True]
    expected = [453, np.nan, model.predict_proba(features[::10])[:, 0].mean()]
    assert report.iloc[-1, :3].tolist() == pytest.approx(expected, nan_ok=True)
