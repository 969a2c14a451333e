"""What the `.bif` and `.uai` formats share: a network's tables, checked on the way in and found on the way out."""

import math
from collections.abc import Sequence

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.errors import StructureError, WorkbenchError
from workbench.engine.graph.factorisation import Factorisation
from workbench.engine.graph.vtree import Vtree
from workbench.engine.graph.weighted import Network
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.engine.transforms.elimination import compile_network
from workbench.files.source import Source

# Published networks print as few as two decimals, as in 0.33, 0.33, 0.33.
_ROUNDING = 0.02
_MOST_PARENTS = 30


def table_shape(source: Source, line: int, family: Sequence[Variable]) -> list[int]:
    """An axis for each parent, then one for the child."""
    sizes = [len(member.values) for member in family]
    if len(set(family)) < len(family):
        raise source.error(f"the table of {family[-1].name!r} names a variable twice. Name each once.", line)
    if len(sizes) > _MOST_PARENTS or math.prod(sizes) > MAX_EDGES:
        raise source.too_large(f"{MAX_EDGES:,} entries in a table", line)
    return sizes


def checked_rows(source: Source, line: int, name: str, table: Floats) -> Floats:
    if not ((table >= 0) & (table <= 1)).all() or (np.abs(table.sum(axis=-1) - 1) > _ROUNDING).any():
        raise source.error(f"each row of the table of {name!r} needs probabilities that add up to 1.", line)
    return table / table.sum(axis=-1, keepdims=True)


def compiled(variables: Sequence[Variable], network: Network, vtree: Vtree | None) -> Circuit:
    if vtree is not None:
        raise WorkbenchError("a network is compiled on a vtree that suits its arrows. Leave out vtree=.")
    return Circuit.of(compile_network(variables, network))


def tables_of(circuit: Circuit) -> tuple[dict[str, tuple[tuple[str, ...], Floats]], list[str]]:
    """Each variable's parents and table, and what is lost if the circuit is no longer that network."""
    network = circuit.network
    if network is None:
        raise StructureError(
            "This format holds a Bayesian network, and the circuit does not come from one, so it has no parents to "
            "write. Save as .json, .jpc or .spn."
        )
    families = {variable.name: network.parents.get(variable.name, ()) for variable in circuit.variables}
    found = Factorisation(circuit if len(network.parents) == len(families) else circuit.with_network(families))
    # A row that nothing settles is written as uniform.
    tables = {name: np.nan_to_num(table, nan=1 / table.shape[-1]) for name, table in found.tables.items()}
    losses = ["the dependences that training added beyond the network's arrows"] * (not found.holds)
    return {name: (parents, tables[name]) for name, parents in families.items()}, losses
