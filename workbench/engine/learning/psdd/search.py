"""The greedy search: a graph, the rows that flow through it, and the next edit to make."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from workbench.engine.arrays import Flags, Floats, Ints, log
from workbench.engine.learning.data import TrainingData
from workbench.engine.learning.psdd import flows
from workbench.engine.learning.psdd.candidates import Clone, Queue, Split
from workbench.engine.learning.psdd.edits import Change, Editor, Unreached
from workbench.engine.learning.psdd.flows import Routes
from workbench.engine.learning.psdd.graph import NEVER, Graph, describe_test, with_room
from workbench.engine.learning.psdd.opening import opening_splits
from workbench.engine.learning.psdd.scoring import Rules, logarithms_up_to
from workbench.engine.tables.rows import Rows

# Accuracy keeps a sum for each block of this many levels, and an edit renews only the blocks that it touches.
_BLOCK_LEVELS = 16
# A table with more variables than this is wide.
_WIDE = 200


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
    # For a wide table: how many of the nearest variables Split tries, and how many of the most surprising tests.
    shortlist: tuple[int, int] | None = None
    # Whether a search with a shortlist begins with `opening_splits`.
    opens: bool = True

    def rules(self, smoothing: float, total: float) -> Rules:
        lengths, logarithms = self.shortlist or (NEVER, 0), logarithms_up_to(total)
        return Rules(self.depth, smoothing, self.left_out, self.either_side, self.greedy_parents, *lengths, logarithms)


ALGORITHMS = {
    "default": Algorithm(
        start="chow-liu",
        left_out=1.0,
        greedy_parents=True,
        unreached="original",
        refresh_every=20,
        few_variables=20,
        least_rows_to_spare=500,
        shortlist=(8, 96),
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
        algorithm = algorithm if len(graph.vocabulary.sizes) > _WIDE else replace(algorithm, shortlist=None)
        self.graph, self.data, self.algorithm, self.smoothing = graph, data, algorithm, smoothing
        rows = data.rows
        held_out = data.held_out or Rows(rows.codes[:0], rows.weights[:0])
        self._accuracy = Accuracy(graph, data, held_out) if data.target else None
        carried = self._accuracy.codes if self._accuracy else rows.codes[:0]
        self.routes = flows.follow(graph, rows, held_out, carried, shortlisted=bool(algorithm.shortlist))
        self._barred = np.arange(len(graph.vtree)) < 2 * frozen
        self._editor = Editor(graph, self.routes, algorithm.depth, algorithm.unreached)
        rules = algorithm.rules(smoothing, rows.total)
        self.queue = Queue(graph, self.routes, rules, algorithm.refresh_every, self._barred)
        opens = algorithm.opens and algorithm.shortlist
        self._opening = opening_splits(graph, self.routes, rules, self._barred) if opens else iter(())
        self._fit, self._likelihoods = flows.Fit(*np.zeros((3, 0))), np.zeros(2)
        self._refit(np.arange(len(graph.pairs)))

    def next_edit(self, is_late: Callable[[], bool]) -> Split | Clone | None:
        if self.algorithm.splits_busiest:
            return busiest_split(self.graph, self.routes, self._barred)
        for split in self._opening:
            if split or is_late():
                return split
        return self.queue.best(is_late)

    def apply(self, edit: Split | Clone) -> Change:
        if isinstance(edit, Split):
            change = self._editor.split(edit.element, edit.test, edit.depth)
        else:
            change = self._editor.clone(edit.node, edit.parents)
        recounted = np.array(list(change.recounted))
        self.queue.note(change, recounted)
        self._refit(recounted)
        return change

    def describe(self, edit: Split | Clone) -> str:
        if isinstance(edit, Clone):
            return "clone"
        return f"split on {describe_test(self.graph.levels, self.graph.vocabulary, edit.test)}"

    def scores(self) -> Scores:
        training, held_out = self._likelihoods.tolist()
        return Scores(training, held_out, self._accuracy.of(self.routes) if self._accuracy else {})

    def _refit(self, which: Ints) -> None:
        nodes, elements = self.graph.nodes, self.graph.elements
        self._fit = with_room(self._fit, len(self.graph.pairs))
        self._likelihoods += flows.refit(nodes, elements, which, self.smoothing, self._fit)
        if self._accuracy:
            self._accuracy.renew(self.routes, self._fit.log_weight, nodes.level[elements.owner[which]])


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
        self._sums = np.zeros((len(graph.vtree) // _BLOCK_LEVELS + 1, len(self.codes)))

    def renew(self, routes: Routes, log_weights: Floats, levels: Ints) -> None:
        for block in set((levels // _BLOCK_LEVELS).tolist()):
            low = block * _BLOCK_LEVELS
            self._sums[block] = flows.carried_log_probs(routes, log_weights, low, low + _BLOCK_LEVELS)

    def of(self, routes: Routes) -> dict[str, float]:
        joint = np.full(len(self._possible), -np.inf)
        joint[self._possible] = self._sums.sum(axis=0)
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
        tests = [test for child in graph.pairs[element] for test in graph.open_tests(child)]
        variables = graph.levels.test_variable[tests]
        if len(set(variables.tolist())) < 2:
            continue
        rows = np.flatnonzero(routes.route[nodes.level[elements.owner[element]], : len(routes.weights)] == element)
        information = _pairwise_information(routes.answers[np.ix_(rows, tests)], routes.weights[rows])
        summed = (information * (variables[:, None] != variables)).sum(axis=1)
        if summed.max() > 1e-12:
            return Split(element, tests[summed.argmax()], float(summed.max()))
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
