"""Files whose cells have types: xlsx, Parquet and ARFF."""

import contextlib
import io
import random
import re
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import arff

import workbench as wb

AWKWARD = [
    *("0420", "420", "3.1", "3.10", "1.0", "1", "0", "1e5", "1,250", "1.200 €", "inf", "true", "FALSE", "2020-01-01"),
    *("NA", "nan", "N/A", "#N/A", "None", "null", "?", "-", ".", "Total", "x", " x", "x ", " ", "a b", "a\tb", "a\nb"),
    *("=1+1", "'=1", "@a", "%", "a,b", "a;b", "{2}", "it's", '"', "\\", "größe", "e\u0301", "\xa0", "中"),
]
CELLS = {
    "str": st.sampled_from(AWKWARD) | st.none(),
    "int64": st.integers(-(10**14), 10**14),
    "float64": st.floats(-1e9, 1e9).filter(lambda number: number % 1) | st.sampled_from([1.125, 0.1 + 0.2, None]),
}


@st.composite
def tables(draw):
    height, columns = draw(st.integers(1, 6)), {}
    for name in draw(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4, unique=True)):
        kind = draw(st.sampled_from(sorted(CELLS)))
        cells = st.lists(CELLS[kind], min_size=height, max_size=height).filter(lambda found: set(found) != {None})
        columns[name] = pd.Series(draw(cells), dtype=object if kind == "str" else kind).infer_objects()
    return pd.DataFrame(columns)


def as_arff(table):
    def spelt(cell):
        if isinstance(cell, str):
            return "'" + re.sub(r"['\\]", r"\\\g<0>", cell).replace("\n", r"\n") + "'"
        return "?" if pd.isna(cell) else repr(cell)

    lines = ["@relation r"]
    for at, (name, cells) in enumerate(table.items()):
        nominal = "{" + ", ".join(map(spelt, AWKWARD)) + "}"
        lines.append(f"@attribute {spelt(name)} {'real' if cells.dtype.kind != 'O' else ('string', nominal)[at % 2]}")
    rows = table.astype(object).to_numpy().tolist()
    return "\n".join([*lines, "@data", *((",", " ", " , ")[at % 3].join(map(spelt, r)) for at, r in enumerate(rows))])


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.arff"])
@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(table=tables())
def test_a_typed_table_survives_unchanged(tmp_path_factory, name, table):
    path = tmp_path_factory.getbasetemp() / name
    if name == "a.arff":
        path.write_text(as_arff(table), encoding="utf-8")
    else:
        wb.save(table, path)
    with warnings.catch_warnings(action="error"):
        pd.testing.assert_frame_equal(wb.read_table(path), table, check_exact=True)


@pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(table=tables())
def test_plain_text_survives_when_its_types_are_given(tmp_path_factory, name, table):
    """Apart from stray spaces and the two spellings of an accent, which reading tidies."""
    untidy = dict.fromkeys([" x", "x ", " ", "\xa0", "e\u0301"], "x")
    table = table.set_axis(list("abcd")[: table.shape[1]], axis=1).replace(untidy).assign(n=7)
    wb.save(table, path := tmp_path_factory.getbasetemp() / name)
    found = wb.read_table(path, header=True, missing=[], text=[n for n in table if table[n].dtype.kind == "O"])
    pd.testing.assert_frame_equal(found, table, check_exact=True)


def workbook(folder, rows, *merged, hidden=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for name in hidden:
        page = book.create_sheet(name, 0)
        page.sheet_state, page["A1"], page["A2"] = "hidden", "key", 5
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


def rewritten(path, change):
    """With the XML of its parts changed."""
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()))
    return path


def columns(path, **options):
    return wb.read_table(path, **options).astype(object).replace({np.nan: None}).to_dict("list")


@pytest.mark.filterwarnings("ignore:.*kept as a label")
@pytest.mark.parametrize(("name", "write"), [("a.xlsx", "to_excel"), ("a.parquet", "to_parquet")])
def test_types_from_another_program_are_kept(tmp_path, name, write):
    table = {"dose": [1.125, 2.25, 3.375], "options": ["1,2", "2,3", "1,3"], "zip": ["0420", "420", "NA"]}
    table["version"] = ["3.1", "3.10", "3.2"]
    getattr(pd.DataFrame(table), write)(tmp_path / name, index=False)
    assert columns(tmp_path / name) == table
    assert columns(tmp_path / name, missing=["NA"])["zip"] == ["0420", "420", None]
    with_commas = columns(tmp_path / name, decimal=",")
    assert (with_commas["dose"], with_commas["options"]) == (table["dose"], [1.2, 2.3, 1.3])


