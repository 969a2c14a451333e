"""Pictures of what the ticked constraints do. Each view asks for its own while it is in sight."""

import io
import threading
from collections import deque
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from workbench.engine.errors import WorkbenchError, check_choice, check_number
from workbench.engine.tables.rows import Rows
from workbench.engine.training.methods import METHODS
from workbench.engine.training.paths import paths_of
from workbench.engine.training.problem import Problem, cut_for_rules
from workbench.engine.training.sweep import Watcher, sweep_of, watched
from workbench.panels.panel import Panel, View
from workbench.workspace.document import Document
from workbench.workspace.workspace import Workspace

KINDS = {"probabilities": "Before and after", "tradeoff": "Trade-off", "simplex": "Tetrahedron"}
_PIXELS_PER_INCH = 100
# Smaller pictures are drawn at this size in inches, and shrunk.
_LEAST_SIZE = (5.6, 2.4)


class _Stale(Exception):
    """Nobody wants this picture any more."""


class Pictures(Panel):
    name, title, region = "pictures", "Pictures", "stage"
    actions = ("cancel",)
    slow_actions = ("draw",)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._problem: Hashable = None
        self._revision = 0
        self._activity = ""
        # The numbers behind the present problem's pictures, so that a new size or theme needs no fit.
        self._found: dict[str, Any] = {}
        self._turns: dict[str, int] = {}
        self._one_at_a_time = threading.Lock()

    def view(self) -> View:
        document = self.workspace.document
        problem = (document.start, document.table, document.ticked, document.settings)
        if problem != self._problem:
            self._problem, self._revision, self._found = problem, self._revision + 1, {}
        return {"kinds": KINDS, "revision": self._revision, "activity": self._activity}

    def cancel(self, viewer: str, turn: int) -> None:
        """Give up what this view asked for before `turn`. Requests are numbered, as their threads may overtake."""
        with self.workspace.lock:
            self._turns[viewer] = max(turn, self._turns.get(viewer, turn))

    def draw(self, viewer: str, turn: int, kind: str, width: float, height: float, dark: bool) -> str | None:
        """The picture as SVG for that many pixels, or None if it went stale."""
        check_choice("The picture", kind, KINDS)
        size = [check_number("A picture's size", pixels) / _PIXELS_PER_INCH for pixels in (width, height)]
        with self.workspace.lock:
            self.cancel(viewer, turn)
            document, found, revision = self.workspace.document, self._found, self._revision

        def watch(activity: str) -> None:
            if self.workspace.closed or (self._revision, self._turns[viewer]) != (revision, turn):
                raise _Stale
            self._report(activity)

        with self._one_at_a_time:
            try:
                if kind not in found:
                    found[kind] = _numbers(kind, document, watch)
                watch("Drawing")
                return _svg(kind, found[kind], *map(max, size, _LEAST_SIZE), dark=dark)
            except _Stale:
                return None
            finally:
                self._report("")

    def _report(self, activity: str) -> None:
        if activity != self._activity:
            self._activity = activity
            self.workspace.notify()


def _problem(document: Document) -> Problem:
    """Training from the weights as opened, so that the pictures stay still while the Train button works."""
    table = document.require_table(" to draw from")
    if not document.ticked:
        raise WorkbenchError("Tick a constraint to see what it does.")
    constraints = tuple(entry.constraint for entry in document.ticked)
    start, settings = cut_for_rules(document.start, constraints), document.settings
    rows = Rows.from_table(table.frame, start.vocabulary.domains)
    return Problem(
        start, rows, constraints, smoothing=settings.smoothing, seed=settings.seed, keep_arrows=settings.keep_arrows
    )


def _numbers(kind: str, document: Document, watch: Watcher) -> Any:
    from workbench.views.plots.probabilities import compare

    watch("Starting")
    problem, method = _problem(document), METHODS[document.settings.method]
    if kind != "probabilities":
        return (sweep_of if kind == "tradeoff" else paths_of)(problem, method, watch)
    (last,) = deque(watched(problem, method, watch, "Fitting"), maxlen=1)
    return compare(problem.constraints, document.start, last.circuit)


def _svg(kind: str, numbers: Any, width: float, height: float, *, dark: bool) -> str:
    from workbench.views.plots import probabilities, simplex, style, tradeoff

    looks = replace(style.DARK if dark else style.PAPER, width=width, height=height)
    buffer = io.StringIO()
    module = {"probabilities": probabilities, "tradeoff": tradeoff, "simplex": simplex}[kind]
    # It keeps its background, since a saved copy is seen on a page of any colour.
    module.draw(numbers, looks).savefig(buffer, format="svg")
    return buffer.getvalue()
