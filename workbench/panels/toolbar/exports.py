"""What the Save and Export dialogs can write."""

from pathlib import Path
from typing import Any

import workbench as wb
from workbench.engine.errors import WorkbenchError, check_choice
from workbench.files.formats import CIRCUIT_FORMATS
from workbench.files.source import extension_of
from workbench.files.tables.writing import WRITTEN_EXTENSIONS
from workbench.panels.toolbar.curves import LearningCurves, TrainingCurves
from workbench.views.circuit_graph import circuit_graph
from workbench.views.drawing import PICTURE_EXTENSIONS
from workbench.workspace.evidence import Query
from workbench.workspace.filling import filled
from workbench.workspace.workspace import Workspace

_SAMPLES = 1000
_FIGURES = (".svg", ".png", ".pdf")
# Each subject's title and extensions.
SUBJECTS = {
    "workbench": ("The whole workbench", (".json",)),
    "drawing": ("Drawing of the circuit", PICTURE_EXTENSIONS),
    "vtree-drawing": ("Drawing of the vtree", PICTURE_EXTENSIONS),
    "circuit": ("The circuit", (".json", *CIRCUIT_FORMATS, ".vtree")),
    "handout": ("A page to hand out", (".html",)),
    "history": ("Training curves", (*WRITTEN_EXTENSIONS, *_FIGURES)),
    "growth": ("Learning curves", (*WRITTEN_EXTENSIONS, *_FIGURES)),
    "samples": (f"{_SAMPLES:,} samples", WRITTEN_EXTENSIONS),
    "table": ("The prepared table", WRITTEN_EXTENSIONS),
    "filled": ("The table with its gaps filled", WRITTEN_EXTENSIONS),
}


def subject_of(workspace: Workspace, what: str, name: str = "") -> Any:
    """Something for `wb.save`. The file's name decides whether curves are a table or a figure."""
    check_choice("What to save", what, SUBJECTS)
    if what == "handout":
        check_choice(f"The extension of {name!r}", extension_of(Path(name)), SUBJECTS[what][1])
        return workspace
    with workspace.lock:
        document = workspace.document
        curves = LearningCurves(workspace) if what == "growth" else TrainingCurves(workspace)
    circuit = document.circuit
    if what in ("history", "growth") and curves:
        return curves.figure() if Path(name).suffix.lower() in _FIGURES else curves.table()
    if what == "table" and document.table:
        return document.table.frame
    if what in ("history", "growth", "table"):
        raise WorkbenchError(f"There is nothing to write yet for “{SUBJECTS[what][0]}”.")
    if what == "filled":
        return filled(document).frame
    if what == "workbench":
        return document
    if what == "drawing":
        draft, style = document.draft, workspace.style
        return circuit_graph(draft, fill=True, style=style) if draft else wb.draw(circuit, style=style)
    document.require_finished()
    if what == "samples":
        question = document.question if workspace.query.wanted else Query()
        after = wb.intervene(circuit, question.done, parents=question.parents)
        return after.sample(_SAMPLES, **question.evidence, seed=document.settings.seed)
    return circuit if what == "circuit" else wb.draw(circuit.vtree)  # type: ignore[arg-type]
