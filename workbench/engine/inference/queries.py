"""Single questions to a circuit: a probability, and the evidence that every other question takes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats
from workbench.engine.errors import LimitError, check_whole
from workbench.engine.graph.factorisation import warn_if_unfactorised
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.adjustment import written_term
from workbench.engine.inference.events import EventSet
from workbench.engine.inference.terms import Grid, Term
from workbench.engine.kernels import batches, passes
from workbench.engine.kernels.plan import plan_for_scoring
from workbench.engine.language.parser import parse_formula, parse_query
from workbench.engine.language.syntax import Formula, Probability
from workbench.engine.logic.causes import Causes, ParentNames, declarations
from workbench.engine.logic.conditions import Condition, assignments, impossible
from workbench.engine.logic.soft_evidence import Likelihood, soft_evidence
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import Rows
from workbench.engine.tables.values import Value
from workbench.engine.transforms.intervention import after_actions
from workbench.engine.transforms.restriction import absorb

# A mapping from names to values, or the text of a formula.
Event = Mapping[Any, Any] | str

# 1 GB, at eight bytes a cell.
_MAX_SAMPLED_CELLS = 125_000_000


class State(dict[str, Value]):
    """A value for each variable asked about. `exact` is False if a more probable state may exist."""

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
    plan = plan_for_scoring(graph.structure, graph.weights, len(rows))
    return batches.log_probs(plan, graph.weights, rows.codes, rows.soft) + rows.log_heights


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


def single_value(events: EventSet, term: Term, whole: Probability) -> float:
    logs = events.log_probs(events.graph.weights)
    term.check(logs)
    values, defined = term.values(logs)
    if not defined[0]:
        raise impossible(whole.givens, soft=True)
    return float(values[0] if term.quantity else min(1.0, values[0]))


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
    value = single_value(events, term, whole)
    if whole.interventions:
        warn_if_unfactorised(graph)
    return value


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


def check_samples(option: str, count: object, graph: WeightedGraph, *, least: int = 0) -> int:
    checked, width = check_whole(option, count, least=least), len(graph.variables)
    if checked * width > _MAX_SAMPLED_CELLS:
        raise LimitError(
            f"That many samples would pass the limit of {_MAX_SAMPLED_CELLS:,} cells, which for this circuit is "
            f"{_MAX_SAMPLED_CELLS // width:,} rows. Ask for fewer."
        )
    return checked
