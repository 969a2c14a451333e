"""Entropy and mutual information of a circuit's variables, in nats."""

from collections import Counter

import numpy as np
from scipy.special import entr

from workbench.engine.arrays import Floats, no_evidence
from workbench.engine.errors import WorkbenchError, check_whole, listing
from workbench.engine.graph.weighted import WeightedGraph, check_circuit
from workbench.engine.inference.joint import can_list, log_table
from workbench.engine.inference.posterior import Names, Posterior
from workbench.engine.inference.queries import Estimate, Event, check_samples
from workbench.engine.kernels import batches, passes
from workbench.engine.kernels.plan import plan_for
from workbench.engine.logic.soft_evidence import Likelihood
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import Rows


def entropy(
    circuit: WeightedGraph,
    variables: Names | None = None,
    *,
    on: Names = (),
    given: Event | None = None,
    likelihood: Likelihood | None = None,
    samples: int = 20_000,
    seed: int = 0,
) -> float:
    """The entropy of some variables, by default all: minus the mean of their `log_prob`.

    With `on`, it is what remains on average once those variables are known. It is exact if the states can be listed,
    or for all variables of a deterministic circuit. Otherwise it comes from `samples`, and has a `standard_error`.
    """
    check_circuit(circuit)
    posterior = Posterior(circuit, given, likelihood)
    asked = set(posterior.positions(circuit.variables if variables is None else variables))
    known = set(posterior.positions(on, least=0))
    found = _combined(posterior, [(1, asked | known), (-1, known)], samples, seed)
    return found if any(circuit.variables[v].pieces for v in asked) else _not_negative(found)


def mutual_information(
    circuit: WeightedGraph,
    first: Names,
    second: Names,
    *,
    on: Names = (),
    given: Event | None = None,
    likelihood: Likelihood | None = None,
    samples: int = 20_000,
    seed: int = 0,
) -> float:
    """How much one variable, or a list of them, tells about another. It is 0 if they are independent.

    With `on`, it is what they tell on average once those variables are known. It is exact if the states can be listed
    and no number among them has overlapping pieces. Otherwise it comes from `samples`, and has a `standard_error`.
    """
    check_circuit(circuit)
    posterior = Posterior(circuit, given, likelihood)
    one, other = set(posterior.positions(first)), set(posterior.positions(second))
    known = set(posterior.positions(on, least=0))
    if both := [v for v in (one & other) - known if (pieces := circuit.variables[v].pieces) and not pieces.whole]:
        raise WorkbenchError(
            f"{listing(circuit.vocabulary.names(both))} is on both sides, and a continuous number tells infinitely "
            "much about itself. Name it on one side, or ask for its entropy."
        )
    terms = [(1, one | known), (1, other | known), (-1, one | other | known), (-1, known)]
    return _not_negative(_combined(posterior, terms, samples, seed))


def _not_negative(found: float) -> float:
    return Estimate(max(0.0, found), found.standard_error) if isinstance(found, Estimate) else max(0.0, found)


def _combined(posterior: Posterior, terms: list[tuple[int, set[int]]], samples: int, seed: int) -> float:
    """Σ sign × the entropy of some variables."""
    graph, terms = posterior.graph, [(sign, members) for sign, members in terms if members]
    check_whole("samples", samples, least=2)
    check_whole("seed", seed)
    if (exact := _exactly(posterior, terms)) is not None:
        return exact
    rows = posterior.sample(check_samples("samples", samples, graph), seed)
    surprise = -np.sum([sign * _log_marginals(graph, rows, sorted(members)) for sign, members in terms], axis=0)
    return Estimate(surprise.mean(), surprise.std(ddof=1) / np.sqrt(len(rows)))


def _log_marginals(graph: WeightedGraph, table: Table, members: list[int]) -> Floats:
    """Each row's `log_prob` on some variables, at no cost for the others."""
    rows = Rows.read(table, {graph.variables[v].name: graph.variables[v].values for v in members})
    codes = graph.vocabulary.rows(members, rows.codes)
    plan = plan_for(graph.structure, np.isin(np.arange(len(graph.variables)), members))
    soft = {members[column]: logs for column, logs in rows.soft.items()}
    return batches.log_probs(plan, graph.weights, codes, soft) + rows.log_heights


def _exactly(posterior: Posterior, terms: list[tuple[int, set[int]]]) -> float | None:
    """Where numbers tell their pieces, their entropy is that of the choice of pieces plus that within them."""
    graph, total, times = posterior.graph, 0.0, Counter[int]()
    for sign, members in terms:
        times.update(dict.fromkeys(members, sign))
    for v, count in times.items():
        if count and (pieces := graph.variables[v].pieces):
            used = posterior.shares[v] > 0
            total += count * float(posterior.shares[v][used] @ pieces.entropies[used])
    if np.isnan(total):
        return None
    for sign, members in terms:
        axes = dict.fromkeys(sorted(members))
        disjoint = all(pieces.disjoint for v in members if (pieces := graph.variables[v].pieces))
        if posterior.is_settled_by(members):
            reach = passes.node_shares(graph.structure, graph.weights, no_evidence(graph.variables))
            total += sign * float(reach[graph.structure.owner] @ entr(graph.weights))
        elif disjoint and can_list(graph, axes):
            total += sign * float(entr(np.exp(log_table(graph, axes))).sum())
        else:
            return None
    return total
