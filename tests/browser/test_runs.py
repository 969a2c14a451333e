"""Pinned runs, saved pictures and one-step learners, in JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_story import PARITY, Screen

pytestmark = pytest.mark.browser

RULE = "P(admit=Admitted | dept=F) = 1"


def test_labels_come_from_the_run(lab, photograph):
    lab.open(
        [f"import workbench as wb\nbench = wb.Workbench(constraints=[wb.Constraint({PARITY!r}, weight=3)])\nbench"]
    )
    screen = Screen(lab.run_cell(0))
    root, legend = screen.root, screen.root.locator(".wb-training figcaption").first
    screen.press("Train")
    expect(screen.status).to_contain_text("Converged")
    screen.enter("New constraint", RULE)
    screen.press("Train")
    expect(root.locator(".wb-price")).to_contain_text("rules out 668 rows")
    expect(legend.get_by_text("train", exact=True)).to_be_visible()
    expect(legend).to_contain_text("train, 3,858 rows")
    photograph("runs-two-row-counts", root)

    screen.box(RULE).uncheck()
    screen.press("Pin run")
    expect(legend.get_by_title("(soft, weight 3)")).to_contain_text("run 1, 3,858 rows")
    screen.press("Train")
    expect(screen.status).to_contain_text("Converged")
    expect(root.locator(".wb-mark")).to_have_count(0)
    root.get_by_role("tab", name="Compare").click()
    expect(root.locator(".wb-facts").first).to_contain_text("668 of them ruled out")
    expect(root.locator(".wb-facts").last).not_to_contain_text("ruled out")
    expect(root.locator(".wb-figures")).to_contain_text("Rows ruled out")
    photograph("runs-compared", root)

    root.get_by_role("tab", name="Circuit").click()
    root.get_by_role("tab", name="Learn").click()
    growth = root.locator(".wb-growth")
    root.get_by_label("Class", exact=True).select_option("admit")
    root.get_by_label("Learner").select_option(label="TAN")
    screen.press("Learn")
    expect(growth.locator("figcaption").last.get_by_text("%")).to_be_visible()
    expect(growth.get_by_role("button", name="Step")).to_be_disabled()
    photograph("runs-tan", root)
