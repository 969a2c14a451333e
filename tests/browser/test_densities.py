"""Numeric leaves on the screen, in JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_drawing import Board

pytestmark = pytest.mark.browser

CELL = """import numpy as np, pandas as pd, workbench as wb
random = np.random.default_rng(0)
ill = random.integers(0, 2, 600)
gain = random.lognormal(ill, 0.5) * (random.random(600) < 0.7)
table = pd.DataFrame({"ill": ill, "age": random.normal(40 + 15 * ill, 9).round(), "gain": gain})
learned = wb.learn_naive_bayes(table, target="ill").circuit.with_network({"ill": [], "age": ["ill"], "gain": ["ill"]})
bench = wb.Workbench(learned, table, constraints=["age _|_ ill"])
bench"""


def test_curves_follow_training_and_open_on_a_click(lab, photograph):
    lab.open([CELL])
    board = Board(lab.run_cell(0))
    leaves = board.canvas.locator(".node.density")
    expect(leaves).to_have_count(4)
    ages = leaves.filter(has=board.page.locator("title", has_text="of age")).locator(".curve path")
    before = ages.first.get_attribute("d")
    photograph("densities", board.root)
    board.press("Train")
    board.await_phase("finished")
    expect(ages.first).not_to_have_attribute("d", before)
    board.click(leaves.first)
    expect(board.canvas.locator(".indicator", has_text="≤").first).to_be_attached()
    lab.set_theme("Dark")
    board.settle()
    photograph("densities-opened", board.root)
    lab.set_theme("Light")
    board.tab("Network")
    expect(board.root.locator('.wb-network [data-variable="age"]')).to_contain_text("≥")
    photograph("densities-network", board.root)
    board.tab("Pictures")
    expect(board.root.locator(".wb-pictures-frame")).to_have_attribute("data-picture", "probabilities")
    photograph("densities-pictures", board.root)
    board.press("Pin run")
    board.press("Reset")
    board.tab("Compare")
    expect(board.root.locator(".wb-compare .curve")).to_have_count(8)
    board.settle()
    photograph("densities-compare", board.root)
