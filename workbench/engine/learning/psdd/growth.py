"""A LearnPSDD run as an iterator of steps, which knows when to stop and which step was best."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from workbench.engine.arrays import clock
from workbench.engine.errors import Note
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.engine.learning.data import TrainingData
from workbench.engine.learning.psdd.conversion import export
from workbench.engine.learning.psdd.edits import Change
from workbench.engine.learning.psdd.search import Scores, Search
from workbench.engine.solvers.likelihood import fitted, mean_log_likelihood
from workbench.engine.training.records import Run, Step

# The published program stops when an edit moves the summed held-out log-likelihood by no more than this.
_PUBLISHED_TOLERANCE = 1e-5
# An element takes up to three edges, and the last edit must fit too.
_LARGEST_SIZE = MAX_EDGES // 4
_EXPORT_SECONDS_PER_ELEMENT = 1e-5
_EM_STEPS = 10


@dataclass(frozen=True)
class EditStep(Step):
    """`changed_nodes()` gives nodes of this step's circuit: the edited one, then any new ones."""

    changed_nodes: Callable[[], tuple[int, ...]] = field(default=tuple, repr=False)


@dataclass(frozen=True)
class Limits:
    steps: float = math.inf
    size: float = math.inf
    # A reading of `clock`.
    deadline: float = math.inf
    patience: int | None = None


class Growth(Iterator[EditStep]):
    """Step 0 is the start, and each later step is one edit. `result()` gives the best model so far, at any time."""

    def __init__(
        self,
        search: Search,
        given: TrainingData,
        limits: Limits,
        cautions: tuple[Note, ...],
        *,
        impossible_rows: float,
        by_accuracy: bool,
    ) -> None:
        """`given` has the possible rows as they came, gaps and all. `cautions` are the notes on their treatment."""
        self._search, self._given, self._limits, self._by_accuracy = search, given, limits, by_accuracy
        self.cautions, self.has_gaps, self._impossible_rows = cautions, given.has_gaps, impossible_rows
        self._history: list[dict[str, Any]] = []
        self._scores = search.scores()
        self._first = self._best = self._record(self._scores, None, "start")
        self._most_likely = (self._merit(self._scores), 0)
        # Why the search ended, and whether it had then settled.
        self._ending: tuple[str, bool] | None = None
        self._started = False

    def __next__(self) -> EditStep:
        if not self._started:
            self._started = True
            return self._first
        self._ending = self._ending or self._limit_reached()
        step = None if self._ending else self._advance()
        if step is None:
            raise StopIteration
        return step

    @property
    def criterion(self) -> str:
        """Which model `result` gives, in words."""
        rows = "training" if self._search.data.held_out is None else "held-out"
        if self._by_accuracy:
            return (
                "the model with the highest training accuracy, among those whose "
                f"{rows} log-likelihood beat every earlier one"
            )
        return f"the model with the highest {rows} log-likelihood"

    def result(self) -> Run:
        """The run, with the best circuit found."""
        given, best = self._given, self._best
        circuit = best.make_circuit()
        pseudo_counts = given.pseudo_counts(circuit.structure, self._search.smoothing)
        circuit = fitted(circuit, given.rows, pseudo_counts, em_steps=_EM_STEPS)
        history = pd.DataFrame(self._history)
        history["chosen"] = history["step"] == best.index
        reason, settled = self._ending or ("Learning was stopped early.", False)
        unfinished = Note(f"{reason} This is the best model so far.", "stopped early")
        notes = self.cautions if settled else (*self.cautions, unfinished)
        mean = mean_log_likelihood(circuit, given.rows)
        valid = best.valid_log_likelihood if given.held_out is None else mean_log_likelihood(circuit, given.held_out)
        return Run(circuit, history, mean, valid, {}, settled, notes, impossible_rows=self._impossible_rows)

    def _limit_reached(self) -> tuple[str, bool] | None:
        graph, limits = self._search.graph, self._limits
        waited, patience = graph.version - self._most_likely[1], limits.patience
        if patience is None and not self._search.algorithm.stops_as_published:
            # In a wide table, one edit does little beside the noise in the held-out likelihood.
            least = len(graph.vocabulary.sizes) // 2 if self._search.algorithm.shortlist else 50
            patience = max(least, graph.version // 5)
        if patience is not None and waited >= patience:
            return "", True
        if graph.version >= limits.steps:
            return f"The limit of {graph.version:,} steps was reached.", False
        return None

    def _is_late(self) -> bool:
        """Time is kept in hand for building the result."""
        passes = 2e-9 * len(self._given.rows) * (_EM_STEPS * self.has_gaps + 0.1)
        return clock() + (_EXPORT_SECONDS_PER_ELEMENT + passes) * self._search.graph.size > self._limits.deadline

    def _advance(self) -> EditStep | None:
        search, published = self._search, self._search.algorithm.stops_as_published
        has_held_out = self._search.data.held_out is not None
        edit = None if self._is_late() else search.next_edit(self._is_late)
        if edit is None or (edit.score <= 0 and not (published and has_held_out)):
            self._ending = ("The time limit was reached.", False) if self._is_late() else ("", True)
            return None
        # An interrupt in the middle of an edit leaves a graph that can be read but not edited further.
        self._ending = ("Learning was interrupted.", False)
        change = search.apply(edit)
        if search.graph.size > min(self._limits.size, _LARGEST_SIZE):
            self._ending = (f"The next edit would pass size {min(self._limits.size, _LARGEST_SIZE):,}.", False)
            return None
        before, self._scores = self._scores, search.scores()
        step = self._record(self._scores, change, search.describe(edit), self._scores.training - before.training)
        self._consider(step)
        still = published and has_held_out and abs(self._scores.held_out - before.held_out) <= _PUBLISHED_TOLERANCE
        self._ending = ("", True) if still else None
        return step

    def _merit(self, scores: Scores) -> float:
        return scores.training if self._search.data.held_out is None else scores.held_out

    def _consider(self, step: EditStep) -> None:
        """Only a step that improves the held-out likelihood can be chosen."""
        if self._merit(self._scores) > self._most_likely[0]:
            self._most_likely = (self._merit(self._scores), step.index)
            if not self._by_accuracy or step.details["accuracy"] > self._best.details["accuracy"]:
                self._best = step

    def _record(self, scores: Scores, change: Change | None, edit: str, gain: float = 0.0) -> EditStep:
        graph, rows, held_out = self._search.graph, self._search.data.rows, self._search.data.held_out
        version, smoothing = graph.version, self._search.smoothing
        changed = () if change is None else tuple(dict.fromkeys([change.node, *change.created]))

        def changed_nodes() -> tuple[int, ...]:
            numbers = export(graph, version)[1]
            return tuple(numbers[node] for node in changed)

        step = EditStep(
            version,
            (scores.training + float(rows.log_heights @ rows.weights)) / rows.total,
            lambda: fitted(export(graph, version)[0], rows, smoothing),
            None
            if held_out is None
            else (scores.held_out + float(held_out.log_heights @ held_out.weights)) / held_out.total,
            details={"size": graph.size, "edit": edit, "gain": gain / rows.total, **scores.accuracies},
            changed_nodes=changed_nodes,
        )
        self._history.append(step.row())
        return step
