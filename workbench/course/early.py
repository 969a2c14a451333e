"""The exercises of lessons 0 to 5."""

from typing import Any

import workbench as wb
from workbench.course.circuits import CircuitExercise
from workbench.course.constraints import ConstraintExercise
from workbench.course.marking import Exercise
from workbench.course.numbers import NumberExercise, as_number


def _berkeley() -> Any:
    return wb.full_table(wb.dataset("berkeley"))


def _fitted(constraint: Any) -> Any:
    return wb.fit(_berkeley(), wb.dataset("berkeley"), constraints=[constraint], smoothing=0)


def _rank(constraint: str) -> int | None:
    return wb.equations(wb.example("canonical"), constraint).rank


def _is_small(vtree: Any) -> bool | str:
    count = wb.compile_formula("(A <-> X) and (B <-> Y) and (C <-> Z)", vtree=vtree).num_parameters
    return count <= 9 or f"On that vtree the formula takes {count} weights."


def _is_linear(constraint: Any) -> bool | str:
    system = wb.equations(wb.example("canonical"), constraint)
    return (system.degree, system.rank) == (1, 1) or f"Its system has degree {system.degree} and rank {system.rank}."


def _leaves_the_violation(weight: Any) -> bool | str:
    constraint = wb.Constraint("admit _|_ gender", weight=as_number(weight))
    left = wb.violation(_fitted(constraint).circuit, constraint)
    return 0.004 <= left <= 0.006 or f"That weight leaves a violation of {left:.3g}."


EXERCISES: dict[str, Exercise] = {
    "department A": NumberExercise(
        "In the Berkeley table, what is the probability that a woman who applied to department A was admitted?",
        lambda: _berkeley().prob("admit=Admitted", given="gender=Female, dept=A"),
        mistakes={
            "That is the rate for women in all departments.": lambda: _berkeley().prob(
                "admit=Admitted", given="gender=Female"
            ),
            "That is the rate for everyone in department A.": lambda: _berkeley().prob(
                "admit=Admitted", given="dept=A"
            ),
            "That is the share of all applicants who are women admitted to A.": lambda: _berkeley().prob(
                "admit=Admitted, gender=Female, dept=A"
            ),
        },
        hint="Give circuit.prob both conditions in given=.",
    ),
    "a second price": NumberExercise(
        "What is the price of `dept _|_ gender` in the Berkeley table, without smoothing?",
        lambda: _fitted("dept _|_ gender").price,
        within=1e-4,
        mistakes={"That is the price of `admit _|_ gender`.": lambda: _fitted("admit _|_ gender").price},
        hint="Fit with smoothing=0, and read run.price.",
    ),
    "a marginal by hand": NumberExercise(
        "From the drawing alone, work out P(X2 = 1) in the mixture.",
        lambda: wb.example("mixture").prob("X2"),
        mistakes={
            "That is P(X2 = 0).": lambda: wb.example("mixture").prob("not X2"),
            "That is P(X1 = 1).": lambda: wb.example("mixture").prob("X1"),
        },
        hint="Set both indicators of X1 to 1, so that A and B are 1.",
    ),
    "two coins that agree": CircuitExercise(
        "Make a circuit over `A` and `B` in which both are fair coins, and they agree with probability 0.9.",
        satisfies=["P(A=1) = 0.5", "P(B=1) = 0.5", "P(A <-> B) = 0.9"],
        hint="Branch on A, and give B a different leaf in each branch.",
    ),
    "exactly one": CircuitExercise(
        "Make a PSDD over `A`, `B` and `C` that allows just the states in which exactly one of them is true.",
        allows="(A or B or C) and not (A and B) and not (A and C) and not (B and C)",
        properties="psdd",
        hint="Say that one is true, and that no two are.",
    ),
    "a small vtree": Exercise(
        "Give a vtree on which `(A <-> X) and (B <-> Y) and (C <-> Z)` compiles to at most 9 weights.",
        _is_small,
        hint="Make each pair siblings.",
    ),
    "a rank": NumberExercise(
        "What is the rank of `X1 _|_ X2 | X3` in the canonical circuit?",
        lambda: _rank("X1 _|_ X2 | X3"),
        within=0,
        mistakes={"That counts all the equations, and some follow from others.": 8, "That is for one value of X3.": 1},
        hint="There is one 2 × 2 table for each value of X3.",
    ),
    "a linear constraint": ConstraintExercise(
        "Write a constraint whose system in the canonical circuit is linear, with rank 1.",
        "canonical",
        condition=_is_linear,
        hint="Multiply no probability by another.",
    ),
    "for free": ConstraintExercise(
        "Write a constraint whose verdict in the naive Bayes circuit is always, and which a full table can break.",
        "naive-bayes",
        verdict="always",
        hint="What does naive Bayes assume?",
    ),
    "out of reach": ConstraintExercise(
        "Write a constraint of your own that is impossible in the rainbow circuit, and which a full table can satisfy.",
        "rainbow",
        verdict="impossible",
        unlike="P(Rbow=1 | Rain=0) = 0.5",
        hint="A rainbow needs both rain and sun.",
    ),
    "a weight": Exercise(
        "Find a weight at which the soft `admit _|_ gender` leaves a violation between 0.004 and 0.006 in the "
        "Berkeley table, without smoothing.",
        _leaves_the_violation,
        hint="A larger weight gives a smaller violation.",
    ),
    "an exact price": NumberExercise(
        "What is the price of `admit _|_ dept` in the Berkeley table, without smoothing?",
        lambda: _fitted("admit _|_ dept").price,
        within=1e-4,
        mistakes={"That is the price of `dept _|_ gender`.": lambda: _fitted("dept _|_ gender").price},
        hint="It is the mutual information. Use smoothing=0.",
    ),
}
