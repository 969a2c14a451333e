"""Drawing a circuit: its variables, nodes, connections and weights, and the same as text."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from workbench.drafts import editing
from workbench.drafts.comments import Comments
from workbench.drafts.draft import Draft
from workbench.drafts.finishing import finished, problems
from workbench.drafts.numbers import is_gaussian
from workbench.drafts.retyping import counterparts, renaming, retyped
from workbench.drafts.smoothing import smoothed
from workbench.drafts.text import draft_text, moved_comments, parse_commented, parse_numeric
from workbench.engine.circuits.circuit import Numeric, Variable, variables
from workbench.engine.errors import WorkbenchError, check_choice
from workbench.engine.tables.values import loose
from workbench.panels.edit.offers import Offers, offers
from workbench.panels.panel import Panel, View
from workbench.workspace import losses, opening, renames
from workbench.workspace.background import Derived, Identity
from workbench.workspace.document import Document
from workbench.workspace.workspace import Workspace

_MOST_IN_TEXT, _MOST_LISTED = 3000, 60
# What editing a drawing is for, so that changing it goes without saying.
_MEANT = ("drawing", "names", "comments")


class Editor(Panel):
    """Actions that name a node take the `numbering` of the picture that it was picked from."""

    name, title, region = "edit", "Edit", "side"
    actions = (
        *("begin", "select", "new", "declare", "undeclare", "add", "connect", "disconnect", "delete", "duplicate"),
        *("rename", "set_weight", "set_gaussian", "normalise", "smooth", "set_text", "accept"),
    )

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._sheet: Derived[View] = Derived(workspace)
        self._offers: Derived[Offers] = Derived(workspace)
        self._draft_of = functools.lru_cache(1)(Draft.of)
        self._wanted = False

    def _draft(self, document: Document) -> Draft:
        return document.draft or self._draft_of(document.circuit)

    def view(self) -> View:
        document, selection = self.workspace.document, self.workspace.selection
        subject = Identity(document.draft or document.circuit)
        selected, numbering = selection.selected, selection.numbering
        if self._wanted and not self.workspace.runner.busy:
            self._sheet.request(
                (subject, selected, document.comments),
                lambda: _sheet(self._draft(document), document.comments, selected, numbering),
            )
            self._offers.request(
                (subject, selected, document.table, document.settings), lambda: offers(document, selected)
            )
        return {
            "sheet": self._sheet.value,
            "offers": list(self._offers.value or ()) if self._offers.fresh else None,
        }

    def begin(self, showing: bool = True) -> None:
        """Nothing is worked out while the panel is out of sight."""
        with self.workspace.changing():
            self._wanted = self.workspace.selection.drawing = showing

    def select(self, node: int | None, numbering: int | None = None, link: list[int] | None = None) -> None:
        self.workspace.select(node, numbering, link)

    def new(self) -> None:
        self.workspace.edit("starting a new drawing", opening.blank)

    def declare(self, text: str, kind: str = "labels") -> None:
        more = _declared(text, kind)
        self._apply("declaring a variable", lambda draft: editing.declare(draft, more))

    def undeclare(self, name: str) -> None:
        self._apply(f"removing {name}", lambda draft: editing.undeclare(draft, name))

    def add(self, kind: str, variable: str | None = None, value: object = None) -> None:
        """Under the selected sum or product, if there is one."""

        def change(draft: Draft) -> Draft:
            draft, key = editing.add(draft, kind, variable, value)
            parent = self.workspace.selection.selected
            return draft if parent is None or draft.node(parent).literal else editing.connect(draft, parent, key)

        self._apply(f"adding {'an' if kind == 'indicator' else 'a'} {kind}", change)

    def connect(self, parent: int, child: int, numbering: int | None = None) -> None:
        self._apply("connecting", lambda draft: editing.connect(draft, parent, child), numbering)

    def disconnect(self, node: int, position: int, numbering: int | None = None) -> None:
        self._apply("disconnecting", lambda draft: editing.disconnect(draft, node, position), numbering)

    def delete(self, node: int, numbering: int | None = None) -> None:
        with self.workspace.lock:
            selection = self.workspace.selection
            was_selected, link = selection.selected == node, selection.link
            self._apply("deleting a node", lambda draft: editing.delete(draft, node, link), numbering)
            if was_selected:
                self.select(None)

    def duplicate(self, node: int, numbering: int | None = None) -> None:
        self._apply("duplicating", lambda draft: editing.duplicate(draft, node), numbering)

    def rename(self, node: int, name: str, numbering: int | None = None) -> None:
        self._apply("renaming", lambda draft: editing.rename(draft, node, name), numbering)

    def set_weight(
        self, node: int, position: int, weight: float, balance: bool = True, numbering: int | None = None
    ) -> None:
        change = functools.partial(editing.set_weight, parent=node, position=position, weight=weight, balance=balance)
        self._apply("changing a weight", change, numbering, same_graph=True)

    def set_gaussian(
        self, node: int, mean: float | None = None, deviation: float | None = None, numbering: int | None = None
    ) -> None:
        """What is not given stays."""

        def change(draft: Draft) -> Draft:
            present = editing.gaussian_of(draft.node(node)) or (0, 1)
            numbers = present[0] if mean is None else mean, present[1] if deviation is None else deviation
            return editing.set_gaussian(draft, node, *numbers, self.workspace.selection.link)

        self._apply("changing a Gaussian", change, numbering)

    def normalise(self, node: int, numbering: int | None = None) -> None:
        self._apply("normalising", lambda draft: editing.normalise(draft, node), numbering, same_graph=True)

    def smooth(self) -> None:
        def change(draft: Draft) -> Draft:
            document = self.workspace.document
            return smoothed(draft, draft.vtree if document.draft else document.circuit.vtree)

        self._apply("smoothing", change)

    def set_text(self, text: str) -> None:
        typed, comments = parse_commented(text)
        with self.workspace.lock:
            draft = self._draft(self.workspace.document)
            if draft_text(draft) != draft_text(typed):
                self._apply("editing the text", lambda _: retyped(draft, typed), typed=comments)
                return
            comments = moved_comments(comments, typed, draft, dict(counterparts(typed, draft)))
            self.workspace.edit("editing a comment", lambda now: replace(now, comments=comments), meant=_MEANT)

    def accept(self, text: str) -> None:
        """Make the Split or Clone that was offered with this text."""
        with self.workspace.lock:
            self.view()
            edit = (self._offers.value or {}).get(text)
            if edit is None or not self._offers.fresh:
                raise WorkbenchError("That edit is no longer on offer. Select the node again.")
            self.workspace.edit(edit.description, lambda now: opening.reshaped(now, edit.circuit))
            if edit.gain is not None:
                ignoring = ", ignoring the constraints. Train applies them" * bool(self.workspace.document.ticked)
                self.workspace.remark(
                    f"After the {edit.description}, all weights were refitted to the table{ignoring}."
                )
            self.workspace.selection.revealed = frozenset(edit.changed_nodes[:1])
            self.select(edit.changed_nodes[0])

    def _apply(
        self,
        label: str,
        change: Callable[[Draft], Draft],
        numbering: int | None = None,
        *,
        same_graph: bool = False,
        typed: Comments | None = None,
    ) -> None:
        """If the change was `typed`, it brings its own comments and its own keys."""
        workspace = self.workspace
        with workspace.lock:
            workspace.runner.stop()
            workspace.selection.check(numbering)
            document = workspace.document
            draft = change(before := self._draft(document))
            if typed is None and draft == before:
                return
            numbers, carried = {key: key for key in draft.nodes}, document
            if problems(draft):
                after = replace(document, draft=draft)
            elif same_graph and document.draft is None:
                circuit = document.circuit.with_weights([w for node in draft.nodes.values() for w in node.weights])
                after = opening.with_circuit(document, document.name, circuit)
            else:
                # Constraints are about the last finished circuit, however many edits have come since.
                if new_names := renaming(last := self._draft_of(document.circuit), draft):
                    carried = renames.carried(document, new_names)
                    draft = retyped(last, draft) if before.network else draft
                circuit, numbers = finished(draft)
                after = opening.with_circuit(carried, document.name, circuit)
            comments, written_for = (document.comments, before) if typed is None else (typed, draft)
            after = replace(
                after, comments=comments and moved_comments(comments, written_for, self._draft(after), numbers)
            )
            workspace.selection.expect(numbers if typed is None else None)
            workspace.edit(label, lambda _: after, meant=_MEANT if carried is document else losses.KINDS)
            if carried is not document:
                workspace.remark(f"{renames.notice(document, carried)} {losses.notice(carried, after, _MEANT)}")


def _declared(text: str, kind: str) -> Sequence[Variable]:
    """`X1, X2` for Boolean variables, or `colour: red, green`. Numbers are named alike, with any edges as values."""
    check_choice("The kind of variable", kind, ("labels", "numeric", "whole"))
    name, has_values, listed = text.partition(":")
    if re.match(r"\s*(numeric|whole|ordered)\s*\(", listed):
        return [parse_numeric(name.strip(), listed)]
    if has_values and kind != "labels":
        return [parse_numeric(name.strip(), f"{kind}({listed})")]
    words = [word.strip() for word in (listed if has_values else name).split("," if "," in text else None)]
    if not (words := [word for word in words if word]):
        example = "values such as colour: red, green" if kind == "labels" else "edges such as age: 20, 40, 80"
        raise WorkbenchError(f"Type names such as X1, X2, or a name with its {example}.")
    if kind != "labels":
        return [Numeric(word, whole=kind == "whole") for word in words]
    values = [loose(word) if word[-1].isdigit() and not isinstance(loose(word), str) else word for word in words]
    return [Variable(name.strip(), values)] if has_values else variables(words)


def _sheet(draft: Draft, comments: Comments, selected: int | None, numbering: int) -> View:
    return {
        "numbering": numbering,
        "variables": [[v.name, [str(value) for value in v.values if not is_gaussian(value)]] for v in draft.variables],
        "numeric": [variable.name for variable in draft.variables if variable.pieces is not None],
        "problems": [problem._asdict() for problem in problems(draft)],
        "text": draft_text(draft, keyed=True, comments=comments) if len(draft.nodes) <= _MOST_IN_TEXT else None,
        "node": _described(draft, selected) if selected in draft.nodes else None,
    }


def _described(draft: Draft, key: Any) -> View:
    node = draft.nodes[key]
    return {
        "key": key,
        "kind": node.kind,
        "label": draft.label(key),
        "name": node.name,
        "children": [draft.label(child) for child in node.children[:_MOST_LISTED]],
        "weights": list(node.weights[:_MOST_LISTED]),
        "gaussian": (numbers := editing.gaussian_of(node)) and list(numbers[:2]),
        "more": len(node.children[_MOST_LISTED:]),
    }
