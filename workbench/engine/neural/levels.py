"""A plan in plain PyTorch operations, a level of cells at a time, so that any derivative, device or transform works.

Every tensor here has the rows as its last axis. That axis may have length 1 in the weights.
"""

import functools
import itertools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from workbench.engine.arrays import Ints
from workbench.engine.kernels.plan import Plan
from workbench.engine.neural import sweeps

# Stands for log 0, whose derivatives would be NaN. Even float32 holds the sum of a million of these.
LOG_ZERO = -1e30
# A result above this has lost nothing to underflow in float64, and nor have its first two derivatives.
_TRUSTED = 1e-100

# Makes a level's cells from its terms' factors, weights and owners, and the number of cells.
Combine = Callable[[Sequence[Tensor], Tensor, Tensor, int], Tensor]


def readable(tensor: Tensor) -> Any:
    """Its numbers as an array, or None if they cannot be looked at: on the meta device, or inside `torch.func`."""
    try:
        return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
    except (RuntimeError, TypeError):
        return None


def widened(tensor: Tensor) -> Tensor:
    """Half precision is too coarse for long sums of logarithms."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def indices(array: Any, like: Tensor) -> Tensor:
    return torch.from_numpy(np.array(array, np.int64)).to(like.device)


def totals(values: Tensor, owner: Tensor, count: int) -> Tensor:
    return values.new_zeros((count, values.shape[1])).index_add(0, owner, values)


def largest(values: Tensor, owner: Tensor, count: int) -> Tensor:
    """Each owner's largest value, as a constant."""
    lowest = values.new_full((count, values.shape[1]), -math.inf)
    return lowest.scatter_reduce(0, owner[:, None].expand_as(values).contiguous(), values.detach(), "amax")


def log_softmax(logits: Tensor, group: Ints) -> Tensor:
    """Normalised within each group."""
    owner, count = indices(group, logits), int(group.max(initial=0)) + 1
    shifted = logits - largest(logits, owner, count).index_select(0, owner)
    return shifted - totals(shifted.exp(), owner, count).log().index_select(0, owner)


def _sum(factors: Sequence[Tensor], weights: Tensor, owner: Tensor, count: int) -> Tensor:
    terms = functools.reduce(torch.mul, factors, weights)
    return terms if len(terms) == count else totals(terms, owner, count)


def _log_sum(factors: Sequence[Tensor], weights: Tensor, owner: Tensor, count: int) -> Tensor:
    terms = sum(factors, weights)
    if len(terms) == count:
        return terms
    top = largest(terms, owner, count)
    return totals((terms - top.index_select(0, owner)).exp(), owner, count).log() + top


def _log_max(factors: Sequence[Tensor], weights: Tensor, owner: Tensor, count: int) -> Tensor:
    return largest(sum(factors, weights), owner, count)


class _Level(NamedTuple):
    cells: int
    terms: int
    factors: int
    # The later levels that read its cells, and how many each reads.
    readers: list[int]
    amounts: list[int]


