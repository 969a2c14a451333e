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


def choose(driver, **choices):
    for option, value in choices.items():
        driver.pictures_panel.choose(option, value)


def judged(driver, kind="audit"):
    assert ask(driver, 1, kind).lstrip().startswith("<?xml")
    return driver.pictures_panel._decisions.found[kind]


def test_an_audit_needs_only_the_class(drive):
    driver = drive()
    with pytest.raises(wb.WorkbenchError, match="Choose the class"):
        ask(driver, 1, "audit")
    choose(driver, target="admit")
    assert driver.bench.learn_menus["chosen"]["target"] == "admit"
    assert driver.bench.pictures_fairness["menus"]["group"]["chosen"] == "gender"
    choose(driver, group="")
    with pytest.raises(wb.WorkbenchError, match="the groups"):
        ask(driver, 1, "price")
    choose(driver, group="gender", positive="Admitted", target="gender")
    menus = driver.bench.pictures_fairness["menus"]
    assert (menus["group"]["chosen"], menus["positive"]["chosen"]) == ("admit", "Male")


def test_the_classifier_is_judged_on_rows_it_never_saw_and_trained_once(drive):
    driver = drive()
    choose(driver, target="admit", positive="Admitted", group="gender")
    train, test = wb.hold_out(wb.dataset("berkeley"), 0.3)
    model = wb.CircuitClassifier().fit(train.drop(columns="admit"), train["admit"])
    audit, seen = judged(driver), activities(driver)
    assert audit.equals(model.audit(test, "admit", "gender", positive="Admitted"))
    assert "trained on 3,168 rows, on 1,358 held-out rows" in audit.attrs["caption"]
    choose(driver, enforced="demographic_parity")
    assert judged(driver).gaps["selection_rate"] < 0.06 < 0.3 < audit.gaps["selection_rate"]
    assert judged(driver, "price")["gap"].iloc[-1] == pytest.approx(audit.gaps["selection_rate"])
    assert "Training the classifier" not in seen


def test_the_audit_of_the_circuit_follows_its_training(drive):
    driver, table = drive(), wb.dataset("berkeley")
    choose(driver, target="admit", positive="Admitted", model="circuit", group="gender", also="dept")
    judged(driver)
    driver.train()
    admitted = (table["admit"] == "Admitted").groupby([table["gender"], table["dept"]], observed=True).mean()
    audit = judged(driver)
    assert list(audit["selection_rate"]) == list(admitted > 0.5)
    assert "4,526 training rows" in audit.attrs["caption"]
