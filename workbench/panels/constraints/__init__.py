"""The list of constraints, each with its switch, strength, live violation, gaps, verdict, price and equations."""

from dataclasses import asdict, replace
from typing import Any

import workbench as wb
from workbench.engine.circuits.circuit import Variable
from workbench.engine.errors import WorkbenchError, check_number, collected_warnings
from workbench.engine.graph.network import causal_parents
from workbench.engine.inference.means import middle_of
from workbench.engine.language.syntax import quote, spell_is
from workbench.panels.constraints import pickers, readings
from workbench.panels.constraints.equations import Equations
from workbench.panels.constraints.explanations import Explanations
from workbench.panels.constraints.verdicts import Verdicts
from workbench.panels.panel import Panel, View
from workbench.workspace import opening
from workbench.workspace.background import Derived
from workbench.workspace.document import Document, Entry
from workbench.workspace.workspace import Workspace


class ConstraintList(Panel):
    name, title, region = "constraints", "Constraints", "side"
    actions = ("change", "remove", "appraise", "load_witness", "make_change", "inspect", "compose")
    slow_actions = ("add", "latex", "blanket")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._readings: Derived[dict[str, View]] = Derived(workspace)
        self._gaps: Derived[dict[str, View | None]] = Derived(workspace)
        self._verdicts, self._equations = Verdicts(workspace), Equations(workspace)
        self._explanations = Explanations(workspace)
        self._variables: tuple[Variable, ...] = ()
        self._pickers: list[tuple[str, list[View]]] = []
        self._domains: list[tuple[str, list[str]]] = []
        self._scales: list[tuple[str, float | None]] = []

    def view(self) -> View:
        document, step = self.workspace.document, self.workspace.training.latest
        circuit, texts = document.circuit, [entry.text for entry in document.constraints]
        # Training has already measured the ticked ones.
        known = step.violations if step is not None and step.circuit is circuit else {}
        others = tuple(text for text in texts if text not in known)
        self._readings.request((circuit, others), lambda: {text: readings.reading(circuit, text) for text in others})
        measured = {text: readings.measured(value) for text, value in known.items()}
        listed = (circuit, tuple(texts))
        if not self.workspace.runner.busy:
            self._gaps.request(listed, lambda: {text: readings.gaps(circuit, text) for text in texts})
        if circuit.variables is not self._variables:
            self._variables, self._pickers = circuit.variables, pickers.offered(circuit.variables)
            self._domains = [(v.name, [] if v.pieces else list(map(str, v.values))) for v in circuit.variables]
            self._scales = [(v.name, middle_of(v.values)) for v in circuit.variables if pickers.has_scale(v)]
        equations = self._equations.view()
        return {
            **self._verdicts.view(),
            **equations,
            "explanation": self._explanations.view(equations["opened"]["text"]),
            "pickers": self._pickers,
            "variables": self._domains,
            "scales": self._scales,
            "parents": list(causal_parents(circuit.network).items()),
            "entries": [asdict(entry) for entry in document.constraints],
            "readings": (self._readings.value or {}) | measured,
            "gaps": (self._gaps.value or {}) if self._gaps.key == listed else {},
            "hints": _hints(circuit.variables),
        }

    def add(self, text: str) -> None:
        """List a constraint, ticked, if it makes sense for the circuit. One listed already keeps its strength."""
        constraint = wb.Constraint(text.strip())
        with collected_warnings():
            wb.violation(self.workspace.document.circuit, constraint)

        def change(document: Document) -> Document:
            listed = {entry.text: entry for entry in document.constraints}
            return document.adding(replace(listed.get(constraint.text, Entry(constraint.text)), on=True))

        self.workspace.edit(f"adding {constraint.text}", change)

    def change(self, text: str, **changes: Any) -> None:
        """Set `on`, `hard` or `weight`."""
        if "weight" in changes:
            changes["weight"] = check_number("The weight", changes["weight"], positive=True)
        self.workspace.edit(f"changing {text}", lambda now: now.adding(replace(now.entry(text), **changes)))

    def remove(self, text: str) -> None:
        self.workspace.edit(f"removing {text}", lambda document: document.removing(text), meant=["constraints"])

    def appraise(self) -> None:
        """From now on, keep verdicts and prices up to date."""
        with self.workspace.changing():
            self._verdicts.wanted = True

    def load_witness(self, text: str) -> None:
        self.workspace.edit("loading the witness", lambda now: replace(now, circuit=self._verdicts.witness(text)))

    def make_change(self, text: str) -> None:
        """Take the change of structure that the open verdict offers."""
        offered = self._explanations.changed_circuit
        self.workspace.edit("the change of structure", lambda now: opening.reshaped(now, offered(now, text)))

    def inspect(self, text: str | None, form: str | None = None) -> None:
        """Open a constraint's evidence and equations, or close them with None."""
        self._equations.open(text, form)

    def latex(self) -> str:
        return self._equations.latex()

    def compose(self, picker: str, fields: View) -> str:
        network = self.workspace.document.circuit.network
        return pickers.compose(picker, fields, causal_parents(network))

    def blanket(self, variable: str) -> list[str]:
        """Candidates for a variable's parents, among the circuit's variables."""
        document = self.workspace.document
        if document.table is None:
            raise WorkbenchError("Open a table to be offered candidates for its parents.")
        frame = document.table.frame.rename(columns=str)
        return wb.markov_blanket(frame.filter(items=list(document.circuit.vocabulary.domains)), variable)


def _hints(variables: tuple[Variable, ...]) -> list[str]:
    """The notation, shown on the circuit's own variables."""
    if number := next((variable for variable in variables if variable.pieces), None):
        middle = middle_of(number.values)
        return [f"P({spell_is(number.name, middle, '>')}) = 0.3", f"E[{quote(number.name)}] = {middle}"]
    independence = [" _|_ ".join(quote(variable.name) for variable in variables[:2])] if len(variables) > 1 else []
    return [*independence, f"P({spell_is(variables[0].name, variables[0].values[-1])}) = 0.3"]
