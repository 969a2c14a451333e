"""What the Save and Export dialogs can write."""

from typing import Any

import pandas as pd

import workbench as wb
from workbench.engine.errors import WorkbenchError, check_choice
from workbench.files.formats import CIRCUIT_FORMATS
from workbench.files.tables.writing import WRITTEN_EXTENSIONS
from workbench.views.circuit_graph import circuit_graph
from workbench.views.drawing import PICTURE_EXTENSIONS
from workbench.workspace.query import Query
from workbench.workspace.workspace import Workspace

_SAMPLES = 1000
# Each subject's title and extensions.
SUBJECTS = {
    "workbench": ("The whole workbench", (".json",)),
    "drawing": ("Drawing of the circuit", PICTURE_EXTENSIONS),
    "vtree-drawing": ("Drawing of the vtree", PICTURE_EXTENSIONS),
    "circuit": ("The circuit", (".json", *CIRCUIT_FORMATS, ".vtree")),
    "history": ("Training curves", WRITTEN_EXTENSIONS),
    "growth": ("Learning curves", WRITTEN_EXTENSIONS),
    "samples": (f"{_SAMPLES:,} samples", WRITTEN_EXTENSIONS),
    "table": ("The prepared table", WRITTEN_EXTENSIONS),
}


def subject_of(workspace: Workspace, what: str) -> Any:
    """Something for `wb.save`."""
    check_choice("What to save", what, SUBJECTS)
    with workspace.lock:
        document, points, search = workspace.document, workspace.training.trace.points, workspace.learning.run
    circuit = document.circuit
    tables = {
        "history": [{key: p[key] for key in p if key != "violations"} | p["violations"] for p in points],
        "growth": search and list(search.rows),
        "table": document.table and document.table.frame,
    }
    if what in tables:
        if (frame := pd.DataFrame(tables[what])).empty:
            raise WorkbenchError(f"There is nothing to write yet for “{SUBJECTS[what][0]}”.")
        return frame
    if what == "workbench":
        return document
    if what == "drawing":
        draft, style = document.draft, workspace.style
        return circuit_graph(draft, fill=True, style=style) if draft else wb.draw(circuit, style=style)
    document.require_finished()
    if what == "samples":
        question = workspace.query.question if workspace.query.wanted else Query()
        after = wb.intervene(circuit, question.done, parents=question.parents)
        return after.sample(_SAMPLES, given=question.observed, seed=document.settings.seed)
    return circuit if what == "circuit" else wb.draw(circuit.vtree)  # type: ignore[arg-type]
