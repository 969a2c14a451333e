import itertools
import operator

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln, logit

import workbench as wb
from workbench.engine.tables.binning import _best_runs, bin_labels, quantile_cuts, run_cuts

RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


@pytest.fixture(scope="module")
def spiked():
    """Amounts of exactly 300 and 700 nearly always mean yes, and their neighbours nearly always no."""
    random = np.random.default_rng(0)
    amount = random.choice([0, 300, 700, -1], 3000, p=[0.3, 0.015, 0.015, 0.67])
    amount = np.where(amount < 0, random.integers(1, 1000, 3000), amount)
    return pd.DataFrame({"amount": amount}), np.isin(amount, [300, 700]) ^ (random.random(3000) < 0.03)


@pytest.fixture(scope="module")
def patients():
    random = np.random.default_rng(1)
    table = pd.DataFrame(
        {"age": random.integers(18, 80, 90), "town": random.choice(list("xyz"), 90), "kids": random.choice(4, 90)}
    )
    risk = table["age"] / 30 + (table["town"] == "x") + random.normal(0, 0.3, 90)
    return table, pd.cut(risk, [-9, 1.5, 2.3, 9], labels=["low", "mid", "high"]).astype(str).rename("risk")


@pytest.mark.parametrize("seed", range(5))
def test_the_runs_are_the_best_of_all_partitions(seed):
    random = np.random.default_rng(seed)
    counts, costs = random.integers(0, 9, (7, 3)) * random.random((7, 1)), 2 * random.random(8)

    def score(starts):
        runs = np.add.reduceat(counts, [0, *starts])
        likelihoods = (gammaln(runs + 0.5) - gammaln(0.5)).sum(axis=1) - gammaln(runs.sum(axis=1) + 1.5) + gammaln(1.5)
        return likelihoods.sum() - costs[list(starts)].sum()

    best = max((starts for size in range(7) for starts in itertools.combinations(range(1, 7), size)), key=score)
    assert _best_runs(np.vstack([np.zeros(3), counts.cumsum(axis=0)]), costs) == list(best)


def test_noise_is_not_cut_and_huge_weights_make_few_runs():
    random = np.random.default_rng(0)
    values, classes = random.normal(size=200), random.integers(2, size=200)
    assert len(run_cuts(values, classes, np.ones(200), quantile_cuts(values, 16))) == 0
    assert len(run_cuts(values, classes, np.full(200, 1e6), quantile_cuts(values, 16))) < 32


def test_a_spike_is_kept(spiked):
    chances = wb.CircuitClassifier().fit(*spiked).predict_proba(pd.DataFrame({"amount": [300, 700, 0, 285, 315, 715]}))
    assert chances[:2, 1].min() > 0.8
    assert chances[2:, 1].max() < 0.15


def test_a_spike_among_a_few_values_is_kept():
    size = np.arange(1600) % 16
    assert wb.CircuitClassifier().fit(size[:, None], size == 7).score(size[:, None], size == 7) == 1


@pytest.mark.parametrize("text", ['always amount="{}" -> class=0', "class _|_ amount"])
def test_a_column_whose_bins_a_constraint_names_is_cut_at_quantiles(spiked, text):
    table, labels = spiked
    bins = bin_labels(quantile_cuts(table["amount"].to_numpy(float), 16))
    model = wb.CircuitClassifier(constraints=text.format(bins[5])).fit(table, labels)
    assert list(model.prepare(table)["amount"].cat.categories) == bins


@pytest.mark.parametrize(
    ("learner", "name", "relation", "number"),
    [
        *(("naive-bayes", "age", relation, 40) for relation in RELATIONS),
        ("default", "age", ">", 40),
        ("default", "age", ">=", 40.25),
        ("default", "age", ">=", 100),
        ("default", "kids", ">=", 2),
        ("default", "kids", ">", 7),
        ("learnpsdd", "age", "<", 40),
    ],
)
def test_a_threshold_on_a_raw_column_holds_exactly(patients, learner, name, relation, number):
    table, risk = patients
    model = wb.CircuitClassifier(learner=learner, constraints=f"always {name} {relation} {number} -> risk != low")
    numbers = number + np.array([-1, -1e-9, 0, 1e-9, 1])
    chances = model.fit(table, risk).predict_proba(table[:5].assign(**{name: numbers}))
    assert (chances[:, 1] == 0).tolist() == RELATIONS[relation](numbers, number).tolist()


