"""A workbench of version 1 that refers to a table's file keeps the rows that it had."""

import json

import pandas as pd
import pytest

import workbench as wb
from workbench.engine.errors import collected_warnings
from workbench.files.native.fields import Fields
from workbench.workspace.storage import tables

# Each file, and the columns that version 1 read from it.
BEFORE = {
    "zip,n\n007,1\n010,2\n": {"zip": [7, 10], "n": [1, 2]},
    'dose,options\n1.125,"1,2"\n2.250,"2,3"\n': {"dose": [1125, 2250], "options": [1.2, 2.3]},
    "a;b\n1.200;0,5\n2.400;1,5\n": {"a": [1200, 2400], "b": [0.5, 1.5]},
    "a;b\n1,200;0.5\n2,400;1.5\n": {"a": [1200, 2400], "b": [0.5, 1.5]},
    "a,b,sex\na,b,f\nc,d,m\n": {"X1": ["a", "a", "c"], "X2": ["b", "b", "d"], "X3": ["sex", "f", "m"]},
    "h\n1\n2\nSource: survey\n": {"h": ["1", "2", "Source: survey"]},
    "h,n\n(m),1\n5,2\n6,1\n": {"h": ["(m)", "5", "6"], "n": [1, 2, 1]},
    "h,n\n(m),(kg)\n5,2\n6,1\n": {"h": ["(m)", "5", "6"], "n": ["(kg)", "2", "1"]},
    "town,n\nKöln,1\nBonn,2\nTotal,3\n": {"town": ["Köln", "Bonn"], "n": [1, 2]},
}


def reopened(path):
    reference = {"path": path.name, "options": {}, "sha256": tables.fingerprint(path)}
    with collected_warnings() as notes:
        data = tables.data_of(Fields({"name": path.name, "file": reference}, "table"), path.parent)
        again = tables.data_of(Fields(json.loads(json.dumps(tables.data_json(data, path.parent))), ""), path.parent)
    assert not any("changed" in note or "without" in note for note in notes)
    pd.testing.assert_frame_equal(again.frame, data.frame)
    return data.frame.to_dict("list")


@pytest.fixture(autouse=True)
def every_table_is_large(monkeypatch):
    monkeypatch.setattr(tables, "MOST_EMBEDDED_CELLS", 1)


@pytest.mark.parametrize("content", BEFORE)
def test_the_rows_are_as_they_were_and_stay_so(tmp_path, content):
    (tmp_path / "rows.csv").write_bytes(content.encode("cp1252"))
    assert reopened(tmp_path / "rows.csv") == BEFORE[content]


@pytest.mark.parametrize("name", ["rows.parquet", "rows.xlsx"])
def test_typed_text_is_as_it_was(tmp_path, name):
    wb.save(pd.DataFrame({"code": ["0420", "420"], "ok": ["true", "false"], "who": [" a", "b"]}), tmp_path / name)
    assert reopened(tmp_path / name) == {"code": [420, 420], "ok": [1, 0], "who": ["a", "b"]}


def test_arffs_labels_are_as_they_were(tmp_path):
    head = "@relation r\n@attribute m {01,02}\n@attribute v {1.1,1.10}\n@attribute z {NA,EU}\n"
    (tmp_path / "rows.arff").write_text(head + "@data\n01,1.1,NA\n02,1.10,EU\n")
    assert reopened(tmp_path / "rows.arff") == {"m": [1, 2], "v": ["1.1", "1.10"], "z": ["NA", "EU"]}


def test_a_reference_saved_today_follows_todays_rules(tmp_path):
    (tmp_path / "rows.csv").write_text("zip,n\n007,1\n010,2\n")
    saved = tables.data_json(tables.read_data(tmp_path / "rows.csv", {}), tmp_path)
    assert "columns" not in saved
    assert tables.data_of(Fields(saved, ""), tmp_path).frame["zip"].tolist() == ["007", "010"]
