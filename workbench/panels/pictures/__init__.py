"""Pictures of what constraints do, and of fair decisions. Each view asks for its own while it is in sight."""

import io
import threading
from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from workbench.engine.constraints.gauges import gauge_of
from workbench.engine.errors import WorkbenchError, check_choice, check_number
from workbench.engine.tables.rows import Rows
from workbench.engine.training.methods import METHODS
from workbench.engine.training.paths import paths_of
from workbench.engine.training.problem import Problem, cut_for_rules
from workbench.engine.training.sweep import Watcher, sweep_of, watched
from workbench.panels.learn import Learn
from workbench.panels.panel import Panel, View
from workbench.panels.pictures import fairness, reach
from workbench.workspace.background import Identity
from workbench.workspace.document import Document
from workbench.workspace.workspace import Workspace

KINDS = {"probabilities": "Before and after", "tradeoff": "Trade-off", "simplex": "Tetrahedron", "reach": "Reach"}
KINDS |= fairness.KINDS
_PIXELS_PER_INCH = 100
# Smaller pictures are drawn at this size in inches, and shrunk.
_LEAST_SIZE, _LEAST_REACH = (5.6, 2.4), (5.6, 1.8)


class _Stale(Exception):
    """Nobody wants this picture any more."""


@dataclass
class _Subject:
    """What some pictures are of, and the numbers found for it, so that a new size or theme needs no fit."""

    key: Hashable = None
    revision: int = 0
    found: dict[str, Any] = field(default_factory=dict)

    def follow(self, key: Hashable) -> bool:
        """Whether it has changed."""
        if changed := key != self.key:
            self.key, self.revision, self.found = key, self.revision + 1, {}
        return changed


