"""What the circuit's and the vtree's panels share: a drawing that Graphviz lays out in the background."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from workbench.panels.panel import Panel, View
from workbench.views.relabelling import LastLayout
from workbench.workspace.background import Derived
from workbench.workspace.workspace import Workspace


class Picture(NamedTuple):
    svg: str
    # The parameters, nodes and edges that are drawn.
    parameters: tuple[int, ...] = ()
    symbols: tuple[str, ...] = ()
    nodes: tuple[int, ...] = ()
    edges: tuple[int, ...] = ()
    numbering: int = 0


class Canvas(Panel):
    """A drawing whose collapsed nodes open on a click."""

    region = "stage"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._picture: Derived[Picture] = Derived(workspace, foremost=self.name == "circuit")
        self._last_layout = LastLayout()
        self._subject: Hashable = None
        self._expanded: frozenset[int] = frozenset()

    def _turn_to(self, subject: Hashable, kept: Mapping[int, int]) -> None:
        """Open nodes stay open if they are `kept`, under their new numbers."""
        if subject != self._subject:
            self._subject, self._expanded = subject, frozenset(kept[node] for node in self._expanded if node in kept)

    def _layout_view(self) -> View:
        picture = self._picture
        return {
            "svg": picture.value.svg if picture.value else "",
            "layout": {"busy": not picture.fresh, "error": picture.error, "expanded": bool(self._expanded)},
        }

    def expand(self, node: int) -> None:
        with self.workspace.changing():
            self._expanded |= {node}

    def collapse(self) -> None:
        with self.workspace.changing():
            self._expanded = frozenset()
