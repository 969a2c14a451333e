"""A Bayesian network's arrows as a drawing."""

from collections.abc import Mapping, Sequence

from workbench.views.graph import Edge, Graph, Node
from workbench.views.labels import name_label


def network_graph(parents: Mapping[str, Sequence[str]], names: Sequence[str]) -> Graph:
    """These variables and the arrows among them. Node k has the identity `xk`."""
    places = {name: at for at, name in enumerate(names)}
    nodes = [Node(f"x{at}", ("leaf",), (name_label(name),), name) for name, at in places.items()]
    edges = [
        Edge(places[parent], at, "arrow", width=1.2)
        for name, at in places.items()
        for parent in parents.get(name, ())
        if parent in places
    ]
    return Graph("Bayesian network", nodes, edges, ordered=False, directed=True)
