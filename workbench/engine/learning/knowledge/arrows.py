"""A Bayesian network whose arrows fit the rows, and make the stated independences and rules hold by themselves."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from workbench.engine.arrays import Flags, clock
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.language import syntax
from workbench.engine.learning.data import TrainingData
from workbench.engine.learning.networks import family_counts, fitted_network
from workbench.engine.logic.conditions import holds_in, position_of, variables_of

_MOST_ENTRIES = 4096
# A variable's parents are sought among this many, which tell most about it.
_LIKELY_PARENTS = 8
# Shared among the variables, so a wide table gets few attempts.
_ATTEMPTS, _MOST_ATTEMPTS = 200, 24

_Parents = list[frozenset[int]]


class Separation(NamedTuple):
    """An independence, as the positions of its variables."""

    left: frozenset[int]
    right: frozenset[int]
    given: frozenset[int]

    def holds_for(self, parents: _Parents) -> bool:
        """Whether the arrows imply it: no chain of the ancestors' families joins its sides but through `given`."""
        families = [(parents[each] | {each}) - self.given for each in _ancestors(parents, frozenset().union(*self))]
        reached = set(self.left)
        while joined := [family for family in families if family & reached and family - reached]:
            reached.update(*joined)
        return not reached & self.right


def separations(constraints: Iterable[Constraint], vocabulary: Vocabulary) -> list[Separation]:
    """For the hard independences. One about some values only is taken for all, which implies it."""
    found = []
    for constraint in constraints:
        if constraint.hard and isinstance(stated := constraint.statement, syntax.Independence):
            left, right, given = (_positions(side, vocabulary) for side in (stated.left, stated.right, stated.givens))
            if not (left & right or (left | right) & given):
                found.append(Separation(left, right, given))
    return found


def _positions(formulas: Iterable[syntax.Formula], vocabulary: Vocabulary) -> frozenset[int]:
    return frozenset(position_of(atom.name, vocabulary) for formula in formulas for atom in syntax.atoms(formula))


def _ancestors(parents: _Parents, variables: Iterable[int]) -> set[int]:
    """With the variables themselves."""
    found = set(waiting := list(variables))
    while waiting:
        waiting += (fresh := parents[waiting.pop()] - found)
        found |= fresh
    return found


def _suggested(constraints: Iterable[Constraint], vocabulary: Vocabulary) -> Iterator[tuple[int, frozenset[int]]]:
    """Declared parents, and the conditions of a probability, since a table over those can hold any value for it."""
    for constraint in constraints:
        if isinstance(stated := constraint.statement, syntax.Comparison):
            for child, names in stated.parents:
                yield position_of(child, vocabulary), frozenset(position_of(name, vocabulary) for name in names)
            for term in stated.written:
                named = (syntax.Is(term.variable),) if isinstance(term, syntax.Mean) else term.targets
                if len(named) == 1 and isinstance(named[0], syntax.Is) and not named[0].name.is_keyword("rest"):
                    yield position_of(named[0].name, vocabulary), _positions(term.givens, vocabulary)


