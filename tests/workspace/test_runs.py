"""A run is a record of what was run: its labels, its curves, and the files made from them."""

import base64
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import CategoricalNB

import workbench as wb
from tests.oracle import random_mixture
from workbench.panels.toolbar.exports import subject_of
from workbench.views.plots.style import DARK, PAPER
from workbench.workspace.storage.documents import read_file

PARITY, WITHIN, RULE = "admit _|_ gender", "admit _|_ gender | dept", "P(admit=Admitted | dept=F) = 1"


@pytest.fixture
def table():
    return wb.dataset("berkeley")


@pytest.fixture
def berkeley(drive, table):
    return lambda *ticked, **options: drive(None, table, ticked, **{"smoothing": 0, "suggestions": [WITHIN]} | options)


def pinned(driver):
    driver.training_panel.pin()
    driver.wait()
    return driver.workspace.document.pins[-1]


def learned(driver, **choices):
    for option, value in choices.items():
        driver.learn_panel.choose(option, value)
    driver.learn_panel.learn()
    driver.wait()
    return driver.bench.learn_status


@pytest.mark.parametrize("finished", [True, False])
def test_a_pin_is_named_from_its_run_whatever_the_controls_say(berkeley, finished):
    driver = berkeley(wb.Constraint(PARITY, weight=3))
    driver.workspace.train(steps=np.inf if finished else 2)
    driver.wait()
    driver.constraints_panel.change(PARITY, on=False)
    driver.constraints_panel.change(WITHIN, on=True)
    driver.training_panel.set_method("projected")
    driver.training_panel.set_smoothing(2)
    assert pinned(driver).name == f"1: lagrangian, {PARITY} (soft, weight 3)"
    facts = driver.bench.training_pins[0]["facts"]
    assert facts[:3] == [
        f"Constraints: {PARITY} (soft, weight 3).",
        "Method: lagrangian.",
        "Settings: smoothing 0, seed 0.",
    ]
    assert facts[3].endswith("4,526 rows.")
    assert driver.bench.compare_models["facts"] == [facts, facts]


def test_the_penalty_method_makes_no_constraint_hard(berkeley):
    driver = berkeley(PARITY, method="penalty")
    driver.train()
    assert pinned(driver).name == f"1: penalty, {PARITY} (soft, weight 100)"


def test_a_pin_holds_the_curves_of_one_run(berkeley, table):
    driver = berkeley(PARITY)
    driver.train()
    halfway = driver.bench.circuit
    driver.constraints_panel.change(PARITY, on=False)
    driver.constraints_panel.change(WITHIN, on=True)
    driver.train()
    history = wb.fit(halfway, table, constraints=WITHIN, smoothing=0).history
    points = pinned(driver).points
    assert [(p["step"], p["train"]) for p in points] == list(
        zip(history["step"], history["log_likelihood"], strict=True)
    )
    assert all(list(point["violations"]) == [WITHIN] for point in points)

    driver.constraints_panel.change(WITHIN, on=False)
    driver.train()
    assert not any(point["violations"] for point in driver.bench.training_curves["points"])


def test_a_curve_says_which_rows_it_covers(berkeley, table, tmp_path):
    driver = berkeley(RULE)
    driver.train()
    driver.constraints_panel.change(RULE, on=False)
    assert pinned(driver).circuit.prob("admit=Rejected and dept=F") == 0
    driver.train()
    pinned(driver)
    assert [pin["rows"] for pin in driver.bench.training_pins] == [", 3,858 rows", ""]

    wb.save(driver.bench, tmp_path / "work.json")
    before, after = driver.workspace.document, read_file(tmp_path / "work.json")
    assert after.table.stamp == before.table.stamp
    for old, new in zip(before.pins, after.pins, strict=True):
        assert (new.setup, new.best, new.model, new.points) == (old.setup, old.best, old.model, old.points)

    driver.bench.table = table.assign(gender=table["gender"][::-1].to_numpy())
    driver.wait()
    assert driver.bench.training_pins[1]["rows"].startswith(", 4,526 rows of ")


