"""How far the present model is from each constraint: its violation, and its gaps case by case."""

import numpy as np

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.gaps import Cases
from workbench.engine.constraints.lowering import lower, warn_if_causal
from workbench.engine.constraints.units import InUnits
from workbench.engine.errors import WorkbenchError, collected_warnings
from workbench.engine.inference.queries import Estimate
from workbench.panels.panel import View
from workbench.workspace.jobs.trace import finite

_MOST_WITH_GAP, _MOST_WITHOUT = 12, 4
_UNFACTORISED = "may rest on a false effect, since the circuit no longer factorises over its network's arrows"


def measured(violation: float) -> View:
    sampled = {"standard_error": finite(violation.standard_error)} if isinstance(violation, Estimate) else {}
    scaled = {"unit": violation.unit} if isinstance(violation, InUnits) else {}
    return {"value": finite(violation), **sampled, **scaled}


def reading(circuit: Circuit, text: str) -> View:
    try:
        return measured(wb.violation(circuit, text))
    except WorkbenchError as error:
        return {"error": str(error)}


def gaps(circuit: Circuit, text: str) -> View | None:
    """The worst rows of `wb.gaps`, and the first of those that cannot occur. An error is the reading's to show."""
    try:
        compiled = lower(wb.Constraint(text), circuit)
        state = compiled.state_at(circuit.weights)
    except WorkbenchError:
        return None
    cases = Cases(compiled, state.log_probs)
    order = cases.worst_first()
    has_gap = cases.has_gap[order]
    shown = cases.table(np.append(order[has_gap][:_MOST_WITH_GAP], order[~has_gap][:_MOST_WITHOUT]))
    rows = [
        {"equation": equation, "condition": row.pop("condition")} | {name: finite(row[name]) for name in row}
        for equation, row in zip(shown.index, shown.to_dict("records"), strict=True)
    ]
    with collected_warnings() as unfactorised:
        warn_if_causal(compiled.constraint, circuit)
    hidden = _UNFACTORISED if unfactorised else cases.hidden_group(state.violation)
    return {"rows": rows, "count": len(order), "sampled": compiled.estimated, "hidden": hidden, "unit": compiled.unit}
