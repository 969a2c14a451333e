"""Constraining a trained classifier without training away what it has learned."""

import numpy as np

from workbench.engine.arrays import no_evidence
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.constructors import factorised
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.lowering import variables_of
from workbench.engine.definability.conflicts import find_conflict
from workbench.engine.errors import Note, WorkbenchError, listing, warn
from workbench.engine.graph import support
from workbench.engine.graph.vtree import Vtree
from workbench.engine.learning.classifier.trends import Leaning, leanings_of
from workbench.engine.solvers.conditions import emptied
from workbench.engine.solvers.falls import first_emptied
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.likelihood import log_probs
from workbench.engine.solvers.objective import last_point
from workbench.engine.tables.rows import Rows
from workbench.engine.tables.values import Domains
from workbench.engine.training.methods.rebuild import Rebuilt, top_variables
from workbench.engine.training.problem import Problem


def planned(constraints: tuple[Constraint, ...], domains: Domains, target: str) -> tuple[set[str], list[Leaning]]:
    """The columns that the constraints name, and the trends to build in. A conflict is refused before any learning."""
    if not constraints:
        return set(), []
    blank = factorised(Vtree.balanced(domains), variables=domains)
    _refuse_conflict(blank, constraints, quick=True)
    named = {name for constraint in constraints for name in blank.vocabulary.names(variables_of(constraint, blank))}
    return named, leanings_of(constraints, blank, target)


def _refuse_conflict(circuit: Circuit, constraints: tuple[Constraint, ...], *, quick: bool) -> None:
    if conflict := find_conflict(circuit, [c for c in constraints if c.hard], any_structure=True, quick=quick):
        raise WorkbenchError(Note(f"No classifier can obey the constraints. {conflict.reason}", "conflict"))


def nearest_under(circuit: Circuit, constraints: tuple[Constraint, ...], seed: int) -> Circuit:
    """The constraints' variables get the table nearest their present one, and the rest stay as they were given those.

    `fit` would instead maximise the joint likelihood, and so undo discriminative training.
    """
    nothing = no_evidence(circuit.variables)[None]
    problem = Problem(circuit, Rows(nothing, np.ones(1)), constraints, smoothing=0.0, seed=seed)
    circuit = problem.circuit
    if not problem.compiled:
        return circuit
    variables = top_variables(problem)
    states = support.allowed_states(circuit, variables)
    codes = circuit.vocabulary.rows(variables, states)
    masses = np.exp(log_probs(circuit, Rows(codes, np.ones(len(codes)))))
    rebuilt = Rebuilt(problem, circuit.weights, Rows(codes, masses).select(masses > 0))
    for note in rebuilt.notes:
        warn(note)
    point = last_point(rebuilt.start, lagrangian(rebuilt.start, np.random.default_rng(seed)))
    holds = point.violation <= problem.tolerance
    fall = emptied(point) if holds else first_emptied(point)
    if fall or not holds:
        _refuse_conflict(problem.given, constraints, quick=False)
        raise WorkbenchError(
            f"No classifier was found that satisfies {listing(c.text for c in constraints)}. "
            f"{fall or f'The violation is {point.violation:.2g}.'} Drop a constraint that conflicts with the others."
        )
    return rebuilt.circuit(point.weights)
