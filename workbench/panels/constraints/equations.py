"""The equations of the constraint that is open, in the chosen form. SymPy is loaded only once one is."""

import functools
from typing import Any

import workbench as wb
from workbench.engine.errors import WorkbenchError, check_choice
from workbench.engine.graph.factorisation import tied
from workbench.panels.constraints.verdicts import TOGETHER, unknowns_of
from workbench.panels.panel import View
from workbench.views.algebra import typeset
from workbench.workspace.background import Derived
from workbench.workspace.document import Document
from workbench.workspace.workspace import Workspace

NETWORK = "network polynomial"
FORMS = {
    "products": "Each probability is a sum of weights, and denominators are cleared.",
    "expanded": "The same, multiplied out.",
    "factored": "After using that each sum's weights add up to 1.",
    "probabilities": "Between probabilities, with denominators cleared.",
    NETWORK: "The whole circuit multiplied out. [A=a] is 1 where A has that value, else 0.",
}


class _Algebra:
    """One constraint on one structure. Its forms share the work."""

    def __init__(self, document: Document, text: str) -> None:
        self.subject = (unknowns_of(document), text)
        self._circuit, self._keep_arrows, self._text = document.circuit, document.settings.keep_arrows, text

    @functools.cached_property
    def _system(self) -> Any:
        return wb.equations(self._circuit, self._text, keep_arrows=self._keep_arrows)

    def _available(self, form: str) -> str:
        return form if self._system.relations(form) else "probabilities"

    def view(self, form: str) -> View:
        if form == NETWORK:
            return {"html": typeset([wb.network_polynomial(self._circuit)]), "summary": "", "about": FORMS[form]}
        shown, system = self._available(form), self._system
        about = FORMS[form] if shown == form else "" if system.note else "Too large in this form, so in probabilities."
        if shown != "probabilities" and self._keep_arrows and tied(self._circuit) is not self._circuit:
            about += " There is one symbol for each entry of the network's tables, however many weights stand for it."
        return {"html": typeset(system.relations(shown)), "summary": system.summary(), "about": about}

    def latex(self, form: str) -> str:
        from workbench.engine.definability.symbols import latex

        if form == NETWORK:
            return latex(wb.network_polynomial(self._circuit))
        return str(self._system.latex(form=self._available(form)))


class Equations:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._text: str | None = None
        self._form = next(iter(FORMS))
        self._algebra: _Algebra | None = None
        self._shown: Derived[View] = Derived(workspace)

    def open(self, text: str | None, form: str | None) -> None:
        if form is not None:
            check_choice("The form", form, FORMS)
        with self._workspace.changing():
            self._text, self._form = text, form or self._form

    def view(self) -> View:
        document, form, shown = self._workspace.document, self._form, self._shown
        listed = [entry.text for entry in document.constraints] + [TOGETHER] * (len(document.ticked) > 1)
        if self._text not in listed:
            self._text = None
        equations = None
        if self._text:
            if self._algebra is None or self._algebra.subject != (unknowns_of(document), self._text):
                self._algebra = _Algebra(document, self._text)
            shown.request((self._algebra, form), functools.partial(self._algebra.view, form))
            equations = (shown.value or {"error": shown.error}) if shown.fresh else None
        return {"opened": {"text": self._text, "form": form, "forms": list(FORMS)}, "equations": equations}

    def latex(self) -> str:
        if self._algebra is None or not self._text:
            raise WorkbenchError("Open a constraint's equations first.")
        return self._algebra.latex(self._form)
