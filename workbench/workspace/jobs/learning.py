"""Structure learning as a job. Any of its steps can be put on the screen."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.solvers.likelihood import log_probs
from workbench.engine.tables.rows import Rows
from workbench.engine.training.records import Run
from workbench.workspace import opening
from workbench.workspace.document import Document
from workbench.workspace.jobs import learners
from workbench.workspace.undo import History

if TYPE_CHECKING:
    from workbench.engine.learning.knowledge.informed import Growing
    from workbench.engine.learning.psdd.growth import EditStep

# Early edits are held back so that people can follow them, by about eight seconds in all.
FIRST_EDIT_SECONDS = 0.9
_HASTE = 0.9
_FRAME_SECONDS = 0.4
BEST = -1


class Highlight(NamedTuple):
    """The nodes that an edit changed, the edited one first."""

    circuit: Circuit
    nodes: tuple[int, ...]


def _accuracies(document: Document, circuit: Circuit) -> dict[str, float]:
    """Of the rows that have a class, the share whose class is the most probable one given their other cells."""
    if document.learning.target is None:
        return {}
    position, found = circuit.vocabulary.position(document.learning.target), {}
    for name, data in {"accuracy": document.table, "valid_accuracy": document.valid}.items():
        rows = data and Rows.from_table(data.frame, circuit.vocabulary.domains)
        if rows and (rows := rows.select(rows.codes[:, position] != MISSING)):
            supposed, joint = replace(rows, codes=rows.codes.copy()), []
            for code in range(circuit.vocabulary.sizes[position]):
                supposed.codes[:, position] = code
                joint.append(log_probs(circuit, supposed))
            found[name] = float(np.average(np.argmax(joint, axis=0) == rows.codes[:, position], weights=rows.weights))
    return found


def _differ(one: Document, other: Document) -> bool:
    return learners.knowledge(one) != learners.knowledge(other)


def _chosen(run: Run) -> pd.DataFrame:
    return run.history[run.history["chosen"]] if "chosen" in run.history else run.history


@dataclass
class _Search:
    document: Document
    growth: Growing | None = None
    result: Run | None = None
    steps: list[EditStep] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)
    next_frame: float = 0.0

    def advance(self) -> None:
        if self.growth is None:
            started = learners.start(self.document)
            if isinstance(started, Run):
                accuracies = _accuracies(self.document, started.circuit)
                # A learner without steps shows only its result.
                self.result, self.rows = started, _chosen(started).assign(step=0, **accuracies).to_dict("records")
                return
            self.growth = started
        assert self.growth is not None
        if (step := next(self.growth, None)) is None:
            self.result = self.growth.result()
        else:
            self.steps.append(step)
            accuracies = _accuracies(self.document, step.circuit) if step.details.get("candidate") else {}
            self.rows.append(step.row() | accuracies)

    def model(self, index: int) -> tuple[int, Highlight]:
        if self.growth is None:
            assert self.result is not None
            return 0, Highlight(self.result.circuit, ())
        if index != BEST:
            return index, Highlight(self.steps[index].make_circuit(), self.steps[index].changed_nodes())
        run = self.result or self.growth.result()
        return int(run.history["chosen"].argmax()), Highlight(run.circuit, ())


class LearningJob:
    """Call its methods under the workspace's lock. Only the runner's thread touches the search."""

    def __init__(self, history: History) -> None:
        self.first_edit_seconds = FIRST_EDIT_SECONDS
        self._history, self._runner = history, history.runner
        self.highlight: Highlight | None = None
        self._wanted: int | None = None
        # The last search with other choices or constraints, to compare with: its description and its records.
        self.earlier: tuple[str, list[dict[str, Any]]] | None = None
        self.clear()

    def clear(self) -> None:
        self.run: _Search | None = None
        self.error, self.shown, self.showing_best = "", 0, False
        self._halt()

    @property
    def running(self) -> bool:
        return self._runner.steps_left(self) > 0

    @property
    def pending(self) -> bool:
        return self._wanted is not None

    def start(self, steps: float) -> None:
        """Take that many more steps, or search afresh if the last search has ended. A step leaves that one alone."""
        if self.run is not None and _differ(self.run.document, self._history.document):
            self._set_aside()
        if self.run is not None and self.run.result is not None and math.isfinite(steps):
            return
        if self.run is None or self.run.result is not None:
            self.clear()
            self.run, self.highlight = _Search(self._history.document), None
        self._wanted = None
        self._runner.start(self, steps)

    def pause(self) -> None:
        if self.running and self.run is not None:
            self._halt(len(self.run.rows) - 1 if self.run.rows else None)

    def show(self, index: int) -> None:
        """Pause, and put a step's model on the screen, or the BEST."""
        if self.run is not None and self.run.rows:
            self._halt(min(index, len(self.run.rows) - 1))
            self._runner.start(self, 0)

    def _halt(self, wanted: int | None = None) -> None:
        """Take no more steps, and show that one if any."""
        self._runner.pause(self)
        self._wanted = wanted

    def follow(self, before: Document, after: Document) -> None:
        """Keep up with an edit: other data or choices end the search, and another circuit or rule stops it."""
        if (before.table, before.valid, before.learning.target) != (after.table, after.valid, after.learning.target):
            self.earlier = None
            self.clear()
        elif before.learning != after.learning:
            self._set_aside()
        elif before.circuit is not after.circuit and not self._is_mine(after.circuit):
            self._halt()
            self.highlight = None
        elif _differ(before, after):
            self.pause()

    def _set_aside(self) -> None:
        if self.run is not None and self.run.rows:
            self.earlier = learners.description(self.run.document), self.run.rows
        self.clear()

    def _is_mine(self, circuit: Circuit) -> bool:
        return self.highlight is not None and self.highlight.circuit is circuit

    def advance(self, run: _Search) -> tuple[int, int, Highlight] | None:
        """Build the model that is wanted on the screen, or else make the next edit."""
        if (wanted := self._wanted) is not None:
            return wanted, *run.model(wanted)
        run.advance()
        return None

    def publish(self, model: tuple[int, int, Highlight] | None, seconds: float) -> float:
        history, search = self._history, self.run
        assert search is not None
        rest = self.first_edit_seconds * _HASTE ** len(search.rows)
        if model is None and self.running:
            self._runner.count_step()
            if search.result is not None:
                self._halt(BEST)
            elif not self.running or time.monotonic() >= search.next_frame or rest > 0.05:
                self._wanted = len(search.rows) - 1
        if model is None or model[0] != self._wanted:
            return 0
        began = time.monotonic() - seconds
        if not self._is_mine(history.document.circuit):
            history.checkpoint("learning")
        wanted, self.shown, self.highlight = model
        self._wanted, self.showing_best = None, wanted == BEST
        name = learners.title(search.document.learning)
        history.adopt(opening.with_circuit(history.document, name, self.highlight.circuit))
        # Building and drawing a large circuit must not crowd out the search.
        search.next_frame = time.monotonic() + max(_FRAME_SECONDS, 8 * (time.monotonic() - began))
        return rest

    def fail(self, message: str) -> None:
        self.clear()
        self.error = message
