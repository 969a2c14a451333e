"""Each notebook runs in a clean kernel, and each folded solution is marked right."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import workbench as wb
from workbench import course

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
SOLUTION = re.compile(r"<details><summary>Solution</summary>\s*```python\n(.*?)```", re.DOTALL)


def shown(notebook):
    return {kind for cell in notebook.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_lesson_runs_with_its_solutions(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    # What a git host shows.
    assert "widgets" not in notebook.metadata
    assert {"image/png"} <= shown(notebook) <= {"image/png", "text/plain", "text/html", "text/latex"}
    for link in re.findall(r"\]\((\S+\.ipynb)\)", "".join(cell.source for cell in notebook.cells)):
        assert (path.parent / link).exists()

    cells = []
    for cell in notebook.cells:
        if solution := SOLUTION.search(cell.source):
            marking = cells[-1].source.splitlines()[-1]
            cell = nbformat.v4.new_code_cell(f"{solution[1]}feedback = {marking}\nassert feedback, feedback")
        cells.append(cell)
    assert (
        sum("assert feedback" in cell.source for cell in cells)
        == sum("answer = None" in cell.source for cell in cells)
        > 0
    )
    notebook.cells = cells
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert "application/vnd.jupyter.widget-view+json" in shown(notebook)


@pytest.mark.parametrize("exercise", course._EXERCISES)
def test_a_wrong_answer_gets_a_hint_and_no_traceback(exercise):
    for answer in (None, 7777.5, "A _|_", [], wb.example("lawn")):
        assert not course.check(exercise, answer)


def glucose(*cuts):
    return wb.prepare(wb.dataset("pima")[["glucose", "class"]], [wb.Column("glucose", relabel=[(0, None)], cuts=cuts)])


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [
        ("a bound", 'P(class=">50K" | sex=Male) - P(class=">50K" | sex=Female) = 0.05'),
        ("a bound", 'P(class=">50K" | sex=Male) - P(class=">50K" | sex=Female) <= 0.05'),
        ("out of reach", "P(Rbow=1 | Rain=0) = 0.5"),
        ("zeros that are gaps", glucose(90, 140)),
        ("a vtree for corral", "(class, (((A0, A1), (B0, B1)), (P, Q)))"),
        ("exactly one", wb.compile_formula("A or B or C")),
    ],
)
def test_a_near_miss_is_not_marked_right(exercise, answer):
    assert "Not yet" in course.check(exercise, answer).text
