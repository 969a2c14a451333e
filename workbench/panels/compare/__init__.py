"""Two models side by side: the present one, or any that were pinned."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError, check_choice
from workbench.panels.panel import Panel, View
from workbench.workspace import runs
from workbench.workspace.background import Derived
from workbench.workspace.document import Data, Document, Pin
from workbench.workspace.workspace import Workspace

_NOW = "on the screen"
# A row of the report: its title, its value for one model beside the other, and the format of that.
_Measure = tuple[str, Callable[[Circuit, Circuit], float], str]


class Compare(Panel):
    name, title, region = "compare", "Compare", "stage"
    actions = ("begin", "choose", "restore", "unpin", "rename")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._report: Derived[View] = Derived(workspace)
        self._chosen: list[str | None] = [None, _NOW]
        self._wanted = False

    def view(self) -> View:
        document = self.workspace.document
        models = {**{pin.name: pin.circuit for pin in document.pins}, _NOW: document.circuit}
        latest = document.pins[-1].name if document.pins else _NOW
        chosen = [name if name in models else latest for name in self._chosen]
        pair, style = tuple(models[name] for name in chosen), self.workspace.style
        if self._wanted and document.pins and not self.workspace.runner.busy:
            key = (pair, style, document.table, document.valid, document.constraints)
            self._report.request(key, lambda: _compared(document, pair, style))
        facts = {pin.name: runs.sentences(pin) for pin in document.pins}
        live = self.workspace.training.record()
        facts[_NOW] = runs.sentences(live) if live and live.circuit is document.circuit else []
        return {
            "models": {"names": list(models), "chosen": chosen, "facts": [facts[name] for name in chosen]},
            "report": self._report.value if document.pins else None,
            "status": {
                "busy": bool(document.pins) and (self.workspace.runner.busy or not self._report.fresh),
                "error": self._report.error,
            },
        }

    def begin(self, showing: bool = True) -> None:
        with self.workspace.changing():
            self._wanted = showing

    def choose(self, side: int, name: str) -> None:
        with self.workspace.changing():
            self._chosen[side] = name

    def restore(self, name: str) -> None:
        with self.workspace.changing():
            start, pin = self.workspace.document.start, _pin(self.workspace.document, name)
            loss = self.workspace.edit(f"restoring {name}", lambda document: runs.restored(document, pin))
            if self.workspace.document.start is not start:
                moved = f"“{name}” is a run of another circuit, so Reset now returns to it."
                self.workspace.give_notice(f"{moved} {loss}".strip())

    def unpin(self, name: str) -> None:
        self.workspace.edit(
            f"unpinning {name}",
            lambda d: replace(d, pins=tuple(p for p in d.pins if p is not _pin(d, name))),
            meant=["pins"],
        )

    def rename(self, name: str, to: str) -> None:
        def change(document: Document) -> Document:
            if not to.strip() or to.strip() in (_NOW, *(pin.name for pin in document.pins)):
                raise WorkbenchError("Give the run a name of its own.")
            old = _pin(document, name)
            self._chosen = [to.strip() if chosen == name else chosen for chosen in self._chosen]
            return replace(document, pins=tuple(replace(p, name=to.strip()) if p is old else p for p in document.pins))

        self.workspace.edit(f"renaming {name}", change)


def _pin(document: Document, name: str) -> Pin:
    pins = {pin.name: pin for pin in document.pins}
    check_choice("The pinned run", name, pins)
    return pins[name]


def _cell(measure: Callable[[], float], spelling: str) -> View:
    try:
        value = measure()
    except WorkbenchError as error:
        return {"text": "–", "why": str(error)}
    if value == math.inf:
        return {"text": "∞", "why": "The other model rules out states that this one allows."}
    text = format(value, spelling)
    if (spread := getattr(value, "standard_error", None)) is not None:
        text = f"≈ {text} ± {spread:.2g} (estimate)"
    return {"text": text.replace("-", "−")}


def _fits(title: str, rows: str, data: Data, pair: tuple[Circuit, ...]) -> Iterator[_Measure]:
    """The likelihoods over the rows that both models allow, and how many each rules out."""
    log_probs = functools.cache(lambda circuit: np.asarray(circuit.log_prob(data.frame)))
    shared = np.ones(len(data.frame), bool)
    for circuit in pair:
        with contextlib.suppress(WorkbenchError):  # its own cell says why it cannot score these rows
            shared &= np.isfinite(log_probs(circuit))

    def mean(circuit: Circuit, _: Circuit) -> float:
        if not shared.any():
            raise WorkbenchError("No row is possible in both models.")
        return float(log_probs(circuit)[shared].mean())

    if shared.all():
        yield title, mean, ".5f"
    else:
        yield f"{title} of the rows that both allow ({shared.sum():,})", mean, ".5f"
        yield f"{rows} ruled out", lambda circuit, _: int(np.isneginf(log_probs(circuit)).sum()), ","


def _compared(document: Document, pair: tuple[Circuit, ...], style: str) -> View:
    def violation(text: str) -> Callable[[Circuit, Circuit], float]:
        return lambda circuit, _: wb.violation(circuit, text)

    tables = [("Log-likelihood", "Rows", document.table), ("Held-out log-likelihood", "Held-out rows", document.valid)]
    measures: list[_Measure] = [
        *(measure for title, rows, data in tables if data for measure in _fits(title, rows, data, pair)),
        *((f"Violation of {entry.text}", violation(entry.text), ".3g") for entry in document.constraints),
        ("KL divergence to the other, in nats", wb.kl_divergence, ".5g"),
        ("Weights", lambda circuit, _: circuit.num_parameters, ","),
    ]
    return {
        "rows": [
            [title, *(_cell(functools.partial(measure, *way), spelling) for way in (pair, pair[::-1]))]
            for title, measure, spelling in measures
        ],
        "drawings": [wb.draw(circuit, style=style).svg() for circuit in pair],
    }
