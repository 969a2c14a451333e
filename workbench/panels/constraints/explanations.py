"""The cause, the proof in steps and the offered change of the verdict that is open."""

import functools
from typing import TYPE_CHECKING

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError
from workbench.panels.constraints.verdicts import subjects_of
from workbench.panels.panel import View
from workbench.workspace.background import Derived
from workbench.workspace.document import Document
from workbench.workspace.workspace import Workspace

if TYPE_CHECKING:
    from workbench.engine.explaining.changes import Change
    from workbench.engine.explaining.explained import Definability

# The circuit with its weights, since a change keeps them; the constraints; and whether to keep arrows.
_Key = tuple[Circuit, tuple[str, ...], bool]


class Explanations:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._found: Derived[tuple[Definability, View]] = Derived(workspace)
        self._change: Derived[Change | None] = Derived(workspace)

    def view(self, name: str | None) -> View | None:
        """None while there is nothing to show. The change comes last, since it takes longest."""
        key = _key(self._workspace.document, name)
        if key is None or self._workspace.runner.busy:
            return None
        self._found.request(key, functools.partial(_explained, key))
        if self._found.key != key or self._found.value is None:
            return None
        found, view = self._found.value
        self._change.request(key, lambda: found.change)
        if self._change.key != key:
            return view | {"searching": found.verdict not in ("always", "attainable")}
        return view | {"change": self._change.value and self._change.value.summary}

    def changed_circuit(self, document: Document, name: str) -> Circuit:
        if self._change.key != _key(document, name) or self._change.value is None:
            raise WorkbenchError("No change is on offer for the present circuit. Open the verdict and wait for one.")
        return self._change.value.circuit


def _key(document: Document, name: str | None) -> _Key | None:
    texts = None if name is None or document.draft else subjects_of(document).get(name)
    return (document.circuit, texts, document.settings.keep_arrows) if texts else None


def _explained(key: _Key) -> "tuple[Definability, View]":
    circuit, texts, keep_arrows = key
    found = wb.definability(circuit, texts, keep_arrows=keep_arrows)
    cause = found.cause
    return found, {"cause": cause and cause.text, "nodes": list(cause.nodes if cause else ()), "steps": [*found.steps]}
