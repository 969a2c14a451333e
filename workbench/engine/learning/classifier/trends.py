"""Monotone features by construction, where the table of the constraints' variables would be too large.

Such a feature x depends on the class alone. It then multiplies the odds of a class a against b by P(x | a) / P(x | b),
whatever else is known. So a ratio that rises with x settles every context at once, and none need be listed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.lowering import variables_of
from workbench.engine.constraints.monotone import Trend
from workbench.engine.constraints.rules import spelt_out
from workbench.engine.graph import support
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.inference.means import Quantity
from workbench.engine.language.syntax import Mean, Monotone, atoms
from workbench.engine.logic.conditions import holds_in, position_of
from workbench.engine.transforms.shannon import shannon_expansion

# Up to this many states, the constraints' table is fitted as a whole, which asks for no more than was written.
_SMALL_TABLE = 1000
_LEAST_WEIGHT, _LEAST_LOG = 1e-6, -100


@dataclass(frozen=True)
class Leaning:
    """One constraint: as the `feature` goes through the codes in `order`, classes of higher `scores` gain."""

    constraint: Constraint
    feature: str
    order: Sequence[int]
    scores: Floats


def leanings_of(constraints: Sequence[Constraint], blank: Circuit, target: str) -> list[Leaning]:
    """The constraints to build in: hard trends of the class, in features that no remaining constraint names."""
    vocabulary, named = blank.vocabulary, {c: set(variables_of(c, blank)) for c in constraints}
    if support.state_count(blank, [*set().union(*named.values())]) <= _SMALL_TABLE:
        return []
    hard = {c: Trend.of(c.statement, vocabulary) for c in constraints if c.hard and isinstance(c.statement, Monotone)}
    outcome = {vocabulary.position(target)}
    trends = {c: trend for c, trend in hard.items() if trend.outcome == outcome and not trend.probability.interventions}
    while True:
        taken = {variable for c in constraints if c not in trends for variable in named[c]}
        free = {c: trend for c, trend in trends.items() if trend.ranging[-1] not in taken}
        if len(free) == len(trends):
            return [_leaning(c, trend, vocabulary) for c, trend in trends.items()]
        trends = free


def _leaning(constraint: Constraint, trend: Trend, vocabulary: Vocabulary) -> Leaning:
    probability, (target,) = trend.probability, trend.outcome
    # The conditions make no difference here, but a mistake in one is still reported.
    for atom in (atom for item in spelt_out(probability.givens) for atom in atoms(item)):
        holds_in(atom, vocabulary, {position_of(atom.name, vocabulary): np.zeros(1, np.int16)})
    classes = np.arange(vocabulary.sizes[target], dtype=np.int16)
    if isinstance(probability, Mean):
        scores = Quantity.of(probability, vocabulary).shares(vocabulary.variables[target].values, classes.astype(int))
    else:
        scores = np.prod([holds_in(item, vocabulary, {target: classes}) for item in probability.targets], axis=0)
    order = trend.order.tolist()[:: 1 if trend.rises else -1]
    return Leaning(constraint, vocabulary.variables[trend.ranging[-1]].name, order, scores)


def with_leanings(circuit: Circuit, leanings: Sequence[Leaning], target: str) -> Circuit:
    """Each feature is summed out, and put back under the class with the nearest table that leans the right way."""
    vocabulary, top = circuit.vocabulary, circuit.vocabulary.position(target)
    leaves: dict[int, Floats] = {}
    for name in dict.fromkeys(leaning.feature for leaning in leanings):
        pair = [top, vocabulary.position(name)]
        logs = support.log_probs_of(circuit, pair, vocabulary.states(pair))
        joint = np.maximum(logs, _LEAST_LOG).reshape(vocabulary.sizes[top], -1)
        leaves[pair[1]] = _nearest(joint, [leaning for leaning in leanings if leaning.feature == name])
    return Circuit.of(shannon_expansion(circuit, [top], vocabulary.states([top]), {}, leaves)[0])


def _nearest(log_joint: Floats, leanings: Sequence[Leaning]) -> Floats:
    """P(x | class), by least squares in log P(class, x), weighted by P(class, x). The dual has only bounds at 0."""
    classes, values = map(np.eye, log_joint.shape)
    blocks = []
    for leaning in leanings:
        gaining, losing = np.nonzero(leaning.scores[:, None] > leaning.scores)
        blocks.append(np.kron(classes[gaining] - classes[losing], np.diff(values[leaning.order], axis=0)))
    steps, logs = np.vstack(blocks), log_joint.ravel()
    if (steps @ logs < 0).any():
        roots = np.sqrt(np.maximum(np.exp(logs), _LEAST_WEIGHT))
        pushes = nnls((steps / roots).T, -roots * logs, maxiter=30 * len(steps))[0]
        logs = logs + pushes @ steps / roots**2
    table = np.exp(logs).reshape(log_joint.shape)
    return table / table.sum(axis=1, keepdims=True)
