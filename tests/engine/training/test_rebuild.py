"""Changing the structure, and what a run says when the structure is in the way."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy

import workbench as wb
from tests.oracle import all_rows, joint, random_circuit
from workbench.engine.training.methods import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
EXACT = [method for method in METHODS if method != "penalty"]


def rebuild(circuit, table, constraints, **options):
    run = wb.fit(circuit, table, constraints=constraints, method="rebuild", **options)
    assert run.converged
    assert run.circuit.log_prob(table).mean() == pytest.approx(run.log_likelihood, abs=1e-9)
    return run


@pytest.mark.parametrize("seed", range(8))
def test_rebuild_keeps_the_conditional_the_support_and_the_properties(seed):
    circuit = random_circuit(seed, sizes=[2, 3, 2, 2], deterministic=True, gaps=seed % 2)
    table, text = circuit.sample(300), "P(A=1 or B=0) <= 1 - 0.5 * P(A=0, B!=0)"
    run = rebuild(circuit, table, [text, wb.Constraint("A _|_ B")] if seed % 2 == 0 else text)
    before, after = joint(wb.fit(circuit, table).circuit), joint(run.circuit)
    assert ((before > 0) == (after > 0)).all()
    assert after * before.sum((2, 3), keepdims=True) == pytest.approx(before * after.sum((2, 3), keepdims=True))
    assert run.circuit.properties.deterministic
    assert run.circuit.properties.follows_vtree or not circuit.properties.structured


def test_rebuild_defines_what_a_factorised_circuit_cannot():
    circuit, text = wb.example("factorized"), "P(C=1 | F1=1) = P(C=1 | F1=0) + 0.3"
    table = circuit.sample(200)
    failed = wb.fit(circuit, table, constraints=text)
    assert not failed.converged
    assert "No weights satisfy" in failed.notes[0]
    assert "rebuild" in failed.notes[0]
    rebuilt = rebuild(circuit, table, text).circuit
    assert wb.violation(rebuilt, text) <= 1e-8
    assert rebuilt.properties.psdd


def test_rebuild_pays_no_more_than_the_mutual_information(data):
    circuit = wb.load(data / "circuits/model-zoo/nltcs.clt.psdd")
    table = wb.read_table(data / "density/nltcs.train.data.gz")
    weights_alone = wb.fit(circuit, table, constraints="X1 _|_ X2")
    assert weights_alone.table_price == pytest.approx(0.08925, abs=1e-5)
    assert "0.1138" in weights_alone.notes[0]
    assert "rebuild" in weights_alone.notes[0]
    run = rebuild(circuit, table, "X1 _|_ X2")
    assert wb.fit(circuit, table).log_likelihood - run.log_likelihood <= 0.08925
    assert wb.violation(run.circuit, "X1 _|_ X2") <= 1e-8


@pytest.mark.parametrize(
    "texts",
    [
        ["P(rest | do(A=0)) = P(rest | do(A=1)) with parents(A) = B"],
        ["P(rest | do(B=0)) = P(rest | do(B=2)) with parents(B) = A", "P(C=1 | B=0) = 0.3"],
        ["P(rest | do(B=1)) = P(rest) with parents(B) = none", "P(rest | do(A)) = P(rest) with parents(A) = C"],
        ["P(D | do(A=0)) = P(D | do(A=1)) with parents(A) = B", "A _|_ C"],
    ],
)
def test_interventions_are_exact_in_a_mixture_with_missing_cells(texts):
    circuit = random_circuit(2, sizes=[2, 3, 2, 2, 2])
    table = random_circuit(3, sizes=[2, 3, 2, 2, 2], deterministic=True).sample(80).astype(float)
    table.iloc[::4, 0] = np.nan
    run = rebuild(circuit, table, texts)
    assert max(wb.violation(run.circuit, text) for text in texts) <= 1e-8


def test_rebuild_will_not_make_an_impossible_state_possible():
    circuit = wb.example("rainbow")
    with pytest.raises(wb.StructureError, match="Rbow=1 would have to be possible"):
        rebuild(circuit, circuit.sample(100), "P(rest | do(Sun=0)) = P(rest | do(Sun=1)) with parents(Sun) = Rain")


def test_rest_on_forty_variables():
    cause, *effects = wb.variables([f"V{k}" for k in range(40)])
    given = [math.prod(effect(p) for effect in effects) for p in (0.45, 0.55)]
    circuit = 0.5 * cause * given[0] + 0.5 * ~cause * given[1]
    table, text = circuit.sample(500), "P(rest | do(V0=0)) = P(rest | do(V0=1)) with parents(V0) = V1"
    for method in ("lagrangian", "projected"):
        with pytest.raises(wb.WorkbenchError, match=r"estimate cannot certify.*rebuild"):
            wb.fit(circuit, table, constraints=text, method=method)
    assert wb.violation(rebuild(circuit, table, text).circuit, text) < 1e-12
    soft = wb.fit(circuit, table, constraints=text, method="penalty", max_steps=100)
    assert wb.violation(soft.circuit, text) < wb.violation(circuit, text) / 10
    assert wb.definability(circuit, text).verdict == "attainable"


@pytest.mark.parametrize("method", EXACT)
def test_conflicting_constraints_are_named(method):
    table = wb.dataset("berkeley")
    clash = ("P(admit=Admitted) = 0.3", "P(admit=Admitted | gender) >= 0.4")
    run = wb.fit(wb.full_table(table), table, constraints=["dept _|_ gender", *clash], method=method)
    assert not run.converged
    assert run.outcome.conflict == clash
    assert "conflict" in run.notes[0]
    assert np.isfinite(run.circuit.weights).all()
    assert np.isfinite(run.history.log_likelihood).all()


@pytest.mark.parametrize("method", EXACT)
def test_a_hard_formula_removes_states_and_reports_the_rows_that_break_it(method):
    circuit = wb.example("canonical")
    table = pd.concat([all_rows(circuit), circuit.sample(92)])
    texts = ["always X1 or X2", "P(X3=1) = 0.2"]
    run = wb.fit(circuit, table, constraints=texts, method=method, smoothing=0)
    assert run.converged
    assert run.impossible_rows == len(table.query("X1 == 0 and X2 == 0"))
    assert wb.definability(run.circuit, texts[0]).verdict == "always"
    counts = table.value_counts().sort_index().to_numpy().reshape(2, 2, 2).astype(float)
    counts[0, 0] = 0
    assert joint(run.circuit) == pytest.approx(counts / counts.sum((0, 1)) * [0.8, 0.2], abs=1e-6)


def test_a_run_that_dodges_a_condition_is_warned_about():
    table = pd.DataFrame({"A": [0] * 8 + [1] * 2, "B": [0, 1] * 5})
    texts = ["P(B=1 | A=1) = 0.5", "P(A=1, B=1) <= 0.00001"]
    assert "avoiding that case" in wb.fit(wb.full_table(table), table, constraints=texts).notes[0]


def test_berkeley_rates():
    circuit = wb.full_table(wb.dataset("berkeley"))
    for gender, raw, direct in (("Male", 0.445188, 0.387319), ("Female", 0.303542, 0.429955)):
        admitted, action = {"admit": "Admitted"}, {"gender": gender}
        assert circuit.prob(admitted, given=action) == pytest.approx(raw, abs=1e-6)
        assert circuit.prob(admitted, do=action, parents={"gender": []}) == pytest.approx(raw, abs=1e-6)
        assert circuit.prob(admitted, do=action, parents={"gender": ["dept"]}) == pytest.approx(direct, abs=1e-6)


def test_adult_parity(data):
    table = wb.read_table(data / "fairness/adult.train.csv.gz")[["class", "sex"]]
    circuit = wb.full_table(table)
    rates = [circuit.prob('class=">50K"', given={"sex": sex}) for sex in ("Female", "Male")]
    assert rates == pytest.approx([0.109461, 0.305737], abs=1e-6)
    run = wb.fit(circuit, table, constraints="class _|_ sex", smoothing=0)
    p = joint(circuit)
    assert (xlogy(p, p) - xlogy(p, joint(run.circuit))).sum() == pytest.approx(0.025765242, abs=1e-8)


@pytest.mark.parametrize("deterministic", [True, False])
@pytest.mark.parametrize("max_steps", [1, 3])
def test_a_rebuild_that_is_cut_short_still_enforces(deterministic, max_steps):
    circuit = random_circuit(0, sizes=[2, 3, 2], deterministic=deterministic)
    table = circuit.sample(300)
    run = wb.fit(circuit, table, constraints="P(A=1 | B=0) = 0.9", method="rebuild", max_steps=max_steps)
    assert (len(run.history), run.converged) == (max_steps + 1, False)
    assert run.circuit.prob("A=1", given="B=0") == pytest.approx(0.9, abs=1e-8)
    assert run.circuit.log_prob(table).mean() == pytest.approx(run.log_likelihood, abs=1e-9)


def same_effect(one, other):
    return f"P(rest | do(dept={one})) = P(rest | do(dept={other})) with parents(dept) = none"


@pytest.mark.parametrize("pairs", [["AB", "EF"], ["AB", "CD", "BC"]])
def test_only_values_that_must_agree_are_pooled(pairs):
    table, texts = wb.dataset("berkeley"), [same_effect(*pair) for pair in pairs]
    exact = wb.fit(wb.full_table(table), table, constraints=texts, smoothing=0)
    assert rebuild(wb.full_table(table), table, texts, smoothing=0).price == pytest.approx(exact.price, abs=1e-7)


def test_rebuild_says_where_it_cannot_do_just_what_was_asked():
    table = wb.dataset("berkeley")
    circuit = wb.full_table(table)
    assert "more than" in rebuild(circuit, table, "P(rest | do(dept=A)) = P(rest) with parents(dept) = none").notes[0]
    with pytest.raises(wb.WorkbenchError, match="cannot have a weight"):
        rebuild(circuit, table, [wb.Constraint(same_effect("A", "B"), weight=1)])
    naive = wb.learn_naive_bayes(table, target="admit").circuit
    assert "negative" in rebuild(naive, table, "P(dept=A | gender=Male) <= 0.9").notes[0]


@pytest.mark.parametrize("method", EXACT)
def test_a_condition_that_no_row_has_can_be_constrained(method):
    table = wb.dataset("berkeley")
    texts = ["P(dept=F) = 0.1", "P(admit=Admitted | dept=F) = 0.5"]
    run = wb.fit(wb.full_table(table), table.query("dept != 'F'"), constraints=texts, method=method, smoothing=0)
    assert (run.converged, run.price) == (True, pytest.approx(-math.log(0.9), abs=1e-6))


@pytest.mark.parametrize("method", EXACT)
def test_an_action_that_no_row_has_costs_nothing_in_a_sparse_table(method):
    table = random_circuit(1, sizes=[2, 3, 2, 2, 3], deterministic=True).sample(200)
    text = "P(rest | do(B=0)) = P(rest | do(B=1)) with parents(B) = A"
    run = wb.fit(wb.full_table(table), table.query("B != 0"), constraints=text, method=method, smoothing=0)
    assert (run.converged, run.price) == (True, pytest.approx(0, abs=1e-6))


@pytest.mark.parametrize("method", EXACT)
def test_a_restart_that_is_cut_short_does_not_replace_a_finished_attempt(method):
    table = wb.dataset("berkeley")
    options = {"constraints": "admit _|_ gender", "method": method}
    alone = wb.fit(wb.full_table(table), table, **options)
    for steps in range(len(alone.history), len(alone.history) + 3):
        run = wb.fit(wb.full_table(table), table, restarts=2, max_steps=steps, **options)
        assert (len(run.history), run.log_likelihood) == (steps + 1, pytest.approx(alone.log_likelihood, abs=1e-8))


def test_a_penalty_reports_its_own_violation_and_names_a_conflict():
    table = wb.dataset("berkeley")
    circuit, hard = wb.full_table(table), "P(admit=Admitted) = 0.4"
    run = wb.fit(
        circuit, table, constraints=[hard, wb.Constraint("P(gender=Male) = 0.1", weight=0.01)], method="penalty"
    )
    assert f"off by {run.violations[hard]:.2g}." in run.notes[0]
    clash = (hard, "P(admit=Admitted) = 0.6")
    assert wb.fit(circuit, table, constraints=clash, method="penalty").outcome.conflict == clash
