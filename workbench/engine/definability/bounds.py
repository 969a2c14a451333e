"""How low and how high a quantity can go: a search for the extremes, and then a proof that nothing lies beyond them."""

import contextlib
import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint, Constraints, as_constraints
from workbench.engine.constraints.gauges import Gauge, gauge_of, value_of
from workbench.engine.constraints.lowering import lower
from workbench.engine.constraints.units import relative
from workbench.engine.definability.conflicts import at_positive, in_words
from workbench.engine.definability.deciding import decide
from workbench.engine.definability.proofs import refute
from workbench.engine.definability.verdicts import definability, with_unknowns
from workbench.engine.definability.witnesses import fresh_violation
from workbench.engine.errors import LimitError, WorkbenchError, check_whole, collected_warnings, shorten
from workbench.engine.graph.factorisation import tied, untied
from workbench.engine.solvers.extremes import Landscape, divisors
from workbench.engine.solvers.objective import Point, lifted
from workbench.engine.solvers.surface import excess, restore

MARGIN = 1e-6
_QUESTIONS = 8
# How even each further start's weights are. Uneven ones lie near the corners, where most extremes are.
_EVENNESS = (1.0, 0.3, 0.1, 1.0, 0.3, 0.1, 1.0, 0.3, 0.1, 0.3)
# How rare a condition may become, stage by stage. A quantity that gains until the last has a limit there.
_RAREST = (1e-3, 1e-5, 1e-8)
_SATISFIED, _GAIN = 1e-10, 1e-9
# So many times its usual size, a quotient that is still growing is taken to have no bound.
_BOUNDLESS = 1e5


@dataclass(frozen=True)
class Bounds:
    """The least and the greatest value found for a quantity, each with a circuit that has that value."""

    quantity: str
    low: float
    high: float
    low_witness: Circuit
    high_witness: Circuit
    # Whether a proof shows that no weights go beyond that end by `margin` or more.
    low_proved: bool
    high_proved: bool
    # False for a limit that is only approached, as a condition or a divisor goes to zero. The witness is then near it.
    low_attained: bool
    high_attained: bool
    margin: float

    @property
    def proved(self) -> bool:
        """Whether both ends are proved, to within `margin`."""
        return self.low_proved and self.high_proved

    def __repr__(self) -> str:
        places = -math.floor(math.log10(self.margin))
        low, high = (f"{round(end, places) + 0.0:.10g}" for end in (self.low, self.high))
        ends = {"low": (self.low, self.low_proved, self.low_attained)}
        ends["high"] = (self.high, self.high_proved, self.high_attained)
        words = [f"{self.quantity} ranges from {low} to {high}."]
        words += [f"It is proved that nothing lies more than {self.margin:g} beyond."] * self.proved
        for name, (value, proved, attained) in ends.items():
            if math.isinf(value):
                words.append(f"The search found no {name} end: it runs away as a divisor goes to zero.")
                continue
            if not attained:
                words.append(f"The {name} end is not reached, only approached as a condition or divisor goes to zero.")
            if not proved:
                words.append(f"The {name} end is the best that a search found, and is not proved.")
        return " ".join(words)


def bounds(
    circuit: Circuit, quantity: str, *, constraints: Constraints = None, seed: int = 0, keep_arrows: bool = True
) -> Bounds:
    """The range of a quantity such as `P(A=1, B=0)` over all weights, zeros included, that satisfy the constraints.

    The quantity is anything that can stand on one side of a comparison. It is an error if the constraints cannot hold.
    For a circuit from a Bayesian network the weights are that network's tables, unless `keep_arrows` is False.
    """
    random, listed = np.random.default_rng(check_whole("seed", seed)), as_constraints(constraints)
    with collected_warnings():
        graph = with_unknowns(circuit, keep_arrows)
        land = landscape_of(graph, [quantity], listed)
        low, high = ends = [_End(graph, land, sign, random) for sign in (-1, 1)]
        for end in ends:
            end.improve(land.random_weights(random, 3.0))
        found = low.best or high.best
        start = found.circuit.weights if found else _any_solution(graph, quantity, listed, seed, keep_arrows)
        for end in ends:
            if not end.best:
                end.improve(start)
            end.settle()
    if not (low.best and high.best):
        raise WorkbenchError(
            f"{shorten(quantity)!r} has no value at any weights that were found to satisfy the constraints: they make "
            "its condition impossible, or it divides by zero."
        )
    witnesses = (untied(low.best.circuit), untied(high.best.circuit))
    flags = (low.proved, high.proved, low.best.attained, high.best.attained)
    return Bounds(quantity, low.value, high.value, *witnesses, *flags, low.margin)


