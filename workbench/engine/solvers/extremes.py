"""Pushing quantities as far as the weights and the constraints let them go.

Such an optimum usually has weights of zero, which the solvers in logits approach in hundreds of steps. SciPy's SLSQP
works on the weights themselves and takes a few, but each is cubic in their number.
"""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Sequence

import numpy as np

from workbench.engine.arrays import Flags, Floats, Ints
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.inference.events import CERTAIN, NEVER
from workbench.engine.kernels.structure import Structure
from workbench.engine.language.syntax import Arithmetic, Expression, operands_of, probabilities
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.objective import Objective, Point, by_logits, last_point, lifted
from workbench.engine.traversal import post_order

MAX_WEIGHTS, _MAX_RESIDUALS = 150, 600
_FLOOR = 1e-14
_MAX_EVALUATIONS, _MAX_RESTARTS, _LONG_STEP = 50, 3, 1e-4
_DEPENDENT = 1e-7

# From the gauges' values to a cost, and its derivative by each of them.
Cost = Callable[[Floats], tuple[float, Floats]]


class Landscape:
    """Some `gauges`, whose residuals are quantities, over the weights that satisfy some constraints."""

    def __init__(
        self, structure: Structure, gauges: Sequence[CompiledConstraint], constraints: Sequence[CompiledConstraint]
    ) -> None:
        self.structure, self.gauges = structure, tuple(gauges)
        self.surface = Objective(structure, None, 1 / max(1, structure.num_parameters), tuple(constraints))
        self._all = dataclasses.replace(self.surface, hard=(*gauges, *constraints))
        self._conditions = [_divided_by(each) for each in self._all.hard]
        pairs = zip(self._all.hard, self._conditions, strict=True)
        usual = np.concatenate([each.events.log_probs(structure.uniform_weights)[events] for each, events in pairs])
        self._usual = np.where(np.isfinite(usual), usual, 0.0)

    @staticmethod
    def towards(sign: int, gauge: int = 0) -> Cost:
        """The cost that makes a gauge great, or with a `sign` of -1 small."""
        return lambda values: (-sign * values[gauge], -sign * np.eye(len(values))[gauge])

    def random_weights(self, random: np.random.Generator, evenness: float = 1.0) -> Floats:
        return self.structure.normalised(random.gamma(evenness, size=self.structure.num_parameters) + 1e-6)

    @functools.cached_property
    def matters(self) -> Flags:
        """The weights of the sums that can move a quantity or a constraint."""
        weights, moving = self.random_weights(np.random.default_rng(0), 3.0), np.zeros(self.structure.num_parameters)
        for each in self._all.hard:
            slopes = each.events.gradient(weights, 1 + np.random.default_rng(0).random(len(each.events)))
            moving += np.abs(by_logits(self.structure, weights, slopes)) > 1e-9 * slopes
        return self.structure.group_totals(moving) > 0

    @property
    def is_small(self) -> bool:
        few = self.matters.sum() <= MAX_WEIGHTS and len(self._all.equality) <= _MAX_RESIDUALS
        return bool(few and self._all.has_jacobian)

    def values(self, weights: Floats) -> Floats:
        """In each gauge's unit."""
        return np.concatenate([gauge.state_at(weights).residuals for gauge in self.gauges])

    def rarest_condition(self, weights: Floats) -> float:
        """The least of the `_chances` that is not zero."""
        chances = self._chances(Point(self._all, weights))
        return float(chances[chances > 0].min(initial=1))

    def _chances(self, point: Point) -> Floats:
        """The probability of each event that is divided by, as a multiple of what it is at equal weights."""
        pairs = zip(point.hard_states, self._conditions, strict=True)
        return np.exp(np.concatenate([state.log_probs[events] for state, events in pairs]) - self._usual)

    def _chance_slopes(self, point: Point) -> Floats:
        """Of the logarithms of `_chances`, by those of the weights."""
        pairs = zip(point.hard_states, self._conditions, strict=True)
        rows = np.vstack([state.events.jacobian(point.weights)[events] for state, events in pairs if len(events)])
        return by_logits(self.structure, point.weights, rows)

    def descend(
        self, start: Floats, cost: Cost, *, first_at: float | None = None, rarest: float, precision: float
    ) -> Floats:
        """A local minimum, which may miss the constraints. Zeros stay, and no condition goes below `rarest`.

        With `first_at`, the first gauge is held at that value.
        """
        from scipy.optimize import minimize

        free = self.matters & (start > 0)
        if not free.any():
            return start
        count, group = len(self.gauges), self.structure.group[free]
        totals = (np.unique(group)[:, None] == group).astype(float)
        levels = np.zeros(len(self._all.equality))
        levels[0] = first_at or 0.0

        @functools.lru_cache(maxsize=1)
        def point_at(amounts: bytes) -> Point:
            weights = start.copy()
            weights[free] = np.maximum(np.frombuffer(amounts), _FLOOR)
            return Point(self._all, self.structure.normalised(weights))

        def slopes(point: Point, rows: Ints) -> Floats:
            return point.jacobian[rows][:, free] / point.weights[free]

        first = point_at(start[free].tobytes())
        held = np.concatenate([np.arange(int(first_at is not None)), np.flatnonzero(self._all.equality)])
        equal = held[_independent(slopes(first, held))]
        below = count + np.flatnonzero(~self.surface.equality)
        guarded = self._chances(first) > 0

        def room(point: Point) -> Floats:
            return np.concatenate([-point.residuals[below], self._chances(point)[guarded] - rarest])

        def room_slopes(point: Point) -> Floats:
            if not guarded.any():
                return -slopes(point, below)
            by_logs = (self._chance_slopes(point) * self._chances(point)[:, None])[guarded]
            return np.vstack([-slopes(point, below), by_logs[:, free] / point.weights[free]])

        def at(function: Callable[[Point], Floats | float]) -> Callable[[Floats], Floats | float]:
            return lambda amounts: function(point_at(amounts.tobytes()))

        rules = [
            {"type": "eq", "fun": lambda amounts: totals @ amounts - 1, "jac": lambda _: totals},
            {"type": "eq", "fun": at(lambda p: (p.residuals - levels)[equal]), "jac": at(lambda p: slopes(p, equal))},
            {"type": "ineq", "fun": at(room), "jac": at(room_slopes)},
        ]

        steps = [start[free]]

        def note(amounts: Floats) -> None:
            steps.append(amounts.copy())
            if point_at.cache_info().misses > _MAX_EVALUATIONS + 2 * len(group):
                raise StopIteration

        tried = [start[free]]

        def height(amounts: Floats) -> float:
            tried.append(amounts.copy())
            return cost(point_at(amounts.tobytes()).residuals[:count])[0]

        with contextlib.suppress(StopIteration):
            # SLSQP stops after any step that leaves the cost as it was, even a long one that only met the constraints.
            for _ in range(_MAX_RESTARTS):
                end = minimize(
                    height,
                    steps[-1],
                    jac=at(lambda point: cost(point.residuals[:count])[1] @ slopes(point, np.arange(count))),
                    method="SLSQP",
                    bounds=[(0, 1)] * len(group),
                    constraints=rules,
                    callback=note,
                    options={"maxiter": 1000, "ftol": precision},
                )
                steps.append(end.x)
                if not (end.success and np.abs(tried[-2] - end.x).max() > _LONG_STEP and end.nfev > 1):
                    break
        return point_at(steps[-1].tobytes()).weights if np.isfinite(steps[-1]).all() else start

    def climb(self, start: Floats, sign: int, random: np.random.Generator) -> Floats:
        """A local maximum of `sign` times the first gauge, by training with it as the likelihood. For any size."""
        objective = dataclasses.replace(self.surface, likelihood=_Height(self.structure, self.gauges[0], sign), prior=0)
        point = Point(objective, lifted(self.structure, start))
        return last_point(point, lagrangian(point, random)).weights


