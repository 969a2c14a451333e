"""Equations and verdicts whose coefficients are the masses and means of pieces."""

import numpy as np
import pytest
import sympy
from scipy import stats

import workbench as wb
from tests.mixed import random_mixed_circuit
from workbench.engine.constraints.sides import sides_of
from workbench.views.algebra import typeset

ill, age, x = wb.Variable("ill"), wb.Numeric("age", edges=[20, 40, 80]), wb.Numeric("x")
CLINIC = 0.25 * ill * age([0.2, 0.8]) + 0.75 * ~ill * age([0.6, 0.4])
BELLS = ill(0.3) * (0.5 * x.normal(-2, 1) + 0.5 * x.normal(3, 2))
FLAT = wb.Numeric("age", edges=[20, 40])([1.0]) * ill(0.5)


def test_masses_and_means_are_the_coefficients():
    leaf = age([0.5, 0.5])
    for text, expected in [("E[age] = 50", "30*w1 + 60*w2 - 50"), ("P(age > 22) = 0.95", "9*w1/10 + w2 - 19/20")]:
        system = wb.equations(leaf, text)
        names = dict(zip(("w1", "w2"), system.symbols, strict=True))
        assert system.equations == [sympy.sympify(expected, names)]
        assert (system.degree, system.rank) == (1, 1)
    system = wb.equations(CLINIC, "E[age | ill=1] = 54")
    assert str(system.probabilities) == "[Eq(E[age; ill=1], 54*P(ill=1))]"
    assert r"E[\text{age; ill}{=}\text{1}] &= 54 P(" in system.latex(form="probabilities")
    assert "0.00134989803" in str(wb.equations(BELLS, "P(x > 1) = 0.5").equations)
    assert "0.0013499\N{THIN SPACE}" in typeset(wb.equations(BELLS, "P(x > 1) = 0.5").products)


@pytest.mark.parametrize("seed", range(6))
def test_the_polynomial_at_the_weights_is_the_gap(seed):
    circuit = random_mixed_circuit(seed)
    for text, condition in [("E[A | A < 1.25 or C] = -1", "A < 1.25 or C"), ("P(A > 0.5, B <= 1) = E[B]", None)]:
        system, sides = wb.equations(circuit, text), sides_of(wb.Constraint(text), circuit)
        gap = (sides.left - sides.right)[0] * (circuit.prob(condition) if condition else 1)
        values = dict(zip(system.symbols, circuit.weights, strict=True))
        for found in (system.equations[0], system.products[0].lhs - system.products[0].rhs):
            assert float(found.xreplace(values)) == pytest.approx(gap)


@pytest.mark.parametrize(
    ("circuit", "constraints", "verdict"),
    [
        (CLINIC, "E[age | ill] = 50", "attainable"),
        (CLINIC, "E[age] = 60", "boundary"),
        (CLINIC, "E[age | ill=1] = 61", "impossible"),
        (CLINIC, "E[age | age > 50] = 65", "always"),
        (CLINIC, "E[age] >= 30", "always"),
        (CLINIC, ["P(age > 30) = 0.6", "P(age > 50) = 0.7"], "impossible"),
        (CLINIC, "P(age > 30) = 0.2", "impossible"),
        (FLAT, "P(age > 22) = 0.9", "always"),
        (FLAT, "P(age > 22) = 0.9001", "impossible"),
        (BELLS, "x > 1 _|_ ill", "always"),
        (BELLS, "E[x | ill] = E[x]", "always"),
        (BELLS, "P(ill=1 | x=0.5) = P(ill=1)", "always"),
        (BELLS, "P(x > 1) + P(x <= 1) = 1", "always"),
        (BELLS, "E[x | x > 1] * P(x > 1) + E[x | x <= 1] * P(x <= 1) = E[x]", "always"),
        (BELLS, "E[x] = -1", "attainable"),
        (BELLS, "E[x] = 0", "attainable"),
        (BELLS, "E[x] = -2.5", "impossible"),
        (BELLS, "E[x | x > 1] <= 1", "impossible"),
        (BELLS, "P(x > 1) = 0.9", "impossible"),
        (BELLS, ["P(x > 1) = 0.2", "P(x > 2) = 0.5"], "impossible"),
    ],
)
def test_verdicts(circuit, constraints, verdict):
    assert wb.definability(circuit, constraints).verdict == verdict


def test_rounding_proves_nothing():
    single = x.normal(0, 1) * ill(0.5)
    for text in ("P(x > 0) = 0.5", "P(x > 1) = P(x < -1)", "E[x | x > 1] = -E[x | x < -1]", "P(x > 20) >= 1e-90"):
        assert wb.definability(single, text).verdict in ("always", "attainable"), text
    for text in ("P(x > 1e-17) = 0.5", f"P(x > 1) = {stats.norm.sf(1):.17g}", "P(x > 60) * 2 = P(x > 61)"):
        assert wb.definability(single, text).verdict != "always", text


def test_a_negative_mean_is_no_bound_on_an_absolute_value():
    negative = wb.Numeric("n", edges=[-9, -5, -1])([0.5, 0.5]) * ill(0.5)
    assert wb.definability(negative, "E[n] <= abs(P(ill=1) - 0.5)").verdict in ("always", "attainable")


@pytest.mark.parametrize("seed", range(6))
def test_what_holds_at_some_weights_is_never_refuted(seed):
    circuit = random_mixed_circuit(seed)
    sides = ("E[A | A > -2.5]", "P(B <= 1 or A > 0.5 | C=1)")
    values = [sides_of(wb.Constraint(f"{side} = 0"), circuit).left[0] for side in sides]
    bounds = [f"abs({side} - {value:.17g}) <= 1e-9" for side, value in zip(sides, np.array(values), strict=True)]
    assert wb.definability(circuit, bounds).verdict not in ("impossible", "boundary")
