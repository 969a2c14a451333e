import gzip

import pandas as pd
import pytest

import workbench as wb
from workbench.files import source


def read(folder, content):
    (folder / "rows.csv").write_bytes(content)
    return wb.read_table(folder / "rows.csv")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_header_labels_and_missing_cells(tmp_path, pack):
    table = read(tmp_path, pack('\ufeffrisk, größe\r\nnone,1\r\n\r\n"a,b",?\r\nNone,2\r\n,NA'.encode()))
    expected = pd.DataFrame({"risk": ["none", "a,b", "None", None], "größe": [1, None, 2, None]})
    pd.testing.assert_frame_equal(table.fillna(-1), expected.fillna(-1))


def test_a_first_row_of_bits_is_data(tmp_path):
    assert read(tmp_path, b"0,1\n1,1\n").to_dict("list") == {"X1": [0, 1], "X2": [1, 1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", ": it is empty"),
        (b"a,b\n", ", line 1: .*no rows"),
        (b"a,b\n1,2\n3", ", line 3: this row has 1 cells"),
        (b"a,b\n1,2,3\n", ", line 2: this row has 3 cells"),
        (b"a,a\n1,2", ", line 1: more than one column is called a"),
        (b'a,b\n1,"2', ", line 2: .*quotes"),
        (b"a\n\x80\x04", ", line 2: this is not UTF-8"),
        (gzip.compress(b"a\n1\n" * 50, mtime=0)[:-9], ": its gzip data is damaged"),
    ],
)
def test_damage_is_located(tmp_path, content, message):
    with pytest.raises(wb.WorkbenchError, match=f"rows.csv{message}"):
        read(tmp_path, content)


def test_the_limit_applies_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 1000)
    assert len(read(tmp_path, gzip.compress(b"1\n" * 500))) == 500
    with pytest.raises(wb.LimitError, match="limit"):
        read(tmp_path, gzip.compress(b"1\n" * 501))


def test_wrong_paths_are_explained(tmp_path):
    read(tmp_path, b"1")
    for path, message in {"row.csv": "Did you mean 'rows.csv'", "": "folder", "rows.csv": "read_table"}.items():
        with pytest.raises(wb.WorkbenchError, match=message):
            wb.load(tmp_path / path)


def test_berkeley_matches_the_published_counts(data):
    published = pd.read_csv(data / "fairness/ucb_admissions.csv", index_col=["dept", "gender", "admit"])
    table = wb.dataset("berkeley")
    assert table.shape == (4526, 3)
    assert table.value_counts().to_dict() == published["count"].to_dict()
