"""Recovery copies on disk. Each is a saved workbench, with a note beside it that can be read without opening it."""

from __future__ import annotations

import contextlib
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal, get_args

import psutil
from jupyter_core.paths import jupyter_data_dir

from workbench.atomic import write_atomically
from workbench.engine.errors import WorkbenchError, listing
from workbench.views.labels import counted
from workbench.workspace.document import Document
from workbench.workspace.storage.documents import read_file, write_document
from workbench.workspace.storage.places import Place, digest
from workbench.workspace.storage.tables import MOST_EMBEDDED_CELLS

# Unsaved work is offered and listed. Earlier work is only listed. An untouched copy serves only to reload the app.
State = Literal["unsaved", "earlier", "untouched"]
# For each notebook, in each state.
MOST_KEPT = 20


def _root() -> Path:
    return Path(jupyter_data_dir(), "circuit-workbench")


def folder_of(place: Place) -> Path:
    return _root() / digest(place.notebook)


def process_name(pid: int) -> str:
    """Numbers are used again, so the start time goes with it."""
    try:
        return f"{pid}-{psutil.Process(pid).create_time():.0f}"
    except psutil.Error:
        return ""


@dataclass(frozen=True)
class Copy:
    """Its file is named `process-writer.serial.json`. One that an older version left has no note, and so no place."""

    path: Path
    time: float = 0.0
    state: State = "unsaved"
    place: Place | None = None
    summary: str = ""
    lacks_table: bool = False

    @property
    def writer(self) -> str:
        return self.path.name.partition(".")[0]

    @property
    def process(self) -> str:
        return self.writer.rpartition("-")[0]

    @property
    def process_lives(self) -> bool:
        pid = self.process.partition("-")[0]
        return pid.isdigit() and self.process == process_name(int(pid))

    def is_from(self, place: Place) -> bool:
        return self.place.became(place) if self.place else self.path.parent == folder_of(place)

    def read(self) -> Document:
        if not isinstance(document := read_file(self.path), Document):
            raise WorkbenchError(f"{self.path} is not a saved workbench. Choose another copy.")
        return document

    def write(self, document: Document) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise WorkbenchError(f"Cannot make {self.path.parent} ({error.strerror}). Save often.") from None
        # A table with no file to refer to can be too large to write at every edit.
        sources = [data.source for data in (document.table, document.valid) if data]
        heavy = any(data.frame.size > MOST_EMBEDDED_CELLS and data.origin is None for data in sources)
        kept = replace(document, table=None, valid=None) if heavy else document
        write_document(kept, self.path)
        replace(self, summary=summary_of(kept), lacks_table=heavy)._write_note()

    def summarised(self) -> Copy:
        """Slow the first time for a copy without a note, since it has to be opened."""
        if self.summary:
            return self
        try:
            copy = replace(self, summary=summary_of(self.read()))
            copy._write_note()
        except WorkbenchError:
            return replace(self, summary="cannot be read")
        return copy

    def set_aside(self) -> None:
        """It is offered no more, but stays in the list."""
        with contextlib.suppress(OSError, WorkbenchError):
            replace(_found(self.path), state="earlier")._write_note()

    def delete(self) -> None:
        for path in (self.path, self.path.with_suffix(".note")):
            with contextlib.suppress(OSError):
                path.unlink()

    def _write_note(self) -> None:
        note = {key: value for key, value in asdict(self).items() if key not in ("path", "time")}
        write_atomically(self.path.with_suffix(".note"), json.dumps(note).encode())


def summary_of(document: Document) -> str:
    draft, table = document.draft, document.table
    variables = [variable.name for variable in (document.circuit if draft is None else draft).variables]
    nodes = document.circuit.num_nodes if draft is None else len(draft.nodes)
    parts = [
        f"answer {listing([document.answer])}" if document.answer else "",
        f"{document.name} over {listing(variables, 4)}" if variables else document.name,
        listing([entry.text for entry in document.ticked], 2) if document.ticked else "",
        table.name if table else "",
        counted(nodes, "node") + ", unfinished" * (draft is not None),
        f"{len(document.pins)} pinned" if document.pins else "",
    ]
    return " · ".join(filter(None, parts))


def _found(path: Path) -> Copy:
    copy = Copy(path, path.stat().st_mtime)
    try:
        note = json.loads(path.with_suffix(".note").read_bytes())
        return replace(copy, **note | {"place": note["place"] and Place(**note["place"])})
    except (OSError, ValueError, TypeError, KeyError):
        return copy


def all_copies() -> list[Copy]:
    """Those of every notebook, the newest first."""
    copies = []
    for path in _root().glob("*/*.json"):
        # Another kernel may have just removed it.
        with contextlib.suppress(OSError):
            copies.append(_found(path))
    return sorted(copies, key=lambda copy: (copy.time, copy.path), reverse=True)


def surplus(folder: Path) -> list[Copy]:
    copies = [copy for copy in all_copies() if copy.path.parent == folder]
    return [copy for state in get_args(State) for copy in [each for each in copies if each.state == state][MOST_KEPT:]]
