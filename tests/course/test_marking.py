"""The classes that define an exercise."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy

import workbench as wb
from workbench import course


@pytest.mark.parametrize("name", course.EXERCISES)
def test_an_answer_of_another_kind_gets_feedback_and_no_traceback(name):
    for answer in (None, 7777.5, "A _|_", "", [], {"A": 1}, object(), wb.example("lawn")):
        assert not course.check(name, answer)


QUARTER = course.NumberExercise("A quarter?", 0.25)


@pytest.mark.parametrize(
    "answer",
    [
        *(0.25, 0.251, 0.249, Fraction(1, 4), Decimal("0.25"), np.float32(0.25), np.array([0.25]), pd.Series([0.25])),
        *([0.25], sympy.Rational(1, 4), sympy.sqrt(2) ** -4, "1/4", " .25 ", "+0.25", "25%", "25 %", "0,25", "0,250"),
        *("2.5e-1", "¼", "1 − 3/4", "½ × ½", "1 ÷ 4", "50% * 50%"),
    ],
    ids=repr,
)
def test_a_number_in_any_form(answer):
    assert QUARTER.check(answer)


@pytest.mark.parametrize(
    "answer",
    [
        True,
        np.True_,
        np.nan,
        "inf",
        "1/0",
        "a quarter",
        "P(A=1)",
        [0.25, 0.25],
        "1,250",
        0.25j,
        sympy.Symbol("x"),
        "1e999",
    ],
    ids=repr,
)
def test_what_is_not_one_number_is_refused(answer):
    assert "Give one number" in QUARTER.check(answer).text


def test_the_precision_is_stated_and_kept():
    assert QUARTER.task == "A quarter? Give it to within 0.001."
    assert not QUARTER.check(0.2511)
    exact = course.NumberExercise("How many?", "0.1 + 0.2", within=0)
    assert exact.task.endswith("Give it exactly.")
    assert exact.check(0.1 + 0.2)
    assert not exact.check(0.300001)
    assert not course.NumberExercise("How many?", 2**40, within=0).check(2**40 + 1)


def test_require_raises_the_feedback():
    QUARTER.require("1/4")
    for answer, words in ((0.5, "It is not 0.5"), (None, "Replace None")):
        with pytest.raises(AssertionError, match=words):
            QUARTER.require(answer)


@pytest.mark.parametrize(
    ("means", "same", "other"),
    [
        ("X1 _|_ X2", "P(X1=1 | X2=1) = P(X1=1 | X2=0)", "X1 _|_ X2 | X3"),
        ("X1 _|_ X2 | X3", "X1 _|_ X2 | X3=0; X2 _|_ X1 | X3=1", "X1 _|_ X2 | X3=1"),
        ("X1 _|_ X2, X3", ["X1 _|_ X2", "X1 _|_ X3 | X2"], ["X1 _|_ X2", "X1 _|_ X3"]),
        ("always X1 -> X2", "P(X2=1 | X1=1) = 1", "P(X1=1 | X2=1) = 1"),
        ("P(X1=1 | X2=1) = 0.3", "P(X1=1, X2=1) = 0.3 * P(X2=1)", "P(X1=1 | X2=1) = 0.3001"),
        ("P(X1=1) <= 0.99", "P(X1=0) >= 0.01", "P(X1=1) <= 0.991"),
        ("P(X1=1) = 0.5", "0.000001 * P(X1=1) = 0.000001 * P(X1=0)", "0.000001 * P(X1=1) = 0.0000006"),
        ("P(X1=1 | X2) rises with X2", "P(X1=1 | X2=1) >= P(X1=1 | X2=0)", "P(X1=1 | X2) falls with X2"),
        (["P(X1=1) = 0.5", "P(X2=1) <= 0.3"], "P(X2=0) >= 0.7; P(X1=0) = 0.5", "P(X1=1) = 0.5; P(X2=1) <= 0.301"),
        (["P(X1=1) = 0.5", "P(X2=1) <= 0.9"], "P(X2=0) >= 0.1; P(X1=0) = 0.5", "P(X1=1) = 0.5; P(X2=1) <= 0.899"),
        (
            "P(X1=1 | do(X2=1)) = 0.3 with parents(X2) = X3",
            "P(X1=1 | X2=1, X3=1) * P(X3=1) + P(X1=1 | X2=1, X3=0) * P(X3=0) = 0.3",
            "P(X1=1 | X2=1) = 0.3",
        ),
    ],
)
def test_constraints_are_compared_by_meaning(means, same, other):
    exercise = course.ConstraintExercise("Say it.", "canonical", means=means)
    assert (feedback := exercise.check(same)), feedback
    assert "distributions that the task" in exercise.check(other).text


def test_the_feedback_gives_a_distribution_that_tells_the_two_apart():
    text = course.ConstraintExercise("Say it.", "lawn", means="P(wet=1) <= 0.3").check("P(wet=1) <= 0.4").text
    assert 0.3 < float(text.split("P(wet=1) ≈ ")[1].rstrip(".")) <= 0.4


def test_a_boundary_must_be_the_structures_doing():
    exercise = course.ConstraintExercise("Find one.", "rainbow", verdict="boundary")
    assert exercise.check("Rbow _|_ Rain")
    assert "in a full table too" in exercise.check("P(Rain=1) = 0").text


def test_a_semicolon_in_quotes_parts_nothing():
    sky = wb.Variable("sky", ["sun; wind", "rain"])
    exercise = course.ConstraintExercise("Say it.", sky([0.5, 0.5]), means="P(sky=rain) = 0.2")
    assert exercise.check('P(sky="sun; wind") = 0.8;')


A, B = wb.variables("A B")
APART, BRANCHING = A(0.5) * B(0.5), 0.5 * A * B(0.9) + 0.5 * ~A * B(0.1)
MIXED = 0.5 * A(0.9) * B(0.9) + 0.5 * A(0.1) * B(0.1)


@pytest.mark.parametrize(
    ("conditions", "right", "wrong", "words"),
    [
        ({"variables": "A B", "max_weights": 9}, APART, A(0.5), "Its variables are A,"),
        ({"variables": "A", "max_weights": 9}, A(0.5), wb.Variable("A", ["x", "y"])([0.5, 0.5]), "values x, y"),
        ({"max_weights": 4}, APART, BRANCHING, "It has 6 weights"),
        ({"properties": "deterministic"}, BRANCHING, MIXED, "It is not deterministic."),
        ({"properties": {"deterministic": False}}, MIXED, BRANCHING, "must not be"),
        ({"verdicts": {"A _|_ B": "always"}}, APART, 0.5 * A * B(0.5) + 0.5 * ~A * B(0.5), "is attainable"),
        ({"satisfies": "P(A=1) >= 0.6", "within": 0.01}, A(0.59), APART, "by 0.1: the left side is 0.5."),
        ({"allows": "A"}, A * B(0.5), APART, "It allows A=0."),
        ({"satisfies": "P(A=1) = 0.5"}, "root = A(0.5)", 0.5 * A + 0.5 * B, "smooth"),
    ],
)
def test_a_circuit_meets_each_kind_of_condition(conditions, right, wrong, words):
    exercise = course.CircuitExercise("Draw it.", **conditions)
    assert exercise.check(right)
    assert not (feedback := exercise.check(wrong))
    assert words in feedback.text


@pytest.mark.parametrize(
    "define",
    [
        lambda: course.Exercise("", bool),
        lambda: course.Exercise("A task.", None),
        lambda: course.NumberExercise("A task.", "many"),
        lambda: course.NumberExercise("A task.", 1, within=-1),
        lambda: course.NumberExercise("A task.", lambda: None).check(1),
        lambda: course.ConstraintExercise("A task.", "lawn"),
        lambda: course.ConstraintExercise("A task.", "lawn", verdict="unknown"),
        lambda: course.ConstraintExercise("A task.", "lawn", means="P(snow=1) = 0.5").check("rain _|_ wet"),
        lambda: course.CircuitExercise("A task."),
        lambda: course.CircuitExercise("A task.", properties="pretty"),
        lambda: course.exercise("no such thing"),
    ],
)
def test_the_authors_mistake_is_raised_and_not_blamed_on_the_student(define):
    with pytest.raises(wb.WorkbenchError):
        define()
