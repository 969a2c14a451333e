"""Writing files: what they are called, and when to ask before replacing one."""

import base64
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import check_choice, collected_warnings
from workbench.files.circuits.companion import REPLACED, companion_of
from workbench.files.formats import replaces_companion
from workbench.files.source import without_gz
from workbench.panels.panel import View
from workbench.panels.toolbar.exports import SUBJECTS
from workbench.workspace.document import Document
from workbench.workspace.storage.tables import fingerprint
from workbench.workspace.workspace import Workspace

_EXTENSIONS = {extension for _, extensions in SUBJECTS.values() for extension in extensions}


def with_extension(path: Path, what: str, extension: str | None) -> Path:
    """A name such as `my work` or `draft 1.2` gets the chosen extension, or else the subject's first."""
    check_choice("What to save", what, SUBJECTS)
    plain = without_gz(path)
    if plain.suffix.lower() in _EXTENSIONS:
        return path
    zipped = "" if plain == path else path.suffix
    return path.with_name(plain.name.removesuffix(".") + (extension or SUBJECTS[what][1][0]) + zipped)


class Saver:
    """Replaces only one file unasked: the one that it last saved the present work to, if that is as it left it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._file: Path | None = None
        self._fingerprint = ""
        workspace.followers.append(self._follow)

    def _follow(self, before: Document, after: Document) -> None:
        if before.work != after.work:
            self._file = None

    def question(self, subject: Any, target: Path) -> str:
        """What to ask before writing, if anything."""
        if isinstance(subject, Document) and target == self._file and target.exists():
            if fingerprint(target) == self._fingerprint:
                return ""
            return f"{target.name} has changed since you saved it. Replace it, or choose another name."
        if isinstance(subject, Circuit) and replaces_companion(subject, target):
            vtree = companion_of(target).name
            if target.exists():
                return f"{target.name} exists already. Replace it, and {vtree} with it, or choose another name."
            return f"The vtree goes in {vtree}, which exists already. Replace it, or choose another name."
        return f"{target.name} exists already. Replace it, or choose another name." if target.exists() else ""

    def write(self, subject: Any, target: Path, dialect: str | None = None) -> str:
        """Gives a notice of what was written."""
        files = [target, companion_of(target)] if isinstance(subject, Circuit) else [target]
        beside = {path: fingerprint(path) for path in files if path != target}
        with collected_warnings() as notes:
            wb.save(subject, target, dialect=dialect)
        if isinstance(subject, Document):
            written = fingerprint(target)
            with self._workspace.changing():
                if subject.work == self._workspace.document.work:
                    self._file, self._fingerprint = target, written
                self._workspace.recovery.mark_saved(subject)
        names = [target.name, *(path.name for path, before in beside.items() if fingerprint(path) != before)]
        unasked = (note for note in notes if getattr(note, "kind", "") != REPLACED)
        return " ".join([f"Saved {' and '.join(names)}.", *unasked])


def for_download(subject: Any, name: str, dialect: str | None = None) -> View:
    if isinstance(subject, Document):
        # A downloaded file goes where a reference could not follow.
        table, valid = (d and replace(d.source, origin=None) for d in (subject.table, subject.own_valid))
        subject = subject.with_data(table, valid, subject.preparation)
    with tempfile.TemporaryDirectory() as folder, collected_warnings() as notes:
        wb.save(subject, Path(folder) / name, dialect=dialect)
        files = [{"name": p.name, "base64": base64.b64encode(p.read_bytes()).decode()} for p in Path(folder).iterdir()]
    return {"files": files, "notice": " ".join(notes)}
