"""What is clicked or typed is what arrives, in JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_story import PARITY, Screen

pytestmark = pytest.mark.browser

WIDE = """import workbench as wb
from workbench.panels.screen import CONTROLS
wb.Workbench(wb.factorised(wb.Vtree.balanced([f"V{n}" for n in range(14)])), show="query", hide=CONTROLS)"""


def test_a_double_click_removes_one_constraint_and_pick_steps_finely(lab):
    lab.open(["import workbench as wb\nbench = wb.Workbench()\nbench"])
    screen = Screen(lab.run_cell(0))
    rows = screen.root.locator("[data-constraint]")
    screen.root.get_by_label(f"Remove {PARITY}", exact=True).hover()
    for count in (1, 2):
        lab.page.mouse.down(click_count=count)
        lab.page.mouse.up(click_count=count)
        expect(rows).to_have_count(1)
    assert lab.evaluate("len(bench._document.constraints)") == 1

    screen.press("Pick…")
    screen.root.get_by_label("Kind of constraint").select_option("Value or bound")
    number, text = screen.root.get_by_label("the value"), screen.root.get_by_label("Constraint text")
    number.press("ArrowUp")
    expect(text).to_have_value("P(admit=Rejected) = 0.55")
    number.fill("0.123")
    expect(text).to_have_value("P(admit=Rejected) = 0.123")
    screen.press("Add to the list")
    expect(rows).to_have_count(2)


def test_parents_can_be_chosen_whatever_is_hidden(lab, photograph):
    lab.open([WIDE])
    screen = Screen(lab.run_cell(0))
    screen.press("Intervene")
    screen.press("V3=1")
    screen.root.get_by_label("Find a variable").fill("V12")
    expect(screen.error).to_contain_text("causal parents")
    screen.root.get_by_label("Add a parent of V3").select_option("V1")
    expect(screen.root.get_by_label("V12=1")).to_contain_text("0.500")
    photograph("parents")
