"""Single questions to a circuit: a probability, the most probable state, samples."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Codes, all_states
from workbench.engine.circuits import batches, passes
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.conditions import Condition, impossible
from workbench.engine.circuits.events import EventSet
from workbench.engine.circuits.interventions import Causes, written_term
from workbench.engine.circuits.plan import plan_for
from workbench.engine.circuits.restriction import restrict
from workbench.engine.circuits.terms import Grid, Term
from workbench.engine.errors import WorkbenchError, check_whole, shorten, warn
from workbench.engine.language.parser import parse_formula, parse_query
from workbench.engine.language.syntax import Formula, Is, Parents, Probability, Word
from workbench.engine.tables.encoding import decode
from workbench.engine.tables.values import Value, plain

# A mapping from names to values, or the text of a formula.
Event = Mapping[Any, Any] | str

_MAX_ENUMERATED_STATES = 2**20
_MAX_ENUMERATION_COST = 2 * 10**9
_SEARCH_STARTS = 256


class State(dict[str, Value]):
    """A value for every variable. `exact` is False if a more probable state may exist."""

    exact: bool = True


def assignments(event: Mapping[Any, Any]) -> tuple[Is, ...]:
    if not hasattr(event, "items"):
        raise WorkbenchError(
            f"Give an event as a mapping such as {{'A': 1}} or as text such as 'A=1', not {shorten(repr(event))}."
        )
    known = ((name, value) for name, value in event.items() if pd.isna(value) is not True)
    return tuple(Is(Word(str(name)), Word(str(plain(value)))) for name, value in known)


def _formulas(event: Event | None) -> tuple[Formula, ...]:
    if event is None:
        return ()
    return (parse_formula(event),) if isinstance(event, str) else assignments(event)


def single_term(
    circuit: Circuit,
    events: EventSet,
    event: Event,
    given: Event | None,
    do: Mapping[str, Any] | None = None,
    parents: Mapping[str, Iterable[str]] | None = None,
) -> Term:
    """One probability, from any mix of text and mappings."""
    asked, declared = parse_query(event) if isinstance(event, str) else (Probability(assignments(event)), ())
    if isinstance(given, str):
        further, more = parse_query(given, givens_only=True)
    else:
        further, more = Probability((), _formulas(given)), ()
    whole = Probability(
        asked.targets,
        asked.givens + further.givens,
        asked.interventions + further.interventions + (() if do is None else assignments(do)),
    )
    causes = Causes(circuit, declared + more + declarations(parents))
    return written_term(events, Grid.over((), circuit.vocabulary), whole, causes, may_range=False)


def declarations(parents: Mapping[str, Iterable[str]] | None) -> Parents:
    if parents is not None and not (
        isinstance(parents, Mapping) and all(isinstance(names, Iterable | None) for names in parents.values())
    ):
        raise WorkbenchError("Give parents as a mapping such as {'A': ['Z', 'W']}, with [] for none.")
    return tuple(
        (
            Word(str(child)),
            tuple(Word(str(name)) for name in ([names] if isinstance(names, str) else () if names is None else names)),
        )
        for child, names in (parents or {}).items()
    )


def probability(
    circuit: Circuit,
    event: Event,
    given: Event | None,
    do: Mapping[str, Any] | None,
    parents: Mapping[str, Iterable[str]] | None,
) -> float:
    circuit.require_distribution()
    events = EventSet(circuit)
    term = single_term(circuit, events, event, given, do, parents)
    log_probs = events.log_probs(circuit.weights)
    term.check(log_probs)
    return min(1.0, float(term.values(log_probs)[0][0]))


def conditioned(circuit: Circuit, given: Event | None) -> tuple[Circuit, Codes]:
    """The circuit with any formulas applied, and the fixed values as a row of evidence that is possible."""
    circuit.require_distribution()
    formulas = _formulas(given)
    condition = Condition.of(formulas, circuit.vocabulary)
    if condition.formula:
        circuit = restrict(circuit, condition.formula)
    evidence = condition.evidence(circuit.vocabulary)
    if condition.contradictory or passes.node_log_values(circuit.structure, circuit.weights, evidence)[-1] == -np.inf:
        raise impossible(formulas)
    return circuit, evidence


def marginals(circuit: Circuit, given: Event | None) -> dict[str, dict[Value, float]]:
    circuit, evidence = conditioned(circuit, given)
    structure = circuit.structure
    leaves, reach = np.flatnonzero(structure.variable >= 0), passes.node_shares(structure, circuit.weights, evidence)
    found = {variable.name: dict.fromkeys(variable.values, 0.0) for variable in circuit.variables}
    for position, code, share in zip(
        structure.variable[leaves], structure.code[leaves], reach[leaves].tolist(), strict=True
    ):
        variable = circuit.variables[position]
        found[variable.name][variable.values[code]] = min(1.0, found[variable.name][variable.values[code]] + share)
    return found


def sample(circuit: Circuit, count: int, given: Event | None, seed: int | None) -> pd.DataFrame:
    count = check_whole("The number of samples", count)
    random = np.random.default_rng(None if seed is None else check_whole("seed", seed))
    circuit, evidence = conditioned(circuit, given)
    codes = passes.sample_codes(circuit.structure, circuit.weights, evidence, count, random)
    return decode(codes, circuit.vocabulary.domains)


def most_probable(circuit: Circuit, given: Event | None) -> State:
    deterministic = circuit.properties.deterministic
    circuit, evidence = conditioned(circuit, given)
    free = np.flatnonzero(evidence == MISSING)
    sizes = [circuit.vocabulary.sizes[variable] for variable in free]
    budget = min(_MAX_ENUMERATED_STATES, _MAX_ENUMERATION_COST // (circuit.num_edges + len(evidence)))
    exact = bool(deterministic) or math.prod(sizes) <= budget
    if deterministic:
        codes = passes.best_path(circuit.structure, circuit.weights, evidence)[0]
    elif exact:
        rows = np.tile(evidence, (math.prod(sizes), 1))
        rows[:, free] = all_states(sizes)
        codes = _best_of(circuit, rows)
    else:
        codes = _climb(circuit, evidence)
        warn(
            "This most probable state is approximate: the circuit is not known to be deterministic and has too "
            "many states to try. No change to one variable improves it."
        )
    state = State((v.name, v.values[code]) for v, code in zip(circuit.variables, codes, strict=True))
    state.exact = exact
    return state


def _best_of(circuit: Circuit, rows: Codes) -> Codes:
    return rows[np.argmax(batches.log_probs(plan_for(circuit.structure), circuit.weights, rows))]


def _climb(circuit: Circuit, evidence: Codes) -> Codes:
    """Start from the best path or a better sample, then change one variable at a time while that helps."""
    structure, weights = circuit.structure, circuit.weights
    samples = passes.sample_codes(structure, weights, evidence, _SEARCH_STARTS, np.random.default_rng(0))
    state = _best_of(circuit, np.vstack([passes.best_path(structure, weights, evidence)[0], samples]))
    free = np.flatnonzero(evidence == MISSING)
    variables, codes = np.array([(v, code) for v in free for code in range(circuit.vocabulary.sizes[v])]).T
    while True:
        rows = np.tile(state, (len(variables) + 1, 1))
        rows[np.arange(1, len(rows)), variables] = codes
        better = _best_of(circuit, rows)
        if (better == state).all():
            return state
        state = better
