"""The present document, the edits that change it, and the way back."""

from collections import deque
from collections.abc import Callable, Container
from typing import NamedTuple

from workbench.workspace import losses, renames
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
        # Shown above every view until it is dismissed.
        self.notice = ""
        self._loss = ""

    def edit(self, label: str, change: Callable[[Document], Document], *, meant: Container[str] = ()) -> str:
        """Make one undoable change. If `change` raises, nothing has happened.

        Whatever work it drops is announced, and the notice returned, except for the `losses.KINDS` that are `meant`.
        It runs under the lock, since training replaces the document at each step. Do slow work beforehand.
        """
        with self.lock:
            changed = change(before := self.document)
            if changed == before:
                return ""
            self.checkpoint(label)
            self.adopt(changed, meant=meant)
            if moved := renames.moved_bins(before, changed):
                self.remark(renames.bins_notice(moved))
            return self._loss

    def edit_slowly(self, label: str, change: Callable[[Document], Document], *, meant: Container[str] = ()) -> str:
        """The same for a `change` that takes time. It runs outside the lock, and again if the document moved on."""
        while True:
            with self.lock:
                self.runner.stop()
                before = self.document
            changed = change(before)
            with self.lock:
                if self.document is before:
                    loss = self.edit(label, lambda _: changed, meant=meant)  # noqa: B023 - it is called at once
                    self.notify()
                    return loss

    def edit_explaining(self, label: str, change: Callable[[Document], tuple[Document, str]]) -> str:
        """A slow edit whose `change` also says what it did. Those words are returned."""
        words = ""

        def changed(document: Document) -> Document:
            nonlocal words
            document, words = change(document)
            return document

        self.edit_slowly(label, changed)
        return words

    def checkpoint(self, label: str) -> None:
        """Let Undo return to the present document."""
        with self.lock:
            self.past.append(Revision(label, self.document))
            self.future.clear()
            self._withdraw_loss()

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
                self._withdraw_loss()
                self.adopt(document, meant=losses.KINDS)

    def remark(self, text: str) -> None:
        """Say what else the last edit did, until the next one."""
        with self.changing():
            self.notice = self._loss = f"{text} {self._loss}".strip()

    def _withdraw_loss(self) -> None:
        """Its promise of what Undo brings back holds only until the next edit."""
        self.notice, self._loss = "" if self.notice == self._loss else self.notice, ""

    def adopt(self, document: Document, *, quietly: bool = False, meant: Container[str] = ()) -> None:
        """Change the document without a way back. Hold the lock. If `quietly`, no follower is told."""
        before, self.document = self.document, document
        self.selection.follow(before, document)
        may_lose = not quietly or before.circuit.structure is not document.circuit.structure
        if may_lose and (loss := losses.notice(before, document, meant)):
            self.notice = self._loss = loss
        if not quietly:
            for follow in self.followers:
                follow(before, document)
            self.notify()
