"""The exercises of lessons 0 to 5."""

from math import log
from typing import Any

import workbench as wb
from workbench.course.circuits import CircuitExercise
from workbench.course.constraints import ConstraintExercise
from workbench.course.marking import Exercise
from workbench.course.numbers import NumberExercise, as_number

_COIN_PRICE = 0.9 * log(0.9) + 0.1 * log(0.1) - log(0.5)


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
    "a violation by hand": NumberExercise(
        "A college admits 10 of 40 women and 30 of 60 men. What is the violation of `admit _|_ gender`?",
        abs(0.1 - 0.4 * 0.4),
        mistakes={
            "That is the gap between the two rates of admission.": 30 / 60 - 10 / 40,
            "That is P(Admitted) × P(Female), which is one side of the equation.": 0.4 * 0.4,
            "A violation is the size of a gap, so it is never negative.": 0.1 - 0.4 * 0.4,
        },
        hint="Compare P(Admitted, Female) with P(Admitted) × P(Female).",
    ),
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
        circuit="mixture",
        hint="Set both indicators of X1 to 1, so that A and B are 1.",
    ),
    "a conditional by hand": NumberExercise(
        "From the drawing alone, work out P(X1 = 1 | X2 = 1) in the mixture.",
        lambda: wb.example("mixture").prob("X1", given="X2"),
        mistakes={
            "That is P(X1 = 1, X2 = 1).": lambda: wb.example("mixture").prob("X1 and X2"),
            "That is P(X1 = 1), without the evidence.": lambda: wb.example("mixture").prob("X1"),
            "That is P(X2 = 1 | X1 = 1).": lambda: wb.example("mixture").prob("X2", given="X1"),
        },
        circuit="mixture",
        hint="Divide the pass for both values by the pass for the evidence alone.",
    ),
    "two coins that agree": CircuitExercise(
        "Make a circuit over `A` and `B` in which both are fair coins, and they agree with probability 0.9.",
        satisfies=["P(A=1) = 0.5", "P(B=1) = 0.5", "P(A <-> B) = 0.9"],
        hint="Branch on A, and give B a different leaf in each branch.",
    ),
    "counting states": NumberExercise(
        "The formula `(A or B) and (B -> C)` is compiled. What is P(A=1)?",
        lambda: wb.compile_formula("(A or B) and (B -> C)").prob("A"),
        mistakes={
            "That is a share of all eight states, but only those that the formula allows count.": 3 / 8,
            "That leaves out a state: `B -> C` is true whenever B is 0.": 2 / 3,
        },
        hint="List the states that the formula allows. They are equally probable.",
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
        hint="Put each variable in a bracket with its partner.",
    ),
    "solve for a weight": NumberExercise(
        "In the lawn, keep w1 = 0.3 and w5 = 0.2. Which w3 satisfies `P(wet=1) = 0.35`?",
        (0.35 - 0.7 * 0.2) / 0.3,
        mistakes={"That is w1·w3.": 0.35 - 0.7 * 0.2, "That leaves out w2, which is 1 − w1.": (0.35 - 0.2) / 0.3},
        circuit="lawn",
        hint="P(wet=1) is w1·w3 + w2·w5.",
    ),
    "a rank": NumberExercise(
        "What is the rank of `X1 _|_ X2 | X3` in the canonical circuit?",
        lambda: _rank("X1 _|_ X2 | X3"),
        within=0,
        mistakes={"That counts all the equations, and some follow from others.": 8, "That is for one value of X3.": 1},
        circuit="canonical",
        hint="There is one 2 × 2 table for each value of X3.",
    ),
    "a linear constraint": ConstraintExercise(
        "Write a constraint of your own whose system in the canonical circuit is linear, with rank 1.",
        "canonical",
        unlike="P(X1=1 | X2=1) = 0.5",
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
    "on the edge": ConstraintExercise(
        "Write a constraint of your own whose verdict in the rainbow circuit is boundary, and which a full table can "
        "satisfy with no weight at 0.",
        "rainbow",
        verdict="boundary",
        unlike="Rbow _|_ Rain",
        hint="Look for two probabilities that differ by a product of weights.",
    ),
    "how far": NumberExercise(
        "In a factorised circuit with `P(C=1, F1=1) = 0.09`, how high can P(C=0, F1=0) be?",
        (1 - 0.09**0.5) ** 2,
        mistakes={"That is how high it can be in a full table.": 1 - 0.09, "That is P(C=0) there.": 1 - 0.09**0.5},
        circuit="factorized",
        hint="It is highest when P(C=1) and P(F1=1) are equal.",
    ),
    "a price by hand": NumberExercise(
        "A coin fell heads 9 times in 10. What is the price of `P(heads=1) = 0.5`, without smoothing?",
        _COIN_PRICE,
        mistakes={
            "That is in bits. Use the natural logarithm.": _COIN_PRICE / log(2),
            "That uses logarithms to base 10. Use the natural logarithm.": _COIN_PRICE / log(10),
            "That is for all ten tosses, and a price is per row.": 10 * _COIN_PRICE,
            "A price is the fit given up, so subtract the other way round.": -_COIN_PRICE,
        },
        hint="Compare the log-likelihoods at 0.9 and at 0.5.",
    ),
    "a weight": Exercise(
        "Find a penalty weight at which the soft `admit _|_ gender` leaves a violation between 0.004 and 0.006 in the "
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
