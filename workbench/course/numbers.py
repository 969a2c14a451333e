"""Exercises whose answer is a number."""

import functools
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from workbench.course.marking import Exercise, GivenCircuit, NotYetError
from workbench.engine.constraints.arithmetic import evaluate
from workbench.engine.errors import WorkbenchError, check_number, shorten
from workbench.engine.language.parser import parse_statement
from workbench.engine.language.syntax import Comparison

GivenNumber = float | str | Callable[[], Any]
_ROUNDING = 1e-13


def as_number(given: Any) -> float:
    """One finite number, from any type that holds one, or from text such as `89/108` or `82.4%`."""
    try:
        value = np.asarray(given).item() if isinstance(given, list | tuple) else given
        value = value.item() if hasattr(value, "item") else value
        if not isinstance(value, bool):
            number = float(_worked_out(value) if isinstance(value, str) else value)
            if math.isfinite(number):
                return number
    except (TypeError, ValueError, ArithmeticError, LookupError, RuntimeError):
        pass
    raise WorkbenchError(f"Give one number, such as 0.25, 1/4 or 25%, not {shorten(repr(given))}.")


def _worked_out(text: str) -> Fraction:
    if re.search(r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)", text):
        raise ValueError("the comma may be a decimal point, or part the thousands")
    text = re.sub(r"(\d*)\s*([¼-¾⅐-⅞])", lambda m: f"({m[1] or 0}+{unicodedata.numeric(m[2])})", text)
    text = re.sub(r"(?<=\d),(?=\d)", ".", text.strip().removeprefix("+")).replace("÷", "/")
    text = re.sub(r"([\d.]+(?:[eE][-+]?\d+)?)\s*%", r"(\1/100)", text)
    statement = parse_statement(f"({text}) = 0")
    assert isinstance(statement, Comparison)
    return evaluate(statement.left, {}, Fraction)[statement.left]


class NumberExercise(Exercise):
    """A task whose answer is a number, or a function that works it out. It may be off by `within`, as the task says.

    `mistakes` maps a sentence of feedback to the wrong number that earns it.
    """

    kind = "number"

    def __init__(
        self,
        task: str,
        answer: GivenNumber,
        *,
        within: float = 0.001,
        mistakes: Mapping[str, GivenNumber] | None = None,
        circuit: GivenCircuit | None = None,
        hint: str = "",
    ) -> None:
        super().__init__(task, None, circuit=circuit, hint=hint)
        self._within = check_number("within", within)
        self._answer = _when_needed(answer)
        self._mistakes = {sentence: _when_needed(number) for sentence, number in (mistakes or {}).items()}
        self._precision = f"to within {np.format_float_positional(self._within, trim='-')}" if within else "exactly"
        self.task += f" Give it {self._precision}."

    def _prepare(self) -> None:
        for number in (self._answer, *self._mistakes.values()):
            number()

    def _read(self, answer: Any) -> float:
        return as_number(answer)

    def _mark(self, answer: float) -> str:
        right = self._answer()
        if self._is_near(answer, right):
            return ""
        for sentence, number in self._mistakes.items():
            if self._is_near(answer, number()):
                raise NotYetError(sentence)
        if 0 < right < 1 < answer and self._is_near(answer / 100, right):
            raise NotYetError(f"{answer:g} is more than 1. If it is a percentage, write it as the text '{answer:g}%'.")
        if any(answer == float(f"{right:.{digits}g}") for digits in range(2, 16)):
            raise NotYetError(f"{answer:.15g} is rounded too far. Give it {self._precision}.")
        raise NotYetError(f"It is not {answer:.10g}{f', {self._precision}' if self._within else ''}.")

    def _is_near(self, answer: float, number: float) -> bool:
        return abs(answer - number) <= self._within + _ROUNDING * max(abs(number), self._within or 1)


def _when_needed(given: Any) -> Callable[[], float]:
    if callable(given) and not hasattr(given, "__float__"):
        return functools.cache(lambda: as_number(given()))
    number = as_number(given)
    return lambda: number
