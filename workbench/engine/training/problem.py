"""A training request, checked and bound to a circuit before any step is taken."""

import contextlib
import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.closed_forms import closed_form, is_convex
from workbench.engine.constraints.compiled import CompiledAlways, CompiledConstraint
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.lowering import lower, variables_of, violation
from workbench.engine.constraints.rest import CompiledRest
from workbench.engine.constraints.rules import rule_of, written_conditions
from workbench.engine.errors import WorkbenchError, collected_warnings
from workbench.engine.graph import support
from workbench.engine.graph.factorisation import tied, untied
from workbench.engine.inference.events import log_prob_of
from workbench.engine.kernels.tied import TiedStructure
from workbench.engine.language.syntax import Always
from workbench.engine.solvers.likelihood import Likelihood, maximise_likelihood, mean_log_likelihood, possible_rows
from workbench.engine.solvers.objective import Objective, Point, last_point, lifted
from workbench.engine.tables.rows import Rows
from workbench.engine.training.tables import MAX_STATES, FullTable
from workbench.engine.transforms.cutting import cut_at
from workbench.engine.transforms.restriction import restrict

TOLERANCE = 1e-8
_ROUNDING = 1e-12
# A weight that counts for nothing, but keeps its edge through a restriction.
_TRACE = 1e-60


@dataclass(frozen=True, eq=False)
class Problem:
    """The arguments of `train`, but for the method. What follows from them is worked out when first asked for."""

    given: Circuit
    rows: Rows
    constraints: tuple[Constraint, ...]
    held_out: Rows | None = None
    smoothing: float = 1.0
    tolerance: float = TOLERANCE
    seed: int = 0
    restarts: int = 0
    max_steps: int | None = None
    # Whether a constraint without a weight takes the default one, as it does under a method that is not exact.
    all_soft: bool = False
    keep_arrows: bool = True
    prior: float = 0.0

    @functools.cached_property
    def _restricted(self) -> tuple[Circuit, tuple[Constraint, ...]]:
        circuit = tied(self.given) if self.keep_arrows else self.given
        circuit = circuit.with_weights(lifted(circuit.structure, circuit.weights))
        hard = [constraint for constraint in self.constraints if constraint.hard and not self.all_soft]
        conditions = [condition for constraint in hard for condition in written_conditions(constraint.statement)]
        built_in = []
        for constraint in hard:
            narrowed = _under_rule(circuit, constraint)
            # A rule that leaves a condition no state is in conflict, which the run reports like any other.
            if narrowed is not None and all(log_prob_of(narrowed, each, given=True) > -np.inf for each in conditions):
                circuit = narrowed
                built_in.append(constraint)
        return tied(circuit) if self.keep_arrows else circuit, tuple(built_in)

    @property
    def circuit(self) -> Circuit:
        """Where training starts: no weight is zero, and the states that a hard rule forbids are gone.

        If it keeps a network's arrows, its weights are the entries of the tables.
        """
        return self._restricted[0]

    @property
    def is_tied(self) -> bool:
        return isinstance(self.circuit.structure, TiedStructure)

    def circuit_at(self, weights: Floats) -> Circuit:
        """The ordinary circuit that a solver's weights stand for."""
        return untied(self.circuit.with_weights(weights))

    @functools.cached_property
    def _present(self) -> tuple[Circuit, float]:
        """The given model in the structure of `circuit`, and how many of its `prior` rows the rules allow."""
        circuit, count = tied(self.given) if self.keep_arrows else self.given, self.prior
        circuit = circuit.with_weights(np.maximum(circuit.weights, _TRACE))
        for constraint in self._restricted[1]:
            rule = rule_of(constraint.statement)
            assert rule is not None
            count *= float(np.exp(log_prob_of(circuit, [rule.formula])))
            circuit = _under_rule(circuit, constraint) or circuit
        return tied(circuit) if self.keep_arrows else circuit, count

    def prior_counts(self, variables: list[int], states: Codes) -> Floats:
        """How many of the `prior` rows have each of these states of some variables."""
        if not self.prior:
            return np.zeros(len(states))
        present, count = self._present
        return count * np.exp(support.log_probs_of(untied(present), variables, states))

    def score(self, point: Point, make_circuit: Callable[[], Circuit]) -> float:
        """The mean log-likelihood of the table's own rows. The point's includes the `prior` ones."""
        return mean_log_likelihood(make_circuit(), self.likelihood.rows) if self.prior else point.log_likelihood

    @functools.cached_property
    def likelihood(self) -> Likelihood:
        likelihood = Likelihood(self.circuit.structure, self.rows, self._present if self.prior else None)
        if likelihood.rows.total == 0:
            raise WorkbenchError(
                "Every row is impossible in this circuit, or breaks a rule such as `always`, so there is nothing to "
                "train on. Check that the table's columns and values mean what the circuit's do."
            )
        return likelihood

    @functools.cached_property
    def compiled(self) -> dict[Constraint, CompiledConstraint]:
        """The constraints that the graph does not already make hold."""
        compiled = {}
        for constraint in self.constraints:
            if constraint not in self._restricted[1] or not self._keeps_its_value(constraint):
                compiled[constraint] = lower(constraint, self.circuit, for_training=True, seed=self.seed)
                compiled[constraint].state_at(self.circuit.weights)
        return compiled

    def _keeps_its_value(self, constraint: Constraint) -> bool:
        """Unsmoothed counts give nothing to a condition that no row has. A constrained fit leaves it a little."""
        if isinstance(constraint.statement, Always):
            return True
        counted = next(maximise_likelihood(Point(self.unconstrained, self.circuit.weights)))
        return _holds(constraint, self.circuit.with_weights(counted.weights))

    @functools.cached_property
    def unconstrained(self) -> Objective:
        prior = self.smoothing / self.likelihood.total
        return Objective(self.circuit.structure, self.likelihood, prior, tolerance=self.tolerance)

    @functools.cached_property
    def objective(self) -> Objective:
        return self.unconstrained.under(self.compiled.values(), all_soft=self.all_soft)

    @functools.cached_property
    def table(self) -> FullTable:
        """The same constraints and rows in a full table over the constraints' variables."""
        circuit, constraints, rows = untied(self.circuit), tuple(self.compiled), self.likelihood.rows
        variables = sorted({v for constraint in self.constraints for v in variables_of(constraint, circuit)})
        if any(isinstance(compiled, CompiledRest) for compiled in self.compiled.values()):
            variables = list(range(len(circuit.variables)))
        rows = rows.columns(variables)
        if self.prior and support.state_count(circuit, variables) <= MAX_STATES:
            states = circuit.vocabulary.states(variables)
            rows = rows.with_states(states, self.prior_counts(variables, states))
        hard, soft = self.objective.hard, [compiled for compiled, _ in self.objective.soft]
        has_formula = closed_form(constraints, circuit) is not None
        one_optimum = has_formula or is_convex(hard, soft, complete=bool((rows.codes != MISSING).all()))
        rules = self._restricted[1]
        return FullTable(circuit, variables, rows, constraints, rules, self.all_soft, self.tolerance, one_optimum)

    def best_without_constraints(self, start: Floats) -> Point:
        point = Point(self.unconstrained, start)
        return last_point(point, maximise_likelihood(point))

    @functools.cached_property
    def possible_held_out(self) -> Rows | None:
        return None if self.held_out is None else possible_rows(self.circuit, self.held_out)


