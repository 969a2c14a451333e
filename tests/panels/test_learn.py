import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.oracle import random_mixture
from workbench.panels.learn import _points
from workbench.workspace import opening
from workbench.workspace.document import Data, Learning
from workbench.workspace.jobs import learners


@pytest.fixture(scope="module")
def table():
    return random_mixture(1, [2, 3, 2, 2, 2]).sample(1500)


def learned(driver):
    driver.learn_panel.learn()
    driver.wait()
    return driver.bench.learn_status


def test_a_run_is_the_public_call_and_one_undo(drive, table):
    driver = drive(table=table)
    before, run = driver.bench.circuit, wb.learn_psdd(table)
    status = learned(driver)
    assert (status["finished"], status["best"], status["last"]) == (True, True, len(run.history) - 1)
    np.testing.assert_array_equal(driver.bench.circuit.weights, run.circuit.weights)
    driver.learn_panel.show(2)
    driver.wait()
    assert driver.bench.learn_status["shown"]["size"] == run.history["size"][2]
    assert "changed" in driver.bench.circuit_svg
    driver.workspace.undo()
    assert driver.bench.circuit is before


def test_a_mixture_takes_steps_and_its_curve_never_doubles_back(drive, table):
    driver = drive(table=table.head(10))
    driver.learn_panel.choose("learner", "mixture")
    status = learned(driver)
    assert status["text"] == f"Finished after {status['last']} steps"
    rows = [{"step": step, "size": size} for step, size in enumerate([5, 40, 90, 30, 60])]
    assert [point["step"] for point in _points(rows)] == [0, 3, 4]


def test_stepping_then_training_the_chosen_model(drive, table):
    driver = drive(table=table, constraints="A _|_ C")
    for _ in range(4):
        driver.learn_panel.step()
    driver.wait()
    assert [point["step"] for point in driver.bench.learn_points] == [0, 1, 2, 3]
    size = driver.bench.circuit.num_parameters
    assert driver.train()["phase"] == "finished"
    assert driver.bench.circuit.num_parameters == size
    assert wb.violation(driver.bench.circuit, "A _|_ C") < 1e-8
    trained = driver.bench.circuit
    driver.learn_panel.show(0)
    driver.wait()
    driver.workspace.undo()
    assert driver.bench.circuit is trained


@pytest.mark.parametrize("target", [None, "B"])
def test_every_choice_in_the_menus_learns(drive, table, target):
    driver = drive(wb.learn_naive_bayes(table, target="B").circuit, table[:600])
    driver.learn_panel.choose("target", target)
    for option, choices in (("vtree", learners.vtrees), ("learner", learners.learners)):
        for choice in choices(Learning(target)):
            driver.learn_panel.choose(option, choice)
            status = learned(driver)
            assert (status["error"], status["finished"]) == ("", True), choice
        driver.learn_panel.choose("vtree", "auto") if option == "vtree" else None


def test_identifiers_are_refused_with_an_offer_to_tidy(drive, table):
    driver = drive(table=table)
    raw = Data("raw", table.assign(height=np.linspace(1, 2, len(table)), name=table.index.astype(str)))
    driver.workspace.edit("opening", lambda document: opening.with_table(document, raw, held_out=False))
    assert learned(driver)["offers_tidying"]
    driver.learn_panel.tidy()
    assert learned(driver)["finished"]
    assert [variable.name for variable in driver.bench.circuit.variables] == [*table, "height"]


def test_a_wide_table_alone_gets_a_tree(drive):
    rows = np.random.default_rng(0).integers(0, 2, (200, 60))
    assert drive(table=rows).bench.circuit.num_parameters < 240


def test_the_last_run_stays_for_comparison_while_it_is_comparable(drive, table):
    driver = drive(table=table)
    learned(driver)
    points = driver.bench.learn_points
    driver.learn_panel.choose("vtree", "balanced")
    learned(driver)
    assert driver.bench.learn_earlier["points"] == points
    driver.learn_panel.choose("target", "B")
    driver.wait()
    assert driver.bench.learn_earlier is None


@pytest.mark.parametrize("learner", ["default", "spn"])
def test_the_ticked_constraints_are_obeyed_unless_that_is_turned_off(drive, table, learner):
    driver = drive(table=table[["A", "B", "C"]], constraints="A _|_ C")
    driver.learn_panel.choose("learner", learner)
    status = learned(driver)
    assert (status["constrained"], status["shown"]["candidate"]) == (True, True)
    assert wb.violation(driver.bench.circuit, "A _|_ C") < 1e-8
    driver.learn_panel.set_constrained(False)
    assert not learned(driver)["constrained"]
    assert wb.violation(driver.bench.circuit, "A _|_ C") > 1e-6
    assert driver.bench.learn_earlier["name"].endswith("under 1 constraint")


def test_a_search_does_not_go_on_under_constraints_that_have_changed(drive, table):
    driver = drive(table=table[["A", "C"]])
    driver.learn_panel.step()
    driver.wait()
    driver.bench.constraints = "always A -> C"
    learned(driver)
    assert driver.bench.circuit.prob("A and not C") == 0


def test_a_constraint_may_name_a_value_that_only_the_circuit_has(drive, table):
    rows = table[["A", "B"]]
    driver = drive(wb.full_table(rows), rows[rows["B"] != 2], constraints="P(B=2) = 0.1")
    assert learned(driver)["error"] == ""
    assert driver.bench.circuit.prob("B=2") == pytest.approx(0.1)


def test_learning_keeps_a_declared_order_that_is_also_the_alphabets(drive):
    grades = pd.Categorical(list("abc") * 20, ordered=True)
    table = pd.DataFrame({"grade": grades, "passed": [0, 1] * 30})
    driver = drive(table=table, constraints=["P(grade >= b) = 0.5"])
    assert learned(driver)["error"] == ""
    assert driver.bench.circuit.prob("grade >= b") == pytest.approx(0.5)
