import gzip
import io

import openpyxl
import pandas as pd
import pytest

import workbench as wb
from workbench.files import source


def read(folder, content, name="rows.csv", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return wb.read_table(folder / name, **options)


CLEAN = "town,größe,owner,kids\nNew York,1.5,none,1\nKöln,2.25,,0\nNew York,,bank,1\nKöln,1200.5,none,0\n"
EXPECTED = pd.read_csv(io.StringIO(CLEAN))
QUOTED = CLEAN.replace("New York", '"New York"')
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ARFF = """% a note
@RELATION r
@attribute town {'New York',Köln}
@attribute 'größe' real
@attribute owner {none,bank}
@attribute kids {0,1}

@DATA
'New York',1.5,none,1 % first
Köln, 2.25, ?, 0
{1 ?, 2 bank, 3 1}
Köln,1200.5,none,0"""
SPELLINGS = {
    "semicolons and decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("1200", "1.200"),
    "quoted thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "excel's hint": "sep=;\r\n" + EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": QUOTED.replace(",,", ",?,").replace(",", "   "),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Survey of homes\nExported on Monday, by hand\n\n" + CLEAN,
    "padded title": "Survey,,,\n,,,\n" + CLEAN,
    "title in two cells": "Source:,a survey,,\n,,,\n" + CLEAN,
    "single spaces around gaps": QUOTED.replace(",", " "),
    "empty rows": CLEAN.replace("\nKöln", "\n,,,\n \nKöln"),
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in CLEAN.splitlines()),
    "stray spaces": QUOTED.replace(",", " , "),
    "single quotes": "".join("'" + line.replace(",", "','") + "'\n" for line in CLEAN.splitlines()),
    "marks for missing": CLEAN.replace(",,0", ",NA,0").replace(",,b", ",nan,b"),
    "floats for whole numbers": CLEAN.replace(",1\n", ",1.0\n"),
    "truth values": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",false\n"),
    "header repeated": CLEAN.replace("\nNew York,,", "\n" + CLEAN.splitlines()[0] + "\nNew York,,"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_table(tmp_path, spelling):
    pd.testing.assert_frame_equal(read(tmp_path, SPELLINGS[spelling]), EXPECTED)


def test_arff_excel_and_parquet_give_the_clean_table(tmp_path):
    EXPECTED.to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        EXPECTED.to_excel(book, index=False, startrow=2, startcol=1)
        book.sheets["Sheet1"]["A1"] = "Survey"
    (tmp_path / "a.arff").write_text(ARFF, encoding="utf-8")
    for name in ("a.parquet", "a.xlsx", "a.arff"):
        packed = gzip.compress((tmp_path / name).read_bytes())
        pd.testing.assert_frame_equal(wb.read_table(tmp_path / name), EXPECTED)
        pd.testing.assert_frame_equal(read(tmp_path, packed, f"{name}.gz"), EXPECTED)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (CLEAN.partition("\n")[2], "X1 X2 X3 X4"),
        ("5.1,3.5\n4.9,3\n", "X1 X2"),
        ("red,S\nblue,L\nred,L\nblue,S\n", "X1 X2"),
        ("red,,\nblue,L,1\nred,L,0\n", "X1 X2 X3"),
        ("colour,size\nred,S\nblue,L\n", "colour size"),
        ("smoker,age\nsmoker,30\nother,41\n", "smoker age"),
        (",a\n5,x\n3,y\n", "X1 a"),
        (",a\n0,x\n1,y\n", "a"),
        ("town\nNew York\nLos Angeles\nSan Jose\n", "town"),
    ],
)
def test_a_header_is_told_from_data(tmp_path, content, names):
    table = read(tmp_path, content)
    assert (list(table), len(table)) == (names.split(), content.count("\n") - ("X2" not in names))


