"""Log-probabilities and their gradients for batches of rows: plain floats first, log space where needed.

A row is its codes and, for some variables, a `soft` number for each value, which multiplies that value's indicator.
The plan must observe those variables, and the circuit must be smooth.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.engine.arrays import MISSING, Bits, Codes, Flags, Floats, Ints, log
from workbench.engine.kernels import loops
from workbench.engine.kernels.lanes import MOST_LANES
from workbench.engine.kernels.plan import Plan
from workbench.engine.threads import in_pieces

_LEAST_TRACED, _PROBE_ROWS = 16, 512
# The numbers that one block of rows may hold: 16 MB.
_BLOCK_NUMBERS = 2**21
_NO_TABLE, _NOTHING, _NO_PLACES = np.empty((0, 0)), np.empty(0), np.empty(0, np.int64)
NO_SEEDS, _ONE = np.empty(0, np.uint64), np.ones(1)

# By variable, the logarithms of its indicators' numbers, as rows by values. In place of an array there may be anything
# with its `shape`, its choice of rows and `__array__`, so that only one block of rows is ever worked out at a time.
Soft = Mapping[int, Any]
NO_SOFT: Soft = {}


def soft_rows(soft: Soft, which: Any) -> Soft:
    return {variable: logs[which] for variable, logs in soft.items()}


def _columns(codes: Codes) -> Codes:
    return np.require(codes.T, np.int16, ["C", "W"])


def _with_one(weights: Floats) -> Floats:
    return np.concatenate((weights, _ONE))


def _places(plan: Plan, sizes: Mapping[int, int]) -> Ints:
    """Where each leaf's value is when these variables' values are laid end to end, or −1."""
    first = np.full(max([int(plan.leaf_variable.max(initial=0)), *sizes]) + 1, -1)
    first[list(sizes)] = np.cumsum([0, *sizes.values()])[:-1]
    return np.where(first[plan.leaf_variable] < 0, -1, first[plan.leaf_variable] + plan.leaf_code)


def leaf_logs(plan: Plan, codes: Codes, soft: Soft) -> Floats:
    """The logarithm of each of the plan's leaves, as rows by leaves."""
    seen = codes[:, plan.leaf_variable]
    logs = np.where((seen == MISSING) | (seen == plan.leaf_code), 0.0, -np.inf)
    for variable, worth in soft.items():
        own = plan.leaf_variable == variable
        logs[:, own] += np.asarray(worth)[:, plan.leaf_code[own]]
    return logs


