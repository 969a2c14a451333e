"""Numbers and soft evidence in the Query panel."""

import json

import numpy as np
import pytest

import workbench as wb
from workbench.workspace.query import exponent_text
from workbench.workspace.storage.documents import read_file

ILL, AGE, X = wb.Variable("ill"), wb.Numeric("my age", edges=[20, 40, 80]), wb.Numeric("x")
PATIENTS = 0.25 * ILL * AGE([0.2, 0.8]) * X.normal(0, 1) + 0.75 * ~ILL * AGE([0.6, 0.4]) * X.normal(1, 1)


@pytest.fixture
def driver(drive):
    found = drive(PATIENTS)
    found.query_panel.begin()
    return found


def answer(driver):
    driver.wait()
    assert driver.bench.query_error == ""
    return driver.bench.query_answer


def test_a_value_a_range_and_a_soft_range_are_evidence(driver):
    query = driver.query_panel
    query.put("observed", "my age", "50.5")
    found = answer(driver)
    assert (found["marginals"]["ill"][1], found["evidence"], found["measure"]) == (
        pytest.approx(0.4),
        "0.0125",
        "Density",
    )
    assert found["densities"]["my age"]["points"] == [[50.5, pytest.approx(1)]]
    query.put_range("my age", "30", "")
    found = answer(driver)
    assert (found["marginals"]["ill"][1], found["evidence"], found["measure"]) == (
        pytest.approx(0.3),
        "0.75",
        "Probability",
    )
    assert min(float(row[1]) for row in found["samples"]) >= 30
    picture = found["densities"]["my age"]
    ages = np.linspace(picture["low"], picture["high"], len(picture["heights"]), endpoint=False)
    assert np.interp([25, 35, 60], ages, picture["heights"]) == pytest.approx([0, 1, 0.5])
    assert picture["summary"] == "mean 51.67; 90% from 31.5 to 77"
    query.weigh("my age", "outside", 0.5)
    found = answer(driver)
    assert (found["marginals"]["ill"][1], found["evidence"]) == (pytest.approx(0.2375 / 0.875), "0.875")


def test_soft_evidence_on_a_label_moves_the_numbers(driver):
    driver.query_panel.weigh("ill", "1", 3)
    found = answer(driver)
    assert found["marginals"]["ill"] == pytest.approx([0.5, 0.5])
    assert found["densities"]["x"]["summary"].startswith("mean 0.5;")
    driver.query_panel.weigh("ill", "1", 1)
    assert driver.workspace.document.question.names == []


def test_evidence_is_saved_undone_and_announced_when_set_aside(driver, tmp_path):
    query, workspace = driver.query_panel, driver.workspace
    query.weigh("ill", "0", 0.25)
    query.put_range("my age", "", "45.5")
    query.weigh("my age", "outside", 0.1)
    query.put("observed", "x", "-1e-7")
    asked, before = workspace.document.query, answer(driver)
    wb.save(driver.bench, tmp_path / "work.json")
    assert read_file(tmp_path / "work.json").query == asked
    query.clear()
    assert (answer(driver)["evidence"], workspace.notice) == (None, "")
    workspace.undo()
    assert answer(driver) == before
    with pytest.warns(wb.WorkbenchWarning, match="evidence on x"):
        driver.bench.circuit = ILL(0.5) * AGE([0.5, 0.5])
    assert workspace.document.question == asked.without("x")

    saved = json.loads((tmp_path / "work.json").read_text())
    saved["workbench"]["query"]["ranges"]["my age"]["high"] = None
    (tmp_path / "work.json").write_text(json.dumps(saved))
    with pytest.raises(wb.WorkbenchError, match="needs an end"):
        read_file(tmp_path / "work.json")


@pytest.mark.parametrize(
    ("action", "arguments", "words"),
    [
        ("put", ("observed", "x", "tall"), "is a number"),
        ("put", ("observed", "x", "inf"), "is a number"),
        ("put_range", ("x", "5", "2"), "lower end first"),
        ("put_range", ("ill", "0", "1"), "not a number"),
        ("weigh", ("x", "inside", 2), "needs a range"),
        ("weigh", ("ill", "1", -2), "0 or more"),
        ("weigh", ("ill", "1", 0), "rule out every"),
    ],
)
def test_bad_evidence_changes_nothing(driver, action, arguments, words):
    driver.query_panel.put("observed", "ill", "1")
    before = driver.workspace.document
    with pytest.raises(wb.WorkbenchError, match=words):
        driver.query_panel.action(action)(*arguments)
    assert driver.workspace.document is before


@pytest.mark.parametrize(
    "variable",
    [
        wb.Numeric("v", points=[7]),
        wb.Numeric("v", [0, 3], whole=True),
        wb.Numeric("v", [0, 1e18], whole=True),
        wb.Numeric("v", [1e-300, 2e-300, 1e300]),
    ],
)
def test_awkward_numbers_have_pictures(drive, variable):
    driver = drive(variable([1 / len(variable.values)] * len(variable.values)) * ILL(0.5))
    driver.query_panel.begin()
    picture = answer(driver)["densities"]["v"]
    assert picture["low"] < picture["high"]
    assert max(picture["heights"]) == 1 or picture["points"] == [[7, 1]]
    json.dumps(picture, allow_nan=False)


def test_rounding_up_to_ten_moves_to_the_next_power():
    assert [exponent_text(np.log(value)) for value in (9.99e-5, 9.996e-5, 1000)] == ["9.99e-5", "1e-4", "1e3"]
