"""From a constraint's syntax tree to its compiled form on a circuit."""

from collections import Counter
from fractions import Fraction

import numpy as np

from workbench.engine.constraints.arithmetic import difference
from workbench.engine.constraints.compiled import CompiledAlways, CompiledConstraint
from workbench.engine.constraints.constraint import Constraint, as_constraint
from workbench.engine.constraints.monotone import CompiledMonotone, Trend
from workbench.engine.constraints.rest import CompiledRest, RestForm, is_rest, mentions_rest
from workbench.engine.constraints.rules import is_ranging
from workbench.engine.errors import LimitError, WorkbenchError, check_whole, shorten
from workbench.engine.graph.factorisation import warn_if_unfactorised
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.weighted import WeightedGraph, check_circuit
from workbench.engine.inference.adjustment import written_term
from workbench.engine.inference.events import EventSet
from workbench.engine.inference.means import example_of
from workbench.engine.inference.terms import Grid, Items, conditional_term
from workbench.engine.language import syntax
from workbench.engine.language.syntax import (
    Arithmetic,
    Comparison,
    Connective,
    Expression,
    Formula,
    Is,
    Probability,
)
from workbench.engine.logic.causes import Causes
from workbench.engine.logic.conditions import position_of

_MAX_ENTRIES = 5_000_000
# For `rest`: the multiplications that enumerating may take, and the size of the sample beyond that.
_MEASURING = (2e10, 4096)
_TRAINING = (1e8, 256)


def violation(circuit: WeightedGraph, constraint: Constraint | str, *, seed: int = 0) -> float:
    """The largest gap between the constraint's two sides, in probability or a mean's units; 0 where it holds.

    With `rest` it is the total variation: exact while the states can be listed, else an estimate from a sample
    drawn with `seed`, which then has a `standard_error`. A small group adds little to it, and `gaps` shows each one.
    """
    check_circuit(circuit)
    compiled = lower(as_constraint(constraint), circuit, seed=check_whole("seed", seed))
    warn_if_causal(compiled.constraint, circuit)
    return compiled.as_written(compiled.state_at(circuit.weights).violation)


def warn_if_causal(constraint: Constraint, circuit: WeightedGraph) -> None:
    """A constraint with `do` asks a `do` of the circuit, which may have left its network's arrows."""
    statement = constraint.statement
    if isinstance(statement, Comparison) and any(p.interventions for p in statement.written):
        warn_if_unfactorised(circuit)


def lower(
    constraint: Constraint, circuit: WeightedGraph, *, for_training: bool = False, seed: int = 0
) -> CompiledConstraint:
    """The constraint compiled for this circuit's graph, whose weights tell which events are possible."""
    statement = constraint.statement
    if isinstance(statement, syntax.Always):
        return _always(constraint, circuit, statement.formula)
    if isinstance(statement, syntax.Monotone):
        return CompiledMonotone(constraint, circuit)
    statement = _as_comparison(statement)
    causes = Causes(circuit, statement.parents)
    if mentions_rest(statement):
        budget, samples = _TRAINING if for_training else _MEASURING
        exact = RestForm.of(statement, causes).is_enumerable(circuit, budget)
        return CompiledRest(constraint, circuit, None if exact else samples, np.random.default_rng(seed))
    if not (written := statement.written):
        raise WorkbenchError(f"{shorten(constraint.text)!r} mentions no probability. Write one as P(A=1).")
    _refuse_binding_every_value(statement, written, circuit.vocabulary)
    ranging = [position_of(item.name, circuit.vocabulary) for p in written for item in _bare(p)]
    events, grid = EventSet(circuit), Grid.over(ranging, circuit.vocabulary)
    if len(grid) * len(written) > _MAX_ENTRIES:
        raise LimitError(f"The constraint expands to more than {_MAX_ENTRIES:,} probabilities, which is the limit.")
    terms = {probability: written_term(events, grid, probability, causes) for probability in written}
    if isinstance(statement, syntax.Within):
        grid, pairs = grid.pairs([position_of(group.name, circuit.vocabulary) for group in statement.groups])
        terms = {side: terms[side].taken(entries) for side, entries in zip(written, pairs, strict=True)}
    return CompiledConstraint(constraint, events, grid, terms, _gaps(statement), equality=statement.relation == "=")


