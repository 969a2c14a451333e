"""Hard rules and small groups, in JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_story import PARITY, Screen

pytestmark = pytest.mark.browser

RULE = "P(admit=Admitted | dept=F) = 1"
GROUPS = """import pandas as pd
rows = [(0, "<b>few", 0)] * 10 + [(0, "many", 1), (1, "many", 1), (1, "many", 0)] * 3330
wb.Workbench(None, pd.DataFrame(rows, columns=["d", "g", "y"]), ["d _|_ g", "d _|_ g | y=1"], smoothing=0)"""


def test_a_rule_is_priced_in_rows_and_lifted_and_a_small_group_is_shown(lab, photograph):
    lab.open(["import workbench as wb\nbench = wb.Workbench()\nbench", GROUPS])
    screen = Screen(lab.run_cell(0))
    root, price = screen.root, screen.root.locator(".wb-price")
    expect(root.locator(f'[data-constraint="{PARITY}"] summary')).to_have_text("worst gap 0.0842 at gender=Female")
    photograph("gaps-closed")
    screen.press("Pin run")
    screen.enter("New constraint", RULE)
    screen.press("Train")
    expect(price).to_have_text("rules out 668 rows")
    expect(root.locator(f'[data-constraint="{RULE}"] .wb-cost')).to_have_text("rules out 668 rows")
    screen.box(PARITY).check()
    screen.press("Train")
    expect(price).to_have_text("price 0.010204 nats, rules out 668 rows")
    photograph("rule-curves")
    root.get_by_role("tab", name="Compare").click()
    expect(root.locator(".wb-figures")).to_contain_text("0Rows ruled out668")
    photograph("rule")
    screen.box(RULE).uncheck()
    expect(screen.reading(RULE)).to_have_text("0.936")
    expect(price).to_be_hidden()

    screen = Screen(lab.run_cell(1))
    small, empty = screen.root.locator("[data-constraint]").all()
    expect(small).to_contain_text('hides a small group, of probability 0.001: P(d=1 | g="<b>few") is 0')
    expect(empty.locator(".wb-violation")).to_contain_text("⚠")
    photograph("hidden-groups")
    empty.locator("summary").click()
    expect(empty.locator("tbody").last).to_contain_text("cannot occur")
    small.locator("summary").click()
    expect(small.locator("tbody td").nth(3)).to_have_text("0.6660")
    photograph("gaps-open")
