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
    "a violation by hand": (
        [0.06, "3/50", 0.3 - 0.4 * 0.6],
        [(0.25, "two rates"), (0.16, "one side"), (-0.06, "never negative"), (0.15, "It is not")],
    ),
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
    "a conditional by hand": (
        [0.672, "0.168 / 0.25", Fraction(84, 125)],
        [(0.168, "P(X1 = 1, X2 = 1)"), (0.69, "without the evidence"), (0.243, "P(X2 = 1 |"), (0.67, "rounded")],
    ),
    "two coins that agree": (
        [0.5 * A * B(0.9) + 0.5 * ~A * B(0.1), 0.45 * A * B + 0.05 * A * ~B + 0.05 * ~A * B + 0.45 * ~A * ~B],
        [(A(0.5) * B(0.5), "left side is 0.5"), (0.5 * A * B(0.9) + 0.5 * ~A * B(0.9), "left side is 0.9")],
    ),
    "counting states": ([0.75, "3/4", "75%"], [(0.375, "all eight"), ("2/3", "leaves out"), (0.5, "It is not")]),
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
    "solve for a weight": ([0.7, "0.21 / 0.3", "7/10"], [(0.21, "w1·w3."), (0.5, "leaves out w2"), (0.9, "It is not")]),
    "a rank": ([2, "2", np.int8(2), 2.0], [(8, "all the equations"), (1, "one value"), (4, "It is not 4.")]),
    "a linear constraint": (
        ["P(X1=1) = 0.3", "P(X1=1) = P(X2=1)", wb.Constraint("P(X1=1, X3=0) = 1/5")],
        [
            ("X1 _|_ X2", "degree 2"),
            ("P(X1=1) = P(X1=1)", "says nothing"),
            ("P(X1=1) = 2", "No distribution"),
            ("P(X1=0 | X2=1) = 1/2", "means the same"),
        ],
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
    "on the edge": (
        ["P(Rbow=1) = P(Sun=1)", "P(Rbow=1) >= P(Rain=1)", "P(Rain=1, Sun=1) = 2 * P(Rbow=1)"],
        [
            ("Rain _|_ Rbow", "means the same"),
            ("P(Rain=1) = 0", "in a full table too"),
            ("Rain _|_ Sun", "is attainable"),
            ("P(Rbow=1 | Sun=0) = 0.5", "is impossible"),
        ],
    ),
    "how far": (
        [0.49, "0.7 * 0.7", lambda: max((1 - c) * (1 - 0.09 / c) for c in np.linspace(0.09, 1, 1000))],
        [(0.91, "full table"), (0.7, "P(C=0) there"), (0.1351, "It is not")],
    ),
    "a price by hand": (
        [0.368, "0.693 - 0.325", lambda: wb.kl_divergence(A(0.9), A(0.5))],
        [(0.531, "bits"), (0.16, "base 10"), (3.681, "per row"), (-0.368, "other way"), (0.4, "It is not")],
    ),
    "a weight": (
        [11, 16, "12", np.float32(14)],
        [(1, "leaves a violation of 0.0"), (1000, "leaves"), (-13, "0 or more")],
    ),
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
