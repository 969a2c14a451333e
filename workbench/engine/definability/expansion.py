"""Events written out exactly: in the circuit's weights, or in the cells of the joint table."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from workbench.engine.arrays import MISSING, Codes
from workbench.engine.definability.coefficients import Coefficients
from workbench.engine.definability.polynomial import MAX_TERMS, ONE, ZERO, Polynomial, too_many_terms
from workbench.engine.errors import LimitError
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.events import CERTAIN, NEVER, Batch, EventSet
from workbench.engine.kernels.plan import Plan, plan_for
from workbench.engine.kernels.structure import Structure
from workbench.engine.transforms.restriction import restriction_of

_MAX_EXACT_PRODUCTS = 2_000_000
Expander = Callable[[WeightedGraph, Batch, Codes, Coefficients], Polynomial]


def run_plan(plan: Plan, leaves: Sequence[Any], weights: Sequence[Any], total: Callable[[list[Any]], Any]) -> Any:
    """A plan's result in any exact arithmetic. `weights` ends with that arithmetic's 1."""
    start, left, right, parameter = (array.tolist() for array in (plan.start, plan.left, plan.right, plan.parameter))
    values = [weights[-1], *leaves]
    for cell in range(len(values), len(start) - 1):
        terms = range(start[cell], start[cell + 1])
        alive = [term for term in terms if values[left[term]] and values[right[term]]]
        values.append(total([weights[parameter[t]] * values[left[t]] * values[right[t]] for t in alive]))
    return values[-1]


def polynomial_of(plan: Plan, leaves: Sequence[Polynomial], parameters: int) -> Polynomial:
    """A plan's result with the weights as unknowns. Its paths are counted first, so a refusal is quick."""
    if (
        len(plan.left) > _MAX_EXACT_PRODUCTS
        or run_plan(plan, list(map(len, leaves)), [1] * (parameters + 1), sum) > MAX_TERMS
    ):
        raise too_many_terms()
    return run_plan(plan, leaves, [*(Polynomial.total([k]) for k in range(parameters)), ONE], Polynomial.sum)


class Expansion:
    """Each event of a set as a polynomial, worked out when first asked for. `expand` does so from its evidence."""

    def __init__(self, events: EventSet, expand: Expander, random: np.random.Generator | None = None) -> None:
        self._graph, self._expand = events.graph, expand
        self.coefficients = Coefficients(random)
        self._known = {NEVER: ZERO, CERTAIN: ONE}
        self._rows = {
            event: (batch, row) for batch in events.batches for row, event in enumerate(batch.events.tolist())
        }

    def __call__(self, event: int) -> Polynomial:
        if event not in self._known:
            batch, row = self._rows.get(event, (None, 0))
            if batch is None:
                return ZERO
            self._known[event] = self._expand(self._graph, batch, batch.codes[row], self.coefficients)
        return self._known[event]


def in_weights(
    graph: WeightedGraph, batch: Batch, evidence: Codes, coefficients: Coefficients, *, whole: bool = False
) -> Polynomial:
    """Unknown k is weight k. Unless `whole`, sums that no event looks into are 1."""
    if whole:
        restriction = batch.formula and restriction_of(graph, batch.formula, batch.condition.seen)
        batch = replace(batch, plan=restriction.plan(graph.structure) if restriction else plan_for(graph.structure))
    leaves = [ONE if leaf == 1 else Polynomial.constant(leaf) for leaf in coefficients.leaves(batch, evidence)]
    return polynomial_of(batch.plan, leaves, graph.num_parameters)


def in_cells(
    variables: list[int], states: Codes, graph: WeightedGraph, batch: Batch, evidence: Codes, coefficients: Coefficients
) -> Polynomial:
    """Unknown k is the probability of `states[k]`, which are states of variables that decide every event."""
    seen = evidence[variables]
    inside = np.flatnonzero(((seen == MISSING) | (seen == states)).all(axis=1))
    columns = dict(zip(variables, states[inside].T, strict=True))
    shares = batch.condition.shares(graph.vocabulary, columns, coefficients.of(batch))
    return Polynomial({(cell,): share for cell, share in zip(inside.tolist(), shares.tolist(), strict=True)})


def at_weights(events: EventSet, weights: list[Fraction], random: np.random.Generator) -> Expansion:
    """Constants: each event's exact probability at the given rational weights, with any irrational masses drawn."""
    if events.cost > _MAX_EXACT_PRODUCTS:
        raise LimitError("The circuit is too large for exact arithmetic.")
    with_one = [*weights, Fraction(1)]

    def constant(_graph: WeightedGraph, batch: Batch, evidence: Codes, coefficients: Coefficients) -> Polynomial:
        return Polynomial.constant(run_plan(batch.plan, coefficients.leaves(batch, evidence), with_one, sum))

    return Expansion(events, constant, random)


def groups_of(structure: Structure) -> list[range]:
    """The parameters that add up to 1 together."""
    firsts = np.flatnonzero(np.diff(structure.group, prepend=-1)).tolist()
    return list(itertools.starmap(range, itertools.pairwise([*firsts, structure.num_parameters])))


def random_rational_weights(structure: Structure, random: np.random.Generator) -> list[Fraction]:
    """Positive, adding up to exactly 1 at each sum, over a power of two so that the arithmetic stays quick."""
    scale = 2**48
    shares = [math.ceil(share * scale) for share in structure.normalised(1 + random.random(structure.num_parameters))]
    for own in groups_of(structure):
        shares[own[0]] = scale - sum(shares[own.start + 1 : own.stop])
    return [Fraction(share, scale) for share in shares]
