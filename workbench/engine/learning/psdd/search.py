"""The greedy search: a graph, the rows that flow through it, and the next edit to make."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Flags, Floats, log
from workbench.engine.learning.data import TrainingData
from workbench.engine.learning.psdd import flows
from workbench.engine.learning.psdd.candidates import Clone, Queue, Split
from workbench.engine.learning.psdd.edits import Change, Editor, Unreached
from workbench.engine.learning.psdd.flows import Routes
from workbench.engine.learning.psdd.graph import BOTH, Graph, describe_test
from workbench.engine.learning.psdd.scoring import Rules, logarithms_up_to
from workbench.engine.tables.rows import Rows


@dataclass(frozen=True)
class Algorithm:
    """The defaults are the published LearnPSDD's search. `Rules` and `Queue` explain the fields that they take."""

    start: str = "factorised"
    depth: int = 3
    left_out: float = 0.0
    either_side: bool = False
    greedy_parents: bool = False
    unreached: Unreached = "share"
    refresh_every: int = 1
    splits_busiest: bool = False
    stops_as_published: bool = False
    # Up to this many, a Chow-Liu tree's head start is worth less on validation rows than a balanced vtree's freedom.
    few_variables: int = 0
    # The published program cannot run without held-out rows, so it borrows them from small tables too.
    least_rows_to_spare: int = 20

    def rules(self, smoothing: float, total: float) -> Rules:
        logarithms = logarithms_up_to(total)
        return Rules(self.depth, smoothing, self.left_out, self.either_side, self.greedy_parents, logarithms)


ALGORITHMS = {
    "default": Algorithm(
        start="chow-liu",
        left_out=1.0,
        greedy_parents=True,
        unreached="original",
        refresh_every=20,
        few_variables=20,
        least_rows_to_spare=500,
    ),
    "published": Algorithm(stops_as_published=True),
    "strudel": Algorithm(start="chow-liu", depth=1, either_side=True, splits_busiest=True),
}


@dataclass(frozen=True)
class Scores:
    """Log-likelihoods summed over the rows."""

    training: float
    held_out: float
    accuracies: dict[str, float]


class Search:
    def __init__(self, graph: Graph, data: TrainingData, algorithm: Algorithm, smoothing: float, frozen: int) -> None:
        """The rows must be complete and possible. The top `frozen` levels on the right hold the class."""
        self.graph, self.data, self.algorithm, self.smoothing = graph, data, algorithm, smoothing
        rows = data.rows
        held_out = data.held_out or Rows(rows.codes[:0], rows.weights[:0])
        self._accuracy = Accuracy(graph, data, held_out) if data.target else None
        self.routes = flows.follow(graph, rows, held_out, self._accuracy.codes if self._accuracy else rows.codes[:0])
        self._barred = np.arange(len(graph.vtree)) < 2 * frozen
        self._editor = Editor(graph, self.routes, algorithm.depth, algorithm.unreached)
        rules = algorithm.rules(smoothing, rows.total)
        self.queue = Queue(graph, self.routes, rules, algorithm.refresh_every, self._barred)

    def next_edit(self, is_late: Callable[[], bool]) -> Split | Clone | None:
        if self.algorithm.splits_busiest:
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
        return Scores(training, held_out, self._accuracy.of(self.routes, log_weights) if self._accuracy else {})


class Accuracy:
    """Accuracy during the search. `codes` holds each row with each class in turn, where the circuit allows it."""

    def __init__(self, graph: Graph, data: TrainingData, held_out: Rows) -> None:
        target, variables = list(data.target), [data.vocabulary.variables[position] for position in data.target]
        # The target's codes for each class.
        if len(variables) == 1:
            states = np.arange(len(variables[0].values), dtype=np.int16)[:, None]
        else:
            states = np.array([[v.code(int(v is hot)) for v in variables] for hot in variables], np.int16)
        codes = np.concatenate([data.rows.codes, held_out.codes])
        self._is_right = (codes[:, None, target] == states).all(axis=2)
        relabelled = np.repeat(codes, len(states), axis=0)
        relabelled[:, target] = np.tile(states, (len(codes), 1))
        self._possible = flows.trace(graph, relabelled)[0] >= 0
        self.codes = relabelled[self._possible]

    def of(self, routes: Routes, log_weights: Floats) -> dict[str, float]:
        joint = np.full(len(self._possible), -np.inf)
        joint[self._possible] = flows.carried_log_probs(routes, log_weights)
        right = self._is_right[np.arange(len(self._is_right)), joint.reshape(self._is_right.shape).argmax(axis=1)]
        training, held_out = np.split(right, [len(routes.weights)])
        parts = (("accuracy", training, routes.weights), ("valid_accuracy", held_out, routes.held_weights))
        return {name: float(hits @ weights / weights.sum()) for name, hits, weights in parts if len(weights)}


def busiest_split(graph: Graph, routes: Routes, barred: Flags) -> Split | None:
    """Strudel's choice (Dang, Vergari and Van den Broeck): the busiest edge, and its most entangled variable."""
    nodes, elements, total = graph.nodes, graph.elements, len(graph.pairs)
    inner = np.flatnonzero((elements.through[:total] > 1) & (elements.prime[:total] >= 0))
    inner = inner[~barred[nodes.level[elements.owner[inner]]]]
    for element in inner[np.argsort(-elements.flow[inner], kind="stable")].tolist():
        tests = np.flatnonzero(np.bitwise_or(*nodes.allows[list(graph.pairs[element])]) & BOTH == BOTH)
        variables = graph.levels.test_variable[tests]
        if len(set(variables.tolist())) < 2:
            continue
        rows = np.flatnonzero(routes.route[nodes.level[elements.owner[element]], : len(routes.weights)] == element)
        information = _pairwise_information(routes.answers[np.ix_(rows, tests)], routes.weights[rows])
        summed = (information * (variables[:, None] != variables)).sum(axis=1)
        if summed.max() > 1e-12:
            return Split(element, int(tests[summed.argmax()]), float(summed.max()))
    return None


def _pairwise_information(answers: np.ndarray, weights: Floats) -> Floats:
    """The mutual information between the answers to each two tests."""
    yes = answers.astype(float)
    both = yes.T @ (yes * (weights / weights.sum())[:, None])
    one = both.diagonal()

    def entropy(*shares: Floats) -> Floats:
        return -np.sum([share * log(share.clip(min=1e-300)) for share in shares], axis=0)

    alone = entropy(one, 1 - one)
    only_first = (one[:, None] - both).clip(min=0)
    neither = (1 - both - only_first - only_first.T).clip(min=0)
    return alone[:, None] + alone - entropy(both, only_first, only_first.T, neither)
