"""Which of a variable's values satisfy one atom, such as `colour=red`, `age > 40` or `level >= high`."""

import contextlib
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from workbench.engine.arrays import Flags, Ints
from workbench.engine.errors import WorkbenchError, listing, shorten
from workbench.engine.graph.variables import Domain
from workbench.engine.language.syntax import Is, Word, spell, spell_is
from workbench.engine.tables.pieces import Pieces, Span
from workbench.engine.tables.ranges import number_in, span_in
from workbench.engine.tables.values import Ordered, in_order, plain

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _beside(span: Span, relation: str) -> Span:
    """The numbers that stand in a relation to a number or a bin."""
    return {
        "=": span,
        "<": Span(high=span.low, with_high=not span.with_low),
        "<=": Span(high=span.high, with_high=span.with_high),
        ">": Span(span.high, with_low=not span.with_high),
        ">=": Span(span.low, with_low=span.with_low),
    }[relation]


def code_of(atom: Is, variable: Domain) -> int:
    """The code of the value that is named. A bare Boolean variable means 1."""
    if atom.value is None and variable.pieces is not None:
        raise atom.name.error(f"{variable.name!r} is a number, so compare it, as in {spell_is(variable.name, 0, '>')}.")
    if atom.value is None and not variable.is_boolean:
        raise atom.name.error(
            f"{variable.name!r} is not Boolean, so it needs a value here, as in "
            f"{spell_is(variable.name, variable.values[0])}. Its values are {listing(variable.values)}."
        )
    try:
        return variable.code(1 if atom.value is None else atom.value.text)
    except WorkbenchError as error:
        raise (atom.value or atom.name).error(error.note) from None


def span_of(atom: Is, variable: Domain) -> Span | None:
    """The numbers that an atom allows. None if its variable is discrete, or it names a piece."""
    if variable.pieces is None or atom.value is None:
        return None
    if atom.relation == "=" and number_in(atom.value.text) is None:
        with contextlib.suppress(WorkbenchError):
            variable.code(atom.value.text)
            return None
    if (named := span_in(atom.value.text)) is None:
        raise atom.value.error(f"{variable.name!r} is a number, which {shorten(atom.value.text)!r} is not.")
    return _beside(named._replace(low=float(named.low), high=float(named.high)), atom.relation)


def inside(span: Span, pieces: Pieces) -> Flags:
    """Which pieces lie wholly in a span."""
    span = span.whole() if pieces.whole else span
    # A cut may lie one float above its threshold, so that the number itself falls below it.
    ranges = (span.low <= pieces.lows) & (pieces.highs <= np.nextafter(span.high, np.inf)) & (span.low < span.high)
    return np.where(pieces.is_point, span.holds(pieces.lows), ranges)


def ends_within(span: Span, pieces: Pieces) -> set[float]:
    """The ends of a span that fall inside some piece."""
    span = span.whole() if pieces.whole else span
    ends = (span.low, span.high) if span.low < span.high else ()
    return {end for end in ends if ((pieces.lows < end) & (np.nextafter(end, np.inf) < pieces.highs)).any()}


def allowed(atom: Is, variable: Domain) -> Flags:
    """For each value, whether the atom holds. A threshold inside a piece has no such answer: see `Cut`."""
    if variable.pieces is not None and (span := span_of(atom, variable)):
        if ends_within(span, variable.pieces):
            raise atom.name.error(
                f"{spell(atom)} falls inside a piece of {variable.name!r}, and here it must fall between them. "
                f"They are {listing(variable.values)}."
            )
        return inside(span, variable.pieces)
    if atom.relation == "=":
        return np.arange(len(variable.values)) == code_of(atom, variable)
    assert atom.value is not None
    spans = list(itertools.takewhile(bool, map(span_in, variable.values)))
    number = number_in(atom.value.text)
    if len(spans) < len(variable.values):
        ranks = _label_ranks(atom.name, variable, "Name the values you mean, joined by `or`. Or declare")
    elif number is not None:
        return _on_a_cut(atom, variable, spans, number)  # type: ignore[arg-type]
    else:
        ranks = [span[:2] for span in spans if span]
    bound = ranks[code_of(atom, variable)]
    return np.array([_COMPARE[atom.relation](rank, bound) for rank in ranks])


def rising_order(name: Word, variable: Domain) -> Ints:
    """The codes from the lowest value to the highest. An interval comes again after each point inside it."""
    if (pieces := variable.pieces) is not None:
        places = [(piece.low, piece.high, code) for code, piece in enumerate(pieces)]
        for at in pieces.lows[pieces.is_point].tolist():
            around = np.flatnonzero((pieces.lows < at) & (at < pieces.highs))
            places += [(at, math.inf, code) for code in around.tolist()]
        return np.array([code for *_, code in sorted(places)])
    spans = [span[:2] for span in map(span_in, variable.values) if span]
    ranks = spans if len(spans) == len(variable.values) else _label_ranks(name, variable, "Declare")
    return np.array(sorted(range(len(ranks)), key=ranks.__getitem__))


def _label_ranks(name: Word, variable: Domain, advice: str) -> Sequence[Any]:
    """Labels are in the order listed, unless that is only the alphabet's, as a column of plain text gives."""
    values = variable.values
    if values == in_order(values) and not isinstance(values, Ordered):
        raise name.error(
            f"{variable.name!r} has no known order: its values, {listing(values)}, are just in alphabetical order. "
            f"{advice} the order, by making the column or the variable's "
            "values a pd.Categorical(..., categories=[...], ordered=True)."
        )
    return range(len(values))


def _on_a_cut(atom: Is, variable: Domain, bins: list[Span], number: float) -> Flags:
    """Which numbers or bins satisfy a threshold. None may lie on both sides of it."""
    worded = ["to" in str(value) for value in variable.values]
    tops = {span.high for span in bins}
    if any(word and span.low not in tops and span.low > min(tops) for span, word in zip(bins, worded, strict=True)):
        # With gaps, as in `18 to 29` and `30 to 39`, a bin includes both its ends.
        bins = [span._replace(with_low=span.with_low or word) for span, word in zip(bins, worded, strict=True)]
    # The Discretiser cuts between the numbers that it saw, so only a whole cut is likely to be one of them.
    between = number % 1 and any(str(value).startswith("up to") for value in variable.values)
    above = []
    for span, value in zip(bins, variable.values, strict=True):
        sides = {False} if span.low < number else set()
        sides |= {True} if span.high > number else set()
        if span.holds(number) and not (between and sides):
            sides.add(atom.relation in ("<", ">="))
        if len(sides) > 1:
            ends = sorted({end for span in bins for end in span[:2] if math.isfinite(end)})
            signs = "<= or >" if number == span.high else "< or >="
            advice = f" That bin includes {plain(number)}, so compare with {signs}." if number in span[:2] else ""
            raise (atom.value or atom.name).error(
                f"{variable.name!r} was binned, and {spell(atom)} would split the bin {value!r}.{advice} "
                + (f"The cuts are {listing(map(plain, ends), 40)}." if ends else "It has no cuts.")
            )
        above.append(True in sides)
    return np.array(above) == (atom.relation[0] == ">")
