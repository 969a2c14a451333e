"""Numbers and soft evidence in the Query tab, in JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_story import Screen

pytestmark = pytest.mark.browser

CELL = """import workbench as wb
ill, age = wb.Variable("ill"), wb.Numeric("age", [20, 40, 80], whole=True)
dose = wb.Numeric("dose", points=[0])
sick = ill * age([0.2, 0.8]) * (0.8 * dose.normal(6, 1) + 0.2 * dose([1]))
well = ~ill * age([0.6, 0.4]) * (0.5 * dose.normal(3, 1) + 0.5 * dose([1]))
wb.Workbench(0.25 * sick + 0.75 * well, show="query")"""


def test_a_number_takes_a_value_a_range_and_soft_evidence(lab, photograph):
    lab.open([CELL])
    screen = Screen(lab.run_cell(0))
    ill, picture = screen.root.get_by_label("ill=1", exact=True), screen.root.get_by_label("The distribution of age")
    expect(ill).to_contain_text("0.250")
    screen.enter("age: value", 50)
    expect(ill).to_contain_text("0.400")
    screen.enter("age: from", 30)
    expect(ill).to_contain_text("0.300")
    expect(screen.root.get_by_label("age: value")).to_have_value("")
    screen.enter("age: to", "ten")
    expect(screen.error).to_contain_text("age is a number")

    box = picture.bounding_box()
    lab.page.mouse.move(box["x"] + 0.5 * box["width"], box["y"] + 20)
    lab.page.mouse.down()
    lab.page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 20, steps=3)
    lab.page.mouse.up()
    expect(ill).to_contain_text("0.400")
    expect(screen.root.get_by_label("age: to")).to_have_value(re.compile("^(69|70)$"))
    expect(screen.error).to_have_count(0)
    photograph("query-numbers", screen.root)

    screen.press("Soft")
    screen.enter("Likelihood of age=outside", 1)
    screen.enter("Likelihood of ill=1", 3)
    expect(screen.root.locator(".wb-weighed").last).to_contain_text("0.500")
    photograph("query-soft")
    screen.press("Observe")
    screen.press("Undo")
    expect(ill).to_contain_text("0.250")
    screen.root.get_by_label("The distribution of dose").click(position={"x": 200, "y": 20})
    expect(screen.root.locator(".wb-answers")).to_contain_text("Weight of what was observed")
    expect(screen.root.get_by_label("dose: value")).not_to_have_value("")
