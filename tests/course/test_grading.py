"""nbgrader releases an assignment and grades a class with it, as docs/exercises.md describes."""

import os
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.api import Gradebook

SETUP = """import workbench as wb
from workbench.course import ConstraintExercise

free = ConstraintExercise("Find a constraint that naive Bayes gives for free.", "naive-bayes", verdict="always")
wb.Workbench(exercise=free)"""
SOLUTION = "### BEGIN SOLUTION\nanswer = 'F1 _|_ F2 | C'\n### END SOLUTION"
HIDDEN = """### BEGIN HIDDEN TESTS
from workbench.course import NumberExercise

NumberExercise("What is P(C=1)?", 0.4).require(chance)
### END HIDDEN TESTS"""
CLASS = {
    "s1": ("answer = 'P(F3=1 | C=0, F4=1) = P(F3=1 | C=0)'", "chance = '40%'"),
    "s2": ("answer = 'P(C=1) = P(C=1)'", "chance = 2 / 5"),
}


def cell(name, source, **role):
    flags = {"grade": False, "solution": False, "locked": "solution" not in role, "task": False, "schema_version": 3}
    return new_code_cell(source, metadata={"nbgrader": flags | role | {"grade_id": name}})


def write(notebook, folder):
    folder.mkdir(parents=True)
    nbformat.write(notebook, folder / "sheet.ipynb")


def test_nbgrader_grades_a_class(tmp_path):
    def nbgrader(*words):
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "JUPYTER_DATA_DIR": str(tmp_path)}
        # A busy machine can take longer over one cell than nbgrader's 30 seconds.
        (tmp_path / "nbgrader_config.py").write_text("c.ExecutePreprocessor.timeout = 300\nc.Execute.timeout = 300")
        command = [sys.executable, "-m", "nbgrader", *words]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stderr

    cells = [
        cell("setup", SETUP),
        cell("answer", SOLUTION, solution=True),
        cell("free", "free.require(answer)", grade=True, points=3),
        cell("chance", "### BEGIN SOLUTION\nchance = 0.4\n### END SOLUTION", solution=True),
        cell("number", HIDDEN, grade=True, points=2),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), tmp_path / "source" / "week1")
    nbgrader("generate_assignment", "week1")
    released = nbformat.read(tmp_path / "release" / "week1" / "sheet.ipynb", as_version=4)
    handed_out = "".join(each.source for each in released.cells)
    assert "0.4" not in handed_out
    assert "F1 _|_ F2" not in handed_out

    for student, answers in CLASS.items():
        released.cells[1].source, released.cells[3].source = answers
        write(released, tmp_path / "submitted" / student / "week1")
    nbgrader("autograde", "week1")

    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        assert {student: book.find_submission("week1", student).score for student in CLASS} == {"s1": 5, "s2": 2}
    graded = nbformat.read(tmp_path / "autograded" / "s2" / "week1" / "sheet.ipynb", as_version=4)
    assert "Every distribution satisfies that" in graded.cells[2].outputs[0].evalue
