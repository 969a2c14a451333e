"""A notebook reads, assigns, observes and links a workbench, with no browser."""

import threading
import warnings

import comm
import ipywidgets
import numpy as np
import pandas as pd
import pytest
import traitlets

import workbench as wb

PARITY, GIVEN_DEPT = "admit _|_ gender", "admit _|_ gender | dept"
NAMES = ["circuit", "table", "constraints", "selection", "run"]


class Holder(traitlets.HasTraits):
    value = traitlets.Any()


def heard(bench, names=NAMES):
    changes = []
    bench.observe(changes.append, names=names)
    return changes


def click(bench, panel, action, **arguments):
    """The message that the browser sends."""
    bench._handle_custom_msg({"id": 0, "panel": panel, "action": action, "arguments": arguments}, [])


def listed(bench):
    return [(entry["text"], entry["on"]) for entry in bench.constraints_entries]


def test_what_a_new_workbench_holds(drive):
    bench = drive(constraints=PARITY).bench
    assert set(NAMES) <= set(bench.trait_names())
    assert not set(NAMES) & set(bench.get_state())
    pd.testing.assert_frame_equal(bench.table, wb.dataset("berkeley"))
    assert (bench.constraints, bench.selection, bench.run) == ((wb.Constraint(PARITY),), None, None)
    assert drive(wb.example("lawn")).bench.table is None
    with pytest.raises(traitlets.TraitError, match="read-only"):
        bench.run = None


@pytest.mark.parametrize("name", ["circuit", "table", "constraints"])
def test_an_assignment_is_one_change_and_one_undo_step(drive, name):
    driver = drive()
    bench, table = driver.bench, wb.dataset("berkeley")
    value = {"circuit": wb.fit(bench.circuit, table[::7]).circuit, "table": table[::2], "constraints": PARITY}[name]
    document, old, changes = bench._document, getattr(bench, name), heard(bench, traitlets.All)
    for _ in range(2):
        setattr(bench, name, value)
    setattr(bench, name, getattr(bench, name))
    [change] = changes
    assert (change.name, change.old is old, change.new is getattr(bench, name)) == (name, True, True)
    assert bench._document.settings == document.settings
    assert len(driver.workspace.past) == 1
    bench.undo()
    assert bench._document == document
    bench.redo()
    driver.wait()
    assert [change.name for change in changes] == [name] * 3


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("circuit", value) for value in (None, "lawn", pd.DataFrame({"a": [1]}))),
        *(("table", value) for value in ("rows.csv", 3, pd.DataFrame({"admit": []}), np.zeros((2, 9)))),
        *(("constraints", value) for value in ("admit _|_", [GIVEN_DEPT, "admit _|_ age"], 3, "P(admit=maybe) = 0.1")),
        ("constraints", [PARITY, wb.Constraint(PARITY, weight=1)]),
        *(("selection", value) for value in (-1, 10**6, "root", 1.5)),
    ],
)
def test_a_refused_value_changes_nothing(drive, name, value):
    driver = drive(constraints=PARITY)
    bench = driver.bench
    document, old, changes = bench._document, getattr(bench, name), heard(bench)
    with pytest.raises(wb.WorkbenchError):
        setattr(bench, name, value)
    driver.wait()
    assert (bench._document is document, getattr(bench, name) is old, changes) == (True, True, [])
    assert not driver.workspace.past


def test_assigned_constraints_are_ticked_and_the_list_keeps_the_rest(drive):
    bench = drive(constraints=PARITY).bench
    for share in (0.3, 0.4):
        bench.constraints = f"P(dept=A) = {share}"
    assert listed(bench) == [(PARITY, False), (GIVEN_DEPT, False), ("P(dept=A) = 0.4", True)]
    soft = wb.Constraint(GIVEN_DEPT, weight=7)
    bench.constraints = iter([soft, PARITY])
    assert bench.constraints == (soft, wb.Constraint(PARITY))
    bench.constraints = None
    click(bench, "constraints", "change", text=GIVEN_DEPT, on=True)
    assert bench.constraints == (soft,)
    assert sorted(listed(bench)) == [(PARITY, False), (GIVEN_DEPT, True)]


