"""Fairness criteria, written out in the constraint language.

Each takes names of variables and returns text. By default all groups must agree exactly. `groups=(a, b)` compares
two of them, and `within` then allows a gap.
"""

from collections.abc import Sequence

from workbench.engine.errors import WorkbenchError, check_number
from workbench.engine.language.syntax import quote, quote_value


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
    return _parity(prediction, group, f"{quote(truth)}={quote_value(positive)}", groups, within)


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
    one, other = (f"P({quote(outcome)} | {quote(group)}={quote_value(value)}{suffix})" for value in groups)
    return f"{one} = {other}" if within is None else f"abs({one} - {other}) <= {check_number('within', within)!r}"
