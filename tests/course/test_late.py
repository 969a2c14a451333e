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


def treated(**how):
    counts = pd.MultiIndex.from_product([[0, 1]] * 3, names=["severe", "treated", "well"]).to_frame(index=False)
    arrows = ["severe -> treated", "severe, treated -> well"]
    run = wb.learn_network(counts, arrows, weights=[100, 400, 10, 90, 70, 30, 150, 150], smoothing=0)
    return run.circuit.prob("well", **how)


def fitted(rows, columns, query, constraints=()):
    table = pd.DataFrame(rows, columns=columns, dtype="Int64")
    return wb.fit(wb.full_table(table), table, constraints=constraints, smoothing=0).circuit.prob(query)


def shared_out():
    rows = [(1, 1)] * 4 + [(1, 0)] + [(1, None)] * 5 + [(0, 1)] * 2 + [(0, 0)] * 8
    return fitted(rows, ["ill", "high"], "P(ill=1 | high=1)")


def pooled():
    groups = enumerate([(2, 10), (9, 15), (4, 10), (1, 5)])
    rows = [(dose, int(at < ill)) for dose, (ill, size) in groups for at in range(size)]
    return fitted(rows, ["dose", "ill"], "P(ill=1 | dose=1)", "P(ill=1 | dose) rises with dose")


def waiting(edges, shares):
    return wb.Numeric("wait", points=[0], edges=edges)(shares)


def pictures(formula):
    return wb.compile_formula(formula, variables=["dog", "cat", "animal"])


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
        [
            lambda: wb.full_table(corral()),
            lambda: wb.full_table(corral()[list(corral())[::-1]]),
            lambda: wb.fit(wb.full_table(corral()), corral()),
        ],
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
    "a treatment": (
        [0.74, "74%", lambda: treated(do={"treated": 1})],
        [(lambda: treated(given="treated"), "seen to be treated"), (0.7, "equally common"), (0.67, "It is not")],
    ),
    "a gap that remains": (
        [0.28 - 0.16, "12%", "3/25"],
        [(0, "Equalised odds"), (0.14, "false positives"), (0.2, "base rates"), (-0.12, "less the lower")],
    ),
    "a gain by hand": (
        [0.368, "0.3681", 0.9 * math.log(0.45) + 0.1 * math.log(0.05) - math.log(0.25)],
        [(-1.018, "after the Split"), (0.531, "bits"), (7.361, "total"), (0.193, "It is not"), (0.37, "rounded")],
    ),
    "sharing out": ([0.8, "4/5", lambda: shared_out()], [(2 / 3, "drops"), (13 / 17, "equally"), (9 / 11, "all five")]),
    "halfway": ([0.09, "9/100", 0.34 - 0.25], [(0, "averages the coins"), (0.36, "conditionals"), (0.16, "It is not")]),
    "a blanket": (
        [["smoke", "either", "tub"], {"tub", "smoke", "either"}, "tub, smoke and either"],
        [
            (["smoke"], "lacks 2"),
            (["smoke", "either"], "lacks 1"),
            (["smoke", "either", "tub", "bronc"], "does not have bronc"),
            ("lung smoke either tub", "does not have lung"),
            (3, "not the kind of answer"),
        ],
    ),
    "a failed feature": ([0.364, "4/11"], [(0.186, "as 0"), (0.072, "one branch"), (0.4615, "weights of the root")]),
    "a standard error": ([0.0144, "1.4%"], [(0.0002, "square root"), (0.4, "single row"), (0.029, "It is not")]),
    "a rule for pictures": (
        [
            lambda: pictures("(cat -> animal) and (dog -> animal) and (cat -> not dog)"),
            lambda: pictures("(animal and not (cat and dog)) or not (animal or cat or dog)"),
        ],
        [
            (lambda: pictures("((cat or dog) <-> animal) and not (cat and dog)"), "It rules out"),
            (lambda: pictures("(cat or dog) -> animal"), "It allows"),
            (lambda: wb.compile_formula("not (cat and dog)"), "Its variables"),
        ],
    ),
    "a threshold by hand": ([0.2, "0.15 / 0.75"], [(0.15, "both together"), (0.1, "40 to 60"), (0.25, "all of the")]),
    "a mean by hand": (
        [51.67, "155/3"],
        [(50, "at 30"), (47.5, "equally likely"), (55, "not flat"), (51.7, "rounded")],
    ),
    "a waiting time": (
        [lambda: waiting([0, 10, 30], [0.3, 0.5, 0.2]), lambda: waiting([0, 2, 10, 50], [0.3, 0.5, 0, 0.2])],
        [
            (lambda: waiting([0, 10, 20], [0.3, 0.5, 0.2]), "E[wait]"),
            (lambda: wb.Numeric("wait", edges=[0, 10, 15])([0.8, 0.2]), "P(wait=0)"),
            (lambda: waiting([-2, 0, 10, 60], [0.5, 0.3, 0, 0.2]), "negative wait"),
        ],
    ),
    "pooling by hand": ([0.467, "7/15", lambda: pooled()], [(0.52, "still out"), (0.4, "in size"), (0.6, "It is not")]),
    "a trend of your own": (
        [
            "P(ill=1 | dose, old) rises with old",
            "P(ill=0 | rest) falls with old",
            "P(ill=1 | old=1, dose) >= P(ill=1 | old=0, dose)",
        ],
        [
            ("P(ill=1 | old) rises with old", "It allows"),
            ("P(ill=1 | old, dose) falls with old", "It allows"),
            ("P(ill=1 | old, dose) rises with dose", "It allows"),
            ("P(ill=1 | old, dose=1) rises with old", "It allows"),
            ("ill _|_ old | dose", "It rules out"),
        ],
    ),
    "rows ruled out": ([13, "13"], [(30, "stayed well"), (16, "dose 2"), (24, "It is not")]),
}


@pytest.mark.parametrize(("name", "answer", "words"), list(cases(ANSWERS)))
def test_an_answer_is_marked(name, answer, words):
    assert_marked(name, answer, words)


def test_every_exercise_has_right_and_wrong_answers():
    assert_covered(ANSWERS, late.EXERCISES)