def test_what_an_assignment_sets_aside_is_announced(drive):
    table = wb.dataset("berkeley")
    bench, lawn = drive(constraints=PARITY, valid=table[:50]).bench, wb.example("lawn")
    with pytest.warns(wb.WorkbenchWarning) as caught:
        bench.circuit = lawn
    aside, mismatch = (str(each.message) for each in caught)
    assert PARITY in aside
    assert "held-out" in aside
    assert "no column for" in mismatch
    assert (bench.circuit, bench.constraints, bench.screen_notice) == (lawn, (), aside)
    with pytest.raises(wb.WorkbenchError, match="no column for"):
        bench.train()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        bench.table = lawn.sample(50)
    bench.undo(), bench.undo()
    assert (bench.constraints, len(bench._document.valid.frame)) == ((wb.Constraint(PARITY),), 50)

    drawing = drive(drawing="").bench
    with pytest.warns(wb.WorkbenchWarning, match="unfinished drawing"):
        drawing.circuit = lawn


def test_a_table_is_a_copy_and_is_not_corrected_twice(drive):
    driver = drive(table=pd.DataFrame({"age": np.linspace(1, 90, 200), "ill": [0, 1] * 100}))
    bench = driver.bench
    driver.data_panel.set_bins("age", "5")
    driver.toolbar_panel.model_table()
    driver.data_panel.hold_out(20)
    rows = bench.table
    rows.loc[rows.index[:80], "ill"] = 1
    assert not rows.equals(bench._document.table.frame)
    with pytest.warns(wb.WorkbenchWarning, match="held-out rows.*bins"):
        bench.table = rows
    pd.testing.assert_frame_equal(bench.table, rows)
    bench.train(wait=True)
    assert bench.circuit.prob("ill=1") == pytest.approx(rows["ill"].mean(), abs=0.02)


def test_clicks_are_heard_at_once_on_the_thread_that_got_them(drive):
    bench, threads = drive().bench, []
    changes = heard(bench)
    bench.observe(lambda _: threads.append(threading.current_thread()))
    click(bench, "constraints", "change", text=PARITY, on=True)
    click(bench, "constraints", "change", text=GIVEN_DEPT, weight=3)
    click(bench.panel("circuit"), "circuit", "select", node=2)
    click(bench, "toolbar", "undo")
    click(bench, "toolbar", "undo")
    assert [(change.name, change.new) for change in changes] == [
        *(("constraints", (wb.Constraint(PARITY),)), ("selection", 2), ("constraints", ()))
    ]
    assert threads == [threading.current_thread()] * 3
    bench.unobserve(changes.append, names=NAMES)
    bench.selection = 3
    assert (len(changes), bench.circuit_selected) == (3, 3)


def test_the_run_follows_training_and_ends_as_fit_does(drive):
    driver = drive(constraints=PARITY)
    bench, label = driver.bench, ipywidgets.Label()
    expected = wb.fit(bench.circuit, bench.table, constraints=PARITY, smoothing=0)
    start, changes = bench.circuit, heard(bench, "circuit")
    ipywidgets.dlink((bench, "run"), (label, "value"), lambda run: f"{run.log_likelihood:.6f}" if run else "")
    driver.training_panel.step()
    driver.wait()
    assert (bench.run.converged, list(bench.run.history["step"]), bench.run.circuit) == (False, [0, 1], bench.circuit)
    bench.train(wait=True)
    run = bench.run
    assert isinstance(run, wb.Run)
    assert run.converged
    assert (run.start, run.constraints, run.price) == (start, expected.constraints, pytest.approx(expected.price))
    pd.testing.assert_frame_equal(run.history, expected.history[run.history.columns])
    assert label.value == f"{expected.log_likelihood:.6f}"
    assert [change.old for change in changes] == [start, *(change.new for change in changes[:-1])]
    assert changes[-1].new is run.circuit is bench.circuit
    bench.constraints = GIVEN_DEPT
    assert bench.run is run
    bench.reset()
    assert (bench.run, bench.circuit, label.value) == (None, start, "")


def test_a_run_keeps_its_own_constraints_when_it_is_first_read_later(drive):
    bench = drive(constraints=PARITY).bench
    bench.train(wait=True)
    bench.constraints = GIVEN_DEPT
    assert (bench.run.constraints, bench.run.converged) == ((wb.Constraint(PARITY),), True)


def test_learning_is_heard(drive):
    driver = drive()
    changes = heard(driver.bench, ["circuit", "run"])
    click(driver.bench, "learn", "learn")
    driver.wait()
    last = {change.name: change.new for change in changes}
    assert last["circuit"] is last["run"].circuit is driver.bench.circuit


def test_an_observer_that_raises_is_seen_and_stops_nothing(drive, caplog):
    bench = drive(constraints=PARITY).bench
    bench.observe(lambda _: 1 / 0, names="circuit")
    changes = heard(bench, "circuit")
    bench.train(wait=True)
    assert bench.run.converged
    assert changes[-1].new is bench.circuit
    assert "ZeroDivisionError" in bench.screen_notice
    assert caplog.records[0].exc_info[0] is ZeroDivisionError
    bench._handle_custom_msg({"dismiss": True}, [])
    assert bench.screen_notice == ""