def test_exported_curves_hold_pins_the_best_fit_and_marks(berkeley, table, tmp_path):
    driver = berkeley(PARITY)
    driver.train()
    pin = pinned(driver)
    driver.constraints_panel.change(PARITY, on=False)
    driver.train()
    driver.constraints_panel.change(WITHIN, on=True)
    driver.training_panel.set_method("projected")
    driver.train()
    curves = driver.bench.training_curves
    driver.toolbar_panel.save("history", "curves.csv", str(tmp_path))
    found = wb.read_table(tmp_path / "curves.csv")
    kept, live = (found[found["run"] == name] for name in (pin.name, "on the screen"))
    assert list(kept["train"]) == pytest.approx([point["train"] for point in pin.points])
    assert list(live["train"]) == pytest.approx([point["train"] for point in curves["points"]])
    shares = table.value_counts(normalize=True)
    assert (
        kept["unconstrained_best"].iloc[0]
        == live["unconstrained_best"].iloc[-1]
        == pytest.approx(shares @ np.log(shares))
    )
    assert live.dropna(subset="mark")[["step", "mark", "method"]].to_numpy().tolist() == [
        [curves["marks"][0]["step"], f"+ {WITHIN}; method projected", "projected"]
    ]
    assert live["method"].iloc[0] == "lagrangian"

    figure = subject_of(driver.workspace, "history", "curves.PNG")
    words = " ".join(text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text")))
    assert all(part in words for part in ("run 1", "unconstrained best", "method projected", f"{PARITY} (hard)"))
    driver.training_panel.reset()
    assert set(subject_of(driver.workspace, "history", "curves.csv")["run"]) == {pin.name}


@pytest.mark.parametrize("method", ["lagrangian", "rebuild"])
def test_restore_changes_only_the_model(drive, method):
    driver = drive(constraints=[PARITY], method=method)
    before = driver.workspace.document
    driver.train()
    pin = pinned(driver)
    driver.training_panel.reset()
    driver.compare_panel.restore(pin.name)
    after = driver.workspace.document
    assert (after.circuit, after.start, after.name, after.example) == (
        pin.circuit,
        before.start,
        before.name,
        before.example,
    )
    assert after.settings == before.settings
    assert pinned(driver).setup == pin.setup
    driver.training_panel.reset()
    assert driver.bench.circuit is before.start


def test_restoring_a_run_of_another_circuit_says_where_reset_leads(berkeley):
    driver = berkeley(smoothing=0.25)
    pin = pinned(driver)
    learned(driver, learner="chow-liu")
    driver.compare_panel.restore(pin.name)
    document = driver.workspace.document
    assert (document.name, document.start, document.settings.smoothing) == ("full table", pin.circuit, 0.25)
    assert "Reset now returns to it" in driver.workspace.notice


def test_step_leaves_a_finished_search_alone(berkeley):
    driver = berkeley()
    status, points, circuit = learned(driver), driver.bench.learn_points, driver.bench.circuit
    driver.learn_panel.step()
    driver.wait()
    assert (driver.bench.learn_status, driver.bench.learn_points, driver.bench.circuit) == (status, points, circuit)


@pytest.mark.parametrize("target", [None, "B"])
def test_best_follows_the_rule_that_it_states(drive, target):
    driver = drive(table=random_mixture(1, [2, 3, 2, 2, 2]).sample(1500))
    learned(driver, target=target)
    status = learned(driver, vtree="balanced")
    exported = subject_of(driver.workspace, "growth", "curves.csv")
    earlier, rows = (part for _, part in exported.groupby("run", sort=False))
    assert len(earlier) == len(driver.bench.learn_earlier["points"])
    fits = rows["valid_log_likelihood"]
    merits = rows["accuracy"][fits > fits.cummax().shift(fill_value=-np.inf)] if target else fits
    assert list(rows.index[rows["shown"]]) == [merits.idxmax()]
    assert ("highest training accuracy" if target else "highest held-out log-likelihood") in status["criterion"]


def test_naive_bayes_and_tan_show_their_accuracy(drive):
    rows = random_mixture(1, [2, 3, 2, 2, 2]).sample(900)
    train, valid = rows[:600], rows[600:]
    driver = drive(table=train, valid=valid)
    shown = learned(driver, target="B", learner="naive-bayes")["shown"]
    codes = rows.apply(lambda column: pd.factorize(column)[0])
    features, classes = codes.drop(columns="B"), codes["B"]
    right = CategoricalNB().fit(features[:600], classes[:600]).predict(features) == classes
    assert (shown["accuracy"], shown["valid_accuracy"]) == pytest.approx((right[:600].mean(), right[600:].mean()))

    shown = learned(driver, learner="tan")["shown"]
    values = rows["B"].unique()
    guesses = np.argmax([driver.bench.circuit.log_prob(valid.assign(B=value)) for value in values], axis=0)
    assert shown["valid_accuracy"] == pytest.approx((np.asarray(values)[guesses] == valid["B"]).mean())


@pytest.mark.parametrize("style", [PAPER, DARK])
def test_no_two_lines_of_a_figure_share_colour_and_dashes(style):
    assert len({(look["color"], look["linestyle"]) for look in map(style.series, range(500))}) == 500


def test_a_saved_svg_brings_its_own_background(berkeley, tmp_path):
    driver = berkeley(PARITY)
    picture = ElementTree.fromstring(driver.pictures_panel.draw("viewer", 1, "probabilities", 600, 300, dark=True))
    assert f"fill: {DARK.paper}" in picture.find(".//{*}g/{*}g/{*}path").get("style")
    driver.toolbar_panel.save("drawing", "circuit.svg", str(tmp_path))
    assert ElementTree.parse(tmp_path / "circuit.svg").find(".//{*}polygon").get("fill") == "white"


def test_the_chosen_format_makes_curves_a_figure(berkeley, tmp_path):
    driver = berkeley(PARITY)
    driver.train()
    driver.toolbar_panel.save("history", "my curves", str(tmp_path), extension=".svg")
    assert ElementTree.parse(tmp_path / "my curves.svg").getroot().tag.endswith("svg")
    [file] = driver.toolbar_panel.download("history", "my curves", extension=".pdf")["files"]
    assert base64.b64decode(file["base64"]).startswith(b"%PDF")


def test_a_paused_run_in_python_has_only_its_own_history(berkeley):
    driver = berkeley(PARITY)
    driver.train()
    driver.constraints_panel.change(WITHIN, on=True)
    driver.workspace.train(steps=2)
    driver.wait()
    assert list(driver.bench.run.history["step"]) == [0, 1, 2]


def test_pins_of_other_variables_stay_off_the_charts(berkeley):
    driver = berkeley(PARITY)
    driver.train()
    pin = pinned(driver)
    driver.toolbar_panel.example("rainbow")
    driver.wait()
    assert (driver.workspace.document.pins, driver.bench.training_pins) == ((pin,), [])