def landscape_of(circuit: Circuit, quantities: Sequence[str], constraints: Sequence[Constraint]) -> Landscape:
    positive = circuit.with_weights(circuit.structure.uniform_weights)
    land = Landscape(
        circuit.structure, [gauge_of(text, positive) for text in quantities], at_positive(circuit, constraints)
    )
    land.values(land.random_weights(np.random.default_rng(0)))  # this fails if one has no value at any weights
    if land.surface.estimated:
        raise LimitError("With `rest`, this circuit has too many equations to list. Name the variables instead.")
    return land


def _any_solution(
    circuit: Circuit, quantity: str, listed: Sequence[Constraint], seed: int, keep_arrows: bool
) -> Floats:
    if not listed:
        return circuit.structure.uniform_weights
    answer = decide(circuit, [each.as_logic() for each in at_positive(circuit, listed)], positive=False)
    if answer.witness:
        return answer.witness.weights
    if answer.holds is False:
        texts = in_words([constraint.text for constraint in listed])
        raise WorkbenchError(
            f"{shorten(quantity)} has no range, since {texts} cannot hold in this circuit. `definability` says why."
        )
    found = definability(untied(circuit), listed, seed=seed, keep_arrows=keep_arrows)
    if found.witness is None:
        how = "cannot hold" if found.verdict == "impossible" else "could not be made to hold"
        texts = in_words(found.conflict or [constraint.text for constraint in listed])
        raise WorkbenchError(f"{shorten(quantity)} has no range, since {texts} {how} in this circuit. {found.reason}")
    return (tied(found.witness) if keep_arrows else found.witness).weights


@dataclass(frozen=True)
class _Found:
    circuit: Circuit
    value: float
    attained: bool


