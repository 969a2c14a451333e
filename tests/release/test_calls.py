"""Calls as a program written for release 0.1.0 makes them. `test_nothing_left_out.py` checks that they are all here."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import workbench as wb
from workbench import course

pytestmark = pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")

COUNTED = pd.DataFrame({"A": [0, 0, 1, 1], "B": [0, 1, 0, 1], "n": [40, 10, 20, 30]})
ROWS = COUNTED.loc[COUNTED.index.repeat(COUNTED["n"]), ["A", "B"]].reset_index(drop=True)
BEST = sum(p * math.log(p) for p in (0.4, 0.1, 0.2, 0.3))
INDEPENDENT = math.log(0.5) + 0.6 * math.log(0.6) + 0.4 * math.log(0.4)
SCORED = {"valid": ROWS, "weights": "n", "smoothing": 1e-6}
TRAINING = dict(SCORED, constraints=["A _|_ B"], seed=1, restarts=1, tolerance=1e-9, max_steps=500)
GROWING = dict(SCORED, target="A", discriminative=True, vtree="(A, B)", start="factorised", depth=2, seed=1)
GROWING |= {"max_steps": 2, "time_limit": 60, "max_size": 100, "patience": 2}


@pytest.fixture
def circuit():
    return wb.full_table(COUNTED, weights="n")


def test_writing_and_asking_a_circuit():
    rain, wet = wb.variables("rain wet")
    sky = wb.Variable("sky", ["clear", "grey"])
    circuit = 0.3 * rain * wet(0.9) * sky["grey"] + 0.7 * ~rain * wet(0.2) * sky(clear=0.8, grey=0.2)
    assert isinstance(circuit, wb.Circuit)
    assert (sky.name, sky.values, sky.code("grey")) == ("sky", ("clear", "grey"), 1)
    assert [variable.name for variable in circuit.variables] == ["rain", "wet", "sky"]
    assert circuit.prob({"rain": 1}, given={"wet": 1}) == approx(27 / 41)
    assert circuit.prob("wet", do={"rain": 1}, parents={"rain": []}) == approx(0.9)
    assert circuit.marginals(given={"wet": 1})["rain"][1] == approx(27 / 41)
    assert (best := circuit.mpe(given={"wet": 1})) == {"rain": 1, "wet": 1, "sky": "grey"}
    assert best.exact
    assert circuit.sample(5, given="rain", seed=2)["sky"].tolist() == ["grey"] * 5
    assert circuit.log_prob(pd.DataFrame([best])) == approx([math.log(0.27)])
    assert wb.intervene(circuit, {"wet": 1}, parents={"wet": ["rain"]}).prob("rain and wet") == approx(0.3)
    assert circuit.with_vtree("(rain, (sky, wet))").properties.psdd
    assert wb.example("mixture").properties.explain("deterministic").reason


def test_other_weights_and_their_divergence(circuit):
    uniform = circuit.with_weights(np.ones_like(circuit.weights))
    assert wb.kl_divergence(circuit, uniform, samples=10, seed=1) == approx(BEST + math.log(4))


def test_the_torch_module(circuit):
    module = circuit.to_torch()
    assert module.log_prob(ROWS).mean().item() == approx(BEST)
    module.prob("A").backward()
    assert module.logits.grad.abs().sum() > 0
    assert module.to_circuit().prob("B") == approx(0.4)


def test_circuits_from_text_logic_and_vtrees():
    parsed = wb.parse_circuit("root = 0.3 [A] * B(0.9) + 0.7 [¬A] * B(0.2)", parents={"A": [], "B": ["A"]})
    assert parsed.prob("A", do={"B": 1}) == approx(0.3)
    assert wb.smooth(wb.parse_circuit("root = 0.5 [A] * [B] + 0.5 [¬A]")).properties.smooth
    assert wb.factorised("(C, F)", variables={"C": ["x", "y", "z"], "F": [0, 1]}, target="C").prob("C=x") == approx(
        1 / 3
    )
    either = wb.compile_formula("A or B", variables=["A", "B", "C"], vtree="(C, (A, B))", time_limit=60, max_nodes=99)
    assert either.prob("A and C and not B") == approx(1 / 6)


def test_vtrees():
    vtree, names = wb.Vtree("(A, (B, C))"), ["A", "B", "C"]
    assert wb.Vtree.right_linear(names) == vtree
    assert wb.Vtree.left_linear(names).shape() == (("A", "B"), "C")
    assert wb.Vtree.balanced([*names, "D"]).shape() == (("A", "B"), ("C", "D"))
    assert (vtree.is_leaf(0), tuple(vtree.children(1)), list(vtree.depths())) == (True, (0, 3), [1, 0, 2, 1, 2])
    assert vtree.shape(3) == tuple(vtree.variables_under(3)) == ("B", "C")
    assert str(vtree.renamed({"A": "Z"})) == "(Z, (B, C))"
    learnt = wb.learn_vtree(COUNTED, target="B", method="greedy", conditional=False, orient=True, weights="n", seed=1)
    assert learnt.shape() == ("B", "A")


def test_constraints(circuit):
    soft = wb.Constraint("A _|_ B", weight=10)
    assert (soft.text, soft.weight, wb.violation(circuit, soft, seed=1)) == ("A _|_ B", 10, approx(0.1))
    assert wb.violation(circuit, wb.demographic_parity("B", "A", groups=(0, 1), within=0.1)) == approx(0.3)
    assert wb.equal_opportunity("D", "A", truth="Y", positive=0, groups=None, within=None) == "D _|_ A | Y=0"
    assert wb.equalised_odds("D", "A", truth="Y", groups=None, within=None) == "D _|_ A | Y"
    assert list(wb.markov_blanket(COUNTED, "A", weights="n", significance=0.05)) == ["B"]


def test_equations_and_verdicts(circuit):
    system = wb.equations(circuit, "A _|_ B")
    assert (system.degree, system.multilinear, system.rank, bool(system.note)) == (2, False, 1, False)
    assert all(map(len, [system.equations, system.products, system.factored, system.probabilities]))
    assert all("aligned" in system.latex(form=form) for form in ("products", "expanded", "factored", "probabilities"))
    assert len(wb.network_polynomial(circuit).free_symbols) == 8
    found = wb.definability(circuit, "A _|_ B", seed=1)
    assert (found.verdict, bool(found.reason)) == ("attainable", True)
    assert wb.violation(found.witness, "A _|_ B") == approx(found.violation or 0, abs=1e-6)
    assert len(wb.definability(circuit, ["P(A=1) = 0.3", "P(B=1) = 0.5", "P(A=1) = 0.4"]).conflict) == 2


@pytest.mark.parametrize("method", ["lagrangian", "projected", "rebuild"])
def test_training(circuit, method):
    run = wb.fit(circuit, COUNTED, method=method, progress=False, **TRAINING)
    *_, step = wb.train(circuit, COUNTED, method=method, **TRAINING)
    assert isinstance(run, wb.Run)
    assert isinstance(step, wb.Step)
    for result in (run, step):
        assert [result.log_likelihood, result.valid_log_likelihood] == approx([INDEPENDENT] * 2)
        assert dict(result.violations) == approx({"A _|_ B": 0}, abs=1e-9)
        assert result.circuit.prob("A and B") == approx(0.2, abs=1e-4)
    assert [run.price, run.table_price] == approx([BEST - INDEPENDENT] * 2, abs=1e-5)
    assert (run.converged, run.impossible_rows) == (True, 0)
    assert all(isinstance(note, str) for note in run.notes)
    assert step.row()["step"] == step.index
    assert {"step", "log_likelihood", "valid_log_likelihood", "penalty", "A _|_ B"} <= set(run.history)


def test_plots_and_sweeps(circuit, tmp_path):
    run = wb.fit(circuit, ROWS, constraints="A _|_ B", method="penalty", smoothing=0)
    swept = wb.sweep(run, penalty_weights=[0], progress=False)
    assert swept["log_likelihood"].tolist() == approx([BEST, INDEPENDENT])
    assert {"weight", "method", "converged", "violation", "A _|_ B"} <= set(swept)
    assert wb.plot(run, kind="probabilities").axes
    wb.draw(circuit, style="gates", symbols=True, max_nodes=8).save(tmp_path / "circuit.dot")
    assert "digraph" in (tmp_path / "circuit.dot").read_text(encoding="utf-8")


@pytest.mark.parametrize("algorithm", ["default", "published"])
def test_growing_a_psdd(algorithm):
    run = wb.learn_psdd(COUNTED, algorithm=algorithm, progress=False, **GROWING)
    step, *_ = wb.grow_psdd(COUNTED, algorithm=algorithm, **GROWING)
    assert [run.log_likelihood, step.log_likelihood] == approx([BEST] * 2)
    assert {"size", "edit", "valid_log_likelihood", "accuracy", "chosen"} <= set(run.history)
    assert "edit" in step.details
    assert set(step.changed_nodes()) <= set(range(step.circuit.num_nodes))


def test_the_other_learners():
    runs = [
        wb.learn_chow_liu(COUNTED, **SCORED),
        wb.learn_naive_bayes(COUNTED, target="A", vtree="(A, B)", **SCORED),
        wb.learn_tan(COUNTED, target="A", **SCORED),
        wb.learn_spn(COUNTED, min_rows=500, significance=0.05, leaves="chow-liu", em_steps=1, seed=1, **SCORED),
    ]
    assert [run.valid_log_likelihood for run in runs] == approx([BEST] * 4, abs=1e-4)


def test_edits_by_hand():
    start = wb.factorised("(A, B)")
    edit = wb.split(
        start, start.num_nodes - 2, variable="A", value=1, table=COUNTED, weights="n", depth=1, smoothing=1e-6
    )
    assert edit.gain > 0
    assert edit.circuit.log_prob(ROWS).mean() == approx(BEST)
    tied = wb.parse_circuit("root = 0.5 on + 0.5 off\non = [A] * b\noff = [¬A] * b\nb = 0.4 [B] + 0.6 [¬B]")
    edit = wb.clone(tied, "b", parents=["on"], table=COUNTED, weights="n", depth=1, smoothing=1e-6)
    assert edit.circuit.log_prob(ROWS).mean() == approx(BEST)


def test_the_classifier():
    model = wb.CircuitClassifier(learner="naive-bayes", constraints=["B _|_ A"], random_state=1)
    features, classes = COUNTED[["A"]], COUNTED["B"]
    assert model.fit(features, classes, sample_weight=COUNTED["n"]) is model
    assert model.predict_proba(features)[:, 1] == approx([0.4] * 4, abs=0.02)
    assert np.exp(model.predict_log_proba(features)) == approx(model.predict_proba(features))
    assert model.predict(features).tolist() == [0] * 4
    assert model.score(features, classes, sample_weight=COUNTED["n"]) == approx(0.6)
    assert np.exp(model.circuit_.log_prob(model.prepare(features, classes))).sum() == approx(1)
    report = model.parity(features, "A", positive=0)
    assert report[["distribution", "mean_probability", "predicted"]].iloc[0].tolist() == approx([0.6, 0.6, 1], abs=0.02)


def test_preparing_tables():
    table = pd.DataFrame({"x": [1.0, 2, 3, 4], "same": 1.0, "kept": list("abca")})
    cutter = wb.Discretiser("quantile", bins=2, columns=["x", "same"], drop_uncut=True)
    cutter.fit(table, [0, 0, 1, 1], sample_weight=[1, 1, 1, 1])
    assert cutter.transform(table)["x"].cat.codes.tolist() == [0, 0, 1, 1]
    assert list(cutter.get_feature_names_out(list(table))) == ["x", "kept"]
    assert (cutter.method_, len(cutter.cuts_["x"])) == ("quantile", 1)
    assert wb.one_hot(table[:1], columns=["kept"], like=table)["kept=c"].tolist() == [0]
    prepared = wb.prepare(table, [wb.Column("x", "auto", [(4, None)], [1.5]), wb.Column("same", "unused")])
    assert (list(prepared), pd.factorize(prepared["x"])[0].tolist()) == (["x", "kept"], [0, 1, 1, -1])
    assert [len(part) for part in wb.hold_out(ROWS, 0.2, seed=1)] == [80, 20]
    assert len(wb.dataset("berkeley")) == 4526


def test_files(tmp_path):
    (path := tmp_path / "typed.csv").write_text("Title\ncafé;zip;n\n1,5;007;2\nx;010;1\n", encoding="cp1252")
    table = wb.read_table(
        path,
        header=True,
        delimiter=";",
        decimal=",",
        encoding="cp1252",
        skip=1,
        missing=["x"],
        text=["zip"],
        counts="n",
    )
    assert (table["café"].sum(), table["zip"].tolist()) == (3, ["007", "007", "010"])
    ROWS.to_excel(tmp_path / "rows.xlsx", sheet_name="Rows", index=False)
    assert wb.read_table(tmp_path / "rows.xlsx", sheet="Rows")["B"].sum() == 40
    wb.save(wb.factorised("(X1, X2)"), tmp_path / "coins.psdd")
    assert wb.load(tmp_path / "coins.psdd", vtree=tmp_path / "coins.vtree").prob("X1 and X2") == approx(0.25)


def test_the_screen(circuit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bench = wb.Workbench(
        circuit, ROWS, ["A _|_ B"], valid=ROWS, suggestions=["P(A=1) = 0.3"], method="projected", smoothing=0, seed=1
    )
    drawn = wb.Workbench(drawing="root = A(0.25)", show=["query"], hide=["vtree", "examples"])
    assert "application/vnd.jupyter.widget-view+json" in str(bench.panel("circuit", "query")._repr_mimebundle_())
    wb.save(bench, "work.json")
    again = wb.load("work.json")
    assert [each.circuit.prob("A") for each in (bench, drawn, again)] == approx([0.5, 0.25, 0.5])
    bench.close()
    drawn.close()
    again.close()


def test_reproducing(tmp_path):
    only = "constraints-section-5"
    made = wb.reproduce(tmp_path, only=only, datasets="iris", data=None, quick=True, jobs=1, seed=1, progress=False)
    assert made.tables[only]["equal"].tolist() == ["yes"] * 4
    assert "seed 1" in made.report.read_text(encoding="utf-8")
    assert (list(made.figures), all(isinstance(note, str) for note in made.notes)) == ([only], True)


def test_threads(circuit):
    wb.set_threads(2)
    try:
        assert circuit.log_prob(ROWS).mean() == approx(BEST)
    finally:
        wb.set_threads(None)


def test_errors_and_warnings(circuit):
    with pytest.raises(wb.WorkbenchError, match="rian"):
        circuit.prob("rian=1")
    with pytest.raises(wb.StructureError):
        wb.parse_circuit("root = A(0.5) * A(0.4)").prob("A")
    with pytest.raises(wb.LimitError):
        wb.Variable("wide", range(40_000))
    with pytest.warns(wb.WorkbenchWarning):
        wb.fit(circuit, ROWS, constraints=["P(A=1) = 0.3", "P(A=1) = 0.4"], max_steps=2)
    assert all(issubclass(kind, wb.WorkbenchError) for kind in (wb.StructureError, wb.LimitError))
    assert issubclass(wb.WorkbenchError, ValueError)


def test_the_course_marks_every_exercise():
    feedback = course.check("department A", 89 / 108)
    assert (bool(feedback), feedback.right, feedback.text) == (True, True, repr(feedback))
    assert not course.check("department A", 0.5)
    exercises = (
        "a second price; a marginal by hand; two coins that agree; exactly one; a small vtree; a rank; "
        "a linear constraint; for free; out of reach; a weight; an exact price; an X-ray; a direct effect; a bound; "
        "the common rate; a vtree for corral; a perfect classifier; zeros that are gaps; four into one; "
        "counting columns"
    )
    assert not any(course.check(exercise, None) for exercise in exercises.split("; "))
