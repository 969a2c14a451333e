"""What every solver works on: a loss and hard residuals as functions of the logits.

The loss is −(mean log-likelihood + prior) + penalties. Weights are a softmax of the logits at each sum.
"""

import dataclasses
import functools
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from workbench.engine.arrays import Flags, Floats
from workbench.engine.constraints.compiled import CompiledConstraint, ConstraintState
from workbench.engine.constraints.constraint import DEFAULT_WEIGHT
from workbench.engine.kernels.structure import Structure

# Keeps every weight positive and every product of a few of them far from underflow.
_LOWEST_LOGIT = -100.0
_MAX_JACOBIAN_ENTRIES = 3e7
_MAX_JACOBIAN_WORK = 5e8
_LIFT = 1e-3


class SupportsLikelihood(Protocol):
    """What a solver needs to know of the rows."""

    @property
    def closed_form(self) -> bool: ...

    def mean_and_shares(self, weights: Floats) -> tuple[float, Floats]: ...


@dataclass(frozen=True)
class Objective:
    structure: Structure
    # Without a likelihood, the loss is the prior alone: that is how a witness is sought.
    likelihood: SupportsLikelihood | None
    # The pseudo-count of each edge, per row.
    prior: float
    hard: tuple[CompiledConstraint, ...] = ()
    soft: tuple[tuple[CompiledConstraint, float], ...] = ()
    tolerance: float = 1e-8
    # The edges that may have weight, if not all.
    support: Flags | None = None

    def under(self, constraints: Iterable[CompiledConstraint], *, all_soft: bool = False) -> "Objective":
        """The same with constraints. One that has no weight of its own is hard, or else takes the default."""
        hard, soft = [], []
        for compiled in constraints:
            weight = compiled.constraint.weight
            if weight is None and not all_soft:
                hard.append(compiled.as_hard())
            else:
                soft.append((compiled.as_logic(), DEFAULT_WEIGHT if weight is None else weight))
        return dataclasses.replace(self, hard=tuple(hard), soft=tuple(soft))

    @property
    def constraints(self) -> tuple[CompiledConstraint, ...]:
        return self.hard + tuple(compiled for compiled, _ in self.soft)

    @functools.cached_property
    def equality(self) -> Flags:
        """Which hard residuals belong to equations."""
        return np.repeat([compiled.equality for compiled in self.hard], list(map(len, self.hard))).astype(bool)

    @functools.cached_property
    def has_jacobian(self) -> bool:
        """Whether the residuals' Jacobian is small enough to form and factor at every step."""
        parameters, residuals = self.structure.num_parameters, sum(map(len, self.constraints))
        events = sum(len(compiled.events) for compiled in self.constraints)
        work = residuals * parameters * min(residuals, parameters)
        return max(events, residuals) * parameters <= _MAX_JACOBIAN_ENTRIES and work <= _MAX_JACOBIAN_WORK

    @property
    def estimated(self) -> bool:
        return any(compiled.estimated for compiled in self.constraints)

    def near(self, weights: Floats) -> "Point":
        """The point with these weights, but zeros just where the support has them."""
        return self.at(np.log(np.maximum(weights, 1e-300)))

    def at(self, logits: Floats) -> "Point":
        group = self.structure.group
        allowed = np.ones(len(group), bool) if self.support is None else self.support
        largest, logits = np.full(len(group), -np.inf), np.where(allowed, logits, -np.inf)
        np.maximum.at(largest, group, logits)
        amounts = allowed * np.exp(np.maximum(logits - largest[group], _LOWEST_LOGIT))
        return Point(self, self.structure.normalised(amounts))

    def resampled(self, weights: Floats, random: np.random.Generator) -> "Objective":
        if not self.estimated:
            return self
        return dataclasses.replace(self, soft=tuple((m.resampled(weights, random), w) for m, w in self.soft))


