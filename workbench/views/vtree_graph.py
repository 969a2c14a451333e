"""A vtree as a drawing, collapsed from the root down when it is large."""

from collections.abc import Set

from workbench.engine.errors import listing
from workbench.engine.graph.vtree import Vtree
from workbench.views.drawing import Drawing
from workbench.views.graph import Edge, Graph, Node
from workbench.views.labels import counted, name_label, scope_label

# What stays legible on the workbench's canvas.
_WHOLE_VARIABLES, _FIRST_NODES, _FIRST_DEPTH = 20, 25, 7


def vtree_graph(vtree: Vtree, *, expanded: Set[int] = frozenset(), max_nodes: int = 300, fill: bool = False) -> Drawing:
    """A legible first view, with the `expanded` nodes opened too. With `fill`, all that fits `max_nodes`."""
    whole = fill or len(vtree.variables) <= _WHOLE_VARIABLES
    first = set(range(len(vtree))) if whole else _first_view(vtree)
    graph = Graph(f"vtree over {listing(vtree.variables, 8)}")
    shown = [vtree.root]
    for position, node in enumerate(shown):
        opens = (node in first or node in expanded) and len(shown) + 2 <= max_nodes
        graph.add(_shape(vtree, node, opens))
        for child in vtree.children(node) if opens else ():
            graph.edges.append(Edge(position, len(shown), f"to-v{child}", width=1.3))
            shown.append(child)
    return Drawing(graph)


def _first_view(vtree: Vtree) -> set[int]:
    opened, reached = set(), [(vtree.root, 0)]
    for node, depth in reached:
        if depth < _FIRST_DEPTH and len(reached) + 2 <= _FIRST_NODES:
            opened.add(node)
            reached.extend((child, depth + 1) for child in vtree.children(node))
    return opened


def _shape(vtree: Vtree, node: int, opens: bool) -> Node:
    names = vtree.variables_under(node)
    tooltip = f"vtree node {node}: {listing(names)}"
    if vtree.is_leaf(node):
        return Node(f"v{node}", ("leaf",), (name_label(names[0]),), tooltip)
    if opens:
        return Node(f"v{node}", ("branch",), (str(node),), tooltip)
    tooltip = f"{tooltip} ({counted(2 * len(names) - 2, 'node')} hidden)"
    return Node(f"v{node}", ("branch", "collapsed"), (str(node), scope_label(names)), tooltip)
