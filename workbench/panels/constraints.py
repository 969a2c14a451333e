"""The list of constraints, each with its switch, strength and live violation."""

from dataclasses import asdict, replace
from typing import Any

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.document import Entry
from workbench.engine.errors import WorkbenchError, check_number
from workbench.engine.language.syntax import quote, quote_value
from workbench.panels.background import Derived
from workbench.panels.panel import Panel, View
from workbench.panels.state import State
from workbench.panels.trace import finite


class ConstraintList(Panel):
    name, title, region = "constraints", "Constraints", "side"
    actions = ("change", "remove")
    slow_actions = ("add",)

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._readings: Derived[dict[str, View]] = Derived(state)

    def view(self) -> View:
        document, step = self.state.document, self.state.trainer.latest
        circuit, texts = document.circuit, [entry.text for entry in document.constraints]
        # Training has already measured the ticked ones.
        known = step.violations if step is not None and step.circuit is circuit else {}
        others = tuple(text for text in texts if text not in known)
        self._readings.request((circuit, others), lambda: {text: _reading(circuit, text) for text in others})
        measured = {text: {"value": finite(value)} for text, value in known.items()}
        names = [quote(variable.name) for variable in circuit.variables[:2]]
        return {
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


def _reading(circuit: Circuit, text: str) -> View:
    try:
        return {"value": finite(wb.violation(circuit, text))}
    except WorkbenchError as error:
        return {"error": str(error)}


def _hints(names: list[str], value: str) -> list[str]:
    """The notation, shown on the circuit's own variables."""
    independence = [" _|_ ".join(names)] if len(names) > 1 else []
    return [*independence, f"P({names[0]}={value}) = 0.3"]
