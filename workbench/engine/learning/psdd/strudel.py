"""Strudel's choice of a split (Dang, Vergari and Van den Broeck): the busiest edge, and its most entangled variable."""

import numpy as np

from workbench.engine.arrays import Flags, Floats, log
from workbench.engine.learning.psdd.candidates import Split
from workbench.engine.learning.psdd.flows import Routes
from workbench.engine.learning.psdd.graph import BOTH, Graph


def busiest_split(graph: Graph, routes: Routes, barred: Flags) -> Split | None:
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
