"""A formula taken apart along a circuit's products: as a truth table if it is small, else as an SDD."""

from collections.abc import Mapping

import numpy as np

from workbench.engine.arrays import Flags, all_states
from workbench.engine.graph.scopes import scope_masks, vtree_nodes
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels.structure import Structure
from workbench.engine.language.syntax import Formula
from workbench.engine.logic.compiling import sdd_of
from workbench.engine.logic.conditions import holds_in_cells
from workbench.engine.logic.cuts import Cut
from workbench.engine.logic.sdd import FALSE, TRUE

# The variables and the bytes of the table over their cells. None is the function that is always true.
Function = tuple[tuple[int, ...], bytes] | None


class TruthTables:
    """For any circuit."""

    def __init__(self, structure: Structure, formula: Formula | None, cuts: Mapping[int, Cut]) -> None:
        self._cuts, self._sizes = cuts, {variable: cut.cells for variable, cut in cuts.items()}
        self._masks = scope_masks(structure)
        self._splits: dict[tuple[Function, tuple[int, ...]], list[tuple[Function, Function]]] = {}
        cells = dict(zip(cuts, all_states(list(self._sizes.values())).T, strict=True))
        self.root = _function(tuple(cuts), holds_in_cells(formula, cuts, cells)) if formula else None

    def allows(self, function: Function, part: int) -> bool:
        """Whether a function of one variable holds at one of its parts."""
        return function is None or bool(function[1][self._cuts[function[0][0]].cell[part]])

    def order(self, children: list[int]) -> list[int]:
        return children

    def split(self, function: Function, child: int) -> list[tuple[Function, Function]]:
        """Exclusive functions of the child's variables, each with what must then hold of the others."""
        assert function is not None
        inside = tuple(variable for variable in function[0] if self._masks[child] >> variable & 1)
        if (function, inside) not in self._splits:
            self._splits[function, inside] = self._partition(*function, inside)
        return self._splits[function, inside]

    def _partition(
        self, variables: tuple[int, ...], table: bytes, inside: tuple[int, ...]
    ) -> list[tuple[Function, Function]]:
        outside = tuple(variable for variable in variables if variable not in inside)
        cube = np.frombuffer(table, bool).reshape([self._sizes[variable] for variable in variables])
        turned = cube.transpose([variables.index(variable) for variable in inside + outside])
        rows = turned.reshape(int(np.prod(turned.shape[: len(inside)])), -1)
        classes: dict[bytes, list[int]] = {}
        for state in np.flatnonzero(rows.any(axis=1)).tolist():
            classes.setdefault(rows[state].tobytes(), []).append(state)
        return [
            (_function(inside, np.isin(np.arange(len(rows)), states)), _function(outside, rows[states[0]]))
            for states in classes.values()
        ]


def _function(variables: tuple[int, ...], table: Flags) -> Function:
    return None if table.all() else (variables, table.tobytes())


# A node of the SDD. None is the function that is always true.
SddFunction = int | None


class CompiledLogic:
    """For a circuit that follows its vtree and has no product of more than two children."""

    def __init__(self, graph: WeightedGraph, formula: Formula, cuts: Mapping[int, Cut]) -> None:
        assert graph.vtree is not None
        self._sdd = sdd_of(formula, cuts, graph.vtree)
        self._places = vtree_nodes(graph.structure, graph.vocabulary, graph.vtree).tolist()
        self.root = _sdd_function(self._sdd.root)

    def allows(self, function: SddFunction, part: int) -> bool:
        return function is None or (function != FALSE and self._sdd.allows(function, part))

    def order(self, children: list[int]) -> list[int]:
        return sorted(children, key=self._places.__getitem__)

    def split(self, function: SddFunction, child: int) -> list[tuple[SddFunction, SddFunction]]:
        assert function is not None
        if function == FALSE:
            return []
        # The child is a left one, so its parent comes just after its last leaf.
        parent = 2 * self._sdd.vtree.spans[self._places[child]][1] - 1
        return [(_sdd_function(prime), _sdd_function(sub)) for prime, sub in self._sdd.elements_at(function, parent)]


# Either takes a formula apart along the circuit's products, starting from its function `root`.
Logic = TruthTables | CompiledLogic


def _sdd_function(node: int) -> SddFunction:
    return None if node == TRUE else node
