"""The widget. It carries each panel's view to the browser, and the browser's requests back."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from workbench.course import Exercise, as_exercise
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.errors import WorkbenchError, check_choice
from workbench.engine.jit import DELAYS
from workbench.engine.tables.encoding import Table
from workbench.panels.circuit import CircuitCanvas
from workbench.panels.compare import Compare
from workbench.panels.constraints import ConstraintList
from workbench.panels.data import DataPanel
from workbench.panels.edit import Editor
from workbench.panels.exercise import ExercisePanel, ready_for
from workbench.panels.learn import Learn
from workbench.panels.network import NetworkPanel
from workbench.panels.panel import Panel, View
from workbench.panels.pictures import Pictures
from workbench.panels.query import QueryPanel
from workbench.panels.toolbar import Toolbar
from workbench.panels.training import Training
from workbench.panels.traits import Announcer, Live, Observer
from workbench.panels.vtree import VtreeEditor
from workbench.workspace import readings
from workbench.workspace.background import explain
from workbench.workspace.document import Document
from workbench.workspace.opening import mismatch
from workbench.workspace.presets import first_document, with_constraints, with_options
from workbench.workspace.workspace import Workspace

# In the order of their tabs.
PANELS: tuple[type[Panel], ...] = (
    *(Toolbar, CircuitCanvas, NetworkPanel, VtreeEditor, DataPanel, Pictures, Compare),
    *(ConstraintList, Editor, QueryPanel, Learn, Training),
)
# What a lesson can hide beside whole panels. Each is the `data-control` of some elements.
CONTROLS = (
    *("examples", "files", "script", "style", "method", "smoothing", "arrows"),
    *("pin", "adding", "strength", "verdicts"),
)

_BUNDLE = Path(__file__).parent / "bundle"


class _Shown(traitlets.TraitType[Any, Any]):
    """A key of a view. It changes under the workspace's lock, so it is sent to the browser but to no observer."""

    def get(self, obj: Any, cls: Any = None) -> Any:
        return obj._shown[self.name]


class _Wait(traitlets.TraitType[Any, Any]):
    """Why everything waits, while kernels compile. It is in no view, as a kernel may be called in mid-change."""

    def get(self, obj: Any, cls: Any = None) -> str:
        return DELAYS.reason


class Screen(anywidget.AnyWidget):
    """Some panels of one workspace. Each key of a panel's view is a trait called `panel_key`."""

    _esm = (_BUNDLE / "screen.min.js").read_text(encoding="utf-8")
    _css = (_BUNDLE / "screen.min.css").read_text(encoding="utf-8")
    _outline = traitlets.Any().tag(sync=True)
    screen_compiling = _Wait(read_only=True).tag(sync=True)

    def __init__(self, workspace: Workspace, announcer: Announcer, panels: Sequence[Panel], **looks: Any) -> None:
        self._workspace, self._announcer = workspace, announcer
        self._panels = {panel.name: panel for panel in panels}
        outline = [{"name": panel.name, "title": panel.title, "region": panel.region} for panel in panels]
        with workspace.lock:
            self._shown = self._views()
            # Before the widget opens: an update that overtakes its opening ends in "model not found".
            traitlets.HasTraits.add_traits(self, **{key: _Shown(read_only=True).tag(sync=True) for key in self._shown})
            super().__init__(_outline={"panels": outline, "workspace": workspace.identifier, **looks})
            workspace.observe(self._publish)
        self.on_msg(self._receive)
        DELAYS.listeners.append(self._publish_wait)

    def _views(self) -> View:
        views = {name: panel.view() for name, panel in self._panels.items()}
        document, notice = self._workspace.document, self._workspace.notice
        views["screen"] = {"notice": notice, "unfinished": document.draft is not None, "work": document.work.hex}
        return {f"{name}_{key}": value for name, view in views.items() for key, value in view.items()}

    def _publish(self) -> None:
        before, self._shown = self._shown, self._views()
        self.send_state([key for key, value in self._shown.items() if value != before[key]])

    def _publish_wait(self) -> None:
        self.send_state("screen_compiling")

    def _receive(self, _widget: object, request: View, buffers: list[memoryview]) -> None:
        if "viewers" in request:
            return self._workspace.count_viewers(request["viewers"])
        if "dismiss" in request:
            return self._workspace.give_notice("")
        arguments = request["arguments"] | ({"piece": bytes(buffers[0])} if buffers else {})
        panel = self._panels[request["panel"]]

        def answer() -> None:
            try:
                reply = {"value": panel.action(request["action"])(**arguments)}
            except Exception as error:
                reply = {"error": explain(error)}
                if isinstance(error, WorkbenchError) and error.note.remedy:
                    reply["remedy"] = error.note.remedy
            self.send({"id": request["id"], **reply})

        if request["action"] in panel.slow_actions:
            self._workspace.spawn(answer)
        else:
            with self._announcer.announcing():
                answer()
        return None

    def close(self) -> None:
        # A widget whose constructor raised is still closed when it is collected.
        if hasattr(self, "_workspace"):
            self._workspace.unobserve(self._publish)
        if self._publish_wait in DELAYS.listeners:
            DELAYS.listeners.remove(self._publish_wait)
        super().close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self._workspace.document.circuit!r}; run it in JupyterLab to see it>"


