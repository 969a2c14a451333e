"""The work that an edit leaves behind, found by comparing the documents, so that no action has to remember."""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace

import numpy as np

from workbench.engine.errors import listing
from workbench.engine.graph.network import causal_parents
from workbench.workspace import rebinning, renames
from workbench.workspace.document import Data, Document, Pin
from workbench.workspace.presets import suggestions


def _constraints(before: Document, after: Document) -> Iterator[str]:
    kept = {entry.text for entry in after.constraints}
    if moved := renames.moved_bins(before, after):
        kept |= {entry.text for entry in before.constraints if rebinning.moved_text(entry.text, moved) in kept}
    # Going from example to example loses nothing that was not typed or weighted.
    own = suggestions(before.example) if before.example and after.example else ()
    return (
        entry.text for entry in before.constraints if entry.text not in kept and replace(entry, on=False) not in own
    )


def _pins(before: Document, after: Document) -> Iterator[str]:
    kept = list(after.pins)
    for pin in before.pins:
        alike = [other for other in kept if other is pin or _same_run(pin, other)]
        if alike:
            kept.remove(alike[0])
        else:
            yield f"the pinned run {pin.name}"


def _same_run(one: Pin, other: Pin) -> bool:
    """Whether renamed, or read back from a file."""
    same_record = (one.points, one.circuit.variables) == (other.points, other.circuit.variables)
    return same_record and np.array_equal(one.circuit.weights, other.circuit.weights)


def _table(before: Document, after: Document) -> Iterator[str]:
    if before.table and before.example is None and not _same_rows(before.table, after.table):
        yield f"the table {before.table.name}"


def _held_out(before: Document, after: Document) -> Iterator[str]:
    if before.own_valid and not _same_rows(before.own_valid, after.own_valid):
        yield f"the held-out table {before.own_valid.name}"
    elif before.valid and not after.valid:
        yield "the held-out rows"


def _corrections(before: Document, after: Document) -> Iterator[str]:
    gone = not after.preparation.includes(before.preparation)
    if gone and (before.table and before.table.source) is not (after.table and after.table.source):
        yield "the Data tab's corrections and bins"


def _drawing(before: Document, after: Document) -> Iterator[str]:
    if before.draft is not None:
        declared = set(before.draft.variables)
        taken_up = (
            after.draft is None and not before.draft.nodes and declared and declared <= {*after.circuit.variables}
        )
        if not taken_up and (after.draft is None or replace(after.draft, vtree=before.draft.vtree) != before.draft):
            yield "the unfinished drawing"
    elif before.name == "drawing" and (after.draft is not None or after.name != before.name):
        yield "the drawing"


def _names(before: Document, after: Document) -> Iterator[str]:
    if _is_reshaped(before, after) and (gone := set(before.circuit.names.values()) - {*after.circuit.names.values()}):
        yield f"the node names {listing(sorted(gone), 3)}"


def _comments(before: Document, after: Document) -> Iterator[str]:
    if {comment.text for comment in before.comments} - {comment.text for comment in after.comments}:
        yield "the comments in the circuit's text"


def _text(before: Document, after: Document) -> Iterator[str]:
    if before.text and before.text != after.text:
        yield "the text for the handout"


def _arrows(before: Document, after: Document) -> Iterator[str]:
    old, new = before.circuit.network, after.circuit.network
    if _is_reshaped(before, after) and old and (not new or (causal_parents(old) and not causal_parents(new))):
        yield "the Bayesian network's arrows"


def _query(before: Document, after: Document) -> Iterator[str]:
    kept = set(after.question.names)
    if gone := [name for name in before.question.names if name not in kept]:
        yield f"the query's evidence on {listing(gone, 3)}"


def _answer(before: Document, after: Document) -> Iterator[str]:
    if before.answer and before.answer != after.answer:
        yield f"your answer {before.answer}"


def _same_rows(data: Data, other: Data | None) -> bool:
    return other is not None and (data.source is other.source or data.source.frame.equals(other.source.frame))


def _is_reshaped(before: Document, after: Document) -> bool:
    """Another circuit is plainly not the old one. An edited circuit is expected to keep what it had."""
    return before.name == after.name and before.circuit is not after.circuit


KINDS: dict[str, Callable[[Document, Document], Iterator[str]]] = {
    "drawing": _drawing,
    "table": _table,
    "held out": _held_out,
    "corrections": _corrections,
    "arrows": _arrows,
    "names": _names,
    "comments": _comments,
    "text": _text,
    "pins": _pins,
    "query": _query,
    "answer": _answer,
    "constraints": _constraints,
}


def notice(before: Document, after: Document, meant: Container[str] = ()) -> str:
    """What `after` lacks, if anything. Kinds that the user `meant` to change go without saying."""
    gone = [thing for kind, find in KINDS.items() if kind not in meant for thing in find(before, after)]
    return f"Set aside: {listing(gone, len(KINDS) + 4)}. Undo brings everything back." if gone else ""
