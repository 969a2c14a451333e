"""Can these constraints hold? Z3's exact real arithmetic says yes or no, if it can within a budget."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.definability import expansion
from workbench.engine.definability.clearing import has_rounded_factors
from workbench.engine.definability.formulas import Formula
from workbench.engine.definability.proofs import variables_deciding
from workbench.engine.definability.witnesses import WitnessSearch, fresh_violation
from workbench.engine.errors import LimitError
from workbench.engine.graph import support

_MAX_EQUATIONS = _MAX_CELLS = 256


@dataclass(frozen=True)
class Decision:
    """`holds` is True with a checked `witness`, False if that is proved, and None if neither."""

    holds: bool | None
    witness: Circuit | None = None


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
    asked = [*stated, *([] if broken is None else [broken])]
    with contextlib.suppress(LimitError):
        if in_weights:
            formula = Formula(circuit.structure.group.tolist(), expansion.in_weights, positive, in_weights=True)
        else:
            variables = variables_deciding(circuit, [compiled.constraint for compiled in asked])
            if support.state_count(circuit, variables) > _MAX_CELLS:
                return Decision(None)
            states = support.allowed_states(circuit, variables)
            in_cells = functools.partial(expansion.in_cells, variables, states)
            formula = Formula([0] * len(states), in_cells, positive, in_weights=False)
        for at, compiled in enumerate(asked):
            formula.require(compiled, broken=at == len(stated))
        if (weights := formula.solution()) is None:
            return Decision(False)
        if in_weights:
            search = WitnessSearch(circuit, constraints, np.random.default_rng(0))
            witness = search.near(weights, exact=formula.exact and len(stated) == len(constraints))
            if witness and (broken is None or 0 < fresh_violation(witness, broken) < np.inf):
                return Decision(True, witness)
    return Decision(None)


def _can_be_stated(compiled: CompiledConstraint) -> bool:
    return len(compiled) <= _MAX_EQUATIONS and not (compiled.estimated or has_rounded_factors(compiled))
