import numpy as np
import pytest

import workbench as wb
from tests.oracle import joint

LIFT = "P(C=1 | F1=1) = P(C=1 | F1=0) + 0.1"


def test_the_offered_change_keeps_the_present_weights_and_can_be_undone(drive):
    circuit = wb.example("factorized")
    driver = drive(circuit, constraints=[LIFT])
    bench, panel = driver.bench, driver.constraints_panel
    with pytest.raises(wb.WorkbenchError, match="No change is on offer"):
        panel.make_change(LIFT)
    panel.inspect(LIFT)
    driver.wait()
    bench.circuit = other = circuit.with_weights(circuit.structure.uniform_weights)
    driver.wait()
    shown = bench.constraints_explanation
    assert (shown["cause"], shown["nodes"]) == ("Product 21 makes C and F1 independent.", [21])
    assert shown["change"].startswith("Split product 21")
    assert shown["steps"][-1] == "So no weights will do."

    panel.make_change(LIFT)
    driver.wait()
    assert np.allclose(joint(bench.circuit), joint(other))
    assert wb.definability(bench.circuit, LIFT).verdict == "attainable"
    assert bench.constraints_explanation == {"cause": None, "nodes": [], "steps": [], "change": None}
    driver.workspace.undo()
    assert bench.circuit is other
    panel.inspect(None)
    assert bench.constraints_explanation is None
