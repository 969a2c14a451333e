"""Raw numbers on the screen, the Data tab's histograms, and filling gaps."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import workbench as wb
from workbench.panels.data import histograms
from workbench.workspace.opening import modelled


def clinic(rows=240):
    random = np.random.default_rng(0)
    age = random.integers(18, 80, rows)
    table = pd.DataFrame(
        {
            "id": np.arange(rows),
            "age": age,
            "dose": (age / 10 + random.normal(0, 1, rows)).round(3),
            "gain": np.where(random.random(rows) < 0.7, 0, random.lognormal(6, 1.5, rows).round(2)),
            "ill": np.where(random.random(rows) < age / 100, "yes", "no"),
        }
    )
    return table.assign(dose=table.dose.mask(table.id % 7 == 3), ill=table.ill.mask(table.id % 11 == 3))


@pytest.fixture
def driver(drive):
    driver = drive(table=clinic())
    driver.data_panel.turn_to(0)
    driver.wait()
    return driver


def test_a_raw_table_is_learned_constrained_saved_and_opened(driver, tmp_path):
    pd.testing.assert_frame_equal(driver.bench.table, clinic().drop(columns="id"))
    driver.data_panel.hold_out(20)
    driver.learn_panel.choose("learner", "spn")
    driver.learn_panel.learn()
    driver.wait()
    driver.constraints_panel.add("P(age > 40) = 0.5")
    assert driver.train()["phase"] == "finished"
    driver.data_panel.fill_gaps("draw")
    wb.save(driver.bench, tmp_path / "work.json")
    driver.toolbar_panel.example("lawn")
    driver.toolbar_panel.open(str(tmp_path / "work.json"))
    assert driver.bench.circuit.prob("age > 40") == pytest.approx(0.5, abs=1e-5)
    assert driver.workspace.document.preparation.filling == "draw"


def test_a_column_goes_from_numbers_to_bins_to_labels_and_back(driver):
    panel, text = driver.data_panel, "P(age > 40) = 0.5"
    driver.constraints_panel.add(text)
    for change, count, complaint in [
        (lambda: panel.set_bins("age", "at 40, 60"), 3, "the unbinned values of 'age'"),
        (lambda: panel.set_kind("age", "labels"), clinic().age.nunique(), "for bins of 'age'"),
    ]:
        change()
        driver.wait()
        assert complaint in driver.bench.data_status["error"]
        driver.toolbar_panel.model_table()
        assert (len(driver.bench.circuit.variables[0].values), driver.bench.circuit.variables[0].pieces) == (
            count,
            None,
        )
    panel.set_kind("age", "auto")
    driver.toolbar_panel.model_table()
    assert driver.bench.circuit.variables[0].pieces
    assert [constraint.text for constraint in driver.bench.constraints] == [text]
    pd.testing.assert_frame_equal(driver.bench.table, clinic().drop(columns="id"))


def test_bins_that_move_leave_the_numbers_beside_them_alone(driver):
    driver.data_panel.set_bins("age", "3")
    driver.toolbar_panel.model_table()
    before = driver.bench.circuit
    driver.data_panel.hold_out(50)
    assert driver.bench.circuit.variables[0] != before.variables[0]
    assert driver.bench.circuit.prob("dose > 4") == pytest.approx(before.prob("dose > 4"))


def test_infinite_values_are_binned_and_said_to_be(drive):
    driver = drive(table=clinic().replace({"gain": {0: np.inf}}))
    assert "Binned gain (it has infinite values)" in driver.workspace.notice


def test_each_bar_is_a_count_of_rows_and_a_query_of_the_circuit(driver):
    driver.constraints_panel.add("P(ill=yes) = 0.9")
    driver.train()
    table, circuit, shown = driver.bench.table, driver.bench.circuit, driver.bench.data_histograms
    assert list(shown) == list(table)
    assert shown["ill"]["model"] == pytest.approx([0.1, 0.9], abs=1e-4)
    assert shown["ill"]["data"] == pytest.approx(table.ill.value_counts(normalize=True)[["no", "yes"]], abs=1e-5)
    for name in ("age", "dose", "gain"):
        cuts = [float(label.split()[0].replace(",", "")) for label in shown[name]["labels"][1:]]
        below = {"data": [(table[name].dropna() < cut).mean() for cut in cuts]}
        below["model"] = [circuit.prob(f"{name} < {cut}") for cut in cuts]
        for key, shares in below.items():
            assert shown[name][key] == pytest.approx(np.diff([0, *shares, 1]), abs=1e-5)


def test_overlapping_gaussians_share_their_bars():
    x = wb.Numeric("x")
    circuit = 0.3 * x.normal(0, 1) + 0.7 * x.normal(2, 0.5)
    bars = histograms.shown(histograms.histograms(circuit.sample(300), ["x"], circuit.vocabulary.domains), circuit)["x"]
    cuts = np.array([-np.inf, *(float(label.split()[0]) for label in bars["labels"][1:]), np.inf])
    assert bars["model"] == pytest.approx(np.diff(0.3 * norm.cdf(cuts) + 0.7 * norm.cdf(cuts, 2, 0.5)), abs=1e-5)


@pytest.mark.parametrize(
    "cells",
    [
        [*np.linspace(0, 1, 50), 1e-300, 1e300],
        np.linspace(-1, 1, 50) * 1.7e308,
        np.linspace(1, 2, 50) * 1e-320,
        1e15 + np.arange(50),
        [*np.linspace(0, 1, 50), np.inf, -np.inf],
        [0.0] * 9000 + [*np.linspace(1, 2, 40)],
        [7.5, np.nan],
        [f"name {k}" for k in range(500)],
        pd.Categorical(["b", None], ["c", "b", "a"]),
    ],
)
def test_any_column_has_a_few_distinct_bars(cells):
    [bars] = histograms.histograms(pd.DataFrame({"x": cells}), ["x"], {}).values()
    assert len(set(bars.labels)) == len(bars.shares) <= histograms.MOST_BARS
    assert bars.shares.sum() == pytest.approx(1)


@pytest.mark.parametrize("how", ["best", "draw"])
def test_filled_cells_are_marked_and_exported_but_not_trained_on(driver, how, tmp_path):
    raw = clinic()
    driver.data_panel.hold_out(25)
    before = driver.workspace.document.table
    driver.data_panel.fill_gaps(how)
    driver.toolbar_panel.save("filled", "full.csv", str(tmp_path))
    driver.wait()
    exported, shown = wb.read_table(tmp_path / "full.csv"), driver.bench.data_filling["rows"]
    expected = driver.bench.circuit.impute(raw, draw=how == "draw")
    pd.testing.assert_frame_equal(exported, expected, check_dtype=False)
    assert shown["count"] == raw.isna().sum().sum()
    assert (shown["rows"][0][0], shown["marks"][0][1:]) == ("4", raw.iloc[3].isna().tolist())
    assert float(shown["rows"][0][3]) == pytest.approx(exported.dose[3], rel=1e-5)
    assert driver.workspace.document.table is before
    driver.workspace.undo()
    driver.wait()
    assert driver.bench.data_filling == {"how": "", "rows": None, "error": ""}


def test_a_label_that_the_circuit_lacks_is_not_taken_for_a_gap(drive, tmp_path):
    raw = clinic().drop(columns="id")
    row = wb.hold_out(raw, 0.25)[1].index[0]
    raw.loc[row, "ill"] = "unsure"
    driver = drive(wb.learn_chow_liu(clinic().drop(columns="id")).circuit)
    with pytest.warns(wb.WorkbenchWarning):
        driver.bench.table = raw
    with pytest.raises(wb.WorkbenchError, match="not for this table"):
        driver.toolbar_panel.download("filled", "full.csv")
    driver.data_panel.hold_out(25)
    driver.toolbar_panel.save("filled", "full.csv", str(tmp_path))
    exported = wb.read_table(tmp_path / "full.csv")
    assert (exported.ill[row], exported.isna().sum().sum()) == ("unsure", 0)


def test_the_type_numbers_makes_a_column_of_few_numbers_numeric(drive):
    driver = drive(table=pd.DataFrame({"dose": [1, 2, 3, 5, 8] * 20, "ill": [0, 1, 1, 0] * 25}))
    assert driver.bench.circuit.variables[0].values == (1, 2, 3, 5, 8)
    for column in ("dose", "ill"):
        driver.data_panel.set_kind(column, "numbers")
    driver.data_panel.hold_out(20)
    driver.learn_panel.choose("learner", "chow-liu")
    driver.learn_panel.learn()
    driver.wait()
    for circuit in (driver.bench.circuit, modelled(driver.bench._document)[0].circuit):
        assert [isinstance(variable, wb.Numeric) for variable in circuit.variables] == [True, False]
