"""Turns a table of right and wrong answers into test cases."""

import pytest

from workbench import course


def cases(answers):
    """`answers` maps a name to its right answers, and to its wrong ones, each with some words of its feedback.

    An answer that is a lambda is worked out when its test runs.
    """
    for name, (right, wrong) in answers.items():
        for at, (answer, words) in enumerate([*((answer, "✓") for answer in right), *wrong]):
            yield pytest.param(name, answer, words, id=f"{name}-{at}")


def assert_marked(name, answer, words):
    feedback = course.check(name, answer() if getattr(answer, "__name__", "") == "<lambda>" else answer)
    assert bool(feedback) == (words == "✓"), feedback
    assert words in feedback.text


def assert_covered(answers, exercises):
    assert answers.keys() == exercises.keys()
    assert all(len(right) >= 2 and len(wrong) >= 2 for right, wrong in answers.values())
