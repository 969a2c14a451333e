"""Change the structure so that the constraints are definable: P′(x) = Σ_s q(s) · P(x | s), and solve for q.

S holds the constraints' variables. For `rest`, P(x | s) also ignores which of the named values was set, so that
the constraint holds everywhere as soon as it holds in the small table q.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats, all_states, log, no_evidence
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.lowering import lower, variables_of
from workbench.engine.constraints.rest import CompiledRest, RestForm
from workbench.engine.errors import LimitError, Note, StructureError, WorkbenchError, listing, shorten
from workbench.engine.graph import support
from workbench.engine.inference.terms import piece_advice
from workbench.engine.kernels.passes import sample_codes
from workbench.engine.logic.conditions import describe_state
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.likelihood import flows, log_probs, maximise_likelihood
from workbench.engine.solvers.objective import Objective, Point, Solver, last_point, lifted
from workbench.engine.tables.rows import Rows, distinct_rows
from workbench.engine.training.methods.method import Method, Steps, follow, step_at
from workbench.engine.training.optima import at_best
from workbench.engine.training.problem import Problem
from workbench.engine.training.records import Step
from workbench.engine.training.tables import table_over
from workbench.engine.transforms.shannon import shannon_expansion

MAX_TABLE_STATES = 8192
_MAX_CHECKED_STATES = 2**18
_SUPPORT_SAMPLES = 8192
# A condition that no row has is still possible, so its constraint can be measured.
_NOT_QUITE_ZERO = 1e-30
_POOLED = "rebuild gave every value of {} the same effect, which is more than was asked. Another method may pay less."
_SAMPLED_SUPPORT = "That rebuild made no impossible state possible was checked on a sample of states, not on all."


class Rebuild(Method):
    name = "rebuild"
    changes_structure = True

    def check(self, problem: Problem) -> None:
        top_variables(problem)

    def steps(self, problem: Problem, start: Point, random: np.random.Generator) -> Steps:
        """Fit without constraints, put their variables on top, and fit that table under them.

        The table is cheap to solve, so a run that is cut short still ends with that done.
        """

        def record(table: Rebuilt, point: Point) -> Step:
            return replace(step_at(problem, point, table.circuit), notes=table.notes, ending=lambda: solved(table))

        def solved(table: Rebuilt) -> Step:
            return record(table, last_point(table.start, table.solver(random)))

        def rebuilt(weights: Floats) -> Rebuilt:
            return Rebuilt(problem, weights, problem.likelihood.rows)

        def fitting(weights: Floats) -> Step:
            constrained = Point(problem.objective, np.maximum(weights, _NOT_QUITE_ZERO))
            return replace(step_at(problem, constrained), ending=lambda: solved(rebuilt(weights)))

        yield step_at(problem, start)
        for free in maximise_likelihood(Point(problem.unconstrained, start.weights)):
            yield fitting(free.weights)
        table = rebuilt(free.weights)
        yield record(table, table.start)
        return (yield from follow(table.start, table.solver(random), lambda point: record(table, point)))


def top_variables(problem: Problem) -> list[int]:
    circuit, lowered = problem.circuit, problem.objective.constraints
    for compiled in lowered:
        if isinstance(compiled, CompiledRest) and not compiled.constraint.hard:
            raise WorkbenchError(
                f"Rebuilding makes {shorten(compiled.constraint.text, 100)!r} hold exactly, so it cannot have a "
                "weight. Make it hard, or fit with another method."
            )
    variables = sorted({variable for compiled in lowered for variable in variables_of(compiled.constraint, circuit)})
    if support.state_count(circuit, variables) > MAX_TABLE_STATES:
        raise LimitError(
            f"rebuild makes a copy of the circuit for each state of {listing(circuit.vocabulary.names(variables))}, "
            f"and the limit is {MAX_TABLE_STATES:,} states. Constrain fewer variables, or use another method."
            + piece_advice(variables, circuit.vocabulary)
        )
    return variables


class Rebuilt:
    """The rewritten circuit, and the `start` of the search for its table q."""

    def __init__(self, problem: Problem, weights: Floats, rows: Rows) -> None:
        fitted, like = problem.circuit_at(weights), problem.objective
        variables, lowered = top_variables(problem), like.constraints
        states = support.allowed_states(fitted, variables)
        forms = [compiled.form for compiled in lowered if isinstance(compiled, CompiledRest)]
        expanded, masses = shannon_expansion(fitted, variables, states, _pools(forms))
        self._circuit = Circuit.of(expanded)
        self.notes = tuple(
            Note(_POOLED.format(fitted.variables[form.variable].name), "pooled values")
            for form in forms
            if form.pools_too_much
        )
        if forms and not _keeps_support(fitted, self._circuit):
            self.notes += (Note(_SAMPLED_SUPPORT, "sampled support"),)
        table = table_over(fitted, variables, states)
        self._problem, self._table = problem, table
        # Over the acted-on variable alone, `rest` has nothing left to say.
        remaining = [m.constraint for m in lowered if not (isinstance(m, CompiledRest) and len(variables) == 1)]
        fit = _TableLikelihood(self._circuit, variables, states, rows, problem.prior_counts(variables, states))
        objective = Objective(table.structure, fit, like.prior, tolerance=like.tolerance)
        objective = objective.under(lower(constraint, table) for constraint in remaining)
        self.start = Point(objective, lifted(table.structure, np.where(masses < 1e-20, 0.0, masses)))

    def solver(self, random: np.random.Generator) -> Solver:
        return at_best(self._problem, self._table, self.start, lagrangian(self.start, random), random)

    def circuit(self, table_weights: Floats) -> Circuit:
        return self._circuit.with_weights(_with_root(self._circuit, table_weights))


def _pools(forms: Iterable[RestForm]) -> dict[tuple[int, int], frozenset[int]]:
    """Values whose effects must agree, directly or through a third."""
    pools: dict[tuple[int, int], frozenset[int]] = {}
    for form in forms:
        joined = frozenset(form.pooled).union(*(pools.get((form.variable, code), ()) for code in form.pooled))
        pools |= {(form.variable, code): joined for code in joined}
    return pools


def _with_root(circuit: Circuit, table_weights: Floats) -> Floats:
    return np.concatenate([circuit.weights[: -len(table_weights)], table_weights])


def _keeps_support(before: Circuit, after: Circuit) -> bool:
    """Raises if pooling made an impossible state possible. False if that could only be checked on a sample."""
    if support.lists_each_state_once(before):
        return True
    everything = range(len(before.variables))
    listed = math.prod(before.vocabulary.sizes) <= _MAX_CHECKED_STATES
    if listed:
        states = all_states(before.vocabulary.sizes)
        states = states[support.allows(after, everything, states)]
    else:
        nothing, structure = no_evidence(everything), after.structure
        states = sample_codes(structure, structure.uniform_weights, nothing, _SUPPORT_SAMPLES, np.random.default_rng(0))
    new = states[~support.allows(before, everything, states)]
    if len(new):
        state = describe_state(before.vocabulary, everything, new[0])
        raise StructureError(
            f"rebuild cannot do this: for the action to have no effect, the state {state} "
            "would have to be possible, and the circuit rules it out. Drop the `rest` constraint or that rule."
        )
    return listed


class _TableLikelihood:
    """The whole circuit's likelihood as a function of q. A row that has all of S is counted once."""

    def __init__(self, circuit: Circuit, variables: Sequence[int], states: Codes, rows: Rows, prior: Floats) -> None:
        self._circuit, self._total = circuit, rows.total + float(prior.sum())
        partial = (rows.codes[:, variables] == MISSING).any(axis=1)
        self._varying, whole = rows.select(partial), rows.select(~partial)
        positions = distinct_rows(np.vstack([states, whole.codes[:, variables]]))[1]
        counted = np.bincount(positions[len(states) :], whole.weights, len(states))
        self._counts = counted[positions[: len(states)]] + prior
        uniform = _with_root(circuit, np.full(len(states), 1 / len(states)))
        logs = log_probs(circuit.with_weights(uniform), whole) + math.log(len(states))
        self._given_table = float(logs @ whole.weights)

    @property
    def closed_form(self) -> bool:
        return len(self._varying) == 0

    def mean_and_shares(self, weights: Floats) -> tuple[float, Floats]:
        used = self._counts > 0
        total, counts = self._given_table + float(self._counts[used] @ log(weights[used])), self._counts
        if not self.closed_form:
            rows = self._varying
            logs, through = flows(self._circuit.structure, _with_root(self._circuit, weights), rows)
            total, counts = total + float(logs @ rows.weights), counts + through[-len(weights) :]
        return total / self._total, counts / self._total
