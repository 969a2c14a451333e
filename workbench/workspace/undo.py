"""The present document, the edits that change it, and the way back."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from workbench.workspace.background import Monitor
from workbench.workspace.document import Document
from workbench.workspace.jobs.runner import Runner
from workbench.workspace.selection import Selection

MAX_UNDO = 100


class Revision(NamedTuple):
    """A document to return to, and a name for the edit that this would undo or redo."""

    label: str
    document: Document


class History(Monitor):
    """Every change of the document passes through here, whether a person or a job made it."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.past: deque[Revision] = deque(maxlen=MAX_UNDO)
        self.future: deque[Revision] = deque()
        self.runner, self.selection = Runner(self), Selection()
        # Each is given the document before and after an edit, ahead of the observers.
        self.followers: list[Callable[[Document, Document], None]] = []

    def edit(self, label: str, change: Callable[[Document], Document]) -> None:
        """Make one undoable change. If `change` raises, nothing has happened.

        It runs under the lock, since training replaces the document at each step. Do slow work beforehand.
        """
        with self.lock:
            changed = change(self.document)
            if changed != self.document:
                self.checkpoint(label)
                self.adopt(changed)

    def edit_slowly(self, label: str, change: Callable[[Document], Document]) -> None:
        """The same for a `change` that takes time. It runs outside the lock, and again if the document moved on."""
        while True:
            with self.lock:
                self.runner.stop()
                before = self.document
            changed = change(before)
            with self.lock:
                if self.document is before:
                    self.edit(label, lambda _: changed)  # noqa: B023 - it is called at once
                    self.notify()
                    return

    def checkpoint(self, label: str) -> None:
        """Let Undo return to the present document."""
        with self.lock:
            self.past.append(Revision(label, self.document))
            self.future.clear()

    def undo(self) -> None:
        self._travel(self.past, self.future)

    def redo(self) -> None:
        self._travel(self.future, self.past)

    def _travel(self, source: deque[Revision], destination: deque[Revision]) -> None:
        with self.lock:
            if source:
                label, document = source.pop()
                destination.append(Revision(label, self.document))
                # A run that carried on would overwrite the document that was asked for.
                self.runner.stop()
                self.adopt(document)

    def adopt(self, document: Document, *, quietly: bool = False) -> None:
        """Change the document without a way back. Hold the lock. If `quietly`, only the selection is told."""
        before, self.document = self.document, document
        self.selection.follow(before, document)
        if not quietly:
            for follow in self.followers:
                follow(before, document)
            self.notify()
