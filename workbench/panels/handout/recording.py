"""Presses the real panels' controls in a workspace of its own, and keeps what they show."""

import itertools
import json
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import LimitError, WorkbenchError
from workbench.engine.graph.network import causal_parents
from workbench.engine.tables.pieces import Piece
from workbench.panels.circuit import CircuitCanvas
from workbench.panels.constraints import ConstraintList
from workbench.panels.constraints.equations import FORMS
from workbench.panels.constraints.verdicts import TOGETHER
from workbench.panels.network import NetworkPanel
from workbench.panels.panel import Panel, View
from workbench.panels.query import QueryPanel
from workbench.panels.training import Training
from workbench.panels.vtree import VtreeEditor
from workbench.workspace.document import Document
from workbench.workspace.jobs.trace import finite
from workbench.workspace.opening import mismatch
from workbench.workspace.workspace import Workspace

MAX_EDGES, MAX_CONSTRAINTS = 10_000, 12
# Up to this many constraints, every set of them is recorded.
ALL_SETS = 4
# Each recorded step is at least this share further on than the last, and more in a circuit of many edges.
_LEAST_GROWTH, _EDGES_PER_DOUBLING = 0.2, 2000
# A picture of the screen: for each trait, the position of its value in the recording.
Frame = dict[str, int]


def record(workspace: Workspace) -> View:
    """All that `player.js` needs. Of the tables it has only what the panels say of the fit."""
    with workspace.lock:
        document, style, hidden = workspace.document, workspace.style, workspace.hidden
    document.require_finished()
    for circuit in (document.circuit, document.start):
        _check_size(circuit, "This circuit")
    if len(document.constraints) > MAX_CONSTRAINTS:
        raise LimitError(
            f"A page holds at most {MAX_CONSTRAINTS} constraints, and {len(document.constraints)} are listed. "
            "Remove some, or make several pages."
        )
    own = Workspace(replace(document, pins=()))
    own.style, own.training.first_step_seconds = style, 0.0
    try:
        first = workspace.first_tabs if document.constraints else ["query", *workspace.first_tabs]
        return _Recorder(own, hidden).record() | {"show": first}
    finally:
        own.close()


def _check_size(circuit: Circuit, name: str) -> None:
    if circuit.num_edges > MAX_EDGES:
        raise LimitError(
            f"{name} has {circuit.num_edges:,} edges, and a page holds at most {MAX_EDGES:,}. "
            "Use a smaller one, or hand out the workbench as a .json file."
        )


def recorded_sets(ticked: Sequence[bool]) -> list[tuple[bool, ...]]:
    """Every set of a few constraints. Of more: none, each alone, the ticked ones and all."""
    count = len(ticked)
    if count <= ALL_SETS:
        return list(itertools.product((False, True), repeat=count))
    alone = (tuple(other == one for other in range(count)) for one in range(count))
    return list(dict.fromkeys([(False,) * count, *alone, tuple(ticked), (True,) * count]))


class _OpenedCanvas(CircuitCanvas):
    """The drawing with every collapsed node opened, as far as fits."""

    def _turn_to(self, subject: Hashable, kept: Mapping[int, int]) -> None:
        self._expanded = frozenset(range(self.workspace.document.circuit.num_nodes))


