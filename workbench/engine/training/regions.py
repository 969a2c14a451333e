"""The pairs of values that two quantities can take, in a circuit and in a full table.

A region is found in upright slices. In each, the second quantity is pushed down and up, and then tried at the heights
between, so a region may have hollows and holes.
"""

import contextlib
import functools
import itertools
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint, Constraints, as_constraints
from workbench.engine.constraints.gauges import Gauge, value_of
from workbench.engine.definability.bounds import landscape_of
from workbench.engine.definability.proofs import variables_deciding
from workbench.engine.definability.verdicts import with_unknowns
from workbench.engine.errors import LimitError, WorkbenchError, check_whole, collected_warnings, shorten
from workbench.engine.graph import support
from workbench.engine.graph.factorisation import untied
from workbench.engine.solvers.extremes import MAX_WEIGHTS, Cost, Landscape
from workbench.engine.solvers.likelihood import Likelihood, maximise_likelihood
from workbench.engine.solvers.objective import Objective, Point, last_point
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import Rows
from workbench.engine.training.sweep import Watcher, unwatched
from workbench.engine.training.tables import table_over

_STARTS, _SLICES = 3, 3
# Of processor time, for each area.
_SECONDS = 15.0
# As shares of the region's width or height: the most between two tries, and between slices at a bend or a fork.
_COARSE, _BEND, _FORK = 1 / 12, 1 / 30, 1 / 120
# As a share of the height, a step from one slice to the next that may be a break and not a slope.
_LEAP = 1 / 8
# As a share of the region's width or height, a difference that would not show.
_UNSEEN = 0.002
_RAREST, _PRECISION, _SATISFIED = 1e-3, 1e-8, 1e-7
# In a gauge's unit, the least extent that is more than rounding, and the most that can be drawn.
_FLAT, _BOUNDLESS = 1e-6, 1e2


@dataclass(frozen=True, eq=False)
class Area:
    """Its `patches` are four-sided, as patches by corners by (x, y). Those of a curve or a point are flat."""

    patches: Floats
    # Whether time ran out before it was searched as finely as usual.
    rough: bool = False

    def __bool__(self) -> bool:
        return bool(len(self.patches))


@dataclass(frozen=True, eq=False)
class _Spot:
    x: float
    y: float
    weights: Floats


# The stretches of one slice that can be reached, from the bottom up.
_Slice = list[tuple[_Spot, _Spot]]


