"""The exercises of the lessons from 6 on."""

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


EXERCISES: dict[str, Exercise] = {
    "an X-ray": NumberExercise(
        "In the chest clinic, what is P(lung=yes | do(xray=yes))?",
        lambda: wb.example("asia").prob("lung=yes", do={"xray": "yes"}),
        within=1e-4,
        mistakes={"That is after seeing a bad X-ray.": lambda: wb.example("asia").prob("lung=yes", given="xray=yes")},
        hint="Forging a test result changes none of its causes.",
    ),
    "a direct effect": NumberExercise(
        "What share of women would Berkeley admit if they applied to the departments in the proportions of the men?",
        lambda: _womens_rate("Male"),
        mistakes={"That is the share with the women's own proportions.": lambda: _womens_rate("Female")},
        hint="Weigh each department's rate for women by its share of the men.",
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
        hint="The best fit keeps each variable's own frequencies.",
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
    "zeros that are gaps": Exercise(
        "From `pima`, make a table of only `glucose` and `class`, with a glucose of 0 as missing and the rest cut at "
        "100 and 140.",
        _is_ready,
        hint="Keep two columns, relabel 0 as None, and cut at 100 and 140.",
    ),
    "four into one": NumberExercise(
        "In the canonical circuit, `X1 _|_ X2, X3` gives eight equations. What is their rank?",
        lambda: wb.equations(wb.example("canonical"), "X1 _|_ X2, X3").rank,
        within=0,
        mistakes={"That counts all the equations, and some follow from others.": 8},
        hint="An r × c table has (r − 1)(c − 1) degrees of freedom.",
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
}
