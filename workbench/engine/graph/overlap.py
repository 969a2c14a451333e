"""Whether two nodes can be true in the same state, which is what determinism asks."""

import functools
import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence

import numpy as np

from workbench.engine.arrays import Codes, Ints, all_states, no_evidence
from workbench.engine.graph.scopes import scopes_of
from workbench.engine.kernels.passes import sample_codes
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, SUM, Structure
from workbench.engine.tables.pieces import Pieces
from workbench.engine.traversal import recurse

_MAX_BITS = 2**31
_MAX_STATES = 2**20
_MAX_PAIRS = 1_000_000
_SAMPLES = 512

# Nodes that must all be true: one child of a sum, or the factors that make up a prime.
Conjunction = Sequence[int]


def _cells(pieces: Pieces) -> Ints:
    """Cut the line at the ends of all pieces. For each piece, its first cell and the one after its last."""
    ends = np.stack([pieces.lows, pieces.highs], axis=1)
    cuts = np.unique(ends[~pieces.is_point])
    cells = np.searchsorted(cuts, ends)
    # A point shares its number with no other piece, so it has a cell of its own, after the rest.
    cells[pieces.is_point] = len(cuts) - 1 + np.arange(pieces.is_point.sum())[:, None] + [0, 1]
    return cells


class Overlaps:
    """Tries, in order of cost: values that the nodes force, enumeration or sampling, and pairing them off.

    A number whose pieces are `overlapping` has cells for its values here, and an indicator is true in a run of them.
    """

    def __init__(self, structure: Structure, sizes: list[int], overlapping: Mapping[int, Pieces]) -> None:
        self._structure = structure
        self._runs = {variable: _cells(pieces) for variable, pieces in overlapping.items()}
        sizes = [int(self._runs[v].max()) if v in self._runs else size for v, size in enumerate(sizes)]
        self._sizes = sizes
        self._kind = structure.kind.tolist()
        self._paired: dict[tuple[int, int], bool | None] = {}
        # Each variable has a field of one bit per value, and a guard bit above it to catch a carry.
        self._offsets = list(itertools.accumulate((size + 1 for size in sizes), initial=0))
        self._values = int("".join("0" + "1" * size for size in reversed(sizes)), 2)
        self._guards = self._values ^ ((1 << self._offsets[-1]) - 1)
        self._enumerable = math.prod(sizes) <= min(_MAX_STATES, _MAX_BITS // len(structure))

    def exclusive(self, options: Sequence[Conjunction]) -> bool | None:
        """Whether no two options can hold together, or None if that could not be decided."""
        doubtful = self._not_told_apart(options)
        first = next(doubtful, None)
        if first is None:
            return True
        seen = 0
        for option in options:
            states = functools.reduce(operator.and_, (self._true_in[node] for node in option))
            if seen & states:
                return False
            seen |= states
        if self._enumerable:
            return True
        verdict: bool | None = True
        for count, (one, other) in enumerate(itertools.chain([first], doubtful)):
            meets = self._pair_off(one, other)
            if meets or count > _MAX_PAIRS:
                return False if meets else None
            verdict = None if meets is None else verdict
        return verdict

    def _run(self, indicator: int) -> tuple[int, int]:
        variable, code = int(self._structure.variable[indicator]), int(self._structure.code[indicator])
        first, stop = self._runs[variable][code].tolist() if variable in self._runs else (code, code + 1)
        return first, stop

    def _bottom_up(self, indicator: Callable[[int, int, int], int]) -> list[int]:
        found: list[int] = []
        structure = self._structure
        for node, children in enumerate(structure.children):
            if children:
                join = operator.and_ if self._kind[node] == PRODUCT else operator.or_
                found.append(functools.reduce(join, [found[child] for child in children]))
            else:
                found.append(indicator(int(structure.variable[node]), *self._run(node)))
        return found

    @functools.cached_property
    def _allowed(self) -> list[int] | None:
        """For each node, the values that each variable may still have."""
        if len(self._structure) * self._offsets[-1] > _MAX_BITS:
            return None

        @functools.cache
        def only(variable: int, first: int, stop: int) -> int:
            others = ((1 << self._sizes[variable]) - 1) ^ ((1 << stop) - (1 << first))
            return self._values ^ (others << self._offsets[variable])

        return self._bottom_up(only)

    def _not_told_apart(self, options: Sequence[Conjunction]) -> Iterator[tuple[Conjunction, Conjunction]]:
        allowed = self._allowed
        if allowed is None:
            yield from itertools.combinations(options, 2)
            return
        masks = [functools.reduce(operator.and_, [allowed[node] for node in option]) for option in options]
        for group in self._group_by_forced_values(masks):
            for one, other in itertools.combinations(group, 2):
                if ((masks[one] & masks[other]) + self._values) & self._guards == self._guards:
                    yield options[one], options[other]

    def _group_by_forced_values(self, masks: list[int]) -> Iterable[Sequence[int]]:
        """Spares a wide sum, such as a full table, from comparing every pair."""
        if len(masks) <= 16:
            return [range(len(masks))]
        lowest = ((self._guards << 1) | 1) & self._values
        several = functools.reduce(operator.or_, (mask & ((mask | self._guards) - lowest) for mask in masks))
        fields = (((1 << size) - 1) << offset for size, offset in zip(self._sizes, self._offsets, strict=False))
        forced = sum(field for field in fields if not field & several)
        groups = defaultdict(list)
        for position, mask in enumerate(masks):
            groups[mask & forced].append(position)
        return groups.values()

    @functools.cached_property
    def _true_in(self) -> list[int]:
        """For each node, a bit for each state tried: all of them if few, else a sample."""
        states = all_states(self._sizes) if self._enumerable else self._some_states()

        @functools.cache
        def matching(variable: int, first: int, stop: int) -> int:
            column = states[:, variable]
            return int.from_bytes(np.packbits((first <= column) & (column < stop)).tobytes(), "little")

        return self._bottom_up(matching)

    def _some_states(self) -> Codes:
        structure, random = self._structure, np.random.default_rng(0)
        if not scopes_of(structure).sound:
            return random.integers(0, self._sizes, (_SAMPLES, len(self._sizes))).astype(np.int16)
        states = sample_codes(structure, structure.uniform_weights, no_evidence(self._sizes), _SAMPLES, random)
        for variable, runs in self._runs.items():
            states[:, variable] = random.integers(*runs[states[:, variable]].T)
        return states

    @functools.cached_property
    def _scope_keys(self) -> list[int]:
        return scopes_of(self._structure).key.tolist()

    def _aligned(self, one: Conjunction, other: Conjunction) -> list[tuple[int, int]] | None:
        keys = self._scope_keys
        by_scope = {keys[node]: node for node in other}
        if len(one) != len(other) or any(keys[node] not in by_scope for node in one):
            return None
        return [(node, by_scope[keys[node]]) for node in one]

    def _pair_off(self, one: Conjunction, other: Conjunction) -> bool | None:
        pairs = self._aligned(one, other) if scopes_of(self._structure).sound else None
        if pairs is None:
            return None
        answers = {recurse(self._meet, pair, self._paired) for pair in pairs}
        return False if False in answers else None if None in answers else True

    def _meet(self, pair: tuple[int, int]) -> Generator[tuple[int, int], bool | None, bool | None]:
        """Exact for two nodes of one scope whose products split it alike."""
        one, other = pair
        children = self._structure.children
        if one == other:
            return True
        if len(self._paired) > _MAX_PAIRS:
            return None
        if self._kind[one] == self._kind[other] == INDICATOR:
            firsts, stops = zip(self._run(one), self._run(other), strict=True)
            return max(firsts) < min(stops)
        calls: list[tuple[int, int]] | None
        if self._kind[one] == SUM:
            calls, decisive = [(child, other) for child in children[one]], True
        elif self._kind[other] == SUM:
            calls, decisive = [(one, child) for child in children[other]], True
        else:
            calls, decisive = self._aligned(children[one], children[other]), False
        if calls is None:
            return None
        verdict: bool | None = not decisive
        for call in calls:
            answer = yield call
            if answer is decisive:
                return decisive
            verdict = None if answer is None else verdict
        return verdict
