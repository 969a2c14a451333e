"""What a notebook reads from a workspace, and what its assignments do. Each assignment returns its warnings."""

import functools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph.weighted import check_circuit
from workbench.engine.tables.encoding import Table, as_frame
from workbench.engine.training.records import Run, Step
from workbench.workspace import opening, presets
from workbench.workspace.background import Identity
from workbench.workspace.document import Data, Document, Entry
from workbench.workspace.preparation import Preparation
from workbench.workspace.workspace import Workspace


@dataclass
class Reading:
    """A value that is made when it is first wanted, and a key that tells cheaply whether it has changed."""

    key: Hashable
    make: Callable[[], Any] = field(compare=False)

    @functools.cached_property
    def value(self) -> Any:
        return self.make()


def _itself(value: object) -> Reading:
    return Reading(Identity(value), lambda: value)


def circuit(workspace: Workspace) -> Reading:
    """The model as it is now, even in the middle of training."""
    return _itself(workspace.document.circuit)


def table(workspace: Workspace) -> Reading:
    """A copy of the training rows, or None."""
    data = workspace.document.table
    return Reading(data, lambda: data and data.frame.copy())


def constraints(workspace: Workspace) -> Reading:
    """The ticked constraints."""
    ticked = workspace.document.ticked
    key = tuple((entry.text, entry.hard or (entry.weight,)) for entry in ticked)
    return Reading(key, lambda: tuple(entry.constraint for entry in ticked))


def selection(workspace: Workspace) -> Reading:
    """The number of the selected node of the circuit, or None."""
    node = workspace.selection.selected if workspace.document.draft is None else None
    return Reading(node, lambda: node)


def text(workspace: Workspace) -> Reading:
    """The Markdown at the top of the page that the workbench is saved as."""
    words = workspace.document.text
    return Reading(words, lambda: words)


def run(workspace: Workspace) -> Reading:
    """The run that made the model, as far as it has come, or None."""
    step, record, search = workspace.training.latest, workspace.training.record(), workspace.learning.run
    if step is not None and record is not None:
        return _itself(step.outcome) if step.outcome else Reading(Identity(step), lambda: _so_far(step, record.points))
    learned = search and search.result
    return _itself(learned if learned and learned.circuit is workspace.document.circuit else None)


def _so_far(step: Step, points: tuple[dict[str, Any], ...]) -> Run:
    history = pd.DataFrame(
        Step(p["step"], p["train"], step.make_circuit, p["valid"], p["penalty"], _numbers(p["violations"])).row()
        for p in points
    )
    return Run(step.circuit, history, step.log_likelihood, step.valid_log_likelihood, step.violations, converged=False)


def _numbers(violations: dict[str, float | None]) -> dict[str, float]:
    return {text: float("nan") if value is None else value for text, value in violations.items()}


def assign_circuit(workspace: Workspace, given: Circuit) -> list[str]:
    if not isinstance(given, Circuit):
        check_circuit(given)
    return _assign(workspace, "the circuit", lambda now: opening.with_circuit(now, "your circuit", given))


def assign_table(workspace: Workspace, given: Table) -> list[str]:
    """The rows are taken as they are: a table that was read from the workspace has been corrected already."""
    before = workspace.document
    frame = None if given is None else as_frame(given, list(before.circuit.vocabulary.domains)).copy()
    if frame is not None and frame.empty:
        raise WorkbenchError("The table is empty. Give at least one column and one row.")
    if frame is None if before.table is None else before.table.frame.equals(frame):
        return []

    def change(now: Document) -> Document:
        valid = now.own_valid and now.valid and Data(now.valid.name, now.valid.frame)
        data = None if frame is None else Data("your table", frame)
        return replace(now.with_data(data, valid, Preparation()), example=None)

    return _assign(workspace, "the table", change, "held out" if before.own_valid else "")


def _assign(workspace: Workspace, what: str, change: Callable[[Document], Document], *kept: str) -> list[str]:
    meant = ("table", "names", "arrows", *kept)
    aside = workspace.edit_slowly(
        f"assigning {what}", lambda now: replace(change(now), settings=now.settings), meant=meant
    )
    after = workspace.document
    return [text for text in (aside, after.table and opening.mismatch(after.circuit, after.table)) if text]


def assign_constraints(workspace: Workspace, given: Constraints) -> list[str]:
    """Tick only these, in this order. Others stay listed, unless an assignment added them."""
    wanted = {constraint.text: constraint for constraint in as_constraints(given)}
    presets.with_constraints(workspace.document, wanted.values(), on=True)  # Raises if one makes no sense.

    def change(now: Document) -> Document:
        if [entry.constraint for entry in now.ticked] == list(wanted.values()):
            return now
        listed = {entry.text: entry for entry in now.constraints}
        dropped = workspace.assigned - wanted.keys()
        workspace.assigned = {text for text in wanted if text not in listed or text in workspace.assigned}
        ticked = (
            replace(listed[text], on=True, hard=True) if text in listed and each.weight is None else Entry.of(each)
            for text, each in wanted.items()
        )
        texts = [text for text in listed | wanted if text not in dropped]
        entries = (next(ticked) if text in wanted else replace(listed[text], on=False) for text in texts)
        return replace(now, constraints=tuple(entries))

    workspace.edit("assigning the constraints", change, meant=["constraints"])
    return []


def assign_text(workspace: Workspace, given: str) -> list[str]:
    workspace.edit("changing the handout's text", lambda now: now.with_text(given), meant=["text"])
    return []


def assign_selection(workspace: Workspace, node: int | None) -> list[str]:
    with workspace.lock:
        if node is not None:
            workspace.document.require_finished()
        workspace.select(node, reveal=True)
    return []
