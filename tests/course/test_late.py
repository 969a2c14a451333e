"""Right and plausible wrong answers to the exercises of the lessons from 6 on."""

import math

import pandas as pd
import pytest

import workbench as wb
from tests.course.answers import assert_covered, assert_marked, cases
from workbench.course import late

GAP = 'P(class=">50K" | sex=Male) - P(class=">50K" | sex=Female)'


def glucose(*cuts, gaps=((0, None),)):
    return wb.prepare(wb.dataset("pima")[["glucose", "class"]], [wb.Column("glucose", relabel=gaps, cuts=cuts)])


def cut_by_pandas():
    raw = wb.dataset("pima")
    return pd.DataFrame({"class": raw["class"], "glucose": pd.cut(raw["glucose"], [0, 100, 140, 999])})


def corral():
    return wb.dataset("corral")


ANSWERS = {
    "an X-ray": ([0.055, "5.5%", "11/200"], [(0.4887, "after seeing"), (0.1, "It is not"), (5.5, "percentage")]),
    "a direct effect": ([0.516, "51.6 %"], [(557 / 1835, "own proportions"), (0.445, "It is not")]),
    "a bound": (
        [
            f"abs({GAP}) <= 0.05",
            [f"{GAP} <= 0.05", f"{GAP} >= -0.05"],
            '1/20 >= abs(P(class="<=50K" | sex=Female) - P(class="<=50K" | sex=Male))',
            "class _|_ sex within 0.05",
            wb.demographic_parity("class", "sex", groups=("Female", "Male"), within=0.05),
        ],
        [
            (f"{GAP} = 0.05", "It rules out"),
            (f"{GAP} <= 0.05", "It allows"),
            (f"abs({GAP}) <= 0.051", "It allows"),
            (f"abs({GAP}) <= 0.049", "It rules out"),
            ("class _|_ sex", "It rules out"),
            ("sex _|_ class within 0.05", "It allows"),
        ],
    ),
    "the common rate": ([7841 / 32561, "24.1%"], [(0.2076, "midway"), (0.3057, "It is not")]),
    "a vtree for corral": (
        [
            "(class, (((A0, A1), (B0, B1)), (Irrelevant, Correlated)))",
            "(class, ((Correlated, (B1, B0)), ((A1, A0), Irrelevant)))",
        ],
        [
            ("(class, (((A0, A1), (B0, B1)), (P, Q)))", "not the table's columns"),
            ("((((A0, A1), (B0, B1)), (Irrelevant, Correlated)), class)", "left child"),
            ("(class, (((A0, B0), (A1, B1)), (Irrelevant, Correlated)))", "A0 and A1 are not siblings"),
        ],
    ),
    "a perfect classifier": (
        [lambda: wb.full_table(corral()), lambda: wb.full_table(corral()[list(corral())[::-1]])],
        [(lambda: wb.learn_naive_bayes(corral(), target="class").circuit, "rows wrong"), (0.97, "Expected a circuit")],
    ),
    "zeros that are gaps": (
        [lambda: glucose(100, 140), lambda: cut_by_pandas()],
        [
            (lambda: glucose(90, 140), "3 values and 5 gaps"),
            (lambda: glucose(100, 140, gaps=()), "0 gaps"),
            (lambda: wb.dataset("pima"), "Its columns"),
        ],
    ),
    "four into one": ([3, "3", 3.0], [(8, "all the equations"), (4, "It is not 4")]),
    "counting columns": ([17, "17"], [(9, "before they are cut"), (17 + 6, "It is not")]),
    "a loss by hand": (
        [-math.log(0.49), 0.71, "0.713"],
        [(0.49, "probability that the rule holds"), (-math.log2(0.49), "bits"), (math.log(0.49), "It is not")],
    ),
}


@pytest.mark.parametrize(("name", "answer", "words"), list(cases(ANSWERS)))
def test_an_answer_is_marked(name, answer, words):
    assert_marked(name, answer, words)


def test_every_exercise_has_right_and_wrong_answers():
    assert_covered(ANSWERS, late.EXERCISES)
