"""Forms that write a constraint's text. Each reads as a sentence, with a field for each gap in it."""

from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

from workbench.engine.errors import WorkbenchError, check_choice, check_number
from workbench.engine.graph.variables import Domain
from workbench.engine.language.syntax import Is, Word, quote, spell_is
from workbench.engine.logic.thresholds import allowed
from workbench.panels.panel import View

# A variable's name, its value or None for each of its values, and perhaps how the two compare.
Terms = list[Sequence[Any]]

_RELATIONS = {"exactly": "=", "at least": ">=", "at most": "<="}
_DEMANDS = {"all of": ("{}", " and "), "at least one of": ("{}", " or "), "not all of": ("not ({})", " and ")}


def _spelt(terms: Terms, joint: str = ", ") -> str:
    return joint.join(_term(*term) for term in terms)


def _term(name: str, value: str | View | None, relation: str = "=") -> str:
    """A numeric variable's value may be a relation and a number in one."""
    if value is None:
        return quote(name)
    if isinstance(value, dict):
        if value["number"] is None:
            raise WorkbenchError(f"Type a number for {name}.")
        value, relation = value["number"], value["relation"]
    if value == "" and relation != "=":
        raise WorkbenchError(f"Type a number to compare {name} with.")
    return spell_is(name, value, relation)


def _some(terms: Terms, joint: str = ", ") -> str:
    if not terms:
        raise WorkbenchError("Choose a variable for each empty gap.")
    return _spelt(terms, joint)


def _given(terms: Terms) -> str:
    return f" | {_spelt(terms)}" if terms else ""


def _independence(left: Terms, right: Terms, given: Terms) -> str:
    return f"{_some(left)} _|_ {_some(right)}{_given(given)}"


def _equal(outcome: Terms, group: str, one: str, other: str, given: Terms, sign: str = " = ") -> str:
    return sign.join(f"P({_some(outcome)}{_given([(group, value), *given])})" for value in (one, other))


def _bound(event: Terms, given: Terms, relation: str, number: float | None) -> str:
    if number is None or not 0 <= number <= 1:
        raise WorkbenchError("A probability is a number from 0 to 1.")
    return f"P({_some(event)}{_given(given)}) {_RELATIONS[relation]} {number!r}"


def _mean(quantity: str, given: Terms, relation: str, number: float | None) -> str:
    if number is None:
        raise WorkbenchError("Type a number for the mean.")
    return f"E[{quote(quantity)}{_given(given)}] {_RELATIONS[relation]} {number!r}"


def _equal_means(quantity: str, group: str, one: str, other: str, given: Terms) -> str:
    return " = ".join(f"E[{quote(quantity)}{_given([(group, value), *given])}]" for value in (one, other))


def _trend(moving: str, direction: str, given: Terms, event: Terms | None = None, quantity: str | None = None) -> str:
    conditions = _given([(moving, None), *(term for term in given if list(term[:2]) != [moving, None])])
    subject = f"P({_some(event or [])}{conditions})" if quantity is None else f"E[{quote(quantity)}{conditions}]"
    return f"{subject} {direction} with {quote(moving)}"


def _intervention(cause: str, one: str, other: str | View | None, outcome: Terms, parents: Terms | None) -> str:
    """`parents` is None where the circuit's network knows them."""
    other = None if isinstance(other, dict) and other["number"] is None else other
    effect = _spelt(outcome) or "rest"
    sides = (f"P({effect})" if to is None else f"P({effect} | do({_spelt([(cause, to)])}))" for to in (one, other))
    declared = "" if parents is None else f" with parents({quote(cause)}) = {_spelt(parents) or 'none'}"
    return " = ".join(sides) + declared


def _always(when: Terms, demand: str, then: Terms) -> str:
    frame, joint = _DEMANDS[demand]
    return f"always {_spelt(when, ' and ') + ' -> ' if when else ''}{frame.format(_some(then, joint))}"


def _fair(
    outcome: str, group: str, within: float | None, one: str, other: str, truth: str = "", positive: str | None = None
) -> str:
    given: Terms = [(truth, positive)] if truth else []
    if within is None:
        return _independence([(outcome, None)], [(group, None)], given)
    return f"abs({_equal([(outcome, None)], group, one, other, given, ' - ')}) <= {check_number('The gap', within)!r}"


def _field(kind: str, name: str, label: str, **options: Any) -> View:
    """`picker.js` describes the kinds and their options."""
    return {"kind": kind, "name": name, "label": label, **options}


