"""The simplest PSDDs on a vtree."""

from collections.abc import Iterable, Mapping

from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.circuits.circuit import variables as declare
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.vtree import Shape, Vtree
from workbench.engine.traversal import fold


def factorised(
    vtree: Vtree | Shape,
    *,
    variables: Iterable[str | Variable] | Mapping[str, Iterable[object]] | None = None,
    target: str | None = None,
) -> Circuit:
    """A uniform PSDD of independent variables or, with the `target` at the vtree's top left, naive Bayes.

    Variables are Boolean unless `variables` gives their values.
    """
    vtree = Vtree(vtree)
    out = Assembler(declare(vtree.variables if variables is None else variables))

    def independent(node: int, below: list[int]) -> int:
        return (
            out.sum([out.product(below)], [1.0])
            if below
            else out.leaf(out.vocabulary.position(vtree.variables[node // 2]))
        )

    if target is None:
        return Circuit.of(out.graph(fold(vtree.root, vtree.children, independent), vtree=vtree))
    if vtree.root != 1 or vtree.variables[0] != target:
        raise WorkbenchError("Naive Bayes needs the class as the left child of the vtree's root, as in (C, (A, B)).")
    position = out.vocabulary.position(target)
    subs = [fold(vtree.right[1], vtree.children, independent) for _ in range(out.vocabulary.sizes[position])]
    elements = [out.product([out.indicator(position, code), sub]) for code, sub in enumerate(subs)]
    return Circuit.of(out.graph(out.sum(elements, [1 / len(subs)] * len(subs)), vtree=vtree))
