"""Marks the exercises of the course in `notebooks/`, against answers that the engine works out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from workbench.engine.errors import WorkbenchError, check_choice, collected_warnings


@dataclass(frozen=True)
class Feedback:
    """True if the answer is right."""

    right: bool
    text: str

    def __bool__(self) -> bool:
        return self.right

    def __repr__(self) -> str:
        return self.text


def check(exercise: str, answer: Any) -> Feedback:
    """Say whether `answer` is right for that exercise of the course, with a hint if it is not."""
    check_choice("The exercise", exercise, _EXERCISES)
    if answer is None:
        return Feedback(False, "Replace None with your answer, and run the cell again.")
    is_right, hint = _EXERCISES[exercise]
    try:
        with collected_warnings():
            right = bool(is_right(answer))
    except WorkbenchError as error:
        return Feedback(False, f"✗ {error}")
    except (TypeError, ValueError, AttributeError, KeyError):
        return Feedback(False, f"✗ That is not the kind of answer asked for. {hint}")
    return Feedback(right, "✓ Right." if right else f"✗ Not yet. {hint}")


def _near(expected: Callable[[], float], within: float = 1e-3) -> Callable[[Any], bool]:
    return lambda answer: abs(float(answer) - expected()) <= within


def _berkeley() -> Any:
    return wb.full_table(wb.dataset("berkeley"))


def _price(constraint: str) -> float:
    return wb.fit(_berkeley(), wb.dataset("berkeley"), constraints=constraint, smoothing=0).price or 0.0


def _verdict(example: str, wanted: str) -> Callable[[Any], bool]:
    return lambda answer: wb.definability(wb.example(example), answer).verdict == wanted


def _holds_probabilities(circuit: Any, expected: dict[str, float]) -> bool:
    return all(abs(circuit.prob(event) - value) < 1e-6 for event, value in expected.items())


def _soft_violation(weight: float) -> float:
    constraint = wb.Constraint("admit _|_ gender", weight=weight)
    return wb.violation(
        wb.fit(_berkeley(), wb.dataset("berkeley"), constraints=[constraint], smoothing=0).circuit, constraint
    )


def _is_a_bound_of_five_points(answer: str) -> bool:
    def allows(gap: float) -> bool:
        rates = {"Female": 0.3, "Male": 0.3 + gap}
        rows = [
            (who, ">50K" if at < round(100 * rate) else "<=50K") for who, rate in rates.items() for at in range(100)
        ]
        table = pd.DataFrame(rows, columns=["sex", "class"])
        return wb.violation(wb.fit(wb.full_table(table), table, smoothing=0).circuit, answer) < 1e-9

    return [allows(gap) for gap in (-0.06, -0.05, 0, 0.05, 0.06)] == [False, True, True, True, False]


def _allows_exactly_one(circuit: Any) -> bool:
    shares = [circuit.prob({name: name == true for name in "ABC"}) for true in "ABC"]
    return circuit.properties.psdd and min(shares) > 0 and abs(sum(shares) - 1) < 1e-9


def _is_another_impossibility(answer: str) -> bool:
    lessons_own = "".join(str(answer).split()) == "P(Rbow=1|Rain=0)=0.5"
    return not lessons_own and _verdict("rainbow", "impossible")(answer)


def _direct_effect() -> float:
    table = wb.dataset("berkeley")
    women, men = (table[table["gender"] == gender] for gender in ("Female", "Male"))
    rates = (women["admit"] == "Admitted").groupby(women["dept"], observed=True).mean()
    return float((rates * men["dept"].value_counts(normalize=True)).sum())


def _island_loss() -> float:
    land, town, forest = wb.variables("land town forest")
    return -np.log((land(0.9) * town(0.5) * forest(0.2)).prob("(land <-> (town or forest)) and not (town and forest)"))


def _is_ready(table: Any) -> bool:
    glucose = wb.dataset("pima")["glucose"]
    bins = pd.cut(glucose, [0, 100, 140, np.inf])
    return set(table) == {"glucose", "class"} and np.array_equal(
        *(pd.factorize(c)[0] for c in (table["glucose"], bins))
    )


def _separates_the_gates(vtree: Any) -> bool:
    vtree = wb.Vtree(vtree)
    groups = [set(vtree.variables_under(node)) for node in range(len(vtree))]
    return (
        vtree.shape()[0] == "class"
        and set(vtree.variables) == set(wb.dataset("corral"))
        and {"A0", "A1"} in groups
        and {"B0", "B1"} in groups
    )


_EXERCISES: dict[str, tuple[Callable[[Any], object], str]] = {
    "department A": (
        _near(lambda: _berkeley().prob("admit=Admitted", given="gender=Female, dept=A")),
        "Give circuit.prob both conditions in given=.",
    ),
    "a second price": (_near(lambda: _price("dept _|_ gender"), 1e-4), "Fit with smoothing=0, and read run.price."),
    "a marginal by hand": (
        _near(lambda: wb.example("mixture").prob("X2"), 1e-6),
        "Set both indicators of X1 to 1, so that A and B are 1.",
    ),
    "two coins that agree": (
        lambda c: _holds_probabilities(c, {"A": 0.5, "B": 0.5, "A <-> B": 0.9}),
        "Branch on A, and give B a different leaf in each branch.",
    ),
    "exactly one": (_allows_exactly_one, "Say that one is true, and that no two are."),
    "a small vtree": (
        lambda v: wb.compile_formula("(A <-> X) and (B <-> Y) and (C <-> Z)", vtree=v).num_parameters <= 9,
        "Make each pair siblings.",
    ),
    "a rank": (
        _near(lambda: wb.equations(wb.example("canonical"), "X1 _|_ X2 | X3").rank or 0, 0),
        "There is one 2 × 2 table for each value of X3.",
    ),
    "a linear constraint": (
        lambda text: (system := wb.equations(wb.example("canonical"), text)).degree == 1 and system.rank == 1,
        "Use no condition and no product.",
    ),
    "for free": (_verdict("naive-bayes", "always"), "What does naive Bayes assume?"),
    "out of reach": (_is_another_impossibility, "Find one of your own. A rainbow needs both rain and sun."),
    "a weight": (
        lambda weight: 0.004 <= _soft_violation(weight) <= 0.006,
        "A larger weight gives a smaller violation.",
    ),
    "an exact price": (_near(lambda: _price("admit _|_ dept"), 1e-4), "It is the mutual information. Use smoothing=0."),
    "an X-ray": (
        _near(lambda: wb.example("asia").prob("lung=yes", do={"xray": "yes"}), 1e-4),
        "Forging a test result changes none of its causes.",
    ),
    "a direct effect": (
        _near(_direct_effect),
        "Weigh each department's rate for women by its share of the men.",
    ),
    "a bound": (_is_a_bound_of_five_points, 'Bound abs(P(class=">50K" | sex=Female) - P(class=">50K" | sex=Male)).'),
    "the common rate": (
        _near(lambda: float(np.mean(wb.dataset("adult")["class"] == ">50K"))),
        "The best fit keeps each variable's own frequencies.",
    ),
    "a vtree for corral": (_separates_the_gates, "Start with (class, ...), and include all seven columns."),
    "a perfect classifier": (
        lambda c: all(
            c.prob({"class": row.pop("class")}, given=row) > 0.5 for row in wb.dataset("corral").to_dict("records")
        ),
        "Give learn_psdd the target, and let it keep all the rows by passing them as valid too.",
    ),
    "zeros that are gaps": (_is_ready, "Keep two columns, relabel 0 as None, and cut at 100 and 140."),
    "four into one": (
        _near(lambda: wb.equations(wb.example("canonical"), "X1 _|_ X2, X3").rank or 0, 0),
        "An r × c table has (r − 1)(c − 1) degrees of freedom.",
    ),
    "counting columns": (
        _near(
            lambda: wb.one_hot(
                wb.Discretiser().fit_transform((t := wb.dataset("glass")).iloc[:, :-1], t["class"])
            ).shape[1],
            0,
        ),
        "Cut with the class, then apply wb.one_hot to the features alone.",
    ),
    "a loss by hand": (_near(_island_loss, 5e-3), "Add up the three states that keep the rule, and take −ln of that."),
}
