"""Single questions to a circuit: a probability, the most probable state, samples."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Codes, Floats, all_states
from workbench.engine.errors import LimitError, check_whole, warn
from workbench.engine.graph.factorisation import warn_if_unfactorised
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.adjustment import written_term
from workbench.engine.inference.events import EventSet
from workbench.engine.inference.terms import Grid, Term
from workbench.engine.kernels import batches, passes
from workbench.engine.kernels.plan import plan_for
from workbench.engine.language.parser import parse_formula, parse_query
from workbench.engine.language.syntax import Formula, Probability
from workbench.engine.logic.causes import Causes, ParentNames, declarations
from workbench.engine.logic.conditions import Condition, assignments, impossible
from workbench.engine.logic.soft_evidence import Likelihood, soft_evidence
from workbench.engine.tables.encoding import Table, decode
from workbench.engine.tables.rows import Rows
from workbench.engine.tables.values import Value
from workbench.engine.transforms.intervention import after_actions
from workbench.engine.transforms.restriction import absorb

# A mapping from names to values, or the text of a formula.
Event = Mapping[Any, Any] | str

_MAX_ENUMERATED_STATES = 2**20
_MAX_ENUMERATION_COST = 2 * 10**9
_SEARCH_STARTS = 256
# 1 GB, at eight bytes a cell.
_MAX_SAMPLED_CELLS = 125_000_000


class State(dict[str, Value]):
    """A value for every variable. `exact` is False if a more probable state may exist."""

    exact: bool = True


class Estimate(float):
    """A number from a sample, not an exact one."""

    standard_error: float

    def __new__(cls, value: float, standard_error: float = 0.0) -> "Estimate":
        estimate = super().__new__(cls, value)
        estimate.standard_error = standard_error
        return estimate

    def __repr__(self) -> str:
        return f"{float(self):.4g} ± {self.standard_error:.2g} (estimate)"


def log_probs(graph: WeightedGraph, table: Table, unknown: str | None = None) -> Floats:
    graph.require_distribution()
    rows = Rows.read(table, graph.vocabulary.domains, unknown)
    return batches.log_probs(plan_for(graph.structure), graph.weights, rows.codes, rows.soft) + rows.log_heights


def _formulas(event: Event | None) -> tuple[Formula, ...]:
    if event is None:
        return ()
    return (parse_formula(event),) if isinstance(event, str) else assignments(event)


def question(
    graph: WeightedGraph, event: Event, given: Event | None, do: Mapping[str, Any] | None, parents: ParentNames | None
) -> tuple[Probability, Causes]:
    """One probability, from any mix of text and mappings."""
    asked, declared = parse_query(event) if isinstance(event, str) else (Probability(assignments(event)), ())
    if isinstance(given, str):
        further, more = parse_query(given, givens_only=True)
    else:
        further, more = Probability((), _formulas(given)), ()
    whole = replace(
        asked,
        givens=asked.givens + further.givens,
        interventions=asked.interventions + further.interventions + (() if do is None else assignments(do)),
    )
    return whole, Causes(graph, declared + more + declarations(parents))


def single_term(events: EventSet, whole: Probability, causes: Causes, likelihood: Likelihood | None = None) -> Term:
    vocabulary = events.graph.vocabulary
    soft = soft_evidence(likelihood, vocabulary)
    return written_term(events, Grid.over((), vocabulary), whole, causes, may_range=False, soft=soft)


def probability(
    graph: WeightedGraph,
    event: Event,
    given: Event | None,
    do: Mapping[str, Any] | None,
    parents: ParentNames | None,
    likelihood: Likelihood | None = None,
) -> float:
    graph.require_distribution()
    whole, causes = question(graph, event, given, do, parents)
    try:
        term = single_term(events := EventSet(graph), whole, causes, likelihood)
    except LimitError:
        if not (whole.interventions and causes.complete):
            raise
        # Too many states to sum over one by one, which the circuit after the intervention need not do.
        events = EventSet(after_actions(causes, whole.interventions))
        term = single_term(events, replace(whole, interventions=()), causes, likelihood)
    logs = events.log_probs(events.graph.weights)
    term.check(logs)
    values, defined = term.values(logs)
    if not defined[0]:
        raise impossible(whole.givens, soft=True)
    if whole.interventions:
        warn_if_unfactorised(graph)
    return min(1.0, float(values[0]))


def conditioned(
    graph: WeightedGraph, given: Event | None, likelihood: Likelihood | None = None
) -> tuple[WeightedGraph, Codes]:
    """The circuit given all but the fixed values, and those as a row of evidence that is possible.

    Its pieces are cut at any thresholds, and a variable whose number was given has just that point.
    """
    graph.require_distribution()
    formulas, vocabulary = _formulas(given), graph.vocabulary
    condition = Condition.of(formulas, vocabulary, given=True) & soft_evidence(likelihood, vocabulary)
    found = None if condition.contradictory else absorb(graph, condition) if condition.key else graph
    if found is not None:
        evidence = condition.evidence(vocabulary)
        evidence[[at for at in condition.fixed if found.variables[at] is not graph.variables[at]]] = MISSING
        evidence[list(condition.seen)] = 0
        if passes.node_log_values(found.structure, found.weights, evidence)[-1] > -np.inf:
            return found, evidence
    raise impossible(formulas, soft=bool(condition.factors))


def marginals(graph: WeightedGraph, given: Event | None) -> dict[str, dict[Value, float]]:
    graph, evidence = conditioned(graph, given)
    structure = graph.structure
    leaves, reach = np.flatnonzero(structure.variable >= 0), passes.node_shares(structure, graph.weights, evidence)
    found = {variable.name: dict.fromkeys(variable.values, 0.0) for variable in graph.variables}
    for leaf in leaves.tolist():
        variable = graph.variables[structure.variable[leaf]]
        shares, value = found[variable.name], variable.values[structure.code[leaf]]
        shares[value] = min(1.0, shares[value] + float(reach[leaf]))
    return found


def check_samples(option: str, count: object, graph: WeightedGraph, *, least: int = 0) -> int:
    checked, width = check_whole(option, count, least=least), len(graph.variables)
    if checked * width > _MAX_SAMPLED_CELLS:
        raise LimitError(
            f"That many samples would pass the limit of {_MAX_SAMPLED_CELLS:,} cells, which for this circuit is "
            f"{_MAX_SAMPLED_CELLS // width:,} rows. Ask for fewer."
        )
    return checked


def sample(graph: WeightedGraph, count: int, given: Event | None, seed: int | None) -> pd.DataFrame:
    count = check_samples("The number of samples", count, graph)
    random = np.random.default_rng(None if seed is None else check_whole("seed", seed))
    graph, evidence = conditioned(graph, given)
    codes = passes.sample_codes(graph.structure, graph.weights, evidence, count, random)
    return decode(codes, graph.vocabulary.domains)


def most_probable(graph: WeightedGraph, given: Event | None) -> State:
    deterministic = graph.properties.deterministic
    graph, evidence = conditioned(graph, given)
    free = np.flatnonzero(evidence == MISSING)
    sizes = [graph.vocabulary.sizes[variable] for variable in free]
    budget = min(_MAX_ENUMERATED_STATES, _MAX_ENUMERATION_COST // (graph.num_edges + len(evidence)))
    exact = bool(deterministic) or math.prod(sizes) <= budget
    if deterministic:
        codes = passes.best_path(graph.structure, graph.weights, evidence)[0]
    elif exact:
        rows = np.tile(evidence, (math.prod(sizes), 1))
        rows[:, free] = all_states(sizes)
        codes = _best_of(graph, rows)
    else:
        codes = _climb(graph, evidence)
        warn(
            "This most probable state is approximate: the circuit is not known to be deterministic and has too "
            "many states to try. No change to one variable improves it."
        )
    state = State((v.name, v.values[code]) for v, code in zip(graph.variables, codes, strict=True))
    state.exact = exact
    return state


def _best_of(graph: WeightedGraph, rows: Codes) -> Codes:
    return rows[np.argmax(batches.log_probs(plan_for(graph.structure), graph.weights, rows))]


def _climb(graph: WeightedGraph, evidence: Codes) -> Codes:
    """Start from the best path or a better sample, then change one variable at a time while that helps."""
    structure, weights = graph.structure, graph.weights
    samples = passes.sample_codes(structure, weights, evidence, _SEARCH_STARTS, np.random.default_rng(0))
    state = _best_of(graph, np.vstack([passes.best_path(structure, weights, evidence)[0], samples]))
    free = np.flatnonzero(evidence == MISSING)
    variables, codes = np.array([(v, code) for v in free for code in range(graph.vocabulary.sizes[v])]).T
    while True:
        rows = np.tile(state, (len(variables) + 1, 1))
        rows[np.arange(1, len(rows)), variables] = codes
        better = _best_of(graph, rows)
        if (better == state).all():
            return state
        state = better
