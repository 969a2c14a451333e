"""Training without constraints, and what every run reports."""

import io

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.oracle import random_circuit
from workbench.engine.training import records

(A,) = wb.variables("A")


def test_closed_form_on_berkeley():
    table = wb.dataset("berkeley")
    uniform = wb.full_table(table.drop_duplicates())
    run = wb.fit(uniform, table, smoothing=0)
    assert run.converged
    assert list(run.history.step) == [0, 1]
    assert run.log_likelihood == pytest.approx(-2.885290334, abs=1e-9)
    assert run.circuit.log_prob(table).mean() == pytest.approx(run.log_likelihood)


@pytest.mark.parametrize(("smoothing", "expected"), [(0, 0), (1, 1 / 102)])
def test_constant_column(smoothing, expected):
    run = wb.fit(A(0.5), pd.DataFrame({"A": [0] * 100}), smoothing=smoothing)
    assert run.circuit.prob("A=1") == pytest.approx(expected)
    assert np.isfinite(run.history.log_likelihood).all()


def test_em_with_missing_cells():
    steps = list(wb.train(A(0.1), pd.DataFrame({"A": [1, 1, 0, None]}), smoothing=0))
    assert [step.circuit.weights.sum() for step in steps] == pytest.approx([1] * len(steps))
    assert steps[-1].circuit.prob("A=1") == pytest.approx(2 / 3, abs=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_em_never_lowers_the_likelihood_and_keeps_sharing(seed):
    circuit = wb.example("mixture") if seed == 0 else random_circuit(seed)
    other = circuit.with_weights(np.random.default_rng(seed).random(circuit.num_parameters))
    run = wb.fit(circuit, other.sample(200), smoothing=0, max_steps=None if seed == 0 else 3000)
    assert (run.history.log_likelihood.diff()[1:] > -1e-12).all()
    assert run.circuit.structure is circuit.structure


def test_a_zero_weight_can_be_trained():
    a, b = wb.variables("A B")
    run = wb.fit(1.0 * a(0.0) * b(0.0) + 0.0 * a(0.9) * b(0.9), pd.DataFrame({"A": [0, 1], "B": [0, 1]}), smoothing=0)
    assert run.log_likelihood == pytest.approx(np.log(0.5), abs=1e-6)


def test_restarts_escape_a_symmetric_start():
    a, b = wb.variables("A B")
    circuit, table = 0.5 * a(0.5) * b(0.5) + 0.5 * a(0.5) * b(0.5), pd.DataFrame({"A": [0, 1], "B": [0, 1]})
    assert wb.fit(circuit, table, smoothing=0).log_likelihood == pytest.approx(np.log(0.25))
    run = wb.fit(circuit, table, smoothing=0, restarts=2)
    assert run.log_likelihood == pytest.approx(np.log(0.5), abs=1e-6)
    assert set(run.history.restart) == {0, 1, 2}


def test_row_weights_equal_repeated_rows():
    table = wb.dataset("berkeley")
    counts = table.value_counts().reset_index()
    options = {"constraints": ["admit _|_ gender"]}
    plain = wb.fit(wb.full_table(table), table, **options)
    for weights in ("count", counts["count"].to_numpy()):
        weighted = wb.fit(wb.full_table(table), counts, weights=weights, **options)
        assert weighted.circuit.weights == pytest.approx(plain.circuit.weights, abs=1e-9)


def test_held_out_rows_are_scored_but_not_trained_on():
    train, valid = pd.DataFrame({"A": [1, 1, 1, 0]}), pd.DataFrame({"A": [0, 0]})
    run = wb.fit(A(0.5), train, valid=valid, smoothing=0)
    assert run.history.valid_log_likelihood.tolist() == pytest.approx(np.log([0.5, 0.25]))


def test_rows_outside_the_support_are_counted_and_reported():
    circuit = wb.example("rainbow")
    table = pd.DataFrame({"Rain": [0, 0, 0, 1], "Sun": [1, 1, 0, 1], "Rbow": [1, 1, 0, 1]})
    with pytest.warns(wb.WorkbenchWarning, match="2 of the 4 training rows are impossible"):
        assert wb.fit(circuit, table).impossible_rows == 2
    with pytest.raises(wb.WorkbenchError, match="Every row is impossible"):
        wb.fit(circuit, table[:2])


def test_max_steps_ends_a_run_and_says_so():
    table = wb.dataset("berkeley")
    with pytest.warns(wb.WorkbenchWarning, match="max_steps=3"):
        run = wb.fit(wb.full_table(table), table, constraints="admit _|_ gender", max_steps=3)
    assert not run.converged
    assert list(run.history.step) == [0, 1, 2, 3]


def test_only_a_long_run_shows_a_progress_bar(capsys, monkeypatch):
    table = pd.DataFrame({"A": [1, 0]})
    monkeypatch.setattr(records, "_QUIET_SECONDS", 1e9)
    wb.fit(A(0.5), table)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(records, "_QUIET_SECONDS", 0)
    wb.fit(A(0.5), table)
    assert "Training" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("module", "terminal", "expected"), [("io", False, 5), ("io", True, 1000), ("ipykernel.iostream", False, 1000)]
)
def test_a_file_gets_only_a_few_updates_of_the_bar(monkeypatch, module, terminal, expected):
    stream = type("Stream", (io.StringIO,), {"__module__": module, "isatty": lambda _: terminal})()
    monkeypatch.setattr("sys.stderr", stream)
    seconds = 0
    monkeypatch.setattr("tqdm.std.time", lambda: seconds)
    for _ in records.with_progress((records.Step(k, 0.0, A) for k in range(1002)), "Training", None, show=True):
        seconds += 1
    assert stream.getvalue().count("Training") == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lagrange"}, "Did you mean 'lagrangian'"),
        ({"smoothing": -1}, "smoothing"),
        ({"smoothing": float("nan")}, "smoothing"),
        ({"weights": [1]}, "1 weights for 2 rows"),
        ({"constraints": ["B _|_ A"]}, "no variable 'B'"),
        ({"constraints": [3]}, "A constraint is text"),
        ({"valid": pd.DataFrame({"a": [1]})}, "no column for A"),
    ],
)
def test_bad_requests_fail_before_the_first_step(options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.train(A(0.5), pd.DataFrame({"A": [1, 0]}), **options)
