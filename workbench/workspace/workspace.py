"""The one state that all panels observe. It has no widgets in it."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from workbench.workspace.background import Monitor
from workbench.workspace.document import Document
from workbench.workspace.jobs.learning import LearningJob
from workbench.workspace.jobs.training import TrainingJob
from workbench.workspace.query import QueryState
from workbench.workspace.selection import Selection
from workbench.workspace.storage.recovery import Recovery

MAX_UNDO = 100


class Revision(NamedTuple):
    """A document to return to, and a name for the edit that this would undo or redo."""

    label: str
    document: Document


class Workspace(Monitor):
    """The document, its undo history and its training. Any thread may call the methods."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.past: deque[Revision] = deque(maxlen=MAX_UNDO)
        self.future: deque[Revision] = deque()
        self.training = TrainingJob(self)
        self.learning = LearningJob(self)
        self.query = QueryState(self)
        self.selection = Selection()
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
                self.training.pause()
                self.learning.give_way()
                self.recovery.leave()
            self.notify()

    @property
    def deserted(self) -> bool:
        return self._was_seen and not self._viewers

    @property
    def busy(self) -> bool:
        """Whether training or learning is changing the model."""
        return self.training.phase == "running" or self.learning.running

    def train(self, *, steps: float = math.inf) -> None:
        """Start training or carry on, for that many steps."""
        with self.lock:
            self.training.start(steps=steps)
            self.notify()

    def pause(self) -> None:
        with self.lock:
            self.training.pause()
            self.notify()

    def reset(self) -> None:
        """Back to the weights as opened, with empty curves."""
        with self.lock:
            self.training.clear()
            self.edit("the reset", lambda document: replace(document, circuit=document.start))
            self.notify()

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
                self.training.pause()
                self.learning.give_way()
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
                self.training.pause()
                self.learning.give_way()
                self.adopt(document)

    def adopt(self, document: Document) -> None:
        """Change the document without a way back. Hold the lock."""
        before, self.document = self.document, document
        self.training.follow(before, document)
        self.learning.follow(before, document)
        self.selection.follow(before, document)
        self.query.follow(document.circuit)
        self.notify()
