"""The record of a circuit that a learner has built in one go."""

from collections.abc import Sequence

import numpy as np

from workbench.engine.arrays import MISSING, Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import listing
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.learning.evidence import Evidence
from workbench.engine.learning.records import Outcome, Run, Step
from workbench.engine.tables.rows import Rows


def log_probs(circuit: Circuit, rows: Rows) -> Floats:
    return batches.log_probs(plan_for(circuit.structure), circuit.weights, rows.codes)


def gap_notes(evidence: Evidence, treatment: str) -> list[str]:
    """What the user should know about the missing cells, if there are any."""
    rows = evidence.rows
    gaps = rows.codes == MISSING
    if not gaps.any():
        return []
    share = 100 * (gaps.mean(axis=1) @ rows.weights) / rows.total
    notes = [f"{share:.3g}% of the training cells are missing. {treatment}"]
    if empty := evidence.vocabulary.names(np.flatnonzero(gaps.all(axis=0))):
        notes.append(f"No training row has a value for {listing(empty)}, so its values are taken as equally likely.")
    return notes


def finished(circuit: Circuit, evidence: Evidence, notes: Sequence[str] = ()) -> Run:
    rows, held_out = evidence.rows, evidence.held_out
    scores = log_probs(circuit, rows)
    possible = np.isfinite(scores)
    impossible = float(rows.weights[~possible].sum())
    if impossible:
        notes = [
            *notes,
            f"{impossible:,g} training rows are impossible in this circuit, and are not in its likelihood.",
        ]
    step = Step(
        0,
        float(np.average(scores[possible], weights=rows.weights[possible])) if possible.any() else -np.inf,
        lambda: circuit,
        None if held_out is None else float(np.average(log_probs(circuit, held_out), weights=held_out.weights)),
        details={"size": circuit.num_parameters},
        outcome=Outcome(True, tuple(notes), impossible_rows=impossible),
    )
    return Run.collect([step])