def _fairness_fields(outcome: str, *truth: View) -> list[View]:
    return [
        _field("variable", "outcome", outcome),
        _field("variable", "group", "is alike in every group of"),
        *truth,
        _field("number", "within", "up to a gap of", empty="none"),
        _field("value", "one", "between", of="group", needs="within"),
        _field("value", "other", "and", of="group", needs="within", last=True),
    ]


class Picker(NamedTuple):
    write: Callable[..., str]
    fields: list[View]


_CONTEXT = _field("terms", "given", "given", values="optional", empty="nothing")
_QUANTITY = _field("variable", "quantity", "The mean of", mean=True)
_RELATION = _field("choice", "relation", "is", options=list(_RELATIONS))
_TWO_GROUPS = [
    _field("variable", "group", "is the same whether"),
    _field("value", "one", "is", of="group"),
    _field("value", "other", "or", of="group", last=True),
    _CONTEXT,
]
_MOVING = _field("variable", "moving", "With more", ordered=True)
_DIRECTION = _field("choice", "direction", "only", options=["rises", "falls"])
PICKERS = {
    "Independence": Picker(
        _independence,
        [_field("terms", "left", "The variables"), _field("terms", "right", "are independent of"), _CONTEXT],
    ),
    "Equal conditionals": Picker(
        _equal, [_field("terms", "outcome", "The probability of", values="optional"), *_TWO_GROUPS]
    ),
    "Value or bound": Picker(
        _bound,
        [
            _field("terms", "event", "The probability of", values="required"),
            _CONTEXT,
            _RELATION,
            _field("number", "number", "the value", start=0.5),
        ],
    ),
    "Mean": Picker(
        _mean, [_QUANTITY, _CONTEXT, _RELATION, _field("number", "number", "the value", of="quantity", mean=True)]
    ),
    "Equal means": Picker(_equal_means, [_QUANTITY, *_TWO_GROUPS]),
    "Rising or falling probability": Picker(
        _trend, [_MOVING, _field("terms", "event", "the probability of", values="required"), _CONTEXT, _DIRECTION]
    ),
    "Rising or falling mean": Picker(_trend, [_MOVING, _QUANTITY | {"label": "the mean of"}, _CONTEXT, _DIRECTION]),
    "Intervention": Picker(
        _intervention,
        [
            _field("variable", "cause", "Setting"),
            _field("value", "one", "to", of="cause", exact=True),
            _field("value", "other", "rather than", of="cause", exact=True, last=True, empty="leaving it alone"),
            _field("terms", "outcome", "does not move", values="optional", empty="all the rest"),
            _field("terms", "parents", "if its parents are", empty="none", blanket="cause"),
        ],
    ),
    "Always": Picker(
        _always,
        [
            _field("terms", "when", "Whenever", values="required", empty="anything happens"),
            _field("choice", "demand", "then", options=list(_DEMANDS)),
            _field("terms", "then", "these hold:", values="required"),
        ],
    ),
    "Demographic parity": Picker(_fair, _fairness_fields("The outcome")),
    "Equal opportunity": Picker(
        _fair,
        _fairness_fields(
            "The prediction",
            _field("variable", "truth", "where the truth"),
            _field("value", "positive", "is", of="truth", last=True),
        ),
    ),
    "Equalised odds": Picker(
        _fair,
        _fairness_fields("The prediction", _field("variable", "truth", "for each value of the truth")),
    ),
}


def offered(variables: Sequence[Domain]) -> list[tuple[str, list[View]]]:
    """Each form's fields. One that needs a variable with an order lists those there are."""
    ordered = [v.name for v in variables if len(v.values) > 1 and (v.pieces.disjoint if v.pieces else _has_order(v))]
    return [
        (name, [field | {"options": ordered} if field.get("ordered") else field for field in picker.fields])
        for name, picker in PICKERS.items()
    ]


def has_scale(variable: Domain) -> bool:
    """Whether to offer thresholds on it. Between two values there is nothing for one to say."""
    return bool(variable.pieces) or (len(variable.values) > 2 and _has_order(variable))


def _has_order(variable: Domain) -> bool:
    try:
        allowed(Is(Word(variable.name), Word(str(variable.values[0])), ">"), variable)
    except WorkbenchError:
        return False
    return True


def compose(picker: str, fields: View, known_parents: Container[str]) -> str:
    """A variable among `known_parents` needs none declared."""
    check_choice("The kind of constraint", picker, PICKERS)
    if fields.get("cause") in known_parents and not fields.get("parents"):
        fields = fields | {"parents": None}
    return PICKERS[picker].write(**fields)