class Point:
    """The objective at some weights. Everything is computed when first asked for."""

    def __init__(self, objective: Objective, weights: Floats) -> None:
        self.objective = objective
        self.weights = weights

    @functools.cached_property
    def logits(self) -> Floats:
        return np.log(np.maximum(self.weights, np.exp(_LOWEST_LOGIT)))

    def stages(self) -> list[Objective]:
        """The objective with ever smaller pseudo-counts, down to its own or to one too small to matter.

        This is an interior-point path. Without it, a weight that no row uses sinks so far that its gradient
        vanishes, and stays there even when the constraints need it.
        """
        objective = self.objective
        barriers = [3 * 10.0**-exponent / max(30, len(self.weights)) for exponent in range(2, 10)]
        if self.shares.min(initial=1) >= barriers[0] or not objective.constraints:
            return [objective]
        stages = [dataclasses.replace(objective, prior=barrier) for barrier in barriers if barrier > objective.prior]
        return stages if len(stages) == len(barriers) else [*stages, objective]

    def moved(self, step: Floats) -> "Point":
        return self.objective.at(self.logits + step)

    @functools.cached_property
    def _fit(self) -> tuple[float, Floats]:
        likelihood = self.objective.likelihood
        return likelihood.mean_and_shares(self.weights) if likelihood else (0.0, np.zeros(len(self.weights)))

    @property
    def log_likelihood(self) -> float:
        return self._fit[0]

    @functools.cached_property
    def shares(self) -> Floats:
        """Each edge's expected count per row, with its pseudo-count."""
        return self._fit[1] + self.objective.prior

    @functools.cached_property
    def hard_states(self) -> list[ConstraintState]:
        return [compiled.state_at(self.weights) for compiled in self.objective.hard]

    @functools.cached_property
    def soft_states(self) -> list[ConstraintState]:
        return [compiled.state_at(self.weights) for compiled, _ in self.objective.soft]

    @property
    def constraint_states(self) -> list[ConstraintState]:
        return self.hard_states + self.soft_states

    @functools.cached_property
    def residuals(self) -> Floats:
        """Those of the hard constraints."""
        return np.concatenate([np.empty(0), *(state.residuals for state in self.hard_states)])

    @property
    def violation(self) -> float:
        return max((state.violation for state in self.hard_states), default=0.0)

    @functools.cached_property
    def _penalties(self) -> tuple[float, Floats, Floats]:
        total, slopes, curvatures = 0.0, [np.empty(0)], [np.empty(0)]
        for (compiled, weight), state in zip(self.objective.soft, self.soft_states, strict=True):
            value, slope, curvature = compiled.penalty(state.residuals)
            total += weight * value
            slopes.append(weight * slope)
            curvatures.append(weight * curvature)
        return total, np.concatenate(slopes), np.concatenate(curvatures)

    @property
    def penalty(self) -> float:
        return self._penalties[0]

    @property
    def full_penalty(self) -> float:
        """With the hard constraints at the default weight, so that all methods report on one scale."""
        pairs = zip(self.objective.hard, self.hard_states, strict=True)
        return self.penalty + DEFAULT_WEIGHT * sum(compiled.penalty(state.residuals)[0] for compiled, state in pairs)

    @property
    def soft_curvatures(self) -> Floats:
        return self._penalties[2]

    @functools.cached_property
    def loss(self) -> float:
        return self.penalty - self.log_likelihood - self.objective.prior * float(self.logits.sum())

    def _by_logits(self, by_log_weights: Floats) -> Floats:
        return by_logits(self.objective.structure, self.weights, by_log_weights)

    def gradient(self, multipliers: Floats | None = None) -> Floats:
        """Of loss + multipliers · hard residuals, by the logits."""
        hard = np.zeros(len(self.residuals)) if multipliers is None else multipliers
        pulls = np.concatenate([hard, self._penalties[1]])
        if "jacobian" in self.__dict__:
            return pulls @ self.jacobian - self._by_logits(self.shares)
        total, first = -self.shares, 0
        for state in self.constraint_states:
            own = pulls[first : first + len(state.residuals)]
            first += len(own)
            if own.any():
                total = total + state.gradient(own)
        return self._by_logits(total)

    @functools.cached_property
    def jacobian(self) -> Floats:
        """Of the hard residuals and then the soft ones, by the logits."""
        rows = np.vstack([np.empty((0, len(self.weights))), *(state.jacobian() for state in self.constraint_states)])
        return self._by_logits(rows)

    @functools.cached_property
    def curvature(self) -> Floats:
        """The likelihood's curvature along each logit. At the unconstrained optimum it is the edge's count.

        Dividing a gradient by it gives the natural gradient. Averaging observed and predicted counts keeps that
        step below 2 however far apart they are.
        """
        predicted = self.weights * self.objective.structure.group_totals(self.shares)
        return (self.shares + predicted) / 2 + 1e-18


# A solver yields each new point, and returns whether it stopped because it had converged.
Solver = Generator[Point, None, bool]


def last_point(start: Point, solver: Iterable[Point], watch: Callable[[], None] = lambda: None) -> Point:
    """Where a solver ends, keeping none of the points on the way. `watch` is called after each, and may raise."""
    for point in solver:
        start = point
        watch()
    return start


class Followed(Iterator[Point]):
    """A solver's points. It keeps the last one as `end` and, once they are over, whether it had converged."""

    def __init__(self, start: Point, solver: Solver) -> None:
        self.end, self.settled, self._solver = start, False, solver

    def __next__(self) -> Point:
        try:
            self.end = next(self._solver)
        except StopIteration as stop:
            self.settled = bool(stop.value)
            raise
        return self.end


def finished(start: Point, solver: Solver) -> tuple[Point, bool]:
    """The last point, and whether the solver had converged."""
    return last_point(start, points := Followed(start, solver)), points.settled


def random_weights(structure: Structure, random: np.random.Generator, evenness: float) -> Floats:
    """From a Dirichlet distribution at each sum."""
    return structure.normalised(random.gamma(evenness, size=structure.num_parameters))


def by_logits(structure: Structure, weights: Floats, slopes: Floats) -> Floats:
    """From a gradient by the logarithms of the weights, or from rows of them. A sum's weights cannot all grow."""
    if not slopes.size:
        return slopes
    if slopes.ndim == 1:
        return slopes - weights * structure.group_totals(slopes)
    totals = np.add.reduceat(slopes, np.flatnonzero(np.diff(structure.group, prepend=-1)), axis=1)
    return slopes - weights * totals[:, structure.group]


def lifted(structure: Structure, weights: Floats) -> Floats:
    """The weights with any zeros raised a little, since no gradient moves a weight that is exactly zero."""
    stuck = structure.group_totals((weights < 1e-30).astype(float)) > 0
    return np.where(stuck, (1 - _LIFT) * weights + _LIFT * structure.uniform_weights, weights)
