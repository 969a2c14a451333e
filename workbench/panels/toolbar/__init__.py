"""The bar across the top: examples, files, undo, and what is open."""

import base64
import functools
import tempfile
from dataclasses import replace
from pathlib import Path

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import collected_warnings, listing
from workbench.files.formats import holds_model
from workbench.files.source import Source
from workbench.panels.panel import Panel, View
from workbench.panels.toolbar import exports, folders, recovering
from workbench.panels.toolbar.script import script_of
from workbench.workspace import opening, presets
from workbench.workspace.background import Derived
from workbench.workspace.document import Data, Document
from workbench.workspace.storage.documents import read_file
from workbench.workspace.storage.tables import read_data
from workbench.workspace.workspace import Workspace


class Toolbar(Panel):
    name, title, region = "toolbar", "Files", "top"
    actions = ("undo", "redo", "upload", "discard")
    slow_actions = (
        *("open", "save", "download", "script", "recover", "resume", "copies"),
        *("example", "model_table", "sample", "drop_held_out"),
    )

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._mismatch: Derived[str] = Derived(workspace)
        self._uploads = folders.Uploads()
        self._saved_to: Path | None = None
        workspace.on_close(self._uploads.clear)

    def view(self) -> View:
        workspace, document = self.workspace, self.workspace.document
        return {
            "examples": presets.NAMES,
            "subjects": exports.SUBJECTS,
            "example": document.example,
            "undo": workspace.past[-1].label if workspace.past else None,
            "redo": workspace.future[-1].label if workspace.future else None,
            "contents": {
                "circuit": document.name,
                "table": _described(document.table),
                "valid": _described(document.valid),
            },
            "needs": self._needs(document),
            "recovery": recovering.banner(workspace.recovery),
        }

    def _needs(self, document: Document) -> View | None:
        circuit, table = document.circuit, document.table
        wanted = f"To train {document.name}, open a table with the columns {listing(circuit.variables, 6)}."
        if document.draft is not None:
            return None
        if table is None:
            return {"text": wanted, "detail": ""}
        self._mismatch.request((circuit.variables, table), lambda: opening.mismatch(circuit, table))
        if self._mismatch.fresh and self._mismatch.value:
            return {"text": f"{wanted} {table.name} does not match.", "detail": self._mismatch.value}
        return None

    def undo(self) -> None:
        self.workspace.undo()

    def redo(self) -> None:
        self.workspace.redo()

    def example(self, name: str) -> None:
        document = presets.example_document(name)
        self.workspace.edit(
            f"opening {name}", lambda before: self.workspace.recovery.opening(before, document, whole=True)
        )

    def upload(self, name: str, offset: int, piece: bytes = b"") -> str:
        return str(self._uploads.receive(name, offset, piece))

    def open(self, path: str, folder: str = ".", held_out: bool = False, options: View | None = None) -> View:
        """Open a file, or list a folder. A relative path starts from `folder`. The options are `read_table`'s."""
        target = folders.resolve(path, folder)
        if target.is_dir():
            return {"listing": folders.list_folder(target)}
        with collected_warnings() as notes:
            found = read_file(target) if holds_model(Source(target)) else read_data(target, options or {})
        if isinstance(found, Data) and self._uploads.holds(target):
            found = replace(found, origin=None)

        def change(document: Document) -> Document:
            if isinstance(found, Data):
                return opening.with_table(document, found, held_out=held_out)
            if isinstance(found, Circuit):
                return opening.with_circuit(document, target.name, found)
            return found if isinstance(found, Document) else opening.with_vtree(document, found)

        replaced = ["held out" if held_out else "table"] if isinstance(found, Data) else []
        opened = functools.partial(self.workspace.recovery.opening, whole=isinstance(found, Document))
        self.workspace.edit_slowly(
            f"opening {target.name}", lambda before: opened(before, change(before)), meant=replaced
        )
        return {"notice": " ".join(notes)}

    def save(self, what: str, path: str, folder: str = ".", overwrite: bool = False) -> View:
        """Only the file that this workbench was last saved to is replaced without asking."""
        target = folders.resolve(path, folder)
        if target.is_dir():
            return {"listing": folders.list_folder(target)}
        if target.exists() and not overwrite and (what, target) != ("workbench", self._saved_to):
            return {"exists": f"{target.name} exists already. Replace it, or choose another name."}
        with collected_warnings() as notes:
            wb.save(subject := exports.subject_of(self.workspace, what), target)
        if isinstance(subject, Document):
            with self.workspace.changing():
                self._saved_to = target
                self.workspace.recovery.mark_saved(subject)
        return {"notice": " ".join([f"Saved {target.name}.", *notes])}

    def download(self, what: str, path: str) -> View:
        subject = exports.subject_of(self.workspace, what)
        if isinstance(subject, Document):
            # A downloaded file goes where a reference could not follow.
            table, valid = (d and replace(d.source, origin=None) for d in (subject.table, subject.own_valid))
            subject = subject.with_data(table, valid, subject.preparation)
        with tempfile.TemporaryDirectory() as folder, collected_warnings() as notes:
            wb.save(subject, Path(folder) / (Path(path).name or "unnamed"))
            files = [
                {"name": p.name, "base64": base64.b64encode(p.read_bytes()).decode()} for p in Path(folder).iterdir()
            ]
        return {"files": files, "notice": " ".join(notes)}

    def model_table(self) -> View:
        """Give the open table a circuit of its own, binning it if need be."""

        def change(document: Document) -> Document:
            document = opening.binned(document)
            return opening.with_circuit(document, *opening.first_circuit(document.require_table().frame))

        before = self.workspace.document.preparation
        self.workspace.edit_slowly("modelling the table", change)
        return {"notice": " ".join(opening.binning_notes(before, self.workspace.document.preparation))}

    def sample(self) -> None:
        """Give the circuit a table of its own samples."""
        self.workspace.edit_slowly(
            "sampling a table",
            lambda d: opening.with_table(d, presets.sample_of(d.name, d.circuit, d.settings.seed), held_out=False),
        )

    def script(self) -> str:
        return script_of(self.workspace.document)

    def copies(self) -> list[View]:
        return recovering.copies(self.workspace.recovery)

    def recover(self, name: str | None = None) -> View:
        with collected_warnings() as notes:
            self.workspace.recovery.recover(name)
        return {"notice": " ".join(notes)}

    def resume(self, previous: str) -> View:
        with collected_warnings() as notes:
            self.workspace.recovery.resume(previous)
        return {"notice": " ".join(notes)}

    def discard(self) -> View:
        self.workspace.recovery.discard()
        return {"notice": "Discarded. Open still lists it, under Copies of unsaved work."}

    def drop_held_out(self) -> None:
        self.workspace.edit_slowly(
            "closing the held-out data",
            lambda d: d.with_data(d.table and d.table.source, None, replace(d.preparation, held_out=0.0)),
            meant=["held out"],
        )


def _described(data: Data | None) -> str | None:
    return None if data is None else f"{data.name} · {len(data.frame):,} rows"
