"""The workbench among plain ipywidgets, and its panels apart from each other."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_drawing import Board
from tests.browser.test_story import PARITY, Screen

pytestmark = pytest.mark.browser

SLIDER = f"""import ipywidgets as widgets, workbench as wb
bench = wb.Workbench()
slider, label = widgets.IntSlider(10, min=10, max=1000, step=10), widgets.Label()
soft = lambda weight: wb.Constraint({PARITY!r}, weight=weight)
widgets.link((slider, "value"), (bench, "constraints"), (soft, lambda ticked: ticked[0].weight))
widgets.dlink((bench, "run"), (label, "value"), lambda run: f"fit {{run.log_likelihood:.6f}}" if run else "untrained")
widgets.VBox([widgets.HBox([slider, label]), bench])"""
EVERY_TEXT = """label => {
    window.texts = new Set();
    new MutationObserver(() => texts.add(label.textContent)).observe(label, { childList: true, subtree: true });
}"""
BOX = """import ipywidgets as widgets, workbench as wb
bench = wb.Workbench(wb.example("rainbow"), wb.example("rainbow").sample(200), "Rain _|_ Sun")
stranger = wb.Workbench(bench.circuit)
widgets.HBox([bench.panel("circuit"), bench.panel("vtree")])"""


def test_a_plain_slider_sets_a_weight_and_a_plain_label_follows_training(lab, photograph):
    lab.open([SLIDER, "bench.observe(lambda change: 1 / 0, names='run')\nbench.reset()\nbench.train()"])
    output = lab.run_cell(0)
    screen, label = Screen(output), output.locator(".widget-label", has_text=re.compile("untrained|fit"))
    weight = screen.root.get_by_label(f"Weight of {PARITY}", exact=True)
    expect(weight).to_have_value("10")
    output.get_by_role("slider").press("ArrowRight")
    expect(weight).to_have_value("20")
    screen.enter(f"Weight of {PARITY}", 300)
    expect(output.locator(".widget-readout")).to_have_text("300")
    screen.press("Undo")
    expect(output.locator(".widget-readout")).to_have_text("20")

    expect(label).to_have_text("untrained")
    label.evaluate(EVERY_TEXT)
    screen.press("Train")
    screen.await_phase("finished")
    fit = "wb.fit(bench.run.start, bench.table, constraints=soft(20), smoothing=0).log_likelihood"
    expect(label).to_have_text(f"fit {lab.evaluate(fit):.6f}")
    assert lab.page.evaluate("texts.size") > 2
    photograph("slider")

    lab.run_cell(1)
    expect(screen.root.locator(".wb-alert")).to_contain_text("ZeroDivisionError")
    screen.await_phase("finished")
    photograph("observer-error", screen.root)
    screen.press("Dismiss")
    expect(screen.root.locator(".wb-alert")).to_be_hidden()


def test_panels_in_a_box_and_in_other_cells_share_selection_and_pointing(lab, photograph):
    lab.page.set_viewport_size({"width": 1366, "height": 2400})
    cells = ['bench.panel("edit")', "bench", 'stranger.panel("circuit")']
    lab.open([BOX, *cells])
    box = lab.run_cell(0)
    circuit, vtree = box.locator(".wb-circuit"), box.locator(".wb-vtree")
    whole, stranger = Board(lab.run_cell(2)), lab.run_cell(3)
    expect(stranger.locator(".node").first).to_be_visible()

    vtree.locator('.node[data-id="v1"]').hover()
    for drawing in (circuit, whole.canvas):
        expect(drawing.locator(".node.wb-lit").first).to_be_visible()
    expect(stranger.locator(".wb-lit")).to_have_count(0)
    vtree.locator('.node[data-id="v1"]').click()
    expect(whole.root.locator(".wb-vtree .wb-selected")).to_have_attribute("data-id", "v1")

    whole.press("Equations of Rain _|_ Sun")
    symbol = whole.root.locator(".wb-equations [data-symbol]").first
    symbol.hover()
    expect(circuit.locator(".edge.wb-lit").first).to_have_attribute("data-symbol", symbol.get_attribute("data-symbol"))
    whole.press("Close")

    first, second = (circuit.locator(".node.sum").nth(index) for index in (0, 1))
    whole.click(first)
    expect(whole.canvas.locator(".wb-selected")).to_have_attribute("data-id", first.get_attribute("data-id"))
    assert f"n{lab.evaluate('bench.selection')}" == first.get_attribute("data-id")
    expect(stranger.locator(".wb-selected")).to_have_count(0)

    # Closing one of two editors leaves the other at work.
    editor = Screen(lab.run_cell(1))
    expect(editor.root.get_by_label("Name", exact=True)).to_be_visible()
    whole.tab("Edit")
    expect(whole.root.get_by_label("Name", exact=True)).to_be_visible()
    whole.tab("Constraints")
    editor.enter("Name", "top")
    expect(whole.node("top")).to_be_visible()
    whole.click(second)
    expect(editor.root.get_by_label("Name", exact=True)).to_have_value("")
    photograph("apart")

    # With two editors open, a key pressed on a third view acts once.
    whole.tab("Edit")
    whole.click(second)
    steps = lab.evaluate("len(bench._workspace.past)")
    lab.page.keyboard.press("s")
    expect(circuit).to_contain_text("unfinished")
    whole.settle()
    assert lab.evaluate("len(bench._workspace.past)") == steps + 1
