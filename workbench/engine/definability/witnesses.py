"""The search for weights that satisfy some constraints, inside the simplex or on its boundary."""

import contextlib
import dataclasses
import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from workbench.engine.arrays import Flags, Floats, no_evidence
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.constraints.lowering import violation
from workbench.engine.errors import WorkbenchError, collected_warnings
from workbench.engine.graph import support
from workbench.engine.kernels.passes import conditioned_weights
from workbench.engine.kernels.tied import TiedStructure
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.objective import Objective, Point, last_point, random_weights
from workbench.engine.solvers.surface import excess, restore

_SATISFIED = 1e-11
_RANDOM_STARTS = 6
_SUPPORTS = 60
_EASY_STEPS = 12
# Larger problems get fewer tries: this many multiplications per evaluation buy the full number.
_AFFORDABLE = 2e5
# The processor time for a thorough search, inside or on the boundary. It grows with the cost of an evaluation.
SECONDS, _COST_OF_DOUBLING = 1.5, 2e4


class WitnessSearch:
    """`smallest` is the least violation met so far."""

    def __init__(
        self,
        circuit: Circuit,
        constraints: Sequence[CompiledConstraint],
        random: np.random.Generator,
        seconds: float = SECONDS,
    ) -> None:
        self._circuit, self._random = circuit, random
        structure = circuit.structure
        self._objective = Objective(
            structure, None, 1 / max(1, structure.num_parameters), tuple(constraints), tolerance=_SATISFIED
        )
        cost = sum(compiled.events.cost for compiled in constraints)
        self._effort = min(1.0, _AFFORDABLE / (1 + cost))
        self._seconds = seconds * (1 + cost / _COST_OF_DOUBLING)
        self._near_misses: list[Point] = []
        self.smallest = np.inf

    def _random_weights(self) -> Floats:
        return random_weights(self._circuit.structure, self._random, 3.0)

    def _even_weights(self) -> Floats:
        """Those that make every path equally likely, or every entry in a row of a network's table."""
        if isinstance(self._circuit.structure, TiedStructure):
            return self._circuit.structure.uniform_weights
        nothing = no_evidence(self._circuit.variables)
        return conditioned_weights(self._circuit.structure, np.ones(self._circuit.num_parameters), nothing)[0]

    def _tries(self, most: int) -> range:
        return range(max(1, round(most * self._effort)))

    def _timer(self, share: float = 1.0) -> Callable[[object], bool]:
        """Says whether any of this share of the time is left, counting from now."""
        end = time.thread_time() + share * self._seconds
        return lambda _: time.thread_time() < end

    def is_easy(self) -> bool:
        """Whether a few Gauss-Newton steps from nearly even weights reach a solution with positive ones."""
        even = Point(self._objective, self._even_weights())
        # Even weights can be a saddle, where no single weight moves a dependence.
        nudge = self._random.normal(scale=0.5, size=len(even.weights))
        return even.violation < 1e-15 or self._is_inside(restore(even.moved(nudge), _EASY_STEPS))

    def generic(self) -> Point | None:
        """A solution with positive weights, reached from random ones."""
        return self._inside(self._random_starts())

    def _random_starts(self) -> Iterator[Floats]:
        return (self._random_weights() for _ in self._tries(_RANDOM_STARTS))

    def positive(self, *, quick: bool = False) -> Circuit | None:
        """A circuit with positive weights that satisfies them, near the given one if possible."""
        circuit, objective = self._circuit, self._objective
        if objective.estimated:
            # A sample certifies nothing, but in the uniform distribution no action has any effect.
            even = Point(objective, self._even_weights())
            self.smallest = even.violation
            is_uniform = even.violation <= _SATISFIED and support.lists_each_state_once(circuit)
            return circuit.with_weights(even.weights) if is_uniform else None
        starts = [off_the_boundary(circuit), self._even_weights()]
        if quick:
            points = (restore(Point(objective, weights), 2 * _EASY_STEPS) for weights in starts)
            found = next(filter(self._is_inside, points), None)
        else:
            found = self._inside(starts) or self._inside(itertools.takewhile(self._timer(0.5), self._random_starts()))
        return None if found is None else circuit.with_weights(found.weights)

    def _inside(self, starts: Iterable[Floats]) -> Point | None:
        for weights in starts:
            start = Point(self._objective, weights)
            point = restore(start, has_time=self._timer(0.15))
            affordable = self._objective.has_jacobian and len(self._near_misses) < 3 * self._effort
            if not self._is_inside(point) and affordable:
                # The prior keeps this search away from the boundary, which Gauss-Newton may run into.
                steps = lagrangian(start, self._random)
                # The first step may have to compile a kernel, so it is not timed.
                first = next(steps, start)
                end = last_point(first, itertools.takewhile(self._timer(0.25), steps))
                point = restore(end, has_time=self._timer(0.15))
            self.smallest = min(self.smallest, point.violation)
            if self._is_inside(point):
                return point
            self._near_misses.append(point)
        return None

    def _is_inside(self, point: Point) -> bool:
        """A true root, and not a residual that is small only because some weights are on their way to zero."""
        smallest = point.weights.min(initial=1)
        if point.violation > min(_SATISFIED, max(1e-15, 1e-7 * smallest)) or smallest < 1e-10:
            return False
        if not self._objective.has_jacobian:
            return point.violation < 1e-14
        elsewhere = Point(self._objective, self._random_weights()).residuals
        binding = (np.abs(elsewhere) > 1e-14) & (self._objective.equality | (point.residuals > -1e-15))
        slopes = np.abs(point.jacobian).sum(axis=1)
        is_root = np.abs(excess(point)) + 1e-17 <= 1e-5 * slopes
        return bool(is_root[binding].all()) or self._is_exact_crossing(point)

    def _is_exact_crossing(self, point: Point) -> bool:
        """Where two surfaces of solutions cross, the slope vanishes although nothing is improbable."""
        logs = np.concatenate([state.log_probs for state in point.constraint_states])
        ordinary = (point.weights > 0.05 * self._circuit.structure.uniform_weights).all()
        return bool(point.violation < 1e-15 and ordinary and logs[np.isfinite(logs)].min() > np.log(1e-4))

    def on_boundary(self) -> Circuit | None:
        """A circuit that satisfies them with some weights exactly zero."""
        if self._objective.estimated:
            return None
        for allowed, weights in itertools.takewhile(self._timer(), self._supports()):
            objective = dataclasses.replace(self._objective, support=allowed)
            try:
                point = restore(objective.near(weights), 60, self._timer(0.25))
                for cut in (1e-3, 1e-6, 1e-9, 0.0) if point.violation < 1e-6 else ():
                    kept = self._keeping_largest(point.weights > cut, point.weights)
                    snapped = restore(dataclasses.replace(objective, support=kept).at(point.logits), 30)
                    if not kept.all() and (witness := self._verified(snapped)):
                        return witness
            except WorkbenchError:  # these zeros make a condition impossible
                continue
            self.smallest = min(self.smallest, point.violation)
        return None

    def _keeping_largest(self, allowed: Flags, weights: Floats) -> Flags:
        structure = self._circuit.structure
        emptied = structure.group_totals(allowed.astype(float)) == 0
        return allowed | (emptied & (weights >= structure.uniform_weights * (1 - 1e-9)))

    def _supports(self) -> Iterator[tuple[Flags, Floats]]:
        count = self._circuit.num_parameters
        for point in self._near_misses:
            yield np.ones(count, bool), point.weights
        for attempt in self._tries(_SUPPORTS):
            weights = self._random_weights()
            dropped = self._random.random(count) < (0.0, 0.15, 0.35, 0.6)[attempt % 4]
            yield self._keeping_largest(~dropped, weights), weights

    def _verified(self, point: Point) -> Circuit | None:
        """Checked afresh, since zeros can change what an intervention means. Nearly zero weights do not count."""
        if point.violation > _SATISFIED or point.weights[point.weights > 0].min() < 1e-7:
            return None
        witness = self._circuit.with_weights(point.weights)
        return witness if self._satisfies(witness) else None

    def _satisfies(self, witness: Circuit) -> bool:
        return all(fresh_violation(witness, c) <= _SATISFIED * c.unit for c in self._objective.hard)

    def near(self, weights: Floats, *, exact: bool) -> Circuit | None:
        """A witness with the same zeros as a solution, which is `exact` or else was found for rounded numbers."""
        if exact:
            witness = self._circuit.with_weights(weights)
            return witness if self._satisfies(witness) else None
        if self._objective.estimated:
            return None
        if weights.all():
            point = restore(Point(self._objective, weights), 2 * _EASY_STEPS)
            return self._circuit.with_weights(point.weights) if self._is_inside(point) else None
        with contextlib.suppress(WorkbenchError):
            objective = dataclasses.replace(self._objective, support=weights > 0)
            return self._verified(restore(objective.near(weights), 2 * _EASY_STEPS))
        return None


def off_the_boundary(circuit: Circuit) -> Floats:
    own = circuit.weights
    return 0.99 * own + 0.01 * circuit.structure.uniform_weights if own.min(initial=1) < 1e-6 else own


def fresh_violation(witness: Circuit, compiled: CompiledConstraint) -> float:
    """Infinite where the witness's zeros leave the constraint without a meaning."""
    with collected_warnings(), contextlib.suppress(WorkbenchError):
        return violation(witness, compiled.constraint)
    return np.inf
