"""Many events of one circuit, numbered, and evaluated together with their gradients."""

import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats, Ints
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import Plan, plan_for
from workbench.engine.language.syntax import Formula
from workbench.engine.logic.conditions import Condition
from workbench.engine.logic.cuts import Cut
from workbench.engine.tables.rows import distinct_rows
from workbench.engine.transforms.restriction import restriction_of

NEVER, CERTAIN = 0, 1


@dataclass(frozen=True)
class Batch:
    """Events that differ only in their fixed values: each is one row of evidence, and the rest of the condition.

    The plan's leaves are the parts of the `cuts`, and `log_worth` is what `Condition.soft` gives for them.
    """

    condition: Condition
    plan: Plan
    codes: Codes
    events: Ints
    cuts: Mapping[int, Cut]
    log_worth: Mapping[int, Floats]

    @property
    def formula(self) -> Formula | None:
        return self.condition.formula

    def _evidence(self, codes: Codes) -> tuple[Codes, dict[int, Floats]]:
        """Rows as the kernels take them. A code allows all of its piece's parts, so it goes into the soft numbers."""
        soft, rest = {}, codes.copy(order="F") if self.log_worth else codes
        for variable, logs in self.log_worth.items():
            soft[variable], seen = np.broadcast_to(logs, (len(codes), len(logs))), codes[:, [variable]]
            if len(logs) > len(self.cuts[variable].variable.values) and (seen != MISSING).any():
                soft[variable] = np.where((seen == MISSING) | (seen == self.cuts[variable].origin), logs, -np.inf)
                rest[:, variable] = MISSING
        return rest, soft

    @functools.cached_property
    def evidence(self) -> tuple[Codes, dict[int, Floats]]:
        return self._evidence(self.codes)

    def leaf_logs(self, row: Codes) -> Floats:
        """The logarithm of each of the plan's leaves, for one row of evidence."""
        (codes, soft), plan = self._evidence(row[None]), self.plan
        seen = codes[0, plan.leaf_variable]
        logs = np.where((seen == MISSING) | (seen == plan.leaf_code), 0.0, -np.inf)
        for variable, worth in soft.items():
            own = plan.leaf_variable == variable
            logs[own] += worth[0, plan.leaf_code[own]]
        return logs


class EventSet:
    """Equal events have one number. Adding one drops the batches, so it is quickest to add all and then evaluate.

    Gradients are with respect to the logarithms of the weights, and hold along the simplex only: sums that no
    event touches are taken to be 1.
    """

    def __init__(self, graph: WeightedGraph) -> None:
        self.graph = graph
        self._conditions: dict[Hashable, Condition] = {}
        self._numbers: dict[Hashable, dict[bytes, int]] = {}
        self._count = 2

    def __len__(self) -> int:
        return self._count

    def add(self, condition: Condition, variables: Sequence[int] = (), states: Codes | None = None) -> Ints:
        """The number of the event "condition, and the variables are in this state", for each state."""
        vars(self).pop("batches", None)
        vocabulary = self.graph.vocabulary
        states = vocabulary.states(variables) if states is None else states
        distinct, positions = distinct_rows(states)
        evidence = condition.evidence(vocabulary)
        rows = np.tile(evidence, (len(distinct), 1))
        rows[:, list(variables)] = distinct
        clashes = ((rows != evidence) & (evidence != MISSING)).any(axis=1) | condition.contradictory
        self._conditions[condition.key] = replace(condition, fixed={}, contradictory=False)
        numbers = self._numbers.setdefault(condition.key, {})
        if not condition.key and not condition.fixed and not len(variables):
            return np.full(len(states), NEVER if condition.contradictory else CERTAIN)
        found = np.full(len(rows), NEVER)
        for position in np.flatnonzero(~clashes).tolist():
            found[position] = number = numbers.setdefault(rows[position].tobytes(), self._count)
            self._count += number == self._count
        return found[positions]

    def only(self, wanted: Ints) -> tuple["EventSet", Ints]:
        """A set of just these events, and each old event's number in it. One that is left out has -1."""
        kept, numbers, found = np.union1d(wanted, [NEVER, CERTAIN]), np.full(len(self), -1), EventSet(self.graph)
        numbers[kept] = np.arange(len(kept))
        new = numbers.tolist()
        found._conditions, found._count = dict(self._conditions), len(kept)
        for key, rows in self._numbers.items():
            found._numbers[key] = {row: new[old] for row, old in rows.items() if new[old] >= 0}
        return found, numbers

    @functools.cached_property
    def batches(self) -> list[Batch]:
        found = (self._batch(self._conditions[key], numbers) for key, numbers in self._numbers.items() if numbers)
        return [batch for batch in found if batch is not None]

    def _batch(self, condition: Condition, numbers: dict[bytes, int]) -> Batch | None:
        graph = self.graph
        codes = np.frombuffer(b"".join(numbers), np.int16).reshape(len(numbers), -1).copy(order="F")
        events, observed = np.array(list(numbers.values())), (codes != MISSING).any(axis=0)
        cuts = condition.cuts(graph.vocabulary)
        observed[list(cuts)] = True
        if condition.formula is None:
            plan = plan_for(graph.structure, observed)
        elif restriction := restriction_of(graph, condition.formula, condition.seen):
            plan = restriction.plan(graph.structure, observed)
        else:
            return None
        return Batch(condition, plan, codes, events, cuts, condition.soft(cuts))

    @property
    def cost(self) -> int:
        """The multiplications that one evaluation takes."""
        return sum(len(batch.codes) * len(batch.plan.left) for batch in self.batches)

    def log_probs(self, weights: Floats) -> Floats:
        result = np.full(len(self), -np.inf)
        result[CERTAIN] = 0.0
        for batch in self.batches:
            result[batch.events] = batches.log_probs(batch.plan, weights, *batch.evidence)
        return result

    def gradient(self, weights: Floats, scale: Floats) -> Floats:
        """The gradient of Σ scale × log-probability."""
        total = np.zeros(len(weights))
        for batch in self.batches:
            codes, soft = batch.evidence
            total += batches.flows(batch.plan, weights, codes, scale[batch.events], soft)[1]
        return total

    def jacobian(self, weights: Floats) -> Floats:
        """The gradient of each event's log-probability, as events by parameters."""
        result = np.zeros((len(self), len(weights)))
        for batch in self.batches:
            result[batch.events] = batches.flows_by_row(batch.plan, weights, *batch.evidence)
        return result


def log_prob_of(graph: WeightedGraph, formulas: Iterable[Formula], *, given: bool = False) -> float:
    """That of all the formulas together. `given` is as in `Condition.of`."""
    events = EventSet(graph)
    number = events.add(Condition.of(formulas, graph.vocabulary, given=given)).item()
    return float(events.log_probs(graph.weights)[number])
