"""An equation on the simplex: the sum-to-one conditions substituted, then factored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy

from workbench.engine.definability.polynomial import ONE, Polynomial
from workbench.engine.kernels.structure import Structure

# SymPy factors densely, which can take minutes past these sizes.
_MAX_UNKNOWNS, _MAX_TERMS = 14, 400


def factor_on_simplex(polynomial: Polynomial, structure: Structure, symbols: Sequence[Any]) -> Any:
    """Each sum's last weight is replaced by 1 minus the others, and comes back where that is a whole factor."""
    last = {k: structure.parameters(structure.owner[k]) for k in polynomial.unknowns}
    complements = {k: ONE - Polynomial.total(own[:-1]) for k, own in last.items() if k == own[-1]}
    reduced = polynomial.substituted(lambda k: complements.get(k) or Polynomial.total([k]))
    if not reduced.degree:
        return reduced.as_sympy(symbols.__getitem__)
    shared = reduced.common_factors()
    core = reduced.without(shared)
    coefficient, factors = sympy.Integer(1), [(core.as_sympy(symbols.__getitem__), 1)]
    if len(core.unknowns) <= _MAX_UNKNOWNS and len(core) <= _MAX_TERMS and _may_factor(core):
        coefficient, factors = sympy.factor_list(factors[0][0])
    owners = {structure.owner[k] for k in reduced.unknowns}
    whole = (structure.parameters(owner) for owner in owners)
    restored = {sympy.Add(*(symbols[k] for k in own[:-1])) - 1: -symbols[own[-1]] for own in whole}
    powers = [restored.get(factor, factor) ** power for factor, power in factors]
    result = sympy.Mul(*(symbols[k] for k in shared.elements()), *powers)
    return (
        sympy.Mul(coefficient, result)
        if result.is_Mul or coefficient == 1
        else sympy.Mul(coefficient, result, evaluate=False)
    )


def _may_factor(polynomial: Polynomial) -> bool:
    """A polynomial that stays irreducible along a line, at its full degree, is irreducible."""
    random = np.random.default_rng(0)
    line = {
        k: Polynomial({(): int(random.integers(2, 999)), (0,): int(random.integers(2, 999))})
        for k in sorted(polynomial.unknowns)
    }
    along = polynomial.substituted(line.__getitem__)
    if along.degree < polynomial.degree or not along.degree:
        return True
    t = sympy.Symbol("t")
    return not sympy.Poly(along.as_sympy(lambda _: t), t).is_irreducible
