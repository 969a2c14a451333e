"""What to draw, in no drawing language: circuits and vtrees become this, and this becomes DOT."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Node:
    """One shape. Several may share an `identity`, as do the copies of an indicator."""

    identity: str
    # The first says what it stands for; later ones, such as "collapsed", alter its look.
    classes: tuple[str, ...]
    lines: tuple[str, ...]
    tooltip: str = ""
    vtree: str | None = None


@dataclass(frozen=True)
class Edge:
    """A line between two positions in `Graph.nodes`."""

    parent: int
    child: int
    identity: str | None = None
    label: str = ""
    width: float = 1.0
    parameter: int | None = None


@dataclass
class Graph:
    """The first node is the root. Each node's edges are drawn in the order given."""

    title: str
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    # The root in the middle, with its children in a column on either side.
    two_columns: bool = False
    # Whether left and right carry meaning, so that the layout may not swap children to avoid crossings.
    ordered: bool = True

    def add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1
