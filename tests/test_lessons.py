"""Each lesson runs in a clean kernel, with the code behind its folds, and each solution is marked right."""

import itertools
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert.filters import markdown2html

from workbench import course

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
FOLD = re.compile(r"<details><summary>(Hint|Answer|Solution)</summary>\n\n(.+)\n\n</details>", re.DOTALL)
CODE = re.compile(r"```python\n(.*?)```", re.DOTALL)

every_lesson = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def shown(notebook):
    return {kind for cell in notebook.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())}


def unfolded(cells):
    """The cells, with a fold's code as a cell. A solution is then marked by the last line of its exercise's cell."""
    marking = None
    for cell in cells:
        if "answer = None" in cell.source:
            assert marking is None, f"No solution follows {marking}"
            marking = cell.source.splitlines()[-1]
        elif fold := FOLD.fullmatch(cell.source):
            code = "".join(CODE.findall(fold[2]))
            if fold[1] == "Solution":
                assert marking, cell.source
                assert code, cell.source
                code, marking = f"{code}feedback = {marking}\nassert feedback, feedback", None
            cell = nbformat.v4.new_code_cell(code)
        yield cell
    assert marking is None, f"No solution follows {marking}"


@every_lesson
def test_a_lesson_reads_on_a_git_host_and_gives_no_answer_away(path):
    notebook = nbformat.read(path, as_version=4)
    assert "widgets" not in notebook.metadata
    assert {"image/png"} <= shown(notebook) <= {"image/png", "text/plain", "text/html", "text/latex"}
    for cell in notebook.cells:
        for link in re.findall(r"\]\(([^\s:#)]+)[#)]", cell.source if cell.cell_type == "markdown" else ""):
            assert (path.parent / link).exists()
        if "<details" in cell.source:
            assert FOLD.fullmatch(cell.source), "A fold is a cell of its own."
            html = markdown2html(cell.source).strip()
            assert html.startswith("<details>")
            assert html.endswith("</details>")
            assert "```" not in html
        if "try" in cell.metadata.get("tags", ()):
            assert not cell.outputs


@every_lesson
def test_a_lesson_asks_for_the_precision_that_is_marked(path):
    for task, cell in itertools.pairwise(nbformat.read(path, as_version=4).cells):
        for name in re.findall(r'check\("(.+)", answer\)', cell.source):
            for precision in re.findall(r"within [\d.]+\d", course.exercise(name).task):
                assert re.search(rf"{precision}\b", task.source), name


@every_lesson
def test_a_lesson_runs_with_its_solutions(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = list(unfolded(notebook.cells))
    assert any("assert feedback" in cell.source for cell in notebook.cells)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert "application/vnd.jupyter.widget-view+json" in shown(notebook)
