"""A hard rule on the screen: priced in rows, compared on the same rows, and lifted when it is no longer asked for."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb

RULE, FIXED, PARITY = "always dept=F -> admit=Admitted", "P(admit=Admitted | dept=F) = 1", "admit _|_ gender"
BROKEN = "dept=F and admit=Rejected"
pytestmark = pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
LIFTS = {
    "untick": lambda driver, rule: driver.constraints_panel.change(rule, on=False),
    "delete": lambda driver, rule: driver.constraints_panel.remove(rule),
    "soften": lambda driver, rule: driver.constraints_panel.change(rule, hard=False, weight=3),
    "penalty": lambda driver, rule: driver.training_panel.set_method("penalty"),
    "assign": lambda driver, rule: setattr(driver.bench, "constraints", []),
    "undo": lambda driver, rule: driver.workspace.undo(),
}


@pytest.fixture(scope="module")
def table():
    return wb.dataset("berkeley")


@pytest.fixture
def berkeley(drive, table):
    return lambda *constraints, **options: drive(None, table, constraints, **{"smoothing": 0} | options)


def counted_log_probs(table):
    return np.log(table.groupby(list(table.columns), observed=True)["admit"].transform("size") / len(table))


@pytest.mark.parametrize("rule", [RULE, FIXED])
@pytest.mark.parametrize("method", ["lagrangian", "projected", "rebuild"])
def test_it_is_priced_in_rows_and_leaves_the_unconstrained_best(berkeley, table, rule, method):
    driver = berkeley(rule, method=method, suggestions=[PARITY])
    driver.constraints_panel.appraise()
    for _ in range(2):
        status, curves = driver.train(), driver.bench.training_curves
        assert (status["price"], status["ruled_out"], curves["rows_left"]) == (None, 668, 3858)
        assert curves["best"] == pytest.approx(counted_log_probs(table).mean())
        assert driver.bench.constraints_prices[rule] == {"rows": 668}
        assert driver.bench.constraints_prices[PARITY]["circuit"] == pytest.approx(0.01032362, abs=1e-6)


def test_other_constraints_are_priced_on_the_rows_that_are_left(berkeley, table):
    status = berkeley(RULE, PARITY).train()
    left = table.query("not (dept == 'F' and admit == 'Rejected')")
    shares = left.value_counts(["admit", "gender"], normalize=True).unstack().to_numpy()
    information = (shares * np.log(shares / np.outer(shares.sum(axis=1), shares.sum(axis=0)))).sum()
    assert (status["price"], status["ruled_out"]) == pytest.approx((information, 668), abs=1e-6)


@pytest.mark.parametrize("rule", [RULE, FIXED])
@pytest.mark.parametrize("lift", LIFTS)
def test_it_is_lifted_once_it_is_not_required(berkeley, rule, lift):
    driver = berkeley(rule)
    driver.train()
    trained = driver.bench.circuit
    assert trained.prob(BROKEN) == 0
    LIFTS[lift](driver, rule)
    assert driver.bench.circuit.prob(BROKEN) == pytest.approx(668 / 4526)
    assert driver.bench.run is None
    (driver.workspace.redo if lift == "undo" else driver.workspace.undo)()
    assert driver.bench.circuit is trained


@pytest.mark.parametrize("method", ["lagrangian", "rebuild"])
def test_lifting_one_during_a_run_keeps_the_others(berkeley, table, method):
    others = ["always dept=A -> gender=Male", PARITY]
    driver = berkeley(RULE, *others, method=method)
    driver.workspace.train(steps=2)
    driver.wait()
    LIFTS["untick"](driver, RULE)
    assert driver.train()["ruled_out"] == 108
    expected = wb.fit(wb.full_table(table), table, constraints=others, smoothing=0, method=method)
    assert driver.bench.circuit.prob(BROKEN) == pytest.approx(expected.circuit.prob(BROKEN), abs=1e-6)
    assert [mark["label"] for mark in driver.bench.training_curves["marks"]] == [f"− {RULE}"]


def test_other_changes_leave_the_model_alone(berkeley):
    driver = berkeley(RULE, PARITY, suggestions=["always dept=A -> gender=Male"])
    driver.train()
    trained = driver.bench.circuit
    LIFTS["untick"](driver, PARITY)
    LIFTS["delete"](driver, "always dept=A -> gender=Male")
    driver.training_panel.set_method("rebuild")
    assert driver.bench.circuit is trained


def test_it_is_lifted_in_a_saved_workbench_and_in_a_restored_run(berkeley, tmp_path):
    driver = berkeley(RULE)
    driver.train()
    driver.training_panel.pin()
    wb.save(driver.bench, tmp_path / "work.json")
    opened = wb.load(tmp_path / "work.json")
    opened.constraints = []
    assert opened.circuit.prob(BROKEN) == pytest.approx(668 / 4526)
    opened.close()

    LIFTS["untick"](driver, RULE)
    driver.compare_panel.restore(driver.workspace.document.pins[0].name)
    assert driver.bench.circuit.prob(BROKEN) == 0
    assert driver.train()["ruled_out"] is None
    assert driver.bench.circuit.prob(BROKEN) == pytest.approx(668 / 4526)


def test_models_are_compared_on_the_rows_that_both_allow(berkeley, table):
    driver = berkeley(RULE, valid=table.iloc[::2])
    driver.training_panel.pin()
    driver.train()
    driver.compare_panel.begin()
    driver.wait()
    rows = {title: [cell["text"] for cell in cells] for title, *cells in driver.bench.compare_report["rows"]}
    kept = ~table.eval("dept == 'F' and admit == 'Rejected'")
    free = counted_log_probs(table)[kept].mean()
    shown = [float(text.replace("−", "-")) for text in rows["Log-likelihood of the rows that both allow (3,858)"]]
    assert shown == pytest.approx([free, free + np.log(4526 / 3858)], abs=1e-5)
    assert rows["Rows ruled out"] == ["0", "668"]
    assert rows["Held-out rows ruled out"] == ["0", str((~kept)[::2].sum())]
    assert "−∞" not in str(rows)


def test_one_that_the_circuit_came_with_is_priced_in_its_own_rows(drive, table):
    other = "always dept=A -> gender=Male"
    circuit = wb.fit(wb.full_table(table), table, constraints=[RULE, other]).circuit
    driver = drive(circuit, table, [FIXED, other])
    driver.constraints_panel.appraise()
    driver.wait()
    assert driver.bench.constraints_prices == {FIXED: {"rows": 668}, other: {"rows": 108}}
    LIFTS["untick"](driver, other)
    assert driver.bench.circuit is circuit


def test_the_rows_that_come_back_are_not_blamed_on_smoothing(berkeley):
    driver = berkeley(RULE, smoothing=1)
    driver.train()
    LIFTS["untick"](driver, RULE)
    assert driver.train()["notes"] == []


def test_a_rule_that_cuts_pieces_is_priced_and_lifted(drive):
    ill, age, rule = wb.Variable("ill"), wb.Numeric("age", edges=[20, 40, 80]), "always ill -> age > 30"
    rows = pd.DataFrame({"ill": [1, 1, 1, 1, 0, 0], "age": [25, 30, 35, 60, 22, 70.5]})
    driver = drive(0.5 * ill * age([0.5, 0.5]) + 0.5 * ~ill * age([0.5, 0.5]), rows, [rule])
    driver.constraints_panel.appraise()
    for _ in range(2):
        assert driver.train()["ruled_out"] == 2
        assert driver.bench.constraints_prices[rule] == {"rows": 2}
        assert driver.bench.circuit.prob("ill, age <= 30") == 0
    driver.constraints_panel.remove(rule)
    driver.train()
    assert driver.bench.circuit.prob("ill, age <= 30") > 0.1
