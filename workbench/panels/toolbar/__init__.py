"""The bar across the top: examples, files, undo, and what is open."""

import functools
from dataclasses import replace
from pathlib import Path

from workbench.engine.errors import Note, Remedy, collected_warnings, listing
from workbench.panels.panel import Panel, View
from workbench.panels.toolbar import exports, folders, recovering, saving
from workbench.panels.toolbar.script import script_of
from workbench.workspace import new_values, opening, presets, readings
from workbench.workspace.background import Derived
from workbench.workspace.chosen_files import read_files
from workbench.workspace.document import Data, Document
from workbench.workspace.workspace import Workspace

_MOST_DOUBTS = 3


class Toolbar(Panel):
    name, title, region = "toolbar", "Files", "top"
    actions = ("undo", "redo", "upload", "discard", "write_text")
    slow_actions = (
        *("open", "save", "download", "script", "recover", "resume", "copies"),
        *("example", "model_table", "sample", "drop_held_out"),
    )

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._mismatch: Derived[str] = Derived(workspace)
        self._new_values: Derived[View | None] = Derived(workspace)
        self._uploads = folders.Uploads()
        self._saver = saving.Saver(workspace)
        workspace.on_close(self._uploads.clear)

    def view(self) -> View:
        workspace, document = self.workspace, self.workspace.document
        return {
            "examples": presets.NAMES,
            "subjects": exports.SUBJECTS,
            "example": document.example,
            "text": document.text,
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
        if (valid := document.valid) is None:
            return None
        self._new_values.request((circuit.variables, valid), lambda: new_values.report(circuit, valid))
        return self._new_values.value if self._new_values.fresh else None

    def undo(self) -> None:
        self.workspace.undo()

    def redo(self) -> None:
        self.workspace.redo()

    def example(self, name: str) -> None:
        document = presets.example_document(name)

        def change(before: Document) -> Document:
            return self.workspace.recovery.opening(
                before,
                replace(document, pins=before.pins, answer=before.answer),
                whole=not before.answer and not before.pins,
            )

        self.workspace.edit(f"opening {name}", change)

    def write_text(self, text: str) -> None:
        readings.assign_text(self.workspace, text)

    def upload(self, name: str, offset: int, piece: bytes = b"") -> str:
        return str(self._uploads.receive(name, offset, piece))

    def open(
        self, path: str | list[str], folder: str = ".", held_out: bool = False, options: View | None = None
    ) -> View:
        """Open a file or several, or list a folder. A relative path starts from `folder`.

        The options are `read_table`'s.
        """
        targets = [folders.resolve(each, folder) for each in ([path] if isinstance(path, str) else path)]
        if len(targets) == 1 and targets[0].is_dir():
            return {"listing": folders.list_folder(targets[0])}
        with collected_warnings() as notes:
            chosen = read_files(targets, options or {}, held_out=held_out, is_passing=self._uploads.holds)
        replaced = [kind for kind, data in (("table", chosen.table), ("held out", chosen.valid)) if data]
        label = f"opening {listing((target.name for target in targets), 3)}"
        opened = functools.partial(self.workspace.recovery.opening, whole=chosen.has_workbench)
        self.workspace.edit_slowly(label, lambda before: opened(before, chosen.opened_in(before)), meant=replaced)
        doubts = [note for note in notes if isinstance(note, Note) and note.remedy is Remedy.TABLE_OPTIONS]
        if len(doubts) > _MOST_DOUBTS:
            notes = [note for note in notes if note not in doubts[_MOST_DOUBTS:]]
            notes.append(f"read_table gives these warnings and {len(doubts) - _MOST_DOUBTS:,} more.")
        # An upload that may be read again stays, unless a later circuit could take it for its own vtree.
        self._uploads.forget([target for target in targets if not doubts or ".vtree" in target.suffixes])
        if chosen.valid and not self.workspace.document.table:
            notes.append(f"{chosen.valid.name} is held out. Now open the table to train on.")
        return {"notice": " ".join(notes)} | ({"remedy": Remedy.TABLE_OPTIONS} if doubts else {})

    def save(
        self,
        what: str,
        path: str,
        folder: str = ".",
        overwrite: bool = False,
        extension: str | None = None,
        dialect: str | None = None,
    ) -> View:
        """`extension` is for a name that has none."""
        target = folders.resolve(path, folder)
        if target.is_dir():
            return {"listing": folders.list_folder(target)}
        target = saving.with_extension(target, what, extension)
        subject = exports.subject_of(self.workspace, what, target.name)
        if not overwrite and (question := self._saver.question(subject, target)):
            return {"exists": question}
        return {"notice": self._saver.write(subject, target, dialect)}

    def download(self, what: str, path: str, extension: str | None = None, dialect: str | None = None) -> View:
        name = saving.with_extension(Path(Path(path.strip()).name or "unnamed"), what, extension).name
        return saving.for_download(exports.subject_of(self.workspace, what, name), name, dialect)

    def model_table(self) -> View:
        """Give the open table a circuit of its own, tidying it if need be."""
        return {"notice": self.workspace.edit_explaining("modelling the table", opening.modelled)}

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
            self.workspace.recovery.resume(previous.split())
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
