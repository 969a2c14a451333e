"""The order in which a network's variables are eliminated, which decides the size of its circuit."""

import functools
import heapq
import math
import random
from collections.abc import Callable
from typing import NamedTuple

# For each variable, its parents and then itself.
Families = tuple[tuple[int, ...], ...]
_Neighbours = list[set[int]]
# What eliminating a variable would cost, given its neighbours, everyone's neighbours and the sizes.
_Cost = Callable[[set[int], _Neighbours, tuple[int, ...]], float]

# The entries of all cliques together, before zeros are dropped. Each takes a byte while compiling.
MAX_ENTRIES = 100_000_000
# Up to this many entries, a circuit is one to look at rather than one to make smaller.
READABLE = 1000
_MOST_FOR_PARENTS_FIRST = 100_000
_MOST_TRIES, _MOST_STEPS_OF_TRIES = 48, 20_000


class Order(NamedTuple):
    # Each variable in turn, with the later ones that its part of the circuit depends on. Together they are a clique.
    contexts: dict[int, frozenset[int]]
    # The states of all cliques; infinite if the order was given up.
    entries: float


@functools.lru_cache(8)
def chosen_order(families: Families, sizes: tuple[int, ...]) -> Order:
    """The best of some greedy orders. A variable with one value must be in no family but its own, and alone there.

    With parents above their children the weights are the tables' own numbers, which is worth some size.
    """
    causal = _greedy(families, sizes, _states, _MOST_FOR_PARENTS_FIRST, children_first=True)
    if causal.entries <= READABLE:
        return causal
    best = _greedy(families, sizes, _states, MAX_ENTRIES)
    if causal.entries <= 3 * best.entries < math.inf:
        return causal
    for attempt in range(max(2, min(_MOST_TRIES, _MOST_STEPS_OF_TRIES // len(sizes)))):
        # Another try would take longer than building the circuit does.
        if best.entries < 100 * attempt * len(sizes):
            break
        cost = (_new_links, _new_link_states)[attempt % 2]
        found = _greedy(families, sizes, cost, min(best.entries, MAX_ENTRIES), seed=attempt // 2)
        best = min(best, found, key=lambda order: order.entries)
    return best


def _states(around: set[int], _: _Neighbours, sizes: tuple[int, ...]) -> float:
    return math.prod(sizes[member] for member in around)


def _new_links(around: set[int], neighbours: _Neighbours, _: tuple[int, ...]) -> float:
    """Known as min-fill."""
    return sum(len(around - neighbours[member]) - 1 for member in around)


def _new_link_states(around: set[int], neighbours: _Neighbours, sizes: tuple[int, ...]) -> float:
    """Known as weighted min-fill."""
    return sum(sizes[one] * sizes[other] for one in around for other in around - neighbours[one] if one < other)


def _greedy(
    families: Families, sizes: tuple[int, ...], cost: _Cost, most: float, *, children_first: bool = False, seed: int = 0
) -> Order:
    """Always the cheapest variable next, giving up past `most` entries. Any seed but 0 blurs the costs."""
    neighbours: _Neighbours = [set() for _ in sizes]
    children = [0] * len(sizes)
    for family in families:
        for member in family:
            neighbours[member].update(other for other in family if other != member)
            children[member] += children_first and member != family[-1]
    chance = random.Random(seed)
    blur = [1 + bool(seed) * chance.random() for _ in sizes]
    costs: dict[int, float] = {}
    queue: list[tuple[float, int]] = []

    def price(variable: int) -> None:
        around = neighbours[variable]
        costs.pop(variable, None)
        # Each neighbour at least doubles the clique, so a hub is not worth pricing.
        if not children[variable] and len(around) < MAX_ENTRIES.bit_length():
            costs[variable] = cost(around, neighbours, sizes) * blur[variable]
            heapq.heappush(queue, (costs[variable], -variable))

    for variable in range(len(sizes)):
        price(variable)
    contexts, entries = {}, 0
    while queue and entries <= most:
        priced, variable = heapq.heappop(queue)
        if costs.get(variable := -variable) != priced:
            continue
        del costs[variable]
        around = contexts[variable] = frozenset(neighbours[variable])
        entries += math.prod(sizes[member] for member in (variable, *around))
        for parent in families[variable][:-1]:
            children[parent] -= children_first
        affected = set(around)
        for member in around:
            neighbours[member].remove(variable)
        for member in around:
            for other in around - neighbours[member] - {member}:
                affected |= neighbours[member] & neighbours[other]
                neighbours[member].add(other)
                neighbours[other].add(member)
        for member in affected:
            price(member)
    return Order(contexts, entries if entries <= most and len(contexts) == len(sizes) else math.inf)
