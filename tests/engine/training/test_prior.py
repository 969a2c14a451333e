import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.oracle import all_rows, joint, random_circuit

pytestmark = pytest.mark.filterwarnings("ignore")
(a,) = wb.variables("a")
ROWS = pd.DataFrame({"a": [1, 1, 0]})


@pytest.mark.parametrize(("start", "expected"), [(0.1, 0.27), (0.0, 0.2), (1.0, 0.9)])
def test_the_present_model_counts_as_rows(start, expected):
    run = wb.fit(a(start), ROWS, prior=7, smoothing=0)
    assert run.circuit.prob("a=1") == pytest.approx(expected, abs=1e-12)


def test_smoothing_comes_on_top():
    assert wb.fit(a(0.1), ROWS, prior=7).circuit.prob("a=1") == pytest.approx(3.7 / 12)


@pytest.mark.parametrize("prior", [-1, np.nan, np.inf, "7"])
def test_a_prior_is_a_count(prior):
    with pytest.raises(wb.WorkbenchError, match="prior"):
        wb.fit(a(0.1), ROWS, prior=prior)


def assert_same_as_further_rows(circuit, **options):
    rows = circuit.with_weights(circuit.structure.uniform_weights).sample(30)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.1)
    run = wb.fit(circuit, rows, prior=20, **options)
    weights = np.append(np.ones(30), 20 * joint(circuit).ravel())
    written_out = wb.fit(circuit, pd.concat([rows, all_rows(circuit)]), weights=weights, **options)
    assert joint(run.circuit) == pytest.approx(joint(written_out.circuit), abs=2e-5)


@pytest.mark.parametrize(
    ("method", "constraint"),
    [(method, "P(A=1 | B=1) = 0.8") for method in ("lagrangian", "projected", "penalty", "rebuild")]
    + [("lagrangian", "always A=1 or C=1"), ("rebuild", ["always A=1 or C=1", "P(B=1) = 0.4"]), ("lagrangian", ())],
)
def test_it_is_the_same_as_writing_the_rows_out(method, constraint):
    circuit = random_circuit(3, sizes=[2, 2, 2, 3], deterministic=True)
    assert_same_as_further_rows(circuit, method=method, constraints=constraint)


@pytest.mark.parametrize("keep_arrows", [True, False])
@pytest.mark.parametrize("constraints", [(), "P(xray=yes) = 0.4"])
def test_so_it_is_for_a_network(keep_arrows, constraints):
    assert_same_as_further_rows(wb.example("asia"), keep_arrows=keep_arrows, constraints=constraints)


@pytest.mark.parametrize("method", ["lagrangian", "rebuild"])
def test_the_reported_likelihood_is_of_the_tables_own_rows(method):
    run = wb.fit(a(0.1), ROWS, prior=7, smoothing=0, constraints="P(a=1) = 0.5", method=method)
    assert run.log_likelihood == pytest.approx(np.log(0.5))
    assert run.unconstrained_log_likelihood == pytest.approx(np.log([0.27, 0.27, 0.73]).mean())
    assert wb.fit(a(0.1), ROWS, prior=7, smoothing=0).log_likelihood == pytest.approx(run.unconstrained_log_likelihood)


def test_a_rule_drops_the_prior_rows_that_break_it():
    age = wb.Numeric("age", edges=[20, 40, 80])
    run = wb.fit(age([0.5, 0.5]), {"age": [50, 60]}, prior=8, smoothing=0, constraints="always age > 30")
    assert run.circuit.prob("age < 40") == pytest.approx(2 / 8)