def test_observers_may_assign_during_training(drive):
    driver = drive(constraints=wb.Constraint(PARITY, weight=1))
    bench, stiff = driver.bench, wb.Constraint(PARITY, weight=500)
    driver.training.first_step_seconds = 0.1
    bench.observe(lambda change: setattr(bench, "circuit", change.new), names="circuit")
    bench.observe(lambda _: setattr(bench, "constraints", stiff), names="run")
    bench.train(wait=True)
    assert (bench.run.converged, bench.run.constraints, bench.screen_notice) == (True, (stiff,), "")
    expected = wb.fit(bench.run.start, bench.table, constraints=stiff, smoothing=0)
    assert bench.run.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-5)


def test_a_stuck_observer_holds_up_neither_training_nor_the_notebook(drive):
    driver = drive(constraints=PARITY)
    bench, entered, release = driver.bench, threading.Event(), threading.Event()
    bench.observe(lambda _: (entered.set(), release.wait(120)), names="run")
    changes = heard(bench, "constraints")
    driver.training_panel.train()
    try:
        assert entered.wait(120)
        driver.wait(lambda: bench.training_status["phase"] == "finished")
        bench.constraints = ()
        assert (bench.constraints, changes) == ((), [])
    finally:
        release.set()
    driver.wait()
    assert [change.new for change in changes] == [()]


def test_pause_and_failure(drive):
    driver = drive(constraints=PARITY)
    bench, driver.training.first_step_seconds = driver.bench, 60
    bench.observe(lambda change: len(change.new.history) > 1 and bench.pause(), names="run")
    bench.train(wait=True)
    assert (bench.training_status["phase"], bench.run.converged) == ("paused", False)
    with pytest.raises(wb.WorkbenchError, match="no data"):
        drive(wb.example("lawn")).bench.train()
    blank = pd.DataFrame({"rain": [None], "wet": [None]})
    with pytest.raises(wb.WorkbenchError):
        drive(wb.example("lawn"), blank, "P(rain=1) = P(wet=1 | do(rain=1))", method="rebuild").bench.train(wait=True)


def test_a_slider_is_linked_both_ways_and_interact_assigns(drive):
    bench, slider = drive().bench, ipywidgets.FloatSlider(5, max=500)
    both_ways = (lambda weight: wb.Constraint(PARITY, weight=weight), lambda ticked: ticked[0].weight)
    ipywidgets.link((slider, "value"), (bench, "constraints"), both_ways)
    slider.value = 20
    assert bench.constraints == (wb.Constraint(PARITY, weight=20),)
    click(bench, "constraints", "change", text=PARITY, weight=80)
    assert slider.value == 80
    bench.undo()
    assert (slider.value, bench.screen_notice) == (20, "")

    other = drive().bench
    control = ipywidgets.interactive(lambda p: setattr(other, "constraints", f"P(dept=A) = {p}"), p=(0.1, 0.9))
    control.children[0].value = 0.25
    assert other.constraints == (wb.Constraint("P(dept=A) = 0.25"),)


def test_two_workbenches_can_be_linked(drive):
    first, second, holder = drive(), drive(), Holder()
    for name in NAMES[:4]:
        ipywidgets.link((first.bench, name), (second.bench, name))
    ipywidgets.link((first.bench, "circuit"), (holder, "value"))
    second.bench.table = second.bench.table[::2]
    first.bench.table = first.bench.table[::2]
    second.bench.constraints, second.bench.selection = PARITY, 4
    first.bench.train(wait=True)
    assert first.bench.run.converged
    assert first.bench.circuit is second.bench.circuit is holder.value
    assert (len(first.bench.table), len(second.bench.table), first.bench.selection) == (1132, 1132, 4)
    assert first.bench.screen_notice == second.bench.screen_notice == ""


def test_a_widget_opens_with_all_its_state(drive, monkeypatch):
    opened, create = {}, comm.create_comm

    def record(**arguments):
        made = create(**arguments)
        opened[made.comm_id] = set(arguments["data"]["state"])
        return made

    monkeypatch.setattr(comm, "create_comm", record)
    bench = drive().bench
    panel = bench.panel("circuit", "edit")
    assert "circuit_svg" in opened[bench.model_id] & opened[panel.model_id]
    for widget in (bench, panel):
        assert opened[widget.model_id] == set(widget.get_state())
    panel.layout.width = "50%"
    assert ipywidgets.HBox([panel, bench]).children[0].layout.width == "50%"
