"""Monotonicity in the panels and in plots."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.engine.constraints.test_monotone import RISES, counted

TRIAL = counted([1, 12, 3, 8], [10, 20, 10, 10])


def test_a_picked_trend_is_judged_trained_and_reopened(drive, tmp_path):
    driver = drive(wb.full_table(TRIAL), TRIAL, smoothing=0)
    panel, chosen = driver.constraints_panel, {"moving": "dose", "direction": "rises", "given": [["dose", None]]}
    assert panel.compose("Rising or falling mean", chosen | {"quantity": "ill"}) == "E[ill | dose] rises with dose"
    panel.add(panel.compose("Rising or falling probability", chosen | {"event": [["ill", "1"]]}))
    panel.appraise()
    for form in ("products", "expanded", "factored"):
        panel.inspect(RISES, form)
        driver.wait()
        assert driver.bench.constraints_equations["html"].count("≤") == 3
    lost = 12 * np.log(1.2) + 8 * np.log(0.8) + 3 * np.log(0.6) + 7 * np.log(1.4)
    assert driver.bench.constraints_prices[RISES] == pytest.approx({"circuit": lost / 50, "table": lost / 50}, abs=1e-6)
    driver.train()
    wb.save(driver.bench, tmp_path / "work.json")
    other = drive()
    other.toolbar_panel.open(str(tmp_path / "work.json"))
    other.wait()
    assert [entry.text for entry in other.workspace.document.ticked] == [RISES]
    assert other.bench.circuit.prob("ill=1", given="dose=2") == pytest.approx(0.5)


def test_only_variables_with_an_order_are_offered(drive):
    table = TRIAL.assign(colour=["red", "blue"] * 25, size=pd.Categorical(["S", "L"] * 25, ["S", "L"], ordered=True))
    forms = dict(drive(wb.full_table(table), table).constraints_panel.view()["pickers"])
    assert forms["Rising or falling mean"][0]["options"] == ["dose", "ill", "size"]


def test_the_plot_has_the_rates_and_marks_the_wrong_step():
    run = wb.fit(wb.full_table(TRIAL), TRIAL, constraints=RISES, smoothing=0)
    before, after = wb.plot(run, kind="probabilities").axes
    assert before.lines[0].get_ydata() == pytest.approx([0.1, 0.6, 0.3, 0.8])
    assert after.lines[0].get_ydata() == pytest.approx([0.1, 0.5, 0.5, 0.8])
    assert np.ravel(before.collections[0].get_segments()) == pytest.approx([1, 0.6, 2, 0.3])
    assert not after.collections[0].get_segments()
