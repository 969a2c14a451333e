"""The manual's rules for text tables: headers, notes, numbers, codes and encodings."""

import itertools
import random

import pandas as pd
import pytest

import workbench as wb
from workbench.engine.errors import Remedy, collected_warnings


def read(folder, content, **options):
    """The columns, and the warnings as one text. Each must lead to the dialog's options."""
    (folder / "rows.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    with collected_warnings() as notes:
        table = wb.read_table(folder / "rows.csv", **options)
    assert all(note.remedy is Remedy.TABLE_OPTIONS for note in notes)
    return table.to_dict("list"), " ".join(notes)


def test_a_list_of_options_does_not_multiply_the_dose(tmp_path):
    content = 'dose,options\n1.125,"1,2"\n2.250,"2,3"\n'
    assert read(tmp_path, content)[0]["dose"] == [1.125, 2.25]
    pd.DataFrame({"dose": [1.125, 2.25], "options": ["1,2", "2,3"]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert wb.read_table(tmp_path / "a.xlsx")["dose"].tolist() == [1.125, 2.25]


@pytest.mark.parametrize(("delimiter", "word"), list(itertools.product(",;\t", ["1.125", "1,125", "1,5", "2.5"])))
def test_no_neighbour_changes_a_columns_value(tmp_path, delimiter, word):
    values = set()
    for other in ("1,2", "1.2", "1.200,5", "1,200.5", "7", "x"):
        try:
            values.add(read(tmp_path, f'a{delimiter}b\n"{word}"{delimiter}"{other}"\n', header=True)[0]["a"][0])
        except wb.WorkbenchError as error:
            values.add(None if "decimal=" in str(error) else str(error))
    assert len(values - {None}) == 1


def test_a_doubtful_number_among_its_like_is_read_with_a_warning(tmp_path):
    columns, said = read(tmp_path, "a;b\n1,250;0,5\n2,750;1,5\n")
    assert columns["a"] == [1.25, 2.75]
    assert "decimal=" in said


@pytest.mark.parametrize("codes", [["02139", "94110"], ["0420", "420"], ["00", "01"], [f"{n:03}" for n in range(50)]])
def test_codes_keep_their_zeros(tmp_path, codes):
    assert read(tmp_path, "\n".join(["code", *codes])) == ({"code": codes}, "")


def test_padded_amounts_are_numbers_with_a_warning(tmp_path):
    amounts = [0] * 5 + list(range(0, 900, 30))
    columns, said = read(tmp_path, "debt\n" + "".join(f"{amount:05}\n" for amount in amounts))
    assert columns["debt"] == amounts
    assert "text=" in said


@pytest.mark.parametrize("words", [("250.0", "250.00"), ("3.1", "3.10"), ("1e3", "1000"), ("1", "1.0", "x", "y")])
def test_spellings_are_never_merged_in_silence(tmp_path, words):
    content = "\n".join(["v", *words])
    assert f"line 3: {words[0]!r} and {words[1]!r}" in read(tmp_path, content, header=True)[1]
    assert read(tmp_path, content, header=True, text=["v"]) == ({"v": list(words)}, "")


@pytest.mark.parametrize("copies", [1, 20])
def test_names_that_are_also_labels_stay_names(tmp_path, copies):
    columns, said = read(tmp_path, "smoker,married,sex\n" + "smoker,married,f\nnon-smoker,single,m\n" * copies)
    assert (list(columns), columns["sex"]) == (["smoker", "married", "sex"], ["f", "m"] * copies)
    assert "header=False" in said


def test_a_first_row_with_an_identifier_is_data(tmp_path):
    columns, said = read(tmp_path, "ant,1,no\nbee,1,yes\ncat,0,no\ndog,0,no\n")
    assert (columns["X1"], said) == (["ant", "bee", "cat", "dog"], "")


@pytest.mark.parametrize(
    "content",
    ['"a" "b"\n"1" "x" 0\n"2" "y z" 1\n', "a\tb\n1\tx\t0\n2\ty z\t1\n", '"a","b"\n"1","x",0\n"2","y z",1\n'],
)
def test_rs_row_numbers_have_no_name(tmp_path, content):
    assert read(tmp_path, content) == ({"a": ["x", "y z"], "b": [0, 1]}, "")


def test_rs_other_shapes(tmp_path):
    assert read(tmp_path, '"a" "b"\n"1" "x" 0\n')[0] == {"a": ["x"], "b": [0]}
    assert read(tmp_path, '"a"\n"1" 5\n"2" 6\n')[0] == {"a": [5, 6]}
    assert read(tmp_path, '"a" "b"\n"Fiat" 3 4\n"Saab" 5 6\n')[0] == {"X1": ["Fiat", "Saab"], "a": [3, 5], "b": [4, 6]}


ROWS, PEOPLE = "170,70,f\n180,81,m\n165,55,f\n", {"h": [170, 180, 165], "w": [70, 81, 55], "sex": ["f", "m", "f"]}


@pytest.mark.parametrize("units", ["cm,kg,", "cm,,", "(cm),(kg),(f/m)", "[cm],-,", "-,-,"])
def test_a_row_of_units_is_left_out_with_a_warning(tmp_path, units):
    columns, said = read(tmp_path, f"h,w,sex\n{units}\n{ROWS}")
    assert columns == PEOPLE
    assert "line 2: this row of units" in said
    assert len(read(tmp_path, f"h,w,sex\n{units}\n{ROWS}", header=True)[0]["h"]) == 4


def test_a_word_that_may_be_a_unit_or_a_value_is_pointed_out(tmp_path):
    assert "line 2: column 'h' is read as labels" in read(tmp_path, "who,h\nname,cm\nAnn,170\nBob,180\n")[1]
    with pytest.raises(wb.WorkbenchError, match=r"line 2: .*units"):
        read(tmp_path, f"h,w,sex\ncm,kg,code\n{ROWS}")


@pytest.mark.parametrize(
    "notes",
    ["Source: survey", "Source: survey,,", "\nSource: a, b", "Source:,survey,", "Made by hand,,", "* rounded\nNote: x"],
)
def test_notes_under_the_table_are_left_out_with_a_warning(tmp_path, notes):
    columns, said = read(tmp_path, f"h,w,sex\n{ROWS}{notes}\n")
    assert columns == PEOPLE
    assert "note is left out" in said


@pytest.mark.parametrize("last", ["Cy Young,,", "Re: x,3,", "#2,,m"])
def test_a_last_row_with_gaps_is_no_note(tmp_path, last):
    columns, said = read(tmp_path, f"who,n,sex\nAnn,1,f\nBob,2,m\n{last}\n")
    assert (len(columns["who"]), said) == (3, "")


@pytest.mark.parametrize(
    ("word", "page"), [("Köln", "cp1252"), ("Москва", "cp1251"), ("Łódź", "cp1250"), ("北京", "gbk")]
)
def test_a_code_page_is_never_read_in_silence(tmp_path, word, page):
    content = f"town,n\n{word},1\n".encode(page)
    columns, said = read(tmp_path, content)
    assert columns["town"] == [word.encode(page).decode("cp1252")]
    assert "cp1252" in said
    assert "encoding=" in said
    assert read(tmp_path, content, encoding=page) == ({"town": [word], "n": [1]}, "")
    network = f"network n {{}}\nvariable town {{ type discrete [ 2 ] {{ {word}, other }}; }}\n"
    (tmp_path / "a.bif").write_bytes(f"{network}probability ( town ) {{ table 0.25, 0.75; }}\n".encode(page))
    with pytest.warns(wb.WorkbenchWarning, match="cp1252.*encoding="):
        wb.load(tmp_path / "a.bif")
    assert wb.load(tmp_path / "a.bif", encoding=page).prob({"town": word}) == pytest.approx(0.25)


def test_odd_little_tables_raise_only_our_error(tmp_path):
    chance = random.Random(0)
    words = ["", "", "a", "b c", "0", "1", "01", "1.0", "1,250", '"x"', "-", "?", "(m)", "Total", "Note: x", "NA", " "]
    outcomes = set()
    for _ in range(600):
        width, mark = chance.randint(1, 4), chance.choice(",;\t ")
        rows = [chance.choices(words, k=width + (chance.random() < 0.1)) for _ in range(chance.randint(1, 6))]
        (tmp_path / "a.csv").write_text("\n".join(map(mark.join, rows)))
        try:
            with collected_warnings():
                outcomes.add(wb.read_table(tmp_path / "a.csv", header=chance.choice([None, None, True, False])).empty)
        except wb.WorkbenchError:
            outcomes.add("refused")
    assert outcomes == {False, "refused"}


@pytest.mark.parametrize("rows", ['"x" ,1\n"y,2\nz,3\n', 'x,1\n"\n', "x,1\n" + "y" * 200_000 + ",2\n"], ids=range(3))
def test_a_cell_without_an_end_is_located(tmp_path, rows):
    with pytest.raises(wb.WorkbenchError, match="line 3: a cell never ends"):
        read(tmp_path, f"a,b\n{rows}", delimiter=",")
