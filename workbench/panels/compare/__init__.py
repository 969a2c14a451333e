"""Two models side by side: the present one, or any that were pinned."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError, check_choice
from workbench.panels.panel import Panel, View
from workbench.workspace import opening
from workbench.workspace.background import Derived
from workbench.workspace.document import Data, Document, Pin
from workbench.workspace.workspace import Workspace

_NOW = "on the screen"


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
        return {
            "models": {"names": list(models), "chosen": chosen},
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
        self.workspace.edit(
            f"restoring {name}", lambda document: opening.with_circuit(document, name, _pin(document, name).circuit)
        )

    def unpin(self, name: str) -> None:
        self.workspace.edit(
            f"unpinning {name}", lambda d: replace(d, pins=tuple(p for p in d.pins if p is not _pin(d, name)))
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
    text = "∞" if value == math.inf else "-∞" if value == -math.inf else format(value, spelling)
    if (spread := getattr(value, "standard_error", None)) is not None:
        text = f"≈ {text} ± {spread:.2g} (estimate)"
    return {"text": text.replace("-", "−")}


def _compared(document: Document, pair: tuple[Circuit, ...], style: str) -> View:
    def fit(data: Data) -> Callable[[Circuit, Circuit], float]:
        return lambda circuit, _: float(circuit.log_prob(data.frame).mean())

    def violation(text: str) -> Callable[[Circuit, Circuit], float]:
        return lambda circuit, _: wb.violation(circuit, text)

    tables = {"Log-likelihood": document.table, "Held-out log-likelihood": document.valid}
    measures: list[tuple[str, Callable[[Circuit, Circuit], float], str]] = [
        *((title, fit(data), ".5f") for title, data in tables.items() if data),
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
