"""Each solver's way through the joint distributions of two variables with two values each."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.engine.arrays import MISSING, Floats, Ints, all_states
from workbench.engine.circuits.circuit import Variable
from workbench.engine.constraints.lowering import variables_of
from workbench.engine.errors import WorkbenchError, listing
from workbench.engine.graph.support import log_probs_of
from workbench.engine.training.methods import METHODS
from workbench.engine.training.methods.method import Method
from workbench.engine.training.problem import Problem
from workbench.engine.training.sweep import Watcher, watched

_MOST_POINTS = 150


@dataclass(frozen=True)
class Path:
    """Step numbers, and the joint distribution at each."""

    steps: Ints
    joints: Floats


@dataclass(frozen=True)
class Paths:
    """A joint distribution is four probabilities, with the second variable changing fastest."""

    variables: tuple[Variable, ...]
    # None if no row has both values.
    data: Floats | None
    by_method: dict[str, Path]
    refused: tuple[str, ...]


def paths_of(problem: Problem, own: Method, watch: Watcher) -> Paths:
    pair, found, refused = _pair(problem), {}, {}
    # Restarts would join unrelated paths into one.
    once = replace(problem, restarts=0)
    for method in METHODS.values() if problem.constraints else (own,):
        try:
            steps = list(watched(once, method, watch, f"Following {method.name}"))
        except WorkbenchError as refusal:
            refused[method.name] = refusal
            continue
        # Solvers move most at first, so a long path keeps more of its early steps.
        kept = np.unique(np.geomspace(1, len(steps), _MOST_POINTS).round().astype(np.int64)) - 1
        joints = np.exp([log_probs_of(steps[index].make_circuit(), pair, all_states([2, 2])) for index in kept])
        found[method.name if problem.constraints else "no constraint"] = Path(kept, joints)
    if not found:
        raise refused[own.name]
    return Paths(tuple(problem.given.variables[v] for v in pair), _frequencies(problem, pair), found, tuple(refused))


def _pair(problem: Problem) -> list[int]:
    """The variables of one constraint, else of them all, else of the circuit."""
    vocabulary = problem.given.vocabulary
    each = [variables_of(constraint, problem.given) for constraint in problem.constraints]
    named, every = sorted(set().union(*each)), list(range(len(vocabulary.variables)))
    for pair in (*each, named, every):
        if [vocabulary.sizes[variable] for variable in pair] == [2, 2]:
            return pair
    sizes = listing(f"{vocabulary.variables[v].name} ({vocabulary.sizes[v]} values)" for v in named or every)
    raise WorkbenchError(
        f"The tetrahedron shows two variables with two values each, but this is about {sizes}. "
        "Use a constraint on two such variables, or choose another picture."
    )


def _frequencies(problem: Problem, pair: list[int]) -> Floats | None:
    rows = problem.rows.select((problem.rows.codes[:, pair] != MISSING).all(axis=1))
    states = 2 * rows.codes[:, pair[0]] + rows.codes[:, pair[1]]
    return np.bincount(states, rows.weights, 4) / rows.total if len(rows) else None