@pytest.mark.parametrize(
    ("content", "option", "choice", "cell"),
    [
        ("country,2019,2020\nPeru,5,6\nChad,7,8\n", "header", True, 8),
        ("a;b\nx;1,250\ny;2,500\n", "decimal", ",", 2.5),
        ("a;b\nx;1.250\ny;2.500\n", "decimal", ",", 2500),
        ("Size,cm\nw,h\n1,2\n3,4\n5,6\n", "skip", 1, 6),
        ("home city\nNew York\nLos Angeles\n", "delimiter", ",", "Los Angeles"),
        ("Survey\nage\n" + "30\n41\n" * 6, "skip", 1, 41),
        ("Ann,,\nBob,3,x\nCy,4,y\nDi,3,x\n", "header", False, "x"),
        ("height\n1,5\n2,25\n", "decimal", ",", 2.25),
        ("a,b\nx,\u0165\n".encode("cp1250"), "encoding", "cp1250", "\u0165"),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(tmp_path, content, option, choice, cell):
    with pytest.raises(wb.WorkbenchError, match=f"rows.csv.*{option}="):
        read(tmp_path, content)
    assert read(tmp_path, content, **{option: choice}).iloc[-1, -1] == cell


def test_a_workbook_with_two_sheets_asks_which(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name, rows in {"all": 4, "some": 2}.items():
            EXPECTED[:rows].to_excel(book, sheet_name=name, index=False)
    with pytest.raises(wb.WorkbenchError, match=r"'all', 'some'.*sheet="):
        wb.read_table(tmp_path / "a.xlsx")
    assert len(wb.read_table(tmp_path / "a.xlsx", sheet="some")) == 2


def test_counts_text_and_missing_on_request(tmp_path, data):
    content = "code,n\n007,2\nNA,1\n9,0\n"
    assert read(tmp_path, content, counts="n", text=["code"], missing=[])["code"].tolist() == ["007", "007", "NA"]
    with pytest.raises(wb.WorkbenchError, match=r"Row 1 has 1\.5.*weights="):
        read(tmp_path, "a,n\nx,1.5\n", counts="n")
    weighted = wb.read_table(data / "circuits/scala-learnpsdd/loop.data")
    assert (list(weighted), len(weighted), weighted.value_counts()[1, 0, 1, 0]) == (["X1", "X2", "X3", "X4"], 19, 3)


def test_spellings_of_one_label_are_matched_or_reported(tmp_path):
    with pytest.warns(wb.WorkbenchWarning, match="'Red', 'red'"):
        read(tmp_path, "colour,n\nRed,1\nred,2\n")
    with pytest.warns(wb.WorkbenchWarning, match="line 13: column 'n' is read as labels, because 'x'"):
        read(tmp_path, "a,n\n" + "".join(f"1,{number}\n" for number in [*range(11), "x"]))
    lawn = wb.example("lawn")
    assert (
        lawn.log_prob(read(tmp_path, "wet,rain\nYes,false\nno,TRUE\n")).tolist()
        == lawn.log_prob([[0, 1], [1, 0]]).tolist()
    )


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.xlsx", "a.parquet"])
def test_tables_are_written_inert_and_read_back_whole(tmp_path, name):
    words = ["=1+1", "-x", "@a", "+b", "'=c", "a;=d", 'e"f', "größe", "two\nlines"]
    table = pd.DataFrame({"=name": words, "n": [-1.5, None, *range(7)]})
    wb.save(table, tmp_path / name)
    pd.testing.assert_frame_equal(wb.read_table(tmp_path / name), table)
    if name == "a.csv":
        cells = pd.read_csv(tmp_path / name, header=None)[0]
        assert not cells.str.match("[=+@-]").any()
    if name == "a.xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / name).active["A"]} == {"s"}


def test_the_benchmarks_are_read_as_pandas_reads_them(data):
    for path in [*(data / "uci").glob("*.csv"), data / "fairness/adult.test.csv.gz"]:
        expected = pd.read_csv(path, keep_default_na=False, na_values=[""], float_precision="round_trip")
        pd.testing.assert_frame_equal(wb.read_table(path), expected, check_dtype=False)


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
        (b"a\n\x80\x04", ", line 2: this is not text"),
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


def test_a_row_of_totals_is_left_out_with_a_warning(tmp_path):
    with pytest.warns(wb.WorkbenchWarning, match="line 4: this row of totals"):
        assert read(tmp_path, "item,n\na,1\nb,2\nTotal,3\n")["n"].tolist() == [1, 2]


def test_a_sparse_first_row_is_not_taken_for_a_title(tmp_path):
    assert read(tmp_path, "Ann,,\nBob,3,x\nCy,4,y\nDi,3,x\n", header=False)["X1"][0] == "Ann"
    assert list(read(tmp_path, "name,\nBob,3\nCy,4\nDi,3\n", header=True)) == ["name", "X2"]


@pytest.mark.parametrize("index", [True, False])
def test_the_numbers_that_pandas_writes_are_no_data(tmp_path, index):
    table = pd.DataFrame([[0, 1, 0.5], [1, 1, 0.25], [0, 0, 0.5], [1, 0, 1.5]])
    assert read(tmp_path, table.to_csv(index=index)).to_numpy().tolist() == table.to_numpy().tolist()


def test_a_short_row_between_spaces_is_refused(tmp_path):
    with pytest.raises(wb.WorkbenchError, match="line 3: this row has 2 cells"):
        read(tmp_path, "a b c\n1 0 1\n0 1\n1 1 0\n0 0 1\n")


def test_arffs_declared_labels_are_kept(tmp_path):
    text = "@relation r\n@attribute v {1.1,1.10}\n@attribute zone {NA,EU}\n@data\n1.1,NA\n1.10,?\n"
    assert read(tmp_path, text, "a.arff").fillna("gap").to_numpy().tolist() == [["1.1", "NA"], ["1.10", "gap"]]


def test_a_title_as_wide_as_the_table_is_not_taken_for_its_header(tmp_path):
    text = "My pets\nkind colour\n" + "cat red\ndog blue\n" * 20
    with pytest.raises(wb.WorkbenchError, match=r"line 2.*skip="):
        read(tmp_path, text, delimiter=" ")
    assert list(read(tmp_path, text, delimiter=" ", skip=1)) == ["kind", "colour"]


def test_north_america_is_not_lost_in_silence(tmp_path):
    text = "zip,region\n02139,NA\n94110,EU\n"
    with pytest.warns(UserWarning, match="NA in column 'region'"):
        read(tmp_path, text)
    kept = read(tmp_path, text, missing=[], text=["zip"])
    assert kept.to_dict("list") == {"zip": ["02139", "94110"], "region": ["NA", "EU"]}
