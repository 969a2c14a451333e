"""Unsaved work, kept on disk as it changes and offered back after the kernel restarts."""

import contextlib
import hashlib
import os
import secrets
import time
from dataclasses import replace
from pathlib import Path

import psutil
from jupyter_core.paths import jupyter_data_dir

from workbench.engine.errors import WorkbenchError
from workbench.workspace.background import Derived, Identity
from workbench.workspace.document import Document
from workbench.workspace.storage.documents import write_document
from workbench.workspace.storage.tables import MOST_EMBEDDED_CELLS
from workbench.workspace.undo import History

_MOST_KEPT = 20
_QUIET_SECONDS = 0.25
# The files of this process's workbenches that someone is looking at.
_IN_USE: set[str] = set()


def _folder() -> Path:
    """One for each notebook."""
    notebook = os.environ.get("JPY_SESSION_NAME") or os.getcwd()
    return Path(jupyter_data_dir(), "circuit-workbench", hashlib.sha256(os.fsencode(notebook)).hexdigest()[:16])


def _process(pid: int) -> str:
    """Numbers are used again, so the start time goes with it."""
    try:
        return f"{pid}-{psutil.Process(pid).create_time():.0f}"
    except psutil.Error:
        return ""


def _is_abandoned(path: Path) -> bool:
    pid, owner = path.name.partition("-")[0], path.name.rpartition("-")[0]
    if owner == _process(os.getpid()):
        return path.name not in _IN_USE
    return pid.isdigit() and owner != _process(int(pid))


class Recovery:
    """Only what was changed in a browser is kept. Call its methods under the workspace's lock."""

    def __init__(self, history: History) -> None:
        self._history, self._saved = history, history.document
        self._path = _folder() / f"{_process(os.getpid())}-{secrets.token_hex(4)}.json"
        self._writer: Derived[None] = Derived(history)
        self._active, self._seconds = False, 0.0
        self.offered: list[tuple[float, Path]] = []
        history.on_close(self.leave)
        history.observe(self._follow)

    @property
    def error(self) -> str:
        return self._writer.error and f"Unsaved work cannot be kept for recovery. {self._writer.error}"

    def arrive(self) -> None:
        self._active = True
        _IN_USE.add(self._path.name)
        with contextlib.suppress(OSError):
            self.offered = sorted((p.stat().st_mtime, p) for p in self._path.parent.glob("*.json") if _is_abandoned(p))
            for _, stale in self.offered[:-_MOST_KEPT]:
                self.discard(stale)

    def leave(self) -> None:
        _IN_USE.discard(self._path.name)

    def _follow(self) -> None:
        document = self._history.document
        if self._active and not self._history.runner.busy:
            unsaved = None if document is self._saved else document
            self._writer.request(Identity(unsaved), lambda: self._write(unsaved))

    def mark_saved(self, document: Document) -> None:
        self._saved = document

    def discard(self, path: Path) -> None:
        self.offered = [entry for entry in self.offered if entry[1] != path]
        with contextlib.suppress(OSError):
            path.unlink()

    def take_over(self, path: Path) -> None:
        """The recovered file becomes this workbench's own, so there is no moment without a copy."""
        with contextlib.suppress(OSError):
            path.replace(self._path)
        self.discard(path)

    def _write(self, document: Document | None) -> None:
        history = self._history
        if document is None:
            with contextlib.suppress(OSError):
                self._path.unlink()
            return
        # Writing a large document must not crowd out the next edit.
        quiet = max(_QUIET_SECONDS, 3 * self._seconds)
        history.wait(lambda: history.closed or history.document is not document, timeout=quiet)
        if history.document is not document and not history.runner.busy and not history.closed:
            return
        began = time.monotonic()
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise WorkbenchError(f"Cannot make {self._path.parent} ({error.strerror}). Save often.") from None
        write_document(_light(document), self._path)
        self._seconds = time.monotonic() - began


def _light(document: Document) -> Document:
    """Without a table that is too large to write at every edit, and has no file to refer to."""
    sources = [data.source for data in (document.table, document.valid) if data]
    heavy = any(data.frame.size > MOST_EMBEDDED_CELLS and data.origin is None for data in sources)
    return replace(document, table=None, valid=None) if heavy else document
