"""Exercises that mark themselves: those of the course in `notebooks/`, and the classes to write your own."""

from typing import Any

from workbench.course import early, late
from workbench.course.circuits import CircuitExercise
from workbench.course.constraints import ConstraintExercise
from workbench.course.marking import Exercise, Feedback
from workbench.course.numbers import NumberExercise
from workbench.engine.errors import check_choice

__all__ = ["CircuitExercise", "ConstraintExercise", "Exercise", "Feedback", "NumberExercise", "check", "exercise"]

EXERCISES = early.EXERCISES | late.EXERCISES


def exercise(name: str) -> Exercise:
    """The course's exercise of that name."""
    check_choice("The exercise", name, EXERCISES)
    return EXERCISES[name]


def as_exercise(given: Exercise | str) -> Exercise:
    return given if isinstance(given, Exercise) else exercise(given)


def check(exercise: Exercise | str, answer: Any) -> Feedback:
    """Say whether `answer` is right for an exercise, or for the course's exercise of that name, and if not, why."""
    return as_exercise(exercise).check(answer)