class _Survey:
    """The search of one landscape. Every `spots` entry satisfies its constraints."""

    def __init__(self, land: Landscape, seed: int, watch: Callable[[], None]) -> None:
        self.land, self._random, self.watch = land, np.random.default_rng(seed), watch
        self.spots: list[_Spot] = []
        self._size, self._deadline = np.ones(2), np.inf

    def _descend(self, start: Floats, cost: Cost, x: float | None = None) -> _Spot | None:
        self.watch()
        if time.thread_time() > self._deadline:
            raise TimeoutError
        # A little of other weights takes the search off a corner, where every slope may be zero.
        start = 0.99 * start + 0.01 * self.land.random_weights(self._random)
        with contextlib.suppress(WorkbenchError):  # it met a division by zero
            return self._spot(self.land.descend(start, cost, first_at=x, rarest=_RAREST, precision=_PRECISION), x)
        return None

    def _spot(self, weights: Floats, x: float | None) -> _Spot | None:
        with contextlib.suppress(WorkbenchError):
            across, up = self.land.values(weights).tolist()
            in_place = x is None or abs(across - x) <= 1e-5 * self._size[0]
            if in_place and Point(self.land.surface, weights).violation <= _SATISFIED:
                self.spots.append(_Spot(across, up, weights))
                return self.spots[-1]
        return None

    def _near(self, x: float, y: float, count: int) -> list[Floats]:
        places = np.array([(spot.x, spot.y) for spot in self.spots])
        return [self.spots[k].weights for k in np.hypot(*((places - (x, y)) / self._size).T).argsort()[:count]]

    def _away_from(self, x: float, y: float) -> Cost:
        return lambda values: (
            float(np.sum(((values - (x, y)) / self._size) ** 2)),
            2 * (values - (x, y)) / self._size**2,
        )

    def nearest(self, x: float, y: float, start: Floats) -> Floats:
        """From `start` if that gets as near as any, and with its weights for the sums that do not matter."""
        cost = self._away_from(x, y)
        starts = [np.where(self.land.matters, weights, start) for weights in (start, *self._near(x, y, 3))]
        ends = [
            self.land.descend(
                0.99 * each + 0.01 * self.land.structure.uniform_weights, cost, rarest=_RAREST, precision=1e-16
            )
            for each in starts
        ]
        best = min([*ends, starts[1]], key=lambda weights: round(cost(self.land.values(weights))[0], 12))
        return np.where(self.land.matters, best, start)

    def area(self) -> Area:
        slices: dict[float, _Slice] = {}
        rough = False
        try:
            for x, stretches in self._slices():
                slices[x] = stretches
        except TimeoutError:
            rough = True
            if not slices:
                raise LimitError(
                    f"This region was not found in {_SECONDS:g} seconds. Choose quantities and constraints about fewer "
                    "variables, or ask `bounds` about one quantity at a time."
                ) from None
        ordered = [slices[x] for x in sorted(slices)]
        pairs = [*zip(ordered, ordered, strict=True), *itertools.pairwise(ordered)]
        patches = [patch for pair in pairs for patch in _joined(*pair, _LEAP * self._size[1])]
        return Area(np.reshape(patches, (-1, 4, 2)) * [gauge.unit for gauge in self.land.gauges], rough)

    def _slices(self) -> Iterator[tuple[float, _Slice]]:
        """The widest spaces are halved first, so that the picture is whole whenever the search ends."""
        slices = {x: self._slice(x, ends) for x, ends in self._first_ends(self._first_marks()).items()}
        yield from slices.items()
        spaces = deque(itertools.pairwise(slices))
        while spaces:
            left, right = spaces.popleft()
            x, one, other = (left + right) / 2, slices[left], slices[right]
            gaps = [(a[1].y + b[0].y) / 2 for each in (one, other) for a, b in itertools.pairwise(each)]
            slices[x] = self._slice(x, self._ends_between(x, one, other), gaps)
            yield x, slices[x]
            least = _COARSE if self._bend(one, slices[x], other) <= 2 * _UNSEEN else _BEND
            for a, b in ((left, x), (x, right)):
                is_fork = self._bend(slices[a], slices[b], slices[a]) > _LEAP
                if b - a > (_FORK if is_fork else least) * self._size[0]:
                    spaces.append((a, b))

    def _bend(self, *three: _Slice) -> float:
        """How far the middle slice is from the mean of the others, as a share of the height."""
        if len(set(map(len, three))) > 1:
            return np.inf
        one, middle, other = (np.array([(low.y, high.y) for low, high in each]) for each in three)
        return float(np.abs((one + other) / 2 - middle).max(initial=0) / self._size[1])

    def _first_marks(self) -> list[float]:
        """Where to slice first, once the region's extent is known. Nowhere, if no weights satisfy the constraints."""
        for _, gauge, sign in itertools.product(range(_STARTS), (0, 1), (-1, 1)):
            self._descend(self.land.random_weights(self._random), self.land.towards(sign, gauge))
            # The clock starts after the first search, which may have to compile.
            self._deadline = min(self._deadline, time.thread_time() + _SECONDS)
        if not self.spots:
            return []
        places = np.array([(spot.x, spot.y) for spot in self.spots])
        self._check_finite(places)
        (left, _), (width, height) = places.min(axis=0), np.ptp(places, axis=0)
        self._size = np.where(np.array([width, height]) > _FLAT, (width, height), 1.0)
        # At its very ends a slice is often one corner of the weights, which leaves the search no room.
        shares = np.concatenate(
            [np.linspace(0, 1, _SLICES + 1), (places[places[:, 1].argsort()[[0, -1]], 0] - left) / self._size[0]]
        )
        marks = left + width * np.clip(shares, 1e-6, 1 - 1e-6)
        return list(marks[np.unique(shares.round(3) * (width > _FLAT), return_index=True)[1]].tolist())

    def _first_ends(self, marks: list[float]) -> dict[float, list[_Spot]]:
        """A sweep each way carries the best of every slice to the next, so that a local optimum leaves no notch."""
        ends: dict[float, list[_Spot]] = {x: [] for x in marks}
        for sign in (-1, 1) if marks else ():
            goal = max(sign * spot.y for spot in self.spots) - _UNSEEN * self._size[1]

            def push(x: float, start: Floats, sign: int = sign, goal: float = goal) -> None:
                if all(sign * spot.y < goal for spot in ends[x]):
                    ends[x] += filter(None, [self._descend(start, self.land.towards(sign, 1), x)])

            for x in marks:
                push(x, self._near(x, sign * goal, 1)[0])
                push(x, self.land.random_weights(self._random))
            for before, x in (*itertools.pairwise(marks), *itertools.pairwise(reversed(marks))):
                if ends[before]:
                    push(x, ends[before][np.argmax([sign * spot.y for spot in ends[before]])].weights)
        return ends

    def _ends_between(self, x: float, one: _Slice, other: _Slice) -> list[_Spot]:
        """From the ends of both neighbours, unless the first start already lands on the straight line between them."""
        ends = []
        for side, sign in enumerate((-1, 1)):
            beside = [stretch[side] for stretch in one + other]
            starts = [spot.weights for spot in beside] or [self.land.random_weights(self._random)]
            straight = np.inf
            if len(one) == len(other) == 1:
                # A neighbour may be a corner of the weights, which is slow to leave.
                starts = [0.7 * own + 0.3 * opposite for own, opposite in (starts, starts[::-1])]
                straight = (beside[0].y + beside[1].y) / 2
            for start in starts:
                if spot := self._descend(start, self.land.towards(sign, 1), x):
                    ends.append(spot)
                    if abs(spot.y - straight) <= 2 * _UNSEEN * self._size[1]:
                        break
            # A notch between two neighbours is more often a local optimum than a true edge.
            floor = min(sign * spot.y for spot in beside) - _UNSEEN * self._size[1] if one and other else -np.inf
            spare = [self.land.random_weights(self._random) for _ in range(_STARTS)]
            for start in (*(spot.weights for spot in beside), *spare):
                if ends and max(sign * spot.y for spot in ends) < floor:
                    ends += filter(None, [self._descend(start, self.land.towards(sign, 1), x)])
        return ends

    def _check_finite(self, places: Floats) -> None:
        usual = np.abs(self.land.values(self.land.random_weights(self._random, 10.0)))
        for gauge, reach in zip(self.land.gauges, np.abs(places).max(axis=0) / np.maximum(usual, 1), strict=True):
            if reach > _BOUNDLESS:
                raise WorkbenchError(
                    f"{shorten(gauge.constraint.text)!r} grows too large to draw as its divisor goes to zero. "
                    "Give what is above and below the line an axis each."
                )

    def _slice(self, x: float, ends: list[_Spot], gaps: Sequence[float] = ()) -> _Slice:
        """The heights in `gaps`, where a neighbour has a hole, are tried as well as evenly spaced ones."""
        if not ends:
            return []
        ends.sort(key=lambda spot: spot.y)
        stretches, top = [(ends[0], ends[0])], ends[-1]
        step, unseen = _COARSE * self._size[1], _UNSEEN * self._size[1]
        while (last := stretches[-1][1]) is not top:
            above = next((spot for spot in ends if spot.y > last.y + unseen), top)
            # Even a short stretch is tried in its middle, so that two curves are not taken for an area.
            parts = max(np.ceil((above.y - last.y) / step), 1 + (last in ends and above.y - last.y > 5 * unseen))
            y, reached = last.y + (above.y - last.y) / parts, [last, above]
            y = min([y, *(gap for gap in gaps if last.y + 2 * unseen < gap < above.y - 2 * unseen)])
            if is_tried := y < above.y - unseen:
                share = (y - last.y) / (above.y - last.y)
                blend = (1 - share) * last.weights + share * above.weights
                reached += filter(None, [self._spot(blend, x)])
                for start in (blend, last.weights, above.weights, self.land.random_weights(self._random)):
                    if min(abs(spot.y - y) for spot in reached) > unseen:
                        reached += filter(None, [self._descend(start, self._away_from(x, y), x)])
            best = reached[np.argmin([abs(spot.y - y) for spot in reached])]
            if abs(best.y - y) <= unseen:
                stretches[-1] = (stretches[-1][0], best if is_tried and best is not last else above)
            else:
                reached.sort(key=lambda spot: spot.y)
                shore = next(k for k, spot in enumerate(reached) if spot.y > y)
                stretches[-1:] = [(stretches[-1][0], reached[shore - 1]), (reached[shore], reached[shore])]
        return stretches


