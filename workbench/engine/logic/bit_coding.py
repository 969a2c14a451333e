"""A formula and its vtree in terms of bits, which is all that PySDD knows, and the way back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from workbench.engine.graph.vtree import Shape, Vtree, chain
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, Structure
from workbench.engine.language.syntax import Formula, Is, operands_of
from workbench.engine.logic.cuts import Cut
from workbench.engine.logic.sdd import FALSE, TRUE, Sdd, SddNode
from workbench.engine.traversal import fold

# An operator and the numbers of earlier gates, or "bit" and one signed bit, counted from 1.
Gate = tuple[str, list[int]]


class BitCoding:
    """Each variable that the formula mentions becomes a subtree of bits, and the others are left out.

    Each cell of its values has a pattern of bits, and the spare patterns stand for the last cell.
    So every pattern means something, and the formula needs no clauses to rule any out.
    """

    def __init__(self, formula: Formula, cuts: Mapping[int, Cut], vtree: Vtree) -> None:
        self._formula, self._vtree = formula, vtree
        self._cuts = {cut.variable.name: cut for cut in cuts.values()}
        self._meanings = {name: _meanings(cut) for name, cut in self._cuts.items()}
        self._bits: dict[str, range] = {}
        # For each node of the vtree of bits, the node of the given vtree that it stands for.
        self._places: list[int] = []
        self.bit_tree = Vtree((fold(vtree.root, vtree.children, self._in_bits),))
        self._places.sort()

    def _in_bits(self, place: int, below: list[Shape]) -> Shape:
        if below:
            if None in below:
                return below[0] or below[1]
            self._places.append(place)
            return tuple(below)
        variable = self._vtree.variables[place // 2]
        if variable not in self._meanings:
            return None
        first = next(reversed(self._bits.values())).stop if self._bits else 1
        bits = self._bits[variable] = range(first, first + len(self._meanings[variable]).bit_length() - 1)
        self._places += [place] * (2 * len(bits) - 1)
        return chain([str(bit) for bit in bits])

    def vtree_text(self) -> str:
        tree = self.bit_tree
        lines = [
            f"L {node} {node // 2 + 1}" if tree.is_leaf(node) else f"I {node} {tree.left[node]} {tree.right[node]}"
            for node in tree.bottom_up
        ]
        return "\n".join([f"vtree {len(tree)}", *lines, ""])

    def gates(self) -> list[Gate]:
        """The last is the formula. A run of one operator is one gate, so its operands can be taken in any order."""
        gates: list[Gate] = []

        def add(gate: Gate) -> int:
            gates.append(gate)
            return len(gates) - 1

        def join(operator: str, parts: list[Gate]) -> Gate:
            if len(parts) == 1:
                return parts[0]
            inputs: list[int] = []
            for part in parts:
                inputs += part[1] if part[0] == operator else [add(part)]
            return operator, inputs

        def spelt(pattern: int, bits: range) -> Gate:
            return join("and", [("bit", [bit if pattern >> k & 1 else -bit]) for k, bit in enumerate(bits)])

        def combine(node: Formula, below: list[Gate]) -> Gate:
            if isinstance(node, Is):
                variable = node.name.text
                holds = self._cuts[variable].holds(node).tolist()
                patterns = [pattern for pattern, cell in enumerate(self._meanings[variable]) if holds[cell]]
                if not patterns:
                    return join("and", [("bit", [sign * self._bits[variable][0]]) for sign in (1, -1)])
                return join("or", [spelt(pattern, self._bits[variable]) for pattern in patterns])
            if node.operator in ("not", "->"):
                return join("or", [("not", [add(below[0])]), *below[1:]])
            return join(node.operator, below)

        add(fold(self._formula, operands_of, combine))
        return gates

    def gates_of(self, structure: Structure, names: Sequence[str]) -> list[Gate]:
        """A circuit's graph in place of the formula, with its nodes still shared. Each value must be a cell."""
        gates: list[Gate] = []
        numbers: list[int] = []

        def add(operator: str, inputs: list[int]) -> int:
            gates.append((operator, inputs))
            return len(gates) - 1

        def spelt(pattern: int, bits: range) -> int:
            return add("and", [add("bit", [bit if pattern >> k & 1 else -bit]) for k, bit in enumerate(bits)])

        for node, (kind, children) in enumerate(zip(structure.kind.tolist(), structure.children, strict=True)):
            inputs = [numbers[child] for child in children]
            if kind == INDICATOR:
                name = names[structure.variable[node]]
                patterns = np.flatnonzero(self._meanings[name] == self._cuts[name].cell[structure.code[node]])
                inputs = [spelt(pattern, self._bits[name]) for pattern in patterns.tolist()]
            numbers.append(add("and" if kind == PRODUCT else "or", inputs))
        return gates

    def decode(self, nodes: list[tuple[int, Any]], root: int) -> Sdd:
        """The diagram over the variables, in which all that is said of one variable's bits is a set of values."""
        found: list[SddNode] = []
        # For a node within one variable, a mask of the patterns that satisfy it.
        masks = {TRUE: -1, FALSE: 0}
        for number, (position, content) in enumerate(nodes):
            place = self._places[position]
            if not self._vtree.is_leaf(place):
                found.append(SddNode(place, elements=tuple(map(tuple, content))))
                continue
            variable = self._vtree.variables[place // 2]
            meanings = self._meanings[variable]
            if isinstance(content, int):
                shift = self._bits[variable].index(abs(content))
                mask = sum(1 << pattern for pattern in range(len(meanings)) if pattern >> shift & 1 == (content > 0))
            else:
                mask = sum(masks[prime] & masks[sub] for prime, sub in content)
            masks[number] = mask
            allowed = {cell for pattern, cell in enumerate(meanings) if mask >> pattern & 1}
            parts = (part for part, cell in enumerate(self._cuts[variable].cell.tolist()) if cell in allowed)
            found.append(SddNode(place, codes=frozenset(parts)))
        return Sdd(self._vtree, found, root)


def _meanings(cut: Cut) -> list[int]:
    """The cell that each pattern stands for. There are two patterns, or a higher power of two."""
    cells = sorted(range(cut.cells), key=cut.mentioned.__getitem__, reverse=True)
    return cells + cells[-1:] * (2 ** max(1, (len(cells) - 1).bit_length()) - len(cells))
