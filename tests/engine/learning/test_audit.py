"""A classifier's audit, against fairlearn and SciPy."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from fairlearn import metrics
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score

import workbench as wb

RATES = ["selection_rate", "true_positive_rate", "false_positive_rate", "accuracy"]


def random_table(seed, classes=("no", "yes"), rows=300):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"skill": rng.integers(0, 5, rows), "sex": rng.choice(["f", "m"], rows)})
    X["town"] = rng.choice(list("abc"), rows)
    merit = X["skill"] + 1.5 * (X["sex"] == "m") + rng.normal(0, 1.2, rows)
    return X, pd.Series(np.array(classes)[pd.qcut(merit, len(classes), labels=False)], name="hired")


def fitted(X, y, **options):
    return wb.CircuitClassifier(learner="naive-bayes", **options).fit(X, y)


@pytest.fixture(scope="module")
def hiring():
    X, y = random_table(0)
    return fitted(X, y), X, y


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_fairlearn(seed):
    classes = [("no", "yes"), (3, 7, 9), (False, True)][seed % 3]
    model, (X, y) = fitted(*random_table(seed, classes)), random_table(seed + 100, classes)
    groups, positive = ["sex", "town"][: 1 + seed % 2], classes[seed // 3]
    weights = np.random.default_rng(seed).uniform(0.1, 3, len(X)) if seed > 2 else np.ones(len(X))
    audit, decided = model.audit(X, y, groups, positive=positive, sample_weight=weights), model.predict(X)
    for rate in RATES:
        measure = accuracy_score if rate == "accuracy" else getattr(metrics, rate)
        truth, found = (y, decided) if rate == "accuracy" else (y == positive, decided == positive)
        given = {"sensitive_features": X[groups], "sample_params": {"sample_weight": weights}}
        frame = metrics.MetricFrame(metrics=measure, y_true=truth, y_pred=found, **given)
        pd.testing.assert_series_equal(audit[rate], frame.by_group, check_names=False, check_index_type=False)
        assert audit.gaps[rate] == pytest.approx(frame.difference())
    assert audit["rows"].sum() == pytest.approx(weights.sum())


@pytest.mark.parametrize("confidence", [0.95, 0.6])
def test_intervals_are_wilsons(hiring, confidence):
    model, X, y = hiring
    audit, chosen = model.audit(X, y, "skill", confidence=confidence), model.predict(X) == "yes"
    counted = [chosen, chosen[y == "yes"], chosen[y == "no"], chosen == (y == "yes").to_numpy()]
    groups = [X["skill"], X["skill"][y == "yes"], X["skill"][y == "no"], X["skill"]]
    for rate, flags, skills in zip(RATES, counted, groups, strict=True):
        for skill, part in pd.Series(flags).groupby(skills.to_numpy()):
            expected = binomtest(int(part.sum()), len(part)).proportion_ci(confidence, method="wilson")
            assert list(audit.loc[skill, [f"{rate}_low", f"{rate}_high"]]) == pytest.approx(list(expected))


def test_every_way_to_give_the_groups(hiring):
    model, X, y = hiring
    X, both = X.set_axis(X.index[::-1] * 2), ["sex", "town"]
    alone = [["sex"], X["sex"], list(X["sex"]), X["sex"].to_numpy(), X[["sex"]], X["sex"].astype("category")]
    together = [tuple(both), X[both], X[both].to_numpy(), pl.from_pandas(X[both]), ["sex", X["town"]]]
    for names, ways in (("sex", [*alone, pl.from_pandas(X["sex"])]), (both, together)):
        expected = model.audit(X, y, names)
        for groups in ways:
            audit = model.audit(X, list(y), groups)
            assert (list(audit.index), audit.to_dict("list")) == (list(expected.index), expected.to_dict("list"))
    blind = fitted(X[["skill"]], y)
    assert blind.audit(X, y, "sex").equals(blind.audit(X[["skill"]], y, X["sex"]))
    array = X.to_numpy()
    assert fitted(array, y).audit(array, y, "X2").equals(model.audit(X, y, "sex"))


def test_labels_are_matched_by_position_and_a_reordered_index_is_noticed(hiring):
    model, X, y = hiring
    assert model.audit(X, y, X["sex"].set_axis(X.index + 1000)).equals(model.audit(X, y, "sex"))
    with pytest.warns(wb.WorkbenchWarning, match="groups has the table's index in another order"):
        audit = model.audit(X, y, X["sex"][::-1])
    assert audit.equals(model.audit(X, y, list(X["sex"])[::-1]))


def test_a_weight_counts_as_so_many_rows(hiring):
    model, X, y = hiring
    counts = np.arange(len(X)) % 4
    repeated = X.index.repeat(counts)
    expected = model.audit(X.loc[repeated], y[repeated], "sex")
    pd.testing.assert_frame_equal(model.audit(X, y, "sex", sample_weight=counts), expected)


def test_it_says_what_cannot_be_estimated(hiring):
    model, X, _ = hiring
    groups = ["<all>", "<all>", "none", "none", "part", "part", "part", "untold", None, None]
    y = ["yes", "yes", "no", "no", "yes", "no", None, None, "yes", "no"]
    audit = model.audit(X[:10], y, groups)
    assert list(audit["rows"]) == [2, 2, 3, 1, 2]
    assert pd.isna(audit.index[-1])
    assert [list(row.index[row]) for _, row in audit[RATES].isna().iterrows()] == [
        ["false_positive_rate"], ["true_positive_rate"], [], RATES[1:], []
    ]  # fmt: skip
    assert audit["true_positive_rate_low"].isna().equals(audit["true_positive_rate"].isna())
    for note, words in zip(audit["note"], ["every row has hired = yes", "no row has", "(1)", "Only a"], strict=False):
        assert words in note
    assert audit.gaps.equals(model.audit(X[:8], y[:8], groups[:8]).gaps)
    assert model.audit(X[:2], y[:2], groups[:2]).gaps.isna().all()
    assert "&lt;all&gt;" in audit._repr_html_()
    assert pickle.loads(pickle.dumps(audit))._repr_html_() == audit._repr_html_()


def test_a_class_that_training_never_saw_is_a_mistake(hiring):
    model, X, y = hiring
    y = y.mask(X["town"] == "a", "maybe")
    with pytest.warns(wb.WorkbenchWarning, match="no class 'maybe'"):
        assert model.audit(X, y, "town").loc["a", "accuracy"] == 0


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"groups": "sez"}, "Did you mean 'sex'"),
        ({"groups": ["f", "m"] * 5}, "each of the 300 rows"),
        ({"groups": []}, "groups is empty"),
        ({"groups": None}, "groups is None"),
        ({"y": np.ones(299)}, "each of the 300 rows"),
        ({"y": ["perhaps"] * 300}, "one of the classes no, yes"),
        ({"positive": "ye"}, "Did you mean 'yes'"),
        ({"confidence": 95}, "between 0 and 1"),
    ],
)
def test_bad_input_is_named(hiring, change, words):
    model, X, y = hiring
    with pytest.raises(wb.WorkbenchError, match=words):
        model.audit(X, **{"y": y, "groups": "sex"} | change)


def test_the_plot_has_each_rate_and_interval(hiring):
    model, X, y = hiring
    audit = model.audit(X, y, X["town"].mask(X["town"] == "c").mask(y == "yes", "$x$"))
    figure = wb.plot(audit)
    for axes, rate in zip(figure.axes, RATES, strict=True):
        np.testing.assert_array_equal(axes.lines[0].get_xdata(), audit[rate])
        drawn = [list(segment[:, 0]) for segment in axes.collections[0].get_segments() if len(segment)]
        assert drawn == audit[[f"{rate}_low", f"{rate}_high"]].dropna().to_numpy().tolist()
    assert [label.get_text().split()[0] for label in figure.axes[0].get_yticklabels()] == ["$x$", "a", "b", "(missing)"]
    assert [text.get_text() for text in figure.axes[2].texts] == ["no negatives"]
    assert "hired = yes" in wb.plot(audit[:2]).get_suptitle()
    with pytest.raises(wb.WorkbenchError, match=r"model\.tradeoff"):
        wb.plot(audit, kind="tradeoff")


@pytest.mark.parametrize("criterion", ["demographic_parity", "equal_opportunity", "equalised_odds"])
def test_the_tradeoff_is_what_a_constrained_classifier_gets(criterion):
    (X, y), (new, truth) = random_table(1, rows=900), random_table(2, rows=900)
    table = fitted(X, y).tradeoff(new, truth, "sex", criterion=criterion, within=[0.05], train=(X, y))
    about = {"equal_opportunity": {"truth": "hired", "positive": "yes"}, "equalised_odds": {"truth": "hired"}}
    constraint = getattr(wb, criterion)("decision", "sex", within=0.05, **about.get(criterion, {}))
    assert list(table["allowed_gap"]) == [0.05, np.inf]
    for (_, row), model in zip(table.iterrows(), [fitted(X, y, constraints=constraint), fitted(X, y)], strict=True):
        chosen = pd.Series(model.decision_probabilities(new)[:, 1])
        gaps = chosen.groupby([truth, new["sex"]]).mean().unstack().agg(np.ptp, axis=1)
        gap = {"equal_opportunity": gaps["yes"], "equalised_odds": gaps.max()}
        assert row["gap"] == pytest.approx(gap.get(criterion, np.ptp(chosen.groupby(new["sex"]).mean())), abs=1e-4)
        assert row["accuracy"] == pytest.approx(chosen.where(truth == "yes", 1 - chosen).mean(), abs=1e-4)


def test_without_training_rows_the_tradeoff_uses_halves(hiring):
    (X, y), model = random_table(3, rows=4000), hiring[0]
    table = model.tradeoff(X, y, X["sex"].mask(X.index < 100).to_numpy())
    bounded = table[:-1]
    assert bounded["allowed_gap"].iloc[[0, -1]].tolist() == [0, round(table["gap"].iloc[-1], 3)]
    assert (bounded["gap"] < bounded["allowed_gap"] + 0.06).all()
    assert table["accuracy"].iloc[0] < table["accuracy"].iloc[-1] - 0.01
    figure = wb.plot(table)
    assert figure.axes[0].lines[0].get_xydata().tolist() == bounded[["allowed_gap", "accuracy"]].to_numpy().tolist()
    assert "fitted on 2,000 rows, measured on 2,000" in " ".join(figure.get_suptitle().split())


@pytest.mark.filterwarnings("error")
def test_a_tradeoff_says_what_makes_its_gaps_unsure(hiring):
    model, X, y = hiring
    new = X.assign(sex=[None] * 5 + list(X["sex"][5:]), site=[None] * 5 + ["far"] * 3 + ["near"] * 292)
    train = X.assign(site=["near", "other"] * 150)
    caption = model.tradeoff(new, y, "site", within=[0], train=(train, y)).attrs["caption"]
    assert "missing or new (8)" in caption
    assert "size is 3," in caption
    assert model.tradeoff(X, y, "sex", within=[0]).attrs["caption"].endswith("95%.")


def test_a_tradeoff_names_bad_input(hiring):
    model, X, y = hiring
    for change, words in [
        ({"groups": ["all"] * len(X)}, "two groups"),
        ({"criterion": "equalized_odds"}, "Did you mean 'equalised_odds'"),
        ({"groups": X.index % 70}, "70 groups"),
        ({"within": 0.1}, "list of gaps"),
        ({"train": X}, "the pair"),
        ({"groups": X["skill"] > 2, "train": (X, y)}, "names of columns"),
    ]:
        with pytest.raises(wb.WorkbenchError, match=words):
            model.tradeoff(X, y, **{"groups": "sex"} | change)
