"""A training request, checked and bound to a circuit before any step is taken."""

import functools
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.logical import LogicalMeasure
from workbench.engine.constraints.lowering import lower
from workbench.engine.constraints.measure import Measure
from workbench.engine.errors import WorkbenchError
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.language.syntax import Always
from workbench.engine.solvers.em import maximise_likelihood
from workbench.engine.solvers.likelihood import Likelihood
from workbench.engine.solvers.problem import Point, Problem, last_point, lifted
from workbench.engine.tables.rows import Rows
from workbench.engine.transforms.restriction import restrict


@dataclass(frozen=True)
class Task:
    given: Circuit
    rows: Rows
    held_out: Rows | None
    constraints: tuple[Constraint, ...]
    method: str
    smoothing: float
    tolerance: float
    seed: int

    def is_required(self, constraint: Constraint) -> bool:
        """Whether the solver must make it hold. The penalty method requires nothing."""
        return constraint.hard and self.method != "penalty"

    @functools.cached_property
    def _restricted(self) -> tuple[Circuit, tuple[Constraint, ...]]:
        circuit = self.given.with_weights(lifted(self.given.structure, self.given.weights))
        built_in = []
        for constraint in self.constraints:
            statement = constraint.statement
            if isinstance(statement, Always) and self.is_required(constraint):
                measure = LogicalMeasure(constraint, circuit, statement.formula)
                if measure.can_hold:
                    circuit = Circuit.of(restrict(circuit, statement.formula)) if measure.can_break else circuit
                    built_in.append(constraint)
        return circuit, tuple(built_in)

    @property
    def circuit(self) -> Circuit:
        """Where training starts: no weight is zero, and the states that a hard `always` forbids are gone."""
        return self._restricted[0]

    @property
    def built_in(self) -> tuple[Constraint, ...]:
        """The constraints that hold because of the graph."""
        return self._restricted[1]

    @functools.cached_property
    def likelihood(self) -> Likelihood:
        likelihood = Likelihood(self.circuit.structure, self.rows)
        if likelihood.total == 0:
            raise WorkbenchError(
                "Every row is impossible in this circuit, or breaks an `always` constraint, so there is nothing to "
                "train on. Check that the table's columns and values mean what the circuit's do."
            )
        return likelihood

    @functools.cached_property
    def measures(self) -> dict[Constraint, Measure]:
        measures = {}
        for constraint in self.constraints:
            if constraint not in self.built_in:
                measures[constraint] = lower(constraint, self.circuit, for_training=True, seed=self.seed)
                measures[constraint].read(self.circuit.weights)
        return measures

    @functools.cached_property
    def unconstrained(self) -> Problem:
        prior = self.smoothing / self.likelihood.total
        return Problem(self.circuit.structure, self.likelihood, prior, tolerance=self.tolerance)

    @functools.cached_property
    def problem(self) -> Problem:
        return self.unconstrained.under(self.measures.values(), all_soft=self.method == "penalty")

    def best_without_constraints(self, start: Floats) -> Point:
        point = Point(self.unconstrained, start)
        return last_point(point, maximise_likelihood(point))

    @functools.cached_property
    def unconstrained_best(self) -> Point:
        return self.best_without_constraints(self.circuit.weights)

    def held_out_mean(self, circuit: Circuit) -> float | None:
        """Over the held-out rows that the circuit's graph allows."""
        rows = self.possible_held_out
        if rows is None or not len(rows):
            return None if rows is None else -np.inf
        return (
            float(batches.log_probs(plan_for(circuit.structure), circuit.weights, rows.codes) @ rows.weights)
            / rows.total
        )

    @functools.cached_property
    def possible_held_out(self) -> Rows | None:
        if self.held_out is None:
            return None
        return self.held_out.select(batches.count_paths(plan_for(self.circuit.structure), self.held_out.codes)[0])
