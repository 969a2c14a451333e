"""Determinism is about numbers, not about the pieces that drew them."""

import itertools

import numpy as np
import pytest

import workbench as wb
from tests.mixed import piece_densities, random_mixed_circuit
from workbench.engine.graph import overlap
from workbench.engine.kernels.structure import INDICATOR, PRODUCT


def test_a_mixture_of_gaussians_is_not_deterministic_unless_a_label_tells_them_apart():
    x, a = wb.Numeric("x"), wb.Variable("a")
    mixture = 0.3 * x.normal(0, 1) + 0.7 * x.normal(4, 1)
    assert (mixture.properties.deterministic, mixture.properties.psdd) == (False, False)
    assert "pieces of x overlap" in mixture.properties.explain("deterministic").reason
    assert (0.3 * a * x.normal(0, 1) + 0.7 * ~a * x.normal(4, 1)).properties.deterministic
    assert (0.5 * wb.Numeric("x", points=[0])([1]) + 0.25 * x.normal(0, 1)).properties.deterministic


def has_two_true_children(circuit):
    options = [
        {tuple(piece_densities(v.pieces, x) > 0) for x in np.arange(-10, 11, 1 if v.pieces.whole else 0.25)}
        if v.pieces
        else np.eye(len(v.values), dtype=bool)
        for v in circuit.variables
    ]
    structure = circuit.structure
    for state in itertools.product(*options):
        true = []
        for node, children in enumerate(structure.children):
            below = [true[child] for child in children]
            if structure.kind[node] == INDICATOR:
                true.append(state[structure.variable[node]][structure.code[node]])
            elif structure.kind[node] == PRODUCT:
                true.append(all(below))
            elif sum(below) > 1:
                return True
            else:
                true.append(any(below))
    return False


@pytest.mark.parametrize("seed", range(6))
def test_determinism_matches_enumeration(seed, monkeypatch):
    random = np.random.default_rng(seed)
    a, b, starts = wb.Variable("a"), wb.Variable("b"), random.integers(-9, 6, 3).tolist()
    one, two, three = (wb.Numeric("x", [start, start + 3])([1]) for start in starts)
    for circuit in (a * b * one + a * b(0.5) * two + ~a * b * three, random_mixed_circuit(seed, deterministic=True)):
        expected = not has_two_true_children(circuit)
        assert circuit.properties.deterministic is expected
        with monkeypatch.context() as patched:
            patched.setattr(overlap, "_MAX_BITS", 0)
            patched.setattr(overlap, "_SAMPLES", 1)
            assert circuit.with_vtree(None).properties.deterministic in (expected, None)
