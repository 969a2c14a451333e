"""A raw table in JupyterLab, from its histograms to a saved workbench."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.test_story import Screen

pytestmark = pytest.mark.browser

CELL = """import numpy as np, workbench as wb
raw = wb.dataset("pima").replace({"bmi": {0: np.nan}, "glucose": {0: np.nan}})
bench = wb.Workbench(table=raw.assign(**{"class": raw["class"].mask(raw.index % 50 == 9)}), show="data")
bench"""


def test_raw_numbers_are_learned_constrained_and_filled(lab, photograph):
    lab.open([CELL, "wb.Workbench()"])
    screen = lab.run_cell(0).locator(".wb")
    data = screen.locator(".wb-data")
    expect(data.locator(".wb-histogram path")).to_have_count(9)
    screen.get_by_role("tab", name="Learn").click()
    screen.get_by_label("Learner").select_option(label="LearnSPN")
    screen.locator(".wb-growth").get_by_role("button", name="Learn", exact=True).click()
    expect(screen.locator(".wb-growth")).to_contain_text("Finished")
    photograph("raw-learned", screen)
    screen.get_by_role("button", name="Constrain this model").click()
    screen.get_by_label("New constraint").fill("P(age > 40) = 0.5")
    screen.get_by_label("New constraint").press("Enter")
    screen.get_by_role("button", name="Train", exact=True).click()
    expect(screen.locator(".wb-training .wb-status")).to_contain_text("Converged")
    assert lab.evaluate("bench.circuit.prob('age > 40')") == pytest.approx(0.5, abs=1e-5)
    photograph("raw-trained", screen)

    screen.get_by_role("tab", name="Data").click()
    data.get_by_label("Fill gaps").select_option("best")
    expect(data.locator("mark").first).to_be_visible()
    expect(data).to_contain_text("Train and Learn still see gaps")
    data.locator("summary").nth(1).click()
    expect(data.locator(".wb-large svg")).to_have_count(1)
    photograph("raw-filled", screen)
    data.get_by_role("button", name="Export filled…").click()
    with lab.page.expect_download() as download:
        screen.get_by_role("dialog", name="Export").get_by_role("button", name="Download").click()
    assert pd.read_csv(download.value.path()).count().tolist() == [768] * 9
    screen.get_by_role("button", name="Undo").click()
    expect(data.locator("mark")).to_have_count(0)

    controls, answer = Screen(screen.locator("..")), screen.locator(".wb-results")
    screen.get_by_role("tab", name="Query").click()
    screen.get_by_role("button", name="class=tested_positive").click()
    expect(answer).to_contain_text(re.compile(r"observed: 0\.\d"))
    photograph("raw-query", screen)
    controls.press("Save")
    controls.enter("File name", "raw.json")
    expect(screen).to_contain_text("Saved raw.json")
    said = answer.text_content()
    reopened = Screen(lab.run_cell(1))
    reopened.root.get_by_role("tab", name="Query").click()
    reopened.open("raw.json")
    expect(reopened.root.locator(".wb-results")).to_be_visible()
    expect(reopened.root.locator(".wb-results")).to_have_text(said)
    photograph("raw-reopened", reopened.root)
