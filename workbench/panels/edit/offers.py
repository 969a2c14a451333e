"""The Splits and Clones that a selected node allows, each with what it would gain."""

import contextlib
from typing import TYPE_CHECKING, Any

import workbench as wb
from workbench.engine.errors import WorkbenchError
from workbench.engine.kernels.structure import PRODUCT, SUM
from workbench.workspace import opening
from workbench.workspace.document import Document

if TYPE_CHECKING:
    from workbench.engine.learning.psdd.manual import Edit

_MOST_OFFERS = 6
# Each edit by the text that offers it.
Offers = dict[str, "Edit"]


def offers(document: Document, node: int | None) -> Offers:
    circuit, has = document.circuit, document.circuit.properties
    if node is None or document.draft or not (has.smooth and has.follows_vtree and has.deterministic):
        return {}
    from workbench.engine.learning.psdd.manual import split_choices

    given: dict[str, Any] = {"smoothing": document.settings.smoothing}
    if document.table and not opening.mismatch(circuit, document.table):
        given["table"] = document.table.frame
    edits = []
    # A node that allows neither simply has no offers.
    with contextlib.suppress(WorkbenchError):
        if circuit.structure.kind[node] == SUM:
            edits.append(wb.clone(circuit, node, **given))
        elif circuit.structure.kind[node] == PRODUCT:
            choices = split_choices(circuit, node)
            edits += [wb.split(circuit, node, **given)] if len(choices) > _MOST_OFFERS else []
            edits += [
                wb.split(circuit, node, variable=name, value=value, **given) for name, value in choices[:_MOST_OFFERS]
            ]
    return {_text(edit): edit for edit in edits}


def _text(edit: "Edit") -> str:
    gain = "no data to score" if edit.gain is None else f"{edit.gain:+.4f} nats".replace("-", "−")
    refit = "" if edit.gain is None else ". Refits all weights"
    return f"{edit.description[0].upper()}{edit.description[1:]}: {gain}, size {edit.added_size:+}{refit}"
