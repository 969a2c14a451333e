"""The public way to a drawing."""

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import LimitError, WorkbenchError, check_choice, check_whole, shorten
from workbench.engine.graph.network import Network
from workbench.engine.graph.vtree import Vtree
from workbench.views.circuit_graph import STYLES, circuit_graph
from workbench.views.drawing import Drawing
from workbench.views.network_graph import network_graph
from workbench.views.vtree_graph import vtree_graph

MAX_NODES = 2000


def draw(
    subject: Circuit | Vtree | Network, *, style: str = "sums", symbols: bool = False, max_nodes: int | None = None
) -> Drawing:
    """A picture of a circuit, a vtree or `circuit.network`, which shows in a notebook and has `.save("name.svg")`.

    A large circuit or vtree is collapsed to what reads at a glance; `max_nodes` shows up to that many shapes instead.
    `style` is "sums" and products, logic "gates", or prime and sub "boxes".
    With `symbols`, edges carry `circuit.weight_symbols` in place of the weights.
    """
    check_choice("style", style, STYLES)
    fill = max_nodes is not None
    most = MAX_NODES if max_nodes is None else check_whole("max_nodes", max_nodes, least=1)
    if most > MAX_NODES:
        raise LimitError(f"max_nodes is {most:,}; the limit for a drawing is {MAX_NODES:,}.")
    if isinstance(subject, Circuit):
        return circuit_graph(subject, max_nodes=most, fill=fill, symbols=symbols, style=style)
    if isinstance(subject, Vtree):
        return vtree_graph(subject, max_nodes=most, fill=fill)
    if isinstance(subject, Network):
        names = list(dict.fromkeys(name for child, parents in subject.parents.items() for name in (*parents, child)))
        if len(names) > most:
            raise LimitError(f"The network has {len(names):,} variables, and this drawing may have {most:,} shapes.")
        return Drawing(network_graph(subject.parents, names))
    hint = " A circuit's vtree is None when no vtree fits it, and its network if it has no arrows."
    hint = hint if subject is None else ""
    raise WorkbenchError(f"draw takes a circuit, a vtree or a network, not {shorten(repr(subject))}.{hint}")
