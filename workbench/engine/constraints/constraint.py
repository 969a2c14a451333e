"""A constraint as the user gives it, and templates that write the text of fairness criteria.

Each template takes names of variables. Several as the `group` make a group of each combination of their values.
By default all groups must agree exactly. `within` allows a gap between any two, and `groups` compares only some.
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
    found = tuple(dict.fromkeys(map(as_constraint, _listed(given))))
    if repeated := repeats(constraint.text for constraint in found):
        raise WorkbenchError(f"{listing(repeated)} is listed with two different weights. List it once.")
    return found


def demographic_parity(
    outcome: str, group: str | Sequence[str], *, groups: Sequence[object] | None = None, within: float | None = None
) -> str:
    """The outcome is distributed alike in every group."""
    return _parity(outcome, group, "", groups, within)


def equal_opportunity(
    prediction: str,
    group: str | Sequence[str],
    *,
    truth: str,
    positive: object = 1,
    groups: Sequence[object] | None = None,
    within: float | None = None,
) -> str:
    """Among those whose `truth` is `positive`, the prediction is distributed alike in every group."""
    return _parity(prediction, group, spell_is(truth, positive), groups, within)


def equalised_odds(
    prediction: str,
    group: str | Sequence[str],
    *,
    truth: str,
    groups: Sequence[object] | None = None,
    within: float | None = None,
) -> str:
    """For each value of `truth`, the prediction is distributed alike in every group."""
    return _parity(prediction, group, quote(truth), groups, within)


def _parity(outcome: str, group: object, context: str, groups: Sequence[object] | None, within: float | None) -> str:
    if not (columns := _listed(group)):
        raise WorkbenchError("Name at least one column whose values are the groups.")
    gap = None if within is None else repr(check_number("within", within))
    givens = [context] if context else []
    if groups is not None:
        members = [_listed(values) for values in _listed(groups)]
        if len(members) < 2 or any(len(values) != len(columns) for values in members):
            raise WorkbenchError(
                "Name at least two groups to compare, as in groups=('Female', 'Male'). "
                "With several columns, each group is a tuple with a value for each."
            )
        spelt = [list(map(spell_is, columns, values)) for values in members]
        if len(spelt) == 2:
            one, other = (f"P({quote(outcome)} | {', '.join(each + givens)})" for each in spelt)
            return f"{one} = {other}" if gap is None else f"abs({one} - {other}) <= {gap}"
        givens.append(" or ".join(map(" and ".join, spelt)))
    text = f"{quote(outcome)} _|_ {', '.join(map(quote, columns))}" + (f" | {', '.join(givens)}" if givens else "")
    return text if gap is None else f"{text} within {gap}"


def _listed(given: object) -> list[object]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
