"""The cause of a verdict, its proof and the change on offer, in JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_story import Screen

pytestmark = pytest.mark.browser

LIFT = "P(C=1 | F1=1) = P(C=1 | F1=0) + 0.1"
BENCH = f"import workbench as wb\nwb.Workbench(wb.example('factorized'), constraints=[{LIFT!r}, 'F2 _|_ F3'])"


def test_a_verdict_lights_its_node_unfolds_its_proof_and_offers_a_change(lab, photograph):
    lab.open([BENCH, "wb.definability(wb.example('rainbow'), 'Rbow _|_ Rain')"])
    screen = Screen(lab.run_cell(0))
    root = screen.root
    row, lit = root.locator(f'[data-constraint="{LIFT}"]'), root.locator(".node.wb-cause")
    row.get_by_role("button", name="impossible").click()
    expect(root.locator(".wb-why")).to_have_text("Why: Product 21 makes C and F1 independent.")
    expect(lit).to_have_attribute("data-id", "n21")
    expect(root.locator(".wb-evidence")).to_contain_text("Split product 21 on F1")
    photograph("why")

    screen.press("Show the proof")
    screen.press("Next step")
    expect(root.locator(".wb-steps li")).to_have_count(2)
    screen.press("All steps")
    expect(root.locator(".wb-steps li").last).to_contain_text("So no weights will do.")
    photograph("proof")

    screen.press("Make this change")
    expect(row).to_contain_text("attainable")
    expect(lit).to_have_count(0)
    photograph("changed")
    screen.press("Undo")
    expect(row).to_contain_text("impossible")
    expect(lit).to_have_attribute("data-id", "n21")
    screen.press("Equations of F2 _|_ F3")
    expect(root.locator(".wb-why")).to_contain_text("makes F2 and F3 independent")
    expect(lit).to_be_in_viewport()
    photograph("always")
    screen.press("Close")
    expect(lit).to_have_count(0)

    output = lab.run_cell(1)
    expect(output).to_contain_text("rules out Rbow=1")
    output.get_by_text("The proof, step by step").click()
    output.get_by_text("Next step").first.click()
    expect(output.get_by_text("With any fractions cleared")).to_be_visible()
    expect(output.get_by_text("In the unknowns, those are")).to_be_hidden()
    photograph("why-inline", output)
