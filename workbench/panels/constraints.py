"""The list of constraints, each with its switch, strength, live violation, verdict, price and equations."""

from dataclasses import asdict, replace
from typing import Any

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.variables import Variable
from workbench.engine.constraints.measure import Estimate
from workbench.engine.document import Entry
from workbench.engine.errors import WorkbenchError, check_number
from workbench.engine.language.syntax import quote, quote_value
from workbench.panels import pickers
from workbench.panels.appraisal import Appraisal
from workbench.panels.background import Derived
from workbench.panels.inspection import Inspection
from workbench.panels.panel import Panel, View
from workbench.panels.state import State
from workbench.panels.trace import finite


class ConstraintList(Panel):
    name, title, region = "constraints", "Constraints", "side"
    actions = ("change", "remove", "appraise", "load_witness", "inspect", "compose")
    slow_actions = ("add", "latex", "blanket")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._readings: Derived[dict[str, View]] = Derived(state)
        self._appraisal, self._inspection = Appraisal(state), Inspection(state)
        self._variables: tuple[Variable, ...] = ()
        self._domains: list[tuple[str, list[str]]] = []

    def view(self) -> View:
        document, step = self.state.document, self.state.trainer.latest
        circuit, texts = document.circuit, [entry.text for entry in document.constraints]
        # Training has already measured the ticked ones.
        known = step.violations if step is not None and step.circuit is circuit else {}
        others = tuple(text for text in texts if text not in known)
        self._readings.request((circuit, others), lambda: {text: _reading(circuit, text) for text in others})
        measured = {text: _measured(value) for text, value in known.items()}
        names = [quote(variable.name) for variable in circuit.variables[:2]]
        if circuit.variables is not self._variables:
            self._variables = circuit.variables
            self._domains = [(variable.name, list(map(str, variable.values))) for variable in circuit.variables]
        return {
            **self._appraisal.view(),
            **self._inspection.view(),
            "pickers": [(name, picker.fields) for name, picker in pickers.PICKERS.items()],
            "variables": self._domains,
            "entries": [asdict(entry) for entry in document.constraints],
            "readings": (self._readings.value or {}) | measured,
            "hints": _hints(names, quote_value(circuit.variables[0].values[-1])),
        }

    def add(self, text: str) -> None:
        """List a constraint, ticked, once it is known to make sense for the circuit."""
        constraint = wb.Constraint(text.strip())
        wb.violation(self.state.document.circuit, constraint)
        self.state.edit(f"adding {constraint.text}", lambda document: document.adding(Entry(constraint.text)))

    def change(self, text: str, **changes: Any) -> None:
        """Set `on`, `hard` or `weight`."""
        if "weight" in changes:
            changes["weight"] = check_number("The weight", changes["weight"], positive=True)
        self.state.edit(f"changing {text}", lambda document: document.adding(replace(document.entry(text), **changes)))

    def remove(self, text: str) -> None:
        self.state.edit(f"removing {text}", lambda document: document.removing(text))

    def appraise(self) -> None:
        """From now on, keep verdicts and prices up to date."""
        with self.state.lock:
            self._appraisal.wanted = True
            self.state.notify()

    def load_witness(self, text: str) -> None:
        self.state.edit("loading the witness", lambda now: replace(now, circuit=self._appraisal.witness(text)))

    def inspect(self, text: str | None, form: str | None = None) -> None:
        """Open a constraint's evidence and equations, or close them with None."""
        self._inspection.open(text, form)

    def latex(self) -> str:
        return self._inspection.latex()

    def compose(self, picker: str, fields: View) -> str:
        return pickers.compose(picker, fields)

    def blanket(self, variable: str) -> list[str]:
        """Candidates for a variable's parents, among the circuit's variables."""
        document = self.state.document
        if document.table is None:
            raise WorkbenchError("Open a table to be offered candidates for its parents.")
        frame = document.table.frame.rename(columns=str)
        return wb.markov_blanket(frame.filter(items=list(document.circuit.vocabulary.domains)), variable)


def _measured(violation: float) -> View:
    sampled = {"standard_error": finite(violation.standard_error)} if isinstance(violation, Estimate) else {}
    return {"value": finite(violation), **sampled}


def _reading(circuit: Circuit, text: str) -> View:
    try:
        return _measured(wb.violation(circuit, text))
    except WorkbenchError as error:
        return {"error": str(error)}


def _hints(names: list[str], value: str) -> list[str]:
    """The notation, shown on the circuit's own variables."""
    independence = [" _|_ ".join(names)] if len(names) > 1 else []
    return [*independence, f"P({names[0]}={value}) = 0.3"]
