"""When a rule cuts a column again, the first bin is still the first: the circuit and constraints take its new name."""

import numpy as np

from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.constraints.renaming import Renamed, renamed
from workbench.engine.tables.binning import bin_labels
from workbench.engine.tables.values import Value
from workbench.workspace.preparation import Preparation

# For each column, the new label of each old bin.
Moves = dict[str, dict[Value, Value]]


def moves(before: Preparation, after: Preparation, circuit: Circuit) -> Moves:
    """Of the circuit's variables, those that an unchanged rule has cut into as many bins as before."""
    found: Moves = {}
    for name, rule in before.rules.items():
        old, new = (bin_labels(np.array(preparation.column(name).cuts or ())) for preparation in (before, after))
        is_variable = set(circuit.vocabulary.domains.get(name, ())) == set(old)
        if is_variable and after.rules.get(name) == rule and old != new and len(old) == len(new):
            found[name] = dict(zip(old, new, strict=True))
    return found


def moved_circuit(circuit: Circuit, moved: Moves) -> Circuit:
    variables = [
        Variable(each.name, [moved[each.name][value] for value in each.values]) if each.name in moved else each
        for each in circuit.variables
    ]
    return Circuit(
        variables, circuit.structure, circuit.weights, vtree=circuit.vtree, names=circuit.names, network=circuit.network
    )


def moved_text(text: str, moved: Moves) -> str:
    return renamed(text, {name: Renamed(name, labels) for name, labels in moved.items()})
