"""Thresholds and means in Pick and in the list of constraints."""

from playwright.sync_api import expect

from tests.browser.test_story import Screen

CLINIC = """import workbench as wb
ill, age = wb.Variable("ill"), wb.Numeric("age", edges=[20, 40, 80])
wb.Workbench(circuit=0.25 * ill * age([0.2, 0.8]) + 0.75 * ~ill * age([0.6, 0.4]))"""


def test_a_threshold_and_a_mean_are_picked_and_read(lab, photograph):
    lab.open([CLINIC])
    screen = Screen(lab.run_cell(0))
    root, text = screen.root, screen.root.get_by_label("Constraint text")
    screen.press("Pick…")
    root.get_by_label("Value of age").fill("30")
    root.get_by_label("Comparison of age").select_option("<=")
    expect(text).to_have_value("age <= 30 _|_ ill")
    screen.press("Add to the list")
    expect(screen.reading("age <= 30 _|_ ill")).to_have_text("0.0375")
    screen.press("Pick…")
    root.get_by_label("Kind of constraint").select_option("Mean")
    root.get_by_label("the value").fill("50")
    expect(text).to_have_value("E[age] = 50")
    screen.press("Add to the list")
    expect(screen.reading("E[age] = 50")).to_have_text("5.00")
    screen.press("Pick…")
    root.get_by_label("given", exact=True).select_option("age")
    expect(text).to_have_value("E[age | age > 45] = 50")
    photograph("picking-a-mean")
