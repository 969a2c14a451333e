"""Whatever an edit drops is announced, and only that."""

import pandas as pd
import pytest

import workbench as wb

PARITY = "admit _|_ gender"


def test_going_from_example_to_example_names_only_what_the_user_added(drive):
    driver = drive(constraints=[PARITY])
    driver.toolbar_panel.example("lawn")
    assert driver.bench.screen_notice == ""
    driver.constraints_panel.add("P(rain=1) = 0.25")
    driver.toolbar_panel.example("asia")
    assert driver.bench.screen_notice == "Set aside: P(rain=1) = 0.25. Undo brings everything back."


def test_the_notice_lasts_as_long_as_one_undo_keeps_its_promise(drive):
    driver = drive(table=wb.dataset("berkeley"))
    driver.toolbar_panel.example("lawn")
    assert "the table your table" in driver.bench.screen_notice
    driver.workspace.undo()
    assert driver.bench.screen_notice == ""
    driver.toolbar_panel.example("lawn")
    driver.training_panel.set_smoothing(2)
    assert driver.bench.screen_notice == ""


def test_a_learned_circuit_announces_the_drawing_that_it_replaces(drive):
    driver = drive(table=wb.dataset("berkeley"), drawing="")
    driver.edit_panel.declare("admit: Admitted, Rejected")
    driver.edit_panel.add("sum")
    driver.learn_panel.step()
    driver.wait()
    assert driver.workspace.document.draft is None
    assert "unfinished drawing" in driver.bench.screen_notice


def test_what_was_asked_for_goes_without_saying(drive):
    driver = drive(table=wb.dataset("berkeley"), constraints=[PARITY])
    driver.constraints_panel.remove(PARITY)
    assert driver.bench.screen_notice == ""


@pytest.mark.parametrize("ticked", [True, False])
def test_adding_a_listed_constraint_ticks_it_and_keeps_its_weight(drive, ticked):
    soft = wb.Constraint(PARITY, weight=7)
    driver = drive(constraints=[soft])
    driver.constraints_panel.change(PARITY, on=ticked)
    driver.constraints_panel.add(f" {PARITY} ")
    assert driver.bench.constraints == (soft,)


def test_query_takes_the_parents_that_a_listed_constraint_declares(drive):
    table = wb.dataset("berkeley")
    circuit = wb.fit(wb.full_table(table), table).circuit
    driver = drive(circuit, suggestions="P(admit | do(dept=A)) = P(admit) with parents(dept) = gender")
    driver.query_panel.begin()
    driver.query_panel.put("done", "dept", "A")
    driver.wait()
    admitted = sum(
        circuit.prob(f"gender={g}") * circuit.prob(f"admit=Admitted | dept=A, gender={g}") for g in ("Male", "Female")
    )
    assert driver.bench.query_answer["marginals"]["admit"][0] == pytest.approx(admitted)


def test_a_table_given_in_code_says_which_columns_were_left_out(drive):
    table = pd.DataFrame({"id": range(300), "dose": [n / 7 for n in range(300)], "cured": [0, 1] * 150})
    assert drive(table=table).bench.screen_notice == "Left out id (it numbers the rows)."


def test_training_that_rebuilds_announces_the_node_names(drive):
    named = wb.example("mixture")
    driver = drive(named, named.sample(200, seed=0), constraints=["X1 _|_ X2"])
    driver.training_panel.set_method("rebuild")
    driver.train()
    assert "node names" in driver.bench.screen_notice
    driver.workspace.undo()
    assert driver.bench.circuit.names == named.names
