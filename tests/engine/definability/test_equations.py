import numpy as np
import pytest
import sympy

import workbench as wb
from tests.oracle import joint, random_circuit

REST = "P(rest | do(X2=0)) = P(rest | do(X2=1)) with parents(X2) = X1"


def test_section_5_comes_out_as_printed():
    t1, t2, t3, t4, t5, t6, t7, t8 = sympy.symbols("θ1:9")
    printed = [
        (t1 + t7, (t1 + t3 + t5 + t7) * (t1 + t2 + t6 + t7)),
        (t3 + t5, (t1 + t3 + t5 + t7) * (t3 + t4 + t5 + t8)),
        (t2 + t6, (t2 + t4 + t6 + t8) * (t1 + t2 + t6 + t7)),
        (t4 + t8, (t2 + t4 + t6 + t8) * (t3 + t4 + t5 + t8)),
    ]
    system = wb.equations(wb.example("canonical"), "X1 _|_ X2")
    assert [(equation.lhs, equation.rhs) for equation in system.products] == printed
    assert system.equations == [sympy.expand(left - right) for left, right in printed]
    assert str(system.probabilities[0]) == "Eq(P(X1=1, X2=1), P(X1=1)*P(X2=1))"
    assert r"\theta_{1} + \theta_{7} &= " in system.latex()


@pytest.mark.parametrize(
    ("text", "facts"),
    [("P(X1 | X2=0) = P(X1 | X2=1)", (2, 2, True, 1)), ("X1 _|_ X2", (4, 2, False, 1)), (REST, (4, 2, True, 2))],
)
def test_count_degree_multilinearity_and_rank(text, facts):
    system = wb.equations(wb.example("canonical"), text)
    assert (len(system.equations), system.degree, system.multilinear, system.rank) == facts


def test_rank_is_the_g_tests_degrees_of_freedom():
    assert wb.equations(wb.full_table(wb.dataset("berkeley")), "dept _|_ gender | admit").rank == 5 * 1 * 2
    assert wb.equations(wb.example("factorized"), "C _|_ F1").rank == 0


def test_the_mixture_factors_into_its_four_ways_out():
    circuit = wb.example("mixture")
    system = wb.equations(circuit, "X1 _|_ X2")
    by_value = dict(zip(circuit.weights.tolist()[::-1], system.symbols[::-1], strict=True))
    w1, w3 = sympy.symbols("w1 w3")
    assert system.factored[0].is_Mul
    expected = w1 * w3 * (by_value[0.6] - by_value[0.9]) * (by_value[0.3] - by_value[0.2])
    assert sympy.expand(system.factored[0] - expected) == 0


@pytest.mark.parametrize("seed", range(5))
def test_every_form_takes_the_enumerated_value(seed):
    circuit = random_circuit(seed, sizes=[2, 3, 2], deterministic=seed % 2)
    p = joint(circuit)
    either = p.sum((0, 2)) - p[0, :, 0]
    cases = {
        "P(B | A=0) = P(B | A=1)": p[0].sum(1) * p[1].sum() - p[1].sum(1) * p[0].sum(),
        "P(A or C | B) <= 0.25": either - 0.25 * p.sum((0, 2)),
    }
    for text, expected in cases.items():
        system = wb.equations(circuit, text)
        values = dict(zip(system.symbols, map(sympy.Float, circuit.weights), strict=True))
        for form in ("expanded", "products", "factored"):
            found = [float((r.lhs - r.rhs).xreplace(values)) for r in system.relations(form)]
            assert found == pytest.approx(expected, abs=1e-12)


def test_the_network_polynomial_gives_each_state_its_probability():
    circuit = wb.example("mixture")
    polynomial = wb.network_polynomial(circuit)
    weights = dict(zip(circuit.weight_symbols, circuit.weights, strict=True))
    for (x1, x2), p in np.ndenumerate(joint(circuit)):
        values = {f"[X1={x1}]": 1, f"[X2={x2}]": 1, **weights}
        assert float(polynomial.subs({s: values.get(s.name, 0) for s in polynomial.free_symbols})) == pytest.approx(p)


def test_past_the_limit_only_the_probability_form_is_given(data):
    circuit = wb.load(data / "circuits/model-zoo/nltcs.psdd")
    system = wb.equations(circuit, "X1 _|_ X2")
    assert (system.equations, system.degree, len(system.probabilities), system.rank) == ([], None, 4, 1)
    assert "20,000 terms" in system.note
    with pytest.raises(wb.LimitError, match="20,000"):
        wb.network_polynomial(circuit)


def test_names_stay_text_in_latex():
    (odd, plain) = wb.variables(["$x$ \\input{a}_%", "B"])
    text = wb.equations(odd(0.5) * plain(0.5), '"$x$ \\\\input{a}_%" _|_ B').latex(form="probabilities")
    assert r"\input" not in text
    assert r"\$\text{x}\$" in text
    assert r"\}\_\%" in text
