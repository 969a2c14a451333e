"""What a page to hand out holds, and the site made of such pages."""

import json

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import workbench as wb
from workbench.cli import main
from workbench.course import NumberExercise
from workbench.engine.errors import LimitError
from workbench.panels.handout.prose import prose_html
from workbench.panels.handout.recording import recorded_sets

LAWN = wb.example("lawn")


def saved(bench, folder):
    wb.save(bench, folder / "page.html")
    return (folder / "page.html").read_text(encoding="utf-8")


def recording_of(page):
    return json.loads(BeautifulSoup(page, "html.parser").select_one(".wb-handout script").string)


def test_berkeley_is_small_and_its_workbench_is_left_alone(tmp_path):
    bench = wb.Workbench()
    before = bench._document
    page = saved(bench, tmp_path)
    assert len(page.encode()) < 2e6
    assert set(recording_of(page)["sets"]) == {"00", "01", "10", "11"}
    assert bench._document is before


def test_it_holds_nothing_of_the_rows_but_their_fit(tmp_path):
    table = LAWN.sample(40).assign(who=[f"person {number}" for number in range(40)])
    page = saved(wb.Workbench(LAWN, table), tmp_path)
    assert "person" not in json.dumps(recording_of(page))
    assert page == saved(wb.Workbench(LAWN, table[::-1].drop(columns="who")), tmp_path)


@pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
def test_each_run_ends_as_fit_does_even_where_a_rule_changes_the_structure(tmp_path):
    table, texts = LAWN.sample(200), ["always rain -> wet", "P(rain=1) = 0.5"]
    recording = recording_of(saved(wb.Workbench(LAWN, table, suggestions=texts), tmp_path))
    for key, take in recording["sets"].items():
        run = wb.fit(LAWN, table, constraints=[text for text, on in zip(texts, key, strict=True) if on == "1"])
        assert recording["values"][take["run"][-1][1]["weights"]] == pytest.approx(run.circuit.weights.tolist())


def test_an_exercise_keeps_its_task_and_not_its_solution(tmp_path):
    exercise = NumberExercise("Is <b> `P(wet=1)`?", 0.123456, circuit="lawn")
    page = saved(wb.Workbench(exercise=exercise), tmp_path)
    assert "Is <b> P(wet=1)?" in BeautifulSoup(page, "html.parser").select_one(".wb-prose").text
    assert "0.123456" not in page


def test_which_sets_are_recorded():
    assert len(set(recorded_sets([False] * 4))) == 16
    sets = recorded_sets([True, True, False, False, False])
    assert sorted(map(sum, sets)) == [0, 1, 1, 1, 1, 1, 2, 5]


def test_what_is_too_large_or_unfinished_is_refused_and_the_older_file_stays(tmp_path):
    page = saved(wb.Workbench(LAWN), tmp_path)
    wide = wb.full_table(pd.DataFrame({f"X{number}": [0, 1] for number in range(11)}))
    with pytest.raises(LimitError, match="edges, and a page holds at most 10,000"):
        saved(wb.Workbench(wide), tmp_path)
    with pytest.raises(LimitError, match="at most 12 constraints"):
        saved(wb.Workbench(LAWN, suggestions=[f"P(wet=1) = 0.{number}" for number in range(10, 23)]), tmp_path)
    with pytest.raises(wb.WorkbenchError, match="unfinished"):
        saved(wb.Workbench(drawing=""), tmp_path)
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == page


def test_the_text_is_saved_undone_and_copied_as_python(tmp_path):
    bench = wb.Workbench(LAWN, text="First")
    bench.text = "# Rain\n\nIt's “wet”."
    wb.save(bench, tmp_path / "bench.json")
    exec(bench._all["toolbar"].script(), copied := {})
    assert wb.load(tmp_path / "bench.json").text == copied["bench"].text == "# Rain\n\nIt's “wet”."
    bench.undo()
    assert bench.text == "First"
    bench._all["toolbar"].example("rainbow")
    assert "the text for the handout" in bench._workspace.notice
    with pytest.raises(wb.WorkbenchError, match="string of Markdown"):
        bench.text = 3


