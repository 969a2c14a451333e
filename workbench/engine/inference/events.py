"""Many events of one circuit, numbered, and evaluated together with their gradients."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats, Ints, all_states
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import Plan, plan_for
from workbench.engine.language.syntax import Formula, spell
from workbench.engine.logic.conditions import Condition, variables_of
from workbench.engine.tables.rows import distinct_rows
from workbench.engine.transforms.restriction import restriction_of

NEVER, CERTAIN = 0, 1


@dataclass(frozen=True)
class Batch:
    """Events that share a formula (or have none): each is that formula and a row of evidence."""

    formula: Formula | None
    plan: Plan
    codes: Codes
    events: Ints


class EventSet:
    """Equal events have one number. Adding one drops the batches, so it is quickest to add all and then evaluate.

    Gradients are with respect to the logarithms of the weights, and hold along the simplex only: sums that no
    event touches are taken to be 1.
    """

    def __init__(self, graph: WeightedGraph) -> None:
        self.graph = graph
        self._formulas: dict[str, Formula | None] = {}
        self._numbers: dict[str, dict[bytes, int]] = {}
        self._count = 2

    def __len__(self) -> int:
        return self._count

    def add(self, condition: Condition, variables: Sequence[int] = (), states: Codes | None = None) -> Ints:
        """The number of the event "condition, and the variables are in this state", for each state."""
        vars(self).pop("batches", None)
        vocabulary = self.graph.vocabulary
        if states is None:
            states = all_states([vocabulary.sizes[variable] for variable in variables])
        distinct, positions = distinct_rows(states)
        evidence = condition.evidence(vocabulary)
        rows = np.tile(evidence, (len(distinct), 1))
        rows[:, list(variables)] = distinct
        clashes = ((rows != evidence) & (evidence != MISSING)).any(axis=1) | condition.contradictory
        key = spell(condition.formula) if condition.formula else ""
        self._formulas[key] = condition.formula
        numbers = self._numbers.setdefault(key, {})
        if not key and not condition.fixed and not len(variables):
            return np.full(len(states), NEVER if condition.contradictory else CERTAIN)
        found = np.full(len(rows), NEVER)
        for position in np.flatnonzero(~clashes).tolist():
            found[position] = number = numbers.setdefault(rows[position].tobytes(), self._count)
            self._count += number == self._count
        return found[positions]

    @functools.cached_property
    def batches(self) -> list[Batch]:
        found = (self._batch(self._formulas[key], numbers) for key, numbers in self._numbers.items() if numbers)
        return [batch for batch in found if batch is not None]

    def _batch(self, formula: Formula | None, numbers: dict[bytes, int]) -> Batch | None:
        graph = self.graph
        codes = np.frombuffer(b"".join(numbers), np.int16).reshape(len(numbers), -1).copy(order="F")
        events, observed = np.array(list(numbers.values())), (codes != MISSING).any(axis=0)
        if formula is None:
            return Batch(None, plan_for(graph.structure, observed), codes, events)
        restriction = restriction_of(graph, formula)
        if restriction is None:
            return None
        observed[list(variables_of(formula, graph.vocabulary))] = True
        return Batch(formula, restriction.plan(graph.structure, observed), codes, events)

    @property
    def cost(self) -> int:
        """The multiplications that one evaluation takes."""
        return sum(len(batch.codes) * len(batch.plan.left) for batch in self.batches)

    def log_probs(self, weights: Floats) -> Floats:
        result = np.full(len(self), -np.inf)
        result[CERTAIN] = 0.0
        for batch in self.batches:
            result[batch.events] = batches.log_probs(batch.plan, weights, batch.codes)
        return result

    def gradient(self, weights: Floats, scale: Floats) -> Floats:
        """The gradient of Σ scale × log-probability."""
        total = np.zeros(len(weights))
        for batch in self.batches:
            total += batches.flows(batch.plan, weights, batch.codes, scale[batch.events])[1]
        return total

    def jacobian(self, weights: Floats) -> Floats:
        """The gradient of each event's log-probability, as events by parameters."""
        result = np.zeros((len(self), len(weights)))
        for batch in self.batches:
            result[batch.events] = batches.flows_by_row(batch.plan, weights, batch.codes)
        return result
