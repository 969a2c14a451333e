"""A formula over many variables as an SDD on a circuit's vtree, which splits along that circuit's products."""

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.compiling import sdd_of
from workbench.engine.circuits.scopes import vtree_nodes
from workbench.engine.circuits.sdd import FALSE, TRUE
from workbench.engine.language.syntax import Formula

# A node of the SDD. None is the function that is always true.
Function = int | None


class CompiledLogic:
    """For a circuit that follows its vtree and has no product of more than two children."""

    def __init__(self, circuit: Circuit, formula: Formula) -> None:
        assert circuit.vtree is not None
        self._sdd = sdd_of(formula, circuit.vocabulary, circuit.vtree)
        self._places = vtree_nodes(circuit.structure, circuit.vocabulary, circuit.vtree).tolist()
        self.root = _function(self._sdd.root)

    def allows(self, function: Function, code: int) -> bool:
        return function is None or (function != FALSE and self._sdd.allows(function, code))

    def order(self, children: list[int]) -> list[int]:
        return sorted(children, key=self._places.__getitem__)

    def split(self, function: Function, child: int) -> list[tuple[Function, Function]]:
        assert function is not None
        if function == FALSE:
            return []
        # The child is a left one, so its parent comes just after its last leaf.
        parent = 2 * self._sdd.vtree.spans[self._places[child]][1] - 1
        return [(_function(prime), _function(sub)) for prime, sub in self._sdd.elements_at(function, parent)]


def _function(node: int) -> Function:
    return None if node == TRUE else node
