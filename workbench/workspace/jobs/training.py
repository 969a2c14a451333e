"""Drives `train` on a thread, so that it can be paused, stepped and changed on the way."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import workbench as wb
from workbench.engine.errors import WorkbenchError
from workbench.engine.learning.records import Outcome, Step
from workbench.workspace.background import Derived, explain
from workbench.workspace.document import Document, Entry
from workbench.workspace.jobs.trace import Trace

if TYPE_CHECKING:
    from workbench.workspace.workspace import Workspace

Phase = Literal["ready", "running", "paused", "finished", "failed"]

# Small models converge in a blink. Early steps are held back so that people can watch: by about four seconds
# in all, however long the run, and not at all when steps are slow anyway.
FIRST_STEP_SECONDS = 0.36
_HASTE = 0.91
_FRAME_SECONDS = 0.08


def steps_for(document: Document) -> Iterator[Step]:
    """The public call that the Train button stands for."""
    if document.table is None:
        raise WorkbenchError("There is no data to train on. Open a table.")
    return wb.train(
        document.circuit,
        document.table.frame,
        constraints=[entry.constraint for entry in document.ticked],
        valid=document.valid.frame if document.valid else None,
        method=document.settings.method,
        smoothing=document.settings.smoothing,
        seed=document.settings.seed,
    )


def differences(before: Document, after: Document) -> list[str]:
    """What changed in the training problem, in words short enough for a mark on a curve."""

    def strength(entry: Entry) -> str:
        return "hard" if entry.hard else f"weight {entry.weight:g}"

    old, new = ({entry.text: strength(entry) for entry in side.ticked} for side in (before, after))
    was = vars(before.settings)
    return [
        *(f"− {text}" for text in old if text not in new),
        *(f"+ {text}" for text in new if text not in old),
        *(f"{text}: {now}" for text, now in new.items() if old.get(text, now) != now),
        *(f"{name} {value}" for name, value in vars(after.settings).items() if was[name] != value),
        *(["held-out data"] if before.valid != after.valid else []),
    ]


@dataclass
class _Run:
    """One call of `train`. `held` is a step that was computed but not shown, as Pause came first."""

    document: Document
    steps: Iterator[Step] | None = None
    held: Step | None = None
    shown: int = 0

    def advance(self) -> Step:
        if self.held is None:
            self.steps = self.steps or steps_for(self.document)
            self.held = next(self.steps)
        return self.held


class TrainingJob:
    """The state's training. Call its methods under the workspace's lock."""

    def __init__(self, workspace: Workspace) -> None:
        self.first_step_seconds = FIRST_STEP_SECONDS
        self._workspace = workspace
        self._best: Derived[float | None] = Derived(workspace)
        self._working = False
        self._notified = 0.0
        self.clear()

    def clear(self) -> None:
        self.phase: Phase = "ready"
        self.trace = Trace()
        self.latest: Step | None = None
        self.outcome: Outcome | None = None
        self.error = ""
        self._run: _Run | None = None
        self._last_problem: Document | None = None
        self._allowance = 0.0
        self._best.request(None, lambda: None)

    @property
    def warming_up(self) -> bool:
        return self._allowance > 0 and self.latest is None

    @property
    def unconstrained_best(self) -> float | None:
        if self.outcome is not None and self.outcome.unconstrained_log_likelihood is not None:
            return self.outcome.unconstrained_log_likelihood
        return self._best.value if self._best.fresh else None

    def start(self, *, steps: float = math.inf) -> None:
        """Take that many more steps, carrying on from a pause."""
        self._workspace.document.require_finished()
        self._workspace.learning.give_way()
        if self._run is None:
            self._workspace.checkpoint("training")
            self._begin()
        self._allowance = steps if math.isinf(self._allowance) else self._allowance + steps
        self.phase = "running" if math.isinf(steps) else "paused"
        if not self._working:
            self._working = True
            self._workspace.spawn(self._work)

    def pause(self) -> None:
        if self.phase == "running":
            self.phase, self._allowance = "paused", 0

    def follow(self, before: Document, after: Document) -> None:
        """Keep up with an edit: another model or table starts afresh, another problem carries on from here."""
        if (before.circuit, before.table) != (after.circuit, after.table):
            self.clear()
        elif differences(before, after):
            if self._run is not None:
                self._begin()
            else:
                self.phase, self.outcome, self.error = "ready", None, ""

    def _begin(self) -> None:
        document = self._workspace.document
        if self.trace.points and self._last_problem and (changes := differences(self._last_problem, document)):
            self.trace.mark("; ".join(changes))
        self._run, self._last_problem = _Run(document), document
        self.outcome, self.error = None, ""
        key = (document.start, document.table, document.settings)
        self._best.request(key, self._fitting_freely(document, key))

    def _fitting_freely(self, document: Document, key: Hashable) -> Callable[[], float | None]:
        def fit() -> float | None:
            for step in steps_for(replace(document, circuit=document.start, constraints=(), valid=None)):
                if step.outcome is not None:
                    return step.log_likelihood
                if not self._best.is_wanted(key) or self._workspace.deserted:
                    break
            return None

        return fit

    def _work(self) -> None:
        workspace = self._workspace
        while True:
            with workspace.lock:
                run = self._run
                if run is None or self._allowance <= 0 or workspace.closed:
                    self._working = False
                    workspace.notify()
                    return
            self._take_step(run)

    def _take_step(self, run: _Run) -> None:
        workspace, began = self._workspace, time.monotonic()
        try:
            step = run.advance()
        except Exception as failure:
            with workspace.lock:
                if run is self._run:
                    self.phase, self.error, self._run, self._allowance = "failed", explain(failure), None, 0
            return
        with workspace.lock:
            if run is not self._run or self._allowance <= 0 or workspace.closed:
                return
            self._show(run, step)
            rest = began + self.first_step_seconds * _HASTE**run.shown - time.monotonic()
            if rest > _FRAME_SECONDS / 2 or time.monotonic() - self._notified > _FRAME_SECONDS:
                self._notified = time.monotonic()
                workspace.notify()
            if step.index > 0:
                workspace.wait(
                    lambda: run is not self._run or self.phase != "running" or workspace.closed,
                    timeout=max(rest, 0),
                )

    def _show(self, run: _Run, step: Step) -> None:
        run.held, run.shown = None, run.shown + 1
        self.latest = step
        self.trace.add(step)
        before = self._workspace.document
        self._workspace.document = replace(before, circuit=step.circuit)
        self._workspace.selection.follow(before, self._workspace.document)
        self._allowance -= step.index > 0
        if step.outcome is not None:
            self.phase, self.outcome, self._run, self._allowance = "finished", step.outcome, None, 0
