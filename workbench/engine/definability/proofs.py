"""What can be proved of constraints on a graph: that they always hold, or that no (positive) weights satisfy them."""

import contextlib
import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.compiled import CompiledAlways, CompiledConstraint
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.lowering import variables_of
from workbench.engine.constraints.rest import mentions_rest
from workbench.engine.definability import expansion
from workbench.engine.definability.clearing import cleared, has_rounded_factors, spelt_out_events
from workbench.engine.definability.coefficients import MARGIN
from workbench.engine.definability.expansion import Expansion, random_rational_weights
from workbench.engine.definability.polynomial import MAX_TERMS, ONE, Polynomial, product, too_many_terms
from workbench.engine.definability.positivity import Row, Simplices, Vanishing
from workbench.engine.errors import LimitError, listing
from workbench.engine.graph import support
from workbench.engine.language.syntax import Comparison
from workbench.engine.logic.conditions import describe_state

MAX_CELLS = 4096
_MAX_EQUATIONS = 4096
_TRIALS, _UNEVEN_TRIALS = 2, 32
_ANYWHERE = "No distribution satisfies"
_ON_ITS_STATES = "No distribution over the states that this circuit allows satisfies"
IN_ITS_STRUCTURE = "No weights satisfy"


@dataclass(frozen=True)
class Refutation:
    """A proof that no positive weights will do or, if `total`, no weights at all."""

    total: bool
    argument: str
    # What it rules out, as the start of a sentence.
    subject: str = _ON_ITS_STATES
    # For a proof from signs, what it takes to write it out.
    working: "Working | None" = field(default=None, repr=False, compare=False)
    by_solver: bool = False

    @property
    def structural(self) -> bool:
        """Whether it rests on the graph, so that another over the same states might do."""
        return self.subject == IN_ITS_STRUCTURE


@dataclass(frozen=True)
class Setting:
    """Unknowns in which to write the constraints, and words for them."""

    simplices: Simplices
    expand: expansion.Expander
    words: str
    name_of: Callable[[int], str]
    subject: str


@dataclass(frozen=True)
class Working:
    """`vanishing` combines the rows of the constraints. It makes `doomed` zero, which no solution may."""

    setting: Setting
    constraints: Sequence[CompiledConstraint]
    vanishing: Vanishing
    doomed: Polynomial | None = None

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """It holds functions, so a copy of a proof has None in its place."""
        return type(None), ()


def variables_deciding(circuit: Circuit, constraints: Sequence[Constraint]) -> list[int]:
    """Those whose joint distribution decides whether the constraints hold."""
    if any(isinstance(c.statement, Comparison) and mentions_rest(c.statement) for c in constraints):
        return list(range(len(circuit.variables)))
    return sorted({variable for constraint in constraints for variable in variables_of(constraint, circuit)})


def any_distribution(circuit: Circuit, variables: list[int]) -> str:
    """The subject of a proof in the joint probabilities of these variables."""
    has_all = len(support.allowed_states(circuit, variables)) == support.state_count(circuit, variables)
    return _ANYWHERE if has_all else _ON_ITS_STATES


def settings(circuit: Circuit, constraints: Sequence[CompiledConstraint], *, brief: bool = False) -> Iterator[Setting]:
    variables = variables_deciding(circuit, [compiled.constraint for compiled in constraints])
    if support.state_count(circuit, variables) <= MAX_CELLS:
        states = support.allowed_states(circuit, variables)
        yield Setting(
            Simplices([0] * len(states), brief=brief),
            functools.partial(expansion.in_cells, variables, states),
            f"the joint probabilities of {listing(circuit.vocabulary.names(variables), 6)}",
            lambda cell: f"P({describe_state(circuit.vocabulary, variables, states[cell])})",
            any_distribution(circuit, variables),
        )
    at_each_sum = Simplices(circuit.structure.group.tolist(), brief=brief)
    yield Setting(
        at_each_sum,
        expansion.in_weights,
        "the circuit's weights",
        lambda k: circuit.weight_symbols[k],
        IN_ITS_STRUCTURE,
    )


def _is_listable(compiled: CompiledConstraint) -> bool:
    is_exact = not (compiled.estimated or has_rounded_factors(compiled))
    return is_exact and len(compiled.grid) * len(compiled.gaps) <= _MAX_EQUATIONS


def rows_of(compiled: CompiledConstraint, written: Expansion, *, to_refute: bool = False) -> list[Row]:
    """Rows that imply the constraint or, `to_refute` it, that it implies. They leave room for any rounding."""
    rows: list[Row] = []
    terms = 0
    for equation in cleared(compiled, at_zero_weights=to_refute):
        gap = equation.gap.substituted(written)
        if written.coefficients.rounded:
            error = Polynomial({events: MARGIN * max(factor, -factor) for events, factor in equation.gap.terms.items()})
            error = error.substituted(written).scaled(-1 if to_refute else 1)
            rows += [(side + error, False) for side in (gap, -gap)[: 1 + equation.equality]]
        else:
            rows.append((gap, equation.equality))
        terms += len(gap)
        if terms > MAX_TERMS:
            raise too_many_terms()
    return rows


