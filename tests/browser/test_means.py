"""Thresholds and means in Pick and in the list of constraints."""

import pytest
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


def test_numbers_are_groups_and_causes_and_ordered_labels_take_thresholds(lab, photograph):
    lab.open(
        [CLINIC.replace("circuit=", 'circuit=wb.Variable("level", ["low", "mid", "high"])([0.2, 0.3, 0.5]) * (') + ")"]
    )
    screen = Screen(lab.run_cell(0))
    root, text = screen.root, screen.root.get_by_label("Constraint text")

    def pick(kind):
        screen.press("Pick…")
        root.get_by_label("Kind of constraint").select_option(kind)

    def add(expected, reading):
        expect(text).to_have_value(expected)
        photograph(f"picking-{root.get_by_label('Kind of constraint').input_value()}")
        screen.press("Add to the list")
        assert screen.violation(expected) == pytest.approx(reading, abs=1e-9)

    def choose(label, option):
        root.locator(".wb-sentence label", has_text=label).locator("select").first.select_option(option)

    pick("Equal means")
    choose("is the same whether", "ill")
    root.get_by_label("given", exact=True).select_option("level")
    root.get_by_label("Comparison of level").select_option(">=")
    root.get_by_label("Value of level").select_option("mid")
    add("E[age | ill=0, level >= mid] = E[age | ill=1, level >= mid]", 54 - 42)

    pick("Demographic parity")
    choose("The outcome", "ill")
    choose("every group of", "age")
    expect(text).to_have_value("ill _|_ age")
    root.get_by_label("up to a gap of").fill("0.1")
    for side in ("between", "and"):
        root.get_by_label(f"{side}, number").fill("40")
    add("abs(P(ill | age <= 40) - P(ill | age > 40)) <= 0.1", 0.4 - 0.1 - 0.1)

    pick("Intervention")
    choose("Setting", "age")
    root.get_by_label("to, number").fill("")
    expect(root.locator(".wb-picker .wb-error")).to_have_text("Type a number for age.")
    root.get_by_label("to, number").fill("30")
    root.get_by_label("does not move").select_option("ill")
    add("P(ill | do(age=30)) = P(ill) with parents(age) = none", 0.25 - 0.1)
