import numpy as np
import pytest

import workbench as wb
from tests.oracle import random_circuit
from workbench.engine.constraints.lowering import lower
from workbench.engine.solvers.likelihood import Likelihood
from workbench.engine.solvers.objective import Objective
from workbench.engine.tables.rows import Rows

KINDS = [
    "A _|_ B | C",
    "P(A=1 or C=0 | B) / P(B=1) = abs(P(C=1) - 0.9) * P(A)",
    "abs(P(A=1 | B=0) - P(A=1 | B=1)) <= 0.001",
    "P(C | do(A=0), D) = P(C | do(A=1), D) with parents(A) = B",
    "P(rest | do(A=0)) = P(rest) with parents(A) = B",
    "always A -> C or B=2",
]


@pytest.mark.parametrize("text", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_gradients_and_jacobians_match_finite_differences(text, seed):
    circuit = random_circuit(seed, sizes=[2, 3, 2, 2])
    table = circuit.sample(30, seed=seed).astype(float)
    table.iloc[::3, 1] = np.nan
    likelihood = Likelihood(circuit.structure, Rows.from_table(table, circuit.vocabulary.domains))
    compiled = lower(wb.Constraint(text), circuit)
    objective = Objective(circuit.structure, likelihood, 0.01, hard=(compiled.as_hard(),), soft=((compiled, 3.0),))
    random = np.random.default_rng(seed)
    point = objective.at(random.normal(size=circuit.num_parameters))
    direction, multipliers = random.normal(size=circuit.num_parameters), random.normal(size=len(compiled))
    ahead, behind = point.moved(1e-6 * direction), point.moved(-1e-6 * direction)
    change = (ahead.residuals - behind.residuals) / 2e-6
    slope = (ahead.loss - behind.loss) / 2e-6 + multipliers @ change

    assert point.gradient(multipliers) @ direction == pytest.approx(slope, abs=1e-6)
    assert point.jacobian[: len(compiled)] @ direction == pytest.approx(change, abs=1e-6)
    assert point.gradient(multipliers) @ direction == pytest.approx(slope, abs=1e-6)
