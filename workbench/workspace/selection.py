"""Which node is selected, kept right as edits renumber the nodes."""

from collections.abc import Mapping

from workbench.engine.errors import WorkbenchError
from workbench.workspace.document import Document

_MOST_ANIMATED = 400


class Selection:
    def __init__(self) -> None:
        self.selected: int | None = None
        # An indicator is drawn once for each parent. This is the parent and the position of the copy that was picked.
        self.link: tuple[int, int] | None = None
        # Nodes that the canvas must not leave inside a collapsed one.
        self.revealed: frozenset[int] = frozenset()
        # Whether the editor has been used, so that the canvas shows small circuits whole.
        self.drawing = False
        # Goes up whenever a node's number may have come to mean another node.
        self.numbering = 0
        # Each node's number before that, by its number now, for the canvas to animate.
        self.moved: dict[str, int] = {}
        # The number now of each node that outlived the last change.
        self.kept: Mapping[int, int] = {}
        self._renumbering: Mapping[int, int] | None = None

    def expect(self, renumbering: Mapping[int, int] | None) -> None:
        """The next change of the document is an edit that gives the nodes these numbers."""
        self._renumbering = renumbering

    def follow(self, before: Document, after: Document) -> None:
        numbers, self._renumbering = self._renumbering, None
        if before.draft is after.draft and (after.draft or before.circuit.structure is after.circuit.structure):
            return
        if numbers is None or any(old != new for old, new in numbers.items()):
            self.numbering += 1
        self.kept = numbers = numbers or {}
        self.selected = numbers.get(-1 if self.selected is None else self.selected)
        self.link = (numbers[self.link[0]], self.link[1]) if self.link and self.link[0] in numbers else None
        self.revealed = frozenset(numbers[node] for node in self.revealed if node in numbers)
        self.moved = {str(new): old for old, new in numbers.items()} if len(numbers) <= _MOST_ANIMATED else {}

    def check(self, numbering: int | None) -> None:
        if numbering is not None and numbering != self.numbering:
            raise WorkbenchError("The drawing changed just before that, so nothing was done. Try again.")
