"""Unsaved work is kept, offered where it was made, and never lost by answering the offer."""

import hashlib
import json
import secrets
from types import SimpleNamespace

import pytest

import workbench as wb
from workbench.workspace.storage.copies import MOST_KEPT, Copy

PARITY = "admit _|_ gender"


@pytest.fixture
def show(drive, tmp_path, monkeypatch):
    """Runs a cell of a notebook that makes a workbench, and shows that."""
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))

    def run(notebook="a.ipynb", cell="one", code="wb.Workbench()", message=None):
        path = tmp_path / notebook
        cells = json.loads(path.read_text()) if path.exists() else []
        path.write_text(json.dumps([*cells, cell]))
        monkeypatch.setenv("JPY_SESSION_NAME", str(path))
        header = {"msg_id": message or secrets.token_hex()}
        shell = SimpleNamespace(
            parent_header={"header": header, "metadata": {"cellId": cell}, "content": {"code": code}}
        )
        monkeypatch.setattr("workbench.workspace.storage.places.get_ipython", lambda: shell)
        driver = drive()
        driver.workspace.count_viewers(1)
        return driver

    return run


def worked(driver, text=PARITY):
    driver.bench.constraints = [text]
    return driver


def leave(driver):
    driver.workspace.count_viewers(-1)


def offer(driver):
    return driver.bench.toolbar_recovery["summary"] if driver.bench.toolbar_recovery["count"] else None


def listed(driver):
    driver.wait()
    return [copy["summary"] for copy in driver.toolbar_panel.copies()]


def test_unsaved_work_is_offered_until_it_is_saved(show, tmp_path):
    first = show()
    first.edit_panel.add("sum")
    leave(first)
    second = show()
    second.toolbar_panel.recover()
    assert second.workspace.document.draft == first.workspace.document.draft
    assert offer(second) is None
    second.toolbar_panel.save("workbench", str(tmp_path / "kept.json"))
    leave(second)
    assert offer(show()) is None


def test_running_the_cell_again_offers_the_work_of_a_screen_that_went_without_a_word(show):
    worked(show())
    assert PARITY in offer(show(code="edited"))


def test_renaming_the_notebook_keeps_the_offer_and_other_notebooks_get_none(show, tmp_path):
    leave(worked(show()))
    other = show("other.ipynb")
    assert offer(other) is None
    assert PARITY in listed(other)[0]
    (tmp_path / "a.ipynb").rename(tmp_path / "b.ipynb")
    assert offer(show("lesson.ipynb", code="another lesson's cell with the same identifier")) is None
    assert PARITY in offer(show("b.ipynb"))


@pytest.mark.parametrize("cells", [("one", "two"), ("one", "one")])
def test_two_workbenches_in_one_notebook_are_each_offered_their_own(show, cells):
    def both():
        run = secrets.token_hex()
        return [show(cell=cell, message=run + cell) for cell in cells]

    texts = [PARITY, "admit _|_ dept"]
    for driver, text in zip(both(), texts, strict=True):
        leave(worked(driver, text))
    for driver, text in zip(both(), texts, strict=True):
        assert text in offer(driver)
        assert driver.bench.toolbar_recovery["count"] == 1


@pytest.mark.parametrize("name", ["lawn.json", "bench.json", "rows.csv"])
def test_nothing_untouched_is_offered_or_listed(show, drive, tmp_path, name):
    wb.save(wb.example("lawn"), tmp_path / "lawn.json")
    wb.save(drive().bench, tmp_path / "bench.json")
    wb.example("lawn").sample(20, seed=0).to_csv(tmp_path / "rows.csv", index=False)
    driver = show()
    driver.toolbar_panel.example("asia")
    driver.toolbar_panel.open(str(tmp_path / name))
    driver.bench.undo()
    driver.bench.redo()
    leave(driver)
    after = show()
    assert (offer(after), listed(after)) == (None, [])


def test_opening_a_table_leaves_unsaved_work_unsaved(show, tmp_path):
    wb.dataset("berkeley").to_csv(tmp_path / "rows.csv", index=False)
    driver = worked(show())
    driver.toolbar_panel.open(str(tmp_path / "rows.csv"))
    leave(driver)
    assert f"{PARITY} · rows.csv" in offer(show())


def test_work_that_an_example_or_a_new_drawing_replaced_stays_in_the_list(show):
    driver = worked(show())
    driver.toolbar_panel.example("lawn")
    worked(driver, "rain _|_ wet")
    driver.edit_panel.new()
    leave(driver)
    after = show()
    assert offer(after) is None
    assert [("rain _|_ wet" in summary, PARITY in summary) for summary in listed(after)] == [
        (True, False),
        (False, True),
    ]


def test_work_on_a_table_is_kept_while_the_drawing_is_empty(show, tmp_path):
    wb.dataset("berkeley").to_csv(tmp_path / "rows.csv", index=False)
    driver = show()
    driver.toolbar_panel.open(str(tmp_path / "rows.csv"))
    driver.edit_panel.new()
    driver.data_panel.hold_out(20)
    leave(driver)
    assert "rows.csv" in offer(show())


def test_undoing_recover_keeps_the_copy_and_offers_it_again(show):
    leave(worked(show()))
    second = show()
    second.toolbar_panel.recover()
    second.wait()
    second.bench.undo()
    assert PARITY in offer(second)
    leave(second)
    assert PARITY in offer(show())


