"""`always formula`: its violation is P(not formula), and its penalty the semantic loss −log P(formula)."""

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.measure import Measure, Reading
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.events import EventSet
from workbench.engine.inference.terms import Grid, Items, conditional_term
from workbench.engine.language.syntax import Connective, Formula, Probability

# The loss of a formula that no state satisfies: finite, so that other constraints can still be trained.
_HOPELESS = 700.0


class LogicalMeasure(Measure):
    def __init__(self, constraint: Constraint, circuit: WeightedGraph, formula: Formula) -> None:
        events, grid, vocabulary = EventSet(circuit), Grid.over((), circuit.vocabulary), circuit.vocabulary
        broken = Probability((Connective("not", (formula,)),))
        term = conditional_term(events, grid, Items.of(broken.targets, vocabulary), Items.of((), vocabulary))
        super().__init__(constraint, events, grid, {broken: term}, (broken,), equality=True)
        self.formula = formula
        self._kept = events.add(Items.of([formula], vocabulary, may_range=False).condition)
        self._broken = int(term.numerator.index.item())

    def _is_allowed(self, event: int) -> bool:
        return bool(self.events.log_probs(self.events.graph.structure.uniform_weights)[event] > -np.inf)

    @property
    def can_hold(self) -> bool:
        """Whether the graph allows a state that satisfies the formula."""
        return self._is_allowed(self._kept.item())

    @property
    def can_break(self) -> bool:
        return self._is_allowed(self._broken)

    def read(self, weights: Floats) -> Reading:
        log_probs = self.events.log_probs(weights)
        loss = np.clip(-log_probs[self._kept], 0.0, _HOPELESS)
        violation = min(1.0, float(np.exp(log_probs[self._broken])))
        return Reading(self.events, weights, log_probs, loss, violation, lambda: (self._kept[None], -np.ones((1, 1))))

    def penalty(self, residuals: Floats) -> tuple[float, Floats, Floats]:
        return float(residuals[0]), np.ones(1), np.zeros(1)