def test_thresholds_in_probabilities_go_with_named_values(patients):
    texts = ["P(risk=high | 30 <= age < 50) = 0.4", "P(risk=low | kids=1) = P(risk=low | kids > 7 or kids >= 2)"]
    circuit = wb.CircuitClassifier(learner="tan", constraints=texts).fit(*patients).circuit_
    assert circuit.prob("risk=high", given="age >= 30 and age < 50") == pytest.approx(0.4)
    assert circuit.prob("risk=low", given="kids=1") == pytest.approx(circuit.prob("risk=low", given="kids >= 2"))


@pytest.mark.parametrize("learner", ["default", "learnpsdd", "tan"])
def test_an_explanation_matches_enumeration(patients, learner):
    table, risk = patients
    model = wb.CircuitClassifier(learner=learner).fit(table, risk)
    domains = {variable.name: variable.values for variable in model.circuit_.variables}
    states = pd.DataFrame(itertools.product(*domains.values()), columns=list(domains))
    masses = np.exp(model.circuit_.log_prob(states))

    def chance(label, row):
        cells = (model.prepare(pd.DataFrame([row]), [each]).iloc[0].dropna() for each in model.classes_)
        joint = np.array([masses[(states[known.index] == known).all(axis=1)].sum() for known in cells])
        return joint[model.classes_ == label].sum() / joint.sum()

    for label, town in zip(model.classes_, ["x", None, "y"], strict=True):
        known = {"age": 61, "town": town, "kids": 0}
        report = model.explain(known, positive=label)
        without = [chance(label, known | {name: None}) for name in report.index]
        np.testing.assert_allclose(report["probability"], chance(label, known))
        np.testing.assert_allclose(report["probability_without"], without)
        np.testing.assert_allclose(report["log_odds_change"], logit(chance(label, known)) - logit(without), atol=1e-7)
        assert report["log_odds_change"].abs().is_monotonic_decreasing


def test_a_row_to_explain_may_come_in_any_form(patients):
    table, risk = patients
    model = wb.CircuitClassifier(learner="tan").fit(table, risk)
    report, row = model.explain(table[3:4]), table.iloc[3]
    assert report.columns.name == f"risk={model.predict(table[3:4])[0]}"
    assert report["value"].to_dict() == row.to_dict()
    for form in (row, row[::-1], row.to_dict(), list(row), tuple(row), row.to_numpy(), table[3:4].to_dict("list")):
        pd.testing.assert_frame_equal(model.explain(form), report)
    for bad, message in ((table, "90 rows"), (table[:0], "0 rows"), ({"age": 30}, "town"), ([1, 2], "3 variables")):
        with pytest.raises(wb.WorkbenchError, match=message):
            model.explain(bad)


def test_logic_gives_infinite_odds_which_are_drawn(patients):
    model = wb.CircuitClassifier(learner="tan", constraints=["always town=x -> risk=high", "always town != z"])
    report = model.fit(*patients).explain({"age": None, "town": "x", "kids": 1})
    assert report["log_odds_change"].to_dict() == {"town": np.inf, "age": 0, "kids": 0}
    [axes] = wb.plot(report).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["town = x", "age is missing", "kids = 1"]
    assert [text.get_text() for text in axes.texts] == ["+∞", "+0.00", "+0.00"]
    assert [0 < bar.get_width() < axes.get_xlim()[1] for bar in axes.patches] == [True, False, False]
    with pytest.raises(wb.WorkbenchError, match="no odds"):
        model.explain({"age": 30, "town": "z", "kids": 1})
