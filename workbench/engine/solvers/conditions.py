"""Whether the constraints hold only because one of their conditions has been emptied."""

from dataclasses import replace

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.solvers.falls import Fall, first_emptied
from workbench.engine.solvers.lagrangian import lagrangian
from workbench.engine.solvers.objective import Point, last_point, random_weights

_UNSEEN = 1e-6


def emptied(point: Point) -> Fall | None:
    """A condition without whose loss the constraints would not hold at this point."""
    found = first_emptied(point)
    objective = point.objective
    if found or objective.likelihood is None:
        return found
    pairs = zip(objective.hard, point.hard_states, strict=True)
    if not any(_has_unseen_condition(compiled, state.log_probs) for compiled, state in pairs):
        return None
    # Either the rows or the constraints keep it near zero. Without the rows, only the constraints can.
    centre = centre_of(point)
    return emptied(centre) if centre.violation <= objective.tolerance else None


def centre_of(point: Point) -> Point:
    """The search for weights that meet the hard constraints and are otherwise as far from zero as can be."""
    structure = point.objective.structure
    objective = replace(point.objective, likelihood=None, prior=1 / max(1, structure.num_parameters), soft=())
    # Even weights can be a saddle, where no single weight moves a dependence.
    random = np.random.default_rng(0)
    start = Point(objective, random_weights(structure, random, 3.0))
    return last_point(start, lagrangian(start, random))


def _has_unseen_condition(compiled: CompiledConstraint, log_probs: Floats) -> bool:
    """Whether a condition that is spelt out is nearly impossible."""
    required = (requirement.events for term in compiled.terms.values() for requirement in term.requirements)
    return any(np.exp(log_probs[events]).sum() < _UNSEEN for events in required)
