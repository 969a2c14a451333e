"""A circuit and its vtree are saved together or not at all, and no other file's vtree goes in silence."""

import errno
import os
import shutil
import warnings

import pytest

import workbench as wb
from tests.files.test_formats import assert_same_distribution

pytestmark = pytest.mark.filterwarnings("error::workbench.WorkbenchWarning")


@pytest.fixture(scope="module")
def circuits():
    cases = {"X1 and not X2 or X3": "(X1, (X2, X3))", "X1 or X2 and X3": "((X3, X2), X1)"}
    return [wb.compile_formula(text, variables=wb.variables("X1 X2 X3"), vtree=shape) for text, shape in cases.items()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["a.sdd", "a.psdd.gz"])
@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize("step", range(3))
def test_a_failure_at_any_step_leaves_the_folder_as_it_was(
    tmp_path, monkeypatch, circuits, name, is_first, failure, step
):
    if not is_first:
        wb.save(circuits[0], tmp_path / name)
    before, calls, replace = contents(tmp_path), iter(range(9)), os.replace

    def failing(*paths):
        if next(calls) == step:
            raise failure
        replace(*paths)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises((KeyboardInterrupt, wb.WorkbenchError)):
        wb.save(circuits[1], tmp_path / name)
    assert contents(tmp_path) == before


def as_if_killed(folder, monkeypatch, circuits, name):
    """Copies of the folder as a killed process would leave it: before and after each file is put in place."""
    (work := folder / "work").mkdir()
    wb.save(circuits[0], work / name)
    copies, replace = [], os.replace

    def copying(*paths):
        copies.append(shutil.copytree(work, folder / str(len(copies))))
        replace(*paths)
        copies.append(shutil.copytree(work, folder / str(len(copies))))

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", copying)
        wb.save(circuits[1], work / name)
    assert set(contents(work)) == {name, "a.vtree"}
    return copies


@pytest.mark.parametrize("name", ["a.sdd", "a.psdd"])
@pytest.mark.parametrize("vtree_first", [True, False])
def test_a_killed_save_opens_as_the_old_pair_or_the_new(tmp_path, monkeypatch, circuits, name, vtree_first):
    for folder, which in zip(as_if_killed(tmp_path, monkeypatch, circuits, name), [0, 0, 0, 1, 1, 1], strict=True):
        found = wb.load(folder / name, vtree=wb.load(folder / "a.vtree") if vtree_first else None)
        assert_same_distribution(found, circuits[which])
        assert found.vtree == circuits[which].vtree == wb.load(folder / "a.vtree")


@pytest.mark.parametrize(("name", "text"), [("a.vtree", "vtree 1\nL 0 9\n"), ("a.sdd", ""), (".a.saving", "[1]")])
def test_a_killed_save_is_not_finished_over_later_changes(tmp_path, monkeypatch, circuits, name, text):
    folder = as_if_killed(tmp_path, monkeypatch, circuits, "a.sdd")[3]
    (folder / name).write_text(text)
    before = (folder / "a.vtree").read_bytes()
    wb.load(folder / "a.vtree")
    assert (folder / "a.vtree").read_bytes() == before


@pytest.mark.parametrize(
    ("first", "extra", "second", "message", "is_replaced"),
    [
        ("a.vtree", None, "a.psdd", "in place of a different one", True),
        ("a.vtree", None, "a.sdd", "in place of a different one", True),
        ("a.psdd", "a.best.psdd", "a.psdd", "a.best.psdd may need", True),
        ("a.sdd", None, "a.vtree", "a.sdd no longer", True),
        ("a.sdd", None, "a.psdd", "not saved.*a.sdd", False),
        ("a.SDD", None, "a.psdd", "not saved.*a.SDD", False),
    ],
)
def test_a_vtree_that_others_may_need(tmp_path, circuits, first, extra, second, message, is_replaced):
    wb.save(circuits[0], tmp_path / first)
    if extra:
        shutil.copy(tmp_path / first, tmp_path / extra)
    before = contents(tmp_path)
    with pytest.raises(wb.WorkbenchWarning, match=message):
        wb.save(circuits[1], tmp_path / second)
    assert contents(tmp_path) == before
    with warnings.catch_warnings(action="ignore"):
        wb.save(circuits[1], tmp_path / second)
    assert wb.load(tmp_path / "a.vtree") == circuits[is_replaced].vtree


def test_a_gzipped_vtree_is_not_hidden_by_a_new_one(tmp_path, circuits):
    wb.save(circuits[0], tmp_path / "a.vtree.gz")
    wb.save(circuits[0], tmp_path / "a.sdd")
    with pytest.warns(wb.WorkbenchWarning, match="a.vtree.gz belongs"):
        wb.save(circuits[1], tmp_path / "a.psdd")
    assert_same_distribution(wb.load(tmp_path / "a.sdd"), circuits[0])


def test_a_missing_folder_is_blamed_on_the_named_file(tmp_path, circuits):
    with pytest.raises(wb.WorkbenchError, match=r"Cannot write .*a\.psdd "):
        wb.save(circuits[0], tmp_path / "absent" / "a.psdd")
