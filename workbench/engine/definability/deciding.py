"""Can these constraints hold? Z3's exact real arithmetic says yes or no, if it can within a budget."""

import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.definability import expansion
from workbench.engine.definability.clearing import has_rounded_factors
from workbench.engine.definability.formulas import Formula
from workbench.engine.definability.proofs import IN_ITS_STRUCTURE, Refutation, any_distribution, variables_deciding
from workbench.engine.definability.smt import GaveUp
from workbench.engine.definability.witnesses import WitnessSearch, fresh_violation, off_the_boundary
from workbench.engine.errors import LimitError
from workbench.engine.graph import support

_MAX_EQUATIONS = _MAX_CELLS = 256
_MAX_GIVEN_UP = 2
BY_SOLVER = "as the solver Z3 proves in exact arithmetic"


@dataclass(frozen=True)
class Decision:
    """`holds` is True with a checked `witness`, False if that is proved, and None if neither."""

    holds: bool | None
    witness: Circuit | None = None
    # Whether the whole budget was spent.
    gave_up: bool = False


def decide(
    circuit: Circuit,
    constraints: Sequence[CompiledConstraint],
    *,
    positive: bool,
    broken: CompiledConstraint | None = None,
    in_weights: bool = True,
) -> Decision:
    """Whether some weights, all `positive` or else any, satisfy the constraints and break the one that is `broken`.

    So `broken` at `P(...) <= t` asks for a value above t. Unless `in_weights`, the question is about any
    distribution over the circuit's states, and the answer is never yes.
    """
    stated = [compiled for compiled in constraints if _can_be_stated(compiled)]
    if not (_can_be_stated(broken) if broken is not None else stated):
        return Decision(None)
    try:
        asked = [*stated, *([] if broken is None else [broken])]
        formula, shares = _blank(circuit, asked, positive=positive, in_weights=in_weights)
        for at, compiled in enumerate(asked):
            formula.require(compiled, broken=at == len(stated))
        weights = formula.solution(shares)
    except LimitError as error:
        return Decision(None, gave_up=isinstance(error, GaveUp))
    if weights is None:
        return Decision(False)
    if in_weights:
        search = WitnessSearch(circuit, constraints, np.random.default_rng(0))
        witness = search.near(weights, exact=formula.exact and len(stated) == len(constraints))
        if witness and (broken is None or 0 < fresh_violation(witness, broken) < np.inf):
            return Decision(True, witness)
    return Decision(None)


def _blank(
    circuit: Circuit, asked: Sequence[CompiledConstraint], *, positive: bool, in_weights: bool
) -> tuple[Formula, Floats]:
    """A formula that claims nothing yet, and some positive values of its unknowns."""
    if in_weights:
        formula = Formula(circuit.structure.group.tolist(), expansion.in_weights, positive, in_weights=True)
        return formula, off_the_boundary(circuit)
    variables = variables_deciding(circuit, [compiled.constraint for compiled in asked])
    if support.state_count(circuit, variables) > _MAX_CELLS:
        raise LimitError("There are too many states for Z3.")
    states = support.allowed_states(circuit, variables)
    in_cells = functools.partial(expansion.in_cells, variables, states)
    return Formula([0] * len(states), in_cells, positive, in_weights=False), np.ones(len(states))


def _can_be_stated(compiled: CompiledConstraint) -> bool:
    return len(compiled) <= _MAX_EQUATIONS and not (compiled.estimated or has_rounded_factors(compiled))


class Prover:
    """The questions behind one verdict. Each is asked once, and none after Z3 has given up on a few."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, Decision] = {}

    def decide(self, circuit: Circuit, constraints: Sequence[CompiledConstraint], **question: Any) -> Decision:
        key = (tuple(constraints), frozenset(({"in_weights": True} | question).items()))
        if key not in self._answers:
            is_spent = sum(answer.gave_up for answer in self._answers.values()) >= _MAX_GIVEN_UP
            self._answers[key] = Decision(None) if is_spent else decide(circuit, constraints, **question)
        return self._answers[key]

    def refute(
        self, circuit: Circuit, constraints: Sequence[CompiledConstraint], *, total: bool, in_weights: bool = True
    ) -> Refutation | None:
        """That no positive weights will do or, if `total`, none at all. It rests on the structure only if it must."""
        holds = self.decide(circuit, constraints, positive=not total).holds if in_weights else None
        if holds:
            return None
        variables = variables_deciding(circuit, [compiled.constraint for compiled in constraints])
        if self.decide(circuit, constraints, positive=not total, in_weights=False).holds is False:
            words, subject = "the joint probabilities", any_distribution(circuit, variables)
        elif holds is False:
            words, subject = "the circuit's weights", IN_ITS_STRUCTURE
        else:
            return None
        argument = f"written in {words}, there is no {'solution' if total else 'positive solution'}, {BY_SOLVER}"
        return Refutation(total, argument, subject, by_solver=True)
