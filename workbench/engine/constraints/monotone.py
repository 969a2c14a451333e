"""`P(ill=1 | dose, age) rises with dose`: an inequality between each value of a variable and the next possible one."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.engine.arrays import Codes, Floats, Ints
from workbench.engine.constraints.arithmetic import difference
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.rest import is_rest
from workbench.engine.constraints.rules import is_ranging
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.adjustment import written_term
from workbench.engine.inference.events import EventSet
from workbench.engine.inference.means import example_of
from workbench.engine.inference.terms import Grid
from workbench.engine.language.syntax import Is, Mean, Monotone, Probability, Word, atoms, quote
from workbench.engine.logic.causes import Causes
from workbench.engine.logic.conditions import position_of
from workbench.engine.logic.thresholds import rising_order
from workbench.engine.tables.rows import distinct_rows


@dataclass(frozen=True)
class Trend:
    """A statement of monotonicity, checked and bound to some variables."""

    # With `rest` spelt out.
    probability: Probability
    rises: bool
    # The variables of the outcome, and those that range, of which the last is the one that it moves with.
    outcome: frozenset[int]
    ranging: tuple[int, ...]
    # That one's codes, as `rising_order` gives them.
    order: Ints

    @staticmethod
    def of(statement: Monotone, vocabulary: Vocabulary) -> "Trend":
        probability, name = statement.left, statement.variable
        moving = position_of(name, vocabulary)
        _refuse_ranging_outcome(probability, vocabulary)
        words = [probability.variable] if isinstance(probability, Mean) else []
        words += [atom.name for target in probability.targets for atom in atoms(target)]
        outcome = frozenset(position_of(word, vocabulary) for word in words)
        if moving in outcome:
            raise name.error(f"{name.text!r} is the outcome here. Name a variable that stands after the bar.")
        if any(map(is_rest, probability.givens)):
            givens = tuple(item for item in probability.givens if not is_rest(item))
            listed = (atom for item in givens + probability.interventions for atom in atoms(item))
            named = outcome | {position_of(atom.name, vocabulary) for atom in listed}
            rest = (Is(Word(v.name)) for at, v in enumerate(vocabulary.variables) if at not in named)
            probability = replace(probability, givens=(*givens, *rest))
        items = probability.givens + probability.interventions
        bare = {position_of(item.name, vocabulary): None for item in items if is_ranging(item)}
        if moving not in bare:
            raise name.error(
                f"{name.text!r} must stand after the bar without a value, as in P(... | {quote(name.text)})."
            )
        for variable in (vocabulary.variables[position] for position in bare):
            if variable.pieces and not variable.pieces.disjoint:
                raise name.error(
                    f"This cannot be checked at every number that {variable.name!r} can be, since its pieces overlap, "
                    f"as Gaussians do. Model it with intervals, or use thresholds such as {example_of(variable)}."
                )
        ranging = (*(position for position in bare if position != moving), moving)
        order = rising_order(name, vocabulary.variables[moving])
        return Trend(probability, statement.relation == "<=", outcome, ranging, order)

    def neighbours(self, states: Codes) -> Ints:
        """Two rows of positions: each of these distinct states of `ranging`, and the next one up that is listed."""
        contexts = distinct_rows(np.column_stack([states[:, :-1], np.zeros_like(states[:, -1])]))[1]
        places = np.full((contexts.max(initial=0) + 1, self.order.max() + 1), -1)
        places[contexts, states[:, -1]] = np.arange(len(states))
        chain = places[:, self.order].ravel()
        chain = chain[chain >= 0]
        pairs = np.array([chain[:-1], chain[1:]])
        return pairs[:, (contexts[pairs[0]] == contexts[pairs[1]]) & (pairs[0] != pairs[1])]


def _refuse_ranging_outcome(probability: Probability, vocabulary: Vocabulary) -> None:
    for item in probability.targets:
        if is_ranging(item):
            variable = vocabulary.variables[position_of(item.name, vocabulary)]
            raise item.name.error(
                f"Without a value, {variable.name!r} ranges over all its values, and they cannot all move the same "
                f"way. Did you mean {example_of(variable, -1)}?"
            )


class CompiledMonotone(CompiledConstraint):
    """Its two `sides` are one probability at a value and at the next. The grid's last two columns are those values.

    A value that is impossible in a context is stepped over there, so the order holds across it.
    """

    def __init__(self, constraint: Constraint, circuit: WeightedGraph) -> None:
        statement = constraint.statement
        assert isinstance(statement, Monotone)
        self.trend = trend = Trend.of(statement, circuit.vocabulary)
        events, first = EventSet(circuit), trend.probability
        # The probability in each state of the variables that range.
        self.points = Grid.over(trend.ranging, circuit.vocabulary)
        self.curve = written_term(events, self.points, first, Causes(circuit, statement.parents))
        possible = np.flatnonzero(self.curve.values(events.log_probs(circuit.weights))[1])
        pairs = possible[trend.neighbours(self.points.states[possible])]
        if not pairs.size:  # with nothing to compare, a value is compared with itself
            pairs = np.full((2, 1), possible.max(initial=0))
        second = replace(first, givens=_copied(first.givens), interventions=_copied(first.interventions))
        self.sides = (first, second)
        states = np.hstack([self.points.states[pairs[0]], self.points.states[pairs[1], -1:]])
        terms = {side: self.curve.taken(entries) for side, entries in zip(self.sides, pairs, strict=True)}
        gap = difference(first, second) if trend.rises else difference(second, first)
        super().__init__(constraint, events, Grid((*trend.ranging, trend.ranging[-1]), states), terms, (gap,), False)

    def values_at(self, weights: Floats) -> Floats:
        """The probability or mean at each of the `points`. It is NaN where the condition is impossible."""
        values, defined = self.curve.values(self.events.log_probs(weights))
        return np.where(defined, values, np.nan)

    def part(self, cases: Ints) -> CompiledConstraint:
        """Only some of the inequalities, at only their own cost."""
        terms = {side: term.taken(cases) for side, term in self.terms.items()}
        used = [half.index for term in terms.values() for half in (term.numerator, term.denominator)]
        events, numbers = self.events.only(np.concatenate(used, axis=None))
        terms = {side: term.renumbered(numbers) for side, term in terms.items()}
        grid = replace(self.grid, states=self.grid.states[cases])
        return CompiledConstraint(self.constraint, events, grid, terms, self.gaps, False)


def _copied(items: tuple[Any, ...]) -> tuple[Any, ...]:
    """Syntax trees compare by identity, so copies tell the second side's items from the first's."""
    return tuple(map(copy.copy, items))