def test_a_sheet_typed_by_hand(tmp_path):
    rows = [["age", "job", "fit"], [30, "cook ", True], ["n/a", "?", False], ["41", "#REF!", None], [1.5, "cook", True]]
    with pytest.warns(wb.WorkbenchWarning, match=r"'\?' is kept as a label.*missing="):
        found = columns(workbook(tmp_path, rows))
    assert found == {"age": [30, None, 41, 1.5], "job": ["cook", "?", None, "cook"], "fit": [1, 0, None, 1]}


def test_decimal_settles_doubtful_amounts(tmp_path):
    path = workbook(tmp_path, [["id", "pay"], [1, "2.641 €"], [2, None], [3, "1.200 €"]])
    assert columns(path)["pay"] == ["2.641 €", None, "1.200 €"]
    assert columns(path, decimal=",")["pay"] == [2641, None, 1200]


def test_merged_cells_share_their_value_but_headings_do_not_spread(tmp_path):
    rows = [["Results"], ["form", "Marks"], [None, "art", "law"], ["a", 1, 2], [None, 3], ["b", 5, 6], [None, None, 7]]
    path = workbook(tmp_path, rows, "A1:C1", "A2:A3", "B2:C2", "A4:A5", "B5:C5", "A6:A7")
    expected = {"form": ["a", "a", "b", "b"], "art": [1, 3, 5, None], "law": [2, 3, 6, 7]}
    assert columns(path) == columns(path, skip=2) == expected


def test_cells_merged_only_for_their_looks_add_no_rows_or_columns(tmp_path):
    rows = [["name", None, "n"], ["a", None, 1], [], ["b", None, 2], []]
    path = workbook(tmp_path, rows, "A1:B1", "A2:B3", "C2:C3", "A4:B5", "C4:C5")
    assert columns(path) == {"name": ["a", "b"], "n": [1, 2]}


def test_a_formula_needs_its_stored_value(tmp_path):
    def stored(replacement):
        path = workbook(tmp_path, [["a", "b"], [1, 7], [2, "=A3*2"]])
        return rewritten(path, lambda xml: re.sub(r"><f>A3\*2</f><v ?(/>|></v>)", replacement, xml))

    with pytest.raises(wb.WorkbenchError, match="formula in cell B3 has no stored value"):
        columns(stored("><f>A3*2</f><v/>"))
    assert columns(stored("><f>A3*2</f><v>4</v>"))["b"] == [7, 4]
    assert columns(stored(' t="str"><f>""</f><v></v>'))["b"] == [7, None]
    with pytest.warns(wb.WorkbenchWarning, match="never have been calculated"):
        columns(stored("><f>A3*2</f><v>0</v>"))
    assert columns(workbook(tmp_path, [["=TODAY()"], ["a"], [1]]), skip=1) == {"a": [1]}


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    path = workbook(tmp_path, [["a"], [1]], hidden=["lookup"])
    with pytest.warns(wb.WorkbenchWarning, match="'lookup' .hidden., 'Sheet'"):
        assert columns(path) == {"a": [1]}
    assert columns(path, sheet="lookup") == {"key": [5]}
    with pytest.raises(wb.WorkbenchError, match=r"'lookup' \(hidden\).*sheet="):
        columns(workbook(tmp_path, [], hidden=["lookup"]))


def test_bins_and_mixed_labels_are_saved_as_parquet(tmp_path):
    bins = pd.cut(pd.Series([5, 15, None]), [0, 2, 10, 20])
    wb.save(
        pd.DataFrame({"age": bins, "span": bins.astype("interval"), "doors": [2, "more", None]}), tmp_path / "a.parquet"
    )
    names = ["(2, 10]", "(10, 20]", None]
    found, age = columns(tmp_path / "a.parquet"), wb.read_table(tmp_path / "a.parquet")["age"]
    assert (found["age"], found["doors"]) == (names, ["2", "more", None])
    assert found["span"] == [*map(str, bins.astype("interval")[:2]), None]
    assert (list(age.cat.categories), age.cat.ordered) == (["(0, 2]", *names[:2]], True)


def weka(folder, kinds, rows):
    heads = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    (folder / "a.arff").write_text(f"@relation r\n{heads}@data\n{rows}\n", encoding="utf-8")
    return folder / "a.arff"


