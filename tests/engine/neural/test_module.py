import math

import numpy as np
import pandas as pd
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.func import functional_call, grad, hessian, vmap
from torch.testing import assert_close

import workbench as wb
from tests import oracle
from workbench.engine.constraints.lowering import lower

(ill,) = wb.variables("ill")
age, x = wb.Numeric("age", edges=[20, 40, 60, 80]), wb.Numeric("x")
CLINIC = 0.25 * ill * age([0.2, 0.5, 0.3]) * x.normal(0, 1) + 0.75 * ~ill * age([0.6, 0.1, 0.3]) * x.normal(2, 1)
MIXED, GAPPY = oracle.random_circuit(3, sizes=[2, 3, 2]), wb.compile_formula("(A or B) and (A -> C)")
CASES = [
    (MIXED, "A _|_ B | C"),
    (MIXED, "P(A=1 | B) >= 0.6"),
    (MIXED, "abs(P(A=1 | C=0) - P(A=1 | C=1)) <= 0.001"),
    (MIXED, "P(A=1) / P(B=2 or C=1) = 3"),
    (MIXED, "always A -> B=2"),
    (MIXED, "P(A=1, C=1) = 0"),
    (MIXED, "P(C=1 | do(A=1)) = 0.9 with parents(A) = B"),
    (MIXED, "P(rest | do(A=0)) = P(rest | do(A=1)) with parents(A) = C"),
    (GAPPY, "P(C=1 | A, B) = 0.3"),
    (GAPPY, "P(B=1) / P(C=0 | A) = 2"),
    (CLINIC, "P(ill=1 | age > 50, x < 1) = 0.1"),
    (CLINIC, "E[age | ill] = E[age]"),
    (CLINIC, "E[x] <= -1"),
    (CLINIC, "always age > 30"),
    (wb.example("asia"), "lung _|_ bronc"),
]


class Loss(torch.nn.Module):
    def __init__(self, module, method, argument):
        super().__init__()
        self.inner, self.method, self.argument = module, method, argument

    def forward(self):
        return getattr(self.inner, self.method)(self.argument).sum()

    def at(self, logits):
        return functional_call(self, {"inner.logits": logits})


@pytest.mark.parametrize(("circuit", "text"), CASES, ids=[text for _, text in CASES])
def test_the_penalty_and_its_gradient_are_the_engines(circuit, text):
    module = circuit.to_torch(keep_arrows=False)
    circuit = module.to_circuit()
    compiled = lower(wb.Constraint(text), circuit, for_training=True).as_logic()
    state = compiled.state_at(circuit.weights)
    value, slopes, _ = compiled.penalty(state.residuals)
    by_log = state.gradient(slopes)
    expected = torch.tensor(by_log - circuit.weights * circuit.structure.group_totals(by_log))
    assert module.penalty(text).item() == pytest.approx(value, rel=1e-9)
    assert value > 0
    assert_close(torch.autograd.grad(module.penalty(text), module.logits)[0], expected)
    assert_close(grad(Loss(module, "penalty", text).at)(module.logits), expected)


def test_penalties_by_hand():
    module = wb.example("lawn").to_torch()
    gap = 0.3 * 0.9 - 0.3 * 0.41
    assert module.penalty("rain _|_ wet").item() == pytest.approx(4 * gap**2)
    both = ["always rain", wb.Constraint("P(rain=1) >= 0.5", weight=10)]
    assert module.penalty(both).item() == pytest.approx(-math.log(0.3) + 10 * 0.2**2)
    for met in ("P(rain=1) <= 0.5", []):
        module.penalty(met).backward()
        assert module.penalty(met) == 0
        assert not module.logits.grad.any()
    for bad, message in [("rain _|_ snow", "no variable"), ("P(wet=1) / 0 = 1", "zero"), (3, "constraint")]:
        with pytest.raises(wb.WorkbenchError, match=message):
            module.penalty(bad)


def test_a_large_rest_is_sampled():
    one, other = (math.prod(v(p) for v in wb.variables(list("ABCDEFGHIJKLMNOPQRST"))) for p in (0.4, 0.7))
    circuit, text = 0.5 * one + 0.5 * other, "P(rest | A=0) = P(rest | A=1)"
    module, compiled = circuit.to_torch(), lower(wb.Constraint(text), circuit, for_training=True, seed=4)
    expected = compiled.penalty(compiled.state_at(circuit.weights).residuals)[0]
    assert module.penalty(text, seed=4).item() == pytest.approx(expected)
    torch.manual_seed(0)
    first, second = module.penalty(text), module.penalty(text)
    torch.manual_seed(0)
    assert module.penalty(text) == first != second
    with pytest.raises(wb.WorkbenchError, match="sample"):
        grad(Loss(module, "penalty", text).at)(module.logits)


@pytest.mark.parametrize(
    ("circuit", "method", "argument"),
    [
        (wb.example("asia"), "penalty", "lung _|_ bronc"),
        (GAPPY, "penalty", "P(B=1) / P(C=0 | A) = 2"),
        (CLINIC, "prob", "ill | age > 50"),
        (CLINIC, "log_prob", pd.DataFrame({"ill": [1, None], "age": [30, 70], "x": [0.5, 60]})),
    ],
)
def test_second_derivatives_transforms_dtypes_and_devices(circuit, method, argument):
    loss = Loss(circuit.to_torch(), method, argument)
    point = loss.inner.logits.detach().clamp(min=-3).requires_grad_()
    assert gradcheck(loss.at, point, check_forward_ad=True, check_batched_grad=True, fast_mode=True)
    assert gradgradcheck(loss.at, point, fast_mode=True)
    assert_close(hessian(loss.at)(point), torch.autograd.functional.hessian(loss.at, point))
    assert_close(vmap(loss.at)(torch.stack([point, 2 * point]))[1], loss.at(2 * point))
    for dtype in (torch.float32, torch.bfloat16):
        assert_close(loss.at(point.to(dtype)), loss.at(point).to(dtype), atol=0.05, rtol=0.05)
    assert loss.at(point.to("meta")).is_meta


def test_gradients_for_each_row():
    module, rows = MIXED.to_torch(), torch.tensor([[0, 2, 1], [1, np.nan, 0]])
    found = vmap(grad(lambda at, row: functional_call(module, {"logits": at}, row[None])[0]), (None, 0))
    expected = [torch.autograd.grad(value, module.logits, retain_graph=True)[0] for value in module(rows)]
    assert_close(found(module.logits, rows), torch.stack(expected))
