import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.panels.toolbar.script import script_of
from workbench.workspace import opening
from workbench.workspace.document import Data
from workbench.workspace.storage.documents import read_file

RELEASED = Path(__file__).parents[1] / "release" / "saved" / "workbench-prepared.json"
# The rows that the release held out in that file.
HELD = [1, 7, 9, 14, 23, 26]
PETS = pd.DataFrame({"pet": ["cat", "cat", "cat", "dog"], "old": [0, 0, 1, 1]})


def held(document):
    return list(document.valid.frame.index)


def test_a_released_workbench_keeps_its_split_when_saved_again_and_in_its_script(tmp_path):
    wb.save(document := read_file(RELEASED), tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text(encoding="utf-8"))["version"] == 2
    again = read_file(tmp_path / "again.json")
    assert held(document) == held(again) == HELD
    exec(script_of(again), scope := {})
    scope["bench"].close()
    assert list(scope["valid"].index) == HELD


def test_the_old_split_lasts_until_the_share_or_the_rows_change():
    document = read_file(RELEASED)
    raw, preparation = document.table.source.frame, document.preparation
    assert held(opening.with_preparation(document, preparation.cutting("height", 2).holding_out(0.2))) == HELD
    assert held(opening.with_table(document, Data("same", raw.copy()), held_out=False)) == HELD
    larger = opening.with_preparation(document, preparation.holding_out(0.5))
    assert held(larger) == list(wb.hold_out(raw, 0.5, seed=3)[1].index)
    other = opening.with_table(document, Data("other", raw[1:]), held_out=False)
    assert held(other) == list(wb.hold_out(raw[1:], 0.2, seed=3)[1].index)


def test_a_held_out_file_with_a_new_value_is_scored_without_that_cell(drive, tmp_path):
    (tmp_path / "test.csv").write_text("pet,old\neel,1\ndog,1\n")
    driver = drive(table=PETS, smoothing=1e-9)
    driver.toolbar_panel.open("test.csv", str(tmp_path), held_out=True)
    driver.train()
    assert driver.bench.training_curves["points"][-1]["valid"] == pytest.approx(np.log([0.5, 0.25]).mean())
    assert driver.bench.toolbar_needs["text"].startswith("1 held-out cell has a value that the circuit lacks")
    assert driver.bench.toolbar_needs["detail"] == "pet has no value 'eel'."
    exec(driver.toolbar_panel.script().replace("# What Train does: ", ""), scope := {})
    scope["bench"].close()
    assert scope["run"].valid_log_likelihood == pytest.approx(np.log([0.5, 0.25]).mean())
    driver.toolbar_panel.model_table()
    driver.wait()
    assert (driver.bench.circuit.variables[0].values, driver.bench.toolbar_needs) == (("cat", "dog", "eel"), None)


def test_a_float32_table_is_saved_and_scripted_as_it_prints(drive, tmp_path):
    driver = drive(table=pd.DataFrame({"dose": np.float32([0.1, 0.7])}))
    wb.save(driver.bench, tmp_path / "work.json")
    assert read_file(tmp_path / "work.json").table.frame["dose"].tolist() == [0.1, 0.7]
    assert "[0.1, 0.7]" in driver.toolbar_panel.script()
