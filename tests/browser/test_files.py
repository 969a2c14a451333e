"""The Open, Save and Export dialogs in JupyterLab."""

import pytest
from playwright.sync_api import expect

import workbench as wb

pytestmark = pytest.mark.browser


def test_files_arrive_together_leave_nothing_stale_and_replace_nothing_unasked(lab, photograph, tmp_path):
    circuit = wb.factorised(wb.Vtree("(X2, (X1, X3))"))
    wb.save(circuit, tmp_path / "model.sdd")
    (tmp_path / "model.vtree").rename(tmp_path / "shape.vtree")
    (tmp_path / "train.csv").write_text("X1,X2,X3\n1,1,0\n0,1,1\n1,0,1\n")
    (tmp_path / "test.csv").write_text("X1,X2,X3\n1,1,1\n")
    lab.open(["import workbench as wb\nbench = wb.Workbench()\nbench"])
    screen = lab.run_cell(0).locator(".wb")
    dialog = screen.get_by_role("dialog")

    def press(name):
        screen.get_by_role("button", name=name, exact=True).click()

    def enter(label, text):
        field = screen.get_by_role("textbox", name=label, exact=True)
        field.fill(text)
        field.press("Enter")

    press("Save")
    enter("File name", str(tmp_path / "my work"))
    expect(screen).to_contain_text("Saved my work.json.")
    saved = (tmp_path / "my work.json").read_bytes()

    enter("New constraint", "admit _|_ gendr")
    expect(screen.locator(".wb-adding").get_by_role("alert")).to_contain_text("gendr")
    screen.get_by_role("tab", name="Edit").click()
    text = screen.get_by_label("Circuit as text")
    text.fill("root = half typed (")
    expect(screen.locator(".wb-text").get_by_role("alert")).to_be_visible()

    press("Open")
    enter("Path", lab.evaluate("__import__('os').environ['JPY_SESSION_NAME']"))
    expect(dialog.get_by_role("alert")).to_contain_text("a notebook, not a table")
    expect(dialog.get_by_label("Delimiter")).to_be_hidden()
    photograph("files-notebook", screen)
    names = ["test.csv", "shape.vtree", "model.sdd", "train.csv"]
    screen.locator("input[type=file]").set_input_files([tmp_path / name for name in names])
    expect(screen).to_contain_text("train.csv is the training data, and test.csv is held out.")
    assert lab.evaluate("str(bench.circuit.vtree)") == str(circuit.vtree)
    expect(text).not_to_have_value("root = half typed (")
    expect(screen.locator(".wb-error:visible")).to_have_count(0)
    photograph("files-together", screen)
    screen.get_by_role("tab", name="Constraints").click()
    expect(screen.get_by_label("New constraint")).to_have_value("")
    expect(screen.locator(".wb-error:visible")).to_have_count(0)

    press("Save")
    expect(dialog.get_by_label("File name")).to_have_value("workbench.json")
    enter("File name", str(tmp_path / "my work"))
    expect(dialog.get_by_role("alert")).to_contain_text("my work.json exists already")
    photograph("files-replace", screen)
    assert (tmp_path / "my work.json").read_bytes() == saved
    press("Replace it")
    expect(screen).to_contain_text("Saved my work.json.")
    assert "train.csv" in (tmp_path / "my work.json").read_text()


def test_a_psdd_is_exported_in_the_chosen_dialect(lab, photograph, tmp_path):
    lab.open(["import workbench as wb\nwb.Workbench(wb.factorised('(X1, X2)'))"])
    screen = lab.run_cell(0).locator(".wb")
    dialog = screen.get_by_role("dialog")
    screen.get_by_role("button", name="Export", exact=True).click()
    dialog.get_by_label("What to write").select_option("circuit")
    expect(dialog.get_by_label("Dialect")).to_be_hidden()
    dialog.get_by_label("Format").select_option(".psdd")
    dialog.get_by_label("Dialect").select_option(label="For the C++ psdd package")
    photograph("files-dialect", screen)
    for name in ("coins.psdd", "coins.jpc"):
        dialog.get_by_label("File name").fill(str(tmp_path / name))
        dialog.get_by_label("File name").press("Enter")
        expect(screen).to_contain_text(f"Saved {name}")
        screen.get_by_role("button", name="Export", exact=True).click()
    assert [len(line.split()) for line in (tmp_path / "coins.psdd").read_text().splitlines() if line[0] == "T"] == [
        6,
        6,
    ]


def test_a_warning_about_an_upload_leads_to_the_option_that_settles_it(lab, photograph, tmp_path):
    (tmp_path / "towns.csv").write_bytes("город,n\nМосква,1\nТверь,0\nТверь,1\n".encode("cp1251"))
    lab.open(["import workbench as wb\nbench = wb.Workbench()\nbench"])
    screen = lab.run_cell(0).locator(".wb")
    dialog, again = screen.get_by_role("dialog"), screen.get_by_role("button", name="Read it another way…")
    screen.get_by_role("button", name="Open", exact=True).click()
    screen.locator("input[type=file]").set_input_files(tmp_path / "towns.csv")
    expect(screen).to_contain_text("is read as Windows-1252")
    again.click()
    dialog.get_by_label("Encoding").fill("cp1251")
    photograph("files-encoding", screen)
    dialog.get_by_role("button", name="Load", exact=True).click()
    expect(dialog).to_be_hidden()
    expect(again).to_be_hidden()
    assert lab.evaluate("bench.table.columns[0]") == "город"


def test_a_held_out_value_that_the_circuit_lacks_is_announced_and_can_be_adopted(lab, photograph):
    cell = """import pandas as pd, workbench as wb
table, valid = pd.DataFrame({"pet": ["cat", "dog"]}), pd.DataFrame({"pet": ["cat", "eel"]})
bench = wb.Workbench(wb.full_table(table), table, valid=valid)
bench"""
    lab.open([cell])
    screen = lab.run_cell(0).locator(".wb")
    banner = screen.get_by_text("1 held-out cell has a value that the circuit lacks")
    expect(banner).to_be_visible()
    expect(screen.get_by_role("button", name="Sample it instead")).to_have_count(0)
    screen.get_by_role("button", name="Why?", exact=True).click()
    expect(screen).to_contain_text("pet has no value 'eel'.")
    photograph("files-new-value", screen)
    screen.get_by_role("button", name="Make a circuit for this data").first.click()
    expect(banner).to_be_hidden()
    assert lab.evaluate("list(bench.circuit.variables[0].values)") == ["cat", "dog", "eel"]
