"""The gaps under each constraint, and the warning of a hidden group."""

import pandas as pd
import pytest

import workbench as wb

SMALL_GROUP = pd.DataFrame([(0, "few")] * 10 + [(0, "many"), (1, "many")] * 4995, columns=["y", "g"])


def gaps_of(driver, text):
    driver.wait()
    return driver.bench.constraints_gaps[text]


def test_a_small_group_is_named_until_training_closes_its_gap(drive):
    driver = drive(None, SMALL_GROUP, ["y _|_ g"], smoothing=0)
    shown = gaps_of(driver, "y _|_ g")
    assert [row["gap"] for row in shown["rows"]] == pytest.approx([0.4995, 0.4995, 0.0005, 0.0005])
    assert shown["rows"][0]["condition"] == "g=few"
    assert "P(y=1 | g=few) is 0, where P(y=1) is 0.4995" in shown["hidden"]
    driver.train()
    shown = gaps_of(driver, "y _|_ g")
    assert shown["hidden"] is None
    assert shown["rows"][0]["gap"] < 1e-5


def test_an_empty_group_is_listed_however_many_cases_come_first(drive):
    rows = [(d, f"g{g}", y) for d in (0, 1) for g in range(20) for y in (0, 1) if g or not y]
    text = wb.equal_opportunity("d", "g", truth="y")
    shown = gaps_of(drive(None, pd.DataFrame(rows, columns=["d", "g", "y"]), suggestions=[text]), text)
    assert (shown["count"], len(shown["rows"])) == (40, 14)
    assert [(row["condition"], row["gap"]) for row in shown["rows"][-2:]] == [("g=g0, y=1", None)] * 2
    assert "g=g0, y=1 cannot occur" in shown["hidden"]


@pytest.mark.parametrize(
    "text",
    [
        "admit _|_ gender | dept",
        "always dept=F -> admit=Admitted",
        "P(admit=Admitted | dept) <= 0.5",
        "P(admit=Admitted) = 0.5",
        "P(admit | do(dept)) = P(admit) with parents(dept) = gender",
        "P(rest | do(gender=Male)) = P(rest) with parents(gender) = none",
    ],
)
def test_every_kind_shows_its_worst_rows_and_no_false_warning(drive, text):
    driver = drive(suggestions=[text])
    shown = gaps_of(driver, text)
    assert shown["rows"] == wb.gaps(driver.bench.circuit, text).reset_index().head(12).to_dict("records")
    assert shown["hidden"] is None
