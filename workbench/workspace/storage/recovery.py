"""Unsaved work, kept on disk as it changes and offered back after the kernel restarts."""

import atexit
import contextlib
import functools
import itertools
import os
import secrets
import weakref
from collections.abc import Container, Sequence
from dataclasses import replace

from workbench.drafts.draft import Draft
from workbench.engine.errors import WorkbenchError, warn
from workbench.workspace import losses
from workbench.workspace.document import Document
from workbench.workspace.storage.chores import Chores
from workbench.workspace.storage.copies import MOST_KEPT, Copy, all_copies, folder_of, process_name, surplus
from workbench.workspace.storage.places import APP_VARIABLE, Place
from workbench.workspace.undo import History

# This process's workbenches that someone is looking at, by the names that they write under.
_IN_USE: dict[str, "Recovery"] = {}


@atexit.register
def _keep_last_changes() -> None:
    for recovery in list(_IN_USE.values()):
        recovery.leave()


def _is_in_use(copy: Copy) -> bool:
    return copy.writer in _IN_USE if copy.process == process_name(os.getpid()) else copy.process_lives


class Recovery:
    """Keeps what was changed while a browser showed it. Opening something else begins another copy."""

    def __init__(self, history: History) -> None:
        self._history, self._chores, self.place = history, Chores(history), Place.here()
        self.name = f"{process_name(os.getpid())}-{secrets.token_hex(4)}"
        # The name of the run of `workbench app`, if this is its screen.
        self.app = os.environ.get(APP_VARIABLE)
        self._serials = itertools.count(1)
        self._copy = self._next_copy()
        # The document that was last looked at, which is None until there has been a view.
        self._seen: Document | None = None
        self._saved: Document | None = None
        self._opened: weakref.WeakValueDictionary[int, Document] = weakref.WeakValueDictionary()
        self._recovered: tuple[Copy, Document] | None = None
        self._abandoned: list[Copy] = []
        history.on_close(self.leave)
        history.observe(self._follow)

    @property
    def error(self) -> str:
        error = self._chores.outcome.error
        return error and f"Unsaved work cannot be kept for recovery. {error}"

    @property
    def offered(self) -> list[Copy]:
        """Unsaved work that was left in this place, the newest first."""
        return [] if self._shows_recovered else self._abandoned

    @property
    def _shows_recovered(self) -> bool:
        history = self._history
        shown = (history.document, *(revision.document for revision in history.past))
        return self._recovered is not None and any(document is self._recovered[1] for document in shown)

    def arrive(self) -> None:
        """A view has appeared."""
        _IN_USE[self.name] = self
        if self._seen is not None:
            return
        # Whatever the cell did, running it again does too.
        self._seen = self._opened[id(self._history.document)] = self._history.document
        # The cell was run again. Its last screen may have gone without a word, as in a page that crashed.
        for other in list(_IN_USE.values()):
            if other is not self and self.place.cell and other.place.became(self.place):
                other._hand_over()
        unsaved = [copy for copy in all_copies() if copy.state == "unsaved"]
        self._abandoned = [copy for copy in unsaved if copy.is_from(self.place) and not _is_in_use(copy)]
        self._chores.add("prune", self._prune)

    def leave(self) -> None:
        """The last view has gone, or the kernel is ending."""
        with self._history.lock:
            self._follow(even_if_busy=True)
        self._hand_over()

    def _hand_over(self) -> None:
        _IN_USE.pop(self.name, None)
        # The try in the background reports it.
        with contextlib.suppress(WorkbenchError):
            self._chores.finish()

    def opening(self, before: Document, after: Document, *, whole: bool) -> Document:
        """Gives `after`, which comes from an example or a file. Unless `whole`, it keeps some of `before`."""
        with self._history.lock:
            self._follow(even_if_busy=True)
            if whole or self._is_safe(before):
                self._opened[id(after)] = after
            if after != before:
                self._begin_another_copy()
        return after

    def mark_saved(self, document: Document) -> None:
        with self._history.lock:
            self._saved = document
            if self._seen is not None and self._history.document is document:
                self._chores.add(self._copy.path, self._copy.delete)
                self._keep(document)
                self._supersede_recovered()

    def listed(self) -> list[Copy]:
        """This notebook's copies and the latest of other notebooks, but not the one being written. It may be slow."""
        current = None if self._is_safe(self._history.document) else self._copy.path
        copies = [copy for copy in all_copies() if copy.state != "untouched" and copy.path != current]
        own = [copy for copy in copies if copy.path.parent == folder_of(self.place) or copy.is_from(self.place)]
        others = [copy for copy in copies if copy not in own][:MOST_KEPT]
        return [copy.summarised() for copy in copies if copy in own or copy in others]

    def recover(self, name: str | None = None) -> None:
        """Open the copy whose file has that name, or else the one on offer. The copy stays."""
        copies = self.offered if name is None else [copy for copy in all_copies() if copy.path.name == name]
        if copies:
            self._open(copies[0])
        elif name is not None:
            raise WorkbenchError("That copy is no longer kept. Open lists those that are.")

    def resume(self, writers: Sequence[str]) -> None:
        """Carry on from the first that left work, of the workbenches that this page showed before it was reloaded."""
        current = [copy for copy in all_copies() if copy.state != "earlier"]
        copy = next((copy for writer in writers for copy in current if copy.writer == writer), None)
        if copy is None or self.name in writers:
            return
        # The page may ask before it has said that it is showing this workbench.
        with self._history.lock:
            self.arrive()
        document = self._open(copy, meant=losses.KINDS)
        with self._history.changing():
            # Other unsaved work was on offer before the reload too, and stays under Open.
            self._recovered, self._abandoned = None, []
            if copy.state == "untouched":
                self._opened[id(document)] = document
            self._keep(document)
        # The old copy goes only once the new one is written.
        self._chores.finish()
        if not _is_in_use(copy):
            copy.delete()

    def discard(self) -> None:
        with self._history.changing():
            for copy in self._abandoned:
                copy.set_aside()
            self._abandoned = []

    def _open(self, copy: Copy, meant: Container[str] = ()) -> Document:
        document = copy.read()
        if copy.lacks_table:
            warn("The table was too large to keep in the copy. Open it again.")
        with self._history.changing():
            self._history.runner.stop()
            self._follow()
            self._begin_another_copy()
            self._recovered = (copy, document)
            self._history.edit("recovering work", lambda _: document, meant=meant)
            # An equal document is no edit.
            self._recovered = (copy, self._history.document)
            return self._history.document

    def _next_copy(self) -> Copy:
        return Copy(folder_of(self.place) / f"{self.name}.{next(self._serials)}.json", place=self.place)

    def _begin_another_copy(self) -> None:
        if self._seen is not None:
            self._set_aside(self._copy)
            self._copy = self._next_copy()
            self._chores.add("prune", self._prune)

    def _set_aside(self, copy: Copy) -> None:
        self._chores.add(("aside", copy.path), copy.set_aside)

    def _prune(self) -> None:
        for copy in surplus(folder_of(self.place)):
            if copy.state == "earlier" or not _is_in_use(copy):
                copy.delete()

    def _is_safe(self, document: Document) -> bool:
        """Whether it can be had again without a copy."""
        return document in (self._saved, *self._opened.values())

    def _follow(self, *, even_if_busy: bool = False) -> None:
        before, document = self._seen, self._history.document
        if before is None or document is before or (self._history.runner.busy and not even_if_busy):
            return
        self._seen = document
        if document.draft == Draft() != before.draft:
            # A new drawing keeps the user's table, and any work done on that.
            if document.table is None or self._is_safe(before):
                self._opened[id(document)] = document
            self._begin_another_copy()
        self._keep(document)

    def _keep(self, document: Document) -> None:
        copy, spare = self._copy, replace(self._copy, path=self._copy.path.with_name(f"{self.name}.0.json"))
        # Recovered work that is on offer has its copy already.
        source, recovered = self._recovered or (None, None)
        if self._is_safe(document) or (document is recovered and source in self._abandoned and not self.app):
            self._set_aside(copy)
            if self.app:
                self._chores.add(spare.path, functools.partial(replace(spare, state="untouched").write, document))
        else:
            self._chores.add(copy.path, functools.partial(copy.write, document))
            if self.app:
                self._chores.add(spare.path, spare.delete)
            if document is not recovered:
                self._supersede_recovered()

    def _supersede_recovered(self) -> None:
        if self._recovered and self._shows_recovered:
            self._set_aside(self._recovered[0])
            self._recovered, self._abandoned = None, []
