"""Circuits written with `+` and `*`. A sub-circuit used twice is shared."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from workbench.engine.errors import WorkbenchError, check_number, listing, shorten

if TYPE_CHECKING:
    from workbench.engine.circuits.circuit import Circuit
    from workbench.engine.circuits.variables import Variable


@dataclass(frozen=True, eq=False)
class Part:
    """A piece of an expression. It is flattened to arrays only when the circuit is first used."""

    kind: Literal["indicator", "circuit", "leaf", "+", "*", "scaled"]
    operands: tuple[Part, ...] = ()
    # A variable with a code or with probabilities, a whole circuit, or a weight.
    content: Any = None

    def circuit(self) -> Circuit:
        from workbench.engine.circuits.written import WrittenCircuit

        return WrittenCircuit(self)


class Algebra:
    """Gives `+` and `*` to variables and circuits."""

    # Makes NumPy scalars defer to __rmul__.
    __array_ufunc__ = None

    def _part(self) -> Part:
        raise NotImplementedError

    def __add__(self, other: Algebra | int) -> Circuit:
        if isinstance(other, Algebra):
            return Part("+", (self._part(), other._part())).circuit()
        if isinstance(other, int) and other == 0:  # where sum() starts
            return self._part().circuit()
        raise WorkbenchError(f"Cannot add {shorten(repr(other))} to a circuit; add weighted circuits.")

    def __mul__(self, other: Algebra | float) -> Circuit:
        if isinstance(other, Algebra):
            return Part("*", (self._part(), other._part())).circuit()
        return Part("scaled", (self._part(),), check_number("A weight", other)).circuit()

    __radd__ = __add__
    __rmul__ = __mul__


def indicator(variable: Variable, code: int) -> Part:
    return Part("indicator", content=(variable, code))


def leaf(variable: Variable, distribution: Any) -> Part:
    """A distribution over one variable, from P(1), a list in the order of its values, or a mapping."""
    if isinstance(distribution, numbers.Real) and variable.is_boolean:
        if not 0 <= float(distribution) <= 1:
            raise WorkbenchError(f"P({variable.name}=1) is {distribution}; give a number from 0 to 1.")
        distribution = {1: float(distribution), 0: 1 - float(distribution)}
    is_list = isinstance(distribution, list | tuple | range) or np.ndim(distribution) == 1
    if is_list and len(distribution) == len(variable.values):
        distribution = dict(zip(variable.values, distribution, strict=True))
    if not isinstance(distribution, Mapping):
        raise WorkbenchError(f"Give {variable.name!r} a probability for each of {listing(variable.values)}.")
    by_code = {variable.code(value): check_number("A probability", p) for value, p in distribution.items()}
    total = sum(by_code.values())
    if abs(total - 1) > 1e-6:
        raise WorkbenchError(f"The probabilities of {variable.name!r} add up to {total:g}; make them add to 1.")
    unnamed = {code: 0.0 for code in range(len(variable.values)) if code not in by_code}
    return Part("leaf", content=(variable, by_code | unnamed))
