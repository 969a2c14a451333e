"""Drives a structure learner on a thread, and puts any of its steps on the screen."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.workspace import opening
from workbench.workspace.background import explain
from workbench.workspace.document import Document
from workbench.workspace.jobs import learners

if TYPE_CHECKING:
    from workbench.engine.learning.psdd.growth import EditStep, Growth
    from workbench.engine.learning.records import Run
    from workbench.workspace.workspace import Workspace

# Early edits are held back so that people can follow them, by about eight seconds in all.
FIRST_EDIT_SECONDS = 0.9
_HASTE = 0.9
_FRAME_SECONDS = 0.4
BEST = -1


class Highlight(NamedTuple):
    """The nodes that an edit changed, the edited one first."""

    circuit: Circuit
    nodes: tuple[int, ...]


@dataclass
class _Search:
    document: Document
    growth: Growth | None = None
    result: Run | None = None
    steps: list[EditStep] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)
    next_frame: float = 0.0

    def advance(self) -> None:
        if self.growth is None:
            plan, table = learners.plan_for(self.document), self.document.table
            assert table is not None
            started = getattr(wb, plan.function)(table.frame, **plan.options)
            if isinstance(started, wb.Run):
                self.result, self.rows = started, started.history.to_dict("records")
                return
            self.growth = started
        assert self.growth is not None
        if (step := next(self.growth, None)) is None:
            self.result = self.growth.result()
        else:
            self.steps.append(step)
            self.rows.append(step.row())

    def model(self, index: int) -> tuple[int, Highlight]:
        if self.growth is None:
            assert self.result is not None
            return 0, Highlight(self.result.circuit, ())
        if index != BEST:
            return index, Highlight(self.steps[index].make_circuit(), self.steps[index].changed_nodes())
        run = self.result or self.growth.result()
        return int(run.history["chosen"].argmax()), Highlight(run.circuit, ())


class LearningJob:
    """The state's structure learning. Call its methods under the workspace's lock. One thread touches the search."""

    def __init__(self, workspace: Workspace) -> None:
        self.first_edit_seconds = FIRST_EDIT_SECONDS
        self._workspace, self._working = workspace, False
        self.highlight: Highlight | None = None
        # The last search with another learner or vtree, to compare with: its learner's name and its records.
        self.earlier: tuple[str, list[dict[str, Any]]] | None = None
        self.clear()

    def clear(self) -> None:
        self.search: _Search | None = None
        self.error, self.shown, self.showing_best = "", 0, False
        self._allowance = 0.0
        self._wanted: int | None = None

    @property
    def running(self) -> bool:
        return self._allowance > 0

    def start(self, *, steps: float = math.inf) -> None:
        self._workspace.training.pause()
        if self.search is None or self.search.result is not None:
            self.clear()
            self.search, self.highlight = _Search(self._workspace.document), None
        self._allowance = steps if math.isinf(self._allowance) else self._allowance + steps
        self._wake()

    def pause(self) -> None:
        if self.running and self.search is not None:
            self._allowance, self._wanted = 0, len(self.search.rows) - 1 if self.search.rows else None

    def show(self, index: int) -> None:
        """Pause, and put a step's model on the screen, or the BEST."""
        if self.search is not None and self.search.rows:
            self._allowance, self._wanted = 0, min(index, len(self.search.rows) - 1)
            self._wake()

    def give_way(self) -> None:
        """Stop without touching the document again."""
        self._allowance, self._wanted = 0, None

    def follow(self, before: Document, after: Document) -> None:
        if (before.table, before.valid, before.learning) != (after.table, after.valid, after.learning):
            if (before.table, before.valid, before.learning.target) != (
                after.table,
                after.valid,
                after.learning.target,
            ):
                self.earlier = None
            elif self.search is not None and self.search.rows:
                self.earlier = learners.learners(before.learning)[before.learning.learner], self.search.rows
            self.clear()
        elif before.circuit is not after.circuit and not self._is_mine(after.circuit):
            self.give_way()
            self.highlight = None

    def _is_mine(self, circuit: Circuit) -> bool:
        return self.highlight is not None and self.highlight.circuit is circuit

    def _wake(self) -> None:
        if not self._working:
            self._working = True
            self._workspace.spawn(self._work)

    def _work(self) -> None:
        workspace = self._workspace
        while True:
            with workspace.lock:
                search, wanted = self.search, self._wanted
                if search is None or workspace.closed or (wanted is None and not self.running):
                    self._working = False
                    workspace.notify()
                    return
            try:
                self._take_step(search) if wanted is None else self._present(search, wanted)
            except Exception as failure:
                with workspace.lock:
                    if search is self.search:
                        self.clear()
                        self.error = explain(failure)

    def _take_step(self, search: _Search) -> None:
        search.advance()
        with self._workspace.lock:
            if search is not self.search or not self.running:
                return
            self._allowance = 0 if search.result is not None else self._allowance - 1
            if search.result is not None:
                self._wanted = BEST
            elif not self.running or time.monotonic() >= search.next_frame or self._rest(search) > 0.05:
                self._wanted = len(search.rows) - 1

    def _rest(self, search: _Search) -> float:
        return self.first_edit_seconds * _HASTE ** len(search.rows)

    def _present(self, search: _Search, wanted: int) -> None:
        workspace, began = self._workspace, time.monotonic()
        index, highlight = search.model(wanted)
        with workspace.lock:
            if search is not self.search or self._wanted != wanted:
                return
            if not self._is_mine(workspace.document.circuit):
                workspace.checkpoint("learning")
            self._wanted, self.highlight, self.shown, self.showing_best = None, highlight, index, wanted == BEST
            learning = search.document.learning
            name = learners.learners(learning)[learning.learner]
            workspace.adopt(opening.with_circuit(workspace.document, name, highlight.circuit))
            # Building and drawing a large circuit must not crowd out the search.
            search.next_frame = time.monotonic() + max(_FRAME_SECONDS, 8 * (time.monotonic() - began))
            workspace.wait(lambda: not math.isinf(self._allowance) or workspace.closed, timeout=self._rest(search))
