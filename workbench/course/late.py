"""The exercises of the lessons from 6 on."""

import re
from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from workbench.course.circuits import CircuitExercise
from workbench.course.constraints import ConstraintExercise
from workbench.course.marking import Exercise
from workbench.course.numbers import NumberExercise


def _womens_rate(applying_like: str) -> float:
    table = wb.dataset("berkeley")
    women, others = (table[table["gender"] == gender] for gender in ("Female", applying_like))
    rates = (women["admit"] == "Admitted").groupby(women["dept"], observed=True).mean()
    return float((rates * others["dept"].value_counts(normalize=True)).sum())


def _adult() -> Any:
    return wb.full_table(wb.dataset("adult")[["sex", "class"]])


def _island() -> float:
    land, town, forest = wb.variables("land town forest")
    return (land(0.9) * town(0.5) * forest(0.2)).prob("(land <-> (town or forest)) and not (town and forest)")


def _is_ready(table: Any) -> bool | str:
    if set(table.columns) != {"glucose", "class"}:
        return f"Its columns are {', '.join(map(str, table.columns))}."
    bins = pd.cut(wb.dataset("pima")["glucose"], [0, 100, 140, np.inf])
    found = f"Its glucose has {table['glucose'].nunique()} values and {table['glucose'].isna().sum()} gaps"
    return np.array_equal(*(pd.factorize(c)[0] for c in (table["glucose"], bins))) or f"{found}, in {len(table)} rows."


def _separates_the_gates(vtree: Any) -> bool | str:
    vtree = wb.Vtree(vtree)
    groups = [set(vtree.variables_under(node)) for node in range(len(vtree))]
    if set(vtree.variables) != set(wb.dataset("corral")):
        return f"Its variables are {', '.join(vtree.variables)}, which are not the table's columns."
    if vtree.shape()[0] != "class":
        return "The root's left child is not class."
    apart = [f"{a} and {b} are not siblings." for a, b in (("A0", "A1"), ("B0", "B1")) if {a, b} not in groups]
    return " ".join(apart) or True


def _classifies_corral(circuit: Any) -> bool | str:
    rows = wb.dataset("corral").to_dict("records")
    wrong = sum(circuit.prob({"class": row.pop("class")}, given=row) <= 0.5 for row in rows)
    return not wrong or f"It gets {wrong} of the {len(rows)} rows wrong."


def _glass_columns() -> int:
    glass = wb.dataset("glass")
    return wb.one_hot(wb.Discretiser().fit_transform(glass.drop(columns="class"), glass["class"])).shape[1]


def _is_the_blanket(answer: Any) -> bool | str:
    names = set(re.findall(r"\w+", answer) if isinstance(answer, str) else map(str, answer)) - {"and"}
    blanket = {"smoke", "either", "tub"}
    if extra := sorted(names - blanket):
        return f"The blanket does not have {', '.join(extra)}."
    return names == blanket or f"It lacks {len(blanket - names)} of the blanket's variables."


def _gain(agreeing: float) -> float:
    """The mutual information of two fair coins that agree this often."""
    return float(np.log(2) + agreeing * np.log(agreeing) + (1 - agreeing) * np.log(1 - agreeing))


def _halfway(constraint: str) -> float:
    first, second = wb.variables("X1 X2")
    return wb.violation(0.5 * first(0.8) * second(0.8) + 0.5 * first(0.2) * second(0.2), constraint)


def _class_of(evidence: str) -> float:
    return wb.example("naive-bayes").prob("C=1", given=evidence)


def _patients(query: str) -> float:
    ill, age = wb.Variable("ill"), wb.Numeric("age", edges=[20, 40, 80])
    return (0.25 * ill * age([0.2, 0.8]) + 0.75 * ~ill * age([0.6, 0.4])).prob(query)


def _never_waits_less_than_nothing(circuit: Any) -> bool | str:
    return circuit.prob("wait < 0") <= 0.001 or f"It gives a negative wait probability {circuit.prob('wait < 0'):.3g}."


