"""Bounds, against closed forms and sampled weights."""

import math

import numpy as np
import pytest

import workbench as wb
from tests.oracle import enumerated_prob, random_circuit
from workbench.engine.definability import bounds as module
from workbench.engine.definability.deciding import Decision
from workbench.engine.solvers import extremes

JOINT = "P(C=1, F1=1) = 0.4"


def test_the_closed_form_for_independent_variables():
    found = wb.bounds(wb.example("factorized"), "P(C=0, F1=0)", constraints=[JOINT])
    assert (found.low, found.high) == pytest.approx((0, (1 - math.sqrt(0.4)) ** 2), abs=1e-9)
    assert (found.proved, found.low_attained, found.high_attained, found.margin) == (True, True, True, 1e-6)
    for value, witness in ((found.low, found.low_witness), (found.high, found.high_witness)):
        assert witness.prob("C=0, F1=0") == pytest.approx(value, abs=1e-12)
        assert witness.prob("C=1, F1=1") == pytest.approx(0.4, abs=1e-10)
    assert "from 0 to 0.135089. It is proved" in repr(found)


@pytest.mark.parametrize(
    ("name", "quantity", "constraints", "low", "high"),
    [
        ("canonical", "P(X1=0, X2=0)", ["P(X1=1, X2=1) = 0.4"], 0, 0.6),
        # The violation also vanishes where a group does, whatever the difference is.
        ("canonical", "P(X1=1 | X2=1) - P(X1=1 | X2=0)", ["X1 _|_ X2"], 0, 0),
        ("lawn", "abs(P(rain=1) - 0.3)", [], 0, 0.7),
        ("lawn", "E[wet | rain=1]", ["P(wet=1) = 0.2", "P(rain=1) >= 0.5"], 0, 0.4),
        ("mixture", "P(X1=1, X2=1) - P(X1=1) * P(X2=1)", [], -0.25, 0.25),
        # Two separate faces: never a rainbow, or always rain.
        ("rainbow", "P(Rbow=1)", ["Rbow _|_ Rain"], 0, 1),
        ("rainbow", "P(Sun=1)", ["always Rain and Sun"], 1, 1),
        # Manski's bounds.
        ("canonical", "P(X1=1 | do(X2=1)) with parents(X2) = X3", ["P(X1=1, X2=1) = 0.3", "P(X2=1) = 0.5"], 0.3, 0.8),
    ],
)
def test_known_ranges_are_found_and_proved(name, quantity, constraints, low, high):
    found = wb.bounds(wb.example(name), quantity, constraints=constraints)
    assert (found.low, found.high) == pytest.approx((low, high), abs=1e-6)
    assert found.proved


def test_the_mean_of_a_number():
    circuit = wb.full_table({"age": [25, 35, 50, 70]})
    found = wb.bounds(circuit, "E[age]", constraints="P(age=70) <= 0.5")
    assert (found.low, found.high, found.proved) == (pytest.approx(25), pytest.approx(60), True)


def test_a_network_keeps_its_arrows():
    found = wb.bounds(wb.example("asia"), "P(smoke=yes | do(lung=yes)) - P(smoke=yes)")
    assert (found.low, found.high) == pytest.approx((0, 0), abs=1e-9)
    assert found.high_witness.network.parents == wb.example("asia").network.parents


def test_a_limit_that_is_not_attained():
    found = wb.bounds(wb.example("lawn"), "P(wet=1)", constraints="P(wet=1 | rain=1) = 0.3")
    assert (found.low, found.high) == pytest.approx((0, 1), abs=1e-6)
    assert (found.proved, found.low_attained, found.high_attained) == (True, False, False)
    assert found.high_witness.prob("wet=1", given="rain=1") == pytest.approx(0.3)
    assert "only approached" in repr(found)


def test_a_quotient_with_no_bound():
    found = wb.bounds(wb.example("lawn"), "P(rain=1) / P(wet=1)")
    assert (found.low, found.high, found.high_attained, found.proved) == (0, math.inf, False, False)


def test_nothing_is_called_proved_without_a_proof(monkeypatch):
    monkeypatch.setattr(module, "decide", lambda *_, **__: Decision(None))
    found = wb.bounds(wb.example("factorized"), "P(C=0, F1=0)", constraints=[JOINT])
    assert (found.low_proved, found.high_proved, found.proved) == (True, False, False)
    assert "high end is the best that a search found" in repr(found)


def test_the_search_for_large_circuits(monkeypatch):
    monkeypatch.setattr(extremes, "MAX_WEIGHTS", 0)
    monkeypatch.setattr(module, "decide", lambda *_, **__: Decision(None))
    found = wb.bounds(wb.example("factorized"), "P(C=0, F1=0)", constraints=[JOINT])
    assert (found.low, found.high) == pytest.approx((0, (1 - math.sqrt(0.4)) ** 2), abs=1e-6)


@pytest.mark.parametrize(
    ("quantity", "constraints", "words"),
    [
        ("P(C=1)", [JOINT, "P(C=0, F1=0) = 0.4"], "cannot hold in this circuit"),
        ("P(C=1 | F1=1)", ["P(F1=1) = 0"], "has no value"),
        ("P(C)", [], "needs a value, as in C=1"),
        ("P(C=1) = 0.3", [], "A quantity reads like"),
        ("0.3", [], "mentions no probability"),
        ("P(rest | C=1)", [], "one number"),
        (0.3, [], "Expected text"),
    ],
)
def test_refusals(quantity, constraints, words):
    with pytest.raises(wb.WorkbenchError, match=words):
        wb.bounds(wb.example("factorized"), quantity, constraints=constraints)


def chance(circuit, given=None, **values):
    def matches(wanted):
        return lambda state: all(state[name] == value for name, value in wanted.items())

    return enumerated_prob(circuit, matches(values), matches(given or {}))


QUANTITIES = {
    "P(A=0, B=1)": lambda c: chance(c, A=0, B=1),
    "P(A=1 | B=0)": lambda c: chance(c, {"B": 0}, A=1),
    "P(A=1, B=1) - P(A=1) * P(B=1)": lambda c: chance(c, A=1, B=1) - chance(c, A=1) * chance(c, B=1),
    "E[A] - 2 * P(B=0, C=0)": lambda c: chance(c, A=1) - 2 * chance(c, B=0, C=0),
}


@pytest.mark.parametrize("seed", range(8))
def test_bounds_contain_every_sampled_value_and_their_witnesses_reach_them(seed):
    circuit, random = random_circuit(seed, sizes=[2, 2, 2], deterministic=seed % 3 == 0), np.random.default_rng(seed)
    quantity, measure = list(QUANTITIES.items())[seed % 4]
    least = round(0.8 * chance(circuit, A=1, B=1), 3)
    found = wb.bounds(circuit, quantity, constraints=[f"P(A=1, B=1) >= {least}"], seed=seed)
    draws = (random.gamma(0.3, size=circuit.num_parameters) + 1e-9 for _ in range(60))
    samples = [circuit, *(circuit.with_weights(circuit.structure.normalised(draw)) for draw in draws)]
    values = [measure(sample) for sample in samples if chance(sample, A=1, B=1) >= least]
    assert len(values) > 3
    assert found.low - 1e-6 <= min(values) <= max(values) <= found.high + 1e-6
    for value, witness in ((found.low, found.low_witness), (found.high, found.high_witness)):
        assert measure(witness) == pytest.approx(value, abs=1e-9)
        assert chance(witness, A=1, B=1) >= least - 1e-9
