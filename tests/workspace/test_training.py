import threading

import numpy as np

import workbench as wb
from workbench.engine.training.records import Step
from workbench.workspace.background import THREAD_NAME
from workbench.workspace.jobs.trace import MAX_POINTS, Trace

PARITY, WITHIN_DEPARTMENTS = "admit _|_ gender", "admit _|_ gender | dept"


def held_at_first_step(driver):
    """Starts training so slowly paced that it rests after step 1."""
    driver.training.first_step_seconds = 1000
    driver.training_panel.train()
    driver.wait(lambda: driver.training.trace.step == 1)
    driver.training.first_step_seconds = 0


def test_pausing_and_stepping_do_not_change_the_result(drive):
    driver = drive(constraints=[PARITY])
    start = driver.bench.circuit
    held_at_first_step(driver)
    driver.training_panel.pause()
    driver.wait()
    assert (driver.training.phase, driver.training.trace.step) == ("paused", 1)
    driver.training_panel.step()
    driver.training_panel.step()
    driver.wait()
    assert (driver.training.phase, driver.training.trace.step) == ("paused", 3)
    driver.train()
    run = wb.fit(start, wb.dataset("berkeley"), constraints=[PARITY], smoothing=0, progress=False)
    assert [point["train"] for point in driver.training.trace.points] == list(run.history["log_likelihood"])


def test_a_toggle_takes_effect_at_the_next_step_and_leaves_a_mark(drive):
    driver = drive(constraints=[PARITY])
    held_at_first_step(driver)
    driver.constraints_panel.change(WITHIN_DEPARTMENTS, on=True)
    driver.wait()
    curves = driver.bench.training_curves
    assert curves["marks"] == [{"step": 1, "label": f"+ {WITHIN_DEPARTMENTS}"}]
    assert all(WITHIN_DEPARTMENTS in point["violations"] for point in curves["points"] if point["step"] > 1)
    assert wb.violation(driver.bench.circuit, WITHIN_DEPARTMENTS) <= 1e-8


def test_reset_and_training_can_be_undone(drive):
    driver = drive(constraints=[PARITY])
    start = driver.bench.circuit
    driver.train()
    trained = driver.bench.circuit
    driver.training_panel.reset()
    assert driver.bench.circuit is start
    assert driver.bench.training_curves["points"] == []
    for move, expected in (("undo", trained), ("undo", start), ("redo", trained)):
        getattr(driver.workspace, move)()
        assert driver.bench.circuit is expected


def test_closing_in_mid_run_leaves_no_thread(drive):
    driver = drive(constraints=[PARITY])
    held_at_first_step(driver)
    threads = [thread for thread in threading.enumerate() if thread.name == THREAD_NAME]
    driver.bench.close()
    for thread in threads:
        thread.join(60)
    assert threads
    assert not any(thread.is_alive() for thread in threads)
    assert driver.training.trace.step == 1


def test_a_long_history_is_bounded_and_keeps_its_ends_and_marks():
    trace = Trace()
    for index in range(5001):
        trace.add(Step(index, -np.inf, make_circuit=None))
        if index == 777:
            trace.mark("toggle")
    steps = [point["step"] for point in trace.points]
    assert MAX_POINTS / 2 <= len(steps) <= MAX_POINTS
    assert {0, 777, 5000} <= set(steps)
    assert max(np.diff(steps)) <= 2 * 5000 / MAX_POINTS
    assert trace.points[0]["train"] is None
