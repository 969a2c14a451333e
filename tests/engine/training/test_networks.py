"""A circuit from a Bayesian network trains as that network. The answers come from counting and enumeration."""

import itertools
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize

import workbench as wb
from tests.engine.training.networks import (
    BROKEN,
    COPYING,
    assert_is_its_network,
    collider,
    counted,
    edited,
    product_of,
    random_network,
    states_of,
    upside_down,
    wide_network,
)
from tests.engine.training.networks import any_order as any_order
from workbench.engine.graph.ties import tied_structure

pytestmark = pytest.mark.filterwarnings("error:This circuit no longer factorises")
SAVED = Path(__file__).parents[2] / "release" / "saved"
METHODS = ("lagrangian", "penalty", "projected")


@pytest.mark.parametrize("seed", range(36))
def test_a_fit_counts_each_table(seed, request):
    if seed >= 18:
        request.getfixturevalue("any_order")
    circuit, smoothing = random_network(seed, zeros=seed % 2), [0.0, 1.0, 0.3][seed % 3]
    rows, states = circuit.sample(40, seed=seed), states_of(circuit)
    fitted = wb.fit(circuit, rows, smoothing=smoothing).circuit
    expected = product_of(counted(circuit.network, rows, smoothing), states)
    np.testing.assert_allclose(np.exp(fitted.log_prob(states)), expected, atol=1e-12)
    assert fitted.structure is circuit.structure
    assert_is_its_network(fitted)
    # Entries that the first fit emptied are still parameters.
    again = wb.fit(fitted, more := circuit.sample(300, seed=99)).circuit
    expected = product_of(counted(circuit.network, more, 1.0), states)
    np.testing.assert_allclose(np.exp(again.log_prob(states)), expected, atol=1e-12)


@pytest.mark.parametrize("zeros", [False, True])
def test_a_network_whose_weights_are_products_of_entries(zeros, any_order):
    circuit = wide_network(0, zeros=zeros)
    assert not tied_structure(circuit).ties.local
    rows = circuit.sample(200)
    fitted, expected = wb.fit(circuit, rows).circuit, counted(circuit.network, rows, 1.0)
    np.testing.assert_allclose(np.exp(fitted.log_prob(rows)), product_of(expected, rows), rtol=1e-10)
    run = wb.fit(circuit, rows, constraints="P(Z=1 or L0=1 | do(R0=1)) = 0.5")
    assert run.converged
    assert wb.intervene(run.circuit, {"R0": 1}).prob("Z=1 or L0=1") == pytest.approx(0.5, abs=1e-7)
    np.testing.assert_allclose(np.exp(run.circuit.log_prob(rows)), product_of(run.circuit.network, rows), rtol=1e-10)
    assert run.circuit.prob("R3=1", do={"M1": 0}) == pytest.approx(run.circuit.prob("R3=1"))


@pytest.mark.parametrize("seed", range(6))
def test_missing_cells_end_where_counting_the_expected_rows_changes_nothing(seed):
    circuit = random_network(seed, zeros=seed % 3 == 1)
    rows, states = circuit.sample(80, seed=seed).astype(float), states_of(circuit)
    rows = rows.mask(np.random.default_rng(seed).random(rows.shape) < 0.2)
    fitted = wb.fit(upside_down(circuit) if seed % 3 == 0 else circuit, rows).circuit
    assert_is_its_network(fitted)
    cells = rows.to_numpy()[:, None]
    posterior = ((cells == states.to_numpy()) | np.isnan(cells)).all(axis=2) * product_of(fitted.network, states)
    expected = counted(circuit.network, states, 1.0, (posterior / posterior.sum(axis=1, keepdims=True)).sum(axis=0))
    np.testing.assert_allclose(product_of(fitted.network, states), product_of(expected, states), atol=1e-6)


