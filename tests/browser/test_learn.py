"""The Learn tab in JupyterLab."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

CELL = """import workbench as wb
bench = wb.Workbench(table=wb.dataset("berkeley"), constraints="admit _|_ gender")
bench"""


def test_learning_step_by_step_then_constraining(lab, photograph):
    lab.open([CELL])
    screen = lab.run_cell(0).locator(".wb")
    growth, edit = screen.locator(".wb-growth"), screen.locator(".wb-learn-edit")
    screen.get_by_role("tab", name="Data").click()
    screen.get_by_role("tab", name="Learn").click()
    expect(growth.get_by_role("button", name="Learn", exact=True)).to_be_visible()
    photograph("learn-data", screen)
    screen.get_by_role("tab", name="Circuit").click()
    screen.get_by_label("Obey the ticked constraint").uncheck()
    screen.get_by_label("Class", exact=True).select_option("admit")
    expect(screen.get_by_label("Learner")).to_contain_text("D-LearnPSDD")
    screen.get_by_label("Vtree", exact=True).select_option("balanced")
    for caption in ("The start", "Edit 1: split on"):
        growth.get_by_role("button", name="Step").click()
        expect(edit).to_contain_text(caption)
    expect(screen.locator(".wb-circuit .node.changed").first).to_be_visible()
    photograph("learn-step", screen)

    growth.get_by_role("button", name="Learn", exact=True).click()
    expect(growth).to_contain_text("Finished")
    expect(edit).to_contain_text("Best model")
    expect(growth.locator(".wb-curve")).to_have_count(4)
    growth.get_by_label("Edit shown").fill("2")
    expect(edit).to_contain_text("Edit 2")
    expect(screen.locator(".wb-circuit .wb-viewport")).to_have_attribute("aria-busy", "false")
    photograph("learn", screen)

    screen.get_by_label("Learner").select_option(label="LearnPSDD as published")
    growth.get_by_role("button", name="Learn", exact=True).click()
    expect(growth).to_contain_text("Finished")
    expect(growth).to_contain_text("last run, held-out")
    photograph("learn-again", screen)

    screen.get_by_role("tab", name="Data").click()
    screen.get_by_role("button", name="Constrain this model").click()
    screen.get_by_role("button", name="Train", exact=True).click()
    expect(screen.locator(".wb-training .wb-status")).to_contain_text("Converged")
    assert lab.evaluate("wb.violation(bench.circuit, 'admit _|_ gender')") < 1e-8


def test_an_average_of_mixtures_is_learned_from_raw_numbers(lab, photograph):
    table = "from sklearn.datasets import load_iris\ntable = load_iris(as_frame=True).frame\n"
    lab.open([f"import workbench as wb\n{table}bench = wb.Workbench(table=table)\nbench"])
    screen = lab.run_cell(0).locator(".wb")
    screen.get_by_role("tab", name="Learn").click()
    screen.get_by_label("Learner").select_option(label="Average of mixtures")
    growth = screen.locator(".wb-growth")
    growth.get_by_role("button", name="Learn", exact=True).click()
    expect(growth).to_contain_text("Finished", timeout=180_000)
    expect(screen.locator(".wb-learn-edit")).to_contain_text("Best model")
    expect(screen.locator(".wb-circuit .wb-viewport")).to_have_attribute("aria-busy", "false")
    photograph("learn-mixture", screen)
    assert lab.evaluate("bench.circuit.num_edges") == lab.evaluate("wb.learn_mixture(table).circuit.num_edges")


def test_learning_under_the_ticked_constraints(lab, photograph):
    lab.open([CELL])
    screen = lab.run_cell(0).locator(".wb")
    growth, edit = screen.locator(".wb-growth"), screen.locator(".wb-learn-edit")
    screen.get_by_role("tab", name="Learn").click()
    expect(screen.get_by_label("Obey the ticked constraint")).to_be_checked()
    growth.get_by_role("button", name="Step").click()
    expect(edit).to_contain_text("The last steps enforce")
    photograph("learn-constrained-step", screen)
    growth.get_by_role("button", name="Learn", exact=True).click()
    expect(growth).to_contain_text("Finished", timeout=180_000)
    expect(edit).to_contain_text("Best model")
    expect(screen.locator(".wb-learn .wb-notes")).to_contain_text("the best of 3 candidates")
    expect(screen.locator(".wb-circuit .wb-viewport")).to_have_attribute("aria-busy", "false")
    photograph("learn-constrained", screen)
    assert lab.evaluate("wb.violation(bench.circuit, 'admit _|_ gender')") < 1e-8
    screen.get_by_label("Learner").select_option(label="Chow-Liu tree")
    expect(screen.get_by_label("This learner takes no constraints")).to_be_disabled()
