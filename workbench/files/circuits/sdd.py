"""The `.sdd` format of the SDD package. It is read as the PSDD over its models, uniform unless it gives weights."""

from collections.abc import Generator

import numpy as np

from workbench.engine.circuits.circuit import Circuit, variables
from workbench.engine.errors import warn
from workbench.engine.graph.vtree import Shape, Vtree
from workbench.engine.logic.compiling import support_diagram
from workbench.engine.logic.sdd import FALSE, TRUE, Sdd, SddNode, uniform_psdd
from workbench.engine.traversal import recurse
from workbench.files.circuits.literal_weights import LiteralWeights, weight_comments
from workbench.files.circuits.node_lines import CUT_SHORT, Line, NodeLines, variable_name
from workbench.files.circuits.vtree import own_vtree
from workbench.files.circuits.writing import Numbering, Written, logic_losses, require_two_values, vtree_lines
from workbench.files.source import Source

_NO_VTREE = "Put its .vtree file beside it, or give vtree=."
# The first and last vtree leaf that a node mentions.
_Span = tuple[int, int]


def read(source: Source, vtree: Vtree | None) -> Circuit:
    lines = NodeLines(source, "sdd", ("F", "T", "L", "D"))
    leaves = {}
    for line in lines.leaves(2, ("L",)):
        line.expect("L id vtree literal", 4)
        leaves[variable_name(line.variable(3, signed=True))] = line.whole(2)
    vtree = vtree or own_vtree(source) or _inferred(source, lines, sorted(leaves, key=leaves.__getitem__))
    diagram = _Diagram(vtree)
    for line in lines:
        diagram.add(line)
    root = line.child(1, diagram.by_id)
    if problem := lines.shortfall(len(diagram.by_id)):
        if len(diagram.unused) > 1 or root < 0 or diagram.nodes[root].place != vtree.root:
            raise source.error(f"{problem} {CUT_SHORT}", line.number)
        warn(source.located(f"{problem} It was read all the same, as its last node covers the vtree."))
    with source.blamed(line.number):
        names = sorted(vtree.variables, key=lambda name: (len(name), name))
        circuit = Circuit.of(uniform_psdd(Sdd(vtree, diagram.nodes, root), variables(names)))
    if circuit.properties.deterministic is False:
        raise source.error("two elements of a node can be true together, so it is not an SDD. Get a fresh copy.")
    return LiteralWeights(source, lines.text).applied(circuit)


class _Diagram:
    """Places each node by its variables, not by its vtree id."""

    def __init__(self, vtree: Vtree) -> None:
        self.nodes: list[SddNode] = []
        self.by_id: dict[int, int] = {}
        self.unused: set[int] = set()
        self._vtree, self._leaf = vtree, {name: 2 * leaf for leaf, name in enumerate(vtree.variables)}
        self._parent = {child: node for node in range(1, len(vtree), 2) for child in vtree.children(node)}

    def add(self, line: Line) -> None:
        if line.fields[0] in ("F", "T"):
            line.expect(f"{line.fields[0]} id", 2)
            node = TRUE if line.fields[0] == "T" else FALSE
        elif line.fields[0] == "L":
            name = variable_name(abs(line.whole(3)))
            if name not in self._leaf:
                raise line.error(f"the vtree lacks {name}.")
            node = self._new(SddNode(self._leaf[name], frozenset([int(line.whole(3) > 0)])))
        else:
            starts = line.groups("prime sub", 2)
            pairs = [(line.child(at, self.by_id), line.child(at + 1, self.by_id)) for at in starts]
            self.unused.difference_update(map(int, line.fields[4:]))
            node = self._decision(line, [pair for pair in pairs if FALSE not in pair])
        line.define(self.by_id, node)
        self.unused.add(line.whole(1))

    def _new(self, node: SddNode) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _decision(self, line: Line, pairs: list[tuple[int, int]]) -> int:
        if not pairs:
            return FALSE
        if len(pairs) == 1 and TRUE in pairs[0]:
            return max(pairs[0])
        primes, subs = ([self.nodes[node].place for node in side if node != TRUE] for side in zip(*pairs, strict=True))
        # In-order numbering puts a vtree node between its two subtrees.
        place: int | None = max(primes, default=None)
        while place is not None:
            first, end = self._vtree.spans[place]
            if 2 * first <= min(primes) and max(primes) < place and all(place < at < 2 * end - 1 for at in subs):
                return self._new(SddNode(place, elements=tuple(pairs)))
            place = self._parent.get(place)
        raise line.source.error(
            f"no vtree node has these primes on its left and subs on its right. {_NO_VTREE}", line.number
        )