@pytest.mark.parametrize(
    ("a", "b", "rows", "expected"),
    [
        ("{'?',x}", "real", "'?',1\n?,?\nx,2", [["?", 1], [None, None], ["x", 2]]),
        ("{-,1,2}", "{+,-}", "-,+\n1,-", [["-", "+"], ["1", "-"]]),
        ("{x y z}", "{0 1}", "y 1\nz\t0\n{1 1}\n{0 z 1 1}\n{}", [["y", 1], ["z", 0], ["x", 1], ["z", 1], ["x", 0]]),
        ("{x,y}", "real", "x,1,{2}\ny 2 {1} % one\n{0 y}, {2}\nx,9,{0}", [["x", 1]] * 2 + [["y", 2]] + [["y", 0]] * 2),
        ("{New York, Rome}", "real", "New York, 1\n{1 2}\n{0 New York, 1 3}", [["New York", n] for n in (1, 2, 3)]),
        ("string", "{01,02}", "007,01\n'5% {1}',02 % it's\nNA,?", [["007", "01"], ["5% {1}", "02"], ["NA", None]]),
        ("{TRUE,FALSE}", "{it's,b}", "TRUE,it's % a\nFALSE,", [[1, "it's"], [0, None]]),
    ],
)
def test_arff_is_read_as_weka_reads_it(tmp_path, a, b, rows, expected):
    found = columns(weka(tmp_path, {"a": a, "b": b}, rows))
    assert list(map(list, zip(*found.values(), strict=True))) == expected


def test_arff_agrees_with_scipy(tmp_path):
    path = weka(tmp_path, {"a": "{x,'y z',-}", "b": "numeric"}, "'y z',1.125\n-,?\nx,-2e3")
    expected, found = arff.loadarff(path)[0], wb.read_table(path)
    assert found["a"].tolist() == [label.decode() for label in expected["a"]]
    np.testing.assert_array_equal(found["b"], expected["b"])


def test_an_undeclared_label_is_reported(tmp_path):
    with pytest.warns(wb.WorkbenchWarning, match="line 5: 'z' is not among the labels"):
        assert columns(weka(tmp_path, {"a": "{x,y}"}, "x\nz")) == {"a": ["x", "z"]}


def test_a_stored_number_is_never_read_as_thousands(tmp_path):
    assert columns(workbook(tmp_path, [["dose"], [1.125], [2.375], ["2,5"]]))["dose"] == ["1.125", "2.375", "2,5"]


def test_fractional_weights_get_a_column_of_their_own(tmp_path):
    with pytest.warns(wb.WorkbenchWarning, match="weights='row weight'"):
        assert columns(weka(tmp_path, {"weight": "real"}, "70,{0.5}\n80")) == {
            "weight": [70, 80],
            "row weight": [0.5, 1],
        }


@pytest.mark.parametrize("row", ["x", "x,1,2", "'x,1", "x,1,{-1}", "x,1,{a}", "{x}", "{0}", "{2 x}"])
def test_a_faulty_arff_row_is_located(tmp_path, row):
    with pytest.raises(wb.WorkbenchError, match="line 5"):
        wb.read_table(weka(tmp_path, {"a": "{x,New York}", "b": "real"}, row))


def damaged(text, chance, pieces):
    parts = re.findall(r"\w+|.", text, re.DOTALL)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(parts))
        parts[at : at + chance.randint(0, 1)] = [chance.choice(chance.choice([pieces, parts]))]
    return "".join(parts)


@pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
@pytest.mark.parametrize("kind", ["arff", "xlsx"])
def test_damage_raises_only_the_workbenchs_error(tmp_path, kind):
    chance = random.Random(0)
    pieces = ["", "0", "9" * 400, "1e99", "-1", "XFD1048576", "A1", "nan", *"{}'\"%,?\\ \n"]

    def sheet(xml):
        head, found, cells = xml.partition("<sheetData>")
        return head + found + re.sub(r'(?<=")[\w:]+(?=")|(?<=>)\w+', value, cells)

    def value(match):
        return damaged(match[0], chance, pieces) if chance.random() < 0.03 else match[0]

    for _ in range(400 if kind == "arff" else 80):
        if kind == "arff":
            path = weka(
                tmp_path, {"a": "{x 'y z'}", "b": "real", "c": "string"}, "x,1,'?',{2}\n{1 2, 2 c} {0.5}\n? 3 d"
            )
            path.write_text(damaged(path.read_text(encoding="utf-8"), chance, pieces), encoding="utf-8")
        else:
            path = rewritten(workbook(tmp_path, [["a", "b"], ["x", 1.5], [None, True], [2]], "A2:A3", "A4:B4"), sheet)
        with contextlib.suppress(wb.WorkbenchError):
            assert not wb.read_table(path).empty
