"""A Bayesian network beside its circuit, in JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_drawing import CELL, Board

pytestmark = pytest.mark.browser


def test_a_network_is_shown_trained_freed_and_intervened_on(lab, photograph):
    lab.open([CELL])
    board = Board(lab.run_cell(0))
    root = board.root
    network, tab = root.locator(".wb-network"), root.get_by_role("tab", name="Network")
    lung, verdict = network.locator('[data-variable="lung"]'), network.locator(".wb-factorises")
    expect(tab).to_be_hidden()
    root.get_by_role("tab", name="Vtree").press("Enter")
    root.get_by_role("tab", name="Vtree").press("ArrowRight")
    expect(root.get_by_role("tab", name="Data")).to_be_focused()
    board.tab("Circuit")

    root.get_by_label("Example").select_option("asia")
    expect(network.locator(".edge")).to_have_count(8)
    board.click(network.locator(".node", has_text="lung"))
    expect(lung).to_be_visible()
    expect(lung.locator("td")).to_have_text(["yes", "0.1", "0.9", "no", "0.01", "0.99"])
    board.press("Train")
    board.await_phase("finished")
    trained = lab.evaluate("bench.circuit.prob('lung=yes', given='smoke=yes')")
    expect(lung.locator("td").nth(1)).to_have_text(f"{trained:.3f}".rstrip("0"))
    expect(verdict).to_contain_text("✓")
    board.settle()
    photograph("network", root)

    board.press("Pick…")
    root.get_by_label("Kind of constraint").select_option("Intervention")
    root.get_by_label("Setting").select_option("either")
    expect(root.locator(".wb-picker")).to_contain_text("In the network, either has the parents")
    expect(root.get_by_label("if its parents are")).to_be_hidden()
    expect(root.get_by_label("Constraint text")).to_have_value("P(rest | do(either=yes)) = P(rest | do(either=no))")
    photograph("network-picker", root)
    board.press("Add to the list")
    expect(root.locator("[data-constraint]")).to_have_count(3)
    board.press("Undo")

    board.tab("Query")
    board.press("Intervene")
    board.press("either=yes")
    expect(root.locator(".wb-answers")).to_contain_text("under an intervention")
    expect(root.locator(".wb-caution")).to_be_hidden()
    board.tab("Constraints")
    board.box("Keep arrows in training").uncheck()
    board.press("Train")
    expect(verdict).to_contain_text("no longer factorises")
    board.await_phase("finished")
    board.tab("Query")
    expect(root.locator(".wb-caution")).to_contain_text("no longer factorises")
    board.click(network.locator(".node", has_text="dysp"))
    board.settle()
    photograph("network-freed", root)

    lab.set_theme("Dark")
    tab.click()
    expect(network.locator("figure").filter(visible=True)).to_have_count(8)
    board.settle()
    photograph("network-tab", root)
    lab.set_theme("Light")