def _joined(one: _Slice, other: _Slice, leap: float) -> Iterator[Floats]:
    """Stretches are paired in order, or where two slices have different numbers, each with the nearest."""

    def apart(a: tuple[_Spot, _Spot], b: tuple[_Spot, _Spot]) -> float:
        return max(a[0].y - b[1].y, b[0].y - a[1].y)

    pairs = list(zip(one, other, strict=False))
    if pairs and len(one) != len(other):
        few, many = sorted((one, other), key=len)
        pairs = [(stretch, min(few, key=functools.partial(apart, stretch))) for stretch in many]
    for a, b in pairs:
        if apart(a, b) <= leap:
            yield np.array([(spot.x, spot.y) for spot in (*a, *b[::-1])])


@dataclass(frozen=True, eq=False)
class Region:
    """The values that the quantities `x` and `y` can take together. `plot` draws it."""

    x: str
    y: str
    constraints: tuple[str, ...]
    # What this structure and a full table reach, and the same under the constraints. None if there is no such thing.
    structure: Area
    table: Area | None
    constrained: Area | None
    table_constrained: Area | None
    # Where a full table fitted to the data lies.
    data: tuple[float, float] | None
    circuit: Circuit = field(repr=False)
    _survey: _Survey = field(repr=False)

    def __repr__(self) -> str:
        return f"<Region of {self.x} and {self.y}: draw it with plot>"

    def place(self, circuit: Circuit) -> tuple[float, float] | None:
        """Where a circuit's own weights put it, or None if a quantity has no value there."""
        return _place(circuit, self.x, self.y)

    def witness(self, x: float, y: float) -> Circuit:
        """The circuit with weights that reach this point, or else the nearest that was found. No constraint is kept."""
        return self.moved(self.circuit, x, y)

    def moved(self, circuit: Circuit, x: float, y: float) -> Circuit:
        """The same from other weights of this structure."""
        for number in (x, y):
            if isinstance(number, bool) or not isinstance(number, int | float | np.number) or not abs(number) < 1e100:
                raise WorkbenchError(f"A point is two numbers, and {shorten(repr(number))} is not one.")
        land = self._survey.land
        start = with_unknowns(circuit, keep_arrows=land.structure is not untied(circuit).structure)
        weights = self._survey.nearest(x / land.gauges[0].unit, y / land.gauges[1].unit, start.weights)
        return untied(start.with_weights(weights))


