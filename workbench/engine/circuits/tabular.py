"""The full table: one flat sum with a weight for each state."""

import math
from collections.abc import Sequence

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats, all_states
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.circuits.circuit import variables as variables_named
from workbench.engine.errors import LimitError, listing
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.kernels.structure import INDICATOR, MAX_EDGES, PRODUCT, SUM, Structure
from workbench.engine.tables.encoding import Table, as_frame, domains_of, encode
from workbench.engine.tables.rows import Rows, RowWeights, split_weights

_MAX_EM_STEPS = 1000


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


def full_table(table: Table, *, weights: RowWeights = None) -> Circuit:
    """One flat sum with a weight for each state of the table's columns, set to the table's frequencies.

    Rows with missing cells are shared out among the states that they allow, by maximum likelihood.
    """
    frame, row_weights = split_weights(as_frame(table), weights)
    domains = domains_of(frame)
    circuit = table_circuit(variables_named(domains))
    rows = Rows(encode(frame, domains), row_weights).merged()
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
