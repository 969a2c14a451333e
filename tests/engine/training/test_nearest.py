"""A mixture that is too large to refit is only moved onto its constraints."""

import itertools

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.engine.training import nearest

pytestmark = pytest.mark.filterwarnings("ignore")
NAMES = list("ABCDEFGHIJ")
STATES = pd.DataFrame(itertools.product([0, 1], repeat=len(NAMES)), columns=NAMES)


@pytest.fixture(autouse=True)
def small_counts_as_large(monkeypatch):
    monkeypatch.setattr(nearest, "_SLOW_PASS", 0)
    monkeypatch.setattr(nearest, "_MANY_WEIGHTS", 0)


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    rates = np.where(random.integers(2, size=(600, 1)), 0.75, 0.25)
    return pd.DataFrame(random.random((600, len(NAMES))) < rates, columns=NAMES).astype(int)


@pytest.fixture(scope="module")
def mixture(table):
    return wb.learn_mixture(table, max_edges=4000, progress=False).circuit


def was_kept(run):
    return "nearest" in [note.kind for note in run.notes]


@pytest.mark.parametrize("method", ["lagrangian", "projected", "rebuild"])
def test_it_pays_about_what_a_full_search_does_and_reports_what_is_so(mixture, table, method):
    with pytest.warns(match="prior=0"):
        run = wb.fit(mixture, table, constraints="A _|_ B", valid=table[:50], method=method)
    before, after = (np.exp(circuit.log_prob(STATES)) for circuit in (mixture, run.circuit))
    pair, moved = (joint.reshape(2, 2, -1).sum(axis=2) for joint in (before, after))
    assert moved == pytest.approx(np.outer(moved.sum(1), moved.sum(0)), abs=1e-8)
    least = (pair * np.log(pair / np.outer(pair.sum(1), pair.sum(0)))).sum()
    searched = wb.fit(mixture, table[:1], constraints="A _|_ B", method=method, prior=1e9, smoothing=0).circuit
    most = before @ (np.log(before) - searched.log_prob(STATES)) + 0.005
    assert least - 1e-9 <= before @ np.log(before / after) < most
    assert run.converged
    scores = [circuit.log_prob(table).mean() for circuit in (mixture, run.circuit)]
    assert list(run.history["log_likelihood"]) == pytest.approx(scores)
    assert run.price == pytest.approx(scores[0] - scores[1])
    assert run.valid_log_likelihood == pytest.approx(run.circuit.log_prob(table[:50]).mean())


@pytest.mark.parametrize(
    "constraint", ["always A -> B", "P(A=1) >= 0.7", "P(A=1) >= 0.1", wb.Constraint("A _|_ B", weight=1e6)]
)
def test_other_constraints_hold_too(mixture, table, constraint):
    run = wb.fit(mixture, table, constraints=[constraint])
    assert was_kept(run)
    assert wb.violation(run.circuit, constraint) < 1e-3


def test_a_conflict_is_still_named(mixture, table):
    run = wb.fit(mixture, table, constraints=["P(A=1) = 0.2", "P(A=1) = 0.3"])
    assert (run.converged, run.price, len(run.conflict), was_kept(run)) == (False, None, 2, False)


def test_it_is_refitted_if_asked_or_untrained_or_given_other_rows(mixture, table):
    untrained = mixture.with_weights(mixture.structure.uniform_weights)
    other = table.assign(**{name: 1 - table[name] for name in "ACEGI"})
    for circuit, rows, options in [(mixture, table, {"prior": 0}), (untrained, table, {}), (mixture, other, {})]:
        assert not was_kept(wb.fit(circuit, rows, constraints="A _|_ B", max_steps=1, **options))
    assert not was_kept(wb.fit(mixture, table, max_steps=1))


def test_a_deterministic_circuit_is_refitted_even_with_gaps(table):
    circuit = wb.fit(wb.full_table(table), table).circuit
    assert not was_kept(wb.fit(circuit, table.mask(np.eye(*table.shape) > 0), constraints="A _|_ B", max_steps=1))
