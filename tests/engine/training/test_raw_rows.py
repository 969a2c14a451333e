import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

import workbench as wb
from tests.mixed import random_mixed_circuit, row_density
from workbench.engine.arrays import log, no_evidence
from workbench.engine.kernels.passes import sample_codes
from workbench.engine.tables.encoding import decode

(ill,) = wb.variables("ill")
age, x = wb.Numeric("age", edges=[20, 40, 80]), wb.Numeric("x")
CLINIC = 0.25 * ill * age([0.2, 0.8]) + 0.75 * ~ill * age([0.6, 0.4])
PEAKS = 0.3 * x.normal(0, 1) + 0.7 * x.normal(5, 2)


def raw_rows(circuit, count, missing=0.25):
    random = np.random.default_rng(0)
    codes = sample_codes(circuit.structure, circuit.weights, no_evidence(circuit.variables), count, random)
    return decode(codes, circuit.vocabulary.domains, random).mask(random.random(codes.shape) < missing)


def test_the_density_of_a_row():
    rows = pd.DataFrame({"ill": [1, None, 1, 0, 0], "age": [50.5, 20, None, 80, 80.5]})
    assert np.exp(CLINIC.log_prob(rows)) == pytest.approx([0.005, 0.025, 0.25, 0.0075, 0])


@pytest.mark.parametrize("seed", range(8))
def test_densities_match_enumeration(seed):
    circuit = random_mixed_circuit(seed, deterministic=seed % 3 == 0, gaps=seed > 5)
    rows = pd.concat([raw_rows(circuit, 12), raw_rows(random_mixed_circuit(seed + 2), 8)])
    expected = log(np.array([row_density(circuit, row) for row in rows.to_dict("records")]))
    assert np.exp(circuit.log_prob(rows)) == pytest.approx(np.exp(expected))
    assert circuit.to_torch().log_prob(rows).detach().exp().numpy() == pytest.approx(np.exp(expected))


@pytest.mark.parametrize("seed", range(6))
def test_the_density_has_mass_one(seed):
    circuit = random_mixed_circuit(seed)
    for variable in circuit.variables[:2]:
        pieces = variable.pieces
        if pieces.whole:
            numbers, widths = np.arange(-3000.0, 3000), np.ones(6000)
        else:
            far = np.geomspace(30, 1e5, 100)
            ends = np.unique([*pieces.lows, *pieces.highs, *np.arange(-30, 30, 0.02), *far, *-far])
            ends, (nodes, shares) = ends[np.isfinite(ends)], np.polynomial.legendre.leggauss(8)
            numbers = np.append(ends[:-1] + np.outer(nodes + 1, np.diff(ends) / 2), pieces.lows[pieces.is_point])
            widths = np.append(np.outer(shares, np.diff(ends) / 2), np.ones(pieces.is_point.sum()))
        rows = pd.DataFrame({variable.name: numbers}).reindex(columns=list("ABCD"))
        assert np.exp(circuit.log_prob(rows)) @ widths == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_gradients_match_differences(seed):
    circuit = random_mixed_circuit(seed)
    module, rows = circuit.to_torch(), raw_rows(circuit, 10)
    logits = module.logits.detach().clone().requires_grad_()
    assert torch.autograd.gradcheck(lambda at: torch.func.functional_call(module, {"logits": at}, (rows,)), logits)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", [None, "lagrangian", "projected", "penalty", "rebuild"])
@pytest.mark.parametrize("styles", [["learned"], ["overlapping", "gaussians"]])
def test_a_fit_reports_densities(styles, method):
    circuit = random_mixed_circuit(1, styles=styles, deterministic=True)
    rows, weights = raw_rows(circuit, 80), np.arange(60) % 4
    options = {"method": method, "constraints": "P(C=1) = 0.3"} if method else {}
    run = wb.fit(circuit, rows[:60], weights=weights, valid=rows[60:], **options)
    assert run.converged or method == "penalty"
    assert run.log_likelihood == pytest.approx(np.average(run.circuit.log_prob(rows[:60]), weights=weights))
    assert run.valid_log_likelihood == pytest.approx(run.circuit.log_prob(rows[60:]).mean())


def test_em_finds_the_best_share_of_two_gaussians():
    numbers = np.random.default_rng(0).normal(2, 2, 200).round(1)
    shares = np.linspace(0, 1, 2001)[:, None]
    likelihoods = np.log(shares * stats.norm.pdf(numbers) + (1 - shares) * stats.norm.pdf(numbers, 5, 2)).mean(axis=1)
    run = wb.fit(PEAKS, {"x": numbers}, smoothing=0)
    assert run.log_likelihood == pytest.approx(likelihoods.max(), abs=1e-6)
    assert run.circuit.weights[0] == pytest.approx(shares[likelihoods.argmax()], abs=1e-3)


def test_a_number_outside_every_piece_is_an_impossible_row():
    with pytest.warns(UserWarning, match="1 of the 4 training rows are impossible"):
        run = wb.fit(age([0.5, 0.5]), {"age": [30, 50, 500, None]}, smoothing=0)
    assert run.log_likelihood == pytest.approx(np.log(0.5 / 20 * 0.5 / 40) / 3)


def test_a_far_number_keeps_its_density():
    assert PEAKS.log_prob({"x": [1e6]}) == pytest.approx(np.log(0.7) + stats.norm.logpdf(1e6, 5, 2))
    assert PEAKS.log_prob({"x": [1e300, 1e-300]}) == pytest.approx([-np.inf, PEAKS.log_prob({"x": [0]})[0]])


@pytest.mark.parametrize("cell", [np.inf, -np.inf, "old", "1,5", pd.Timestamp("2020-01-01")])
@pytest.mark.parametrize("circuit", [PEAKS, wb.Numeric("x", edges=[0, 9])([1])])
def test_a_cell_that_is_no_finite_number(circuit, cell):
    with pytest.raises(wb.WorkbenchError, match=r"'x' holds .* finite numbers"):
        circuit.log_prob({"x": [1, cell]})
    with pytest.warns(UserWarning, match="1 cell in 1 row"):
        assert circuit.log_prob({"x": [None, cell, 2]}, unknown="missing")[:2] == pytest.approx([0, 0])


@pytest.mark.parametrize("dtype", [object, "string", "category", "Int64", "Float32", "float32", "int64[pyarrow]"])
def test_a_columns_type_does_not_matter(dtype):
    column = pd.Series([1, None, 4], dtype="Int64").astype(dtype)
    assert PEAKS.log_prob(column.to_frame("x")) == pytest.approx(PEAKS.log_prob({"x": [1, np.nan, 4]}))


def test_a_fraction_is_rounded_for_a_whole_variable():
    children = wb.Numeric("n", edges=[0, 2, 5], whole=True)([0.6, 0.4])
    with pytest.warns(UserWarning, match="'n' takes whole numbers"):
        assert np.exp(children.log_prob({"n": [1.4, 1.6, 5]})) == pytest.approx([0.3, 0.1, 0.1])
