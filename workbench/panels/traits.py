"""Traits whose values live in a workspace, and how a notebook's observers hear of their changes.

Training changes the workspace on its own thread and under its lock. A user's observer may be slow, raise or assign,
so it is never called there: the thread that asked for a change calls it afterwards, or else a thread of its own does.
"""

import contextlib
import inspect
import logging
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import traitlets

from workbench.engine.errors import warn
from workbench.workspace.readings import Reading
from workbench.workspace.workspace import Workspace

Observer = Callable[[Any], None]

# One for all workbenches, so that two that are linked cannot each wait for the other.
_TURN = threading.RLock()
# How long a click or an assignment waits for a busy observer. Then it goes ahead, to be announced later.
_PATIENCE_SECONDS = 0.5
_REST_SECONDS = 0.01


class Live(traitlets.TraitType[Any, Any]):
    """A trait that `read` takes from the workspace. `write` assigns it, and returns any warnings."""

    def __init__(
        self, read: Callable[[Workspace], Reading], write: Callable[[Workspace, Any], list[str]] | None = None
    ) -> None:
        super().__init__(read_only=write is None, help=read.__doc__)
        self.read, self.write, self.__doc__ = read, write, read.__doc__

    def get(self, obj: Any, cls: Any = None) -> Any:
        return obj._announcer.readings()[self.name].value

    def set(self, obj: Any, value: Any) -> None:
        assert self.write is not None
        # Handing back the circuit that an observer was given must not rewind the training that has gone on since.
        if self.name == "circuit" and value is self.get(obj):
            return
        with obj._announcer.announcing(self.name):
            warnings = self.write(obj._workspace, value)
        for message in warnings:
            warn(message)


class Announcer:
    """Calls the observers of a widget's `Live` traits. Changes made while an observer is busy arrive as one."""

    def __init__(self, workspace: Workspace, owner: traitlets.HasTraits) -> None:
        self._workspace, self._owner = workspace, owner
        self._traits = {name: trait for name, trait in owner.traits().items() if isinstance(trait, Live)}
        self._latest = self._frozen = {name: trait.read(workspace) for name, trait in self._traits.items()}
        self._told = dict(self._latest)
        self._teller: int | None = None
        self._working = False
        # Values are made only for traits that someone observes. A subclass may have declared observers already.
        members = inspect.getmembers_static(type(owner))
        declared = [each for _, each in members if isinstance(each, traitlets.ObserveHandler)]
        self._watched: set[object] = {name for each in declared for name in each.trait_names}
        workspace.observe(self._wake)

    def readings(self) -> dict[str, Reading]:
        """They stand still for an observer, or `link` would take a step of training for a broken link."""
        return self._frozen if self._teller == threading.get_ident() else self._read()

    def guarded(self, observer: Observer, names: Any) -> Observer:
        """What to register in place of an observer of these traits."""
        self._watched.update([names] if names is traitlets.All or isinstance(names, str) else names)
        return observer if isinstance(observer, traitlets.EventHandler) else _Guarded(observer, self._workspace)

    def catch_up(self) -> None:
        """Return once the observers have heard of every change so far."""
        with _TURN:
            self._tell()

    @contextlib.contextmanager
    def announcing(self, assigned: str | None = None) -> Iterator[None]:
        """Call the observers on this thread, when the block is done. Do not hold the workspace's lock."""
        if not _TURN.acquire(timeout=_PATIENCE_SECONDS):
            yield
            return
        try:
            yield
            self._tell(assigned)
        finally:
            _TURN.release()

    def _read(self) -> dict[str, Reading]:
        with self._workspace.lock:
            fresh = {name: trait.read(self._workspace) for name, trait in self._traits.items()}
            self._latest = {name: old if old == fresh[name] else fresh[name] for name, old in self._latest.items()}
            return self._latest

    def _wake(self) -> None:
        if not self._working and self._read() != self._told:
            self._working = True
            self._workspace.spawn(self._work)

    def _work(self) -> None:
        workspace, working = self._workspace, True
        while working:
            self.catch_up()
            with workspace.lock:
                # The rest gives a waiting click its turn.
                workspace.wait(lambda: workspace.closed, timeout=_REST_SECONDS)
                working = self._working = self._read() != self._told and not workspace.closed

    def _tell(self, assigned: str | None = None) -> None:
        outer, self._teller = self._teller, threading.get_ident()
        # Inside an observer, announce only its own assignment, or it would chase training in ever deeper calls.
        fresh = {name: now for name, now in self._read().items() if outer is None or name == assigned}
        self._frozen = self._frozen | fresh
        try:
            for name in fresh:
                old, self._told[name] = self._told[name], (new := self._frozen[name])
                if old != new and self._watched & {name, traitlets.All}:
                    change = traitlets.Bunch(name=name, old=old.value, new=new.value, owner=self._owner, type="change")
                    _Guarded(self._owner.notify_change, self._workspace)(change)
        finally:
            self._teller = outer


@dataclass(eq=False)
class _Guarded:
    """An observer whose error goes to the screen and the log, and stops no other. It equals the plain observer."""

    observer: Observer
    workspace: Workspace

    def __eq__(self, other: object) -> bool:
        return self.observer == (other.observer if isinstance(other, _Guarded) else other)

    def __hash__(self) -> int:
        return hash(self.observer)

    def __call__(self, change: traitlets.Bunch) -> None:
        try:
            self.observer(change)
        except Exception as error:
            # Having passed a table on, `link` checks its work with `!=`, which pandas will not answer.
            caller, callee = ["", *(frame.name for frame in traceback.extract_tb(error.__traceback__))][-2:]
            if caller in ("_update_target", "_update_source") and callee in ("__bool__", "__nonzero__"):
                return
            message = f"An observer of {change.name} raised {type(error).__name__}: {error}"
            if not (self.workspace.runner.busy and message == self.workspace.notice):
                logging.getLogger("workbench").error(message, exc_info=error)
            self.workspace.give_notice(message)
