"""Why a run's hard constraints do not hold: a proof that they cannot, an emptied condition, or a failed search."""

from dataclasses import replace

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import DEFAULT_WEIGHT, Constraint
from workbench.engine.constraints.lowering import lower
from workbench.engine.definability.conflicts import Conflict, find_conflict, in_words, plainly_hold
from workbench.engine.definability.proofs import variables_deciding
from workbench.engine.definability.verdicts import definability, with_unknowns
from workbench.engine.errors import Note, Remedy, WorkbenchError, listing
from workbench.engine.graph import support
from workbench.engine.solvers.conditions import centre_of, emptied
from workbench.engine.solvers.falls import Fall
from workbench.engine.solvers.objective import Objective, Point
from workbench.engine.training.methods.method import Method
from workbench.engine.training.problem import Problem
from workbench.engine.training.records import Run
from workbench.engine.training.tables import MAX_SEARCHED_STATES, table_over

REBUILD = "method='rebuild' changes the structure"


def _hard(problem: Problem) -> list[Constraint]:
    return [constraint for constraint in problem.constraints if constraint.hard]


def conflict_in(problem: Problem, method: Method, *, quick: bool) -> Conflict | None:
    """A conflict among the hard constraints that this method cannot get round."""
    if not (hard := _hard(problem)):
        return None
    circuit = with_unknowns(problem.given, problem.keep_arrows and not method.changes_structure)
    return find_conflict(circuit, hard, any_structure=method.changes_structure, quick=quick)


def in_conflict(run: Run, problem: Problem, conflict: Conflict) -> Run:
    note = Note("The constraints conflict. " * (len(conflict.texts) > 1) + conflict.reason, "conflict")
    if conflict.proof.structural and _holds_in_a_table(problem.given, _hard(problem)):
        note = _offering_rebuild(note, problem)
    return replace(run, converged=False, conflict=conflict.texts, notes=(note,))


def why_unmet(problem: Problem, method: Method, unmet: dict[str, float], fall: Fall | None) -> Note:
    """For hard constraints with these violations, or that emptied a condition, where no conflict was proved."""
    violation, in_a_table = max(unmet.values(), default=0.0), _holds_in_a_table(problem.given, _hard(problem))
    if fall:
        text = f"{fall} The run is avoiding that case rather than satisfying it, so it has not converged."
    elif method.exact or in_a_table is False:
        text = f"Nothing was found that satisfies {listing(unmet)}; the violation is {violation:.2g}."
    else:
        return Note(
            f"A penalty (weight {DEFAULT_WEIGHT:g} by default) shrinks a violation but does not remove it: "
            f"{listing(unmet)} is off by {violation:.2g}. Use another method to make it exact.",
            "unmet",
            Remedy.EXACT_METHOD,
        )
    note = Note(text, "vanishing condition" if fall else "unmet")
    if in_a_table is False:
        suspects = in_words([constraint.text for constraint in _suspects(problem.given, _hard(problem))])
        return Note(f"{text} No distribution was found that satisfies {suspects}, but that is no proof.", note.kind)
    if not (method.exact and _hard(problem)):
        return note
    verdict = definability(problem.given, _hard(problem), seed=problem.seed, keep_arrows=problem.is_tied)
    if verdict.verdict == "attainable":
        note = Note(f"{text} A solution does exist, so try restarts or another method.", note.kind, Remedy.RESTARTS)
    elif verdict.verdict == "boundary":
        note = Note(f"{text} {verdict.reason}", note.kind)
    return _offering_rebuild(note, problem) if in_a_table and not method.changes_structure else note


def _offering_rebuild(note: Note, problem: Problem) -> Note:
    cost = ", but gives up the network's arrows" * replace(problem, constraints=()).is_tied
    return Note(f"{note} {REBUILD} so that it can{cost}.", note.kind, Remedy.REBUILD)


def _suspects(circuit: Circuit, constraints: list[Constraint]) -> list[Constraint]:
    """Of constraints that no table was found to meet, a part of which that is still so."""
    kept = constraints
    for constraint in constraints:
        others = [other for other in kept if other is not constraint]
        if _holds_in_a_table(circuit, others, search=False) is False:
            kept = others
    return kept if kept is constraints or _holds_in_a_table(circuit, kept) is False else constraints


def _holds_in_a_table(circuit: Circuit, constraints: list[Constraint], *, search: bool = True) -> bool | None:
    """Whether a table of the circuit's states met the constraints. None if there is no such table."""
    variables = variables_deciding(circuit, constraints)
    if not variables or support.state_count(circuit, variables) > MAX_SEARCHED_STATES:
        return None
    table = table_over(circuit, variables, support.allowed_states(circuit, variables))
    try:
        lowered = [lower(constraint, table).as_logic() for constraint in constraints]
        if (is_easy := plainly_hold(table, lowered)) or not search:
            return is_easy
        centre = centre_of(Point(Objective(table.structure, None, 0.0).under(lowered), table.weights))
    except WorkbenchError:  # the table cannot state them: `rest` with no other variable, say
        return None
    return centre.violation <= centre.objective.tolerance and not emptied(centre)
