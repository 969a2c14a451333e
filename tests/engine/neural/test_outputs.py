import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.func import grad, hessian, jacrev, vmap
from torch.testing import assert_close

import workbench as wb
from tests import oracle
from workbench.engine.graph.assembler import Assembler
from workbench.engine.neural import levels, outputs

RULE = wb.compile_formula("(A or B) and (A -> C)")
CIRCUITS = [oracle.random_circuit(seed, deterministic=seed % 2, gaps=True) for seed in range(8)]


@pytest.fixture(params=["plain floats", "scaled"])
def either_pass(request, monkeypatch):
    if request.param == "scaled":
        monkeypatch.setattr(levels, "can_look", lambda *tensors: False)


def normal(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


def states_of(circuit):
    return torch.tensor(list(np.ndindex(*circuit.vocabulary.sizes)))


def in_columns(tables):
    return torch.cat([table[..., 1:] if table.shape[-1] == 2 else table for table in tables], -1)


def listed_loss(circuit, row):
    parts = row.split([1 if size == 2 else size for size in circuit.vocabulary.sizes])
    tables = [torch.cat([1 - part, part]) if len(part) == 1 else part for part in parts]
    allowed = states_of(circuit)[oracle.joint(circuit).ravel() > 0]
    return -math.prod(table[codes] for table, codes in zip(tables, allowed.T, strict=True)).sum().log()


def chain(count, *, escape=False):
    """All variables are equal. With `escape`, the first is true or else all the others are."""
    out = Assembler(wb.variables([f"X{at}" for at in range(count)]))
    ends = [out.indicator(0, 0), out.indicator(0, 1)]
    for at in range(1, count):
        more = (out.indicator(at, 1), out.leaf(at)) if escape else (out.indicator(at, 0), out.indicator(at, 1))
        ends = [out.product(pair) for pair in zip(ends, more, strict=True)]
    return wb.Circuit.of(out.graph(out.sum(ends, [0.5, 0.5])))


@pytest.mark.parametrize("circuit", CIRCUITS)
def test_the_loss_and_its_derivatives_agree_with_enumeration_at_zeros_too(circuit, either_pass):
    random, tables = np.random.default_rng(0), []
    for size in circuit.vocabulary.sizes:
        soft, hard = random.dirichlet(np.ones(size), 4), np.eye(size)[random.integers(size, size=4)]
        tables.append(torch.tensor(np.where(random.random((4, 1)) < [[0], [0.3], [0.6], [1]], hard, soft)))
    rows = in_columns(tables)
    expected = torch.stack([listed_loss(circuit, row) for row in rows])
    assert_close(wb.semantic_loss(circuit, rows), expected)
    for row in rows[expected.isfinite()]:
        for derivative in (torch.autograd.functional.jacobian, torch.autograd.functional.hessian):
            found = derivative(lambda at: wb.semantic_loss(circuit, at), row)
            assert_close(found, derivative(lambda at: listed_loss(circuit, at), row))


@pytest.mark.filterwarnings("ignore:.*not known to be deterministic")
@pytest.mark.parametrize("circuit", CIRCUITS[:4])
def test_a_zero_weight_rules_its_states_out(circuit):
    weights, group = circuit.weights, circuit.structure.group
    least = weights == [weights[group == own].min() for own in group]
    circuit = circuit.with_weights(circuit.structure.normalised(weights * ~(least & (weights < 1))))
    row = in_columns([normal(size).softmax(0) for size in circuit.vocabulary.sizes])
    assert_close(wb.semantic_loss(circuit, row), listed_loss(circuit, row))
    layer = wb.CircuitLayer(circuit)
    logits = normal(20, layer.in_features)
    own = circuit.with_weights(circuit.structure.normalised(logits[0].exp().numpy() * (circuit.weights > 0)))
    assert_close(layer.log_prob(logits[0], states_of(circuit)).exp(), torch.tensor(oracle.joint(own)).ravel())
    assert np.isfinite(circuit.log_prob(layer.mpe(logits.masked_fill(logits > 1, math.nan)).numpy())).all()


def test_overlapping_parts_of_a_large_circuit_count_once():
    variables = wb.variables([f"X{at}" for at in range(40)])
    extras = wb.Variable("only", ["one"])([1.0]) * wb.Numeric("x", edges=[0, 1, 2, 3])([0.5, 0, 0.5])
    one, other = (math.prod(v(1.0 if at == sure else 0.3) for at, v in enumerate(variables)) for sure in (0, 39))
    circuit = (0.5 * one + 0.5 * other) * extras
    chances = {"X0": [0.2], "X39": [0.6], "only": [1.0], "x": [0.1, 0.3, 0.6]}
    row = torch.tensor([p for variable in circuit.variables for p in chances.get(variable.name, [0.5])])
    assert wb.semantic_loss(circuit, row).item() == pytest.approx(-math.log((1 - 0.8 * 0.4) * 0.7))


def test_a_support_past_the_budget_is_refused(monkeypatch):
    monkeypatch.setattr(outputs, "_SECONDS", 1e-3)
    (a,), (b,) = wb.variables("a"), wb.variables("b")
    with pytest.raises(wb.LimitError, match="not deterministic"):
        wb.semantic_loss(0.5 * a(0.2) * b(0.3) + 0.5 * a * b(0.6), torch.zeros(2))


def test_the_loss_ignores_positive_weights_and_the_order_of_a_booleans_values():
    row = torch.tensor([[0.2, 0.5, 0.9]])
    lopsided = RULE.with_weights(RULE.structure.normalised(np.arange(RULE.num_parameters) % 2 + 1e-200))
    assert wb.semantic_loss(lopsided, row).item() == pytest.approx(-math.log(0.2 * 0.9 + 0.8 * 0.5))
    backwards = wb.compile_formula("A=1", variables={"A": [1, 0]})
    assert wb.semantic_loss(backwards, torch.tensor([0.2])).item() == pytest.approx(-math.log(0.2))
    layer = wb.CircuitLayer(backwards)
    logits = torch.zeros(1, layer.in_features)
    assert layer.mpe(logits).item() == layer(logits).item() == 1
    assert layer.log_prob(logits, [[1]]).item() == layer.log_prob(logits, pd.DataFrame({"A": [1]})).item() == 0


def test_an_impossible_row_leaves_the_others_gradients_alone():
    rows = torch.tensor([[0.0, 0.0, 0.5], [0.0, 0.5, 1.0]], requires_grad=True)
    losses = wb.semantic_loss(RULE, rows)
    losses.sum().backward()
    assert losses.tolist() == pytest.approx([math.inf, math.log(2)])
    assert_close(rows.grad, torch.tensor([[0.0, 0, 0], [-1, -2, 0]]))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_hundreds_of_variables_do_not_underflow(dtype):
    row = torch.tensor([0.01, 0.99] * 200, dtype=dtype, requires_grad=True)
    loss = wb.semantic_loss(chain(400), row)
    assert loss.item() == pytest.approx(-math.log(2) - 200 * math.log(0.0099), rel=1e-5)
    assert torch.autograd.grad(loss, row)[0][0].item() == pytest.approx(0.5 / 0.99 - 50, rel=1e-3)
    # The true slope of the first variable is beyond any float.
    circuit, row = chain(400, escape=True), torch.tensor([0] + [0.1] * 399, dtype=dtype, requires_grad=True)
    (slopes,) = torch.autograd.grad(wb.semantic_loss(circuit, row), row)
    assert -math.inf < slopes[0] < -1e10
    assert slopes[1:].tolist() == pytest.approx([-10] * 399, rel=1e-2)
    layer = wb.CircuitLayer(circuit)
    found = layer.log_prob(torch.zeros(layer.in_features, dtype=dtype), torch.ones(400))
    assert found.item() == pytest.approx(-400 * math.log(2), rel=1e-5)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_a_slope_too_steep_for_the_dtype_stays_finite(dtype):
    row = torch.tensor([0] + [0.1] * 60, dtype=dtype, requires_grad=True)
    wb.semantic_loss(chain(61, escape=True), row).backward()
    assert row.grad[0] == torch.finfo(dtype).min
    assert row.grad[1:].tolist() == pytest.approx([-10] * 60, rel=1e-2)


@pytest.mark.filterwarnings("ignore:.*not known to be deterministic")
@pytest.mark.parametrize("circuit", CIRCUITS)
def test_the_layer_agrees_with_enumeration(circuit, either_pass):
    layer, states = wb.CircuitLayer(circuit), states_of(circuit)
    logits, gappy = 2 * normal(3, layer.in_features), oracle.random_codes(circuit, 0, 5, missing=0.4)
    for row, marginals, best in zip(logits, layer.marginals(logits), layer.mpe(logits), strict=True):
        own = circuit.with_weights(circuit.structure.normalised(row.exp().numpy()))
        joint = torch.tensor(oracle.joint(own))
        assert_close(layer.log_prob(row, states), joint.ravel().log())
        assert_close(layer.log_prob(row, gappy), torch.tensor(oracle.marginal_log_probs(own, gappy)))
        tables = [joint.movedim(axis, 0).reshape(size, -1).sum(1) for axis, size in enumerate(joint.shape)]
        assert_close(marginals, in_columns(tables))
        assert joint[tuple(best)] == joint.max() if circuit.properties.deterministic else joint[tuple(best)] > 0


@pytest.mark.parametrize("value", [0, 1e30, math.inf, -math.inf, math.nan])
def test_predictions_keep_the_rule_whatever_the_logits(value, either_pass):
    layer = wb.CircuitLayer(RULE)
    logits = normal(50, layer.in_features).float()
    predicted = layer.mpe(logits.masked_fill(logits > -0.5, value))
    assert np.isfinite(RULE.log_prob(predicted.numpy())).all()


def functions():
    layer = wb.CircuitLayer(RULE)
    logits = normal(2, layer.in_features)
    yield pytest.param(lambda at: wb.semantic_loss(RULE, at), normal(2, 3).sigmoid(), id="loss")
    yield pytest.param(lambda at: layer.log_prob(at, [-1, 1, 1]), logits, id="log_prob")
    yield pytest.param(layer.marginals, logits, id="marginals")


@pytest.mark.parametrize(("function", "point"), list(functions()))
def test_derivatives(function, point, either_pass):
    point = point.clone().requires_grad_()
    assert gradcheck(function, point, check_forward_ad=True, check_batched_grad=True)
    assert gradgradcheck(function, point)


@pytest.mark.filterwarnings("error:.*performance drop")
@pytest.mark.parametrize(("function", "point"), list(functions()))
def test_transforms_dtypes_and_devices(function, point):
    def total(at):
        return function(at).square().sum()

    assert_close(vmap(function)(point), function(point))
    assert_close(jacrev(function)(point), torch.autograd.functional.jacobian(function, point))
    assert_close(vmap(grad(total))(point), torch.autograd.functional.jacobian(total, point))
    assert_close(hessian(total)(point), torch.autograd.functional.hessian(total, point))
    assert_close(function(point.expand(3, 2, -1))[1], function(point))
    assert len(function(point[:0])) == 0
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        assert_close(function(point.to(dtype)), function(point).to(dtype), atol=0.02, rtol=0.02)
    with torch.inference_mode():
        assert function(point).isfinite().all()
    meta = point.to("meta").requires_grad_()
    total(meta).backward()
    assert (function(meta).shape, meta.grad.device) == (function(point).shape, meta.device)


def test_states_under_vmap_and_on_the_meta_device():
    layer = wb.CircuitLayer(RULE)
    logits = normal(4, layer.in_features)
    states = layer.mpe(logits)
    assert_close(vmap(layer.mpe)(logits), states)
    assert_close(vmap(layer.log_prob)(logits, states), layer.log_prob(logits, states))
    assert_close(layer.log_prob(logits[:, None], states).diagonal(), layer.log_prob(logits, states))
    assert layer.log_prob(logits.to("meta"), layer.mpe(logits.to("meta"))).is_meta


def test_bad_input_is_named():
    layer, colour = wb.CircuitLayer(RULE), wb.Variable("colour", ["red", "green", "blue"])([0.2, 0.3, 0.5])
    logits = torch.zeros(2, layer.in_features)
    for call, message in [
        (lambda: wb.semantic_loss("A or B", torch.zeros(2)), "Expected a circuit"),
        (lambda: wb.semantic_loss(RULE, torch.zeros(3, 2)), "3 numbers for each row"),
        (lambda: wb.semantic_loss(RULE, torch.ones(2, 3).long()), "floating-point"),
        (lambda: wb.semantic_loss(RULE, torch.tensor([0.5, -2, 0])), "sigmoid"),
        (lambda: wb.semantic_loss(colour, torch.full((2, 3), 0.5)), "'colour' add up to 1.5"),
        (lambda: layer.mpe(logits[:, 1:]), "in_features"),
        (lambda: layer.log_prob(logits, [0, 2, 0]), "'B' has the state 2"),
        (lambda: layer.log_prob(logits, [0.5, 1, 0]), "'A' has the state 0.5"),
        (lambda: layer.log_prob(logits, torch.zeros(3, 3)), "same rows"),
        (lambda: layer.log_prob(logits, torch.zeros(2, 4)), "one for each variable"),
    ]:
        with pytest.raises(wb.WorkbenchError, match=message):
            call()
    mixture = wb.CircuitLayer(wb.example("mixture"))
    with pytest.warns(wb.WorkbenchWarning, match="deterministic"):
        mixture.mpe(torch.zeros(mixture.in_features))


def test_torch_is_not_imported_until_it_is_needed():
    code = "import sys, workbench as wb; wb.example('lawn'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
