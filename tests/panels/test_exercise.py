"""A task with its Check button, without a browser."""

import json

import pytest

import workbench as wb
from workbench import course

SECRET = course.NumberExercise("How likely?", 0.73519, mistakes={"That is the other.": 0.26481}, circuit="lawn")
COINS = course.CircuitExercise("Two coins.", variables="A B", satisfies=["P(A=1) = 0.5", "P(A <-> B) = 0.9"])
RIGHT = "root = 0.5 [A] * B(0.9) + 0.5 [¬A] * B(0.1)"


def checked(driver, text=None):
    if text is not None:
        driver.exercise_panel.write(text)
    driver.exercise_panel.check()
    driver.wait()
    return driver.bench.exercise_work["mark"]


def test_a_mark_belongs_to_its_answer(drive):
    driver = drive(exercise=SECRET)
    assert driver.bench.circuit.variables == wb.example("lawn").variables
    with pytest.raises(wb.WorkbenchError, match="Type your answer"):
        driver.exercise_panel.check()
    assert checked(driver, "0.265") == {"right": False, "text": "✗ Not yet. That is the other."}
    assert checked(driver, "73.5%")["right"]
    driver.exercise_panel.write("0.9")
    assert driver.bench.exercise_work == {"answer": "0.9", "mark": None, "checking": False}
    driver.bench.undo()
    assert driver.bench.exercise_work["mark"]["right"]


def test_a_drawing_is_checked_and_handed_in_as_code(drive):
    driver = drive(exercise=COINS)
    assert [variable.name for variable in driver.workspace.document.draft.variables] == ["A", "B"]
    with pytest.raises(wb.WorkbenchError, match="unfinished"):
        driver.exercise_panel.check()
    driver.edit_panel.set_text(RIGHT)
    assert checked(driver)["right"]
    exec(driver.exercise_panel.code(), cell := {})
    COINS.require(cell["answer"])
    driver.edit_panel.set_text(RIGHT.replace("0.9", "0.8"))
    assert driver.bench.exercise_work["mark"] is None
    assert "the left side is 0.85" in checked(driver)["text"]


def test_the_answer_is_kept_and_the_solution_is_not(drive, tmp_path):
    driver, typed = drive(exercise=SECRET), 'it\'s "1/2"\\'
    checked(driver, typed)
    exec(driver.exercise_panel.code(), cell := {})
    assert cell["answer"] == typed
    driver.toolbar_panel.example("rainbow")
    wb.save(driver.bench, path := tmp_path / "work.json")
    driver.wait()
    for text in (path.read_text(encoding="utf-8"), json.dumps(driver.bench.get_state(), default=str)):
        assert "73519" not in text
        assert "That is the other" not in text

    again = drive(exercise=SECRET)
    again.exercise_panel.write("0.1")
    again.toolbar_panel.open(str(path))
    assert again.bench.exercise_work["answer"] == typed
    assert "your answer 0.1" in again.workspace.notice


def test_an_exercise_by_name_and_a_circuit_of_ones_own(drive):
    assert checked(drive(exercise="for free"), "F1 _|_ F2 | C")["right"]
    assert drive(wb.example("rainbow"), exercise=COINS).workspace.document.draft is None
    assert "exercise" not in drive().bench._panels
    with pytest.raises(wb.WorkbenchError, match="Did you mean 'for free'"):
        wb.Workbench(exercise="for fre")


def test_the_authors_error_is_shown(drive):
    assert "Give one number" in checked(drive(exercise=course.NumberExercise("How many?", lambda: None)), "1")["text"]
