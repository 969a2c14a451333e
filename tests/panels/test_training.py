import json

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.workspace.presets import NAMES

PARITY = "admit _|_ gender"


def test_the_price_is_the_mutual_information(drive):
    table = wb.dataset("berkeley")
    joint = pd.crosstab(table["admit"], table["gender"], normalize=True).to_numpy()
    information = (joint * np.log(joint / np.outer(joint.sum(1), joint.sum(0)))).sum()
    driver = drive()
    assert not driver.workspace.document.ticked
    driver.constraints_panel.change(PARITY, on=True)
    assert driver.train()["price"] == pytest.approx(information, abs=1e-6)
    curves = driver.bench.training_curves
    assert curves["best"] - curves["points"][-1]["train"] == pytest.approx(information, abs=1e-6)
    for text, reading in driver.bench.constraints_readings.items():
        assert reading["value"] == pytest.approx(wb.violation(driver.bench.circuit, text), abs=1e-12)


def test_a_run_that_cannot_start_says_why_and_keeps_the_model(drive):
    circuit = wb.example("mixture")
    driver = drive(circuit)
    assert "Open a table" in driver.train()["error"]
    assert driver.bench.circuit is circuit


@pytest.mark.parametrize("name", NAMES)
def test_each_suggestion_is_violated_at_first_and_can_be_trained_away(drive, name):
    driver = drive()
    driver.toolbar_panel.example(name)
    assert driver.workspace.document.constraints
    for entry in driver.workspace.document.constraints:
        assert wb.violation(driver.bench.circuit, entry.text) > 1e-3
        driver.constraints_panel.change(entry.text, on=True)
        assert driver.train()["text"].startswith("Converged")
        assert wb.violation(driver.bench.circuit, entry.text) <= 1e-8
        json.dumps(driver.bench._views(), allow_nan=False)
        driver.constraints_panel.change(entry.text, on=False)
        driver.training_panel.reset()
