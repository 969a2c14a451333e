"""The one object that all panels observe."""

import math
import uuid
from collections.abc import Sequence
from dataclasses import replace

from workbench.engine.errors import WorkbenchError, check_whole
from workbench.workspace.document import Document
from workbench.workspace.jobs.learning import LearningJob
from workbench.workspace.jobs.training import TrainingJob
from workbench.workspace.query import QueryState
from workbench.workspace.storage.recovery import Recovery
from workbench.workspace.undo import History


class Workspace(History):
    """A document with its undo history, jobs, query and recovery copy. Any thread may call the methods."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.training, self.learning = TrainingJob(self), LearningJob(self)
        self.query, self.recovery = QueryState(self), Recovery(self)
        self.followers += [self.training.follow, self.learning.follow]
        self.style = "sums"
        # A lesson's choice of the tabs to open on, and of the panels and controls to leave out.
        self.first_tabs: list[str] = []
        self.hidden: list[str] = []
        # That of the exercise on the screen, if there is one.
        self.task = ""
        # By this, its views on a page find each other.
        self.identifier = uuid.uuid4().hex
        # The constraints that are listed only because a notebook's last assignment named them.
        self.assigned: set[str] = set()
        self._viewers = 0

    def give_notice(self, text: str) -> None:
        with self.changing():
            self.notice = text

    def select(
        self, node: int | None, numbering: int | None = None, link: Sequence[int] | None = None, *, reveal: bool = False
    ) -> None:
        """`numbering` is that of the picture that the node was picked from, and `link` says which copy of it."""
        with self.changing():
            if node is not None:
                self.selection.check(numbering)
                node, count = check_whole("The node", node), self.document.circuit.num_nodes
                if self.document.draft is not None:
                    self.document.draft.node(node)
                elif node >= count:
                    raise WorkbenchError(f"There is no node {node}. Give a number from 0 to {count - 1}.")
                self.selection.revealed |= {node} if reveal else set()
            self.selection.selected, self.selection.link = node, (link[0], link[1]) if link else None

    def count_viewers(self, change: int) -> None:
        """When the last view goes, as when its cell is run again, nothing is left running."""
        with self.changing():
            self._viewers = max(0, self._viewers + change)
            self.deserted = not self._viewers
            if self._viewers:
                self.recovery.arrive()
            else:
                self.runner.stop()
                self.recovery.leave()

    def train(self, *, steps: float = math.inf) -> None:
        """Start training or carry on, for that many steps."""
        with self.changing():
            self.training.start(steps)

    def pause(self) -> None:
        with self.changing():
            self.runner.pause(self.training)

    def reset(self) -> None:
        """Back to the weights as opened, with empty curves."""
        with self.changing():
            self.training.clear()
            self.edit("the reset", lambda document: replace(document, circuit=document.start))
