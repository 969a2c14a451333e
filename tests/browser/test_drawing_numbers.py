"""Drawing a circuit over numbers with real mouse events."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_drawing import CELL, Board

pytestmark = pytest.mark.browser


def test_declare_numbers_and_edit_their_leaves(lab, photograph):
    lab.open([CELL])
    board = Board(lab.run_cell(0))
    text = board.root.get_by_label("Circuit as text")
    board.tab("Edit")
    board.press("New")
    board.root.get_by_label("Kind of variable").select_option("Numbers")
    for declaration in ("age: 20, 40, 80", "x"):
        board.enter("New variables", declaration)
        expect(board.root.get_by_label("New variables")).to_have_value("")
    board.add("× Product", "product", "root")
    board.click(board.node("root"))
    expect(board.root.get_by_label("Name", exact=True)).to_have_value("root")
    board.press("Leaf")
    board.root.get_by_label("Variable", exact=True).select_option("x")
    board.press("Gaussian")
    board.click(board.canvas.locator(".node.indicator", has_text="N(0, 1)"))
    board.enter("Mean", "-2.5")
    expect(text).to_have_value(re.compile(r"x\.normal\(-2\.5, 1\)"))
    board.enter("Standard deviation", "1/2")
    expect(text).to_have_value(re.compile(r"x\.normal\(-2\.5, 0\.5\)"))
    board.settle()
    photograph("edit-gaussian", board.root)
    board.click(board.canvas.locator(".node.sum"))
    board.enter("Weight 1", "0.2")
    expect(text).to_have_value(re.compile(r"age: numeric\(20, 40, 80\), x: numeric\(\)[\s\S]*age\(\[0\.2, 0\.8\]\)"))
    board.root.get_by_label("Variable", exact=True).select_option("age")
    board.settle()
    photograph("edit-intervals", board.root)
