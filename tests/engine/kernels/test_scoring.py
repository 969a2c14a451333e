"""Tables of every width, and the shortened plan that scores many rows."""

import functools
import operator

import numpy as np
import pytest

import workbench as wb
from tests.oracle import marginal_log_probs, random_circuit, random_codes, random_mixture
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for, plan_for_scoring

MANY = 10_000


@pytest.mark.parametrize("rows", [1, 2, 4, 5, 16, 17, 33, 64, 65])
def test_any_number_of_rows_gets_the_same_answers(rows):
    circuit = random_mixture(3, (2, 3, 4))
    plan, weights, codes = plan_for(circuit.structure), circuit.weights, random_codes(circuit, rows, rows, missing=0.4)
    scale = np.random.default_rng(rows).normal(size=rows)
    assert batches.log_probs(plan, weights, codes) == pytest.approx(marginal_log_probs(circuit, codes))
    alone = np.vstack([batches.flows_by_row(plan, weights, row[None]) for row in codes])
    assert batches.flows_by_row(plan, weights, codes) == pytest.approx(alone)
    assert batches.flows(plan, weights, codes, scale)[1] == pytest.approx(scale @ alone)


@pytest.mark.parametrize("missing", [0, 0.4])
def test_a_shortened_plan_matches_enumeration(missing):
    shortened = 0
    for seed in range(60):
        circuit = random_circuit(seed, deterministic=seed % 2 == 0, gaps=seed % 3 == 0)
        plan, codes = (
            plan_for_scoring(circuit.structure, circuit.weights, MANY),
            random_codes(circuit, seed, 70, missing=missing),
        )
        shortened += len(plan.left) < len(plan_for(circuit.structure).left)
        assert batches.log_probs(plan, circuit.weights, codes) == pytest.approx(marginal_log_probs(circuit, codes))
    assert shortened >= 10


def test_a_shortened_plan_takes_soft_numbers_and_rows_that_underflow():
    branches = (f"0.25 [A] * [B] * C({rate}) * D({rate})" for rate in (0.1, 0.6, 1e-200, 1e-300))
    circuit = wb.parse_circuit("root = " + " + ".join(branches))
    whole, short = plan_for(circuit.structure), plan_for_scoring(circuit.structure, circuit.weights, MANY)
    codes, soft = random_codes(circuit, 0, 200, missing=0.5), {0: np.random.default_rng(0).normal(0, 900, (200, 2))}
    assert len(short.left) < len(whole.left)
    expected = batches.log_probs(whole, circuit.weights, codes, soft)
    assert batches.log_probs(short, circuit.weights, codes, soft) == pytest.approx(expected, rel=1e-12)


def test_a_lone_weight_that_is_not_one_is_kept():
    circuit = wb.parse_circuit("a = 1.0 A(0.3) * B(0.4)\nroot = 0.5 a * C(1) + 0.5 a * C(0)")
    structure, codes = circuit.structure, np.full((1, 3), -1, np.int16)
    weights = np.where(np.bincount(structure.owner)[structure.owner] == 1, 0.5, circuit.weights)
    found = batches.log_probs(plan_for_scoring(structure, weights, MANY), weights, codes)
    assert found == batches.log_probs(plan_for(structure), weights, codes) < -0.5


def test_a_shortened_plan_gives_the_same_posteriors():
    for seed in range(30):
        circuit = random_circuit(seed, deterministic=seed % 2 == 0, gaps=seed % 3 == 0)
        codes, sizes = random_codes(circuit, seed, 70, missing=0.6), dict(enumerate(circuit.vocabulary.sizes))
        plans = plan_for(circuit.structure), plan_for_scoring(circuit.structure, circuit.weights, MANY)
        whole, short = (batches.shares(plan, circuit.weights, codes, sizes)[1] for plan in plans)
        assert np.hstack(list(short.values())) == pytest.approx(np.hstack(list(whole.values())))


def test_tracing_more_paths_than_are_listed_at_once():
    random = np.random.default_rng(0)
    codes = random.integers(30, size=(600, 6)).astype(np.int16)
    columns = [wb.Variable(name, range(30))(random.dirichlet(np.ones(30))) for name in "abcdef"]
    circuit = functools.reduce(operator.mul, columns)
    plan, weights, scale = plan_for(circuit.structure), circuit.weights, random.normal(size=600)
    logs, flows = batches.flows(plan, weights, codes, scale)
    assert batches.log_probs(plan, weights, codes) == pytest.approx(logs)
    assert batches.gradient(plan, weights, codes, scale) == pytest.approx(flows)
