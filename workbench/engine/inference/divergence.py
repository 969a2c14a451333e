"""The Kullback-Leibler divergence between two circuits."""

import math
from collections.abc import Generator

import numpy as np

from workbench.engine.arrays import Codes, Floats, all_states, log, no_evidence
from workbench.engine.errors import WorkbenchError, check_whole, listing
from workbench.engine.graph.decisions import Decisions
from workbench.engine.graph.weighted import WeightedGraph, check_circuit
from workbench.engine.inference.posterior import Posterior
from workbench.engine.inference.queries import Estimate, check_samples, log_probs
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.traversal import recurse

_MOST_STATES, _MOST_STEPS, _MOST_PAIRS = 2**20, 2 * 10**9, 500_000
# For two nodes: the first one's mass within the second's support, and its sum there of the second's logarithm.
_Overlap = tuple[float, float]


class _TooManyPairsError(Exception):
    pass


def kl_divergence(p: WeightedGraph, q: WeightedGraph, *, samples: int = 20_000, seed: int = 0) -> float:
    """KL(p ‖ q) in nats.

    It is exact if the states can be listed, or if both are deterministic and share a graph or a vtree. Numbers must
    also have the same pieces in both, which may overlap only in a shared graph. Otherwise it comes from `samples`,
    and has a `standard_error`.
    """
    for graph in (p, q):
        check_circuit(graph)
    ours, theirs = (
        {(v.name, v.pieces.whole if v.pieces else frozenset(v.values)) for v in g.variables} for g in (p, q)
    )
    if differing := ours ^ theirs:
        names = listing(sorted({name for name, _ in differing}))
        raise WorkbenchError(f"A divergence needs the same variables and values, but the circuits differ in {names}.")
    # Where a number tells its piece in both, the densities within the pieces cancel.
    by_piece = all(
        v.pieces.disjoint and {*v.pieces} == {*q.vocabulary.domains[v.name]} for v in p.variables if v.pieces
    )
    if by_piece and math.prod(p.vocabulary.sizes) <= min(_MOST_STATES, _MOST_STEPS // (p.num_edges + q.num_edges + 1)):
        own, ratios = _log_ratios(p, q, all_states(p.vocabulary.sizes))
        return math.inf if np.isinf(ratios).any() else max(0.0, float(np.exp(own) @ ratios))
    if p.properties.deterministic and q.properties.deterministic:
        exact = _from_structure(p, q, by_piece)
        if exact is not None:
            return max(0.0, exact)
    count, seed = check_samples("samples", samples, p, least=2), check_whole("seed", seed)
    if _has_own_point(p, q):
        return math.inf
    rows = Posterior(p).sample(count, seed)
    ratios = log_probs(p, rows) - log_probs(q, rows)
    return math.inf if np.isinf(ratios).any() else Estimate(ratios.mean(), ratios.std(ddof=1) / math.sqrt(count))


def _log_ratios(p: WeightedGraph, q: WeightedGraph, codes: Codes) -> tuple[Floats, Floats]:
    """log p and log p/q, in the states that p allows."""
    own = batches.log_probs(plan_for(p.structure), p.weights, codes)
    own, codes = own[np.isfinite(own)], codes[np.isfinite(own)]
    recoded = np.empty_like(codes)
    for column, variable in zip(codes.T, p.variables, strict=True):
        position = q.vocabulary.position(variable)
        places = {value: code for code, value in enumerate(q.variables[position].values)}
        recoded[:, position] = np.array([places[value] for value in variable.values])[column]
    return own, own - batches.log_probs(plan_for(q.structure), q.weights, recoded)


def _has_own_point(p: WeightedGraph, q: WeightedGraph) -> bool:
    """Whether p gives a probability to some number that has only a density in q."""
    return any(
        piece.kind == "point" and share > 0 and piece not in q.vocabulary.domains[variable.name]
        for variable, shares in zip(p.variables, Posterior(p).shares, strict=True)
        if variable.pieces
        for piece, share in zip(variable.pieces, shares, strict=True)
    )


def _from_structure(p: WeightedGraph, q: WeightedGraph, by_piece: bool) -> float | None:
    flows = batches.flows(plan_for(p.structure), p.weights, no_evidence(p.variables)[None], np.ones(1))[1]
    used = flows > 0
    if p.variables == q.variables and all(map(np.array_equal, p.structure.arrays, q.structure.arrays)):
        return float(flows[used] @ (log(p.weights[used]) - log(q.weights[used])))
    if not by_piece or p.vtree != q.vtree or not (p.properties.follows_vtree and q.properties.follows_vtree):
        return None
    try:
        return float(flows[used] @ log(p.weights[used])) - _mean_log(p, q)
    except _TooManyPairsError:
        return None


def _mean_log(p: WeightedGraph, q: WeightedGraph) -> float:
    """The mean under p of log q, by pairing their decisions at each node of the vtree."""
    ours, theirs, vtree, pairs = Decisions(p).nodes, Decisions(q).nodes, p.vtree, 0
    assert vtree is not None

    def overlap(call: tuple[int, int]) -> Generator[tuple[int, int], _Overlap, _Overlap]:
        nonlocal pairs
        one, other = ours[call[0]], theirs[call[1]]
        if (pairs := pairs + len(one.pairs) * len(other.pairs)) > _MOST_PAIRS:
            raise _TooManyPairsError
        mass = mean = 0.0
        for (prime, sub), weight in zip(one.pairs, one.weights, strict=True):
            for (other_prime, other_sub), other_weight in zip(other.pairs, other.weights, strict=True):
                if not (weight and other_weight):
                    continue
                if prime < 0:
                    name = vtree.variables[one.level // 2]
                    same = p.vocabulary.domains[name][sub] == q.vocabulary.domains[name][other_sub]
                    left = right = float(same), 0.0
                else:
                    left = yield prime, other_prime
                    right = (yield sub, other_sub) if left[0] else left
                mass += weight * left[0] * right[0]
                mean += weight * (left[0] * right[0] * math.log(other_weight) + left[1] * right[0] + left[0] * right[1])
        return mass, mean

    mass, mean = recurse(overlap, (len(ours) - 1, len(theirs) - 1))
    return mean if mass > 1 - 1e-12 else -math.inf
