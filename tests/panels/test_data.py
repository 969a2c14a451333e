import base64

import pandas as pd
import pytest

import workbench as wb
from workbench.workspace import opening
from workbench.workspace.document import Data

ROWS = "id,age,smoker,n\n" + "".join(f"p{k},{20 + k / 2},{['no', 'yes', 'Y'][k % 3]},{1 + k % 2}\n" for k in range(60))


@pytest.fixture
def driver(drive, tmp_path):
    (tmp_path / "people.csv").write_text(ROWS)
    driver = drive()
    driver.toolbar_panel.open(str(tmp_path / "people.csv"))
    driver.data_panel.turn_to(0)
    return driver


def columns(driver):
    driver.wait()
    return {column["name"]: column for column in driver.bench.data_sheet["columns"]}


def test_corrections_are_the_public_calls_and_can_be_undone(driver, tmp_path):
    assert [name for name, column in columns(driver).items() if column["fault"]] == ["id"]
    assert (
        "no column for dept, gender, admit. The circuit has no variable for id, age"
        in driver.bench.data_status["error"]
    )
    panel, raw = driver.data_panel, wb.read_table(tmp_path / "people.csv")
    panel.set_kind("id", "unused")
    panel.relabel("smoker", "Y", "yes")
    panel.set_bins("age", "at 30, 40")
    panel.set_kind("n", "counts")
    panel.hold_out(20)
    corrections = [
        wb.Column("id", "unused"),
        wb.Column("smoker", relabel=[("Y", "yes")]),
        wb.Column("age", cuts=[30, 40]),
    ]
    train, held = wb.hold_out(wb.prepare(raw, [*corrections, wb.Column("n", "counts")]), 0.2)
    pd.testing.assert_frame_equal(driver.workspace.document.table.frame, train)
    pd.testing.assert_frame_equal(driver.workspace.document.valid.frame, held)
    assert (len(train), len(held), list(train)) == (72, 18, ["age", "smoker"])
    assert columns(driver)["age"]["summary"] == "up to 30, 30 to 40, over 40"
    driver.toolbar_panel.model_table()
    assert driver.train()["phase"] == "finished"
    assert driver.bench.training_curves["points"][-1]["valid"] < 0
    for _ in range(7):
        driver.workspace.undo()
    pd.testing.assert_frame_equal(driver.workspace.document.table.frame, raw)


def test_bins_of_equal_size_or_by_the_class(driver):
    driver.data_panel.set_bins("age", "4")
    assert driver.workspace.document.table.frame["age"].value_counts().tolist() == [15] * 4
    driver.learn_panel.choose("target", "smoker")
    driver.data_panel.set_bins("age", "class")
    assert columns(driver)["age"]["summary"] == "any"


def test_bad_corrections_change_nothing(driver):
    before, panel = driver.workspace.document, driver.data_panel
    mistakes = {
        "whole numbers": lambda: panel.set_kind("age", "counts"),
        "not all numbers": lambda: panel.set_bins("smoker", "3"),
        "list of numbers": lambda: panel.set_bins("age", "at old"),
        "one side empty": lambda: panel.hold_out(100),
        "no column": lambda: panel.set_kind("agee", "labels"),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(wb.WorkbenchError, match=message):
            mistake()
    assert driver.workspace.document is before


def test_an_upload_arrives_in_pieces_and_is_gone_after_closing(drive):
    driver = drive()
    toolbar, content = driver.toolbar_panel, ROWS.encode()
    for offset in range(0, len(content), 100):
        path = toolbar.upload("../people.csv", offset, content[offset : offset + 100])
    with pytest.raises(wb.WorkbenchError, match="lost"):
        toolbar.upload("people.csv", 7, b"x")
    toolbar.open(path)
    assert (len(driver.workspace.document.table.frame), driver.workspace.document.table.origin) == (60, None)
    driver.bench.close()
    with pytest.raises(wb.WorkbenchError, match="no file"):
        wb.read_table(path)


def test_saving_asks_before_replacing_and_exports_say_what_is_lost(drive, tmp_path):
    driver = drive(wb.example("lawn"), wb.example("lawn").sample(50), "rain _|_ wet")
    toolbar, folder = driver.toolbar_panel, str(tmp_path)
    driver.train()
    assert "rain is X1" in toolbar.save("circuit", "a.psdd", folder)["notice"]
    assert "exists" in toolbar.save("circuit", "a.psdd", folder)
    assert [toolbar.save("workbench", "a.json", folder) for _ in range(2)] == [{"notice": "Saved a.json."}] * 2
    toolbar.save("history", "a.csv", folder)
    assert wb.read_table(tmp_path / "a.csv")["rain _|_ wet"].iloc[-1] < 1e-8
    [file] = toolbar.download("samples", "a.csv")["files"]
    assert base64.b64decode(file["base64"]).count(b"\n") == 1001
    other = drive()
    other.toolbar_panel.open("a.json", folder)
    assert other.bench.circuit.weights.tolist() == driver.bench.circuit.weights.tolist()


def test_a_first_circuit_says_what_it_left_out(drive):
    table = pd.DataFrame(
        {"id": range(1000, 1060), "age": [k * k / 7 for k in range(60)], "blank": None, "sick": [0, 1] * 30}
    )
    driver = drive()
    driver.workspace.edit("opening", lambda document: opening.with_table(document, Data("raw", table), held_out=False))
    assert "Left out id (it numbers the rows), blank (empty)." in driver.toolbar_panel.model_table()["notice"]
    assert [variable.name for variable in driver.bench.circuit.variables] == ["age", "sick"]
    assert driver.train()["notes"] == []
    driver.data_panel.turn_to(0)
    driver.data_panel.set_bins("age", "5")
    driver.toolbar_panel.model_table()
    driver.data_panel.set_bins("age", "3")
    driver.wait()
    assert "other bins of 'age'" in driver.bench.data_status["error"]


def test_a_fit_that_smoothing_lowers_is_explained(drive):
    assert "smoothing" in drive(table=pd.DataFrame({"A": [0, 1, 1], "B": [0, 1, 1]})).train()["notes"][0]
