"""Rows fit for a search, which needs each to have exactly one path: no impossible rows, and no missing cells."""

from dataclasses import replace

import numpy as np

from workbench.engine.arrays import MISSING
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError
from workbench.engine.kernels import batches
from workbench.engine.kernels.passes import sample_codes
from workbench.engine.kernels.plan import plan_for
from workbench.engine.learning.evidence import Evidence
from workbench.engine.tables.rows import Rows

_MOST_DRAWS = 16


def has_gaps(evidence: Evidence) -> bool:
    return any(rows is not None and (rows.codes == MISSING).any() for rows in (evidence.rows, evidence.held_out))


def possible_part(evidence: Evidence, circuit: Circuit) -> Evidence:
    """Without the rows that the circuit rules out."""

    def allowed(rows: Rows) -> Rows:
        return rows.select(batches.count_paths(plan_for(circuit.structure), rows.codes)[0])

    rows = allowed(evidence.rows)
    if not len(rows):
        raise WorkbenchError(
            "Every row is impossible in the starting circuit, so there is nothing to learn from. Check that the "
            "table's columns and values mean what the circuit's do, and that a one-hot class has one 1 in each row."
        )
    return replace(evidence, rows=rows, held_out=(evidence.held_out and allowed(evidence.held_out)) or None)


def filled_in(rows: Rows, guide: Circuit, random: np.random.Generator) -> Rows:
    """Each row's gaps drawn from the guide, given its other cells. A heavy row is shared among several draws."""
    partial = (rows.codes == MISSING).any(axis=1)
    codes, weights = [rows.codes[~partial]], [rows.weights[~partial]]
    for row, weight in zip(rows.codes[partial], rows.weights[partial].tolist(), strict=True):
        draws = int(min(_MOST_DRAWS, np.ceil(weight)))
        codes.append(sample_codes(guide.structure, guide.weights, row, draws, random))
        weights.append(np.full(draws, weight / draws))
    return Rows(np.concatenate(codes), np.concatenate(weights)).merged()