class Pictures(Panel):
    name, title, region = "pictures", "Pictures", "stage"
    actions = ("cancel", "choose", "locate")
    slow_actions = ("draw", "set_axes", "go")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._problem, self._decisions, self._offer = _Subject(), _Subject(), _Subject()
        self._reach, self._weights = _Subject(), _Subject()
        # The quantities that were typed, with the variables that they are about.
        self._typed: tuple[Hashable, list[str]] = (None, [])
        self._axes: list[str] = []
        self._frames: dict[str, dict[str, list[float]]] = {}
        self._scores: dict[str, _Subject] = defaultdict(_Subject)
        self._choices: dict[str, str] = {}
        self._activity = ""
        self._turns: dict[str, int] = {}
        self._one_at_a_time = threading.Lock()

    def view(self) -> View:
        document = self.workspace.document
        self._problem.follow((document.start, document.table, document.ticked, document.settings))
        if self._offer.follow((document.table, document.learning.target, *self._choices.items())):
            self._offer.found = fairness.menus(document, self._choices)
        chosen = self._chosen()
        self._decisions.follow(None if self._must_wait() else (fairness.scores_key(document, chosen), *chosen.items()))
        typed = self._typed[1] if self._typed[0] == document.circuit.variables else []
        if self._reach.follow((reach.key(document), *typed)):
            self._axes = typed or reach.first_axes(document)
        self._weights.follow(Identity(document.circuit))
        return {
            "reach": {"axes": self._axes, "revision": self._reach.revision},
            "weights": self._weights.revision,
            "kinds": KINDS,
            "revision": self._problem.revision,
            "activity": self._activity,
            "fairness": {"kinds": [*fairness.KINDS], "menus": self._offer.found, "revision": self._decisions.revision},
        }

    def _chosen(self) -> dict[str, str]:
        return {option: menu["chosen"] for option, menu in self._offer.found.items()}

    def _must_wait(self) -> bool:
        return self._chosen()["model"] == "circuit" and self.workspace.runner.busy

    def choose(self, option: str, value: str) -> None:
        """The class is the Learn panel's. The other choices are no part of the document."""
        with self.workspace.changing():
            check_choice("The option", option, self._offer.found)
            if option == "target":
                Learn(self.workspace).choose(option, value or None)
            else:
                self._choices[option] = value

    def set_axes(self, across: str, up: str) -> None:
        circuit = self.workspace.document.circuit
        for text in (across, up):
            gauge_of(text, circuit.with_weights(circuit.structure.uniform_weights))
        with self.workspace.changing():
            self._typed = (circuit.variables, [across.strip(), up.strip()])

    def locate(self, viewer: str) -> View | None:
        """The values at the edges of this view's Reach picture, and the place of the present weights."""
        region, frame = self._reach.found.get("reach"), self._frames.get(viewer)
        return frame | {"place": region.place(self.workspace.document.circuit)} if region and frame else None

    def go(self, x: float, y: float) -> str:
        """Load weights that reach this point of the Reach picture, or come nearest."""

        def move(document: Document) -> tuple[Document, str]:
            if (region := self._reach.found.get("reach")) is None:
                raise WorkbenchError("Wait for the picture, and then choose a point.")
            circuit = region.moved(document.circuit, x, y)
            return replace(document, circuit=circuit), reach.arrival(region, (x, y), region.place(circuit))

        return self.workspace.edit_explaining("loading weights from the picture", move)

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
            subject, chosen = self._decisions if kind in fairness.KINDS else self._problem, self._chosen()
            subject, axes = self._reach if kind == "reach" else subject, self._axes
            document, found, revision = self.workspace.document, subject.found, subject.revision
            if subject is self._decisions and self._must_wait():
                raise WorkbenchError("The circuit is changing. The picture comes when that ends or is paused.")

        def watch(activity: str) -> None:
            if self.workspace.closed or (subject.revision, self._turns[viewer]) != (revision, turn):
                raise _Stale
            self._report(activity)

        with self._one_at_a_time:
            try:
                if kind not in found and subject is self._decisions:
                    found[kind] = self._judge(kind, document, chosen, watch)
                elif kind not in found:
                    found[kind] = (
                        reach.find(document, axes, watch) if kind == "reach" else _numbers(kind, document, watch)
                    )
                watch("Drawing")
                least = _LEAST_REACH if kind == "reach" else _LEAST_SIZE
                svg, self._frames[viewer] = _svg(kind, found[kind], *map(max, size, least), dark=dark)
                return svg
            except _Stale:
                return None
            finally:
                self._report("")

    def _judge(self, kind: str, document: Document, chosen: dict[str, str], watch: Watcher) -> Any:
        """A model is kept while the groups and the kind of fairness change."""
        fairness.check_choices(document, chosen)
        kept = self._scores[chosen["model"]]
        kept.follow(fairness.scores_key(document, chosen))
        if not kept.found:
            watch("Scoring" if chosen["model"] == "circuit" else "Training the classifier")
            kept.found["scores"] = fairness.Scores(document, chosen["model"])
        return kept.found["scores"].table(kind, chosen, watch)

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


def _svg(kind: str, numbers: Any, width: float, height: float, *, dark: bool) -> tuple[str, dict[str, list[float]]]:
    """The picture and, if it can be clicked, the values at its edges."""
    from workbench.views.plots import probabilities, region, simplex, style, tradeoff
    from workbench.views.plots.fairness import draw_audit, draw_tradeoff

    looks = replace(style.DARK if dark else style.PAPER, width=width, height=height)
    buffer = io.StringIO()
    draw: dict[str, Any] = {"probabilities": probabilities.draw, "tradeoff": tradeoff.draw, "simplex": simplex.draw}
    draw |= {"audit": draw_audit, "price": draw_tradeoff, "reach": region.draw}
    # It keeps its background, since a saved copy is seen on a page of any colour.
    figure = draw[kind](numbers, looks)
    figure.savefig(buffer, format="svg")
    return buffer.getvalue(), region.frame_of(figure) if kind == "reach" else {}
