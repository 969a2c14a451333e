"""Constraints under which the most likely table is a formula, and those under which it is at least the only optimum."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Codes, Flags, Floats, Ints
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.isotonic import isotonic
from workbench.engine.constraints.monotone import Trend
from workbench.engine.constraints.rest import RestForm, mentions_rest
from workbench.engine.constraints.rules import has_mean, is_ranging, spelt_out, texts
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.language import syntax
from workbench.engine.language.syntax import Arithmetic, Comparison, Formula, Is, Number, Probability, Word, spell
from workbench.engine.logic.causes import Causes
from workbench.engine.logic.conditions import Condition, holds_in, position_of, splits
from workbench.engine.traversal import fold

# Shared among all states, so that a case which no row has keeps a distribution of its own.
_NOT_QUITE_ZERO = 1e-15

_Items = tuple[Formula, ...]


@dataclass(frozen=True)
class ClosedForm:
    """In each `context`, the `outcome` is distributed alike in all groups, or has a probability within `bounds`.

    The best table under that is p(context, group) · p(outcome | context) · p(all else | context, group, outcome).
    """

    vocabulary: Vocabulary
    outcome: _Items
    context: _Items
    # The groups are the cases of these items, or else just the two that `pair` spells out.
    groups: _Items = ()
    pair: tuple[_Items, _Items] | None = None
    bounds: tuple[float, float] | None = None

    def over(self, variables: Sequence[int], states: Codes) -> Callable[[Floats], Floats] | None:
        """From the rows' share of each state to the best table. None if the formula needs a state that is absent."""
        columns = dict(zip(variables, states.T, strict=True))
        holds = functools.partial(_holds, self.vocabulary, columns, len(states))
        cases = functools.partial(_cases, self.vocabulary, columns, len(states))
        inside, group = holds(self.context), cases(self.groups)
        if self.pair:
            one, other = map(holds, self.pair)
            if (inside & one & other).any():
                return None
            inside, group = inside & (one | other), one.astype(np.int64)
        if not inside.any():
            return None
        context = _numbered(cases(self.context)[inside])
        by_group, by_outcome = _numbered(context, group[inside]), _numbered(context, cases(self.outcome)[inside])
        cell, happens = _numbered(by_group, by_outcome), holds(self.outcome)[inside]
        groups, outcomes = (np.bincount(context[np.unique(by, return_index=True)[1]]) for by in (by_group, by_outcome))
        if groups @ outcomes != cell.max() + 1 or (self.bounds and outcomes.min() < 2):
            return None

        def best(shares: Floats) -> Floats:
            table = shares + _NOT_QUITE_ZERO / len(shares)
            part = table[inside]
            of_context, of_group, of_outcome, of_cell = (
                np.bincount(by, part)[by] for by in (context, by_group, by_outcome, cell)
            )
            rate = of_outcome / of_context
            if self.bounds:
                low, high = self.bounds
                rate = np.where(happens, np.clip(rate, low, high), np.clip(rate, 1 - high, 1 - low))
            table[inside] = of_group * rate * part / of_cell
            return table / table.sum()

        return best


@dataclass(frozen=True)
class IsotonicForm:
    """Trends of one probability. The best table keeps the conditions' shares, and has the isotonic rates."""

    vocabulary: Vocabulary
    trends: tuple[Trend, ...]

    def over(self, variables: Sequence[int], states: Codes) -> Callable[[Floats], Floats] | None:
        columns, probability = dict(zip(variables, states.T, strict=True)), self.trends[0].probability
        holds = functools.partial(_holds, self.vocabulary, columns, len(states))
        inside = holds(probability.givens)
        cases = _cases(self.vocabulary, columns, len(states), probability.givens)[inside]
        _, firsts, cell = np.unique(cases, return_index=True, return_inverse=True)
        happens = holds(probability.targets)[inside]
        by_outcome = 2 * cell + happens
        if not len(firsts) or len(np.unique(by_outcome)) < 2 * len(firsts):
            return None
        pairs = []
        for trend in self.trends:
            cells = np.column_stack([columns[variable][inside][firsts] for variable in trend.ranging])
            pairs.append(trend.neighbours(cells)[:: 1 if trend.rises else -1])

        def best(shares: Floats) -> Floats:
            table = shares + _NOT_QUITE_ZERO / len(shares)
            part = table[inside]
            of_cell, of_outcome = np.bincount(cell, part), np.bincount(by_outcome, part)
            rates = isotonic(of_outcome[1::2] / of_cell, of_cell, np.hstack(pairs))
            rate = np.clip(rates, _NOT_QUITE_ZERO, 1 - _NOT_QUITE_ZERO)[cell]
            table[inside] = of_cell[cell] * np.where(happens, rate, 1 - rate) * part / of_outcome[by_outcome]
            return table / table.sum()

        return best


def _holds(vocabulary: Vocabulary, columns: Mapping[int, Codes], count: int, items: _Items) -> Flags:
    truths = (holds_in(item, vocabulary, columns) for item in spelt_out(items))
    return functools.reduce(np.logical_and, truths, np.ones(count, bool))


def _cases(vocabulary: Vocabulary, columns: Mapping[int, Codes], count: int, items: _Items) -> Ints:
    """A number for each combination of the variables that range, and 0 wherever a spelt-out item is false."""
    cases = np.zeros(count, np.int64)
    for position in _ranging(items, vocabulary):
        cases = cases * vocabulary.sizes[position] + columns[position]
    return np.where(_holds(vocabulary, columns, count, items), cases + 1, 0)


