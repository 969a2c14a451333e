"""Classification accuracy during the search. Each row travels through the graph once for every class."""

import numpy as np

from workbench.engine.arrays import Codes, Floats
from workbench.engine.learning.evidence import Evidence
from workbench.engine.learning.psdd.flows import trace
from workbench.engine.learning.psdd.graph import Graph
from workbench.engine.tables.rows import Rows


def class_states(evidence: Evidence) -> Codes:
    """The target's codes for each class."""
    variables = [evidence.vocabulary.variables[position] for position in evidence.target]
    if len(variables) == 1:
        return np.arange(len(variables[0].values), dtype=np.int16)[:, None]
    return np.array([[v.code(int(v is hot)) for v in variables] for hot in variables], np.int16)


class Rivals:
    """`codes` holds the training and held-out rows with each class in turn, where the circuit allows it."""

    def __init__(self, graph: Graph, evidence: Evidence, rows: Rows, held_out: Rows) -> None:
        target, states = list(evidence.target), class_states(evidence)
        codes = np.concatenate([rows.codes, held_out.codes])
        self._is_right = (codes[:, None, target] == states).all(axis=2)
        self._weights = (rows.weights, held_out.weights)
        rivals = np.repeat(codes, len(states), axis=0)
        rivals[:, target] = np.tile(states, (len(codes), 1))
        self._possible = trace(graph, rivals)[0] >= 0
        self.codes = rivals[self._possible]

    def accuracies(self, log_probs: Floats) -> dict[str, float]:
        joint = np.full(len(self._possible), -np.inf)
        joint[self._possible] = log_probs
        right = self._is_right[np.arange(len(self._is_right)), joint.reshape(self._is_right.shape).argmax(axis=1)]
        parts = zip(
            ("accuracy", "valid_accuracy"), np.split(right, [len(self._weights[0])]), self._weights, strict=True
        )
        return {name: float(hits @ weights / weights.sum()) for name, hits, weights in parts if len(weights)}
