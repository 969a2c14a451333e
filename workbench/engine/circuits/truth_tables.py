"""A formula over few variables as a truth table, which splits along any product of any circuit."""

import numpy as np

from workbench.engine.arrays import Flags, all_states
from workbench.engine.circuits.conditions import holds_in, variables_of
from workbench.engine.circuits.scopes import scope_masks
from workbench.engine.circuits.structure import Structure
from workbench.engine.circuits.variables import Vocabulary
from workbench.engine.language.syntax import Formula

# The variables and the bytes of the table over them. None is the function that is always true.
Function = tuple[tuple[int, ...], bytes] | None


class TruthTables:
    def __init__(self, structure: Structure, vocabulary: Vocabulary, formula: Formula) -> None:
        self._sizes = vocabulary.sizes
        self._masks = scope_masks(structure)
        self._splits: dict[tuple[Function, tuple[int, ...]], list[tuple[Function, Function]]] = {}
        variables = variables_of(formula, vocabulary)
        states = all_states([self._sizes[variable] for variable in variables])
        self.root = _function(variables, holds_in(formula, vocabulary, dict(zip(variables, states.T, strict=True))))

    def allows(self, function: Function, code: int) -> bool:
        """Whether a function of one variable holds at a value."""
        return function is None or bool(function[1][code])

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