def _always(constraint: Constraint, circuit: WeightedGraph, formula: Formula) -> CompiledAlways:
    events, grid, vocabulary = EventSet(circuit), Grid.over((), circuit.vocabulary), circuit.vocabulary
    broken = Probability((Connective("not", (formula,)),))
    term = conditional_term(events, grid, Items.of(broken.targets, vocabulary), Items.of((), vocabulary))
    return CompiledAlways(CompiledConstraint(constraint, events, grid, {broken: term}, (broken,), True), formula)


def variables_of(constraint: Constraint, circuit: WeightedGraph) -> list[int]:
    """The variables that a constraint names, with the parents of those it acts on. `rest` as an outcome names none."""
    statement, vocabulary = constraint.statement, circuit.vocabulary
    if isinstance(statement, syntax.Always):
        return sorted({position_of(atom.name, vocabulary) for atom in syntax.atoms(statement.formula)})
    statement = _as_comparison(statement)
    causes, found = Causes(circuit, statement.parents), set()
    if isinstance(statement, syntax.Monotone):
        found |= set(Trend.of(statement, vocabulary).ranging)
    for p in statement.written:
        items = (item for item in p.items if not is_rest(item))
        found |= {position_of(atom.name, vocabulary) for item in items for atom in syntax.atoms(item)}
        found |= {position_of(p.variable, vocabulary)} if isinstance(p, syntax.Mean) else set()
        found |= {parent for action in p.interventions for parent in causes.of(action)}
    return sorted(found)


def _bare(probability: Probability) -> list[Is]:
    items = probability.givens + probability.interventions + probability.targets
    return [item for item in items if is_ranging(item)]


def _as_comparison(statement: Comparison | syntax.Independence) -> Comparison:
    if isinstance(statement, Comparison):
        return statement
    left, right, givens = statement.left, statement.right, statement.givens
    bare = _bare(Probability(left + right + givens))
    counts = Counter(item.name.text for item in bare)
    for item in reversed(bare):
        if is_rest(item):
            raise item.name.error("For independence of all the rest, write P(rest | A) = P(rest).")
        if counts[item.name.text] > 1:
            raise item.name.error(f"{item.name.text!r} appears twice in this independence. Name it once.")
    product = Arithmetic("*", (Probability(left, givens), Probability(right, givens)))
    return Comparison(Probability(left + right, givens), "=", product)


def _gaps(comparison: Comparison) -> tuple[Expression, ...]:
    """What must be 0, or at most 0. A bound on an absolute value becomes two smooth inequalities."""
    low, high = comparison.rising
    if not (isinstance(low, Arithmetic) and low.operator == "abs"):
        return (difference(low, high),)
    inner = low.operands[0]
    if comparison.relation == "=":
        return (inner if isinstance(high, syntax.Number) and high.value == 0 else difference(low, high),)
    return difference(inner, high), difference(difference(syntax.Number(Fraction(0)), inner), high)


def _refuse_binding_every_value(comparison: Comparison, written: list[Probability], vocabulary: Vocabulary) -> None:
    """`P(Rain) = 0.2` would hold for Rain=0 too. A bound that every value can meet, as in `P(A) >= 0.1`, is fine."""
    bare = _bare(Probability(written[0].targets))
    if len(written) > 1 or not bare:
        return
    variable = vocabulary.variables[position_of(bare[0].name, vocabulary)]
    if comparison.relation != "=":
        low, high = comparison.rising
        if len(written[0].targets) > 1 or {type(low), type(high)} != {Probability, syntax.Number}:
            return
        bound = low if isinstance(low, syntax.Number) else high
        assert isinstance(bound, syntax.Number)
        total = bound.value * len(variable.values)
        if total <= 1 if bound is low else total >= 1:
            return
    raise bare[0].name.error(
        f"Without a value, {variable.name!r} ranges over all its values, and this would bind each of them. "
        f"Did you mean {example_of(variable)}?"
    )