class Levels:
    """Terms `weight × left × right`, each added to its `owner`. Cell 0 is 1, and the cells with no terms are leaves.

    A level hands each later one just the cells that it reads. One growing tensor would cost depth × size.
    """

    def __init__(self, owner: Ints, left: Ints, right: Ints) -> None:
        self.owner, self.left, self.right = owner, left, right
        self.terms = np.array([np.arange(len(owner)), owner, left, right]).take(np.argsort(owner, kind="stable"), 1)
        count = int(owner.max()) + 1
        depths = [0] * count
        for cell, one, other in sorted(zip(owner.tolist(), left.tolist(), right.tolist(), strict=True)):
            depths[cell] = max(depths[cell], depths[one] + 1, depths[other] + 1)
        depth = np.array(depths)
        place, sizes = np.argsort(np.argsort(depth, kind="stable")), np.bincount(depth)
        local = place - (np.cumsum(sizes) - sizes)[depth]
        order, terms = np.lexsort((owner, depth[owner])), np.bincount(depth[owner])
        sent: list[list[Ints]] = [[] for _ in sizes]
        self._levels: list[_Level] = []
        reads, owners = [], []
        for level, own in enumerate(np.split(order, np.cumsum(terms)[:-1])):
            factors = [left[own], right[own]] if right[own].any() else [left[own]]
            self._levels.append(_Level(int(sizes[level]), len(own), len(factors), [], []))
            wanted = np.concatenate(factors)
            _, first, read = np.unique(place[wanted], return_index=True, return_inverse=True)
            for source, cells in itertools.groupby(wanted[first].tolist(), depths.__getitem__):
                sent[source].append(local[list(cells)])
                self._levels[source].readers.append(level)
                self._levels[source].amounts.append(len(sent[source][-1]))
            reads.append(read)
            owners.append(local[owner[own]])
        sends = [np.concatenate([order[:0], *parts]) for parts in sent]
        arrays = [place, order, *itertools.chain(*zip(reads, owners, sends, strict=True))]
        self._indices, self._lengths = np.concatenate(arrays), list(map(len, arrays))

    def sweep(self, combine: Combine, leaves: Tensor, weights: Tensor, *, root_only: bool = False) -> Tensor:
        """Every cell or just the last, from the leaves and a weight for each term."""
        if combine is _sum and can_look(leaves, weights) and not has_tangent(leaves, weights):
            (rows,) = np.broadcast_shapes(leaves.shape[1:], weights.shape[1:])
            cells = _KernelSums.apply(self, *(each.expand(-1, rows) for each in (leaves, weights)))
            return cells[-1] if root_only else cells
        return self.by_levels(combine, leaves, weights, root_only=root_only)

    def by_levels(self, combine: Combine, leaves: Tensor, weights: Tensor, *, root_only: bool = False) -> Tensor:
        place, order, *routes = torch.from_numpy(self._indices).to(leaves.device).split(self._lengths)
        by_level = weights.index_select(0, order).split([level.terms for level in self._levels])
        inboxes: list[list[Tensor]] = [[] for _ in self._levels]
        found = [torch.cat([leaves.new_full((1, leaves.shape[1]), float(combine is _sum)), leaves])]
        for number, (level, inbox) in enumerate(zip(self._levels, inboxes, strict=True)):
            read, owner, send = routes[3 * number : 3 * number + 3]
            if number:
                cells = (torch.cat(inbox) if inbox[1:] else inbox[0]).index_select(0, read)
                factors = cells.chunk(2) if level.factors == 2 else [cells]
                found.append(combine(factors, by_level[number], owner, level.cells))
            whole = level.amounts == [level.cells]
            parts = found[-1:] if whole else found[-1].index_select(0, send).split(level.amounts)
            for reader, part in zip(level.readers, parts, strict=False):
                inboxes[reader].append(part)
        return found[-1][-1] if root_only else torch.cat(found).index_select(0, place)


def _doubles(tensor: Tensor) -> Any:
    return np.array(readable(tensor), float, order="C")


class _KernelSums(torch.autograd.Function):
    """Every cell of a plain sweep, and its first derivative."""

    @staticmethod
    def forward(context: Any, levels: Levels, leaves: Tensor, weights: Tensor) -> Tensor:
        context.save_for_backward(leaves, weights)
        context.levels, context.weights = levels, _doubles(weights)
        context.cells = sweeps.cell_values(levels.terms, _doubles(leaves), context.weights)
        return torch.tensor(context.cells, dtype=leaves.dtype, device=leaves.device)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        levels, (leaves, weights) = context.levels, context.saved_tensors
        if torch.is_grad_enabled() or readable(slope) is None:
            return None, *torch.func.vjp(functools.partial(levels.by_levels, _sum), leaves, weights)[1](slope)
        by_weight = sweeps.pull_back(levels.terms, context.cells, context.weights, by_cell := _doubles(slope))
        return None, torch.from_numpy(by_cell[1 : len(leaves) + 1]).to(leaves), torch.from_numpy(by_weight).to(weights)


