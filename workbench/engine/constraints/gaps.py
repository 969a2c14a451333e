"""The gap in each of a constraint's cases, and the groups that its violation can hide."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pandas as pd

from workbench.engine.arrays import Flags, Floats, Ints, log_sum_exp
from workbench.engine.constraints.compiled import CompiledConstraint, ConstraintState
from workbench.engine.constraints.constraint import Constraint, as_constraint
from workbench.engine.constraints.lowering import lower, warn_if_causal
from workbench.engine.constraints.monotone import CompiledMonotone
from workbench.engine.constraints.rest import CompiledRest
from workbench.engine.constraints.rules import is_ranging, rule_of
from workbench.engine.constraints.sides import side_values, spell_condition, spell_side, term_values
from workbench.engine.errors import Note, check_whole, shorten, warn
from workbench.engine.graph.weighted import WeightedGraph, check_circuit
from workbench.engine.inference.terms import Monomials
from workbench.engine.language import syntax
from workbench.engine.language.syntax import Expression, Formula, Number, Probability
from workbench.engine.logic.conditions import position_of
from workbench.engine.tables.rows import distinct_rows

# A violation below the first hides a gap that is at least the second, and at least so many times the violation.
_SMALL_VIOLATION, _WIDE_GAP, _TIMES = 0.05, 0.01, 10
# Without smoothing, a constrained fit leaves less than this to a case that no row has.
_EMPTY = 1e-7
# Writes something out, given the way to write each item of a `P(...)`.
_Speller = Callable[[Callable[[Formula], str]], str]


def gaps(circuit: WeightedGraph, constraint: Constraint | str, *, seed: int = 0) -> pd.DataFrame:
    """A row for each of the constraint's equations, worst first, with the equation as its index.

    The columns are the `condition`, its `probability`, the `left` and `right` sides, and the `gap` by which they miss.
    For `A _|_ B | Z` the sides are P(a | b, z) and P(a | z). Of several conditions, the least probable is given.
    A case that cannot occur comes last, and its gap is NaN. Where `rest` has too many equations, it warns and lists
    a sample drawn with `seed`.
    """
    check_circuit(circuit)
    compiled = lower(as_constraint(constraint), circuit, seed=check_whole("seed", seed))
    if compiled.estimated:
        warn(f"{shorten(compiled.constraint.text, 100)!r} has too many equations to list, so these are a sample.")
    warn_if_causal(compiled.constraint, circuit)
    cases = Cases(compiled, compiled.events.log_probs(circuit.weights))
    return cases.table(cases.worst_first())


def hidden_groups(constraints: Iterable[CompiledConstraint], states: Iterable[ConstraintState]) -> Iterator[Note]:
    """A note for each constraint whose small violation hides a small or empty group."""
    for compiled, state in zip(constraints, states, strict=True):
        if finding := Cases(compiled, state.log_probs).hidden_group(state.violation):
            text, violation = shorten(compiled.constraint.text, 100), compiled.as_written(state.violation)
            yield Note(f"The violation of {text} is {violation:.2g}, but that {finding}.", "hidden group")


@dataclass(frozen=True)
class _Comparison:
    """Two sides, with a number for each case. A side is NaN where it has no value."""

    sides: tuple[Expression, Expression]
    relation: str
    left: Floats
    right: Floats
    # The conditional probabilities in it, each with the logarithm of its condition's probability.
    conditions: dict[Probability, Floats]

    @functools.cached_property
    def gap(self) -> Floats:
        excess = self.right - self.left if self.relation == ">=" else self.left - self.right
        return np.abs(excess) if self.relation == "=" else np.maximum(excess, 0.0)

    @functools.cached_property
    def logs(self) -> Floats:
        """As conditions by cases."""
        return np.array(list(self.conditions.values()))

    @functools.cached_property
    def probability(self) -> Floats:
        return np.minimum(np.exp(self.logs.min(axis=0)), 1.0)


def _is_empty(group: Floats, context: Floats) -> Flags:
    return (group <= _EMPTY * context) & (context > _EMPTY)


class Cases:
    """A constraint's equations, one for each combination of values, given the log-probabilities of its events."""

    def __init__(self, compiled: CompiledConstraint, log_probs: Floats) -> None:
        self._compiled, self._log_probs = compiled, log_probs
        self._statement = compiled.constraint.statement
        self._values = term_values(compiled, log_probs)

    @functools.cached_property
    def _written(self) -> _Comparison:
        compiled, statement = self._compiled, self._statement
        if isinstance(statement, syntax.Independence):
            return self._by_group()
        if isinstance(statement, syntax.Always):
            holds, (broken,) = Probability((statement.formula,)), self._values.values()
            return _Comparison((holds, Number(Fraction(1))), "=", 1 - broken, np.ones(1), {holds: np.zeros(1)})
        # These two spell `rest` out.
        spelt_out = isinstance(compiled, CompiledRest | CompiledMonotone)
        one, other = compiled.terms if spelt_out else (statement.left, statement.right)
        left, right = (side_values(side, self._values) for side in (one, other))
        conditions = {p: self._log(term.denominator) for p, term in compiled.terms.items()}
        return _Comparison((one, other), statement.relation, left, right, conditions)

    def _by_group(self, *, swapped: bool = False) -> _Comparison:
        """An independence as P(a | b, z) against P(a | z), whose gap does not shrink with the group b."""
        terms = self._compiled.terms
        joint, *parts = terms
        outcome, group = parts[:: -1 if swapped else 1]
        within = replace(outcome, givens=group.targets + group.givens)
        size = self._log(terms[group].numerator)
        with np.errstate(invalid="ignore"):
            left = np.exp(self._log(terms[joint].numerator) - size)
        return _Comparison((within, outcome), "=", left, self._values[outcome], {within: size})

    def _log(self, part: Monomials) -> Floats:
        return log_sum_exp(part.logs(self._log_probs))

    def worst_first(self) -> Ints:
        """The cases, once each even if a sample repeats them. Those with no gap come last."""
        cases = np.arange(len(self._compiled.grid))
        if self._compiled.estimated:
            cases = np.unique(distinct_rows(self._compiled.grid.states)[1], return_index=True)[1]
        # Gaps that differ only by rounding keep their order.
        return cases[np.argsort(-self._written.gap[cases].astype(np.float32), kind="stable")]

    @property
    def has_gap(self) -> Flags:
        return ~np.isnan(self._written.gap)

    def table(self, cases: Ints) -> pd.DataFrame:
        found = self._written
        equations = self._spelt(
            lambda item: f" {found.relation} ".join(spell_side(s, item) for s in found.sides), cases
        )
        numbers = {name: getattr(found, name)[cases] for name in ("probability", "left", "right", "gap")}
        columns = {"condition": self._conditions(found, cases), **numbers}
        return pd.DataFrame(columns, index=pd.Index(equations, name="equation"))

    def _conditions(self, found: _Comparison, cases: Ints) -> list[str]:
        """The least probable condition in each case."""
        written = list(found.conditions)
        unconditional = np.array([not (p.givens or p.interventions) for p in written])
        rarest = (found.logs[:, cases] + unconditional[:, None]).argmin(axis=0)
        texts = np.empty(len(cases), object)
        for which in np.unique(rarest).tolist():
            chosen = rarest == which
            texts[chosen] = self._spelt(functools.partial(spell_condition, written[which]), cases[chosen])
        return texts.tolist()

    def _spelt(self, speller: _Speller, cases: Ints) -> list[str]:
        """The text for each case, with its values given to the variables that range."""
        grid, vocabulary = self._compiled.grid, self._compiled.events.graph.vocabulary
        columns = {variable: column for column, variable in enumerate(grid.variables)}

        # Where two values of a variable are compared it has two columns, and the first side reads the first.
        lower_side = next(iter(self._compiled.terms))
        lower_items = lower_side.givens + lower_side.interventions

        def field(item: Formula) -> str:
            if columns and is_ranging(item):
                position, is_lower = position_of(item.name, vocabulary), item in lower_items
                return f"{{{grid.variables.index(position) if is_lower else columns[position]}}}"
            return syntax.spell(item).replace("{", "{{").replace("}", "}}")

        template, variables = speller(field), (vocabulary.variables[variable] for variable in grid.variables)
        labels = [[syntax.spell_is(variable.name, value) for value in variable.values] for variable in variables]
        return [template.format(*map(list.__getitem__, labels, state)) for state in grid.states[cases].tolist()]

    def hidden_group(self, violation: float) -> str | None:
        """What a small violation does not show, if anything, in words that follow "The violation"."""
        has_no_groups = rule_of(self._statement) or isinstance(self._compiled, CompiledRest | CompiledMonotone)
        if violation >= _SMALL_VIOLATION or has_no_groups:
            return None
        independence = isinstance(self._statement, syntax.Independence)
        return next(self._hidden_in_independence(violation) if independence else self._hidden_in_comparison(), None)

    def _hidden_in_independence(self, violation: float) -> Iterator[str]:
        """Either side may be the group, since an independence says the same both ways round."""
        assert isinstance(self._statement, syntax.Independence)
        context = np.exp(self._log(next(iter(self._compiled.terms.values())).denominator))
        for found in (self._written, self._by_group(swapped=True)):
            empty = _is_empty(found.probability, context)
            gap = np.where(empty | (context <= _EMPTY), 0.0, np.nan_to_num(found.gap))
            if gap.max() >= max(_WIDE_GAP, _TIMES * violation):
                # Of gaps that are equal but for rounding, the first.
                worst = gap.astype(np.float32).argmax(keepdims=True)
                within, overall = (self._spelt(functools.partial(spell_side, side), worst)[0] for side in found.sides)
                yield (
                    f"hides a small group, of probability {found.probability[worst[0]]:.2g}: {within} is "
                    f"{found.left[worst[0]]:.4g}, where {overall} is {found.right[worst[0]]:.4g}"
                )
            # An outcome that never happens in one of many contexts is no group.
            if found is self._written or not any(map(is_ranging, self._statement.givens)):
                yield from self._empty(found, np.flatnonzero(empty))

    def _hidden_in_comparison(self) -> Iterator[str]:
        """Its sides are conditional already, so only an empty group can hide. A context that none is in is no group."""
        found = self._written
        context = np.exp(found.logs.max(axis=0 if len(found.logs) > 1 else None))
        return self._empty(found, np.flatnonzero(_is_empty(found.probability, context)))

    def _empty(self, found: _Comparison, cases: Ints) -> Iterator[str]:
        if groups := list(dict.fromkeys(self._conditions(found, cases))):
            state = "is all but impossible" if found.probability[cases[0]] else "cannot occur"
            others = f" (one of {len(groups):,} such)" if len(groups) > 1 else ""
            yield f"says nothing of an empty group: {shorten(groups[0], 100)} {state}{others}"