class _Recorder:
    def __init__(self, workspace: Workspace, hidden: Sequence[str]) -> None:
        self._workspace, self._hidden, document = workspace, hidden, workspace.document
        trainable = document.table is not None and not mismatch(document.start, document.table)
        wanted: dict[type[Panel], object] = {
            CircuitCanvas: True,
            NetworkPanel: causal_parents(document.start.network),
            VtreeEditor: document.start.vtree is not None,
            # Train is out of sight while Query shows, so it needs a tab beside that one.
            ConstraintList: document.constraints or trainable,
            QueryPanel: True,
            Training: trainable,
        }
        self._panels = {kind.name: kind(workspace) for kind, want in wanted.items() if want and kind.name not in hidden}
        self._opened = _OpenedCanvas(workspace)
        # Each value as JSON, with its position. Most are the same from one frame to the next.
        self._values: dict[str, int] = {}

    def record(self) -> View:
        document, constraints = self._workspace.document, self._panels.get("constraints")
        if constraints:
            constraints.action("appraise")()
        opening = self._frame()
        ticked = [entry.on for entry in document.constraints]
        sets = {_key(each): self._record_set(each) for each in (recorded_sets(ticked) if constraints else [ticked])}
        self._start_with(ticked)
        inspections = {entry.text: self._inspections(entry.text) for entry in document.constraints if constraints}
        return {
            "panels": [{"name": p.name, "title": p.title, "region": p.region} for p in self._panels.values()],
            "hide": list(self._hidden),
            "ticked": _key(ticked),
            "opening": opening,
            "sets": sets,
            "inspections": inspections,
            "values": list(map(json.loads, self._values)),
        }

    def _start_with(self, ticked: Sequence[bool]) -> None:
        def change(now: Document) -> Document:
            entries = tuple(replace(entry, on=on) for entry, on in zip(now.constraints, ticked, strict=True))
            return replace(now, constraints=entries)

        self._workspace.reset()
        self._workspace.edit("ticking", change)

    def _record_set(self, ticked: Sequence[bool]) -> View:
        self._start_with(ticked)
        ready, witnesses = self._frame(), {}
        if constraints := self._panels.get("constraints"):
            verdicts = self._settled(constraints.view)["verdicts"]
            for text in (text for text, found in verdicts.items() if found and found.get("witness")):
                constraints.action("load_witness")(text)
                witnesses[text] = self._frame()
                self._start_with(ticked)
                self._settled(constraints.view)
        together = self._inspections(TOGETHER) if constraints and sum(ticked) > 1 else {}
        return {"ready": ready, "witnesses": witnesses, "together": together, "run": self._run()}

    def _run(self) -> list[tuple[int, Frame]]:
        workspace, training = self._workspace, self._workspace.training
        growth = max(_LEAST_GROWTH, workspace.document.circuit.num_edges / _EDGES_PER_DOUBLING)
        frames: list[tuple[int, Frame]] = []
        while "training" in self._panels and training.phase in ("ready", "paused"):
            workspace.train(steps=max(1, int(growth * training.trace.step)))
            workspace.wait()
            _check_size(workspace.document.circuit, "The circuit that training makes")
            # The last curves contain all the earlier ones.
            frames.append((training.trace.step, self._frame("training_curves" if training.phase == "paused" else "")))
        return frames

    def _inspections(self, text: str) -> dict[str, Frame]:
        """What changes in the panel when a constraint is opened, in each form."""
        panel, found = self._panels["constraints"], {}
        closed = self._settled(panel.view)
        for form in FORMS:
            panel.action("inspect")(text, form)
            shown = self._settled(panel.view)
            found[form] = self._kept({f"constraints_{k}": value for k, value in shown.items() if value != closed[k]})
        panel.action("inspect")(None, next(iter(FORMS)))
        return found

    def _frame(self, left_out: str = "") -> Frame:
        traits, circuit = self._settled(self._views), self._workspace.document.circuit
        traits.pop(left_out, None)
        return self._kept(traits | {"graph": _graph(circuit), "weights": circuit.weights.tolist()})

    def _views(self) -> View:
        views = {name: panel.view() for name, panel in self._panels.items()}
        if "collapsed" in views.get("circuit", {}).get("svg", ""):
            views["opened:circuit"] = self._opened.view()
        return {f"{name}_{key}": value for name, view in views.items() for key, value in view.items()}

    def _settled(self, view: Callable[[], View]) -> View:
        """Looking at a view starts its background work, which may start more."""
        before = None
        while True:
            self._workspace.wait()
            with self._workspace.lock:
                now = view()
            if (text := json.dumps(now)) == before:
                return now
            before = text

    def _kept(self, traits: View) -> Frame:
        return {name: self._values.setdefault(json.dumps(value), len(self._values)) for name, value in traits.items()}


def _key(ticked: Sequence[bool]) -> str:
    return "".join(str(int(on)) for on in ticked)


def _graph(circuit: Circuit) -> View:
    structure, error = circuit.structure, ""
    try:
        circuit.require_distribution()
    except WorkbenchError as refusal:
        error = str(refusal)
    variables = [
        {
            "name": v.name,
            "values": [] if v.pieces else list(map(str, v.values)),
            "pieces": [*map(_piece, v.pieces or ())],
        }
        for v in circuit.variables
    ]
    arrays = {name: getattr(structure, name).tolist() for name in ("kind", "variable", "code", "start", "child")}
    return {"variables": variables, "error": error, **arrays}


def _piece(piece: Piece) -> dict[str, Any]:
    return vars(piece) | {"low": finite(piece.low), "high": finite(piece.high)}
