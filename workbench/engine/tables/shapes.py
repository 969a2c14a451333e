"""The standard densities that pieces are scaled from. Each is symmetric about 0, and works in logarithms."""

import math

import numpy as np
from scipy import special

from workbench.engine.arrays import Flags, Floats


class Shape:
    """The methods that take `low` and `high` are about the density cut to that range."""

    # How far from 0 it starts to fall.
    shoulder = 0.0

    def log_density(self, z: Floats) -> Floats:
        raise NotImplementedError

    def log_above(self, z: Floats) -> Floats:
        """The logarithm of the mass above z."""
        raise NotImplementedError

    def with_above(self, log_mass: Floats) -> Floats:
        """The inverse of `log_above`."""
        raise NotImplementedError

    def log_moment(self, z: Floats) -> Floats:
        """The logarithm of ∫ t f(t) dt from z up, for finite z."""
        raise NotImplementedError

    def fall(self, z: Floats, log_unit: Floats) -> Floats:
        """∫ f(t) log(f(0) / f(t)) dt from z up, for finite z, in units of that mass."""
        raise NotImplementedError

    def log_mass(self, low: Floats, high: Floats, width: Floats) -> Floats:
        """`width` is high − low, which the caller can find with less rounding."""
        near, far, _ = _upper_side(low, high)
        above = self.log_above(near)
        exact = np.where(above > -np.inf, above + np.log(-np.expm1(self.log_above(far) - above)), -np.inf)
        return np.where(self._narrow(near, far), self.log_density(near / 2 + far / 2) + np.log(width), exact)

    def mean(self, low: Floats, high: Floats) -> Floats:
        near, far, sign = _upper_side(low, high)
        mass = self.log_mass(near, far, far - near)
        inner, outer = (np.where(np.isfinite(z), np.exp(self.log_moment(z) - mass), 0.0) for z in (near, far))
        found = np.where(mass > -np.inf, np.clip(inner - outer, near, far), near)
        return sign * np.where(self._narrow(near, far), (near + far) / 2, found)

    def entropy(self, low: Floats, high: Floats) -> Floats:
        near, far, _ = _upper_side(low, high)
        mass = self.log_mass(near, far, far - near)
        # Past this, no shape has any mass left that a float could tell from none.
        inner, outer = (self.fall(np.clip(z, -1e100, 1e100), mass) for z in (near, far))
        return np.where(self._narrow(near, far), np.log(far - near), mass - self.log_density(0 * mass) + inner - outer)

    def draw(self, low: Floats, high: Floats, uniform: Floats) -> Floats:
        near, far, sign = _upper_side(low, high)
        above = np.logaddexp(self.log_above(near) + np.log(uniform), self.log_above(far) + np.log1p(-uniform))
        return sign * np.where(self._narrow(near, far), near + uniform * (far - near), self.with_above(above))

    def _narrow(self, near: Floats, far: Floats) -> Flags:
        """Where the density is so nearly flat that a difference of masses would lose more than it gains."""
        return np.abs(self.log_above(far) - self.log_above(near)) < 1e-5


def _upper_side(low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
    """The range, mirrored if it lies mostly below 0, where the mass above a number is too close to 1."""
    mirrored = -low > high
    return np.where(mirrored, -high, low), np.where(mirrored, -low, high), np.where(mirrored, -1.0, 1.0)


class Normal(Shape):
    def log_density(self, z: Floats) -> Floats:
        return -0.5 * (z * z + math.log(2 * math.pi))

    def log_above(self, z: Floats) -> Floats:
        return special.log_ndtr(-z)

    def with_above(self, log_mass: Floats) -> Floats:
        return -special.ndtri_exp(log_mass)

    log_moment = log_density

    def fall(self, z: Floats, log_unit: Floats) -> Floats:
        return (z * np.exp(self.log_density(z) - log_unit) + np.exp(self.log_above(z) - log_unit)) / 2


class Tail(Shape):
    """Flat for 98% of its mass. Then it falls as the fourth power, so slowly that no finite number underflows."""

    shoulder = 16.0
    _log_area = math.log(2 * (shoulder + 1 / 3))

    def _split(self, z: Floats) -> tuple[Floats, Floats]:
        """How much of |z| is on the flat, and how much is beyond."""
        return np.minimum(np.abs(z), self.shoulder), np.maximum(np.abs(z) - self.shoulder, 0.0)

    def log_density(self, z: Floats) -> Floats:
        return -4 * np.log1p(self._split(z)[1]) - self._log_area

    def log_above(self, z: Floats) -> Floats:
        flat, beyond = self._split(z)
        outside = np.log(self.shoulder - flat + 1 / 3) - 3 * np.log1p(beyond) - self._log_area
        return np.where(z >= 0, outside, np.log1p(-np.exp(outside)))

    def with_above(self, log_mass: Floats) -> Floats:
        upper = log_mass <= math.log(0.5)
        thirds = np.where(upper, log_mass, np.log(-np.expm1(log_mass))) + self._log_area + math.log(3)
        past = np.where(thirds > 0, -np.expm1(thirds) / 3, np.expm1(-thirds / 3))
        return np.where(upper, 1, -1) * (self.shoulder + past)

    def log_moment(self, z: Floats) -> Floats:
        flat, beyond = self._split(z)
        moment = (self.shoulder**2 - flat**2) / 2 + self.shoulder / 3 + 1 / 6 + beyond / 2
        return np.log(moment) - 3 * np.log1p(beyond) - self._log_area

    def fall(self, z: Floats, log_unit: Floats) -> Floats:
        drop = 3 * np.log1p(self._split(z)[1])
        outside, half = (4 / 9 * (each + 1) * np.exp(-each - self._log_area - log_unit) for each in (drop, 0.0))
        return np.where(z >= 0, outside, 2 * half - outside)


SHAPES: dict[str, Shape] = {"normal": Normal(), "tail": Tail()}
