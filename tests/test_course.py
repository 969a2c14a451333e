"""The course's exercises refuse wrong answers."""

import pytest

import workbench as wb
from workbench import course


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
