"""Release 0.1.0 binned the table of a `Workbench`. Programs that name those bins now ask about ranges."""

import copy

import numpy as np
import pandas as pd
import pytest

import workbench as wb

ill, age = wb.Variable("ill"), wb.Numeric("age", edges=[20, 40, 80])
PATIENTS = 0.25 * ill * age([0.2, 0.8]) + 0.75 * ~ill * age([0.6, 0.4])


def test_a_cell_may_be_a_range_among_numbers_and_gaps():
    cells = ["up to 30", "30 to 60", pd.Interval(60, 100), 50.5, None, "over 80"]
    found = np.exp(PATIENTS.log_prob({"ill": [1] * 6, "age": cells}))
    assert found == pytest.approx(0.25 * np.array([0.1, 0.5, 0.4, 0.02, 1, 0]))


def test_only_what_is_no_range_is_unknown():
    table = {"ill": [1, 1], "age": ["up to 30", "old"]}
    with pytest.raises(wb.WorkbenchError, match="holds 'old', but"):
        PATIENTS.log_prob(table)
    with pytest.warns(wb.WorkbenchWarning, match="1 cell in 1 row"):
        assert np.exp(PATIENTS.log_prob(table, unknown="missing")) == pytest.approx([0.025, 0.25])


@pytest.mark.parametrize("options", [{}, {"constraints": "P(age > 20) >= 0.5", "prior": 1e-9}])
def test_training_on_ranges_maximises_their_probability(options):
    table = {"age": ["up to 30"] * 3 + ["over 30"] * 7}
    run = wb.fit(age([0.5, 0.5]), table, smoothing=0, **options)
    assert run.circuit.prob("age < 30") == pytest.approx(0.3, abs=1e-4)
    assert run.log_likelihood == pytest.approx(0.3 * np.log(0.3) + 0.7 * np.log(0.7))


def test_marginals_look_up_any_range():
    ages = copy.deepcopy(PATIENTS.marginals(given="ill and age < 60"))["age"]
    assert ages["up to 30"] == ages.get("up to 30") == pytest.approx(0.1 / 0.6)
    assert [ages[piece] for piece in age.values] == list(ages.values())
    assert ages.get("old") is None
    with pytest.raises(KeyError):
        ages["old"]


def test_a_workbench_on_a_raw_table_scores_the_discretisers_bins():
    random = np.random.default_rng(0)
    raw = pd.DataFrame({"age": random.integers(18, 90, 200), "dose": random.random(200)})
    bench, binned = wb.Workbench(table=raw), wb.Discretiser().fit_transform(raw)
    circuit = bench.circuit
    bench.close()
    assert np.exp(circuit.log_prob(binned.drop_duplicates())).sum() == pytest.approx(1)
    assert np.exp(circuit.log_prob(binned[:1])) == pytest.approx(circuit.prob(binned.iloc[0].to_dict()))
    with pytest.raises(wb.WorkbenchError, match="make the circuit from the binned table"):
        wb.learn_psdd(binned, start=circuit)


def test_a_number_with_rows_enough_shields_as_its_values_do():
    random = np.random.default_rng(0)
    ages = random.integers(18, 80, 50_000)
    a, b = random.logistic(47, 0.7, (2, len(ages))) < ages
    assert wb.markov_blanket(pd.DataFrame({"age": ages, "a": a, "b": b}), "a") == ["age"]
