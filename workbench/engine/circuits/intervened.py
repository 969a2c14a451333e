"""The distribution after an intervention, as a circuit of its own."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats, all_states
from workbench.engine.circuits import batches, support
from workbench.engine.circuits.circuit import Circuit, check_circuit
from workbench.engine.circuits.factoring import factor_out
from workbench.engine.circuits.interventions import Causes, describe_state
from workbench.engine.circuits.network import Network
from workbench.engine.circuits.networks import compile_network
from workbench.engine.circuits.plan import plan_for
from workbench.engine.circuits.queries import assignments, declarations
from workbench.engine.errors import LimitError, WorkbenchError

_MOST_STATES = 4096


def intervene(
    circuit: Circuit, do: Mapping[str, Any], *, parents: Mapping[str, Iterable[str]] | None = None
) -> Circuit:
    """The circuit in which some variables are set from outside. It can be sampled and queried like any other."""
    check_circuit(circuit)
    causes, vocabulary, network = Causes(circuit, declarations(parents)), circuit.vocabulary, circuit.network
    families = {vocabulary.position(action.name.text): causes.of(action) for action in assignments(do)}
    codes = {variable: circuit.variables[variable].code(do[circuit.variables[variable].name]) for variable in families}
    if not codes:
        return circuit
    if network and network.tables and all(causes.table(variable) is not None for variable in causes.parents):
        certain = {circuit.variables[v].name: np.eye(vocabulary.sizes[v])[code] for v, code in codes.items()}
        cut = Network({**network.parents, **dict.fromkeys(certain, ())}, {**network.tables, **certain})
        return compile_network(circuit.variables, cut)
    free = sorted(set().union(*families.values()) - set(codes))
    if support.state_count(circuit, free) > _MOST_STATES:
        raise LimitError(f"The parents have more than the limit of {_MOST_STATES:,} states. Use prob with do= instead.")
    rows = np.full((support.state_count(circuit, free), len(circuit.variables)), MISSING, np.int16)
    rows[:, free], rows[:, list(codes)] = all_states([vocabulary.sizes[v] for v in free]), list(codes.values())
    top = [*codes, *free]
    rows = rows[np.isfinite(_log_probs(circuit, rows, top))]
    logs = _log_probs(circuit, rows, top)
    for variable, family in families.items():
        logs += _log_probs(circuit, rows, list(family)) - _log_probs(circuit, rows, [variable, *family])
    if abs(np.exp(logs).sum() - 1) > 1e-9:
        raise WorkbenchError(
            f"do({describe_state(circuit, codes, codes.values())}) cannot be computed from the distribution: some "
            "state of the parents never gives that value. Intervene on another value, or load the network's tables."
        )
    rewritten = factor_out(circuit, top, rows[:, top], {})[0].with_network(None)
    return rewritten.with_weights(np.concatenate([rewritten.weights[: -len(rows)], np.exp(logs)]))


def _log_probs(circuit: Circuit, rows: Codes, variables: list[int]) -> Floats:
    kept = np.full_like(rows, MISSING)
    kept[:, variables] = rows[:, variables]
    return batches.summed_log_probs(plan_for(circuit.structure), circuit.weights, kept)
