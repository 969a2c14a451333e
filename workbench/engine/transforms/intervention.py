"""The distribution after an intervention, as a circuit of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from workbench.engine.arrays import Codes, Floats
from workbench.engine.errors import LimitError, Note, WorkbenchError, warn
from workbench.engine.graph import support
from workbench.engine.graph.factorisation import conditional_table, warn_if_unfactorised
from workbench.engine.graph.network import Network
from workbench.engine.graph.weighted import WeightedGraph, check_circuit
from workbench.engine.language.syntax import Is
from workbench.engine.logic.causes import Causes, ParentNames, declarations, setting
from workbench.engine.logic.conditions import Condition, assignments, describe_state
from workbench.engine.transforms.elimination import compile_network
from workbench.engine.transforms.restriction import absorb
from workbench.engine.transforms.shannon import shannon_expansion

# The circuit is copied for each state of the parents. Past the first number, only while it is small.
_USUAL_STATES, _MOST_STATES, _MOST_VISITS = 4096, 100_000, 1e8
_CONTRADICTED = (
    "The circuit has dependences among the variables that are set which their parents do not allow, so the result "
    "was rescaled to add up to 1. Check the parents."
)


def intervened(graph: WeightedGraph, do: Mapping[str, Any], parents: ParentNames | None) -> WeightedGraph:
    check_circuit(graph)
    causes, actions = Causes(graph, declarations(parents)), assignments(do)
    if not actions:
        return graph
    after = after_actions(causes, actions)
    warn_if_unfactorised(graph)
    return after


def after_actions(causes: Causes, actions: Sequence[Is]) -> WeightedGraph:
    """As for a single probability: adjusted for the parents if that is defined, else the truncated product."""
    graph = causes.graph
    for action in actions:
        causes.of(action)
    condition = setting(actions, graph.vocabulary)
    for name in graph.vocabulary.names(condition.seen.keys() - condition.fixed.keys()):
        raise WorkbenchError(
            f"The pieces of {name!r} overlap, so no circuit can stand for setting it. Use prob with do= instead."
        )
    causes.refuse_overlapping(parent for variable in condition.fixed for parent in causes.parents[variable])
    after = _with_codes_set(causes, dict(condition.fixed))
    return (condition.seen and absorb(after, Condition(seen=condition.seen))) or after


def _with_codes_set(causes: Causes, codes: dict[int, int]) -> WeightedGraph:
    graph = causes.graph
    if causes.factorise:
        # The two agree here, and this one is a network again.
        return _truncated(causes, codes, {variable: causes.table(variable) for variable in causes.parents})
    if adjusted := _adjusted(causes, codes):
        return adjusted
    if not causes.complete:
        raise WorkbenchError(
            f"do({describe_state(graph.vocabulary, codes, codes.values())}) cannot be computed from the distribution: "
            "some state of the parents never gives that value. Intervene on another value, or declare the parents "
            "of every variable."
        )
    tables = {}
    for variable, parents in causes.parents.items():
        measured = conditional_table(graph, graph.variables[variable].name, graph.vocabulary.names(parents))
        tables[variable] = np.where(np.isnan(measured), causes.table(variable), measured)
    return _truncated(causes, codes, tables)


def _truncated(causes: Causes, codes: dict[int, int], tables: dict[int, Floats]) -> WeightedGraph:
    """The network with the arrows into the variables that are set cut away."""
    vocabulary = causes.graph.vocabulary
    causes.refuse_overlapping(parent for parents in causes.parents.values() for parent in parents)
    tables = tables | {variable: np.eye(vocabulary.sizes[variable])[code] for variable, code in codes.items()}
    families = {**causes.parents, **dict.fromkeys(codes, ())}
    parents = {vocabulary.variables[v].name: tuple(vocabulary.names(family)) for v, family in families.items()}
    named = {vocabulary.variables[variable].name: table for variable, table in tables.items()}
    # Any row will do for an unknown one, as the result is refused if it reaches one.
    filled = {name: np.nan_to_num(table, nan=1 / table.shape[-1]) for name, table in named.items()}
    after = compile_network(vocabulary.variables, Network(parents, filled))
    for variable, table in tables.items():
        unknown = np.argwhere(np.isnan(table[..., 0])).astype(np.int16)
        if len(unknown) and (reached := support.allows(after, families[variable], unknown)).any():
            raise causes.never_seen(variable, unknown[reached.argmax()])
    return after.with_network(Network.knowing(parents, named))


def _adjusted(causes: Causes, codes: dict[int, int]) -> WeightedGraph | None:
    """P(x, a) / P(a | parents). None if some state of the parents never gives its value."""
    graph = causes.graph
    free = sorted({parent for variable in codes for parent in causes.parents[variable]} - set(codes))
    count = support.state_count(graph, free)
    limit = int(np.clip(_MOST_VISITS / max(1, graph.num_edges), _USUAL_STATES, _MOST_STATES))
    if count > limit:
        raise LimitError(f"The parents have more than the limit of {limit:,} states. Use prob with do= instead.")
    rows = graph.vocabulary.rows(free, graph.vocabulary.states(free))
    rows[:, list(codes)] = list(codes.values())
    top = [*codes, *free]
    logs = _log_probs(graph, rows, top)
    possible = np.isfinite(logs)
    for variable in codes:
        parents = list(causes.parents[variable])
        given, family = _log_probs(graph, rows, parents), _log_probs(graph, rows, [variable, *parents])
        if (np.isfinite(given) & ~np.isfinite(family)).any():
            return None
        logs[possible] += given[possible] - family[possible]
    if not possible.any():
        return None
    masses = np.exp(logs[possible])
    if abs(masses.sum() - 1) > 1e-9:
        warn(Note(_CONTRADICTED, "arrows"))
    rewritten = shannon_expansion(graph, top, rows[possible][:, top], {})[0].with_network(None)
    return rewritten.with_weights(np.concatenate([rewritten.weights[: -len(masses)], masses / masses.sum()]))


def _log_probs(graph: WeightedGraph, rows: Codes, variables: list[int]) -> Floats:
    return support.log_probs_of(graph, variables, rows[:, variables])
