"""A constraint as the user gives it, and templates that write the text of fairness criteria.

Each template takes names of variables. By default all groups must agree exactly. `groups=(a, b)` compares two of
them, and `within` then allows a gap.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

from workbench.engine.errors import WorkbenchError, check_number, listing, repeats, shorten
from workbench.engine.language.parser import parse_statement
from workbench.engine.language.syntax import Statement, quote, spell_is

DEFAULT_WEIGHT = 100.0


@dataclass(frozen=True)
class Constraint:
    """A statement in the constraint language. With a `weight` it is soft: a penalty, not a requirement."""

    text: str
    _: KW_ONLY
    weight: float | None = None

    def __post_init__(self) -> None:
        self.statement  # noqa: B018 - a syntax error should surface here
        if self.weight is not None:
            object.__setattr__(self, "weight", check_number("A constraint's weight", self.weight))

    @functools.cached_property
    def statement(self) -> Statement:
        """The syntax tree of its text."""
        return parse_statement(self.text)

    @property
    def hard(self) -> bool:
        """Whether it is a requirement, which it is when it has no weight."""
        return self.weight is None

    def __str__(self) -> str:
        return self.text

    def __getstate__(self) -> dict[str, object]:
        """Copies leave the syntax tree out, as copying it would recurse."""
        return {"text": self.text, "weight": self.weight}


Constraints = Constraint | str | Iterable[Constraint | str] | None


def as_constraint(given: object) -> Constraint:
    if isinstance(given, Constraint):
        return given
    if isinstance(given, str):
        return Constraint(given)
    raise WorkbenchError(f"A constraint is text such as 'A _|_ B', or a Constraint, not {shorten(repr(given))}.")


def as_constraints(given: Constraints) -> tuple[Constraint, ...]:
    """One constraint or several, without repeats."""
    if given is None:
        return ()
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    found = tuple(dict.fromkeys(map(as_constraint, items)))
    if repeated := repeats(constraint.text for constraint in found):
        raise WorkbenchError(f"{listing(repeated)} is listed with two different weights. List it once.")
    return found


def demographic_parity(
    outcome: str, group: str, *, groups: Sequence[object] | None = None, within: float | None = None
) -> str:
    """The outcome is distributed alike in every group."""
    return _parity(outcome, group, "", groups, within)


def equal_opportunity(
    prediction: str,
    group: str,
    *,
    truth: str,
    positive: object = 1,
    groups: Sequence[object] | None = None,
    within: float | None = None,
) -> str:
    """Among those whose `truth` is `positive`, the prediction is distributed alike in every group."""
    return _parity(prediction, group, spell_is(truth, positive), groups, within)


def equalised_odds(
    prediction: str, group: str, *, truth: str, groups: Sequence[object] | None = None, within: float | None = None
) -> str:
    """For each value of `truth`, the prediction is distributed alike in every group."""
    return _parity(prediction, group, quote(truth), groups, within)


def _parity(outcome: str, group: str, context: str, groups: Sequence[object] | None, within: float | None) -> str:
    if groups is None and within is None:
        return f"{quote(outcome)} _|_ {quote(group)}" + (f" | {context}" if context else "")
    if groups is None or isinstance(groups, str) or len(groups) != 2:
        raise WorkbenchError("Name the two groups to compare, as in groups=('Female', 'Male').")
    suffix = f", {context}" if context else ""
    one, other = (f"P({quote(outcome)} | {spell_is(group, value)}{suffix})" for value in groups)
    return f"{one} = {other}" if within is None else f"abs({one} - {other}) <= {check_number('within', within)!r}"
