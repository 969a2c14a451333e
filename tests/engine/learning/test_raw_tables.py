"""Learners on columns of raw numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import workbench as wb
from tests.mixed import row_density
from workbench.engine.tables.measurements import pieces_of
from workbench.engine.tables.pieces import Span

pytestmark = pytest.mark.filterwarnings("ignore:.*cells are missing")

LEARNERS = {
    "psdd": lambda rows, **options: wb.learn_psdd(rows, max_steps=5, progress=False, **options),
    "d-psdd": lambda rows, **options: wb.learn_psdd(rows, target="ill", max_steps=5, progress=False, **options),
    "spn": lambda rows, **options: wb.learn_spn(rows, min_rows=150, **options),
    "mixture": lambda rows, **options: wb.learn_mixture(rows, max_edges=1500, **options),
    "chow-liu": wb.learn_chow_liu,
    "naive-bayes": lambda rows, **options: wb.learn_naive_bayes(rows, target="ill", **options),
    "tan": lambda rows, **options: wb.learn_tan(rows, target="ill", **options),
}


def patients(count, seed=0):
    random = np.random.default_rng(seed)
    ill = random.integers(0, 2, count)
    gain = random.lognormal(ill, 1) * (random.random(count) < 0.5)
    return pd.DataFrame({"ill": ill, "age": random.integers(20, 70, count) + 15 * ill, "gain": gain})


def variable(circuit, name):
    return next(each for each in circuit.variables if each.name == name)


@pytest.mark.parametrize("learner", LEARNERS)
def test_reported_likelihoods_are_densities(learner):
    rows, valid = patients(400), patients(60, 1)
    rows.loc[::7, "gain"] = np.nan
    valid.loc[0, ["age", "gain"]] = [-5, 1e200]
    weights = np.random.default_rng(0).random(len(rows))
    run = LEARNERS[learner](rows, valid=valid, weights=weights)
    assert [type(each) for each in run.circuit.variables] == [wb.Variable, wb.Numeric, wb.Numeric]
    assert run.log_likelihood == pytest.approx(np.average(run.circuit.log_prob(rows), weights=weights))
    assert -np.inf < run.valid_log_likelihood == pytest.approx(run.circuit.log_prob(valid).mean())
    expected = [row_density(run.circuit, row) for row in rows[:4].to_dict("records")]
    assert np.exp(run.circuit.log_prob(rows[:4])) == pytest.approx(expected)


def test_each_step_of_a_search_reports_its_density():
    rows, valid = patients(400), patients(60, 1)
    for step in wb.grow_psdd(rows, valid=valid, max_steps=3):
        assert step.log_likelihood == pytest.approx(step.circuit.log_prob(rows).mean())
        assert step.valid_log_likelihood == pytest.approx(step.circuit.log_prob(valid).mean())


@pytest.mark.parametrize("law", [stats.norm(), stats.lognorm(2), stats.cauchy(), stats.pareto(1.2), stats.uniform()])
def test_the_density_is_near_the_true_one_and_stays_in_range(law):
    rows, test = (pd.DataFrame({"x": law.rvs(5000, random_state=seed)}) for seed in (0, 1))
    circuit = wb.learn_chow_liu(rows).circuit
    assert circuit.log_prob(test).mean() > law.logpdf(test["x"]).mean() - 0.06
    assert circuit.weights @ circuit.variables[0].pieces.mass(Span(rows["x"].min(), rows["x"].max())) > 0.9998


@pytest.mark.parametrize("whole", [False, True])
def test_a_spike_keeps_its_share_and_nothing_leaks_below_it(whole):
    random = np.random.default_rng(0)
    gain = random.uniform(100, 9000, 4000).round(0 if whole else 3) * (np.arange(4000) % 10 == 0)
    circuit = wb.learn_chow_liu(pd.DataFrame({"gain": gain})).circuit
    pieces = circuit.variables[0].pieces
    assert pieces.whole == whole
    assert np.exp(circuit.log_prob(pd.DataFrame({"gain": [0]}))) == pytest.approx([0.9], abs=1e-3)
    assert circuit.weights @ pieces.mass(Span(high=0)) < 1e-4


def test_weights_count_as_repeated_rows():
    column, weights = patients(300)["gain"], np.random.default_rng(0).integers(0, 4, 300)
    assert pieces_of(column, weights) == pieces_of(column.repeat(weights))
    assert pieces_of(column, np.full(300, 2.0**-20)) == pieces_of(column)


def test_the_user_says_which_columns_are_numeric():
    rows = patients(300).assign(children=np.arange(300) % 20, code=pd.Categorical(np.arange(300) % 50))

    def values(name, numeric=None):
        return variable(wb.learn_chow_liu(rows, numeric=numeric).circuit, name).values

    assert (values("children"), values("code")) == (tuple(range(20)), tuple(range(50)))
    assert values("children", "children").whole
    assert (values("children", True), values("ill", True)) == (values("children", "children"), (0, 1))
    assert values("age", False) == values("age", {"age": False})
    assert values("age", {"age": False}) == tuple(sorted(set(rows["age"])))
    assert list(map(str, values("age", {"age": [30, 50, 70]}))) == ["< 30", "[30, 49]", "[50, 70]", "≥ 71"]
    assert list(map(str, values("gain", {"gain": [-np.inf, 1, np.inf]}))) == ["< 1", "≥ 1"]
    assert len(values("age", {"age": 12})) >= 12
    assert values("age", [age := wb.Numeric("age", [0, 50, 100])]) == age.values


@pytest.mark.parametrize(
    ("numeric", "message"),
    [
        (["agee"], "no column 'agee'.*age"),
        ({"age": [3, 1]}, "rising"),
        ({"age": 0}, "intervals of 'age'"),
        ([wb.Numeric("age", [0, 10])], "none of its pieces"),
        (["word"], "not all numbers"),
        (["empty"], "no numbers"),
        (["wild"], "inf in row 2"),
    ],
)
def test_what_cannot_be_numeric_is_refused(numeric, message):
    rows = patients(3).assign(word="a", empty=np.nan, wild=[1, np.inf, 2])
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.learn_chow_liu(rows, numeric=numeric)


@pytest.mark.parametrize(
    "cells",
    [
        [3.5] * 9,
        [0, 0],
        [np.nan, 7, np.nan],
        [1e-300, 1e300],
        [1e-300, -1e300, 1e300, *np.linspace(0, 1, 40)],
        np.arange(50) * 5e-324,
        1 + np.arange(50) * 2.3e-16,
        2**60 + np.arange(50) * 10**6,
        [0.0] * 50 + [1.5],
    ],
)
def test_odd_columns_leave_no_number_impossible(cells):
    run = wb.learn_chow_liu(rows := pd.DataFrame({"x": cells}), numeric="x")
    assert run.log_likelihood == pytest.approx(run.circuit.log_prob(rows).mean())
    assert np.isfinite(run.circuit.log_prob(pd.DataFrame({"x": [*cells, -1e308, -2, 0, 4, 1e308]}))).all()


def test_a_full_table_keeps_numbers_as_values_while_it_can():
    rows = patients(300)
    assert not any(each.pieces for each in wb.full_table(rows[["ill", "age"]]).variables)
    table = wb.full_table(rows[["ill", "age"]], numeric={"age": [20, 50, 84]})
    young = ((rows["age"] < 50) & (rows["ill"] == 1)).mean()
    assert np.exp(table.log_prob(pd.DataFrame({"ill": [1], "age": [21]}))) == pytest.approx([young / 30])
    assert wb.full_table(pd.DataFrame({"x": np.linspace(0, 1, 40_000)})).variables[0].pieces


def test_edits_and_interventions_keep_a_variable_numeric():
    rows = patients(300)
    start = wb.learn_psdd(rows, vtree=("age", ("ill", "gain")), max_steps=0, progress=False).circuit
    edit = wb.split(start, start.num_nodes - 2, variable="age", value=rows["age"].max(), table=rows)
    assert edit.description.startswith("split on age ≥ ")
    assert edit.circuit.variables == start.variables
    assert wb.learn_psdd(rows, start=edit.circuit, max_steps=1, progress=False).circuit.variables == start.variables
    tree = wb.learn_tan(rows, target="ill").circuit
    assert wb.intervene(tree, {"ill": 1}, parents={"ill": []}).variables == tree.variables


def test_a_uniform_circuit_needs_intervals():
    with pytest.raises(wb.WorkbenchError, match="Give edges to x"):
        wb.factorised(("x", "a"), variables=[wb.Numeric("x"), "a"])


def test_a_number_can_be_set_in_a_learned_network():
    arrows = {"ill": [], "age": ["ill"], "gain": ["ill", "age"]}
    network = wb.learn_tan(patients(300), target="ill").circuit.with_network(arrows)
    after = wb.intervene(network, {"age": 50})
    assert (after.sample(20)["age"] == 50).all()
    adjusted = sum(network.prob({"ill": i}) * network.prob("gain > 1", given={"ill": i, "age": 50}) for i in (0, 1))
    assert after.prob("gain > 1") == pytest.approx(adjusted)
