"""What is typed arrives as it was typed, whatever the kernel sends meanwhile."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_drawing import Board

pytestmark = pytest.mark.browser

TEXT = "root = 0.5 a + 0.3 b + 0.2 c\na = X(0.1)\nb = X(0.6)\nc = X(0.9)"
CELL = f"""import workbench as wb
circuit = wb.parse_circuit({TEXT!r})
bench = wb.Workbench(circuit, circuit.sample(50), [wb.Constraint("P(X=1) = 0.5", weight=3)], show="edit")
bench"""
ROOT_WEIGHTS = "bench.circuit.weights[-3:].tolist()"


@pytest.fixture
def board(lab):
    lab.open([CELL])
    return Board(lab.run_cell(0))


def test_weights_and_names_arrive_as_typed(lab, board):
    keyboard, name = lab.page.keyboard, board.root.get_by_label("Name", exact=True)
    board.click(board.node("root"))
    for delay, weights in ((0, [0.2, 0.3, 0.5]), (15, [0.25, 0.35, 0.4]), (60, [0.125, 0.375, 0.5])):
        board.settle()
        board.root.get_by_label("Weight 1").select_text()
        for weight in weights:
            keyboard.type(str(weight), delay=delay)
            keyboard.press("Tab")
            keyboard.press("Tab")
        assert lab.evaluate(ROOT_WEIGHTS) == weights
    board.enter("Weight 1", "1/2/3")
    expect(board.error).to_contain_text("1/2/3 is not a number")
    label = board.canvas.locator(".edge text", has_text="0.375")
    for keys in (("0.1", "Escape"), ("1/2/3", "Enter")):
        board.click(label)
        keyboard.type(keys[0])
        keyboard.press(keys[1])
        expect(board.root.locator(".wb-in-place")).to_have_count(0)
    assert lab.evaluate(ROOT_WEIGHTS) == weights

    name.fill("oops")
    keyboard.press("Escape")
    expect(name).to_have_value("root")
    board.tab("Constraints")
    board.press("Pin run")
    board.tab("Compare")
    board.root.get_by_role("button", name="Rename").first.click()
    keyboard.type("oops")
    keyboard.press("Escape")
    expect(board.root.get_by_label("Left model's name")).to_be_hidden()
    assert "oops" not in lab.evaluate("repr([bench.circuit.names, [pin.name for pin in bench._document.pins]])")


def test_no_panel_overwrites_a_field_that_is_being_edited(lab, board):
    changes = {
        ("Constraints", "Smoothing"): "bench._all['training'].set_smoothing(4)",
        ("Constraints", "Weight of P(X=1) = 0.5"): "bench._all['constraints'].change('P(X=1) = 0.5', weight=9)",
        ("Data", "Hold out %"): "bench._all['data'].hold_out(30)",
    }
    for (tab, label), change in changes.items():
        board.tab(tab)
        field = board.root.get_by_label(label, exact=True)
        field.select_text()
        lab.page.keyboard.type("1")
        lab.evaluate(f"[{change}, bench._workspace.wait(timeout=60)][1]")
        lab.page.keyboard.type("5")
        expect(field).to_have_value("15")
        lab.page.keyboard.press("Escape")
        expect(field).to_have_value(re.findall(r"\d+", change)[-1])


def test_delete_takes_one_indicator_and_can_be_undone_by_keyboard(lab, board, photograph):
    text = board.root.get_by_label("Circuit as text")
    expect(text).to_have_value(re.compile("root"))
    whole = text.input_value()
    for delete in (lambda: board.press("Delete"), lambda: lab.page.keyboard.press("Delete")):
        leaf = board.node("b").get_attribute("data-id")[1:]
        board.click(board.canvas.locator(f'.indicator[data-link="{leaf}:0"]'))
        expect(board.root.locator(".wb-node")).not_to_contain_text("Click a node")
        expect(board.canvas.locator(".wb-selected")).to_have_count(1)
        photograph("edit-indicator", board.root)
        delete()
        expect(text).to_have_value(whole.replace("0.6 [X] + 0.4", "1"))
        expect(board.root.locator(".wb-node")).to_contain_text("Click a node")
        lab.page.keyboard.press("Control+z")
        expect(text).to_have_value(whole)
        board.settle()


def test_typed_names_and_comments_are_kept(lab, board, photograph):
    text = board.root.get_by_label("Circuit as text")
    expect(text).to_have_value(re.compile("root"))
    text.fill(f"# three coins\n{TEXT.replace('X', 'heads')}  # the bent one")
    expect(board.root).to_contain_text("P(heads=1) = 0.5")
    board.weigh("c", 0, 0.8)
    expect(text).to_have_value(re.compile(r"# three coins\nroot = .*0.2 \[¬heads\]  # the bent one", re.DOTALL))
    photograph("edit-comments", board.root)
