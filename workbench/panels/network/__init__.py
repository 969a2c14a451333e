"""A Bayesian network's arrows, and its tables as the circuit now gives them."""

import itertools
import math

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.graph.factorisation import factorisation
from workbench.engine.graph.network import causal_parents
from workbench.panels.panel import Panel, View
from workbench.views.drawing import Drawing
from workbench.views.labels import weight_label
from workbench.views.network_graph import network_graph
from workbench.workspace.background import Derived
from workbench.workspace.workspace import Workspace

# Past these, only the chosen variable's surroundings are drawn, and only its table is shown.
_MOST_DRAWN, _MOST_CELLS = 40, 1000
_MOST_ROWS, _MOST_COLUMNS = 200, 30

_Arrows = tuple[tuple[str, tuple[str, ...]], ...]


class NetworkPanel(Panel):
    name, title, region = "network", "Network", "stage"
    actions = ("choose", "set_keep_arrows")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._chosen = ""
        self._drawing: Derived[View] = Derived(workspace)
        self._tables: Derived[tuple[_Arrows, View]] = Derived(workspace)

    def view(self) -> View:
        document = self.workspace.document
        circuit, keep = document.circuit, document.settings.keep_arrows
        if not (parents := causal_parents(circuit.network)):
            return {"names": [], "chosen": "", "drawing": None, "tables": None, "error": "", "keep_arrows": keep}
        chosen = self._chosen if self._chosen in parents else next(iter(parents))
        arrows = tuple((variable.name, parents.get(variable.name, ())) for variable in circuit.variables)
        centre = chosen if len(arrows) > _MOST_DRAWN else None
        self._drawing.request((arrows, centre), lambda: _drawn(arrows, centre))
        self._tables.request((circuit, chosen), lambda: (arrows, self._read(circuit, chosen)))
        # While training runs the tables may be a step behind, but they are never another network's.
        read_for, tables = self._tables.value or ((), None)
        return {
            "names": list(parents),
            "chosen": chosen,
            "drawing": self._drawing.value if self._drawing.fresh else None,
            "tables": tables if read_for == arrows else None,
            "error": self._tables.error or self._drawing.error,
            "keep_arrows": keep,
        }

    def choose(self, variable: str) -> None:
        with self.workspace.changing():
            self.workspace.document.circuit.vocabulary.position(variable)
            self._chosen = variable

    def set_keep_arrows(self, keep: bool) -> None:
        label = "keeping the arrows" if keep else "freeing the arrows"
        self.workspace.edit(label, lambda document: document.with_settings(keep_arrows=bool(keep)))

    def _read(self, circuit: Circuit, chosen: str) -> View:
        circuit.require_distribution()
        found = factorisation(circuit)
        assert found is not None
        few = sum(table.size for table in found.tables.values()) <= _MOST_CELLS
        names = [name for name in circuit.vocabulary.positions if name in found.tables and (few or name == chosen)]
        return {
            "shown": [_table(circuit, name, found.tables[name]) for name in names],
            # Arrows into only some variables claim nothing about the whole.
            "holds": found.holds if len(found.tables) == len(circuit.variables) else None,
        }


def _drawn(arrows: _Arrows, centre: str | None) -> View:
    parents = dict(arrows)
    names = list(parents)
    if centre is not None:
        names = [centre, *parents[centre], *(child for child, own in arrows if centre in own)][:_MOST_DRAWN]
    return {"svg": Drawing(network_graph(parents, names)).svg(), "names": names, "total": len(arrows)}


def _table(circuit: Circuit, name: str, table: Floats) -> View:
    """A row for each state of the parents, with no numbers where nothing determines them."""
    assert circuit.network is not None
    parents, domains = circuit.network.parents[name], circuit.vocabulary.domains
    states = itertools.product(*(domains[parent] for parent in parents))
    numbers = table.reshape(-1, table.shape[-1])
    rows = [
        [*map(str, state), *(None if math.isnan(entry) else weight_label(entry) for entry in row)]
        for state, row in zip(states, numbers[:_MOST_ROWS, :_MOST_COLUMNS].tolist(), strict=False)
    ]
    return {
        "name": name,
        "parents": list(parents),
        "values": list(map(str, domains[name][:_MOST_COLUMNS])),
        "rows": rows,
        "left_out": table.size - numbers[:_MOST_ROWS, :_MOST_COLUMNS].size,
    }