def test_work_that_goes_on_from_a_copy_is_offered_in_its_place(show):
    leave(worked(show()))
    second = show()
    second.toolbar_panel.recover()
    leave(worked(second, "admit _|_ dept"))
    third = show()
    assert ("admit _|_ dept" in offer(third), third.bench.toolbar_recovery["count"]) == (True, 1)


def test_discarded_work_can_be_had_from_the_list(show):
    leave(worked(show()))
    show().toolbar_panel.discard()
    third = show()
    assert offer(third) is None
    [copy] = third.toolbar_panel.copies()
    assert copy["notebook"] == "a.ipynb"
    third.toolbar_panel.recover(copy["name"])
    assert [entry.text for entry in third.workspace.document.ticked] == [PARITY]
    with pytest.raises(wb.WorkbenchError, match="no longer kept"):
        third.toolbar_panel.recover("gone.json")


def test_earlier_copies_are_limited_and_never_push_out_unsaved_work(show):
    leave(worked(show(cell="two"), "admit _|_ dept"))
    driver = show()
    for _ in range(MOST_KEPT + 3):
        worked(driver).toolbar_panel.example("berkeley")
    assert len(listed(driver)) == MOST_KEPT + 1
    assert "admit _|_ dept" in offer(show(cell="two"))


def test_copies_without_a_note_as_the_release_left_them_are_found(show, drive, tmp_path):
    folder = tmp_path / "data/circuit-workbench" / hashlib.sha256(bytes(tmp_path / "a.ipynb")).hexdigest()[:16]
    folder.mkdir(parents=True)
    (folder / "1-5-00000000.json").write_text("{ cut short")
    wb.save(worked(drive()).bench, folder / "1-5-0a1b2c3d.json")
    assert offer(show("other.ipynb")) is None
    driver = show()
    assert driver.bench.toolbar_recovery["count"] == 2
    assert [PARITY in listed(driver)[0], listed(driver)[1]] == [True, "cannot be read"]
    driver.toolbar_panel.recover()
    assert [entry.text for entry in driver.workspace.document.ticked] == [PARITY]


@pytest.mark.parametrize("state", ["unsaved", "saved", "example"])
def test_a_reloaded_app_carries_on_with_whatever_it_showed(show, monkeypatch, tmp_path, state):
    monkeypatch.setenv("WORKBENCH_APP", "run")
    driver = worked(show(cell=""))
    if state == "saved":
        driver.toolbar_panel.save("workbench", str(tmp_path / "kept.json"))
    if state == "example":
        driver.toolbar_panel.example("lawn")
    shown = driver.workspace.document
    for _ in range(3):
        leave(driver)
        previous, driver = driver.bench.toolbar_recovery["page"]["name"], show(cell="")
        driver.toolbar_panel.resume(previous)
        document = driver.workspace.document
        assert (document.name, document.constraints, offer(driver)) == (shown.name, shown.constraints, None)
    leave(driver)
    assert show(cell="").bench.toolbar_recovery["count"] == (state == "unsaved")


@pytest.mark.parametrize("changed_hands", [False, True])
def test_a_reload_during_a_reload_loses_nothing(show, monkeypatch, changed_hands):
    monkeypatch.setenv("WORKBENCH_APP", "run")
    leave(first := worked(show(cell="")))
    second = show(cell="")
    if changed_hands:
        second.toolbar_panel.resume(first.workspace.recovery.name)
    leave(second)
    third = show(cell="")
    third.toolbar_panel.resume(f"{second.workspace.recovery.name} {first.workspace.recovery.name}")
    assert [entry.text for entry in third.workspace.document.ticked] == [PARITY]


def test_the_app_may_carry_on_before_its_view_is_counted(show, drive, monkeypatch):
    monkeypatch.setenv("WORKBENCH_APP", "run")
    leave(first := worked(show(cell="")))
    second = drive()
    delete = Copy.delete

    def count_the_view_while_the_old_copy_is_there(copy):
        if copy.writer == first.workspace.recovery.name:
            second.workspace.count_viewers(1)
        delete(copy)

    monkeypatch.setattr(Copy, "delete", count_the_view_while_the_old_copy_is_there)
    second.toolbar_panel.resume(first.workspace.recovery.name)
    assert offer(second) is None
    leave(second)
    assert PARITY in offer(show(cell=""))


def test_a_folder_that_cannot_be_written_is_reported(show, tmp_path):
    (tmp_path / "data").write_text("a file is in the way")
    driver = worked(show())
    driver.wait()
    assert "cannot be kept for recovery" in driver.bench.toolbar_recovery["error"]


def test_recovered_work_is_not_saved_over_the_last_file_unasked(show, tmp_path):
    leave(worked(show()))
    toolbar = show().toolbar_panel
    toolbar.save("workbench", str(tmp_path / "a.json"))
    toolbar.recover()
    assert "exists" in toolbar.save("workbench", str(tmp_path / "a.json"))


def test_numbers_are_recovered(show):
    first = show()
    first.edit_panel.set_text("variables: n: whole(0, 3, 9)\nroot = n([0.2, 0.8]) * x.normal(0.1, 2)")
    first.edit_panel.declare("y", "whole")
    leave(first)
    second = show()
    second.toolbar_panel.recover()
    assert second.workspace.document.draft == first.workspace.document.draft
    assert second.bench.circuit.variables == first.bench.circuit.variables
