"""Marks the exercises of the course in `notebooks/`, against answers that the engine works out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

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
    table = wb.dataset("adult")[["sex", "class"]]
    circuit = wb.fit(wb.full_table(table), table, constraints=answer, smoothing=0).circuit
    women, men = (circuit.prob({"class": ">50K"}, given={"sex": sex}) for sex in ("Female", "Male"))
    return abs(men - women - 0.05) < 1e-4


def _direct_effect() -> float:
    return _berkeley().prob("admit=Admitted", do={"gender": "Female"}, parents={"gender": ["dept"]})


def _is_ready(table: Any) -> bool:
    return table.shape == (768, 2) and table["glucose"].isna().sum() == 5 and table["glucose"].nunique() == 3


def _separates_the_gates(vtree: Any) -> bool:
    vtree = wb.Vtree(vtree)
    groups = [set(vtree.variables_under(node)) for node in range(len(vtree))]
    return (
        vtree.shape()[0] == "class" and len(vtree.variables) == 7 and {"A0", "A1"} in groups and {"B0", "B1"} in groups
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
    "exactly one": (
        lambda c: (
            c.properties.psdd
            and _holds_probabilities(
                c, dict.fromkeys(("A and not (B or C)", "B and not (A or C)", "C and not (A or B)"), 1 / 3)
            )
        ),
        "Say that one is true, and that no two are.",
    ),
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
    "out of reach": (_verdict("rainbow", "impossible"), "A rainbow needs both rain and sun."),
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
        "Weigh each department's rate for women by its share of all applicants.",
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
}