def seems_to_hold(circuit: Circuit, compiled: CompiledConstraint, random: np.random.Generator) -> bool:
    """At some random weights. An inequality may fail only near a corner, so it gets more, and uneven ones."""
    if isinstance(compiled, CompiledAlways):
        return not compiled.can_break
    count, spread = (_TRIALS, 2.0) if compiled.equality else (_UNEVEN_TRIALS, 200.0)
    tries = (circuit.structure.normalised(spread ** random.random(circuit.num_parameters)) for _ in range(count))
    return all(compiled.state_at(weights).violation <= 1e-9 for weights in tries)


def always_holds(circuit: Circuit, compiled: CompiledConstraint, random: np.random.Generator) -> str | None:
    """Why the constraint holds for all positive weights, or None if that was not proved."""
    structure = circuit.structure
    if isinstance(compiled, CompiledAlways):
        return "the circuit has no path through a state that breaks it" if not compiled.can_break else None
    if not _is_listable(compiled):
        return None
    with contextlib.suppress(LimitError):
        weights = (random_rational_weights(structure, random) for _ in range(_TRIALS))
        points = [expansion.at_weights(compiled.events, each, random) for each in weights]
        if not any(equation.gap.substituted(point) for equation in cleared(compiled) for point in points):
            return "its two sides are the same polynomial, as exact arithmetic at random weights shows"
    for setting in () if compiled.equality else settings(circuit, [compiled]):
        with contextlib.suppress(LimitError):
            rows = rows_of(compiled, Expansion(compiled.events, setting.expand))
            if all(setting.simplices.without_positive_terms(gap) is not None for gap, _ in rows):
                return f"written in {setting.words}, its slack has no negative term"
    return None


def refute(
    circuit: Circuit,
    constraints: Sequence[CompiledConstraint],
    *,
    in_weights: bool = True,
    total: bool = True,
    brief: bool = False,
) -> Refutation | None:
    """Unless `in_weights`, only by proofs for any graph over the same states. Unless `total`, the first will do.

    With `brief`, only a short proof is sought.
    """
    best = _from_logic(constraints)
    listable = [compiled for compiled in constraints if _is_listable(compiled)]
    for setting in settings(circuit, listable, brief=brief) if listable else ():
        if (best and (best.total or not total)) or (setting.subject == IN_ITS_STRUCTURE and not in_weights):
            break
        with contextlib.suppress(LimitError):
            found = _from_signs(setting, listable, total)
            best = found if found and (found.total or best is None) else best
    return best


def _from_logic(constraints: Sequence[CompiledConstraint]) -> Refutation | None:
    logical = [compiled for compiled in constraints if isinstance(compiled, CompiledAlways)]
    if any(not compiled.can_hold for compiled in logical):
        return Refutation(True, "every state that the circuit allows breaks the formula")
    if any(compiled.can_break for compiled in logical):
        return Refutation(False, "the circuit has a path through a state that breaks the formula")
    return None


def _from_signs(setting: Setting, constraints: Sequence[CompiledConstraint], total: bool) -> Refutation | None:
    rows: list[Row] = []
    needed: list[Polynomial] = []
    for compiled in constraints:
        written = Expansion(compiled.events, setting.expand)
        rows += rows_of(compiled, written, to_refute=True)
        needed += [Polynomial.sum(map(written, events)) for events in spelt_out_events(compiled)]
    needed, best = list(dict.fromkeys(needed)), None
    # To compare two groups of many, an independence's equations must each be multiplied by a further probability.
    for extra_degree in (0, 1) if len(constraints) > 1 and setting.subject != IN_ITS_STRUCTURE else (0,):
        if vanishing := setting.simplices.vanishing(rows, extra_degree=extra_degree):
            found = _from_vanishing(Working(setting, constraints, vanishing), needed)
            if found.total or not total:
                return found
            best = best or found
    return best


def _from_vanishing(working: Working, needed: list[Polynomial]) -> Refutation:
    setting, vanishing = working.setting, working.vanishing
    source = "an equation" if vanishing.from_one_equation else "a combination of the equations"
    powers = Counter(sorted(map(setting.name_of, min(vanishing.monomials)), key=lambda name: (len(name), name)))
    example = "·".join(name + f"^{power}" * (power > 1) for name, power in powers.items()) or "a constant"
    argument = (
        f"written in {setting.words}, {source} has terms of one sign only, such as {example}, so each must be zero"
    )
    if setting.simplices.must_be_zero(ONE, vanishing):
        argument += ", and that leaves no probability anywhere"
        return Refutation(True, argument, setting.subject, replace(working, doomed=ONE))
    with contextlib.suppress(LimitError):
        for factors in itertools.chain(itertools.combinations(needed, 1), [needed]):
            if setting.simplices.must_be_zero(doomed := product(factors), vanishing):
                argument += ", and that makes a condition impossible"
                return Refutation(True, argument, setting.subject, replace(working, doomed=doomed))
    return Refutation(False, argument, setting.subject, working)
