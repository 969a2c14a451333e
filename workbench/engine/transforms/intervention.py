"""The distribution after an intervention, as a circuit of its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats, all_states
from workbench.engine.errors import LimitError, WorkbenchError
from workbench.engine.graph import support
from workbench.engine.graph.weighted import Network, WeightedGraph, check_circuit
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.logic.causes import Causes, ParentNames, declarations
from workbench.engine.logic.conditions import assignments, describe_state
from workbench.engine.transforms.elimination import compile_network
from workbench.engine.transforms.shannon import shannon_expansion

_MOST_STATES = 4096


def intervened(graph: WeightedGraph, do: Mapping[str, Any], parents: ParentNames | None) -> WeightedGraph:
    check_circuit(graph)
    causes, vocabulary, network = Causes(graph, declarations(parents)), graph.vocabulary, graph.network
    families = {vocabulary.position(action.name.text): causes.of(action) for action in assignments(do)}
    codes = {variable: graph.variables[variable].code(do[graph.variables[variable].name]) for variable in families}
    if not codes:
        return graph
    if network and network.tables and all(causes.table(variable) is not None for variable in causes.parents):
        certain = {graph.variables[v].name: np.eye(vocabulary.sizes[v])[code] for v, code in codes.items()}
        cut = Network({**network.parents, **dict.fromkeys(certain, ())}, {**network.tables, **certain})
        return compile_network(graph.variables, cut)
    free = sorted(set().union(*families.values()) - set(codes))
    if support.state_count(graph, free) > _MOST_STATES:
        raise LimitError(f"The parents have more than the limit of {_MOST_STATES:,} states. Use prob with do= instead.")
    rows = np.full((support.state_count(graph, free), len(graph.variables)), MISSING, np.int16)
    rows[:, free], rows[:, list(codes)] = all_states([vocabulary.sizes[v] for v in free]), list(codes.values())
    top = [*codes, *free]
    rows = rows[np.isfinite(_log_probs(graph, rows, top))]
    logs = _log_probs(graph, rows, top)
    for variable, family in families.items():
        logs += _log_probs(graph, rows, list(family)) - _log_probs(graph, rows, [variable, *family])
    if abs(np.exp(logs).sum() - 1) > 1e-9:
        raise WorkbenchError(
            f"do({describe_state(vocabulary, codes, codes.values())}) cannot be computed from the distribution: some "
            "state of the parents never gives that value. Intervene on another value, or load the network's tables."
        )
    rewritten = shannon_expansion(graph, top, rows[:, top], {})[0].with_network(None)
    return rewritten.with_weights(np.concatenate([rewritten.weights[: -len(rows)], np.exp(logs)]))


def _log_probs(graph: WeightedGraph, rows: Codes, variables: list[int]) -> Floats:
    kept = np.full_like(rows, MISSING)
    kept[:, variables] = rows[:, variables]
    return batches.summed_log_probs(plan_for(graph.structure), graph.weights, kept)
