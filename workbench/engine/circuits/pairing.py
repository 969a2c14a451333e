"""Products of many children, regrouped in pairs along the vtree."""

import numpy as np

from workbench.engine.circuits.assembler import Assembler
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.scopes import vtree_nodes
from workbench.engine.circuits.structure import INDICATOR, PRODUCT


def paired(circuit: Circuit, *, keep_terms: bool = False) -> Circuit:
    """The same weights, in the same order, with two children at every product, if the circuit follows a vtree.

    `keep_terms` leaves products of indicators alone, such as the rows of a full table.
    """
    structure, vtree = circuit.structure, circuit.vtree
    wide = (np.diff(structure.start)[structure.kind == PRODUCT] > 2).any()
    if not wide or vtree is None or not (circuit.properties.smooth and circuit.properties.follows_vtree):
        return circuit
    place = vtree_nodes(structure, circuit.vocabulary, vtree).tolist()
    parent_of = {vtree.children(node): node for node in range(1, len(vtree), 2)}
    out = Assembler(circuit.variables)

    def pair_up(children: list[int], copies: list[int]) -> int:
        if keep_terms and (structure.kind[children] == INDICATOR).all():
            return out.product(copies)
        places: list[int] = []
        nodes: list[int] = []
        for at, node in sorted(zip((place[child] for child in children), copies, strict=True)):
            while places and (places[-1], at) in parent_of:
                at, node = parent_of[places.pop(), at], out.product([nodes.pop(), node])
            places.append(at)
            nodes.append(node)
        return nodes[0]

    return out.circuit(out.include(circuit, multiply=pair_up), vtree=vtree)
