import math
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.func import functional_call, grad, hessian, vmap
from torch.testing import assert_close

import workbench as wb
from tests import oracle
from workbench.engine.circuits.constructors import table_circuit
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
    (CLINIC, "P(ill=1 | age) rises with age"),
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


def test_thresholds_means_and_soft_evidence_by_hand():
    module, sign = CLINIC.to_torch(), {"ill": {1: 0.9, 0: 0.1}}
    below = [(1 + math.erf(z / math.sqrt(2))) / 2 for z in (0.5, -1.5)]
    ill_and_old, well_and_old = 0.25 * (0.25 + 0.3), 0.75 * (0.05 + 0.3)
    for event, options, expected in [
        ("age > 50", {}, ill_and_old + well_and_old),
        ("ill", {"given": "age > 50"}, ill_and_old / (ill_and_old + well_and_old)),
        ("age > 50 or x < 0.5", {}, 1 - 0.25 * 0.45 * (1 - below[0]) - 0.75 * 0.65 * (1 - below[1])),
        ("age > 50", {"do": {"ill": 1}, "parents": {"ill": []}}, 0.55),
        # The sign makes illness 0.75 probable. The ill have a mean age of 52, and the others of 44.
        ("E[age]", {"likelihood": sign}, 0.75 * 52 + 0.25 * 44),
        ("E[x]", {"likelihood": sign}, 0.25 * 2),
        ("E[age | age > 60]", {"likelihood": sign}, 70),
        # The parts between 20, 40, 50, 60 and 80 have masses 0.2, 0.25, 0.25 and 0.3, and the last two count thrice.
        ("E[age | ill=1]", {"likelihood": {"age": {"age > 50": 3, "age <= 50": 1}}}, (17.25 + 3 * 34.75) / 2.1),
    ]:
        assert CLINIC.prob(event, **options) == pytest.approx(expected)
        assert module.prob(event, **options).item() == pytest.approx(expected)
    assert CLINIC.expectation("age", likelihood=sign) == pytest.approx(50)
    with pytest.raises(wb.WorkbenchError):
        module.prob("ill", given="age > 90")


@pytest.mark.parametrize("flat", [False, True], ids=["shared entries", "products of entries"])
def test_gradients_of_thresholds_on_tied_weights(flat):
    sore, ages = wb.Variable("sore"), ([0.2, 0.5, 0.3], [0.6, 0.1, 0.3])
    nested = 0.25 * ill * age(ages[0]) * sore(0.3) + 0.75 * ~ill * age(ages[1]) * sore(0.3)
    network = (table_circuit([sore, age, ill]) if flat else nested).with_network({"ill": [], "age": "ill", "sore": []})
    module = network.to_torch()
    assert len(module.logits) == 10 < network.num_parameters
    point = torch.linspace(-1, 1, 10, dtype=torch.float64).square().requires_grad_()

    def from_tables(logits):
        module.logits.data = logits.detach()
        tables = module.to_circuit().network.tables
        old = tables["ill"] * (tables["age"] @ [0, 0.25, 1])
        either = old + (tables["ill"] - old) * tables["sore"][1]
        return either[1] / either.sum()

    value, steps = from_tables(point), 1e-6 * torch.eye(10, dtype=point.dtype)
    slopes = torch.tensor([(from_tables(point + step) - from_tables(point - step)) / 2e-6 for step in steps])
    for loss, expected in [
        (Loss(module, "prob", "ill | (age > 55 or sore)"), slopes),
        (Loss(module, "penalty", "P(ill=1 | (age > 55 or sore=1)) = 0.9"), 2 * (value - 0.9) * slopes),
    ]:
        assert_close(torch.autograd.grad(loss.at(point), point)[0], expected)
        assert_close(grad(loss.at)(point), expected)


def test_extreme_logits_keep_their_values_and_gradients():
    module = (ill(0.5) * age([0.2, 0.5, 0.3])).to_torch()
    module.logits.data *= 3000
    assert module(pd.DataFrame({"ill": [None], "age": [30]})).item() == pytest.approx(
        3000 * math.log(0.4) - math.log(20)
    )
    assert module.prob("ill", given="age < 40").item() == pytest.approx(0.5)
    module.penalty("always age < 40").backward()
    assert module.logits.grad.abs().sum().item() == pytest.approx(2)


def test_a_mean_far_from_zero_keeps_its_precision_in_float32():
    when = wb.Numeric("when", edges=[1e9, 1e9 + 10, 1e9 + 20])
    module = (0.5 * ill * when([0.2, 0.8]) + 0.5 * ~ill * when([0.6, 0.4])).to_torch()
    exact = module.penalty("E[when | ill] = E[when]").item()
    assert module.float().penalty("E[when | ill] = E[when]").item() == pytest.approx(exact, rel=1e-4)
    assert exact > 0


def test_a_module_opens_under_its_released_name():
    module = GAPPY.to_torch()
    saved = pickle.dumps(module, 0).replace(b"engine.neural.module", b"engine.circuits.torch_module")
    assert pickle.loads(saved).penalty("A _|_ B") == module.penalty("A _|_ B")
