"""The surface on which the hard constraints hold: its tangent space, and Gauss-Newton steps onto it."""

import itertools
from collections.abc import Callable

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.solvers.descent import backtrack
from workbench.engine.solvers.objective import Point

ON_SURFACE = 1e-13
# Any smaller, and the rounding in a residual would look like a long way to go.
_SMALLEST_SENSITIVITY = 1e-4
_WELL_WITHIN = 1e-3


def sensitivities(point: Point) -> Floats:
    """Each hard residual's change per unit of likelihood given up. Dividing by it puts all on one scale."""
    if point.objective.has_jacobian:
        variances = point.jacobian[: len(point.residuals)] ** 2 @ (1 / point.curvature)
    else:
        variances = np.concatenate([np.empty(0), *(state.sensitivities() for state in point.hard_states)])
    return np.maximum(np.sqrt(variances), _SMALLEST_SENSITIVITY)


def excess(point: Point) -> Floats:
    """The hard residuals, with 0 for an inequality that holds."""
    return np.where(point.objective.equality, point.residuals, np.maximum(point.residuals, 0))


class Tangent:
    """The constraints linearised at a point, with lengths measured by the likelihood's curvature.

    The equations are usually redundant, so they go through a damped singular value decomposition.
    """

    def __init__(self, point: Point, damping: float = 1e-14) -> None:
        self._equality = point.objective.equality
        self._scale = point.curvature**-0.5
        self._damping = damping
        self.sensitivities = sensitivities(point)
        rows = point.jacobian[: len(point.residuals)] * self._scale / self.sensitivities[:, None]
        rounding = np.abs(point.residuals) < ON_SURFACE / 10
        self._residuals = np.where(rounding, 0.0, point.residuals) / self.sensitivities
        self._bounds = rows[~self._equality]
        self._right, values, left = np.linalg.svd(rows[self._equality].T, full_matrices=False)
        self._left = left.T
        self._inverse, self._kept = values / (values**2 + damping), values**2 / (values**2 + damping)

    def _along(self, vectors: Floats) -> Floats:
        return vectors - (vectors @ self._right * self._kept) @ self._right.T

    def step(self, gradient: Floats) -> tuple[Floats, Floats]:
        """The step d that minimises gradient·d + |d|²/2 under the linearised constraints, and their multipliers."""
        pull = gradient * self._scale
        coordinates = self._inverse * (self._residuals[self._equality] @ self._left)
        step = -self._along(pull) - self._right @ coordinates
        multipliers = np.zeros(len(self._residuals))
        overshoot = left = self._residuals[~self._equality] + self._bounds @ step
        pushes, unbounded, used = np.zeros(len(overshoot)), step, np.zeros(len(overshoot), bool)
        # Most of many inequalities are slack, so each joins only once a step has broken it.
        while (broken := (left > 0) & ~used).any():
            used |= broken
            free = self._along(self._bounds[used])
            pushes[used] = self._pushes(free @ self._bounds[used].T, overshoot[used])
            step = unbounded - pushes[used] @ free
            left = overshoot + self._bounds @ (step - unbounded)
        multipliers[~self._equality], pull = pushes, pull + pushes @ self._bounds
        multipliers[self._equality] = self._left @ (self._inverse * (coordinates - pull @ self._right))
        return step * self._scale, multipliers / self.sensitivities

    def _pushes(self, gram: Floats, overshoot: Floats) -> Floats:
        """The inequalities' multipliers: the dual objective is non-negative least squares."""
        from scipy.optimize import nnls

        values, vectors = np.linalg.eigh(gram)
        roots = np.sqrt(np.maximum(values, 0) + max(self._damping, 1e-13))
        return nnls(roots[:, None] * vectors.T, overshoot @ vectors / roots, maxiter=50 * len(gram))[0]


def restore(point: Point, max_steps: int = 100, has_time: Callable[[int], bool] = lambda _: True) -> Point:
    """A nearby point on the surface, or the closest to it that Gauss-Newton reaches."""
    for _ in itertools.takewhile(has_time, range(max_steps)):
        if point.violation <= ON_SURFACE or not point.objective.has_jacobian:
            break
        nearer = _newton_step(point)
        if nearer is None:
            break
        before, point = point.violation, nearer
        # A violation that adds up many residuals has a floor of rounding above ON_SURFACE.
        if before / 2 < point.violation <= _WELL_WITHIN * point.objective.tolerance:
            break
    return point


def _newton_step(point: Point) -> Point | None:
    scale = sensitivities(point)
    distance = float(np.sum((excess(point) / scale) ** 2))

    def attempt(step: Floats) -> tuple[Point, float]:
        trial = point.moved(step)
        return trial, float(np.sum((excess(trial) / scale) ** 2))

    # Equations that are redundant on the surface are nearly so beside it; damping by the distance ignores that.
    for damping in (min(0.01, distance), 1.0):
        direction = Tangent(point, max(damping, 1e-14)).step(np.zeros(len(point.weights)))[0]
        found = backtrack(direction, -distance, distance, attempt)
        if found is not None:
            return found[0]
    return None
