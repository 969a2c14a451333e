"""The public way to a drawing."""

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import LimitError, WorkbenchError, check_choice, check_whole, shorten
from workbench.engine.graph.vtree import Vtree
from workbench.views.circuit_graph import STYLES, circuit_graph
from workbench.views.drawing import Drawing
from workbench.views.vtree_graph import vtree_graph

MAX_NODES = 2000


def draw(
    subject: Circuit | Vtree, *, style: str = "sums", symbols: bool = False, max_nodes: int | None = None
) -> Drawing:
    """A picture of a circuit or a vtree, which shows in a notebook and has `.save("name.svg")`.

    A large one is collapsed to what reads at a glance; `max_nodes` shows up to that many shapes instead.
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
    hint = " A circuit's vtree is None when no vtree fits it." if subject is None else ""
    raise WorkbenchError(f"draw takes a circuit or a vtree, not {shorten(repr(subject))}.{hint}")
