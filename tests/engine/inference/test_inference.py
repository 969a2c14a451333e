"""Marginals, interventions as circuits, and divergences."""

import math

import numpy as np
import pytest
from scipy.special import rel_entr

import workbench as wb
from tests.oracle import enumerated_prob, joint, random_circuit, random_mixture
from workbench.engine.inference import divergence


@pytest.mark.parametrize("seed", range(8))
def test_marginals_match_enumeration(seed):
    circuit = random_circuit(seed, gaps=True)
    seen = circuit.sample(1)["A"][0]
    for name, shares in circuit.marginals(given={"A": seen}).items():
        for value, share in shares.items():
            expected = enumerated_prob(circuit, lambda s: s[name] == value, lambda s: s["A"] == seen)  # noqa: B023
            assert share == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_an_intervention_is_the_truncated_factorisation(seed):
    circuit = random_mixture(seed, [2, 3, 2, 2])
    table = joint(circuit)
    expected = table / (table.sum(axis=(2, 3), keepdims=True) / table.sum(axis=(1, 2, 3), keepdims=True))
    expected[:, [0, 2]] = 0
    np.testing.assert_allclose(joint(wb.intervene(circuit, {"B": 1}, parents={"B": ["A"]})), expected, atol=1e-12)


def test_a_determined_variable_needs_the_networks_tables(data):
    asia = wb.load(data / "networks/asia.bif")
    after = wb.intervene(asia, {"either": "no"}).marginals()
    assert [after["xray"]["yes"], after["lung"]["yes"]] == pytest.approx([0.05, 0.055])
    with pytest.raises(wb.WorkbenchError, match="never gives"):
        wb.intervene(wb.example("rainbow"), {"Rbow": 1}, parents={"Rbow": ["Rain", "Sun"]})


def test_divergence_matches_juices_figures(data):
    first, second, third = (wb.load(data / f"circuits/model-zoo/simple2.{k}.psdd") for k in (1, 2, 3))
    assert [wb.kl_divergence(first, second), wb.kl_divergence(second, third)] == pytest.approx([0.56728002, 0.38966506])


@pytest.mark.parametrize("listing", [True, False])
def test_every_route_to_a_divergence_agrees_with_the_definition(monkeypatch, listing):
    monkeypatch.setattr(divergence, "_MOST_STATES", 2**20 * listing)
    mixture = random_mixture(0, [2, 3, 2, 2, 2])
    rows, vtree = mixture.sample(400), wb.Vtree.balanced("ABCDE")
    small, large = (wb.learn_psdd(rows, vtree=vtree, max_steps=steps).circuit for steps in (1, 8))
    narrow = wb.compile_formula("A or C", variables=mixture.variables, vtree=vtree)
    for p, q in (
        (small, large),
        (large, small),
        (large, wb.fit(large, rows[:50]).circuit),
        (narrow, large),
        (large, narrow),
    ):
        found = wb.kl_divergence(p, q)
        assert (found, type(found)) == (pytest.approx(rel_entr(joint(p), joint(q)).sum()), float)
    assert wb.kl_divergence(large, narrow) == math.inf
    found = wb.kl_divergence(mixture, small)
    assert hasattr(found, "standard_error") != listing
    assert abs(found - rel_entr(joint(mixture), joint(small)).sum()) < 4 * getattr(found, "standard_error", 1e-12)
    with pytest.raises(wb.WorkbenchError, match="differ in A, B"):
        wb.kl_divergence(mixture, wb.example("lawn"))