class Evaluator:
    """A plan's passes. Leaves are in the plan's order, and weights are by parameter."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._root = plan, len(plan.slot) - 1
        owner = np.repeat(np.arange(len(plan.slot)), np.diff(plan.start))
        self._up = Levels(owner, plan.left.astype(np.int64), plan.right.astype(np.int64))

    def _by_term(self, log_weights: Tensor) -> Tensor:
        padded = torch.cat([log_weights.clamp(min=LOG_ZERO), log_weights.new_zeros((1, log_weights.shape[1]))])
        return padded.index_select(0, indices(self.plan.parameter, padded))

    def _unscaled(self, leaves: Tensor, weights: Tensor, log_least: Callable[[], Tensor]) -> Tensor | None:
        """The logarithm of the value by plain sums, which is quickest, unless that may have underflowed.

        A zero is a true one if even `log_least`, that of the product of all leaves and weights but zeros, is in range.
        """
        value = self._up.sweep(_sum, leaves, weights, root_only=True)
        if (trusted := value > _TRUSTED).all():
            return value.log()
        if (trusted | ((value == 0) & (log_least() > math.log(sys.float_info.min)))).all():
            return _log_unless(~trusted, value)
        return None

    def log_value(self, log_leaves: Tensor, log_weights: Tensor) -> Tensor:
        """The logarithm of the circuit's value in each row."""
        weights = self._by_term(log_weights)
        if can_look(log_leaves, weights) and (log_leaves <= 0).all():
            plain = log_leaves.double().exp(), weights.double().exp()
            found = self._unscaled(*plain, lambda: log_leaves.nan_to_num(neginf=0).sum(0) + weights.sum(0))
            if found is not None:
                return found.to(log_weights.dtype)
        found = self._up.sweep(_log_sum, log_leaves.clamp(min=LOG_ZERO), weights, root_only=True)
        return found.masked_fill(found < LOG_ZERO / 2, -math.inf)

    def log_count(self, leaves: Tensor) -> Tensor:
        """The same with every weight 1, for leaves that are probabilities. Derivatives are right at zeros too.

        So the pass is not in logarithms. Instead each cell is divided by a constant: its own value or, if that is
        zero, its value with a tiny number in place of each zero leaf.
        """
        up, nothing = self._up, leaves.new_zeros((len(self._up.owner), 1))
        sizes = leaves.detach().abs()
        if leaves.dtype == torch.float64 and can_look(leaves):
            found = self._unscaled(leaves, nothing + 1, lambda: sizes.log().nan_to_num(neginf=0).sum(0))
            if found is not None:
                return found
        lifted = sizes.masked_fill(sizes == 0, torch.finfo(leaves.dtype).tiny ** (1 / 3))
        logs = torch.cat([sizes, lifted], dim=1).log().clamp(min=LOG_ZERO)
        exact, nearby = up.sweep(_log_sum, logs, nothing).tensor_split(2, dim=1)
        is_zero = exact < LOG_ZERO / 2
        scales = torch.where(is_zero, nearby, exact)
        owner, left, right = (scales.index_select(0, indices(each, scales)) for each in (up.owner, up.left, up.right))
        # Only a zero term can pass the bound, and then its gradient is all but too large for the dtype.
        value = up.sweep(_sum, leaves / lifted, (left + right - owner).clamp(max=1).exp(), root_only=True)
        return _log_unless(is_zero[-1], value) + scales[-1]

    @functools.cached_property
    def _down(self) -> tuple[Levels, Ints]:
        """The same terms with their arrows turned, and the term that each came from. The root is the one leaf."""
        up, read = self._up, np.concatenate([self._up.left, self._up.right])
        term = np.flatnonzero(read) % len(up.owner)
        return Levels(self._root + 1 - read[read > 0], self._root + 1 - up.owner[term], np.zeros_like(term)), term

    def _flows(self, shares: Tensor) -> Tensor:
        """How much of a unit at the root reaches each leaf, if each term takes its share of its cell's."""
        down, term = self._down
        unit = shares.new_ones((1, shares.shape[1]))
        cells = down.sweep(_sum, unit, shares.index_select(0, indices(term, shares)))
        return cells[-len(self.plan.leaf_code) :].flip(0)

    def marginals(self, log_weights: Tensor) -> Tensor:
        """Each leaf's probability. The weights of each sum must add up to 1."""
        return self._flows(self._by_term(log_weights).exp())

    def best_path(self, log_weights: Tensor) -> Tensor:
        """1 for the leaves of the path with the largest product of weights, and 0 for the others."""
        up, weights = self._up, self._by_term(log_weights.detach())
        if can_look(weights):
            chosen = sweeps.best_terms(up.terms, _doubles(weights))[up.owner] == np.arange(len(up.owner))[:, None]
            return self._flows(torch.from_numpy(chosen).to(weights))
        cells = up.sweep(_log_max, weights.new_zeros((len(self.plan.leaf_code), weights.shape[1])), weights)
        owner, left, right = (indices(each, cells) for each in (up.owner, up.left, up.right))
        # Each cell takes the first term that is not beaten, so ties and NaN still give one whole path.
        beaten = weights + cells[left] + cells[right] < cells[owner]
        rank = -indices(np.arange(len(owner)) - self.plan.start[up.owner], cells)[:, None].to(cells.dtype)
        first = largest(torch.where(beaten, -math.inf, rank), owner, len(cells))
        return self._flows((rank == first[owner]).to(cells.dtype))


def _log_unless(is_zero: Tensor, values: Tensor) -> Tensor:
    """A zero gives −∞, with a gradient of 0 rather than NaN."""
    return values.masked_fill(is_zero, 1).log().masked_fill(is_zero, -math.inf)


def has_tangent(*tensors: Tensor) -> bool:
    """Whether a derivative is being carried forwards, which the kernels cannot do."""
    return any(unpack_dual(tensor).tangent is not None for tensor in tensors)


def can_look(*tensors: Tensor) -> bool:
    """Whether a choice may depend on their numbers, without waiting for another device."""
    return all(tensor.is_cpu and readable(tensor) is not None for tensor in tensors)
