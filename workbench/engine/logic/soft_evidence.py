"""Soft evidence: how likely an observation is under each value of a variable, as `likelihood=` gives it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.errors import WorkbenchError, check_number, listing, shorten
from workbench.engine.graph.variables import Domain, Vocabulary
from workbench.engine.language.parser import parse_formula
from workbench.engine.language.syntax import Connective, Formula, Is, Word, atoms
from workbench.engine.logic.conditions import Condition, Factor, truth_of
from workbench.engine.logic.cuts import Cut
from workbench.engine.logic.thresholds import allowed, inside, span_of
from workbench.engine.tables.values import plain

# For each variable, a number for each of its values. A key may also be a formula about that variable.
Likelihood = Mapping[Any, Mapping[Any, float]]
_EXAMPLE = "as in likelihood={'test': {'pos': 0.8, 'neg': 0.2}}"


def soft_evidence(likelihood: Likelihood | None, vocabulary: Vocabulary) -> Condition:
    if likelihood is not None and not hasattr(likelihood, "items"):
        raise WorkbenchError(f"Give soft evidence by variable, {_EXAMPLE}, not {shorten(repr(likelihood))}.")
    condition = Condition()
    for name, numbers in () if likelihood is None else likelihood.items():
        position = vocabulary.position(name)
        condition &= _weighing(position, vocabulary.variables[position], numbers)
    return condition


def _weighing(position: int, variable: Domain, given: Any) -> Condition:
    name = variable.name
    if not hasattr(given, "items"):
        raise WorkbenchError(f"Give a number for each value of {name!r}, {_EXAMPLE}, not {shorten(repr(given))}.")
    cases = [
        (_case(variable, key), check_number(f"The likelihood of {shorten(str(key))!r} for {name!r}", number))
        for key, number in given.items()
    ]
    written = [atom for case, _ in cases for atom in atoms(case)]
    cut = Cut(variable, written)
    counts = np.zeros(len(cut.parts))
    for case, _ in cases:
        counts += truth_of(case, cut.allowed)
    for wrong, fault in ((counts == 0, "no number"), (counts > 1, "more than one number")):
        if wrong.any():
            values = listing(cut.parts[part] for part in np.flatnonzero(wrong))
            raise WorkbenchError(f"The likelihood of {name!r} has {fault} for {values}. Give each value exactly one.")
    if not (largest := max(number for _, number in cases)):
        raise WorkbenchError(f"The likelihood of {name!r} is 0 for every value. Make at least one positive.")

    def of(parts: Any, origin: Any) -> Floats:
        def holds(atom: Is) -> Any:
            return inside(span, parts) if (span := span_of(atom, variable)) else allowed(atom, variable)[origin]

        return np.select([truth_of(case, holds) for case, _ in cases], [number / largest for _, number in cases])

    # A formula that always holds still has the pieces cut at its thresholds.
    cutting = [Connective("->", (atom, atom)) for atom in written] if cut.changes else []
    return Condition(formulas=tuple(cutting), factors=(Factor(position, of, of),))


def _case(variable: Domain, key: Any) -> Formula:
    """A key as a formula: the value that it names, else the formula that it spells."""
    value = Is(Word(variable.name), Word(str(plain(key))))
    try:
        Cut(variable, [value]).allowed(value)
    except WorkbenchError:
        if not isinstance(key, str) or not set(key) & set("<>=≤≥≠"):
            raise
        formula = parse_formula(key)
        for atom in atoms(formula):
            if atom.name.text != variable.name:
                raise atom.name.error(f"The likelihood of {variable.name!r} may mention only that variable.") from None
        return formula
    return value
