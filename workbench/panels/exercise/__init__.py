"""A task with a Check button. Marking stays in the kernel, so the browser and saved files never hold the solution."""

from collections.abc import Hashable
from dataclasses import replace

from workbench.course.marking import Exercise, Feedback
from workbench.drafts.draft import Draft
from workbench.engine.errors import WorkbenchError
from workbench.panels.panel import Panel, View
from workbench.panels.toolbar.script import circuit_code
from workbench.workspace.background import Derived, Identity
from workbench.workspace.document import Document
from workbench.workspace.opening import blank
from workbench.workspace.workspace import Workspace


def ready_for(exercise: Exercise, document: Document) -> Document:
    """A circuit to draw begins with only its variables."""
    return replace(blank(document), draft=Draft(exercise.variables)) if exercise.kind == "circuit" else document


class ExercisePanel(Panel):
    """The answer is the circuit on the screen, or else the document's typed `answer`."""

    name, title, region = "exercise", "Exercise", "top"
    actions = ("write", "check", "code")

    def __init__(self, workspace: Workspace, exercise: Exercise) -> None:
        super().__init__(workspace)
        self._exercise, workspace.task = exercise, exercise.task
        self._mark: Derived[Feedback] = Derived(workspace)

    def _key(self, document: Document) -> Hashable:
        return Identity(document.draft or document.circuit) if self._exercise.kind == "circuit" else document.answer

    def view(self) -> View:
        document, mark = self.workspace.document, self._mark
        key, shown = self._key(document), None
        if mark.key == key:
            shown = {"right": bool(mark.value), "text": mark.error if mark.value is None else mark.value.text}
        return {
            "task": {"text": self._exercise.task, "kind": self._exercise.kind},
            # In one key, so that the browser never has a mark without the answer that it is for.
            "work": {"answer": document.answer, "mark": shown, "checking": mark.is_wanted(key) and not shown},
        }

    def write(self, text: str) -> None:
        self.workspace.edit("the answer", lambda document: replace(document, answer=text.strip()), meant=("answer",))

    def check(self) -> None:
        with self.workspace.changing():
            document = self._answered()
            answer = document.circuit if self._exercise.kind == "circuit" else document.answer
            self._mark.request(self._key(document), lambda: self._exercise.check(answer))

    def code(self) -> str:
        """The answer as a cell. A grader runs the notebook afresh, and sees nothing that was done on the screen."""
        document = self._answered()
        if self._exercise.kind == "circuit":
            return f"import workbench as wb\n\nanswer = {circuit_code(document.circuit)}"
        return f"answer = {document.answer!r}"

    def _answered(self) -> Document:
        document = self.workspace.document
        if self._exercise.kind == "circuit":
            document.require_finished()
        elif not document.answer:
            raise WorkbenchError("Type your answer first.")
        return document