@pytest.mark.parametrize("seed", range(18))
def test_a_constrained_fit_keeps_the_arrows(seed, request):
    if seed >= 9:
        request.getfixturevalue("any_order")
    circuit, method = random_network(seed), METHODS[seed % 3]
    rows = circuit.sample(100, seed=seed).astype(float)
    rows = rows.mask(np.random.default_rng(seed).random(rows.shape) < 0.1 * (seed % 2))
    constraint = ["A _|_ B", "P(A=1 or C=0) = 0.4", "P(B=1 | do(C=1)) <= 0.2"][seed // 3 % 3]
    weighted = wb.Constraint(constraint, weight=100.0) if method == "penalty" else constraint
    run = wb.fit(circuit, rows, constraints=weighted, method=method, restarts=seed % 2)
    assert run.converged
    assert wb.violation(run.circuit, constraint) < (0.02 if method == "penalty" else 1e-8)
    assert_is_its_network(run.circuit)


@pytest.mark.parametrize("method", ["lagrangian", "projected"])
@pytest.mark.parametrize("shape", [lambda circuit: circuit, upside_down])
def test_a_constrained_fit_is_the_best_network(method, shape):
    def joint(p):
        return np.array(
            [
                (p[0] if a else 1 - p[0]) * (p[1] if b else 1 - p[1]) * abs(1 - c - p[2 + 2 * a + b])
                for a, b, c in itertools.product((0, 1), repeat=3)
            ]
        )

    shares = COPYING.value_counts(normalize=True).sort_index().to_numpy()
    best = optimize.minimize(
        lambda p: -shares @ np.log(joint(p)),
        np.full(6, 0.5),
        bounds=[(0.01, 0.99)] * 6,
        constraints={"type": "eq", "fun": lambda p: joint(p)[1::2].sum() - 0.7},
        tol=1e-13,
    )
    run = wb.fit(shape(collider()), COPYING, constraints="P(c=1) = 0.7", method=method, smoothing=0)
    assert run.log_likelihood == pytest.approx(-best.fun, abs=1e-8)


def test_training_invents_no_effect():
    asia = wb.load(SAVED / "asia.bif")
    fitted = wb.fit(asia, asia.sample(500, seed=3)).circuit
    assert fitted.prob("lung=yes", do={"tub": "yes"}) == pytest.approx(fitted.prob("lung=yes"))
    assert wb.fit(collider(), COPYING, smoothing=0).circuit.prob("b=1", do={"a": 1}) == pytest.approx(0.5)


def test_freed_weights_fit_the_dependence_and_warn_when_asked_a_do():
    run = wb.fit(collider(), COPYING, smoothing=0, keep_arrows=False)
    assert run.circuit.prob("b=1", given="a=1") == pytest.approx(0.8)
    for ask in (
        lambda: run.circuit.prob("b=1", do={"a": 1}),
        lambda: run.circuit.prob("P(b=1 | do(a=1))"),
        lambda: wb.intervene(run.circuit, {"a": 1}),
        lambda: wb.violation(run.circuit, "P(b=1 | do(a=1)) = 0.5"),
        lambda: wb.violation(run.circuit, "P(rest | do(a=1)) = P(rest | do(a=0))"),
        lambda: wb.gaps(run.circuit, "P(b=1 | do(a=1)) = 0.5"),
    ):
        with pytest.warns(wb.WorkbenchWarning, match=BROKEN):
            ask()
    assert_is_its_network(wb.fit(run.circuit, COPYING).circuit)
    with pytest.raises(wb.WorkbenchError, match="keep_arrows"):
        wb.fit(collider(), COPYING, keep_arrows="no")


def test_a_sweep_keeps_or_frees_the_arrows_as_its_run_did():
    kept, freed = (
        wb.fit(collider(), COPYING, constraints="P(c=1) = 0.5", keep_arrows=keep, smoothing=0) for keep in (True, False)
    )
    assert freed.log_likelihood > kept.log_likelihood + 0.1
    for run, options, like in ((kept, {}, kept), (freed, {}, freed), (kept, {"keep_arrows": False}, freed)):
        hard = wb.sweep(run, penalty_weights=[], **options).log_likelihood.iloc[-1]
        assert hard == pytest.approx(like.log_likelihood)


@pytest.mark.filterwarnings("ignore:(?!This circuit no longer)")
@pytest.mark.parametrize(
    "make",
    [
        edited,
        lambda: edited().with_network(collider().network),
        lambda: wb.fit(collider(), COPYING, constraints="P(a=1, b=1) = 0.6", method="rebuild").circuit,
        lambda: wb.fit(collider(), COPYING, constraints="always a or b").circuit,
        lambda: pickle.loads((SAVED / "circuit-retrained-network.pickle").read_bytes()),
    ],
)
def test_a_circuit_that_left_its_arrows_warns(make, tmp_path):
    wb.save(make(), tmp_path / "saved.json")
    for circuit in (make(), wb.load(tmp_path / "saved.json")):
        first, last = circuit.variables[0], circuit.variables[-1]
        with pytest.warns(wb.WorkbenchWarning, match=BROKEN):
            circuit.prob({last.name: last.values[0]}, do={first.name: first.values[0]})


@pytest.mark.filterwarnings("ignore:(?!This circuit no longer)")
def test_a_rule_within_one_table_keeps_the_arrows_and_another_says_that_it_cannot():
    run = wb.fit(collider(), COPYING, constraints="always not (a and b and not c)")
    assert run.circuit.network.tables["c"][1, 1].tolist() == [0, 1]
    assert_is_its_network(run.circuit)
    assert "arrows" not in [note.kind for note in run.notes]
    assert "arrows" in [note.kind for note in wb.fit(collider(), COPYING, constraints="always a or b").notes]


@pytest.mark.parametrize("name", ["circuit-network.json", "circuit-network.pickle", "circuit-retrained-network.pickle"])
def test_a_network_saved_by_the_release_trains_as_that_network(name):
    path = SAVED / name
    circuit = wb.load(path) if name.endswith("json") else pickle.loads(path.read_bytes())
    asia = wb.example("asia")
    rows = asia.sample(300)
    np.testing.assert_allclose(wb.fit(circuit, rows).circuit.log_prob(rows), wb.fit(asia, rows).circuit.log_prob(rows))
