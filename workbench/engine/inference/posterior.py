"""A circuit given some evidence, and what it says of single variables: marginals, means, quantiles and samples."""

import bisect
import functools
import itertools
import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Codes, Floats
from workbench.engine.errors import WorkbenchError, check_whole, listing, repeats, shorten
from workbench.engine.graph.variables import Domain
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.queries import Event, check_samples, conditioned
from workbench.engine.kernels import passes
from workbench.engine.kernels.batches import NO_SOFT, Soft
from workbench.engine.kernels.tied import by_edge
from workbench.engine.logic.soft_evidence import Likelihood
from workbench.engine.tables.encoding import decode
from workbench.engine.tables.pieces import Pieces, Span
from workbench.engine.tables.values import plain

# One variable or several, each by name or as itself.
Names = str | Domain | Iterable[str | Domain]
# A share that misses a quantile's level by less than this part of it is taken to reach it.
_ROUNDING = 1e-12
_INFINITY_RANK = int(np.array(math.inf).view(np.int64))


class Posterior:
    """Among its `variables`, a number has its pieces cut at any thresholds that were given."""

    def __init__(self, prior: WeightedGraph, given: Event | None = None, likelihood: Likelihood | None = None) -> None:
        self._given, self.evidence = conditioned(prior, given, likelihood)
        self.prior, self.variables = prior, self._given.variables

    @functools.cached_property
    def graph(self) -> WeightedGraph:
        """With all the evidence in its weights, of which there is one for each edge."""
        structure, weights = by_edge(self._given.structure, self._given.weights)
        if structure is self._given.structure and (self.evidence == MISSING).all():
            return self._given
        return WeightedGraph(
            self.variables, structure, passes.conditioned_weights(structure, weights, self.evidence)[0]
        )

    def positions(self, names: Names, *, least: int = 1) -> list[int]:
        listed = [names] if isinstance(names, str | Domain) or not isinstance(names, Iterable) else list(names)
        if len(listed) < least:
            raise WorkbenchError(f"Name at least one variable. They are {listing(self.variables)}.")
        if repeated := repeats(map(str, listed)):
            raise WorkbenchError(f"{listing(repeated)} is named more than once. Name each variable once.")
        return [self._given.vocabulary.position(name) for name in listed]

    @functools.cached_property
    def shares(self) -> list[Floats]:
        """For each variable, the probability of each of its values or pieces."""
        return value_shares(self._given, self.evidence)

    def is_settled_by(self, positions: Iterable[int]) -> bool:
        """Whether the values of these variables tell the whole path through the circuit."""
        others = set(np.flatnonzero(self.evidence == MISSING).tolist()) - set(positions)
        return all(_is_constant(self.variables[v]) for v in others) and bool(self.prior.properties.deterministic)

    def sample(self, count: int, seed: int | None) -> pd.DataFrame:
        count = check_samples("The number of samples", count, self._given)
        graph, random = self._given, np.random.default_rng(None if seed is None else check_whole("seed", seed))
        codes = passes.sample_codes(graph.structure, graph.weights, self.evidence, count, random)
        return decode(codes, graph.vocabulary.domains, random)

    def _amounts(self, name: object, what: str) -> tuple[Pieces | Floats, Floats]:
        variable = self.variables[position := self._given.vocabulary.position(name)]
        if not variable.pieces and any(isinstance(value, str) for value in variable.values):
            raise WorkbenchError(
                f"{variable.name!r} has no {what}, since its values are not all numbers: {listing(variable.values, 6)}."
                " Ask for its marginals instead."
            )
        shares = self.shares[position]
        return variable.pieces or np.array(variable.values, float), shares / shares.sum()

    def expectation(self, name: object) -> float:
        values, shares = self._amounts(name, "mean")
        means = (values.means() if isinstance(values, Pieces) else values)[shares > 0]
        if {-math.inf, math.inf} <= set(means.tolist()):
            raise WorkbenchError(f"{str(name)!r} has no mean, since it can be infinite in both directions.")
        return float(np.clip(shares[shares > 0] @ means, means.min(), means.max()))

    def quantile(self, name: object, level: float) -> Any:
        if isinstance(level, bool) or not isinstance(level, numbers.Real) or not 0 <= float(level) <= 1:
            raise WorkbenchError(
                f"A quantile's level is {shorten(repr(level))}; give a number from 0 to 1, such as 0.9."
            )
        values, shares = self._amounts(name, "quantiles")
        if isinstance(values, Pieces):
            found = _quantile_of(values, shares, float(level))
            return plain(found) if values.whole else found
        order = np.flatnonzero(shares)[np.argsort(values[shares > 0])]
        place = -1 if level == 1 else np.searchsorted(np.cumsum(shares[order]), level * (1 - _ROUNDING))
        return self._given.vocabulary.domains[str(name)][order[min(place, len(order) - 1)]]


def _is_constant(variable: Domain) -> bool:
    pieces = variable.pieces
    return len(variable.values) == 1 and (pieces is None or pieces.highs[0] - pieces.lows[0] == pieces.whole)


def value_shares(graph: WeightedGraph, evidence: Codes, soft: Soft = NO_SOFT) -> list[Floats]:
    structure, first = graph.structure, np.cumsum([0, *graph.vocabulary.sizes])
    leaves, reach = structure.variable >= 0, passes.node_shares(structure, graph.weights, evidence, soft)
    totals = np.bincount(first[structure.variable[leaves]] + structure.code[leaves], reach[leaves], first[-1])
    np.minimum(totals, 1.0, out=totals)
    return [totals[start:stop] for start, stop in itertools.pairwise(first.tolist())]


def _quantile_of(pieces: Pieces, shares: Floats, level: float) -> float:
    """The least number at or below which lies that much, by bisecting the floats in their order."""
    tops = pieces.highs[shares > 0] - pieces.whole
    if level in (0, 1):
        return float(tops.max() if level else pieces.lows[shares > 0].min())

    def reaches(number: float, slack: float = 0.0) -> bool:
        # The smaller side is summed, so that far quantiles keep their precision.
        if level <= 0.5:
            return bool(shares @ pieces.mass(Span(high=number, with_high=True)) >= level * (1 - slack))
        return bool(shares @ pieces.mass(Span(number, with_low=False)) <= (1 - level) * (1 + slack))

    def ranked(rank: int) -> float:
        return math.copysign(float(np.array(abs(rank)).view(float)), rank)

    ranks = range(-_INFINITY_RANK, 1) if reaches(0.0) else range(_INFINITY_RANK + 1)
    found = ranked(ranks[bisect.bisect_left(ranks, True, key=lambda rank: reaches(ranked(rank)))])
    # Rounding must not carry the answer over a step or a gap.
    before = found - 1 if pieces.whole else -math.inf
    for earlier in (float(tops[tops < found].max(initial=-math.inf)), before):
        if reaches(earlier, _ROUNDING):
            return earlier
    # Nor leave 1e-16 for 0.
    for tidy in (0.0, float(f"{found:.12g}")):
        between = Span(min(tidy, found), max(tidy, found), with_high=True)
        spanned = ((pieces.lows < between.low) & (between.high < pieces.highs))[shares > 0].any()
        if spanned and shares @ pieces.mass(between) < 1e-15 * min(level, 1 - level):
            return tidy
    return found
