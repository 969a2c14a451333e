"""What can be proved of constraints on a graph: that they always hold, or that no (positive) weights satisfy them."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.logical import LogicalMeasure
from workbench.engine.constraints.lowering import variables_of
from workbench.engine.constraints.measure import Measure
from workbench.engine.constraints.rest import RestMeasure
from workbench.engine.definability.clearing import cleared, spelt_out_events
from workbench.engine.definability.expansion import AtWeights, Expansion, InCells, InWeights, random_rational_weights
from workbench.engine.definability.polynomial import MAX_TERMS, ONE, Polynomial, product, too_many_terms
from workbench.engine.definability.positivity import Row, Simplices
from workbench.engine.errors import LimitError, listing
from workbench.engine.graph import support
from workbench.engine.inference.events import EventSet
from workbench.engine.logic.conditions import describe_state

_MAX_CELLS = 4096
_MAX_EQUATIONS = 4096
_TRIALS = 2


@dataclass(frozen=True)
class Refutation:
    """A proof that no positive weights will do or, if `total`, no weights at all."""

    total: bool
    argument: str


@dataclass(frozen=True)
class _Setting:
    """Unknowns in which to write the constraints, and words for them."""

    simplices: Simplices
    expand: Callable[[EventSet], Expansion]
    words: str
    name_of: Callable[[int], str]


def _settings(circuit: Circuit, measures: Sequence[Measure]) -> Iterator[_Setting]:
    variables = sorted({variable for measure in measures for variable in variables_of(measure.constraint, circuit)})
    if any(isinstance(measure, RestMeasure) for measure in measures):
        variables = list(range(len(circuit.variables)))
    if support.state_count(circuit, variables) <= _MAX_CELLS:
        states = support.allowed_states(circuit, variables)
        yield _Setting(
            Simplices([0] * len(states)),
            lambda events: InCells(events, variables, states),
            f"the joint probabilities of {listing(circuit.vocabulary.names(variables), 6)}",
            lambda cell: f"P({describe_state(circuit.vocabulary, variables, states[cell])})",
        )
    yield _Setting(
        Simplices(circuit.structure.group.tolist()),
        InWeights,
        "the circuit's weights",
        lambda k: circuit.weight_symbols[k],
    )


def _is_listable(measure: Measure) -> bool:
    return not measure.estimated and len(measure) <= _MAX_EQUATIONS


def _rows(measure: Measure, expansion: Expansion, *, at_zero_weights: bool = False) -> list[Row]:
    rows, terms = [], 0
    for equation in cleared(measure, at_zero_weights=at_zero_weights):
        rows.append((equation.gap.substituted(expansion), equation.equality))
        terms += len(rows[-1][0])
        if terms > MAX_TERMS:
            raise too_many_terms()
    return rows


def always_holds(circuit: Circuit, measure: Measure, random: np.random.Generator) -> str | None:
    """Why the constraint holds for all positive weights, or None if that was not proved."""
    structure = circuit.structure
    if isinstance(measure, LogicalMeasure):
        return "the circuit has no path through a state that breaks it" if not measure.can_break else None
    tries = [structure.normalised(random.gamma(1.0, size=structure.num_parameters)) for _ in range(_TRIALS)]
    if not _is_listable(measure) or any(measure.read(weights).violation > 1e-9 for weights in tries):
        return None
    with contextlib.suppress(LimitError):
        points = [AtWeights(measure.events, random_rational_weights(structure, random)) for _ in range(_TRIALS)]
        if not any(equation.gap.substituted(point) for equation in cleared(measure) for point in points):
            return "its two sides are the same polynomial, as exact arithmetic at random weights shows"
    for setting in () if measure.equality else _settings(circuit, [measure]):
        with contextlib.suppress(LimitError):
            if all(setting.simplices.never_positive(gap) for gap, _ in _rows(measure, setting.expand(measure.events))):
                return f"written in {setting.words}, its slack has no negative term"
    return None


def refute(circuit: Circuit, measures: Sequence[Measure]) -> Refutation | None:
    best = _from_logic(measures)
    listable = [measure for measure in measures if _is_listable(measure)]
    for setting in _settings(circuit, listable) if listable else ():
        if best and best.total:
            break
        with contextlib.suppress(LimitError):
            found = _from_signs(setting, listable)
            best = found if found and (found.total or best is None) else best
    return best


def _from_logic(measures: Sequence[Measure]) -> Refutation | None:
    logical = [measure for measure in measures if isinstance(measure, LogicalMeasure)]
    if any(not measure.can_hold for measure in logical):
        return Refutation(True, "every state that the circuit allows breaks the formula")
    if any(measure.can_break for measure in logical):
        return Refutation(False, "the circuit has a path through a state that breaks the formula")
    return None


def _from_signs(setting: _Setting, measures: Sequence[Measure]) -> Refutation | None:
    rows: list[Row] = []
    needed: list[Polynomial] = []
    for measure in measures:
        expansion = setting.expand(measure.events)
        rows += _rows(measure, expansion, at_zero_weights=True)
        needed += [Polynomial.sum(map(expansion, events)) for events in spelt_out_events(measure)]
    vanishing = setting.simplices.vanishing(rows)
    if vanishing is None:
        return None
    source = "an equation" if vanishing.from_one_equation else "a combination of the equations"
    powers = Counter(map(setting.name_of, min(vanishing.monomials)))
    spelt = (
        name + f"^{power}" * (power > 1)
        for name, power in sorted(powers.items(), key=lambda item: (len(item[0]), item[0]))
    )
    example = "·".join(spelt) or "a constant"
    argument = (
        f"written in {setting.words}, {source} has terms of one sign only, such as {example}, so each must be zero"
    )
    if setting.simplices.must_be_zero(ONE, vanishing):
        return Refutation(True, f"{argument}, and that leaves no probability anywhere")
    needed = list(dict.fromkeys(needed))
    with contextlib.suppress(LimitError):
        for factors in itertools.chain(itertools.combinations(needed, 1), [needed]):
            if setting.simplices.must_be_zero(product(factors), vanishing):
                return Refutation(True, f"{argument}, and that makes a condition impossible")
    return Refutation(False, argument)
