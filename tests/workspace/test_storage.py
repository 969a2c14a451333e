import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.drafts.comments import Comment
from workbench.drafts.draft import Draft, Node
from workbench.files.native.envelope import VERSION
from workbench.workspace.document import Data, Document, Entry, Learning, Pin, Preparation, Settings, Setup
from workbench.workspace.evidence import Query
from workbench.workspace.storage import tables as native_data
from workbench.workspace.storage.documents import read_file

SAVED = Path(__file__).parents[1] / "files" / "saved"


def everything(version=VERSION):
    """A document with something in every field that this version of the format has."""
    # To the last bit, the weights that the saved files hold.
    start = wb.example("lawn").with_weights([0.9, 1 - 0.9, 0.2, 0.8, 0.3, 0.7]).with_vtree("(wet, rain)")
    rows = {"rain": [0, 1, 1, None], "wet": ["no", "yes", "Y", "no"], "mm": [0.5, np.inf, 3, 7]}
    table = Data("größe.csv", pd.DataFrame(rows).assign(day=pd.Categorical(list("bbab"), list("bac"), ordered=True)))
    nodes = {
        4: Node("indicator", literal=("rain", 1)),
        9: Node("sum", (4,), (2.0,), name="<b>"),
        2: Node("product"),
    }
    point = {"step": 0, "train": -1.25, "valid": None, "penalty": 0.5, "violations": {"rain _|_ wet": 0.125}}
    document = Document(
        "lawn",
        start.with_weights(start.structure.uniform_weights),
        start,
        constraints=(Entry("rain _|_ wet", on=False), Entry("P(wet=1) = 0.5", hard=False, weight=3)),
        settings=Settings("projected", 0.5, 7),
        learning=Learning("wet", "published", "top-down"),
        draft=Draft(start.variables, nodes, wb.Vtree("(rain, wet)")),
        pins=(Pin("first", wb.example("mixture"), (point,)),),
    )
    columns = (wb.Column("wet", relabel=(("Y", "yes"),)), wb.Column("mm", cuts=(2.5,)))
    if version == 1:
        return document.with_data(table, None, Preparation(columns, 0.25, old_split=True))
    preparation = Preparation((columns[0], wb.Column("mm", "decimal point")), 0.25).cutting("mm", 2)
    document = document.with_data(table, None, preparation.ticking("day", False)).with_settings(keep_arrows=False)
    setup = Setup(document.ticked, document.settings, document.table.stamp, document.valid.stamp, 3)
    pin = replace(document.pins[0], setup=setup, best=-1.125, model="mixture")
    query = Query({"rain": 1}, {"wet": 0}, {"wet": ("rain",)}, {"mm": (2.5, None)}, {"day": {"a": 0.5, "b": 2.0}})
    document = replace(document, query=query)
    return replace(document, pins=(pin,), comments=(Comment("# größer", "vtree", True), Comment("# the end")))


def assert_same_circuit(found, circuit):
    assert (found.variables, dict(found.names), found.vtree) == (circuit.variables, dict(circuit.names), circuit.vtree)
    for one, other in zip(
        (*found.structure.arrays, found.weights), (*circuit.structure.arrays, circuit.weights), strict=True
    ):
        np.testing.assert_array_equal(one, other)


def assert_whole(found, document):
    for field in ("name", "constraints", "settings", "learning", "draft", "preparation", "example", "comments"):
        assert getattr(found, field) == getattr(document, field)
    assert found.query == document.query
    assert_same_circuit(found.circuit, document.circuit)
    assert_same_circuit(found.start, document.start)
    for field in ("name", "points", "setup", "best", "model"):
        assert [getattr(pin, field) for pin in found.pins] == [getattr(pin, field) for pin in document.pins]
    assert_same_circuit(found.pins[0].circuit, document.pins[0].circuit)
    for one, other in (
        (found.table, document.table),
        (found.valid, document.valid),
        (found.table.source, document.table.source),
    ):
        pd.testing.assert_frame_equal(one.frame, other.frame)


def test_a_workbench_comes_back_whole(tmp_path):
    wb.save(everything(), tmp_path / "work.json")
    bench = wb.load(tmp_path / "work.json")
    wb.save(bench, tmp_path / "again.json")
    bench.close()
    assert_whole(read_file(tmp_path / "again.json"), everything())


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_file_of_every_version_opens_whole(version):
    assert_whole(read_file(SAVED / f"workbench-{version}.json"), everything(version))
    assert_same_circuit(wb.load(SAVED / f"circuit-{version}.json"), wb.example("mixture"))


def test_the_saved_file_of_this_version_has_every_field_that_is_written(tmp_path):
    wb.save(everything(), tmp_path / "work.json")
    saved = SAVED / f"workbench-{VERSION}.json"
    assert json.loads((tmp_path / "work.json").read_bytes()) == json.loads(saved.read_bytes())


def test_a_vtree_and_a_circuit_that_is_no_distribution(tmp_path):
    a, b = wb.variables(['a"b', "two\nlines\ud800"])
    wb.save(a * a + 0 * b, tmp_path / "a.json")
    assert_same_circuit(wb.load(tmp_path / "a.json"), a * a + 0 * b)
    wb.save(wb.Vtree((a, b)), tmp_path / "a.json")
    assert wb.load(tmp_path / "a.json") == wb.Vtree((a, b))


def test_a_newer_version_and_other_json_are_refused(tmp_path):
    newer = json.loads((SAVED / "circuit-1.json").read_text()) | {"version": VERSION + 1}
    for text, message in ((json.dumps(newer), "newer.*upgrade"), ("[1]", "not saved by"), ("[" * 10**5, "a.json")):
        (tmp_path / "a.json").write_text(text)
        with pytest.raises(wb.WorkbenchError, match=message):
            wb.load(tmp_path / "a.json")


def test_a_large_table_is_a_reference_that_may_move_change_or_go(tmp_path, monkeypatch):
    monkeypatch.setattr(native_data, "MOST_EMBEDDED_CELLS", 1)
    (old := tmp_path / "old").mkdir()
    (old / "rows.csv").write_text("rain,wet\n0,1\n1,1\n")
    document = everything().with_data(native_data.read_data(old / "rows.csv", {"header": True}), None, Preparation())
    wb.save(document, old / "work.json")
    assert "columns" not in json.loads((old / "work.json").read_bytes())["workbench"]["table"]
    new = old.rename(tmp_path / "new")
    assert len(read_file(new / "work.json").table.frame) == 2
    (new / "rows.csv").write_text("rain,wet\n0,1\n")
    with pytest.warns(wb.WorkbenchWarning, match="has changed"):
        read_file(new / "work.json")
    (new / "rows.csv").unlink()
    with pytest.warns(wb.WorkbenchWarning, match="without its table"):
        assert read_file(new / "work.json").draft == document.draft
    wb.save(replace(document), new / "work.json")
    assert len(read_file(new / "work.json").table.frame) == 2


@pytest.mark.parametrize("name", ["a.json", "a.jpc.gz", "a.csv", "a.dot"])
def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch, name):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    circuit = wb.example("canonical")
    (tmp_path / name).write_text("precious")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(wb.WorkbenchError, match="No space"):
        wb.save(circuit.sample(5) if "csv" in name else circuit, tmp_path / name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "precious")]
