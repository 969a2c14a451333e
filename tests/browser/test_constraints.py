"""Verdicts, equations, pickers and notes, in JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_story import PARITY, Screen

pytestmark = pytest.mark.browser

AWKWARD = "<b>$x$ & \\(y\\)"
INLINE = f"""import pandas as pd
odd = wb.full_table(pd.DataFrame({{{AWKWARD!r}: [0, 1, 1, 0], "B": [0, 1, 0, 1]}}))
text = wb.demographic_parity({AWKWARD!r}, "B")
display(wb.equations(odd, text), wb.definability(odd, [text, "P(B=1) = 0.2", "P(B=1) = 0.3"]))"""


def test_a_constraint_is_picked_judged_priced_and_read_as_equations(lab, photograph):
    lab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    lab.open(["import workbench as wb\nbench = wb.Workbench()\nbench", INLINE])
    screen = Screen(lab.run_cell(0))
    root = screen.root
    row = root.locator(f'[data-constraint="{PARITY}"]')
    expect(row).to_contain_text(re.compile("attainable.*price 0.0103, table 0.0103"))
    photograph("verdicts")

    screen.press(f"Equations of {PARITY}")
    expect(root.locator(".wb-algebra")).to_contain_text("4 equations, degree 2, not multilinear, rank 1")
    expect(screen.weights.first).to_have_text(re.compile("θ"))
    root.locator('.wb-equations [data-symbol="θ5"]').first.hover()
    expect(root.locator(".edge.wb-lit text")).to_have_text("θ5")
    photograph("equations")
    root.locator('.edge[data-symbol="θ2"] text').hover()
    expect(root.locator(".wb-equations .wb-lit").first).to_have_text("θ2")
    screen.press("Copy LaTeX")
    expect(root.get_by_role("button", name="Copied")).to_be_visible()
    assert r"\theta_{24}" in lab.page.evaluate("navigator.clipboard.readText()")
    screen.press("Load the witness")
    expect(screen.weights.first).not_to_have_text(re.compile("θ"))
    expect(screen.reading(PARITY)).to_contain_text("✓")
    screen.press("Undo")
    expect(screen.reading(PARITY)).to_have_text("0.0341")

    screen.press("Pick…")
    expect(screen.weights.first).not_to_have_text(re.compile("θ"))
    text = root.get_by_label("Constraint text")
    root.get_by_label("given", exact=True).select_option("dept")
    root.get_by_label("Value of dept").select_option("A")
    expect(text).to_have_value(re.compile(r"_\|_ \w+ \| dept=A$"))
    photograph("picker")
    for kind in root.get_by_label("Kind of constraint").locator("option").all_text_contents()[1:]:
        before = text.input_value()
        root.get_by_label("Kind of constraint").select_option(kind)
        expect(text).not_to_have_value(before)
        assert lab.evaluate(f"wb.violation(bench.circuit, {text.input_value()!r})") > 0
    root.get_by_label("Kind of constraint").select_option("Intervention")
    root.get_by_label("Setting").select_option("gender")
    screen.press("+ dept")
    expect(text).to_have_value(re.compile(r"parents\(gender\) = dept$"))
    photograph("intervention")
    screen.press("Add to the list")
    expect(root.locator("[data-constraint]")).to_have_count(3)

    root.get_by_label("Example").select_option("mixture")
    screen.box("P(X1=1) = 0.5").check()
    screen.enter("New constraint", "P(X1=1 | X2) >= 0.6")
    expect(root.locator(".wb-together")).to_contain_text("impossible")
    expect(root.locator(".wb-conflicting")).to_have_count(2)
    screen.press("Train")
    expect(root.locator(".wb-training .wb-notes")).to_contain_text("conflict")
    expect(root.locator(".wb-price")).to_be_hidden()
    lab.set_theme("Dark")
    photograph("conflict")
    screen.press("Equations of X1 _|_ X2")
    screen.press("factored")
    expect(root.locator(".wb-algebra")).to_contain_text("add up to 1")
    photograph("factored")
    lab.set_theme("Light")

    root.get_by_label("Example").select_option("factorized")
    screen.enter("New constraint", "P(C=1 | F1=1) = P(C=1 | F1=0) + 0.2")
    screen.press("Train")
    expect(root.get_by_role("button", name="Use rebuild")).to_be_visible()
    photograph("offer")
    drawn = screen.weights.count()
    screen.press("Use rebuild")
    expect(screen.status).to_contain_text("Converged")
    expect(screen.weights).not_to_have_count(drawn)
    expect(root.locator("[data-constraint]").last).to_contain_text("attainable")
    photograph("rebuilt")

    output = lab.run_cell(1)
    expect(output).to_contain_text("In conflict")
    expect(output).to_contain_text("<b>$x$ & ")
    expect(output.locator("sub").first).to_be_visible()
    photograph("inline", output)
    expect(output.locator("mjx-container")).to_have_count(0)
