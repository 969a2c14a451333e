"""Work on disk that waits for a pause in the edits."""

import itertools
import threading
import time
from collections.abc import Callable

from workbench.engine.errors import WorkbenchError
from workbench.workspace.background import Derived, Monitor

_QUIET_SECONDS = 0.25


class Chores:
    """They are done in order. A chore replaces any waiting one of the same name."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._seconds, self._requests = monitor, 0.0, itertools.count()
        self._chores: dict[object, Callable[[], None]] = {}
        self._listing, self._working = threading.Lock(), threading.Lock()
        self.outcome: Derived[None] = Derived(monitor)

    def add(self, name: object, chore: Callable[[], None]) -> None:
        with self._listing:
            self._chores.pop(name, None)
            self._chores[name] = chore
        self.outcome.request(request := next(self._requests), lambda: self._finish_if_quiet(request))

    def _finish_if_quiet(self, request: int) -> None:
        # Writing a large document must not crowd out the next edit.
        quiet = max(_QUIET_SECONDS, 3 * self._seconds)
        if not self._monitor.wait(lambda: not self.outcome.is_wanted(request), timeout=quiet):
            self.finish()

    def finish(self) -> None:
        """One that fails holds up no other. It waits for the next try, and its error is raised at the end."""
        with self._working:
            began, failures = time.monotonic(), []
            with self._listing:
                waiting = list(self._chores.items())
            for name, chore in waiting:
                try:
                    chore()
                except WorkbenchError as error:
                    failures.append(error)
                    continue
                with self._listing:
                    if self._chores.get(name) is chore:
                        del self._chores[name]
            self._seconds = time.monotonic() - began
        if failures:
            raise failures[0]
