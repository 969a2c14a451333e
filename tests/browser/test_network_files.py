"""A network's files, through the Export dialog."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

CELL = """import pandas as pd, workbench as wb
rows = pd.DataFrame({"blood pressure": ["very low", "high", "high"], "ill": [1, 0, 1]})
wb.Workbench(wb.learn_chow_liu(rows).circuit)"""


def test_a_learned_tree_is_exported_for_genie_with_a_word_about_its_names(lab, photograph, tmp_path):
    lab.open([CELL])
    screen = lab.run_cell(0).locator(".wb")
    dialog = screen.get_by_role("dialog")
    screen.get_by_role("button", name="Export", exact=True).click()
    dialog.get_by_label("What to write").select_option("circuit")
    dialog.get_by_label("Format").select_option(".xdsl")
    dialog.get_by_label("File name").fill(str(tmp_path / "tree"))
    dialog.get_by_label("File name").press("Enter")
    expect(screen).to_contain_text("'very low' is renamed very_low")
    photograph("network-export", screen)
    assert '<cpt id="blood_pressure">' in (tmp_path / "tree.xdsl").read_text()
