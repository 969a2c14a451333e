"""The one state that all panels observe. It has no widgets in it."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from workbench.engine.document import Document
from workbench.panels.background import Hub
from workbench.panels.grower import Grower
from workbench.panels.inquiry import Inquiry
from workbench.panels.pointer import Pointer
from workbench.panels.recovery import Recovery
from workbench.panels.trainer import Trainer

MAX_UNDO = 100


class Revision(NamedTuple):
    """A document to return to, and a name for the edit that this would undo or redo."""

    label: str
    document: Document


class State(Hub):
    """The document, its undo history and its training. Any thread may call the methods."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.past: deque[Revision] = deque(maxlen=MAX_UNDO)
        self.future: deque[Revision] = deque()
        self.trainer = Trainer(self)
        self.grower = Grower(self)
        self.inquiry = Inquiry(self)
        self.pointer = Pointer()
        self.recovery = Recovery(self)
        self.style = "sums"
        self._viewers, self._was_seen = 0, False

    def count_viewers(self, change: int) -> None:
        """When the last view goes, as when its cell is run again, nothing is left running."""
        with self.lock:
            self._viewers, self._was_seen = max(0, self._viewers + change), True
            if self._viewers:
                self.recovery.arrive()
            else:
                self.trainer.pause()
                self.grower.give_way()
                self.recovery.leave()
            self.notify()

    @property
    def deserted(self) -> bool:
        return self._was_seen and not self._viewers

    @property
    def busy(self) -> bool:
        """Whether training or learning is changing the model."""
        return self.trainer.phase == "running" or self.grower.running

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
                self.trainer.pause()
                self.grower.give_way()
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
                self.trainer.pause()
                self.grower.give_way()
                self.adopt(document)

    def adopt(self, document: Document) -> None:
        """Change the document without a way back. Hold the lock."""
        before, self.document = self.document, document
        self.trainer.follow(before, document)
        self.grower.follow(before, document)
        self.pointer.follow(before, document)
        self.inquiry.follow(document.circuit)
        self.notify()