def guided_network(
    data: TrainingData, constraints: Sequence[Constraint], smoothing: float, seed: int, deadline: float
) -> Circuit:
    """The best of several greedy searches. A rule that fits in no table is left to the caller."""
    search, random = _Search(data, constraints, smoothing), np.random.default_rng(seed)
    attempts = [search.attempt(random, noise=0.0)]
    while len(attempts) < min(_MOST_ATTEMPTS, _ATTEMPTS // len(data.features)) and clock() < deadline:
        attempts.append(search.attempt(random, noise=0.5))
    _, parents, owned = max(attempts, key=lambda attempt: attempt[0])
    allowed = {child: search.allowed(child, parents[child], rules) for child, rules in enumerate(owned) if rules}
    return fitted_network(data, [sorted(own) for own in parents], smoothing, allowed)


class _Search:
    """A variable *owns* a rule if the rule only empties entries of its table, and leaves one in every row."""

    def __init__(self, data: TrainingData, constraints: Sequence[Constraint], smoothing: float) -> None:
        self._data, self._smoothing = data, smoothing
        self._separations = separations(constraints, data.vocabulary)
        self._suggested = list(_suggested(constraints, data.vocabulary))
        self._rules = list(syntax.conjuncts(data.rules))
        self._likely = np.argsort(-data.information(), axis=1, kind="stable")[:, : _LIKELY_PARENTS + 1].tolist()
        self._score = functools.cache(self._evidence)

    def attempt(
        self, random: np.random.Generator, noise: float
    ) -> tuple[tuple[int, float], _Parents, list[tuple[syntax.Formula, ...]]]:
        """Its merit, each variable's parents, and the rules that each owns. `noise` varies the order of the arrows."""
        count = len(self._likely)
        parents: _Parents = [frozenset()] * count
        owned: list[tuple[syntax.Formula, ...]] = [()] * count
        for rule in (self._rules[index] for index in random.permutation(len(self._rules))):
            members = variables_of(rule, self._data.vocabulary)
            for child in random.permutation(members).tolist():
                own, rules = parents[child].union(members) - {child}, (*owned[child], rule)
                if self._admits(parents, child, own) and self.allowed(child, own, rules).any(axis=-1).all():
                    parents[child], owned[child] = own, rules
                    break
        for child, more in self._suggested:
            if self._admits(parents, child, own := (parents[child] | more) - {child}):
                parents[child] = own

        def gains_for(child: int) -> dict[tuple[int, int], float]:
            own, rules = parents[child], owned[child]
            others = (other for other in self._likely[child] if other != child and other not in own)
            gains = {
                other: self._score(child, own | {other}, rules) - self._score(child, own, rules) for other in others
            }
            return {(child, other): gain * random.lognormal(0, noise) for other, gain in gains.items() if gain > 1e-9}

        gains = dict(itertools.chain.from_iterable(gains_for(child).items() for child in range(count)))
        while gains:
            child, other = max(gains, key=gains.__getitem__)
            del gains[child, other]
            if self._admits(parents, child, parents[child] | {other}):
                parents[child] |= {other}
                gains = {arrow: gain for arrow, gain in gains.items() if arrow[0] != child} | gains_for(child)
        return (sum(map(len, owned)), sum(map(self._score, range(count), parents, owned))), parents, owned

    def allowed(self, child: int, parents: frozenset[int], rules: tuple[syntax.Formula, ...]) -> Flags:
        family, vocabulary = [*sorted(parents), child], self._data.vocabulary
        sizes = [vocabulary.sizes[member] for member in family]
        columns = dict(zip(family, vocabulary.states(family).T, strict=True))
        return np.logical_and.reduce([holds_in(rule, vocabulary, columns) for rule in rules]).reshape(sizes)

    def _is_small(self, child: int, own: frozenset[int]) -> bool:
        return not own or math.prod(self._data.vocabulary.sizes[each] for each in (*own, child)) <= _MOST_ENTRIES

    def _admits(self, parents: _Parents, child: int, own: frozenset[int]) -> bool:
        if not self._is_small(child, own) or child in _ancestors(parents, own):
            return False
        changed = [*parents[:child], own, *parents[child + 1 :]]
        return all(separation.holds_for(changed) for separation in self._separations)

    def _evidence(self, child: int, own: frozenset[int], rules: tuple[syntax.Formula, ...]) -> float:
        """The log-probability of a variable's cells given its parents', with the table integrated out."""
        from scipy.special import gammaln

        if not self._is_small(child, own):
            return -math.inf
        counts, total = family_counts(self._data, [*sorted(own), child]), self._data.rows.total
        if not counts.any():
            return -math.inf if own else 0.0
        allowed = self.allowed(child, own, rules) if rules else np.ones(counts.shape, bool)
        prior = self._smoothing * self._data.priors[child] * allowed
        entries = gammaln((counts + prior)[allowed]) - gammaln(prior[allowed])
        rows = gammaln((counts + prior).sum(axis=-1)) - gammaln(prior.sum(axis=-1))
        # Families are counted on the rows that have their cells, so each is scaled to all the rows.
        return float(entries.sum() - rows.sum()) * total / counts.sum()
