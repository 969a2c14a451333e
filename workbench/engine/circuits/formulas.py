"""`compile_formula`: from the text of a formula to a PSDD."""

from collections.abc import Iterable, Mapping

from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.circuits.circuit import variables as declare
from workbench.engine.errors import check_number, check_whole, shorten
from workbench.engine.graph.vtree import Shape, Vtree
from workbench.engine.language.parser import parse_formula
from workbench.engine.language.syntax import Formula, atoms
from workbench.engine.logic.compiling import MAX_NODES, TIME_LIMIT, psdd_of


def compile_formula(
    formula: str,
    *,
    variables: str | Iterable[str | Variable] | Mapping[str, Iterable[object]] | None = None,
    vtree: Vtree | Shape | None = None,
    time_limit: float = TIME_LIMIT,
    max_nodes: int = MAX_NODES,
) -> Circuit:
    """A PSDD that is uniform over the states that satisfy a formula, and gives all others probability 0.

    `variables` is a list of names or `Variable`s, or a mapping from names to values. By default they are the
    Boolean variables that the formula and the vtree name. A given `vtree` is kept; otherwise one is chosen to suit
    the formula. Past `time_limit` seconds or `max_nodes` nodes, it raises `LimitError`.
    """
    time_limit = check_number("time_limit", time_limit, positive=True)
    max_nodes = check_whole("max_nodes", max_nodes, least=1)
    tree = parse_formula(formula)
    vtree = None if vtree is None else Vtree(vtree)
    declared = _boolean_variables(tree, vtree) if variables is None else declare(variables)
    return Circuit.of(psdd_of(tree, declared, vtree, time_limit=time_limit, max_nodes=max_nodes))


def _boolean_variables(formula: Formula, vtree: Vtree | None) -> tuple[Variable, ...]:
    names = []
    for atom in atoms(formula):
        name = atom.name.text
        if atom.value is not None and atom.value.text not in ("0", "1"):
            raise atom.value.error(
                f"The formula does not say which other values {shorten(name)!r} has. List every variable's values, "
                f"as in variables={{{shorten(name)!r}: [{shorten(atom.value.text)!r}, ...]}}."
            )
        names.append(name)
    return declare(list(dict.fromkeys([*names, *(vtree.variables if vtree else ())])))