class _End:
    """The search for the greatest value of a landscape's gauge or, with a `sign` of -1, for its least."""

    def __init__(self, circuit: Circuit, land: Landscape, sign: int, random: np.random.Generator) -> None:
        self._circuit, self._land, self._sign, self._random = circuit, land, sign, random
        (self._gauge,) = land.gauges
        self._text = self._gauge.constraint.text
        self.margin = MARGIN * 10.0 ** round(math.log10(self._gauge.unit))
        self._grid = sign * Fraction(f"{self.margin:g}") / 10
        self.best: _Found | None = None
        self.proved = False

    @property
    def value(self) -> float:
        assert self.best is not None
        return self._sign * math.inf if not self.proved and self._runs_away() else self.best.value

    def _runs_away(self) -> bool:
        if self.best is None or self.best.attained or not divisors(self._gauge):
            return False
        usual = np.median([abs(self._land.values(self._land.random_weights(self._random))) for _ in range(9)])
        return bool(self._sign * self.best.value > _BOUNDLESS * self._gauge.unit * usual)

    def improve(self, weights: Floats) -> None:
        land = self._land
        self._offer(weights, True)
        with contextlib.suppress(WorkbenchError):  # it met a division by zero
            if not land.is_small:
                weights = land.climb(weights, self._sign, self._random)
                self._offer(weights, land.rarest_condition(weights) > _RAREST[1])
                return
            for rarest in _RAREST:
                weights = land.descend(weights, land.towards(self._sign), rarest=rarest, precision=1e-12)
                is_held_back = land.rarest_condition(weights) < 2 * rarest
                self._offer(weights, rarest == _RAREST[0] or not is_held_back)
                if not is_held_back:
                    break

    def _offer(self, weights: Floats, attained: bool) -> None:
        """Keep these weights if they are the best yet, with as many of the tiny ones at zero as can be."""
        for cut in (1e-6, 1e-11, 0.0):
            with contextlib.suppress(WorkbenchError):  # these zeros make a condition impossible
                kept = weights > cut
                is_firm = (
                    (attained or not kept[weights > 0].all()) if cut else attained and not (weights[kept] < 1e-11).any()
                )
                point = dataclasses.replace(self._land.surface, support=kept).near(weights)
                if point.violation > 1e-3 or not self._is_better(point.weights, is_firm):
                    continue
                point = restore(point, 20)
                if cut and not attained:
                    is_firm = self._land.rarest_condition(point.weights) > _RAREST[0] / 2
                if _is_root(point) and self._is_better(point.weights, is_firm):
                    self._keep(np.where(self._land.matters, point.weights, self._circuit.weights), is_firm)

    def _is_better(self, weights: Floats, attained: bool) -> bool:
        value = self._land.values(weights)[0]
        if self.best is None:
            return True
        gain = self._sign * (value - self.best.value / self._gauge.unit)
        return bool(gain > (1e-15 if attained == self.best.attained else -_GAIN if attained else _GAIN))

    def _keep(self, weights: Floats, attained: bool) -> None:
        """Measured afresh, since zeros can change what an intervention means."""
        witness = self._circuit.with_weights(weights)
        value = value_of(self._text, witness)
        holds = all(relative(fresh_violation(witness, each)) <= _SATISFIED for each in self._land.surface.hard)
        if holds and abs(value / self._gauge.unit - self._land.values(weights)[0]) <= _GAIN * max(1, abs(value)):
            self.best = _Found(witness, value, attained)

    def settle(self) -> None:
        """Most ends are proved after one start. The others get more, and so does a limit, which one may attain."""
        self._prove()
        before = self.best
        if self.proved and (before is None or before.attained):
            return
        for evenness in _EVENNESS[: 1 if not self._land.is_small else 3 if self.proved else None]:
            self.improve(self._land.random_weights(self._random, evenness))
        if self.best and self.proved and not self.best.attained:
            self._reach(self._grid * round(Fraction(self.best.value) / self._grid))
        elif self.best and not self.proved and (not before or abs(self.best.value - before.value) > self.margin / 2):
            self._prove()

    def _prove(self) -> None:
        """Ask whether any weights go further, until none do or no more is gained."""
        for _ in range(_QUESTIONS):
            before = self.best
            # A short fraction keeps exact arithmetic quick. It is rounded inwards, so that the margin holds.
            steps = math.floor(Fraction(before.value) / self._grid) + 10 if before else -(10**20)
            self.proved = self._reach(steps * self._grid) is False
            if self.best is before or self._runs_away():
                return

    def _reach(self, level: Fraction) -> bool | None:
        """Whether some weights reach this level, if that can be decided. The search climbs on from any that do."""
        constraints = [each.as_logic() for each in self._land.surface.hard]
        beyond = lower(Gauge(self._text, ">=" if self._sign > 0 else "<=", level), self._gauge.events.graph)
        asked = [beyond, *constraints]
        if (proof := refute(self._circuit, asked, in_weights=False)) and proof.total:
            return False
        answer = decide(self._circuit, asked, positive=False)
        if answer.holds is None:
            # Without constraints, any value at zero weights is a limit of those at positive ones.
            answer = decide(self._circuit, asked, positive=not constraints, in_weights=False)
        if answer.witness:
            self.improve(answer.witness.weights)
            self.improve(lifted(self._circuit.structure, answer.witness.weights))
        return answer.holds


def _is_root(point: Point) -> bool:
    """Whether the constraints hold, and not just because all that they speak of is improbable."""
    if point.violation > _SATISFIED / 10 or not point.objective.has_jacobian:
        return point.violation <= _SATISFIED
    return bool((np.abs(excess(point)) <= 1e-15 + 1e-6 * np.abs(point.jacobian).sum(axis=1)).all())
