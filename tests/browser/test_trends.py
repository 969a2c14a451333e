"""Monotonicity on the screen: picked, drawn and trained."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_story import Screen

pytestmark = pytest.mark.browser

TRIAL = """import pandas as pd, workbench as wb
cells = [(sex, int(n < k - (sex == "M")), d) for d, k in enumerate([2, 6, 3, 8]) for sex in "FM" for n in range(10)]
table = pd.DataFrame(cells, columns=["sex", "ill", "dose"])
bench = wb.Workbench(circuit=wb.full_table(table), table=table)
bench"""
RISES = "P(ill=1 | dose, sex) rises with dose"


def test_a_trend_is_picked_and_drawn(lab, photograph):
    lab.open([TRIAL])
    screen = Screen(lab.run_cell(0))
    root, text = screen.root, screen.root.get_by_label("Constraint text")
    screen.press("Pick…")
    root.get_by_label("Kind of constraint").select_option("Rising or falling mean")
    expect(text).to_have_value("E[dose | ill] rises with ill")
    root.get_by_label("Kind of constraint").select_option("Rising or falling probability")
    expect(root.get_by_label("With more").locator("option")).to_have_text(["ill", "dose"])
    root.get_by_label("given", exact=True).select_option("sex")
    expect(text).to_have_value(RISES)
    photograph("picking-a-trend")
    screen.press("Add to the list")
    assert screen.violation(RISES) == pytest.approx(0.3)
    root.get_by_role("tab", name="Pictures").click()
    frame = root.locator(".wb-pictures-frame")
    expect(frame).to_have_attribute("data-picture", "probabilities")
    expect(frame.locator("img")).to_be_visible()
    photograph("pictures-trend")
    screen.press("Train")
    assert screen.price() > 0
    assert screen.violation(RISES) < 1e-8
