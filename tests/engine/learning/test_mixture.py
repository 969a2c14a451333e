"""`learn_mixture`, against the distributions that its rows were drawn from."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import workbench as wb
from tests.oracle import joint, random_mixture
from workbench.engine.learning.mixture import averaging, learner, members


@pytest.fixture(scope="module")
def labels():
    truth = random_mixture(1, [2, 3, 2, 4, 2])
    return truth, truth.sample(3000, seed=0)


def clusters(count, seed=0):
    random = np.random.default_rng(seed)
    kind = random.integers(0, 2, count)
    x, y = random.normal(4 * kind, 1), random.normal(-3 * kind, 0.5)
    return pd.DataFrame({"kind": np.array(["p", "q"])[kind], "x": x, "y": y})


def learn(table, **options):
    return wb.learn_mixture(table, **{"max_edges": 3000, **options})


def test_it_comes_close_to_a_discrete_truth_and_repeats_for_a_seed(labels):
    truth, rows = labels
    run, again, other = (learn(rows, seed=seed) for seed in (0, 0, 1))
    assert stats.entropy(joint(truth).ravel(), joint(run.circuit).ravel()) < 0.02
    assert run.converged
    assert run.history["members"].iloc[-1] > 3
    np.testing.assert_array_equal(run.circuit.weights, again.circuit.weights)
    assert run.log_likelihood != other.log_likelihood


def test_it_comes_close_to_true_densities_and_means_despite_gaps():
    rows, valid, test = clusters(600), clusters(200, 1), clusters(1000, 2)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.2)
    run, q = learn(rows, valid=valid), test["kind"] == "q"
    truth = np.log(0.5) + stats.norm.logpdf(test["x"], 4 * q, 1) + stats.norm.logpdf(test["y"], -3 * q, 0.5)
    assert run.circuit.log_prob(test).mean() == pytest.approx(truth.mean(), abs=0.06)
    assert np.abs(run.circuit.impute(test.assign(x=np.nan))["x"] - 4 * q).mean() < 0.2
    assert run.log_likelihood == pytest.approx(run.circuit.log_prob(rows).mean())
    assert run.valid_log_likelihood == pytest.approx(run.circuit.log_prob(valid).mean())


def test_the_size_follows_the_held_out_rows():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.integers(0, 2, (1500, 6)), columns=list("abcdef"))
    parity = noise.assign(c=noise["a"] ^ noise["b"], f=noise["d"] ^ noise["e"])
    simple, rich = (learn(rows[:1000], valid=rows[1000:], max_edges=20_000) for rows in (noise, parity))
    assert simple.circuit.num_edges < rich.circuit.num_edges / 2
    assert simple.valid_log_likelihood == pytest.approx(6 * np.log(0.5), abs=0.02)
    assert rich.valid_log_likelihood > 5 * np.log(0.5)


def test_spikes_whole_numbers_and_heavy_tails_are_kept():
    random = np.random.default_rng(0)
    size = random.normal(size=1000)
    gain = np.where(size > 0.5, np.exp(2 * size + random.normal(size=1000)), 0)
    rows = pd.DataFrame({"gain": gain, "age": np.round(50 + 9 * size + random.normal(size=1000))})
    circuit = learn(rows).circuit
    drawn = circuit.sample(4000, seed=0)
    assert (drawn["gain"] == 0).mean() == pytest.approx((gain == 0).mean(), abs=0.04)
    assert (drawn["age"] % 1 == 0).all()
    ages = pd.DataFrame({"gain": np.nan, "age": np.arange(-500, 600)})
    assert np.exp(circuit.log_prob(ages)).sum() == pytest.approx(1, abs=1e-5)
    assert np.isfinite(circuit.log_prob(pd.DataFrame({"gain": [-1e300, 1e300], "age": [1e15, -1e15]}))).all()


AWKWARD = {
    "constant": lambda x: np.full(len(x), 2.5),
    "one value among gaps": lambda x: np.where(np.arange(len(x)) == 3, 2.5, np.nan),
    "tiny beside huge": lambda x: np.where(x > 2, 1e300, 1e-300) * x,
    "one wild cell": lambda x: np.append(x[1:], 1e300),
    "all tiny": lambda x: 1e-300 * x,
    "far from zero": lambda x: 1e15 + 10 * x,
}


@pytest.mark.parametrize("numeric", [None, ["odd"]])
@pytest.mark.parametrize("change", AWKWARD)
def test_an_awkward_column_spoils_nothing(change, numeric):
    rows = clusters(120)
    rows["odd"] = AWKWARD[change](rows["x"].to_numpy())
    run = learn(rows, numeric=numeric, max_edges=1500)
    assert np.isfinite(run.log_likelihood)
    assert run.log_likelihood == pytest.approx(run.circuit.log_prob(rows).mean())
    filled = run.circuit.impute(rows.assign(y=np.nan, odd=np.nan))
    assert np.abs(filled["y"] - rows["y"]).mean() < 0.6
    assert np.isfinite(filled["odd"]).all()


def test_infinity_is_refused_by_name():
    rows = clusters(120)
    rows.loc[7, "x"] = np.inf
    with pytest.raises(wb.WorkbenchError, match=r"'x' holds inf in row 8"):
        learn(rows)


def test_few_whole_numbers_are_a_quantity_only_if_their_order_matters():
    random = np.random.default_rng(0)
    score, digit = random.integers(0, 10, (2, 500))
    effects = {"x": score, "y": np.array([5, 0, 9, 2, 7, 8, 1, 6, 3, 4])[digit]}
    rows = pd.DataFrame({"score": score, "digit": digit, **{k: random.normal(v) for k, v in effects.items()}})
    for numeric, expected in ((None, ["score", "x", "y"]), ([], ["x", "y"])):
        circuit = next(wb.grow_mixture(rows, numeric=numeric)).circuit
        assert [variable.name for variable in circuit.variables if variable.pieces] == expected


def test_counts_stand_for_rows(labels):
    rows = labels[1]
    counted = rows.value_counts().reset_index()
    assert learn(counted, weights="count").log_likelihood == pytest.approx(learn(rows).log_likelihood, abs=0.01)


@pytest.mark.parametrize("most", [20, 60, 500])
def test_the_edges_stay_within_the_limit(labels, most):
    assert learn(labels[1], max_edges=most).circuit.num_edges <= most


@pytest.mark.parametrize(
    ("option", "value"), [("max_edges", 5), ("max_edges", 0.5), ("time_limit", -1), ("seed", "a"), ("weights", "w")]
)
def test_bad_options_are_named(labels, option, value):
    with pytest.raises(wb.WorkbenchError, match=option):
        learn(labels[1], **{option: value})


@pytest.mark.parametrize("limit", [0, 300])
def test_the_time_limit_ends_a_run_with_a_usable_model(labels, monkeypatch, limit):
    ticks = itertools.count()
    for module in (averaging, learner):
        monkeypatch.setattr(module, "clock", lambda: next(ticks))
    run = wb.learn_mixture(labels[1], time_limit=limit)
    assert next(ticks) < limit + 15
    assert not run.converged
    assert "time limit" in run.notes[-1]
    assert joint(run.circuit).sum() == pytest.approx(1)


def test_every_step_is_a_model_with_the_likelihood_that_it_reports():
    rows = clusters(100)
    growth = wb.grow_mixture(rows)
    for step in itertools.islice(growth, 4):
        assert step.log_likelihood == pytest.approx(step.circuit.log_prob(rows).mean())
    assert growth.result().log_likelihood == step.log_likelihood
    assert "stopped early" in growth.result().notes[-1]


def test_a_long_table_is_sampled_and_says_so(monkeypatch):
    for module in (averaging, members):
        monkeypatch.setattr(module, "MOST_ROWS", 400)
    rows = clusters(1000)
    run = learn(rows)
    assert run.log_likelihood == pytest.approx(run.circuit.log_prob(rows).mean(), abs=0.2)
    assert "400 rows" in run.notes[0]


@pytest.mark.parametrize("decimals", [0, 3])
def test_a_column_that_is_never_negative_keeps_its_sign_and_its_mean(decimals):
    random = np.random.default_rng(0)
    x = random.exponential(30, 200)
    table = pd.DataFrame({"x": x, "y": x * random.uniform(0.8, 1.2, 200)}).round(decimals)
    circuit = wb.learn_mixture(table, max_edges=3000, progress=False).circuit
    assert any(piece.kind == "normal" for piece in circuit.variables[0].values)
    assert circuit.prob("x < 0") < 0.002
    assert circuit.expectation("x") == pytest.approx(x.mean(), rel=0.1)
