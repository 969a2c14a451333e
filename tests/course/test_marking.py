"""The classes that define an exercise."""

import pytest

import workbench as wb
from workbench import course


@pytest.mark.parametrize("name", course.EXERCISES)
def test_an_answer_of_another_kind_gets_feedback_and_no_traceback(name):
    for answer in (None, 7777.5, "A _|_", "", [], {"A": 1}, object(), wb.example("lawn")):
        assert not course.check(name, answer)
