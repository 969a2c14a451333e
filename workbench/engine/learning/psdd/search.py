"""The greedy search: a graph, the rows that flow through it, and the next edit to make."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workbench.engine.learning.evidence import Evidence
from workbench.engine.learning.psdd import flows
from workbench.engine.learning.psdd.accuracy import Rivals
from workbench.engine.learning.psdd.candidates import Clone, Queue, Split
from workbench.engine.learning.psdd.edits import Change, Editor, Unreached
from workbench.engine.learning.psdd.graph import Graph
from workbench.engine.learning.psdd.levels import describe_test
from workbench.engine.learning.psdd.scoring import Rules, logarithms_up_to
from workbench.engine.learning.psdd.strudel import busiest_split
from workbench.engine.tables.rows import Rows


@dataclass(frozen=True)
class Algorithm:
    """The defaults here are the published LearnPSDD. `Rules` and `Queue` explain the fields."""

    name: str
    start: str = "factorised"
    depth: int = 3
    left_out: float = 0.0
    size_power: float = 1.0
    either_side: bool = False
    greedy_parents: bool = False
    unreached: Unreached = "share"
    refresh_every: int = 1

    def rules(self, smoothing: float, total: float) -> Rules:
        scoring = (self.left_out, self.size_power, self.either_side, self.greedy_parents)
        return Rules(self.depth, smoothing, *scoring, logarithms_up_to(total))


ALGORITHMS = {
    algorithm.name: algorithm
    for algorithm in (
        Algorithm(
            "default", start="chow-liu", left_out=1.0, greedy_parents=True, unreached="original", refresh_every=20
        ),
        Algorithm("published"),
        Algorithm("strudel", start="chow-liu", depth=1, either_side=True),
    )
}


@dataclass(frozen=True)
class Scores:
    """Log-likelihoods summed over the rows."""

    training: float
    held_out: float
    accuracies: dict[str, float]


class Search:
    def __init__(self, graph: Graph, evidence: Evidence, algorithm: Algorithm, smoothing: float, frozen: int) -> None:
        """The rows must be complete and possible. The top `frozen` levels on the right hold the class."""
        self.graph, self.algorithm, self.smoothing = graph, algorithm, smoothing
        rows = evidence.rows
        held_out = evidence.held_out or Rows(rows.codes[:0], rows.weights[:0])
        self._rivals = Rivals(graph, evidence, rows, held_out) if evidence.target else None
        self.routes = flows.follow(graph, rows, held_out, self._rivals.codes if self._rivals else rows.codes[:0])
        self._barred = np.arange(len(graph.vtree)) < 2 * frozen
        self._editor = Editor(graph, self.routes, algorithm.depth, algorithm.unreached)
        rules = algorithm.rules(smoothing, rows.total)
        self.queue = Queue(graph, self.routes, rules, algorithm.refresh_every, self._barred)

    def next_edit(self, is_late: Callable[[], bool]) -> Split | Clone | None:
        if self.algorithm.name == "strudel":
            return busiest_split(self.graph, self.routes, self._barred)
        return self.queue.best(is_late)

    def apply(self, edit: Split | Clone) -> Change:
        if isinstance(edit, Split):
            change = self._editor.split(edit.element, edit.test)
        else:
            change = self._editor.clone(edit.node, edit.parents)
        self.queue.note(change)
        return change

    def describe(self, edit: Split | Clone) -> str:
        if isinstance(edit, Clone):
            return "clone"
        return f"split on {describe_test(self.graph.levels, self.graph.vocabulary, edit.test)}"

    def scores(self) -> Scores:
        log_weights, elements = flows.log_weights(self.graph, self.smoothing), self.graph.elements
        training, held_out = (
            float((count[: len(log_weights)] * log_weights).sum()) for count in (elements.flow, elements.held_flow)
        )
        accuracies = self._rivals.accuracies(flows.carried_log_probs(self.routes, log_weights)) if self._rivals else {}
        return Scores(training, held_out, accuracies)
