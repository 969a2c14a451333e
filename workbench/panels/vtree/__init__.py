"""The vtree: drawn, rearranged, and turned into a PSDD."""

from collections.abc import Callable

import workbench as wb
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.errors import WorkbenchError, check_choice, listing
from workbench.engine.graph import vtree_edits
from workbench.engine.graph.scopes import members, scope_masks
from workbench.engine.graph.vtree import Vtree
from workbench.panels.canvas import Canvas, Picture
from workbench.panels.panel import View
from workbench.views.relabelling import LastLayout
from workbench.views.vtree_graph import vtree_graph
from workbench.workspace import opening
from workbench.workspace.background import Derived
from workbench.workspace.document import Document
from workbench.workspace.workspace import Workspace

_SHAPES = {"balanced": Vtree.balanced, "right-linear": Vtree.right_linear, "left-linear": Vtree.left_linear}
_LEARNED = ("matching", "top-down")
_RESHAPINGS: dict[str, Callable[..., Vtree]] = {
    "move": vtree_edits.move,
    "exchange": vtree_edits.exchange,
    "swap": vtree_edits.swap,
    "rotate": vtree_edits.rotate,
}


class VtreeEditor(Canvas):
    name, title = "vtree", "Vtree"
    actions = ("expand", "collapse", "reshape", "set_text")
    slow_actions = ("preset", "make")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._facts: Derived[View] = Derived(workspace)

    def view(self) -> View:
        document = self.workspace.document
        draft = document.draft
        self._turn_to(document.circuit.properties if draft is None else (draft.variables, draft.vtree), {})
        expanded = self._expanded
        self._picture.request((self._subject, expanded), lambda: _drawn(self._last_layout, document, expanded))
        self._facts.request(self._subject, lambda: _facts(document))
        return self._layout_view() | {"facts": self._facts.value}

    def reshape(self, how: str, nodes: list[int], text: str, **options: bool) -> None:
        """`text` is the vtree that the nodes were picked from."""
        check_choice("The edit", how, _RESHAPINGS)
        self._adopt(
            f"the vtree's {how}", lambda document: _RESHAPINGS[how](_current(document, text, nodes), *nodes, **options)
        )

    def set_text(self, text: str) -> None:
        self._adopt("typing a vtree", lambda _: Vtree(text))

    def preset(self, name: str) -> None:
        check_choice("The preset", name, (*_SHAPES, *_LEARNED))
        document = self.workspace.document
        if name in _SHAPES:
            vtree = _SHAPES[name]((document.draft or document.circuit).variables)
        else:
            frame = document.require_table(" to learn a vtree from").frame
            own = list((document.draft or document.circuit).vocabulary.positions)
            frame = frame[own] if own and set(own) <= set(frame.columns) else frame
            target = document.learning.target if document.learning.target in frame.columns else None
            vtree = wb.learn_vtree(frame, target=target, method=name)
        self._adopt(f"the {name} vtree", lambda _: vtree)

    def make(self, kind: str, formula: str = "") -> None:
        check_choice("The kind of PSDD", kind, ("factorised", "naive Bayes", "formula"))

        def change(document: Document) -> Document:
            vtree, known = _current(document), document.draft or document.circuit
            declared = [variable for variable in known.variables if variable.name in vtree.variables]
            declared += [Variable(name) for name in vtree.variables if name not in known.vocabulary.positions]
            if kind == "formula":
                circuit = wb.compile_formula(formula, variables=declared, vtree=vtree)
            else:
                target = None if kind == "factorised" else vtree.variables[0]
                circuit = wb.factorised(vtree, variables=declared, target=target)
            return opening.with_circuit(document, f"{kind} PSDD", circuit)

        self.workspace.edit_slowly(f"making a {kind} PSDD", change)

    def _adopt(self, label: str, make: Callable[[Document], Vtree]) -> None:
        def change(document: Document) -> Document:
            vtree = make(document)
            unchanged = document.draft is None and vtree == document.circuit.vtree
            return document if unchanged else opening.with_vtree(document, vtree)

        self.workspace.edit(label, change, meant=["drawing"])


def _vtree(document: Document) -> Vtree | None:
    if (draft := document.draft) is None:
        return document.circuit.vtree
    return draft.vtree or (Vtree.right_linear(draft.variables) if draft.variables else None)


def _current(document: Document, text: str | None = None, nodes: list[int] | None = None) -> Vtree:
    if (vtree := _vtree(document)) is None:
        raise WorkbenchError("There is no vtree yet. Type one, such as (C, (A, B)), or choose a preset.")
    if text is not None and (text != str(vtree) or not set(nodes or ()) <= set(range(len(vtree)))):
        raise WorkbenchError("The vtree changed just before that, so nothing was done. Try again.")
    return vtree


def _drawn(layout: LastLayout, document: Document, expanded: frozenset[int]) -> Picture:
    vtree = _vtree(document)
    return Picture(layout.svg(vtree_graph(vtree, expanded=expanded).graph) if vtree else "")


def _facts(document: Document) -> View:
    vtree, draft = _vtree(document), document.draft
    facts: View = {"text": str(vtree or ""), "verdict": "", "holds": None, "leaves": []}
    if draft is not None:
        differing = sorted(set(vtree.variables) ^ draft.used) if vtree and draft.nodes else []
        return facts | {"verdict": f"The drawing and the vtree differ in {listing(differing, 6)}." * bool(differing)}
    finding = document.circuit.properties.explain("follows_vtree")
    leaves = _leaves_of(document.circuit, finding.node, vtree) if finding.node is not None and vtree else []
    verdict = finding.reason or "The circuit follows this vtree."
    return facts | {"verdict": verdict, "holds": finding.holds, "leaves": leaves}


def _leaves_of(circuit: Circuit, node: int, vtree: Vtree) -> list[int]:
    names = set(circuit.vocabulary.names(members(scope_masks(circuit.structure)[node])))
    return [2 * leaf for leaf, name in enumerate(vtree.variables) if name in names]
