"""Binning and one-hot encoding."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import workbench as wb
from workbench.engine.tables.information import pairwise_information


@parametrize_with_checks([wb.Discretiser()])
def test_the_discretiser_is_a_scikit_learn_transformer(estimator, check, monkeypatch):
    if "array_api" in check.func.__name__:
        monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


def test_cuts_give_the_reference_number_of_binary_features(data):
    manifest = json.loads((data / "uci" / "manifest.json").read_text())
    for name, expected in pd.read_csv(data / "uci" / "baselines.csv", index_col=0)["binary_features"].items():
        table = pd.read_csv(data / "uci" / f"{name}.csv", keep_default_na=False, na_values=[""]).dropna()
        binned = wb.Discretiser(columns=manifest[name]["numeric"]).fit_transform(table.iloc[:, :-1], table["class"])
        assert wb.one_hot(binned).shape[1] == expected, name


def test_a_cut_falls_between_the_classes_and_noise_gets_none():
    table = pd.DataFrame({"signal": np.arange(40.0), "noise": np.arange(40) // 2 % 2 + 5.5})
    cutter = wb.Discretiser().fit(table, np.arange(40) >= 20)
    assert {name: cuts.tolist() for name, cuts in cutter.cuts_.items()} == {"signal": [19.5], "noise": []}
    binned = cutter.transform(pd.DataFrame({"noise": [1, 1, 1], "signal": [19.5, 1e9, np.nan]}))["signal"]
    assert binned[:2].tolist() == ["up to 19.5", "over 19.5"]
    assert binned.isna().tolist() == [False, False, True]


def test_without_a_class_the_bins_are_equally_full():
    table = pd.DataFrame({"x": np.random.default_rng(0).lognormal(size=1000)})
    assert wb.Discretiser(bins=4).fit_transform(table)["x"].value_counts().tolist() == [250] * 4


def test_one_hot_names_and_gaps():
    table = pd.DataFrame({"colour": ["red", "blue", None, "green"], "size": list("SLSL"), "on": [0, 1, 1, 0], "k": "a"})
    encoded = wb.one_hot(table)
    assert list(encoded) == ["colour=blue", "colour=green", "colour=red", "size=S", "on"]
    np.testing.assert_array_equal(encoded.iloc[[0, 2]], [[0, 0, 1, 1, 0], [np.nan, np.nan, np.nan, 1, 1]])
    assert list(wb.one_hot(table[:1], like=table)) == list(encoded)


def test_information_matches_scikit_learn():
    random = np.random.default_rng(0)
    codes = random.integers(-1, [2, 3, 4], (300, 3)).astype(np.int16)
    found = pairwise_information(codes, np.ones(300), [2, 3, 4])
    for one, other in np.ndindex(3, 3):
        both = codes[(codes[:, [one, other]] >= 0).all(axis=1)]
        assert found[one, other] == pytest.approx(mutual_info_score(both[:, one], both[:, other]), abs=1e-12)


@pytest.mark.parametrize(
    "cells", [[True, False], pd.to_datetime(["2024-01-01", "2023-01-01"]), pd.cut([1, 9], 2), ["a", 1.5]]
)
def test_any_column_can_become_labels(cells):
    assert wb.prepare(pd.DataFrame({"a": cells}), wb.Column("a", "labels"))["a"].nunique() == 2


@pytest.mark.parametrize("column", [wb.Column("a", cuts=3), wb.Column("a", relabel=(0, "x")), "a"])
def test_a_malformed_correction_is_explained(column):
    with pytest.raises(wb.WorkbenchError, match="'a'"):
        wb.prepare(pd.DataFrame({"a": [0, 1]}), [column])


@pytest.mark.parametrize(
    "cells",
    [["$1,107.95", "-$2.50", "soon", None], ["1.107,95 €", "-2,5 €", "n.d.", None], ["1107.95%", -2.5, "", None]],
)
def test_numbers_are_read_as_people_write_them(cells):
    prepared = wb.prepare(pd.DataFrame({"spend": cells}), [wb.Column("spend", "numbers")])
    np.testing.assert_array_equal(prepared["spend"], [1107.95, -2.5, np.nan, np.nan])


def test_a_column_without_numbers_is_not_blanked():
    with pytest.raises(wb.WorkbenchError, match="'day' has no numbers"):
        wb.prepare(pd.DataFrame({"day": ["2024-04-01", None]}), [wb.Column("day", "numbers")])


@pytest.mark.parametrize("amount", ["($654)", "$(654)", "( 654 € )", "$ (654.00)", "-$654", "$-654", "− 654 €", "–654"])
def test_a_debt_is_negative(amount):
    prepared = wb.prepare(pd.DataFrame({"net": [amount, "$12"]}), [wb.Column("net", "numbers")])
    assert prepared["net"].tolist() == [-654, 12]


@pytest.mark.parametrize(
    ("cells", "comma", "point"),
    [
        (["2.641 €", "1.200 €", "950 €"], [2641, 1200, 950], [2.641, 1.2, 950]),
        (["(€2,641)", "€1,200"], [-2.641, 1.2], [-2641, 1200]),
        (["1,250", "3"], [1.25, 3], [1250, 3]),
    ],
)
def test_an_amount_with_two_readings_asks_for_its_mark(cells, comma, point):
    table = pd.DataFrame({"pay": cells})
    question = r"'pay' may be a fraction or thousands.*decimal comma"
    if "," in cells[0]:
        with pytest.warns(wb.WorkbenchWarning, match=question):
            assert wb.prepare(table, [wb.Column("pay", "numbers")])["pay"].tolist() == point
    else:
        with pytest.raises(wb.WorkbenchError, match=question):
            wb.prepare(table, [wb.Column("pay", "numbers")])
    assert wb.prepare(table, [wb.Column("pay", "decimal comma")])["pay"].tolist() == comma
    assert wb.prepare(table, [wb.Column("pay", "decimal point")])["pay"].tolist() == point


@pytest.mark.parametrize(
    ("cells", "first"), [(["2.641 €", "9,50 €"], 2641), (["$1,250", "$3"], 1250), (["1.125", "2.250%"], 1.125)]
)
def test_an_amount_with_one_reading_asks_nothing(cells, first):
    assert wb.prepare(pd.DataFrame({"pay": cells}), [wb.Column("pay", "numbers")])["pay"][0] == first
