"""What all exercises share: a task, and the way from an answer to its feedback."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.circuits.examples import example
from workbench.engine.errors import WorkbenchError, collected_warnings, shorten
from workbench.engine.graph.weighted import check_circuit

# Given an answer, it returns True, or else False or a sentence that says what is wrong.
Condition = Callable[[Any], object]
# A function is called only when the circuit is needed, and text is the name of an example.
GivenCircuit = Circuit | str | Callable[[], Circuit]


@dataclass(frozen=True)
class Feedback:
    """True if the answer is right. Its `text` says why."""

    right: bool
    text: str

    def __bool__(self) -> bool:
        return self.right

    def __repr__(self) -> str:
        return self.text


class NotYetError(Exception):
    """An answer of the right kind is wrong. The message says what it does."""


class Exercise:
    """A task with an answer of any kind. `condition(answer)` returns True, or a sentence that says what is wrong.

    The `hint` is added to the feedback on a wrong answer. A screen with this exercise opens on `circuit`.
    """

    # What the screen takes as the answer.
    kind: ClassVar[str] = "text"
    # Those that a new drawing begins with.
    variables: tuple[Variable, ...] = ()

    def __init__(
        self, task: str, condition: Condition | None, *, circuit: GivenCircuit | None = None, hint: str = ""
    ) -> None:
        if not (isinstance(task, str) and task.strip() and isinstance(hint, str)):
            raise WorkbenchError("Give an exercise's task, and any hint, as text.")
        if not (callable(condition) or (condition is None and type(self) is not Exercise)):
            raise WorkbenchError(f"A condition is a function of the answer, not {shorten(repr(condition))}.")
        self.task, self._condition, self._given, self._hint = task.strip(), condition, circuit, hint

    @functools.cached_property
    def circuit(self) -> Circuit | None:
        """The circuit that a screen with this exercise opens on, if it has one."""
        if (given := self._given) is None:
            return None
        circuit = example(given) if isinstance(given, str) else given() if callable(given) else given
        check_circuit(circuit)
        return circuit

    def check(self, answer: Any) -> Feedback:
        """Mark an answer. One that is wrong or cannot be read gets feedback, and raises no error."""
        if answer is None:
            return Feedback(False, "Replace None with your answer, and run the cell again.")
        with collected_warnings():
            self._prepare()
            try:
                answer = self._read(answer)
                remark = self._mark(answer)
                self._apply_condition(answer)
            except NotYetError as fault:
                return Feedback(False, " ".join(filter(None, ("✗ Not yet.", str(fault), self._hint))))
            except WorkbenchError as error:
                return Feedback(False, f"✗ {error}")
        return Feedback(True, f"✓ Right. {remark}".strip())

    def require(self, answer: Any) -> None:
        """Raise an `AssertionError` with the feedback unless the answer is right. This is the test for a grader."""
        if not (feedback := self.check(answer)):
            raise AssertionError(feedback.text)

    def _prepare(self) -> None:
        """Work out what marking needs. An error here is the author's, so it is raised."""

    def _read(self, answer: Any) -> Any:
        return answer

    def _mark(self, answer: Any) -> str:
        """What to say of a right answer. A wrong one raises `NotYetError`."""
        return ""

    def _apply_condition(self, answer: Any) -> None:
        try:
            found = True if self._condition is None else self._condition(answer)
            if isinstance(found, str) or not found:
                raise NotYetError(found if isinstance(found, str) else "")
        except WorkbenchError:
            raise
        except (TypeError, ValueError, AttributeError, LookupError) as error:
            raise WorkbenchError(f"That is not the kind of answer asked for. {self._hint}".strip()) from error

    def __repr__(self) -> str:
        return self.task