def block_rows(soft: Soft, further: int = 0) -> int:
    """How many rows to take at once, if each has its soft numbers and some `further` ones."""
    numbers = further + sum(logs.shape[1] for logs in soft.values())
    return MOST_LANES * max(1, _BLOCK_NUMBERS // (MOST_LANES * max(1, numbers)))


class _Block:
    """Rows as the loops take them. Each variable's soft numbers are divided by the row's largest, so none passes 1."""

    def __init__(self, plan: Plan, weights: Floats, codes: Codes, soft: Soft) -> None:
        self.plan, self.weights, self.columns = plan, _with_one(weights), _columns(codes)
        self.place: Ints = _NO_PLACES
        self.logs = self.numbers = _NO_TABLE
        self.shift: Floats | float = 0.0
        if soft:
            sizes = {variable: logs.shape[1] for variable, logs in soft.items()}
            self.place, self.logs = _places(plan, sizes), np.empty((len(codes), sum(sizes.values())))
            for given, end in zip(soft.values(), np.cumsum(list(sizes.values())), strict=True):
                logs = np.asarray(given, float)
                largest = logs.max(axis=1)
                largest[largest == -np.inf] = 0.0
                np.subtract(logs, largest[:, None], out=self.logs[:, end - logs.shape[1] : end])
                with np.errstate(over="ignore"):
                    self.shift = self.shift + largest
            self.numbers = np.exp(self.logs)

    @property
    def plain(self) -> tuple[Plan, Floats, Codes, Ints, Floats]:
        return self.plan, self.weights, self.columns, self.place, self.numbers

    @property
    def in_logs(self) -> tuple[Plan, Floats, Codes, Ints, Floats]:
        return self.plan, log(self.weights), self.columns, self.place, self.logs

    def doubtful(self, probabilities: Floats) -> Ints:
        """The rows that may have underflowed. One with no path at all is far quicker to recognise as a bitset."""
        rows = (probabilities <= loops.TRUSTED).nonzero()[0]
        return rows[count_paths(self.plan, self.columns.T[rows])[0]] if len(rows) else rows

    def finished(
        self,
        probabilities: Floats,
        scale: Floats = _NOTHING,
        flows: Floats = _NO_TABLE,
        target: Ints = _NO_PLACES,
        shares: Floats = _NO_TABLE,
        seeds: Bits = NO_SEEDS,
    ) -> Floats:
        """The log-probabilities, with the doubtful rows done again."""
        result = log(probabilities)
        if len(rows := self.doubtful(probabilities)):
            result[rows] = loops.in_log_space(*self.in_logs, rows, scale, flows, target, shares, seeds)
        return result + self.shift if len(self.place) else result


def summed_log_probs(plan: Plan, weights: Floats, codes: Codes, soft: Soft = NO_SOFT) -> Floats:
    """Each row's log-probability, by summing over all its paths. The rows are one block."""
    block = _Block(plan, weights, codes, soft)
    return block.finished(loops.forward(*block.plain))


def _traced(
    plan: Plan, log_weights: Floats, codes: Codes, scale: Floats = _NOTHING, counts: Floats = _NOTHING
) -> tuple[Floats, Flags]:
    """The log-probabilities of the complete rows that have at most one path, and which rows remain."""
    result, remaining = np.zeros(len(codes)), np.ones(len(codes), bool)
    complete = np.flatnonzero(codes.min(axis=1, initial=0) != MISSING)
    if len(complete) < _LEAST_TRACED:
        return result, remaining
    # In a mixture most rows have several paths, which the first block shows.
    for rows in (complete[:_PROBE_ROWS], complete[_PROBE_ROWS:]):
        if len(rows):
            which = slice(rows[0], rows[-1] + 1) if len(complete) == len(codes) else rows
            result[which], remaining[which] = loops.trace_paths(
                plan, log_weights, _columns(codes[which]), scale[which] if len(counts) else scale, counts
            )
            if remaining[which].mean() > 0.5:
                break
    return result, remaining


def log_probs(plan: Plan, weights: Floats, codes: Codes, soft: Soft = NO_SOFT) -> Floats:
    """The same for any number of rows, tracing the single path of each complete row where the circuit allows."""
    log_weights = log(_with_one(weights))

    def evaluate(rows: slice) -> Floats:
        piece = codes[rows]
        if soft:
            return summed_log_probs(plan, weights, piece, soft_rows(soft, rows))
        result, remaining = _traced(plan, log_weights, piece)
        if remaining.any():
            result[remaining] = summed_log_probs(plan, weights, piece if remaining.all() else piece[remaining])
        return result

    return in_pieces(evaluate, len(codes), len(plan.left), block_rows(soft))


def gradient(plan: Plan, weights: Floats, codes: Codes, scale: Floats, soft: Soft = NO_SOFT) -> Floats:
    """Σ scale × ∂ log p / ∂ log weight. A row with a single path just counts along it."""
    if soft:
        return flows(plan, weights, codes, scale, soft)[1]
    counts = np.zeros(len(weights) + 1)
    result, remaining = _traced(plan, log(_with_one(weights)), codes, np.array(scale, float), counts)
    if (single := ~remaining & (result > -np.inf)).all():
        return counts[:-1]
    total = path_counts(plan, len(weights), codes[single], scale[single]) if single.any() else np.zeros(len(weights))
    return total + flows(plan, weights, codes[remaining], scale[remaining])[1] if remaining.any() else total


def count_paths(plan: Plan, codes: Codes) -> tuple[Flags, Flags]:
    """Which rows have a path through the graph, and which have more than one."""
    unweighted = np.zeros(int(plan.parameter.max()) + 1)
    traced, several = loops.trace_paths(plan, unweighted, _columns(codes), _NOTHING, _NOTHING)
    return traced == 0, several


def path_counts(plan: Plan, parameters: int, codes: Codes, scale: Floats) -> Floats:
    """The weighted number of rows through each parameter, for rows that have one path each."""
    counts = np.zeros(parameters + 1)
    loops.trace_paths(plan, np.zeros(parameters + 1), _columns(codes), np.array(scale, float), counts)
    return counts[:-1]


def _backward(plan: Plan, weights: Floats, codes: Codes, scale: Floats, soft: Soft, flows: Floats) -> Floats:
    block, scale = _Block(plan, weights, codes, soft), np.array(scale, float)
    return block.finished(loops.backward(*block.plain, scale, flows), scale, flows)


def flows(plan: Plan, weights: Floats, codes: Codes, scale: Floats, soft: Soft = NO_SOFT) -> tuple[Floats, Floats]:
    """Log-probabilities, and Σ scale × ∂ log p / ∂ log weight, which is each parameter's expected count."""
    result, total, size = np.empty(len(codes)), np.zeros((len(weights) + 1, 1)), block_rows(soft)
    for first in range(0, len(codes), size):
        rows = slice(first, first + size)
        result[rows] = _backward(plan, weights, codes[rows], scale[rows], soft_rows(soft, rows), total)
    return result, total[:-1, 0]


def flows_by_row(plan: Plan, weights: Floats, codes: Codes, soft: Soft = NO_SOFT) -> Floats:
    """∂ log p / ∂ log weight, as rows by parameters."""
    result = np.zeros((len(weights) + 1, len(codes)))
    _backward(plan, weights, codes, np.ones(len(codes)), soft, result)
    return result[:-1].T


def shares(
    plan: Plan, weights: Floats, codes: Codes, sizes: Mapping[int, int], soft: Soft = NO_SOFT, seeds: Bits = NO_SEEDS
) -> tuple[Floats, dict[int, Floats]]:
    """Log-probabilities, and for each variable in `sizes` the posterior of its values, as rows by values.

    With a seed for each row it is instead one joint draw from that: a 1 among zeros. An impossible row has only
    zeros. The rows are one block: see `block_rows`.
    """
    block, target, ends = _Block(plan, weights, codes, soft), _places(plan, sizes), np.cumsum([0, *sizes.values()])
    found = np.zeros((ends[-1], len(codes)))
    if len(seeds):
        probabilities = loops.leaf_draws(*block.plain, seeds, target, found)
    else:
        probabilities = loops.leaf_shares(*block.plain, target, found)
    result = block.finished(probabilities, target=target, shares=found, seeds=seeds)
    return result, {variable: found[ends[at] : ends[at + 1]].T for at, variable in enumerate(sizes)}
