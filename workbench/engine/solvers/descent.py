"""Preconditioned L-BFGS, one step at a time.

SciPy's and PyTorch's versions take no preconditioner, and SciPy's cannot be paused. With the likelihood's curvature
and the constraints' Gauss-Newton term as the starting Hessian, a handful of steps do the work of hundreds.
"""

from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.solvers.objective import Point

MAX_LOGIT_STEP = 3.0
_MEMORY = 12
_HALVINGS = 30
_CREEPING_AFTER, _CREEPING_WINDOW, _CREEPING_GAIN = 40, 10, 1e-8


class Memory:
    """Recent steps with the change that each made to the gradient."""

    def __init__(self) -> None:
        self._pairs: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)

    def review(self, direction: Floats, taken: tuple[Point, Floats] | None) -> bool:
        """Forget pairs that led to a poor direction. False if even a direction without them gained nothing."""
        can_go_on = taken is not None or bool(self._pairs)
        if taken is None or np.abs(taken[1]).max() < 0.02 * np.abs(direction).max():
            self.clear()
        return can_go_on

    def clear(self) -> None:
        self._pairs.clear()

    def add(self, step: Floats, change: Floats, curvature: Floats) -> None:
        """Keep the pair only if the function curved upwards along it."""
        bend = float(step @ change)
        if bend > 1e-8 * float(step**2 @ curvature) > 0:
            self._pairs.append((step, change, bend))

    def solve(self, gradient: Floats, precondition: Callable[[Floats], Floats]) -> Floats:
        """The inverse Hessian times the gradient, by the two-loop recursion."""
        vector, shares = gradient.copy(), []
        for step, change, bend in reversed(self._pairs):
            shares.append(step @ vector / bend)
            vector -= shares[-1] * change
        vector = precondition(vector)
        for (step, change, bend), share in zip(self._pairs, reversed(shares), strict=True):
            vector += (share - change @ vector / bend) * step
        return vector


@dataclass(frozen=True)
class Augmentation:
    """The augmented Lagrangian's terms: multiplier × residual + stiffness × residual² / 2."""

    multipliers: Floats
    stiffness: Floats

    def pulls(self, point: Point) -> Floats:
        """The derivative by each residual, which is also the next estimate of its multiplier."""
        pulls = self.multipliers + self.stiffness * point.residuals
        return np.where(point.objective.equality, pulls, np.maximum(pulls, 0))

    def effective(self, point: Point) -> Floats:
        """The residuals, with a slack inequality's cut off where it stops pulling."""
        slack = np.maximum(point.residuals, -self.multipliers / self.stiffness)
        return np.where(point.objective.equality, point.residuals, slack)

    def merit(self, point: Point) -> float:
        residuals = self.effective(point)
        return point.loss + float(residuals @ (self.multipliers + self.stiffness * residuals / 2))

    def curvatures(self, point: Point) -> Floats:
        return self.stiffness * (point.objective.equality | (self.pulls(point) > 0))


def preconditioner(point: Point, hard_curvatures: Floats) -> Callable[[Floats], Floats]:
    """Solves with D + JᵀWJ: the likelihood's curvature, and the penalties' if their Jacobian is affordable."""
    from scipy.linalg import cho_factor, cho_solve

    curvatures = np.concatenate([hard_curvatures, point.soft_curvatures])
    if not (point.objective.has_jacobian and curvatures.any()):
        return lambda vector: vector / point.curvature
    scale, active = point.curvature**-0.5, curvatures > 0
    rows = point.jacobian[active] * np.sqrt(curvatures[active])[:, None] * scale
    wide = len(rows) <= len(scale)
    gram = rows @ rows.T if wide else rows.T @ rows
    # Rounding in a huge Gram matrix must not outweigh the identity that makes it positive definite.
    gram[np.diag_indices_from(gram)] += 1 + 1e-13 * len(gram) * np.diag(gram)
    factor = cho_factor(gram, check_finite=False)

    def solve(vector: Floats) -> Floats:
        scaled = vector * scale
        if wide:
            return scale * (scaled - cho_solve(factor, rows @ scaled, check_finite=False) @ rows)
        return scale * cho_solve(factor, scaled, check_finite=False)

    return solve


def backtrack(
    direction: Floats, slope: float, value: float, attempt: Callable[[Floats], tuple[Point, float]]
) -> tuple[Point, Floats] | None:
    """The first of ever shorter steps that lowers the value enough, with the point that it reaches."""
    length = min(1.0, MAX_LOGIT_STEP / max(np.abs(direction).max(initial=0), 1e-300))
    noise = 4e-16 * abs(value)
    for _ in range(_HALVINGS):
        point, reached = attempt(length * direction)
        if reached <= value + 1e-4 * length * slope + noise:
            return point, length * direction
        length /= 2
        if -length * slope < noise:
            break
    return None


def is_creeping(values: list[float]) -> bool:
    """Whether a long run has all but stopped gaining, as happens in a mixture's flat valleys."""
    return len(values) > _CREEPING_AFTER and values[-1 - _CREEPING_WINDOW] - values[-1] < _CREEPING_GAIN


def descend(
    point: Point, augmentation: Augmentation, *, gain: float, max_steps: int
) -> Generator[Point, None, tuple[Point, bool]]:
    """Minimise the merit until a step promises less than `gain`. Returns the last point, and whether it did."""

    def attempt(step: Floats) -> tuple[Point, float]:
        trial = point.moved(step)
        return trial, augmentation.merit(trial)

    memory, values = Memory(), [augmentation.merit(point)]
    last: tuple[Floats, Floats] | None = None
    for _ in range(max_steps):
        precondition = preconditioner(point, augmentation.curvatures(point))
        gradient = point.gradient(augmentation.pulls(point))
        if last is not None:
            memory.add(last[0], gradient - last[1], point.curvature)
        if gradient @ precondition(gradient) < gain or is_creeping(values):
            return point, True
        direction = -memory.solve(gradient, precondition)
        found = backtrack(direction, min(0.0, float(gradient @ direction)), values[-1], attempt)
        if not memory.review(direction, found):
            return point, True
        last = None
        if found is not None:
            point, last = found[0], (found[1], gradient)
            values.append(augmentation.merit(point))
            yield point
    return point, False
