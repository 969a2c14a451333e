"""A student answers exercises on the screen."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_layout import Tour
from tests.browser.test_story import Screen

pytestmark = pytest.mark.browser


def test_a_typed_answer_is_marked_and_recovered(lab, photograph):
    tour = Tour(lab, photograph, "exercise='out of reach'")
    screen = tour.screen
    field, mark = screen.root.get_by_label("Your answer"), screen.root.locator(".wb-feedback")
    expect(screen.root.locator(".wb-task")).to_contain_text("impossible")
    screen.press("Check")
    expect(screen.error).to_have_text("Type your answer first.")
    screen.enter("Your answer", "P(Rbow=0 | not Rain) = 1/2")
    expect(mark).to_contain_text("means the same as the example")
    tour.look("exercise-wrong", axe=True)
    field.fill("P(Rbow=1 | Sun=0) >= 0.1")
    expect(mark).to_be_hidden()
    screen.press("Check")
    expect(mark).to_contain_text("✓ Right.")
    lab.set_theme("Dark")
    tour.look("exercise-right", axe=True)
    lab.set_theme("Light")
    field.press("End")
    field.press("5")
    expect(mark).to_be_hidden()
    field.press("Enter")
    expect(mark).to_contain_text("✓ Right.")
    tour.assert_faultless()

    again = Screen(lab.run_cell(0))
    lab.page.get_by_role("button", name="Recover", exact=True).click()
    expect(again.root.get_by_label("Your answer")).to_have_value("P(Rbow=1 | Sun=0) >= 0.15")


def test_a_drawing_is_marked(lab, photograph):
    tour = Tour(lab, photograph, "exercise='two coins that agree'")
    lab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    screen = tour.screen
    text, mark = screen.root.locator(".wb-text textarea"), screen.root.locator(".wb-feedback")
    screen.press("Check")
    expect(screen.error).to_contain_text("unfinished")
    tour.look("exercise-empty")
    text.fill("root = 0.5 [A] * B(0.8) + 0.5 [¬A] * B(0.2)")
    screen.press("Check")
    expect(mark).to_contain_text("the left side is 0.8")
    expect(screen.weights.first).to_be_visible()
    tour.look("exercise-drawn", axe=True)
    photograph("exercise", screen.root)
    text.fill("root = 0.5 [A] * B(0.9) + 0.5 [¬A] * B(0.1)")
    expect(mark).to_be_hidden()
    screen.press("Check")
    expect(mark).to_have_text("✓ Right.")
    screen.press("Copy as code")
    expect(screen.root.get_by_role("button", name="Copied")).to_be_visible()
    assert "answer = wb.parse_circuit(" in lab.page.evaluate("navigator.clipboard.readText()")
    tour.assert_faultless()
