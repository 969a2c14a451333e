"""A full table over the constraints' variables: its best fit under them, and what they cost there."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats, log
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.constructors import table_circuit
from workbench.engine.constraints.closed_forms import closed_form
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.lowering import lower
from workbench.engine.constraints.rules import rule_of
from workbench.engine.errors import WorkbenchError, collected_warnings
from workbench.engine.graph import support
from workbench.engine.graph.network import causal_parents
from workbench.engine.graph.weighted import Network
from workbench.engine.logic.conditions import holds_in
from workbench.engine.solvers.conditions import emptied
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.likelihood import Likelihood, maximise_likelihood
from workbench.engine.solvers.objective import Objective, Point, last_point, random_weights
from workbench.engine.solvers.projected import projected
from workbench.engine.solvers.surface import restore
from workbench.engine.tables.rows import Rows

# The most states of a table that is filled in by formula, of one that is searched, and of one searched during a run.
MAX_STATES, MAX_SEARCHED_STATES, FEW_STATES = 100_000, 1024, 64
# What a run may spend on its table: steps of a solver, and for EM the edges that one step visits.
_QUICK_STEPS, _QUICK_EDGES = 600, 1_000_000
_RANDOM_STARTS, _STEPS_PER_START, _STEPS_ONTO_SURFACE = 8, 8, 30
_NEARBY = 0.01

# Called at each step of a search. It may raise, to stop the work.
_Watcher = Callable[[], None]


class _TooLongError(Exception):
    pass


def table_over(circuit: Circuit, variables: Sequence[int], states: Codes | None = None) -> Circuit:
    """A full table over some of a circuit's variables, which knows the parents that lie among them."""
    table = table_circuit([circuit.variables[variable] for variable in variables], states)
    known = causal_parents(circuit.network)
    names = set(table.vocabulary.positions)
    parents = {name: parents for name, parents in known.items() if names >= {name, *parents}}
    return table.with_network(Network(parents) if parents else None)


@dataclass(frozen=True)
class Optimum:
    """The best table that was found, and the likelihood that it gives up."""

    states: Codes
    weights: Floats
    price: float