EXERCISES: dict[str, Exercise] = {
    "an X-ray": NumberExercise(
        "In the chest clinic, what is P(lung=yes | do(xray=yes))?",
        lambda: wb.example("asia").prob("lung=yes", do={"xray": "yes"}),
        within=1e-4,
        mistakes={"That is after seeing a bad X-ray.": lambda: wb.example("asia").prob("lung=yes", given="xray=yes")},
        circuit="asia",
        hint="Forging a test result changes none of its causes.",
    ),
    "a treatment": NumberExercise(
        "Of 600 mild cases, 100 were treated and 90 of those recovered. Of 400 severe cases, 300 were treated and 150 "
        "of those recovered. Severity is the only confounder. What share would recover if everyone were treated?",
        0.6 * 90 / 100 + 0.4 * 150 / 300,
        mistakes={
            "That is the share among those seen to be treated, who were mostly severe.": 240 / 400,
            "That takes mild and severe cases as equally common.": (90 / 100 + 150 / 300) / 2,
        },
        hint="Weigh each severity's rate under treatment by its share of all the cases.",
    ),
    "a direct effect": NumberExercise(
        "What share of women would Berkeley admit if they applied to the departments in the proportions of the men?",
        lambda: _womens_rate("Male"),
        mistakes={"That is the share with the women's own proportions.": lambda: _womens_rate("Female")},
        hint="Weigh each department's rate for women by its share of the men.",
    ),
    "a gap that remains": NumberExercise(
        "Two groups have the base rates 0.3 and 0.1. In both, the true positive rate is 0.7 and the false positive "
        "rate is 0.1. What is the gap in selection rates?",
        (0.3 - 0.1) * (0.7 - 0.1),
        mistakes={
            "Equalised odds does not make the selection rates equal.": 0,
            "That leaves out the false positives, who are selected too.": (0.3 - 0.1) * 0.7,
            "That is the gap in base rates.": 0.3 - 0.1,
            "A gap is the higher rate less the lower.": (0.1 - 0.3) * (0.7 - 0.1),
        },
        hint="A selection rate is b × t + (1 − b) × f.",
    ),
    "a bound": ConstraintExercise(
        "Write a constraint that lets the two sexes' rates of `>50K` differ by at most 0.05.",
        _adult,
        means='abs(P(class=">50K" | sex=Female) - P(class=">50K" | sex=Male)) <= 0.05',
        hint="Either sex may be the one ahead, and the gap may be smaller than 0.05.",
    ),
    "the common rate": NumberExercise(
        "Under exact parity in a full table of Adult, both sexes have the same rate of `>50K`. What is it?",
        lambda: _adult().prob({"class": ">50K"}),
        mistakes={
            "That is midway between the two rates, but the sexes are not equally many.": lambda: (
                _adult().conditional("class", "sex")[">50K"].mean()
            )
        },
        circuit=_adult,
        hint="The best fit keeps each variable's own frequencies.",
    ),
    "a gain by hand": NumberExercise(
        "It rained on 10 of 20 days. The lawn was wet on 9 of those, and on 1 dry day. What is the gain of the Split "
        "on `rain`, in nats a row, without smoothing?",
        _gain(0.9),
        mistakes={
            "That is the log-likelihood after the Split.": _gain(0.9) + np.log(0.25),
            "That is in bits, and the gain is in nats.": _gain(0.9) / np.log(2),
            "That is the total over the 20 rows.": 20 * _gain(0.9),
        },
        hint="Take the mean log-likelihood after the Split, less that before it.",
    ),
    "a vtree for corral": Exercise(
        "Write a vtree for `corral` with `class` at the top left, A0 beside A1, and B0 beside B1.",
        _separates_the_gates,
        hint="Start with (class, ...), and include all seven columns.",
    ),
    "a perfect classifier": CircuitExercise(
        "Learn a circuit that classifies every row of `corral` correctly.",
        condition=_classifies_corral,
        hint="Give learn_psdd the target, and let it keep all the rows by passing them as valid too.",
    ),
    "sharing out": NumberExercise(
        "Of 10 ill patients, 4 have high glucose, 1 has low and 5 have no reading. Of 10 who are well, 2 have high "
        "and 8 have low. After EM, with no smoothing, what is P(ill | high glucose)?",
        (4 + 5 * 4 / 5) / (4 + 5 * 4 / 5 + 2),
        mistakes={
            "That drops the rows with a gap.": 4 / 6,
            "That shares the five rows out equally.": 6.5 / 8.5,
            "That counts all five rows as high.": 9 / 11,
        },
        hint="Share the five rows out as the other ill patients are.",
    ),
    "zeros that are gaps": Exercise(
        "From `pima`, make a table of only `glucose` and `class`, with a glucose of 0 as missing and the rest cut at "
        "100 and 140.",
        _is_ready,
        hint="Keep two columns, relabel 0 as None, and cut at 100 and 140.",
    ),
    "halfway": NumberExercise(
        "Average the table of two independent coins of 0.8 with that of two of 0.2. What is the violation of "
        "`X1 _|_ X2` there?",
        lambda: _halfway("X1 _|_ X2"),
        mistakes={
            "That averages the coins, and the task averages their tables.": 0,
            "That is the gap between the two conditionals.": lambda: _halfway("P(X1 | X2=0) = P(X1 | X2=1)"),
        },
        hint="Find a, b, c and d halfway, and then ad − bc.",
    ),
    "four into one": NumberExercise(
        "In the canonical circuit, `X1 _|_ X2, X3` gives eight equations. What is their rank?",
        lambda: wb.equations(wb.example("canonical"), "X1 _|_ X2, X3").rank,
        within=0,
        mistakes={"That counts all the equations, and some follow from others.": 8},
        circuit="canonical",
        hint="An r × c table has (r − 1)(c − 1) degrees of freedom.",
    ),
    "a blanket": Exercise(
        "In the chest clinic, list the names in the Markov blanket of `lung`.",
        _is_the_blanket,
        circuit="asia",
        hint="List the names of its parents, its children, and its children's other parents.",
    ),
    "a failed feature": NumberExercise(
        "In the `naive-bayes` example, F2 = 1 and F3 = 1, and F1 and F4 have failed. What is the probability of C = 1?",
        lambda: _class_of("F2=1, F3=1"),
        mistakes={
            "That takes the failed features as 0.": lambda: _class_of("F1=0, F2=1, F3=1, F4=0"),
            "That is one branch, and must be divided by the sum of both.": 0.4 * 0.3 * 0.6,
            "That leaves out the weights of the root.": 0.3 * 0.6 / (0.3 * 0.6 + 0.7 * 0.3),
        },
        circuit="naive-bayes",
        hint="The leaves of a failed feature are 1.",
    ),
    "a standard error": NumberExercise(
        "What is the standard error of an accuracy of 0.8 on 768 rows, as a share?",
        (0.8 * 0.2 / 768) ** 0.5,
        within=0.0005,
        mistakes={"That lacks the square root.": 0.8 * 0.2 / 768, "That is for a single row.": (0.8 * 0.2) ** 0.5},
        hint="It is √(p × (1 − p) / n).",
    ),
    "counting columns": NumberExercise(
        "How many binary features does `glass` have, after `wb.Discretiser` and `wb.one_hot`?",
        _glass_columns,
        within=0,
        mistakes={"That is the number of features before they are cut.": 9},
        hint="Cut with the class, then apply wb.one_hot to the features alone.",
    ),
    "a loss by hand": NumberExercise(
        "A network gives `land`, `town` and `forest` the probabilities 0.9, 0.5 and 0.2. What is its semantic loss?",
        lambda: -np.log(_island()),
        within=0.005,
        mistakes={
            "That is the probability that the rule holds.": _island,
            "That is in bits, and the loss is in nats.": lambda: -np.log2(_island()),
        },
        hint="Add up the three states that keep the rule, and take −ln of that.",
    ),
    "a rule for pictures": CircuitExercise(
        "Every cat and every dog is an animal, there are other animals too, and no picture shows both a cat and a "
        "dog. Give a circuit over `animal`, `cat` and `dog` that allows exactly the states that keep this rule.",
        variables="animal cat dog",
        allows="((cat or dog) -> animal) and not (cat and dog)",
        hint="Four of the eight states keep the rule.",
    ),
    "a threshold by hand": NumberExercise(
        "In the lesson's `patients`, what is P(ill | age < 60)?",
        lambda: _patients("P(ill=1 | age < 60)"),
        mistakes={
            "That is the probability of both together.": lambda: _patients("P(ill=1, age < 60)"),
            "That leaves out the ages from 40 to 60.": lambda: _patients("P(ill=1 | age < 40)"),
            "That counts all of the second piece.": lambda: _patients("P(ill=1)"),
        },
        hint="The indicators of the two pieces are 1 and ½.",
    ),
    "a mean by hand": NumberExercise(
        "In the lesson's `patients`, what is E[age | age > 30]?",
        lambda: _patients("E[age | age > 30]"),
        within=0.01,
        mistakes={
            "That keeps the first piece's middle at 30.": (0.25 * 30 + 0.5 * 60) / 0.75,
            "That takes the two pieces as equally likely, but half of the first is gone.": (35 + 60) / 2,
            "That is the middle of the range, but the density is not flat over it.": (30 + 80) / 2,
        },
        hint="Weigh the middle of each piece that is left by its probability, given age > 30.",
    ),
    "a waiting time": CircuitExercise(
        "Write a circuit over the number `wait` in which 30% do not wait at all, 20% wait over 10 minutes, and the "
        "mean wait is 6.5 minutes.",
        satisfies=["P(wait=0) = 0.3", "P(wait > 10) = 0.2", "E[wait] = 6.5"],
        within=0.001,
        condition=_never_waits_less_than_nothing,
        hint="Use a point at 0 and two intervals, and let the mean decide where the last one ends.",
    ),
    "pooling by hand": NumberExercise(
        "At doses 0 to 3, those who fell ill were 2 of 10, 9 of 15, 4 of 10 and 1 of 5. Under `rises with dose` and "
        "no smoothing, what is the fitted risk at dose 1?",
        (9 + 4 + 1) / (15 + 10 + 5),
        mistakes={
            "After that pooling, dose 3 is still out of order.": (9 + 4) / (15 + 10),
            "That averages the rates, but the groups differ in size.": (9 / 15 + 4 / 10 + 1 / 5) / 3,
        },
        hint="Add up the counts of neighbours that are out of order, until none are.",
    ),
    "a trend of your own": ConstraintExercise(
        "Write a constraint which says that at either dose the old are at least as likely to be ill as the young.",
        lambda: wb.factorised("(old, (dose, ill))"),
        means="P(ill=1 | old, dose) rises with old",
        hint="Name the dose after the bar, without a value.",
    ),
    "rows ruled out": NumberExercise(
        "At doses 0 to 3, those who fell ill were 1 of 10, 12 of 20, 3 of 10 and 8 of 10. How many rows does "
        "`always dose < 2 -> not ill` make impossible?",
        1 + 12,
        within=0,
        mistakes={"That counts those who stayed well too.": 10 + 20, "That includes dose 2.": 1 + 12 + 3},
        hint="A row breaks the rule if its dose is below 2 and it is ill.",
    ),
}
