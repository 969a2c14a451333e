"""Saving replaces no file that was not chosen or confirmed."""

import pytest

import workbench as wb

OTHER_WORK = {
    "new": lambda driver, _: driver.edit_panel.new(),
    "example": lambda driver, _: driver.toolbar_panel.example("rainbow"),
    "the same example": lambda driver, _: driver.toolbar_panel.example("lawn"),
    "circuit": lambda driver, folder: driver.toolbar_panel.open("circuit.json", folder),
    "table": lambda driver, folder: driver.toolbar_panel.open("table.csv", folder),
    "saved work": lambda driver, folder: driver.toolbar_panel.open("b.json", folder),
    "data set": lambda driver, _: driver.data_panel.dataset("berkeley"),
    "undo": lambda driver, _: driver.workspace.undo(),
    "redo": lambda driver, _: driver.workspace.redo(),
}


@pytest.mark.parametrize("step", OTHER_WORK)
def test_other_work_is_not_saved_over_the_last_file_unasked(drive, tmp_path, step):
    driver, folder = drive(), str(tmp_path)
    toolbar = driver.toolbar_panel
    for what, name in (("circuit", "circuit.json"), ("table", "table.csv"), ("workbench", "b.json")):
        toolbar.save(what, name, folder)
    toolbar.example("lawn")
    toolbar.example("mixture")
    driver.workspace.undo()
    toolbar.save("workbench", "a.json", folder)
    saved = (tmp_path / "a.json").read_bytes()
    OTHER_WORK[step](driver, folder)
    assert "a.json exists" in toolbar.save("workbench", "a.json", folder)["exists"]
    assert (tmp_path / "a.json").read_bytes() == saved
    assert toolbar.save("workbench", "a.json", folder, overwrite=True) == {"notice": "Saved a.json."}


def test_the_same_work_is_saved_again_unasked_until_the_file_changes(drive, tmp_path):
    driver, path = drive(), tmp_path / "a.json"
    driver.toolbar_panel.save("workbench", str(path))
    driver.constraints_panel.add("admit _|_ dept")
    driver.train()
    driver.workspace.undo()
    assert driver.toolbar_panel.save("workbench", str(path)) == {"notice": "Saved a.json."}
    assert "admit _|_ dept" in path.read_text()
    path.write_text(changed := path.read_text().replace("full table", "their work"))
    assert "has changed" in driver.toolbar_panel.save("workbench", str(path))["exists"]
    assert path.read_text() == changed


@pytest.mark.parametrize("first", ["a.vtree", "a.psdd"])
def test_the_vtree_beside_a_circuit_is_not_replaced_unasked(drive, tmp_path, first):
    other = wb.factorised(wb.Vtree("(X2, (X1, X3))"))
    wb.save(other, tmp_path / first)
    circuit = wb.factorised(wb.Vtree("(X1, (X2, X3))"))
    toolbar, before = drive(circuit).toolbar_panel, {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "a.vtree" in toolbar.save("circuit", "a.psdd", str(tmp_path))["exists"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert toolbar.save("circuit", "a.psdd", str(tmp_path), overwrite=True) == {"notice": "Saved a.psdd and a.vtree."}
    assert wb.load(tmp_path / "a.vtree") == circuit.vtree


@pytest.mark.parametrize(
    ("what", "typed", "chosen", "name"),
    [
        ("workbench", "my work", None, "my work.json"),
        ("workbench", "draft 1.2", ".json", "draft 1.2.json"),
        ("workbench", "work.", None, "work.json"),
        ("workbench", "work.gz", None, "work.json.gz"),
        ("workbench", "WORK.JSON", None, "WORK.JSON"),
        ("table", "rows", ".tsv", "rows.tsv"),
        ("table", "rows.csv", ".tsv", "rows.csv"),
    ],
)
def test_a_name_without_an_extension_gets_one(drive, tmp_path, what, typed, chosen, name):
    toolbar = drive().toolbar_panel
    assert toolbar.save(what, typed, str(tmp_path), extension=chosen) == {"notice": f"Saved {name}."}
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert [file["name"] for file in toolbar.download(what, typed, chosen)["files"]] == [name]
    assert name in drive().toolbar_panel.save(what, typed, str(tmp_path), extension=chosen)["exists"]
