"""Training a Bayesian network and intervening on it, in JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_story import Screen

pytestmark = pytest.mark.browser

CELL = """import workbench as wb
asia = wb.example("asia")
rows = asia.sample(500, seed=3)
bench = wb.Workbench(asia, rows, ["tub _|_ lung", "P(lung=yes | do(tub=yes)) <= 0.1"])
bench"""


def test_a_trained_network_answers_intervene_and_a_freed_one_warns(lab, photograph):
    lab.open([CELL, "bench.circuit = wb.fit(asia, rows, keep_arrows=False).circuit"])
    screen = Screen(lab.run_cell(0))
    root = screen.root
    expect(root.locator('[data-constraint="tub _|_ lung"]')).to_contain_text("always")
    screen.press("Train")
    screen.await_phase("finished")
    screen.press("Equations of P(lung=yes | do(tub=yes)) <= 0.1")
    expect(root.locator(".wb-algebra")).to_contain_text("one symbol for each entry")
    photograph("network-equations")
    root.get_by_role("tab", name="Query").click()
    screen.press("Intervene")
    screen.press("either=yes")
    expect(root.locator(".wb-answers")).to_contain_text("under an intervention")
    expect(root).not_to_contain_text("no longer factorises")
    photograph("network-intervene")

    lab.run_cell(1)
    expect(root.locator(".wb-query")).to_contain_text("no longer factorises")
    expect(root.locator(".wb-hidden-group", has_text="no longer factorises")).to_have_count(1)
    photograph("network-freed", root)
