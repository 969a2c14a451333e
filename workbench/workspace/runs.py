"""What a run was given, and the words that describe it. Labels come from here, never from the controls."""

import itertools
from dataclasses import replace

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import DEFAULT_WEIGHT
from workbench.engine.errors import shorten
from workbench.views.labels import counted
from workbench.workspace import opening, rules
from workbench.workspace.document import Data, Document, Entry, Pin, Setup, Stamp

_MOST_NAMED = 3


def setup_of(document: Document, circuit: Circuit) -> Setup:
    """For a run of this document, whose first step gave that circuit. It reads every row."""
    table, required = document.require_table(), rules.required(document)
    # A method that is not exact penalises hard constraints too.
    entries = (
        e if e in required or not e.hard else Entry(e.text, True, False, DEFAULT_WEIGHT) for e in document.ticked
    )
    valid = document.valid.stamp if document.valid else None
    return Setup(tuple(entries), document.settings, table.stamp, valid, rules.rows_allowed(circuit, table))


def _strength(entry: Entry) -> str:
    return "" if entry.hard else f" (soft, weight {entry.weight:g})"


def _stamped(stamp: Stamp) -> str:
    return f"{stamp.name}, {counted(stamp.rows, 'row')}"


def title(setup: Setup) -> str:
    """The method and the first constraints."""
    named = [shorten(entry.text) + _strength(entry) for entry in setup.constraints[:_MOST_NAMED]]
    more = len(setup.constraints) - len(named)
    return f"{setup.settings.method}, {'; '.join(named) or 'unconstrained'}" + (f" and {more} more" if more else "")


def facts(setup: Setup) -> dict[str, str]:
    """All of it, by heading."""
    settings, left_out = setup.settings, setup.table.rows - setup.covered
    listed = [entry.text + (_strength(entry) or " (hard)") for entry in setup.constraints]
    arrows = "" if settings.keep_arrows else ", arrows freed"
    return {
        "constraints": "; ".join(listed) or "none",
        "method": settings.method,
        "settings": f"smoothing {settings.smoothing:g}, seed {settings.seed}{arrows}",
        "data": _stamped(setup.table)
        + (f", {left_out:,} of them ruled out" if left_out else "")
        + (f"; held out: {_stamped(setup.valid)}" if setup.valid else ""),
    }


def sentences(pin: Pin) -> list[str]:
    """Nothing for a pin that has no setup."""
    return [f"{heading.capitalize()}: {fact}." for heading, fact in facts(pin.setup).items()] if pin.setup else []


def coverage(setup: Setup | None, table: Data | None) -> str:
    """The end of a curve's label: the rows that it is over, unless they are all those of this table."""
    if setup is None:
        return ""
    if table is not None and setup.table.digest == table.stamp.digest:
        return "" if setup.covered == setup.table.rows else f", {counted(setup.covered, 'row')}"
    earlier = "an earlier " if table is not None and table.name == setup.table.name else ""
    return f", {counted(setup.covered, 'row')} of {earlier}{setup.table.name}"


def comparable(document: Document) -> list[Pin]:
    """The pins whose curves can share a chart with the model's. A likelihood of other variables cannot."""
    names = document.circuit.vocabulary.domains.keys()
    return [pin for pin in document.pins if pin.points and pin.circuit.vocabulary.domains.keys() == names]


def short_name(pin: Pin) -> str:
    """For a legend. A name that the user gave stays whole."""
    number, colon, _ = pin.name.partition(":")
    return f"run {number}" if colon and number.isdecimal() else pin.name


def pinned(document: Document, run: Pin | None) -> Document:
    """With a pin of that run or, if there is none, of the model on the screen."""
    restored = (pin for pin in document.pins if pin.circuit is document.circuit)
    pin = run or next(restored, Pin("", document.circuit, model=document.name))
    taken = {other.name.partition(":")[0] for other in document.pins}
    number = next(number for number in itertools.count(1) if str(number) not in taken)
    about = title(pin.setup) if pin.setup else shorten(pin.model or document.name)
    return replace(document, pins=(*document.pins, replace(pin, name=f"{number}: {about}")))


def is_of_this_model(pin: Pin, document: Document) -> bool:
    """Whether Reset can lead from the pin to the document's start."""
    circuit, start = pin.circuit, document.start
    same_graph = all(map(np.array_equal, circuit.structure.arrays, start.structure.arrays))
    return (circuit.variables == start.variables and (pin.model == document.name or same_graph)) or bool(
        rules.built_in(document.constraints, circuit, start)
    )


def restored(document: Document, pin: Pin) -> Document:
    """Only the model changes. One that has nothing to do with the start is opened as a circuit is."""
    if is_of_this_model(pin, document):
        return replace(document, circuit=pin.circuit, draft=None)
    return replace(opening.with_circuit(document, pin.model or pin.name, pin.circuit), settings=document.settings)