def region(
    circuit: Circuit,
    x: str,
    y: str,
    *,
    constraints: Constraints = None,
    data: Table | None = None,
    seed: int = 0,
    keep_arrows: bool = True,
) -> Region:
    """The pairs of values that two quantities can take over all weights, beside those that a full table can.

    It is found by search, so it proves nothing. Give it to `plot`, which also marks the `constraints` and the `data`.
    """
    return region_of(
        circuit, x, y, as_constraints(constraints), data, check_whole("seed", seed), keep_arrows, unwatched
    )


def region_of(
    circuit: Circuit,
    x: str,
    y: str,
    constraints: Sequence[Constraint],
    data: Table | None,
    seed: int,
    keep_arrows: bool,
    watch: Watcher,
) -> Region:
    def survey(graph: Circuit, under: Sequence[Constraint], activity: str) -> _Survey:
        if not (land := landscape_of(graph, (x, y), under)).is_small:
            raise LimitError(
                f"A region is drawn for up to {MAX_WEIGHTS} weights that matter and a few hundred equations, and here "
                f"{land.matters.sum():,} matter. Choose other variables, or ask `bounds` about one quantity at a time."
            )
        return _Survey(land, seed, lambda: watch(activity))

    def in_table(under: Sequence[Constraint]) -> Area | None:
        # A table may be too large, or unable to state everything.
        with contextlib.suppress(WorkbenchError):
            variables = variables_deciding(circuit, [Gauge(x), Gauge(y), *under])
            if support.state_count(circuit, variables) <= MAX_WEIGHTS:
                return survey(table_over(circuit, variables), under, "Searching a full table").area()
        return None

    with collected_warnings():
        graph = with_unknowns(circuit, keep_arrows)
        free, bound = survey(graph, (), "Searching this structure"), None
        point = None if data is None else _data_point(circuit, x, y, data)
        if constraints:
            bound = survey(graph, constraints, "Searching under the constraints").area()
        reach = free.area()
        is_table = len(np.unique(graph.structure.group)) == 1 and support.lists_each_state_once(circuit)
        table = reach if is_table else in_table(())
        areas = (reach, table, bound, in_table(constraints) if constraints and not is_table else bound)
    return Region(x, y, tuple(map(str, constraints)), *areas, point, circuit, free)


def _place(circuit: Circuit, x: str, y: str) -> tuple[float, float] | None:
    with contextlib.suppress(WorkbenchError), collected_warnings():
        return value_of(x, circuit), value_of(y, circuit)
    return None


def _data_point(circuit: Circuit, x: str, y: str, data: Table) -> tuple[float, float] | None:
    table = table_over(circuit, variables_deciding(circuit, [Gauge(x), Gauge(y)]))
    likelihood = Likelihood(table.structure, Rows.from_table(data, table.vocabulary.domains))
    start = Point(Objective(table.structure, likelihood, 0.0), table.weights)
    return _place(table.with_weights(last_point(start, maximise_likelihood(start)).weights), x, y)
