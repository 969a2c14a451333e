"""Files as people choose them: several at once, in any order, and of the wrong kind."""

import itertools

import nbformat
import pytest

import workbench as wb
from workbench.engine.errors import Remedy

PETS = "pet,happy\ncat,1\ncat,0\ndog,1\ndog,1\n"
FEWER_PETS = "pet,happy\ncat,1\ndog,0\n"
VTREE = "vtree 5\nL 0 1\nL 2 2\nL 4 3\nI 3 2 4\nI 1 0 3\n"


def upload(driver, files, **options):
    toolbar = driver.toolbar_panel
    paths = [toolbar.upload(name, 0, text.encode()) for name, text in files.items()]
    return toolbar.open(paths, **options)["notice"]


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[::5])
def test_every_uploaded_file_plays_its_part_in_one_step(drive, order):
    # X1 and X2. Only the vtree knows of X3.
    files = [
        ("both.sdd", "sdd 5\nL 0 0 1\nL 1 2 2\nL 2 0 -1\nF 3\nD 4 1 2 0 1 2 3\n"),
        ("shape.vtree", VTREE),
        ("train.csv", "X1,X2,X3\n1,1,0\n"),
        ("test.csv", "X1,X2,X3\n1,1,1\n1,1,0\n"),
    ]
    driver = drive()
    before = driver.workspace.document
    notice = upload(driver, dict(files[at] for at in order))
    document = driver.workspace.document
    assert document.circuit.vtree == wb.Vtree("(X1, (X2, X3))")
    assert document.circuit.prob({"X1": 1, "X2": 1, "X3": 0}) == pytest.approx(0.5)
    assert (document.table.name, document.valid.name, document.table.origin) == ("train.csv", "test.csv", None)
    assert "test.csv is held out" in notice
    driver.workspace.undo()
    assert driver.workspace.document is before


@pytest.mark.parametrize(
    ("files", "parts", "left"),
    [
        ({"b.csv": FEWER_PETS, "a.csv": PETS}, ("a.csv", "b.csv"), None),
        ({"petsTest.csv": PETS, "latest.csv": FEWER_PETS}, ("latest.csv", "petsTest.csv"), None),
        (dict.fromkeys(["p.test.csv", "p.valid.csv", "p.train.csv"], PETS), ("p.train.csv", "p.valid.csv"), "p.test"),
        ({"pets.csv": PETS, "towns.csv": "town,size\nRome,big\n"}, ("pets.csv", None), "towns.csv"),
    ],
)
def test_several_tables_are_trained_on_held_out_or_named_as_left(drive, files, parts, left):
    driver = drive()
    notice = upload(driver, files)
    document = driver.workspace.document
    assert (document.table.name, document.valid and document.valid.name) == parts
    assert (f"Not opened: {left}" in notice) if left else ("Not opened" not in notice)


def test_one_bad_file_among_several_changes_nothing(drive):
    driver = drive()
    with pytest.raises(wb.WorkbenchError, match=r"bad\.psdd"):
        upload(driver, {"pets.csv": PETS, "bad.psdd": "psdd 1\nL zero\n"})
    with pytest.raises(wb.WorkbenchError, match=r"Any of a\.vtree, b\.vtree"):
        upload(driver, {"a.vtree": VTREE, "b.vtree": VTREE, "c.sdd": "sdd 1\nL 0 0 1\n"})
    assert not driver.workspace.past


def test_an_upload_does_not_meet_the_vtree_of_an_earlier_one(drive):
    driver = drive()
    upload(driver, {"a.sdd": "sdd 1\nT 0\n", "a.vtree": VTREE})
    upload(driver, {"a.sdd": "sdd 1\nL 0 0 1\n"})
    assert [variable.name for variable in driver.bench.circuit.variables] == ["X1"]


def test_a_vtree_opens_on_a_new_drawing(drive):
    driver = drive()
    with pytest.raises(wb.WorkbenchError, match="press New"):
        upload(driver, {"shape.vtree": VTREE})
    driver.edit_panel.new()
    upload(driver, {"shape.vtree": VTREE})
    assert driver.workspace.document.draft.vtree == wb.Vtree("(X1, (X2, X3))")
    driver.vtree_panel.make("factorised")
    assert driver.bench.circuit.prob({"X1": 1, "X2": 1, "X3": 1}) == pytest.approx(1 / 8)


@pytest.mark.parametrize("new", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_a_test_file_is_held_out_whatever_was_left_on_the_screen(drive, new, order):
    driver = drive()
    if new:
        driver.edit_panel.new()
    for name, text in [("a.csv", PETS), ("b.csv", FEWER_PETS)][::order]:
        notice = upload(driver, {name: text}, held_out=name == "b.csv")
        assert ("Now open the table to train on" in notice) == (name == "b.csv" and order == -1)
    driver.toolbar_panel.model_table()
    driver.train()
    expected = driver.bench.circuit.log_prob(driver.workspace.document.valid.frame).mean()
    assert driver.workspace.document.valid.name == "b.csv"
    assert driver.bench.training_curves["points"][-1]["valid"] == pytest.approx(expected)


def test_a_test_file_with_other_columns_than_the_training_table_is_refused(drive):
    driver = drive()
    upload(driver, {"a.csv": PETS})
    with pytest.raises(wb.WorkbenchError, match=r"held out for a\.csv, as it has no column for happy"):
        upload(driver, {"b.csv": "pet,age\ncat,1\n"}, held_out=True)


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("lesson.ipynb", nbformat.writes(nbformat.v4.new_notebook()), "a notebook"),
        ("lesson.txt", nbformat.writes(nbformat.v4.new_notebook()), "JSON"),
        ("rows.jsonl", '{"a": 1, "b": 2}\n{"a": 0, "b": 2}\n', "JSON"),
        ("script.py", "import os\nimport re\n", "a program"),
        ("README.md", "# Pets\ncats\ndogs\n", "a document"),
    ],
)
def test_other_kinds_of_file_do_not_open_as_tables(drive, name, text, kind):
    with pytest.raises(wb.WorkbenchError, match=f"{name}: it is {kind}, not a table"):
        upload(drive(), {name: text})


@pytest.mark.parametrize(
    ("text", "remedy"),
    [("a,a\n1,2\n", Remedy.TABLE_OPTIONS), ("price\n1,5\n2,5\n", Remedy.TABLE_OPTIONS), ("", None)],
)
def test_an_error_says_in_a_field_whether_an_option_would_settle_it(drive, text, remedy):
    with pytest.raises(wb.WorkbenchError) as caught:
        upload(drive(), {"header=1.csv": text})
    assert caught.value.note.remedy == remedy


def test_pins_outlast_opening_and_a_saved_workbench_names_those_it_replaces(drive, tmp_path):
    driver = drive()
    toolbar = driver.toolbar_panel
    toolbar.save("workbench", str(tmp_path / "a.json"))
    driver.train()
    driver.training_panel.pin()
    [pin] = driver.workspace.document.pins
    toolbar.example("lawn")
    upload(driver, {"a.csv": PETS, "a.sdd": "sdd 1\nL 0 0 1\n"})
    driver.edit_panel.new()
    assert driver.workspace.document.pins == (pin,)
    toolbar.open(str(tmp_path / "a.json"))
    assert "pinned run" in driver.workspace.notice
