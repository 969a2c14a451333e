"""What writers share: numbers in place of names and values, and saying what a format loses."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.errors import StructureError, listing
from workbench.engine.graph.network import causal_parents
from workbench.engine.graph.support import is_uniform
from workbench.engine.graph.vtree import Vtree
from workbench.engine.traversal import post_order
from workbench.files.circuits.node_lines import variable_name
from workbench.files.source import Source

SIGNATURE = "c written by circuit-workbench"


def is_ours(source: Source) -> bool:
    return source.content(len(SIGNATURE)) == SIGNATURE.encode()


@dataclass
class Written:
    lines: list[str]
    # Phrases that complete "It does not hold ...".
    losses: list[str] = field(default_factory=list)
    # A vtree file to put beside it.
    vtree: "Written | None" = None
    # For a vtree's file, what reading it gives.
    subject: Vtree | None = None


class Numbering:
    """Variables by number from 1, and their values by number from 0. Xk stays number k if it can."""

    def __init__(self, variables: Sequence[Variable], *, gapless: bool = False) -> None:
        self._variables = variables
        own = [int(v.name[1:]) for v in variables if re.fullmatch(r"X[1-9][0-9]{0,8}", v.name)]
        keep = len(own) == len(variables) and not (gapless and max(own) > len(own))
        self.numbers = own if keep else list(range(1, len(variables) + 1))
        self.by_name = {variable.name: number for variable, number in zip(variables, self.numbers, strict=True)}
        self.values = [numbered_values(variable) for variable in variables]

    def losses(self) -> list[str]:
        renamed = [f"{name} is {variable_name(n)}" for name, n in self.by_name.items() if name != variable_name(n)]
        return [f"the variables' names ({listing(renamed, 4)})"] * bool(renamed) + value_losses(self._variables)

    def comments(self) -> list[str]:
        """A key for people. JSON keeps a name with a line break in it on one line."""
        numeric = any(variable.pieces for variable in self._variables)
        pairs = zip(self._variables, self.numbers, strict=True) if self.losses() or numeric else ()
        key = (f"c variable {n} is {json.dumps(v.name)}: {json.dumps(v.values, default=str)}" for v, n in pairs)
        return [SIGNATURE, *key]

    def literal(self, variable: int, code: int) -> int:
        return self.numbers[variable] if self.values[variable][code] else -self.numbers[variable]


def numbered_values(variable: Variable) -> list[int]:
    """Values that are already 0, 1, ... in some order keep their meaning."""
    numbers = list(range(len(variable.values)))
    return [int(value) for value in variable.values] if set(variable.values) == set(numbers) else numbers


def value_losses(variables: Sequence[Variable]) -> list[str]:
    relabelled = [v for v in variables if not v.pieces and list(v.values) != numbered_values(v)]
    if not relabelled:
        return []
    example = f"{relabelled[0].name}={relabelled[0].values[0]} is 0"
    return [f"the values of {listing(relabelled, 4)} (they are numbered in order, so {example})"]


def number_losses(variables: Sequence[Variable]) -> list[str]:
    if not (numeric := [variable for variable in variables if variable.pieces]):
        return []
    example = f"{numeric[0].values[0]} is the first value of {numeric[0].name}"
    return [f"the numbers of {listing(numeric, 4)} (each piece becomes a value of a discrete variable, so {example})"]


def extras(circuit: Circuit, *, network: bool = True, numbers: bool = True) -> list[str]:
    """What only the native format holds."""
    causal = network and causal_parents(circuit.network)
    numeric = number_losses(circuit.variables) if numbers else []
    return numeric + ["the nodes' names"] * bool(circuit.names) + ["the causal parents"] * bool(causal)


def logic_losses(circuit: Circuit, numbering: Numbering, *, weighted: bool) -> list[str]:
    weights = ["the weights (only which states are possible)"] * (not weighted and not is_uniform(circuit))
    return weights + numbering.losses() + extras(circuit)


def require_two_values(circuit: Circuit, extension: str) -> None:
    if numeric := [variable for variable in circuit.variables if len(variable.pieces or ()) > 2]:
        raise StructureError(
            f"A {extension} file holds only two-valued variables, and no numeric ones such as {listing(numeric, 6)}. "
            "Save as .json."
        )
    if wide := [variable for variable in circuit.variables if len(variable.values) > 2]:
        raise StructureError(
            f"A {extension} file holds only two-valued variables, so the further values of {listing(wide, 6)} would "
            "be lost. Save as .json, .jpc or .spn, or learn the circuit from wb.one_hot(table)."
        )


def vtree_lines(vtree: Vtree, numbering: Numbering) -> Written:
    lines = [
        f"L {node} {numbering.by_name[vtree.variables[node // 2]]}"
        if vtree.is_leaf(node)
        else f"I {node} {vtree.left[node]} {vtree.right[node]}"
        for node in post_order(vtree.root, vtree.children)
    ]
    numbered = vtree.renamed({name: variable_name(number) for name, number in numbering.by_name.items()})
    return Written([*numbering.comments(), f"vtree {len(vtree)}", *lines], numbering.losses(), subject=numbered)