def divisors(compiled: CompiledConstraint) -> list[Expression]:
    nodes = (node for gap in compiled.gaps for node in post_order(gap, operands_of))
    return [node.operands[1] for node in nodes if isinstance(node, Arithmetic) and node.operator == "/"]


def _divided_by(compiled: CompiledConstraint) -> Ints:
    below = [compiled.terms[p].numerator.index for divisor in divisors(compiled) for p in probabilities(divisor)]
    return np.setdiff1d(np.concatenate([compiled.conditioning_events(), *below], axis=None), [NEVER, CERTAIN])


def _independent(rows: Floats) -> Ints:
    """SLSQP fails on redundant equations, and an independence's always are."""
    from scipy.linalg import qr

    if not len(rows):
        return np.zeros(0, int)
    triangle, order = qr(rows.T, mode="r", pivoting=True, check_finite=False)
    return np.sort(order[: (np.abs(np.diag(triangle)) > _DEPENDENT * min(1.0, abs(triangle[0, 0])) + 1e-12).sum()])


@dataclasses.dataclass(frozen=True)
class _Height:
    """A quantity in the place of a likelihood."""

    structure: Structure
    gauge: CompiledConstraint
    sign: int
    closed_form = False

    def mean_and_shares(self, weights: Floats) -> tuple[float, Floats]:
        """Shares must be positive. Adding a multiple of a sum's weights to them changes no step along the simplex."""
        state = self.gauge.state_at(weights)
        slopes = state.gradient(np.array([float(self.sign)]))
        lift = np.zeros(len(weights))
        np.maximum.at(lift, self.structure.group, np.abs(slopes) / np.maximum(weights, 1e-300))
        return self.sign * float(state.residuals[0]), slopes + (2 * lift[self.structure.group] + 1e-9) * weights