def _inferred(source: Source, lines: NodeLines, names: list[str]) -> Vtree:
    """The literals' vtree ids give the leaves' order. A cut may cross a node only between its primes and subs."""
    if not names:
        raise source.error(f"it mentions no variable, so only its vtree can say which there are. {_NO_VTREE}")
    spans: dict[int, _Span | None] = {}
    wholes: dict[_Span, set[_Span]] = {}
    leaf = {name: position for position, name in enumerate(names)}
    for line in lines:
        span = None
        if line.fields[0] == "L":
            span = (leaf[variable_name(abs(line.whole(3)))],) * 2
        elif line.fields[0] == "D":
            starts = line.groups("prime sub", 2)
            sides = {side for shift in (0, 1) if (side := _cover([line.child(at + shift, spans) for at in starts]))}
            if span := _cover(list(sides)):
                wholes.setdefault(span, set()).update(sides if len(sides) > 1 else ())
        line.expect(f"{line.fields[0]} id ...", max(len(line.fields), 2))
        line.define(spans, span)
    rules = np.array([(*whole, *side) for whole, parts in wholes.items() for side in parts], int).reshape(-1, 4)

    def shape(span: _Span) -> Generator[_Span, Shape, Shape]:
        first, last = span
        if first == last:
            return names[first]
        inside = rules[(rules[:, 0] >= first) & (rules[:, 1] <= last)]
        crossings = np.cumsum(np.subtract(*(np.bincount(inside[:, end], minlength=len(names)) for end in (2, 3))))
        free = first + np.flatnonzero(crossings[first:last] == 0)
        if not len(free):
            raise source.error(f"no vtree fits its nodes in the order of their ids. {_NO_VTREE}")
        cut = int(free[len(free) // 2])
        return (yield first, cut), (yield cut + 1, last)

    return Vtree((recurse(shape, (0, len(names) - 1)),))


def _cover(spans: list[_Span | None]) -> _Span | None:
    ends = [end for span in spans if span for end in span]
    return (min(ends), max(ends)) if ends else None


def write(circuit: Circuit) -> Written:
    require_two_values(circuit, ".sdd")
    numbering = Numbering(circuit.variables, gapless=True)
    vtree = circuit.vtree or Vtree.balanced(circuit.variables)
    companion = vtree_lines(vtree, numbering)
    nodes, root = support_diagram(circuit, vtree, "\n".join([*companion.lines, ""]), numbering.literal)
    used = {root, *(part for _, content in nodes if isinstance(content, list) for pair in content for part in pair)}
    constants = [constant for constant in (FALSE, TRUE) if constant in used]
    ids = {node: number for number, node in enumerate([*constants, *range(len(nodes))])}
    lines = [f"{'T' if constant == TRUE else 'F'} {ids[constant]}" for constant in constants]
    for node, (place, content) in enumerate(nodes):
        if isinstance(content, list):
            lines.append(f"D {ids[node]} {place} {len(content)} " + " ".join(f"{ids[p]} {ids[s]}" for p, s in content))
        else:
            lines.append(f"L {ids[node]} {place} {content}")
    weights = weight_comments(circuit, numbering)
    text = [*numbering.comments(), *weights, f"sdd {len(lines)}", *lines]
    return Written(text, logic_losses(circuit, numbering, weighted=bool(weights)), companion)