class Workbench(Screen):
    """The whole screen. With no arguments it opens on the Berkeley admissions.

    A table alone gets a full table, or if it is wide a Chow-Liu tree. Its numbers are taken as they are.
    Constraints start ticked, and hard unless they have a weight. `suggestions` start unticked. `drawing` is the text
    of a circuit, which may be unfinished or empty. For a lesson, `show` names the tabs to open on, and `hide` the
    panels and controls to leave out. `text` is Markdown for the top of the page that saving as ".html" writes.
    An `exercise` from `workbench.course`, or the name of one in the course, is shown with a Check button.

    `circuit`, `table`, `constraints`, `text`, `selection` and `run` are traits, for `observe` and `ipywidgets.link`.
    Assigning one of the first four updates the screen, and can be undone.
    """

    circuit = Live(readings.circuit, readings.assign_circuit)
    table = Live(readings.table, readings.assign_table)
    constraints = Live(readings.constraints, readings.assign_constraints)
    text = Live(readings.text, readings.assign_text)
    selection = Live(readings.selection, readings.assign_selection)
    run = Live(readings.run)

    def __init__(
        self,
        circuit: Circuit | None = None,
        table: Table = None,
        constraints: Constraints = (),
        *,
        valid: Table = None,
        suggestions: Constraints = (),
        method: str | None = None,
        smoothing: float | None = None,
        seed: int | None = None,
        keep_arrows: bool | None = None,
        drawing: str | None = None,
        text: str = "",
        show: str | Iterable[str] = (),
        hide: str | Iterable[str] = (),
        exercise: Exercise | str | None = None,
    ) -> None:
        settings = {"method": method, "smoothing": smoothing, "seed": seed, "keep_arrows": keep_arrows}
        suggestions, constraints = as_constraints(suggestions), as_constraints(constraints)
        exercise = None if exercise is None else as_exercise(exercise)
        if exercise is not None and circuit is None and table is None:
            circuit = exercise.circuit
        document, remark = first_document(circuit, table, valid, [*suggestions, *constraints])
        if exercise is not None and circuit is None and drawing is None:
            document = ready_for(exercise, document)
        document = with_options(document, valid, drawing, **settings).with_text(text)
        document = with_constraints(with_constraints(document, suggestions, on=False), constraints, on=True)
        self._begin(document, show, hide, exercise)
        if remark:
            self._workspace.give_notice(remark)

    def _begin(
        self,
        document: Document,
        show: str | Iterable[str] = (),
        hide: str | Iterable[str] = (),
        exercise: Exercise | None = None,
    ) -> None:
        names = [kind.name for kind in PANELS]
        shown, hidden = _names("show", show, names), _names("hide", hide, [*names, *CONTROLS])
        workspace = Workspace(document)
        workspace.first_tabs, workspace.hidden = shown, hidden
        self._all = {kind.name: kind(workspace) for kind in PANELS}
        if exercise is not None:
            self._all["exercise"] = ExercisePanel(workspace, exercise)
        panels = [panel for name, panel in self._all.items() if name not in hidden]
        shown = ["edit"] * bool(document.draft) + shown
        super().__init__(workspace, Announcer(workspace, self), panels, whole=True, show=shown, hide=hidden)

    @classmethod
    def _on(cls, document: Document) -> "Workbench":
        bench = cls.__new__(cls)
        bench._begin(document)
        return bench

    @property
    def _document(self) -> Document:
        return self._workspace.document

    def observe(self, handler: Observer, names: Any = traitlets.All, type: Any = "change") -> None:
        """Call `handler(change)` after each change of these traits. If it raises, the screen shows the error."""
        # The widget's own observers are added before there is an announcer.
        guarded = self._announcer.guarded(handler, names) if hasattr(self, "_announcer") else handler
        super().observe(guarded, names, type)

    def train(self, *, wait: bool = False) -> None:
        """Press Train. With `wait`, return when training ends or is paused, and raise if it fails."""
        workspace, document = self._workspace, self._workspace.document
        document.require_finished()
        if problem := mismatch(document.circuit, document.require_table(" to train on")):
            raise WorkbenchError(problem)
        workspace.train()
        if wait:
            with workspace.changing():
                workspace.wait(lambda: workspace.training.phase != "running" or workspace.closed)
            self._announcer.catch_up()
            if workspace.training.error:
                raise WorkbenchError(workspace.training.error)

    def pause(self) -> None:
        """Press Pause. `train` carries on from here."""
        with self._announcer.announcing():
            self._workspace.pause()

    def reset(self) -> None:
        """Press Reset: back to the weights as opened, with empty curves."""
        with self._announcer.announcing():
            self._workspace.reset()

    def undo(self) -> None:
        """Take back the last change, whether it came from the mouse or from code."""
        with self._announcer.announcing():
            self._workspace.undo()

    def redo(self) -> None:
        """Bring back the last change that was undone."""
        with self._announcer.announcing():
            self._workspace.redo()

    def panel(self, name: str, *others: str) -> Screen:
        """One panel by itself, or a few above each other, in step with this workbench: `panel("circuit", "edit")`."""
        names = _names("The panel", (name, *others), list(self._all))
        return Screen(self._workspace, self._announcer, [self._all[each] for each in names])

    def close(self) -> None:
        """Remove the screen and stop its training."""
        if hasattr(self, "_workspace"):
            self._workspace.close()
        super().close()


def _names(option: str, given: str | Iterable[str], known: list[str]) -> list[str]:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for name in names:
        check_choice(option, name, known)
    return names
