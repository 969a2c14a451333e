import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests import oracle
from tests.engine.strategies import circuits, seeds
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.neural.module import LogProbabilities


def differences(function, point, step=1e-5):
    """Central differences, with a last axis for the coordinates."""
    steps = np.eye(len(point)) * step
    return np.stack([(function(point + h) - function(point - h)) / (2 * step) for h in steps], axis=-1)


def check_flows(circuit, codes):
    plan, weights = plan_for(circuit.structure), circuit.weights
    log_probs = batches.summed_log_probs(plan, weights, codes)
    possible = np.isfinite(log_probs)
    expected = np.zeros((len(codes), len(weights)))
    expected[possible] = differences(
        lambda logs: batches.summed_log_probs(plan, np.exp(logs), codes[possible]), np.log(weights)
    )
    scale = np.linspace(-1, 2, len(codes))
    found, total = batches.flows(plan, weights, codes, scale)
    np.testing.assert_allclose(found, log_probs, atol=1e-12)
    np.testing.assert_allclose(total, scale @ expected, atol=1e-5)
    np.testing.assert_allclose(batches.flows_by_row(plan, weights, codes), expected, atol=1e-6)
    single = ~batches.count_paths(plan, codes)[1]
    counts = batches.path_counts(plan, len(weights), codes[single], scale[single])
    np.testing.assert_allclose(counts, scale[single] @ expected[single], atol=1e-5)
    return log_probs


@given(circuits, seeds, st.sampled_from([1, 2, 33, 70]), st.sampled_from([0, 0.3]))
def test_flows_are_derivatives(circuit, seed, rows, missing):
    check_flows(circuit, oracle.random_codes(circuit, seed, rows, missing=missing))


@settings(max_examples=15)
@given(circuits, seeds)
def test_flows_hold_where_floats_underflow(circuit, seed):
    p, q = wb.variables("P Q")
    codes = oracle.random_codes(circuit, seed, 40, missing=0.2)
    rare = np.arange(40, dtype=np.int16) % 2
    found = check_flows(circuit * p(1e-200) * q(1e-200), np.column_stack([codes, rare, rare]))
    expected = oracle.marginal_log_probs(circuit, codes) - rare * 400 * np.log(10)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@given(circuits, seeds)
def test_a_plan_for_some_variables_gives_their_marginals(circuit, seed):
    codes = oracle.random_codes(circuit, seed, 5)
    observed = np.random.default_rng(seed).random(codes.shape[1]) < 0.5
    codes[:, ~observed] = -1
    found = batches.log_probs(plan_for(circuit.structure, observed), circuit.weights, codes)
    np.testing.assert_allclose(found, oracle.marginal_log_probs(circuit, codes), atol=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_gradcheck(seed):
    circuit = oracle.random_circuit(seed, deterministic=seed % 2)
    codes = oracle.random_codes(circuit, seed, 70 if seed == 1 else 6, missing=0.3 * (seed != 1))
    logs = torch.tensor(np.log(circuit.weights), requires_grad=True)
    plan = plan_for(circuit.structure)
    assert torch.autograd.gradcheck(lambda point: LogProbabilities.apply(point, plan, codes, {}), (logs,))


@settings(max_examples=25)
@given(circuits, seeds)
def test_the_module_agrees_with_enumeration(circuit, seed):
    module, random = circuit.to_torch(), np.random.default_rng(seed)
    found = module(oracle.all_rows(circuit)).exp().detach()
    np.testing.assert_allclose(found, oracle.joint(circuit).ravel(), atol=1e-12)
    (event, happens), (condition, holds) = (oracle.random_formula(circuit, random) for _ in range(2))
    if oracle.enumerated_prob(circuit, holds) == 0:
        with pytest.raises(wb.WorkbenchError, match="impossible"):
            module.prob(event, given=condition)
        return
    value = module.prob(event, given=condition)
    assert value.item() == pytest.approx(oracle.enumerated_prob(circuit, happens, holds), abs=1e-12)
    value.backward()
    direction = random.normal(size=circuit.num_parameters)

    def moved(distance):
        weights = circuit.structure.normalised(circuit.weights * np.exp(distance * direction))
        return oracle.enumerated_prob(circuit.with_weights(weights), happens, holds)

    assert module.logits.grad.numpy() @ direction == pytest.approx(differences(moved, [0.0])[0], abs=1e-7)


@pytest.mark.parametrize(("event", "value"), [("rain and not rain", 0), ("rain <-> not rain", 0), ({}, 1)])
def test_a_constant_probability_has_gradient_zero(event, value):
    module = wb.example("lawn").to_torch()
    assert module.prob(event).item() == value
    module.prob(event).backward()
    assert not module.logits.grad.any()


def test_training_the_module_leaves_the_circuit_alone():
    circuit = wb.Variable("A")(0.0)
    module = circuit.to_torch()
    optimiser = torch.optim.SGD(module.parameters(), lr=2)
    for _ in range(100):
        optimiser.zero_grad()
        (-module(torch.tensor([[1], [1], [1], [0]])).mean()).backward()
        optimiser.step()
    assert module.to_circuit().prob("A") == pytest.approx(0.75)
    assert circuit.prob("A") == 0
