"""The Pictures panel, without a browser."""

import pytest

import workbench as wb

PARITY = "admit _|_ gender"


def ask(driver, turn, kind="probabilities", dark=False):
    return driver.pictures_panel.draw("viewer", turn, kind, 650, 260, dark)


def activities(driver):
    seen = []
    driver.workspace.observe(lambda: seen.append(driver.bench.pictures_activity))
    return seen


def test_it_asks_for_a_constraint(drive):
    with pytest.raises(wb.WorkbenchError, match="Tick a constraint"):
        ask(drive(), 1)


def test_training_and_a_new_theme_need_no_new_fit(drive):
    driver = drive(constraints=[PARITY])
    light, revision = ask(driver, 1), driver.bench.pictures_revision
    driver.train()
    seen = activities(driver)
    assert ask(driver, 2, dark=True) != light
    assert (seen, driver.bench.pictures_revision) == (["Drawing", ""], revision)


@pytest.mark.parametrize("cause", ["leaving", "an edit"])
def test_stale_work_stops(drive, cause):
    driver = drive(constraints=[PARITY])
    seen = activities(driver)

    def interrupt():
        if seen[-1] == "Fit 2 of 11" and cause == "leaving":
            driver.pictures_panel.cancel("viewer", 2)
        elif seen[-1] == "Fit 2 of 11":
            driver.training_panel.set_smoothing(2)

    driver.workspace.observe(interrupt)
    assert ask(driver, 1, "tradeoff") is None
    assert set(seen) == {"Starting", "Fit 1 of 11", "Fit 2 of 11", ""}
