import numpy as np
import pytest
from scipy.special import logsumexp

from tests.oracle import joint, random_circuit, random_codes
from workbench.engine.arrays import log
from workbench.engine.kernels import batches, passes
from workbench.engine.kernels.plan import plan_for

ROWS = 70


def soft_case(seed, spread):
    circuit = random_circuit(seed, deterministic=seed % 2 == 0, gaps=seed % 3 == 0)
    random, sizes = np.random.default_rng(seed), circuit.vocabulary.sizes
    soft = {v: random.normal(0, spread, (ROWS, sizes[v])) for v in (len(sizes) - 1, 0)}
    soft[0][random.random(soft[0].shape) < 0.3] = -np.inf
    return circuit, random_codes(circuit, seed, ROWS, missing=0.7), soft


def enumerated(circuit, codes, soft):
    """For each row, the logarithm of every state's probability times its indicators' numbers."""
    table = np.repeat(log(joint(circuit))[None], len(codes), axis=0)
    for variable, size in enumerate(circuit.vocabulary.sizes):
        allowed = (codes[:, [variable]] == np.arange(size)) | (codes[:, [variable]] < 0)
        logs = log(allowed.astype(float)) + soft.get(variable, 0)
        table += np.expand_dims(logs, [axis for axis in range(1, table.ndim) if axis != variable + 1])
    return table


def totals(table):
    return logsumexp(table.reshape(len(table), -1), axis=1)


@pytest.mark.parametrize("spread", [1, 2000])
@pytest.mark.parametrize("seed", range(6))
def test_values_and_shares_match_enumeration(seed, spread, monkeypatch):
    monkeypatch.setattr(batches, "_BLOCK_NUMBERS", 1)
    circuit, codes, soft = soft_case(seed, spread)
    plan, table = plan_for(circuit.structure), enumerated(circuit, codes, soft)
    expected, sizes = totals(table), dict(list(enumerate(circuit.vocabulary.sizes))[seed % 2 :])
    assert batches.log_probs(plan, circuit.weights, codes, soft) == pytest.approx(expected)
    logs, shares = batches.shares(plan, circuit.weights, codes, sizes, soft)
    assert logs == pytest.approx(expected)
    for variable, size in sizes.items():
        joints = np.column_stack([totals(table.take([code], variable + 1)) for code in range(size)])
        assert shares[variable] == pytest.approx(np.exp(joints - np.nan_to_num(expected, neginf=0)[:, None]))
    for row in range(5):
        own = {variable: logs[row] for variable, logs in soft.items()}
        found = passes.node_log_values(circuit.structure, circuit.weights, codes[row], own)[-1]
        assert found == pytest.approx(expected[row])


@pytest.mark.parametrize("spread", [1, 2000])
@pytest.mark.parametrize("seed", range(4))
def test_gradients_match_differences(seed, spread, monkeypatch):
    monkeypatch.setattr(batches, "_BLOCK_NUMBERS", 1)
    circuit, codes, soft = soft_case(seed, spread)
    plan, weights, random = plan_for(circuit.structure), circuit.weights, np.random.default_rng(seed)
    possible = np.isfinite(batches.log_probs(plan, weights, codes, soft))
    codes, soft = codes[possible], batches.soft_rows(soft, possible)
    scale, direction = random.normal(size=len(codes)), 1e-5 * random.normal(size=len(weights))
    up, down = (batches.log_probs(plan, weights * np.exp(sign * direction), codes, soft) for sign in (1, -1))
    assert batches.flows_by_row(plan, weights, codes, soft) @ direction == pytest.approx((up - down) / 2, abs=1e-10)
    found = batches.gradient(plan, weights, codes, scale, soft) @ direction
    assert found == pytest.approx(scale @ (up - down) / 2, abs=1e-9)
