"""`do` in terms of ordinary probabilities: P(x | do(a)) = P(x, a) / P(a | parents of A)."""

import itertools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from workbench.engine.arrays import Ints, log, log_sum_exp
from workbench.engine.errors import WorkbenchError, listing
from workbench.engine.graph.support import log_probs_of
from workbench.engine.inference.events import CERTAIN, EventSet
from workbench.engine.inference.means import Quantity
from workbench.engine.inference.terms import Grid, Items, Monomials, Requirement, Term, conditional_term
from workbench.engine.kernels.tied import TiedStructure
from workbench.engine.language.syntax import Mean, Probability, spell_is
from workbench.engine.logic.causes import Causes, setting
from workbench.engine.logic.conditions import Condition, Seen, impossible, position_of
from workbench.engine.tables.values import plain

_ANYTHING = Condition()


def written_term(
    events: EventSet,
    grid: Grid,
    probability: Probability,
    causes: Causes,
    *,
    may_range: bool = True,
    soft: Condition = _ANYTHING,
) -> Term:
    """Any `P(...)` or `E[...]`, with an entry for each state of the grid. `soft` evidence is given as well."""
    vocabulary = events.graph.vocabulary
    targets, givens, actions = (
        Items.of(items, vocabulary, may_range=may_range)
        for items in (probability.targets, probability.givens, probability.interventions)
    )
    givens = replace(givens, condition=Condition.of(givens.written, vocabulary, given=True) & soft)
    actions = replace(actions, condition=setting(actions.written, vocabulary))
    quantity = Quantity.of(probability, vocabulary) if isinstance(probability, Mean) else None
    targets = replace(targets, condition=quantity.heads) if quantity else targets
    if not probability.interventions:
        return replace(conditional_term(events, grid, targets, givens), quantity=quantity)
    acted_on = [position_of(action.name, vocabulary) for action in probability.interventions]
    if len(set(acted_on)) < len(acted_on):
        raise probability.interventions[-1].name.error("do(...) sets one variable twice. Set it once.")
    for action in probability.interventions:
        causes.of(action)
    intervention = _Intervention(events, grid, causes, actions, acted_on)
    numerator = intervention.probability(targets + givens)
    if not (probability.givens or soft.key) and intervention.adds_up_to_one():
        return Term(numerator, Monomials.of([(np.full(len(grid), CERTAIN), 1)], len(grid)), quantity=quantity)
    denominator = intervention.probability(givens)
    if not np.isfinite(log_sum_exp(denominator.logs(events.log_probs(events.graph.weights)))).any():
        raise impossible(givens.written + actions.written, soft=bool(soft.key))
    return Term(numerator, denominator, (Requirement(np.unique(denominator.index[..., 0]), givens.written),), quantity)


