"""What a workbench opens on, and what opening and editing do to it."""

import pytest

import workbench as wb
from workbench.workspace.document import Entry

PARITY = "admit _|_ gender"


def test_constraints_passed_in_start_ticked_and_are_hard_unless_weighted(drive):
    driver = drive(table=wb.dataset("berkeley"), constraints=[PARITY, wb.Constraint("admit _|_ dept", weight=3)])
    document = driver.workspace.document
    assert document.constraints == (Entry(PARITY), Entry("admit _|_ dept", hard=False, weight=3))
    assert document.settings.smoothing == 1


@pytest.mark.parametrize(
    ("arguments", "culprit"),
    [
        ({"constraints": "admit _|_ gendr"}, "gendr"),
        ({"circuit": "model.psdd"}, "Expected a circuit"),
        ({"circuit": wb.example("lawn"), "table": {"rain": [0, 1]}}, "no column for wet"),
    ],
)
def test_bad_arguments_are_refused_at_once(arguments, culprit):
    with pytest.raises(wb.WorkbenchError, match=culprit):
        wb.Workbench(**arguments)


def test_a_circuit_opens_before_its_data_and_undo_brings_the_old_work_back(drive, data):
    driver = drive(constraints=[PARITY])
    before = driver.workspace.document
    driver.toolbar_panel.open("model-zoo/nltcs.psdd", str(data / "circuits"))
    driver.wait()
    assert PARITY in driver.bench.screen_notice
    assert "X1, X2" in driver.bench.toolbar_needs["text"]
    assert driver.workspace.document.settings.smoothing == 1
    driver.toolbar_panel.open(str(data / "density" / "nltcs.train.data.gz"))
    driver.wait()
    assert driver.bench.toolbar_needs is None
    driver.workspace.undo()
    driver.workspace.undo()
    assert driver.workspace.document == before


def test_a_table_of_ones_own_gets_a_full_table_and_held_out_rows(drive, tmp_path):
    (tmp_path / "pets.csv").write_text("pet,happy\ncat,1\ncat,0\ndog,1\ndog,1\n")
    (tmp_path / "notes.pdf").touch()
    (tmp_path / "more").mkdir()
    driver = drive()
    listing = driver.toolbar_panel.open(str(tmp_path))["listing"]
    assert listing["entries"] == [{"name": "more", "kind": "folder"}, {"name": "pets.csv", "kind": "table"}]
    driver.toolbar_panel.open("pets.csv", listing["folder"])
    driver.toolbar_panel.model_table()
    assert driver.bench.circuit.prob({"pet": "dog", "happy": 1}) == pytest.approx(0.5)
    driver.toolbar_panel.open("pets.csv", listing["folder"], held_out=True)
    driver.train()
    last = driver.bench.training_curves["points"][-1]
    assert last["valid"] == pytest.approx(last["train"])


def test_mistakes_name_their_cause_and_change_nothing(drive, tmp_path):
    (tmp_path / "bad.psdd").write_text("psdd 1\nL zero\n")
    (tmp_path / "wrong.csv").write_text("admit,gender,dept\nperhaps,female,A\n")
    (tmp_path / "other.vtree").write_text("vtree 1\nL 0 1\n")
    driver = drive()
    before, toolbar, constraints = driver.workspace.document, driver.toolbar_panel, driver.constraints_panel
    mistakes = {
        "gendr": lambda: constraints.add("admit _|_ gendr"),
        "weight": lambda: constraints.change(PARITY, weight=None),
        "Smoothing": lambda: driver.training_panel.set_smoothing(-1),
        "bad.psdd": lambda: toolbar.open("bad.psdd", str(tmp_path)),
        "absent.csv": lambda: toolbar.open("absent.csv", str(tmp_path)),
        "same variables": lambda: toolbar.open("other.vtree", str(tmp_path)),
        "cannot be held out": lambda: toolbar.open("wrong.csv", str(tmp_path), held_out=True),
        "usable path": lambda: toolbar.open("a\0b"),
        "constraints": lambda: driver.bench.panel("constrains"),
    }
    for culprit, mistake in mistakes.items():
        with pytest.raises(wb.WorkbenchError, match=culprit):
            mistake()
    assert driver.workspace.document is before
    assert not driver.workspace.past
