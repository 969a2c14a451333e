"""Work off the kernel's own threads. A thread exists only while it has something to do."""

import contextlib
import logging
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Generic, TypeVar

from workbench.engine.errors import WorkbenchError, collected_warnings

THREAD_NAME = "workbench-background"

_Value = TypeVar("_Value")
_NOTHING = object()
_GIVE_WAY_SECONDS = 0.25


def explain(error: Exception) -> str:
    """What to show for an exception, which would otherwise vanish with its thread."""
    if isinstance(error, WorkbenchError):
        return error.note
    logging.getLogger("workbench").error("Unexpected failure", exc_info=error)
    return f"Unexpected {type(error).__name__}: {error}"


class Monitor:
    """A lock, the observers to tell of changes, and the threads at work."""

    def __init__(self) -> None:
        self.lock = threading.Condition(threading.RLock())
        self.closed = False
        # Whether it was on a screen and is on none now, so that nobody waits for its work.
        self.deserted = False
        # The computations at work that others give way to.
        self.foremost: set[object] = set()
        self._observers: list[Callable[[], None]] = []
        self._closers: list[Callable[[], None]] = []
        self._threads: set[threading.Thread] = set()

    def observe(self, observer: Callable[[], None]) -> None:
        """Observers run under the lock, on whichever thread made the change, so they must be quick."""
        with self.lock:
            self._observers.append(observer)

    def unobserve(self, observer: Callable[[], None]) -> None:
        with self.lock:
            self._observers = [other for other in self._observers if other != observer]

    def notify(self) -> None:
        with self.lock:
            for observer in self._observers:
                observer()
            self.lock.notify_all()

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """Hold the lock for a change, and then tell the observers."""
        with self.lock:
            yield
            self.notify()

    def spawn(self, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                # A warning from a thread would land under whichever cell ran last.
                with collected_warnings():
                    work()
            finally:
                with self.lock:
                    self._threads.remove(threading.current_thread())
                    self.lock.notify_all()

        with self.lock:
            if not self.closed:
                thread = threading.Thread(target=run, name=THREAD_NAME, daemon=True)
                self._threads.add(thread)
                thread.start()

    def wait(self, until: Callable[[], object] | None = None, *, timeout: float | None = None) -> bool:
        """Block until a condition holds, by default that all work is done. False if the time ran out."""
        with self.lock:
            return bool(self.lock.wait_for(until or (lambda: not self._threads), timeout))

    def on_close(self, tidy: Callable[[], None]) -> None:
        self._closers.append(tidy)

    def close(self) -> None:
        """Start nothing more. Each thread ends after the step that it is in."""
        with self.lock:
            self.closed = True
            self._observers = []
            self.lock.notify_all()
        while self._closers:
            self._closers.pop()()


class Identity:
    """A key for something that would be slow to compare by value."""

    def __init__(self, subject: object) -> None:
        self._subject = subject

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and self._subject is other._subject

    def __hash__(self) -> int:
        return id(self._subject)


class Derived(Generic[_Value]):
    """A value computed in the background, again whenever its key changes. Only the newest request waits.

    `value` and `error` are those of the last computation to end, which was for `key`. Threads share one interpreter,
    so the others wait a moment for one that is `foremost`.
    """

    def __init__(self, monitor: Monitor, *, foremost: bool = False) -> None:
        self.value: _Value | None = None
        self.error = ""
        self.key: Hashable = _NOTHING
        self._monitor, self._foremost = monitor, foremost
        self._wanted: Hashable = _NOTHING
        self._next: Callable[[], _Value] | None = None
        self._working = False

    @property
    def fresh(self) -> bool:
        return self.key == self._wanted

    def is_wanted(self, key: Hashable) -> bool:
        """For long computations to ask, so that they can give up."""
        return key == self._wanted and not self._monitor.closed

    def request(self, key: Hashable, compute: Callable[[], _Value]) -> None:
        with self._monitor.lock:
            if key == self._wanted:
                return
            self._wanted, self._next = key, compute
            if not self._working:
                self._working = True
                if self._foremost:
                    self._monitor.foremost.add(self)
                self._monitor.spawn(self._work)

    def _work(self) -> None:
        while True:
            with self._monitor.lock:
                if self._next and not self._foremost:
                    self._monitor.wait(lambda: not self._monitor.foremost, timeout=_GIVE_WAY_SECONDS)
                key, compute, self._next = self._wanted, self._next, None
                if compute is None or self._monitor.closed:
                    self._working = False
                    self._monitor.foremost.discard(self)
                    return
            try:
                value, error = compute(), ""
            except Exception as failure:
                value, error = None, explain(failure)
            with self._monitor.changing():
                self.key, self.value, self.error = key, value, error
