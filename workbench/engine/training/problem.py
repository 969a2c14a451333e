"""A training request, checked and bound to a circuit before any step is taken."""

import functools
from dataclasses import dataclass

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.compiled import CompiledAlways, CompiledConstraint
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.lowering import lower
from workbench.engine.errors import WorkbenchError
from workbench.engine.language.syntax import Always
from workbench.engine.solvers.likelihood import Likelihood, maximise_likelihood, possible_rows
from workbench.engine.solvers.objective import Objective, Point, last_point, lifted
from workbench.engine.tables.rows import Rows
from workbench.engine.transforms.restriction import restrict

TOLERANCE = 1e-8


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

    @functools.cached_property
    def _restricted(self) -> tuple[Circuit, tuple[Constraint, ...]]:
        circuit = self.given.with_weights(lifted(self.given.structure, self.given.weights))
        built_in = []
        for constraint in self.constraints:
            statement = constraint.statement
            if isinstance(statement, Always) and constraint.hard and not self.all_soft:
                compiled = CompiledAlways(constraint, circuit, statement.formula)
                if compiled.can_hold:
                    circuit = Circuit.of(restrict(circuit, statement.formula)) if compiled.can_break else circuit
                    built_in.append(constraint)
        return circuit, tuple(built_in)

    @property
    def circuit(self) -> Circuit:
        """Where training starts: no weight is zero, and the states that a hard `always` forbids are gone."""
        return self._restricted[0]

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
    def compiled(self) -> dict[Constraint, CompiledConstraint]:
        """The constraints that the graph does not already make hold."""
        compiled = {}
        for constraint in self.constraints:
            if constraint not in self._restricted[1]:
                compiled[constraint] = lower(constraint, self.circuit, for_training=True, seed=self.seed)
                compiled[constraint].state_at(self.circuit.weights)
        return compiled

    @functools.cached_property
    def unconstrained(self) -> Objective:
        prior = self.smoothing / self.likelihood.total
        return Objective(self.circuit.structure, self.likelihood, prior, tolerance=self.tolerance)

    @functools.cached_property
    def objective(self) -> Objective:
        return self.unconstrained.under(self.compiled.values(), all_soft=self.all_soft)

    def best_without_constraints(self, start: Floats) -> Point:
        point = Point(self.unconstrained, start)
        return last_point(point, maximise_likelihood(point))

    @functools.cached_property
    def possible_held_out(self) -> Rows | None:
        return None if self.held_out is None else possible_rows(self.circuit, self.held_out)
