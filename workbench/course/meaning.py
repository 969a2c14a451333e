"""What constraints mean: the distributions that satisfy them, found in a full table over their variables.

A distribution that satisfies one and breaks another proves that they differ. Where none is found they count as alike.
"""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.engine.arrays import Floats, all_states
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.rules import rule_of
from workbench.engine.definability.conflicts import at_positive
from workbench.engine.definability.proofs import variables_deciding
from workbench.engine.errors import LimitError, WorkbenchError, listing
from workbench.engine.graph import support
from workbench.engine.logic.conditions import holds_in
from workbench.engine.solvers.objective import Objective, Point
from workbench.engine.solvers.surface import restore
from workbench.engine.training.tables import MAX_SEARCHED_STATES, table_over

_TRIALS, _SOLUTIONS, _STEPS, _HALVINGS, _LISTED_STATES = 96, 12, 60, 20, 8
# As shares of a constraint's usual violation, so that multiplying it by a number changes nothing.
_HOLDS, _BROKEN = 1e-10, 2e-5
_VANISHED, _FORBIDDEN = 1e-5, 1e-22


def table_for(circuit: Circuit, constraints: Sequence[Constraint]) -> Circuit:
    variables = variables_deciding(circuit, constraints)
    if support.state_count(circuit, variables) > MAX_SEARCHED_STATES:
        raise LimitError(
            f"Marking lists the states of {listing(circuit.vocabulary.names(variables))}, and they pass the limit of "
            f"{MAX_SEARCHED_STATES:,}. Name fewer variables."
        )
    return table_over(circuit, variables)


class Meaning:
    """The weights of `table` that satisfy all these constraints."""

    def __init__(self, table: Circuit, constraints: Sequence[Constraint]) -> None:
        self.table, count = table, table.num_parameters
        self._compiled = tuple(at_positive(table, constraints))
        hard = tuple(compiled.as_hard() for compiled in self._compiled)
        self._objective = Objective(table.structure, None, 1 / count, hard, tolerance=1e-11)
        # From nearly even to nearly certain of one state, since a slack bound is broken only near a corner.
        random = np.random.default_rng(0)
        amounts = [np.exp(random.normal(size=count) * (0.5, 1, 2, 5)[k % 4]) for k in range(_TRIALS)]
        amounts += [1e-6 * random.uniform(1, 2, count) + (np.arange(count) == k) for k in range(min(count, 64))]
        self._trials = [each / each.sum() for each in amounts]
        violations = np.array([self._violations(weights) for weights in self._trials])
        self._usual = np.maximum(np.quantile(violations, 0.75, axis=0), 1e-3 * violations.max(axis=0))
        self._usual[violations.max(axis=0) < 1e-14] = 1.0
        self._each_breach = violations / self._usual
        self._breaches = self._each_breach.max(axis=1)

    def _violations(self, weights: Floats) -> Floats:
        return np.array([compiled.state_at(weights).violation for compiled in self._compiled])

    def _breach(self, weights: Floats) -> float:
        return float((self._violations(weights) / self._usual).max())

    @property
    def is_vacuous(self) -> bool:
        """Whether no distribution was found that breaks them."""
        return bool(self._breaches.max() <= _HOLDS)

    @functools.cached_property
    def _allowed(self) -> Floats:
        """All but 0 in the states that a rule forbids, where a search would take the weights only slowly."""
        vocabulary, allowed = self.table.vocabulary, np.ones(self.table.num_parameters)
        if not any(variable.pieces for variable in self.table.variables):
            columns = dict(enumerate(all_states(vocabulary.sizes).T))
            for rule in filter(None, (rule_of(compiled.constraint.statement) for compiled in self._compiled)):
                allowed[~holds_in(rule.formula, vocabulary, columns)] = _FORBIDDEN
        return allowed

    def _solved(self, starts: Sequence[Floats]) -> list[Floats]:
        found = []
        for start in (each * self._allowed / (each @ self._allowed) for each in starts):
            with contextlib.suppress(WorkbenchError):  # the search made a condition impossible
                weights = restore(Point(self._objective, start), _STEPS).weights
                found += [self._backed_up(weights, start)] if self._breach(weights) <= _HOLDS else []
        return found

    def _backed_up(self, inside: Floats, outside: Floats) -> Floats:
        """The search overshoots an inequality, so this goes back to where it only just holds."""
        if self._objective.equality.all():
            return inside
        equations = replace(self._objective, hard=tuple(each for each in self._objective.hard if each.equality))

        def on_equations(weights: Floats) -> Floats:
            return restore(Point(equations, weights), _STEPS).weights if equations.hard else weights

        if self._breach(outside := on_equations(outside)) <= _HOLDS:
            return outside
        for _ in range(_HALVINGS):
            middle = on_equations((inside + outside) / 2)
            inside, outside = (middle, outside) if self._breach(middle) <= _HOLDS else (inside, middle)
        return inside

    def _clear_breach(self, weights: Floats) -> float:
        """It is 0 where a condition has all but vanished, since rounding then decides."""
        for compiled in self._compiled:
            if (compiled.events.log_probs(weights)[compiled.conditioning_events()] < np.log(_VANISHED)).any():
                return 0.0
        return self._breach(weights)

    @functools.cached_property
    def edge(self) -> list[Floats]:
        """Solutions reached from distributions that break them, which therefore only just hold."""
        outside = np.flatnonzero(self._breaches > _HOLDS)[:_SOLUTIONS].tolist()
        if len(self._compiled) > 1:
            outside += np.argsort(-self._each_breach[:_TRIALS], axis=0)[:3].ravel().tolist()
        return self._solved([self._trials[k] for k in dict.fromkeys(outside)])

    @property
    def solutions(self) -> list[Floats]:
        inside = [weights for weights, breach in zip(self._trials, self._breaches, strict=True) if breach == 0]
        return self.edge + inside

    def outside(self, other: "Meaning") -> Floats | None:
        """A distribution that satisfies these and breaks the other's, if one is found."""
        worst = max(self.solutions, key=other._clear_breach, default=None)
        if worst is None or other._clear_breach(worst) <= _BROKEN:
            starts = [self._trials[k] for k in np.argsort(-other._breaches)[:4]]
            worst = max(self._solved(starts), key=other._clear_breach, default=None)
        return worst if worst is not None and other._clear_breach(worst) > _BROKEN else None

    def implies(self, other: "Meaning") -> bool:
        return bool(self.solutions) and self.outside(other) is None

    def only_shifts(self, other: "Meaning") -> bool:
        """Whether these fix or bound the very quantities that the other's do, at other numbers."""
        if len(self.edge) < _SOLUTIONS // 2:
            return False
        gaps = np.array([np.concatenate([c.state_at(w).residuals for c in other._compiled]) for w in self.edge])
        # A bound on an absolute value has two edges.
        apart = np.abs(gaps - gaps[0]).max(axis=1) > _BROKEN
        return not apart.any() or bool(np.ptp(gaps[apart], axis=0).max() <= _BROKEN)

    def in_words(self, weights: Floats) -> str:
        """`, such as` and the probability of each state, if there are few."""
        if len(weights) > _LISTED_STATES:
            return ""
        variables, rows = self.table.variables, all_states(self.table.vocabulary.sizes)
        states = (", ".join(v.describe(code) for v, code in zip(variables, row, strict=True)) for row in rows)
        return ", such as " + ", ".join(f"P({s}) ≈ {round(p, 4):g}" for s, p in zip(states, weights, strict=True))