def cut_for_rules(circuit: Circuit, constraints: Iterable[Constraint]) -> Circuit:
    """With its pieces cut at the thresholds of hard rules, which then remove whole pieces. Rows are read after this."""
    rules = (rule_of(constraint.statement) for constraint in constraints if constraint.hard)
    cut = cut_at(circuit, (rule.formula for rule in rules if rule))
    return circuit if cut is circuit else Circuit.of(cut)


def _under_rule(circuit: Circuit, constraint: Constraint) -> Circuit | None:
    """The circuit without the states that a constraint forbids, if that is all it takes to make it hold."""
    rule = rule_of(constraint.statement)
    if rule is None:
        return None
    compiled = lower(constraint, circuit).as_logic()
    if isinstance(compiled, CompiledAlways):
        if not compiled.can_hold:
            return None
        return Circuit.of(restrict(circuit, rule.formula)) if compiled.can_break else circuit
    with contextlib.suppress(WorkbenchError):
        narrowed = Circuit.of(restrict(circuit, rule.formula))
        return narrowed if _holds(constraint, narrowed) else None
    return None


def _holds(constraint: Constraint, circuit: Circuit) -> bool:
    with contextlib.suppress(WorkbenchError), collected_warnings():
        return violation(circuit, constraint) <= _ROUNDING
    return False
