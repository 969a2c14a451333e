"""No run converges on constraints that conflict, nor by emptying a condition."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.oracle import joint, random_circuit
from workbench.engine.definability import conflicts
from workbench.engine.errors import Remedy
from workbench.engine.training.methods import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")

EXACT = [name for name, method in METHODS.items() if method.exact]
RATE = "P(admit=Admitted | {})".format
GAP = f"{RATE('gender=Female')} >= {RATE('gender=Male')} + 0.1"
PARITY_AND_GAP = ("admit _|_ gender", GAP)
CLASHES = [
    PARITY_AND_GAP,
    (f"{RATE('dept=A')} = 0.9", f"{RATE('dept=B')} = 0.5", f"{RATE('dept=A or dept=B')} = 0.5"),
    ("admit _|_ dept", f"{RATE('dept=A')} >= {RATE('dept=B')} + 0.1"),
    ("always gender=Male", f"{RATE('gender=Female')} = 0.5"),
    ("P(admit=Admitted) = 0.5", "P(admit=Admitted) = 0.500000001"),
]
# No proof from signs takes in a sum of absolute values.
UNPROVED = ("admit _|_ gender", f"abs({RATE('gender=Female')} - {RATE('gender=Male')}) + abs(0 * P(dept=A)) >= 0.1")


@pytest.fixture(scope="module")
def berkeley():
    table = wb.dataset("berkeley")
    return wb.full_table(table), table


@pytest.fixture
def solver_gives_up(monkeypatch):
    monkeypatch.setattr("workbench.engine.definability.smt._TRIES", ())


def assert_no_result_and_no_advice(run):
    assert (run.converged, run.price, run.table_price) == (False, None, None)
    assert not any(note.remedy or "weight" in note or "rebuild" in note for note in run.notes)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("clash", CLASHES)
def test_a_conflict_is_named_and_leaves_the_circuit_as_it_was(berkeley, clash, method):
    run = wb.fit(*berkeley, constraints=["P(dept=C) = 0.2", *clash], method=method, smoothing=0)
    assert_no_result_and_no_advice(run)
    assert run.conflict == clash
    assert all(text in run.notes[0] for text in clash)
    np.testing.assert_allclose(joint(run.circuit), joint(berkeley[0]))


@pytest.mark.parametrize("options", [{"max_steps": 0}, {"max_steps": 3}, {"restarts": 2}, {"tolerance": 0.5}])
def test_no_option_hides_a_conflict(berkeley, options):
    *_, last = wb.train(*berkeley, constraints=PARITY_AND_GAP, **options)
    assert_no_result_and_no_advice(last.outcome)
    assert last.outcome.conflict == PARITY_AND_GAP


def test_a_sweep_trades_between_them_but_its_hard_fit_fails(berkeley):
    found = wb.sweep(wb.fit(*berkeley, constraints=PARITY_AND_GAP), penalty_weights=[1])
    assert found["converged"].tolist() == [True, False]


@pytest.mark.parametrize(("texts", "words"), [(PARITY_AND_GAP, "No distribution"), (UNPROVED, "A condition of")])
def test_a_classifier_refuses(berkeley, solver_gives_up, texts, words):
    table = berkeley[1]
    with pytest.raises(wb.WorkbenchError, match=words):
        wb.CircuitClassifier(constraints=texts).fit(table.drop(columns="admit"), table["admit"])


@pytest.mark.parametrize("method", METHODS)
def test_without_a_proof_an_emptied_condition_still_fails(berkeley, solver_gives_up, method):
    run = wb.fit(*berkeley, constraints=UNPROVED, method=method, smoothing=0)
    assert_no_result_and_no_advice(run)
    assert run.conflict == ()
    assert "no proof" in run.notes[0]


def test_the_solver_names_a_conflict_that_signs_miss(berkeley):
    run = wb.fit(*berkeley, constraints=UNPROVED, smoothing=0)
    assert_no_result_and_no_advice(run)
    assert run.conflict == UNPROVED


@pytest.mark.parametrize("method", EXACT)
@pytest.mark.parametrize("count", [0, 1e-3, 1])
def test_a_condition_that_is_rare_in_the_rows_is_fine(method, count):
    table = pd.DataFrame({"y": [0, 1, 0, 1], "g": [0, 0, 1, 1], "n": [5e5, 5e5, count, count]})
    circuit, options = wb.full_table(table[["y", "g"]]), {"weights": "n", "smoothing": 0, "method": method}
    run = wb.fit(circuit, table, constraints="P(y=1 | g=1) = 0.3", **options)
    assert run.converged
    assert run.circuit.prob("y=1", given="g=1") == pytest.approx(0.3)
    assert "vanishing condition" not in [note.kind for note in run.notes]
    clash = ["y _|_ g", "abs(P(y=1 | g=1) - P(y=1 | g=0)) + abs(P(y=1) - P(y=1, g=1) - P(y=1, g=0)) >= 0.1"]
    assert not wb.fit(circuit, table, constraints=clash, **options).converged


@pytest.mark.parametrize("method", EXACT)
def test_a_condition_may_be_asked_to_be_rare(berkeley, method):
    run = wb.fit(*berkeley, constraints=["P(dept=F) = 0.00001", f"{RATE('dept=F')} = 0.5"], method=method)
    assert run.converged
    assert run.circuit.prob("dept=F") == pytest.approx(1e-5)


def test_what_only_the_structure_prevents_is_told_apart():
    circuit, text = wb.example("factorized"), "P(C=1 | F1=1) = P(C=1 | F1=0) + 0.3"
    table = circuit.sample(200)
    assert wb.definability(circuit, text).structural
    for method in METHODS:
        run = wb.fit(circuit, table, constraints=text, method=method)
        assert run.converged == (method == "rebuild")
        assert run.converged or (run.conflict, run.price, run.notes[0].remedy) == ((text,), None, Remedy.REBUILD)
    hopeless = wb.fit(circuit, table, constraints=[text, "P(F2=1) = 0.1", "P(F2=1) = 0.2"])
    assert hopeless.notes[0].remedy is None
    assert not wb.definability(circuit, ["P(F2=1) = 0.1", "P(F2=1) = 0.2"]).structural


def test_a_rule_that_changes_the_structure_is_not_called_impossible():
    circuit, texts = wb.example("factorized"), ["always C -> F1", "P(C=1) = 0.3", "P(F1=1) = 0.6"]
    assert wb.definability(circuit, texts).verdict == "unknown"
    assert wb.fit(circuit, circuit.sample(200), constraints=texts).converged


def test_among_many_constraints_a_clash_is_found_and_no_proof_is_sought_without_one(monkeypatch):
    names = [f"x{k}" for k in range(30)]
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 30)), columns=names)
    circuit, texts = wb.factorised(wb.Vtree.balanced(names)), [f"P({name}=1) = 0.4" for name in names]
    assert wb.fit(circuit, table, constraints=[*texts, "P(x28=1, x29=1) = 0.5"]).conflict[-1] == "P(x28=1, x29=1) = 0.5"
    monkeypatch.setattr(conflicts, "refute", lambda *_, **__: pytest.fail("a proof was sought"))
    assert wb.fit(circuit, table, constraints=[*texts, "always x0 or x1 or x2"]).converged


def random_constraints(random):
    """Two or three about A and B, and the conditions that they spell out."""
    outcome, group = random.permutation(["A", "B"])
    one, other = (f"{group}={value}" for value in random.permutation(2))
    low, high = random.choice([0.2, 0.5, 0.8], 2)
    pool = [
        ("A _|_ B", []),
        (f"P({outcome}=1 | {one}) >= P({outcome}=1 | {other}) + 0.1", [one, other]),
        (f"P({outcome}=1 | {one}) = {low}", [one]),
        (f"P({outcome}=1 | {other}) = {high}", [other]),
        (f"P({outcome}=1) = {high}", []),
        (f"P({outcome}=1 | {one} or C=1) <= {high}", [f"{one} or C=1"]),
        (f"always {one} -> {outcome}=1", []),
    ]
    chosen = [pool[k] for k in random.choice(len(pool), random.integers(2, 4), replace=False)]
    return [text for text, _ in chosen], [condition for _, conditions in chosen for condition in conditions]


def test_the_impossible_never_converges_and_what_converges_keeps_its_conditions():
    seen = Counter()
    for seed in range(40):
        circuit = random_circuit(seed, sizes=[2, 2, 2], deterministic=seed % 3 > 0, gaps=seed % 4 == 0)
        texts, conditions = random_constraints(np.random.default_rng(seed))
        if not all(map(circuit.prob, conditions)):
            continue
        found, table = wb.definability(circuit, texts), circuit.sample(100, seed=seed)
        for method in METHODS:
            run = wb.fit(circuit, table, constraints=texts, method=method, smoothing=seed % 2)
            context = (seed, method, texts)
            if found.verdict == "impossible" and not (found.structural and method == "rebuild"):
                assert (run.converged, run.price) == (False, None), context
                assert run.conflict, context
                seen["impossible"] += 1
            if run.converged:
                assert all(wb.violation(run.circuit, text) <= 1e-8 for text in texts), context
                for condition in conditions:
                    assert run.circuit.prob(condition) > 1e-4 * table.eval(condition.replace("=", "==")).mean(), context
                seen["converged"] += 1
    assert min(seen["impossible"], seen["converged"]) >= 20, seen