@pytest.mark.parametrize(
    ("markdown", "tags", "text"),
    [
        ("$a < b$", {"span", "math", "mrow", "mi", "mo"}, "a<b"),
        (r"$\text{<b>}$", {"span", "math", "mrow", "mtext"}, "<b>"),
        ("$5 or $6 <b>x</b>", set(), "$5 or $6 <b>x</b>"),
        ("$x^$", {"span", "code"}, "x^"),
    ],
)
def test_mathematics_is_set_and_markup_stays_text(markdown, tags, text):
    paragraph = BeautifulSoup(prose_html(markdown), "html.parser").p
    assert ({tag.name for tag in paragraph.find_all()}, paragraph.text) == (tags, text)


@pytest.mark.parametrize("around", [r"$$\begin{aligned}%s\end{aligned}$$", "\\begin{align}\n%s\n\\end{align}"])
def test_mathematics_of_several_lines_is_a_table(around):
    page = BeautifulSoup(prose_html(around % r"a &= b \\ c &< d"), "html.parser")
    assert [row.text for row in page.select("mtr")] == ["a=b", "c<d"]


def test_a_notebook_may_have_spaces_inside_its_dollar_signs():
    page = BeautifulSoup(prose_html("$ x^2 $ costs $5 or $6", markup=True), "html.parser")
    assert [math.text for math in page.select("math")] == ["x2"]


def test_one_command_builds_a_site(tmp_path, monkeypatch):
    for variable in ("JUPYTER_PATH", "JUPYTER_CONFIG_PATH"):
        monkeypatch.setenv(variable, "")
    cells = [
        new_markdown_cell("# Rain\n\n$x^2$, [again](0%20a.ipynb) and [the manual](../docs/api.md)"),
        new_code_cell("import workbench as wb\nwb.Workbench(wb.example('lawn'))"),
        new_code_cell("print(6 * 7)", metadata={"tags": ["try"]}),
        new_code_cell("secret = 1", metadata={"tags": ["solution"]}),
        new_markdown_cell("<details><summary>Solution</summary>\n\n`answer = 2`\n\n</details>"),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "0 a.ipynb")
    main(["site", str(tmp_path), "--out", str(tmp_path / "site")])
    index, page = (
        BeautifulSoup((tmp_path / "site" / n).read_bytes(), "html.parser") for n in ("index.html", "0 a.html")
    )
    assert [(link["href"], link.text) for link in index.select("a")] == [("0%20a.html", "Rain")]
    assert [link["href"] for link in page.select("[href], [src]")] == ["index.html", "0%20a.html"]
    assert page.select("math msup")
    assert recording_of(str(page))["panels"][0]["name"] == "circuit"
    assert [fold.text.split() for fold in page.select("details")] == [
        ["Result", "42"],
        ["Solution", "answer", "=", "2"],
    ]
    assert "secret" not in page.text


@pytest.mark.parametrize(
    ("name", "message"), [("", "no notebook"), ("a.ipynb", "Cannot read"), ("b.csv", "not a note")]
)
def test_the_command_refuses_what_is_no_notebook(tmp_path, monkeypatch, name, message):
    for variable in ("JUPYTER_PATH", "JUPYTER_CONFIG_PATH"):
        monkeypatch.setenv(variable, "")
    (tmp_path / "b.csv").write_text("a,b\n")
    with pytest.raises(SystemExit, match=message):
        main(["site", str(tmp_path / name), "--out", str(tmp_path / "site")])


def test_a_collapsed_drawing_is_also_recorded_opened(tmp_path):
    circuit = wb.factorised(wb.Vtree.balanced([f"X{number}" for number in range(16)]))
    recording = recording_of(saved(wb.Workbench(circuit), tmp_path))
    first, opened = (recording["values"][recording["opening"][key]] for key in ("circuit_svg", "opened:circuit_svg"))
    assert "collapsed" in first
    assert "collapsed" not in opened
