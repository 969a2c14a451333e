"""Right and plausible wrong answers to the exercises of lessons 0 to 5."""

from fractions import Fraction

import numpy as np
import pytest
import sympy

import workbench as wb
from tests.course.answers import assert_covered, assert_marked, cases
from workbench.course import early

A, B, C = wb.variables("A B C")
ONE = "(A or B or C) and not (A and B) and not (A and C) and not (B and C)"


def information(one, other):
    return wb.mutual_information(wb.full_table(wb.dataset("berkeley")), one, other)


ANSWERS = {
    "department A": (
        [89 / 108, "89/108", "82.4%", Fraction(89, 108), 0.824],
        [(557 / 1835, "all departments"), (601 / 933, "everyone"), (0.82, "rounded too far"), (82.4, "percentage")],
    ),
    "a second price": (
        [lambda: information("dept", "gender"), lambda: f"{information('dept', 'gender'):.4f}"],
        [(0.0103, "admit _|_ gender"), (0, "It is not 0,"), (lambda: -information("dept", "gender"), "It is not")],
    ),
    "a marginal by hand": (
        [0.25, "0.5*0.3 + 0.2*0.2 + 0.3*0.2", sympy.Rational(1, 4), "¼"],
        [(0.75, "P(X2 = 0)"), (0.69, "P(X1 = 1)"), (0.3, "It is not 0.3")],
    ),
    "two coins that agree": (
        [0.5 * A * B(0.9) + 0.5 * ~A * B(0.1), 0.45 * A * B + 0.05 * A * ~B + 0.05 * ~A * B + 0.45 * ~A * ~B],
        [(A(0.5) * B(0.5), "left side is 0.5"), (0.5 * A * B(0.9) + 0.5 * ~A * B(0.9), "left side is 0.9")],
    ),
    "exactly one": (
        [lambda: wb.compile_formula(ONE), lambda: wb.compile_formula(ONE, vtree="(C, (B, A))")],
        [
            (lambda: wb.compile_formula("A or B or C"), "It allows A=0, B=1, C=1"),
            (lambda: wb.compile_formula(f"{ONE} and not C"), "It rules out A=0, B=0, C=1"),
        ],
    ),
    "a small vtree": (
        ["((A, X), ((B, Y), (C, Z)))", "(((Z, C), (X, A)), (B, Y))", wb.Vtree("((A, X), ((B, Y), (C, Z)))")],
        [("((A, (B, C)), (X, (Y, Z)))", "takes"), ("(A, (B, (C, (X, (Y, Z)))))", "takes")],
    ),
    "a rank": ([2, "2", np.int8(2), 2.0], [(8, "all the equations"), (1, "one value"), (4, "It is not 4.")]),
    "a linear constraint": (
        ["P(X1=1) = 0.3", "P(X1=1) = P(X2=1)", wb.Constraint("P(X1=1, X3=0) = 1/5")],
        [("X1 _|_ X2", "degree 2"), ("P(X1=1) = P(X1=1)", "says nothing"), ("P(X1=1) = 2", "No distribution")],
    ),
    "for free": (
        ["F1 _|_ F2 | C", "F4 ⊥ F1, F2 | C=0", "P(F1=1 | C=1, F3=1) = P(F1=1 | C=1)"],
        [
            ("P(C=1) = P(C=1)", "says nothing"),
            ("P(C=1) + P(C=0) = 1", "says nothing"),
            ("P(F1=1, C=1) <= P(C=1)", "says nothing"),
            ("P(F1=1 | C=1) * P(C=1) = P(F1=1, C=1)", "says nothing"),
            ("F1 _|_ F2", "is attainable"),
        ],
    ),
    "out of reach": (
        ["P(Rbow=1) = P(Rain=1) + 0.1", "P(Rbow=1 | Sun=0) = 0.5", "P(Rbow=1, Sun=0) >= 0.2"],
        [
            ("P(Rain=1) = 2", "No distribution at all"),
            (["P(Sun=1) = 0.2", "P(Sun=1) = 0.3"], "No distribution at all"),
            ("P(Rbow=1|Rain=0)=0.5", "means the same"),
            ("P(Rbow=0 | not Rain) = 1/2", "means the same"),
            ("P(Rbow=1, Rain=0) / P(Rain=0) = 0.5", "means the same"),
            ("P(Rbow=1 | Rain=0) = 0.4", "changes the number"),
            ("P(Rbow=1 | Rain=0) >= 0.7", "changes the number"),
            ("P(Rbow=1 | Rain=0) >= 0.3", "follows from"),
            (["P(Rbow=1 | Rain=0) = 0.6", "P(Sun=1) = 0.2"], "changes the number"),
            ("Rbow _|_ Rain", "is boundary"),
        ],
    ),
    "a weight": ([13, "12", np.float32(14)], [(1, "leaves a violation of 0.0"), (1000, "leaves"), (-13, "0 or more")]),
    "an exact price": (
        [lambda: information("admit", "dept"), lambda: round(information("admit", "dept"), 4)],
        [(lambda: information("dept", "gender"), "dept _|_ gender"), (0.0103, "It is not")],
    ),
}


@pytest.mark.parametrize(("name", "answer", "words"), list(cases(ANSWERS)))
def test_an_answer_is_marked(name, answer, words):
    assert_marked(name, answer, words)


def test_every_exercise_has_right_and_wrong_answers():
    assert_covered(ANSWERS, early.EXERCISES)
