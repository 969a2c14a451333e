"""What to draw, in no drawing language: circuits and vtrees become this, and this becomes DOT."""

from dataclasses import dataclass, field
from typing import NamedTuple

Point = tuple[float, float]

# Graphviz lacks logic gates. Each points up, and is a start and then cubic curves.
# They lie in a box from −1 to 1, with y upwards.
_OUTLINES: dict[str, list[Point]] = {
    "or": [
        *[(-1, -1), (-1, 0.2), (-0.6, 0.65), (0, 1), (0.6, 0.65), (1, 0.2), (1, -1)],
        *[(0.5, -0.62), (-0.5, -0.62), (-1, -1)],
    ],
    "and": [
        *[(-1, -1), (-1, -1), (-1, 0), (-1, 0), (-1, 1.33), (1, 1.33), (1, 0)],
        *[(1, 0), (1, -1), (1, -1), (1, -1), (-1, -1), (-1, -1)],
    ],
}


class LiveText(NamedTuple):
    """One of a shape's texts that ends in a weight, which training changes in place."""

    position: int
    prefix: str
    parameter: int


# In points: a density's picture, and the room under it for the ends of its range.
CURVE_WIDTH, CURVE_HEIGHT, CURVE_FOOT = 76, 22, 13


class Density(NamedTuple):
    """A numeric leaf's picture, in points from its bottom left, with y upwards."""

    curve: tuple[Point, ...]
    # The top of each point's stem.
    stems: tuple[Point, ...]
    ends: tuple[str, str]

    def strokes(self, x: float = 0, y: float = 0) -> list[list[Point]]:
        """Closed outlines to fill and stroke, with the bottom left at that place. A stem has a diamond on top."""
        pin = [(0, -1.6), (1.6, 0), (0, 1.6), (-1.6, 0), (0, -1.6)]
        stems = ([(at, 0), *((at + across, top + up) for across, up in pin)] for at, top in self.stems)
        return [[(x + across, y + up) for across, up in outline] for outline in (self.curve, *stems)]

    def labels(self, x: float, y: float) -> list[tuple[Point, str, str]]:
        """Where the range's ends are written, with the side of each text that is there."""
        return [((x, y - 9), "left", self.ends[0]), ((x + CURVE_WIDTH, y - 9), "right", self.ends[1])]

    def svg_path(self) -> str:
        return "".join(f"M{' '.join(f'{x:g},{0 - y:g}' for x, y in outline)}Z" for outline in self.strokes())


@dataclass(frozen=True)
class Node:
    """One shape. Several may share an `identity`, as do the copies of an indicator."""

    identity: str
    # The first says what it stands for; later ones, such as "collapsed", alter its look.
    classes: tuple[str, ...]
    lines: tuple[str, ...]
    tooltip: str = ""
    vtree: str | None = None
    # The texts of boxes side by side, in place of `lines`.
    cells: tuple[str, ...] = ()
    live: tuple[LiveText, ...] = ()
    # The edge that it was drawn for, which tells the copies of an indicator apart.
    link: str | None = None
    density: Density | None = None


@dataclass(frozen=True)
class Edge:
    """A line between two positions in `Graph.nodes`."""

    parent: int
    child: int
    identity: str | None = None
    label: str = ""
    width: float = 1.0
    parameter: int | None = None
    # Its parent, and its position among that parent's children: `7:0`.
    link: str | None = None
    # The parent's cell that it leaves from.
    port: int | None = None
    marked: bool = False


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
    directed: bool = False

    def add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1


def gate_outline(classes: tuple[str, ...], x: float, y: float, width: float, height: float) -> list[Point]:
    """Around a centre. Nothing for a node that is not a gate."""
    outline = next((_OUTLINES[name] for name in classes if name in _OUTLINES), [])
    return [(x + across * width / 2, y + up * height / 2) for across, up in outline]
