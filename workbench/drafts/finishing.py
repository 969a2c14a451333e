"""What a draft still lacks, and the circuit that it becomes."""

import math
from dataclasses import replace
from typing import NamedTuple

from workbench.drafts.draft import Draft
from workbench.drafts.smoothing import smoothed
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import StructureError, WorkbenchError, listing, shorten
from workbench.engine.graph.factorisation import settled
from workbench.engine.graph.properties import Finding

_MOST_LISTED = 12


class Problem(NamedTuple):
    text: str
    keys: tuple[int, ...] = ()
    # Whether normalising its sum would settle it.
    unnormalised: bool = False


def problems(draft: Draft) -> list[Problem]:
    """Why it is not a circuit yet. One that is not smooth or not decomposable is a circuit all the same."""
    found = []
    if not draft.variables:
        found.append(Problem("Declare a variable."))
    elif not draft.nodes:
        found.append(Problem("Add a node."))
    if bare := tuple(key for key, node in draft.nodes.items() if not node.children and not node.literal):
        verb = "have" if len(bare) > 1 else "has"
        found.append(Problem(f"{listing(map(draft.label, bare), 4)} {verb} no children.", bare))
    for key, node in draft.nodes.items():
        if node.weights and abs((total := math.fsum(node.weights)) - 1) > 1e-9:
            found.append(Problem(f"The weights of {draft.label(key)} add up to {total:.10g}.", (key,), True))
    if len(tops := draft.tops) > 1:
        found.append(Problem(f"{len(tops)} nodes have no parent. Connect all but the root.", tuple(tops)))
    if draft.nodes and (unused := [variable for variable in draft.variables if variable.name not in draft.used]):
        found.append(Problem(f"Nothing mentions {listing(unused, 6)}. Add a leaf, or remove the variable."))
    if draft.vtree and (differing := set(draft.vtree.variables) ^ set(draft.vocabulary.positions)):
        found.append(Problem(f"Only one of the vtree and the drawing has {listing(sorted(differing), 6)}."))
    return found[:_MOST_LISTED]


def findings(draft: Draft) -> dict[str, Finding]:
    """Whether the nodes so far are smooth and decomposable."""
    scopes, found = draft.scopes, {"smooth": Finding(True), "decomposable": Finding(True)}
    for key, node in draft.nodes.items():
        seen = 0
        for scope in filter(None, map(scopes.__getitem__, node.children)):
            if node.kind == "sum" and scope != scopes[key]:
                names = listing(draft.names_in(scope ^ scopes[key]))
                reason = f"{draft.label(key)} is not smooth: one child does not mention {names}."
                found["smooth"] = Finding(False, key, reason)
            if node.kind == "product" and scope & seen:
                names = listing(draft.names_in(scope & seen))
                reason = f"{draft.label(key)} is not decomposable: two children mention {names}."
                found["decomposable"] = Finding(False, key, reason)
            seen |= scope
    return found


def finished(draft: Draft) -> tuple[Circuit, dict[int, int]]:
    """The circuit, and each key's node in it. Equal indicators become one node."""
    if lacking := problems(draft):
        raise StructureError(f"The circuit is unfinished. {' '.join(problem.text for problem in lacking[:3])}")
    order = draft.under(*draft.tops)
    first: dict[object, int] = {}
    same = {
        key: first.setdefault((node.literal, node.name), key) if (node := draft.nodes[key]).literal else key
        for key in order
    }
    merged = {key: draft.nodes[key].renumbered(same) for key in order if same[key] == key}
    structure, weights, names = replace(draft, nodes=merged).flattened(list(merged), draft.vocabulary)
    # Rounding in the typed weights is settled within each sum.
    if abs(structure.group_totals(weights) - 1).max(initial=0) > 1e-13:
        weights = structure.normalised(weights)
    network = draft.network and draft.network.outdated()
    circuit = settled(Circuit(draft.variables, structure, weights, vtree=draft.vtree, names=names, network=network))
    numbers = {key: number for number, key in enumerate(merged)}
    return circuit, {key: numbers[same[key]] for key in same}


def smooth(circuit: Circuit) -> Circuit:
    """The circuit with a uniform leaf wherever a child of a sum lacks a variable that its siblings have.

    If it follows its vtree, so does the result.
    """
    if not isinstance(circuit, Circuit):
        raise WorkbenchError(f"Expected a circuit, not {shorten(repr(circuit))}.")
    return circuit if circuit.properties.smooth else finished(smoothed(Draft.of(circuit), circuit.vtree))[0]