def _ranging(items: _Items, vocabulary: Vocabulary) -> frozenset[int]:
    return frozenset(position_of(item.name, vocabulary) for item in items if is_ranging(item))


def _numbered(first: Ints, second: Ints | None = None) -> Ints:
    """Each distinct value, or pair of values, numbered from 0."""
    keys = first if second is None else first * (int(second.max()) + 1) + second
    return np.unique(keys, return_inverse=True)[1]


def closed_form(constraints: Iterable[Constraint], graph: WeightedGraph) -> ClosedForm | IsotonicForm | None:
    """For one constraint of a few kinds, or any number of trends in the same probability."""
    statements, vocabulary = [constraint.statement for constraint in constraints], graph.vocabulary
    trends = tuple(Trend.of(each, vocabulary) for each in statements if isinstance(each, syntax.Monotone))
    if not all(_is_about_states(statement, vocabulary) for statement in statements):
        return None
    if not trends:
        return _of_one(statements[0], graph) if len(statements) == 1 else None
    written = [trend.probability for trend in trends]
    alike = len({(texts(p.targets), texts(p.givens)) for p in written}) == 1 and len(trends) == len(statements)
    return IsotonicForm(vocabulary, trends) if alike and not any(p.interventions for p in written) else None


def _of_one(statement: syntax.Statement, graph: WeightedGraph) -> ClosedForm | None:
    """For an independence in any of its spellings, two equal conditionals, `rest`, or a bound on one probability."""
    vocabulary = graph.vocabulary
    if isinstance(statement, syntax.Independence):
        return ClosedForm(vocabulary, statement.left, statement.givens, statement.right)
    assert isinstance(statement, Comparison)
    if mentions_rest(statement):
        form = RestForm.of(statement, Causes(graph, statement.parents))
        names = tuple(Is(Word(variable.name)) for variable in graph.variables)
        others, parents = names[: form.variable] + names[form.variable + 1 :], tuple(names[p] for p in form.parents)
        left, right = (Probability(others, side.givens + side.interventions + parents) for side in form.sides)
        return _equal_conditionals(vocabulary, left, right)
    sides = (statement.left, statement.right)
    if any(p.interventions for p in statement.written):
        return None
    for (one, other), at_most in ((sides, "<="), (sides[::-1], ">=")):
        match one, other, statement.relation:
            case Probability(targets, givens), Number(value), relation if 0 < value < 1:
                if spelt_out(targets) == targets:
                    low = 0.0 if relation == at_most else float(value)
                    high = float(value) if relation in ("=", at_most) else 1.0
                    return ClosedForm(vocabulary, targets, givens, bounds=(low, high))
            case Probability() as left, Probability() as right, "=":
                return _equal_conditionals(vocabulary, left, right)
            case Probability() as both, Arithmetic("*", (Probability() as left, Probability() as right)), "=":
                same_givens = texts(both.givens) == texts(left.givens) == texts(right.givens)
                if same_givens and texts(both.targets) == texts(left.targets + right.targets):
                    return ClosedForm(vocabulary, left.targets, both.givens, right.targets)
    return None


def _is_about_states(statement: syntax.Statement, vocabulary: Vocabulary) -> bool:
    """Whether it only counts whole states, as it does unless it has a mean, or a number inside a piece."""
    if isinstance(statement, syntax.Independence):
        items = statement.left + statement.right + statement.givens
    elif isinstance(statement, Comparison) and not has_mean(statement):
        items = tuple(item for p in statement.written for item in p.items)
    else:
        return False
    return not any(splits(item, vocabulary) for item in spelt_out(items))


def _equal_conditionals(vocabulary: Vocabulary, left: Probability, right: Probability) -> ClosedForm | None:
    if texts(left.targets) != texts(right.targets):
        return None
    shared = texts(left.givens) & texts(right.givens)
    context = tuple(item for item in left.givens if spell(item) in shared)
    one, other = (tuple(item for item in side.givens if spell(item) not in shared) for side in (left, right))
    if not (one and other):
        return ClosedForm(vocabulary, left.targets, context, one + other)
    if any(map(is_ranging, one + other)):
        return None
    return ClosedForm(vocabulary, left.targets, context, pair=(one, other))


def is_convex(hard: Iterable[CompiledConstraint], soft: Iterable[CompiledConstraint], *, complete: bool) -> bool:
    """Whether these hard and soft constraints leave a table's likelihood one optimum.

    They do if they are linear in the table or, on `complete` rows, in its conditionals given one set of variables.
    """
    in_table, given = True, set()
    for compiled, is_hard in [*((c, True) for c in hard), *((c, False) for c in soft)]:
        if any(p.interventions for p in compiled.terms) or any(
            fold(gap, syntax.operands_of, _degree) > 1 for gap in compiled.gaps
        ):
            return False
        conditions, vocabulary = {texts(p.givens) for p in compiled.terms}, compiled.events.graph.vocabulary
        in_table &= len(conditions) == 1 and (is_hard or not any(conditions))
        for probability in compiled.terms:
            condition = Condition.of(spelt_out(probability.givens), vocabulary)
            complete &= not condition.formulas
            given.add(_ranging(probability.givens, vocabulary).union(condition.fixed))
    return in_table or (complete and len(given) == 1)


def _degree(node: syntax.Expression, below: list[int]) -> int:
    """In the probabilities. Whatever is no polynomial counts as 2."""
    if not isinstance(node, Arithmetic):
        return int(isinstance(node, Probability))
    if node.operator in ("+", "-"):
        return max(below)
    return sum(below) if node.operator == "*" or not below[-1] else 2