@dataclass(eq=False)
class FullTable:
    """The constraints on an unsmoothed table over some `variables` of `circuit`. `rows` have just those columns."""

    circuit: Circuit
    variables: list[int]
    rows: Rows
    constraints: tuple[Constraint, ...]
    # The constraints that hold because the table lacks the states that they forbid.
    rules: tuple[Constraint, ...]
    all_soft: bool
    tolerance: float
    # Whether any search that ends, ends at the best table.
    has_one_optimum: bool
    # Whether it also lacks the states that the circuit rules out.
    allowed_only: bool = False
    # Once `solved`, None means that there is no such table, or that no solution was found.
    optimum: Optimum | None = field(default=None, init=False)
    solved: bool = field(default=False, init=False)
    _tried: set[bool] = field(default_factory=set, init=False)

    @property
    def size(self) -> int:
        return support.state_count(self.circuit, self.variables)

    @functools.cached_property
    def allowed(self) -> "FullTable":
        """The table of only those states that the circuit allows."""
        if self.size > MAX_SEARCHED_STATES or support.allows(self.circuit, self.variables, self._states()).all():
            return self
        return replace(self, allowed_only=True)

    def solve(self, watch: _Watcher = lambda: None) -> Optimum | None:
        """However long it takes."""
        return self._solve(watch, quick=False, restarts=True)

    def solve_if_quick(self, *, restarts: bool = False) -> Optimum | None:
        """Only by a formula or a short search. What it finds without `restarts` may not be the best table."""
        steps = itertools.count()

        def watch() -> None:
            if next(steps) > _QUICK_STEPS:
                raise _TooLongError

        if not self._tried & {True, restarts}:
            self._tried.add(restarts)
            with contextlib.suppress(_TooLongError):
                self._solve(watch, quick=True, restarts=restarts)
        return self.optimum

    def _solve(self, watch: _Watcher, *, quick: bool, restarts: bool) -> Optimum | None:
        if not self.solved:
            # A table cannot state everything: `rest` with no other variable, say.
            with contextlib.suppress(WorkbenchError), collected_warnings():
                self.optimum = self._best(watch, quick=quick, restarts=restarts) if self.size <= MAX_STATES else None
            self.solved = restarts or self.has_one_optimum
        return self.optimum

    def _states(self) -> Codes:
        vocabulary = self.circuit.vocabulary
        states = vocabulary.states(self.variables)
        for rule in filter(None, (rule_of(constraint.statement) for constraint in self.rules)):
            states = states[holds_in(rule.formula, vocabulary, dict(zip(self.variables, states.T, strict=True)))]
        return states[support.allows(self.circuit, self.variables, states)] if self.allowed_only else states

    def _best(self, watch: _Watcher, *, quick: bool, restarts: bool) -> Optimum | None:
        states, all_hard = self._states(), not self.all_soft and all(c.hard for c in self.constraints)
        form = closed_form(self.constraints, self.circuit) if all_hard else None
        formula = form.over(self.variables, states) if form else None
        partial = int((self.rows.codes == MISSING).any(axis=1).sum())
        if formula and not partial:
            return self._counted(states, formula)
        if self.size > MAX_SEARCHED_STATES:
            return None
        if quick and (partial * states.size > _QUICK_EDGES if formula else self.size > FEW_STATES):
            raise _TooLongError
        table = table_over(self.circuit, self.variables, states)
        start = Point(
            Objective(table.structure, Likelihood(table.structure, self.rows), 0.0, tolerance=self.tolerance),
            table.weights,
        )
        end: Point | None
        if formula:
            end = last_point(start, maximise_likelihood(start, formula), watch)
        elif (end := self._searched(table, start.objective, watch, restarts=restarts)) is None:
            return None
        free = last_point(start, maximise_likelihood(start), watch)
        return Optimum(states, end.weights, max(0.0, free.log_likelihood - end.log_likelihood))

    def _counted(self, states: Codes, formula: Callable[[Floats], Floats]) -> Optimum:
        sizes = [self.circuit.vocabulary.sizes[variable] for variable in self.variables]
        strides = self.size // np.cumprod(sizes)
        shares = (
            np.bincount(self.rows.codes @ strides, self.rows.weights, self.size)[states @ strides] / self.rows.total
        )
        weights, seen = formula(shares), shares > 0
        return Optimum(states, weights, max(0.0, float(shares[seen] @ log(shares[seen] / weights[seen]))))

    def _searched(self, table: Circuit, free: Objective, watch: _Watcher, *, restarts: bool) -> Point | None:
        objective = free.under((lower(constraint, table) for constraint in self.constraints), all_soft=self.all_soft)
        start, random = Point(objective, table.weights), np.random.default_rng(0)
        ends = [last_point(start, lagrangian(start, random), watch)]
        if restarts and not self.has_one_optimum and self.size <= FEW_STATES and objective.has_jacobian:
            ends += _from_random_starts(ends[0], random, watch)
        ends.sort(key=lambda end: end.loss)
        return next((end for end in ends if end.violation <= 100 * self.tolerance and not emptied(end)), None)


def _from_random_starts(rival: Point, random: np.random.Generator, watch: _Watcher) -> Iterator[Point]:
    """A few steps from each start, and the rest of the way from the best, unless that is heading for `rival`.

    The Lagrangian forgets its start, as it first falls towards the rows. A walk along the constraints does not.
    """
    objective, structure, tried = rival.objective, rival.objective.structure, []
    for _ in range(_RANDOM_STARTS):
        weights = random_weights(structure, random, 2.0)
        start = restore(Point(objective, weights), _STEPS_ONTO_SURFACE)
        if start.violation <= objective.tolerance:
            end = last_point(start, itertools.islice(projected(start, random), _STEPS_PER_START), watch)
            tried.append(Point(objective, end.weights))
    best = min(tried, key=lambda point: point.loss, default=None)
    if best and (best.loss < rival.loss or np.abs(best.weights - rival.weights).max() > _NEARBY):
        yield last_point(best, projected(best, random), watch)