class _Intervention:
    def __init__(self, events: EventSet, grid: Grid, causes: Causes, actions: Items, acted_on: list[int]) -> None:
        self._events = events
        self._graph = events.graph
        self._grid = grid
        self._causes = causes
        self._actions = actions
        self._acted_on = acted_on
        self._all_parents = [parent for variable in acted_on for parent in causes.parents[variable]]

    def adds_up_to_one(self) -> bool:
        """Whatever the weights. Otherwise the variables that are set may depend on each other beyond their parents."""
        parents = self._causes.parents
        pairs = itertools.pairwise(sorted(self._acted_on, key=lambda variable: len(parents[variable])))
        nested = all({first, *parents[first]} <= set(parents[second]) for first, second in pairs)
        return nested or (isinstance(self._graph.structure, TiedStructure) and self._causes.factorise)

    def probability(self, items: Items) -> Monomials:
        """P(items | do(actions)): adjusted for the parents if that is defined, else the truncated product."""
        seen = {**items.condition.seen, **self._actions.condition.seen}
        # A number that overlapping pieces share is weighed by its density, where any other has its piece's code.
        numbers = {variable: number for variable, number in seen.items() if self._causes.overlaps(variable)}
        parents = [parent for parent in self._all_parents if parent not in numbers]
        self._causes.refuse_overlapping(parents)
        has_tables = self._causes.complete and not numbers.keys() & {*self._acted_on, *self._all_parents}
        if has_tables and not self._causes.factorise and self._is_ever_ruled_out(parents):
            # The two formulas differ here, so every question must use the same one.
            return self._truncated(items)
        wide = self._widen(items, parents)
        factors = [(wide.events(self._events, items.condition & self._actions.condition, wide.variables), 1.0)]
        for variable in self._acted_on:
            family, given = self._family(wide, variable, numbers)
            log_probs = self._events.log_probs(self._graph.weights)
            ruled_out = np.flatnonzero(np.isfinite(log_probs[given]) & ~np.isfinite(log_probs[family]))
            if len(ruled_out) and has_tables:
                return self._truncated(items)
            if len(ruled_out):
                raise self._never_given(wide, variable, ruled_out[0], numbers)
            factors += [(given, 1.0), (family, -1.0)]
        return Monomials.of(factors, len(self._grid))

    def _is_ever_ruled_out(self, parents: list[int]) -> bool:
        wide = self._widen(Items.of((), self._graph.vocabulary), parents)
        for variable in self._acted_on:
            given = self._causes.parents[variable]
            family, alone = (
                log_probs_of(self._graph, members, wide.columns(members)) for members in ((variable, *given), given)
            )
            if (np.isfinite(alone) & ~np.isfinite(family)).any():
                return True
        return False

    def _widen(self, items: Items, summed: Iterable[int]) -> Grid:
        """Each entry's own values, repeated for every state of the variables that are summed over."""
        ranging = list(dict.fromkeys(items.ranging + self._actions.ranging))
        fixed = {**items.condition.fixed, **self._actions.condition.fixed}
        fixed = {variable: code for variable, code in fixed.items() if variable not in ranging}
        if overlap := set(self._actions.condition.fixed) & set(ranging):
            names = listing(self._graph.vocabulary.names(overlap))
            raise WorkbenchError(f"{names} is set by do(...), so it cannot also range over its values.")
        free = [variable for variable in summed if variable not in ranging and variable not in fixed]
        inner = Grid.over(free, self._graph.vocabulary, times=len(self._grid))
        count = len(self._grid) * len(inner)
        states = [
            np.repeat(self._grid.columns(ranging), len(inner), axis=0),
            np.tile(np.array(list(fixed.values()), np.int16), (count, 1)),
            np.tile(inner.states, (len(self._grid), 1)),
        ]
        return Grid((*ranging, *fixed, *inner.variables), np.hstack(states))

    def _family(self, wide: Grid, variable: int, numbers: Seen) -> tuple[Ints, Ints]:
        """The events whose ratio is P(variable | parents)."""

        def event(*members: int) -> Ints:
            seen = Condition(seen={member: numbers[member] for member in members if member in numbers})
            return wide.events(self._events, seen, (member for member in members if member not in numbers))

        return event(variable, *self._causes.parents[variable]), event(*self._causes.parents[variable])

    def _truncated(self, items: Items) -> Monomials:
        """Σ over the ancestors of Π P(variable | parents), leaving out the variables that were set."""
        vocabulary = self._graph.vocabulary
        ancestors = list(dict.fromkeys([*items.ranging, *items.condition.variables(vocabulary)]))
        for variable in ancestors:
            if variable not in self._acted_on:
                ancestors.extend(parent for parent in self._causes.parents[variable] if parent not in ancestors)
                self._causes.refuse_overlapping(self._causes.parents[variable])
        wide = self._widen(items, ancestors)
        columns = dict(zip(wide.variables, wide.states.T, strict=True))
        shares = (items.condition & Condition(seen=self._actions.condition.seen)).shares(vocabulary, columns)
        log_coefficient = log(shares)
        factors: list[tuple[Ints, float]] = [(np.full(len(wide), CERTAIN), 1)]
        alive, unknown = shares > 0, []
        for variable in (variable for variable in ancestors if variable not in self._acted_on):
            family, given = self._family(wide, variable, {})
            log_probs = self._events.log_probs(self._graph.weights)
            unseen = ~np.isfinite(log_probs[given])
            alive &= unseen | np.isfinite(log_probs[family])
            if unseen.any():
                members = wide.columns([*self._causes.parents[variable], variable])
                entries = np.where(unseen, self._causes.table(variable)[tuple(members.T)], 1.0)
                unknown.append((variable, np.isnan(entries)))
                alive &= entries != 0
                log_coefficient += log(np.nan_to_num(entries, nan=1.0))
            factors += [(np.where(unseen, CERTAIN, family), 1), (np.where(unseen, CERTAIN, given), -1)]
        for variable, unseen in unknown:
            if (reached := unseen & alive).any():
                raise self._causes.never_seen(variable, wide.columns(self._causes.parents[variable])[reached.argmax()])
        return Monomials.of(factors, len(self._grid), log_coefficient)

    def _never_given(self, wide: Grid, variable: int, row: int, numbers: Seen) -> WorkbenchError:
        """The error for an action that its parents' state rules out."""
        vocabulary, state = self._graph.vocabulary, dict(zip(wide.variables, wide.states[row], strict=True))

        def described(member: int) -> str:
            domain, number = vocabulary.variables[member], {**self._actions.condition.seen, **numbers}.get(member)
            return spell_is(domain.name, domain.values[state[member]] if number is None else plain(number))

        action, context = described(variable), listing(map(described, self._causes.parents[variable]))
        cause = f"the parent state {context} never gives {action}" if context else f"{action} never happens"
        return WorkbenchError(
            f"do({action}) cannot be computed from the distribution: {cause}, so there is nothing to tell what "
            "would follow. Intervene on another value, or declare the parents of every variable."
        )
