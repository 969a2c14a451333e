"""Circuits made to order: the simplest PSDD on a vtree, the PSDD of a formula, and the full table."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats, all_states
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.circuits.circuit import variables as declare
from workbench.engine.errors import LimitError, WorkbenchError, check_number, check_whole, listing, shorten
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.vtree import Shape, Vtree
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.kernels.structure import INDICATOR, MAX_EDGES, PRODUCT, SUM, Structure
from workbench.engine.language.parser import parse_formula
from workbench.engine.language.syntax import Formula, atoms
from workbench.engine.logic.compiling import MAX_NODES, TIME_LIMIT, psdd_of
from workbench.engine.tables.encoding import Table, as_frame, encode
from workbench.engine.tables.measurements import NumericColumns, table_domains
from workbench.engine.tables.rows import Rows, RowWeights, split_weights
from workbench.engine.traversal import fold

_MAX_EM_STEPS = 1000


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
    if bare := [variable for variable in out.vocabulary.variables if not variable.values]:
        raise WorkbenchError(f"A uniform leaf needs intervals. Give edges to {listing(bare)}.")

    def independent(node: int, below: list[int]) -> int:
        if below:
            return out.sum([out.product(below)], [1.0])
        return out.leaf(out.vocabulary.position(vtree.variables[node // 2]))

    if target is None:
        return Circuit.of(out.graph(fold(vtree.root, vtree.children, independent), vtree=vtree))
    if vtree.root != 1 or vtree.variables[0] != target:
        raise WorkbenchError("Naive Bayes needs the class as the left child of the vtree's root, as in (C, (A, B)).")
    position = out.vocabulary.position(target)
    subs = [fold(vtree.right[1], vtree.children, independent) for _ in range(out.vocabulary.sizes[position])]
    elements = [out.product([out.indicator(position, code), sub]) for code, sub in enumerate(subs)]
    return Circuit.of(out.graph(out.sum(elements, [1 / len(subs)] * len(subs)), vtree=vtree))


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
    return Circuit.of(psdd_of(tree, declared, vtree, time_limit, max_nodes))


def _boolean_variables(formula: Formula, vtree: Vtree | None) -> tuple[Variable, ...]:
    names = []
    for atom in atoms(formula):
        name = atom.name.text
        if atom.value is not None and (atom.relation != "=" or atom.value.text not in ("0", "1")):
            raise atom.value.error(
                f"The formula does not say which other values {shorten(name)!r} has. List every variable's values, "
                f"as in variables={{{shorten(name)!r}: [{shorten(atom.value.text)!r}, ...]}}."
            )
        names.append(name)
    return declare(list(dict.fromkeys([*names, *(vtree.variables if vtree else ())])))


def table_circuit(variables: Sequence[Variable], states: Codes | None = None, weights: Floats | None = None) -> Circuit:
    """A sum over the given states, by default all of them and equally likely, on a right-linear vtree."""
    sizes = [len(variable.values) for variable in variables]
    count, width = math.prod(sizes) if states is None else len(states), len(sizes)
    if count * (width + 1) > MAX_EDGES:
        largest = sorted(variables, key=lambda variable: -len(variable.values))[:4]
        raise LimitError(
            f"A full table over these {width} variables would pass the limit of {MAX_EDGES:,} edges. Use fewer "
            f"columns or values (the most are in {listing(largest)}), or learn a circuit."
        )
    states = all_states(sizes) if states is None else states
    pairs = states + np.cumsum([0, *sizes[:-1]])
    used, indicator = np.unique(pairs, return_inverse=True)
    variable = np.repeat(np.arange(width), sizes)[used]
    code = np.concatenate([np.arange(size) for size in sizes])[used]
    products = count if width > 1 else 0
    elements = len(used) + np.arange(count) if products else indicator.ravel()
    inner = np.full(products + 1, MISSING)
    structure = Structure(
        np.repeat([INDICATOR, PRODUCT, SUM], [len(used), products, 1]),
        np.concatenate([variable, inner]),
        np.concatenate([code, inner]),
        np.cumsum(np.repeat([0, width, count], [len(used) + 1, products, 1])),
        np.concatenate([indicator.ravel()[: products * width], elements]),
    )
    weights = np.ones(count) if weights is None else weights
    return Circuit(variables, structure, weights / weights.sum(), vtree=Vtree.right_linear(variables))


def full_table(table: Table, *, weights: RowWeights = None, numeric: NumericColumns = None) -> Circuit:
    """One flat sum with a weight for each state of the table's columns, set to the table's frequencies.

    Rows with missing cells are shared out among the states that they allow, by maximum likelihood.
    Each distinct number is a value, unless `numeric` names its column or the table would be too large that way.
    """
    frame, row_weights = split_weights(as_frame(table), weights)
    try:
        circuit = table_circuit(declare(table_domains(frame, weights=row_weights, numeric=numeric, detect=False)))
    except LimitError:
        circuit = table_circuit(declare(table_domains(frame, weights=row_weights, numeric=numeric)))
    rows = Rows(encode(frame, circuit.vocabulary.domains), row_weights).merged()
    partial = (rows.codes == MISSING).any(axis=1)
    strides = circuit.num_parameters // np.cumprod(circuit.vocabulary.sizes)
    states = rows.codes[~partial] @ strides
    counts = np.bincount(states, rows.weights[~partial], circuit.num_parameters).astype(float)
    if not partial.any():
        return circuit.with_weights(counts / counts.sum())
    plan, frequencies = plan_for(circuit.structure), circuit.weights
    for _ in range(_MAX_EM_STEPS):
        shared_out = batches.flows(plan, frequencies, rows.codes[partial], rows.weights[partial])[1]
        previous, frequencies = frequencies, (counts + shared_out) / rows.total
        if np.abs(frequencies - previous).max() < 1e-12:
            break
    return circuit.with_weights(frequencies)
