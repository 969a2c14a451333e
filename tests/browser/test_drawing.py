"""Drawing circuits and vtrees with real mouse events."""

import os
import re
import signal
import time

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.lab import PATIENCE_SECONDS
from tests.browser.test_story import Screen
from tests.views.test_processes import has_ended

pytestmark = pytest.mark.browser

CELL = "import workbench as wb\nbench = wb.Workbench()\nbench"
FOUR = "[bench.circuit.prob({'X1': a, 'X2': b}) for a in (1, 0) for b in (1, 0)]"
SETTLED = "root => !root.querySelector('[aria-busy=true]') && !root.getAnimations({ subtree: true }).length"


class Board(Screen):
    def __init__(self, output):
        super().__init__(output)
        self.page, self.canvas = self.root.page, self.root.locator(".wb-circuit")

    def tab(self, name):
        self.root.get_by_role("tab", name=name, exact=True).click()

    def settle(self):
        """Waits for a round trip through the kernel, and then for the picture to stand still."""
        self.page.evaluate(
            "async () => { await jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestKernelInfo() }"
        )
        self.page.wait_for_function(SETTLED, arg=self.root.element_handle())

    def spot(self, node, across=0.5):
        self.settle()
        box = node.bounding_box()
        return box["x"] + across * box["width"], box["y"] + box["height"] / 2

    def click(self, node):
        self.page.mouse.click(*self.spot(node))

    def drag(self, start, end, across=0.5):
        self.page.mouse.move(*self.spot(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.spot(end, across), steps=4)
        self.page.mouse.up()

    def node(self, name):
        return self.canvas.locator(".node").filter(
            has=self.page.locator("title", has_text=re.compile(f"^\\w+ {name}$"))
        )

    def name_it(self, node, name):
        self.click(node)
        expect(self.root.get_by_label("Name", exact=True)).to_have_value("")
        self.enter("Name", name)
        expect(self.node(name)).to_be_visible()
        self.click(self.node(name))
        self.page.keyboard.press("Escape")
        expect(self.root.get_by_label("Name", exact=True)).to_be_hidden()

    def weigh(self, name, position, weight):
        self.settle()
        label = self.canvas.locator(
            f'.edge[data-link="{self.node(name).get_attribute("data-id")[1:]}:{position}"] text'
        )
        self.click(label)
        self.page.keyboard.type(f"{weight}\n")
        expect(label).to_have_text(str(weight))

    def add(self, button, kind, name):
        self.press(button)
        unnamed = self.page.locator("title", has_text=re.compile(f"^{kind} \\d+$"))
        self.name_it(self.canvas.locator(".node").filter(has=unnamed), name)


def restart(lab):
    lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.restartKernel() }")
    return Board(lab.run_cell(0))


def test_draw_by_mouse_the_mixture_break_it_train_it_and_keep_it(lab, photograph):
    lab.open([CELL, "exec(script, scope := {})\ncopy = scope['bench'].circuit"])
    board = Board(lab.run_cell(0))
    board.tab("Edit")
    board.press("New")
    expect(board.canvas).to_contain_text("Declare variables")
    photograph("edit-empty", board.root)
    board.enter("New variables", "X1, X2")
    board.add("+ Sum", "sum", "root")
    for name in "pqr":
        board.add("× Product", "product", name)
        board.drag(board.node("root"), board.node(name))
    for name, variable, chance in (("A", "X1", 0.6), ("B", "X1", 0.9), ("C", "X2", 0.3), ("D", "X2", 0.2)):
        board.root.get_by_label("Variable", exact=True).select_option(variable)
        board.add("Leaf", "sum", name)
        board.weigh(name, 0, chance)
    expect(board.root.locator(".wb-problems")).to_contain_text("5 nodes have no parent")
    photograph("edit-unfinished", board.root)
    for parent, child in ("pA", "pC", "qA", "qD", "rB", "rD"):
        board.drag(board.node(parent), board.node(child))
    board.weigh("root", 0, 0.5)
    board.weigh("root", 1, 0.2)
    drawn = lab.evaluate(FOUR)
    assert drawn == pytest.approx([0.168, 0.522, 0.082, 0.228])
    expect(board.root.get_by_label("Circuit as text")).to_have_value(re.compile(r"root = 0.5 p \+ 0.2 q \+ 0.3 r"))

    board.drag(board.node("A"), board.node("root"))
    expect(board.error).to_contain_text("cycle")
    board.drag(board.node("p"), board.node("B"))
    expect(board.node("p")).to_have_class(re.compile("wb-culprit"))
    expect(board.canvas).to_contain_text("two children mention X1")
    board.click(board.node("root"))
    board.settle()
    photograph("editing", board.root)
    board.page.keyboard.press("Control+z")
    expect(board.canvas).to_contain_text("✓ decomposable")
    assert lab.evaluate(FOUR) == drawn

    board.tab("Constraints")
    board.press("Sample it instead")
    board.root.get_by_placeholder("Type a constraint").fill("P(X1=1) = 0.5")
    board.press("Add")
    expect(board.box("P(X1=1) = 0.5")).to_be_checked()
    board.press("Train")
    assert board.price() > 0
    trained = lab.evaluate(FOUR)
    assert trained[0] + trained[1] == pytest.approx(0.5, abs=1e-7)

    lab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    board.press("Copy as Python")
    expect(board.root).to_contain_text("Copied")
    lab.evaluate(f"globals().update(script={lab.page.evaluate('navigator.clipboard.readText()')!r})")
    lab.run_cell(1)
    assert lab.evaluate(FOUR.replace("bench.circuit", "copy")) == pytest.approx(trained, abs=1e-15)
    assert lab.evaluate("[copy.num_nodes, sorted(copy.names.values())]") == [12, [*"ABCDpqr", "root"]]

    board.press("Save")
    board.enter("File name", "figure-1.json")
    expect(board.root).to_contain_text("Saved figure-1.json")
    board = restart(lab)
    board.open("figure-1.json")
    expect(board.box("P(X1=1) = 0.5")).to_be_checked()
    assert lab.evaluate(FOUR) == trained


def test_draw_by_mouse_the_rainbow_vtree_and_split_its_psdd(lab, photograph):
    lab.open(
        ["import workbench as wb\nbench = wb.Workbench(table=wb.example('rainbow').sample(2000), drawing='')\nbench"]
    )
    board = Board(lab.run_cell(0))
    board.enter("New variables", "Rbow, Sun, Rain")
    board.tab("Vtree")
    tree, text = board.root.locator(".wb-vtree"), board.root.get_by_label("Vtree as text")
    expect(text).to_have_value("(Rbow, (Sun, Rain))")
    board.drag(tree.locator(".leaf", has_text="Rain"), tree.locator('[data-id="v1"]'), across=0.25)
    expect(text).to_have_value("(Rain, (Rbow, Sun))")
    board.click(tree.locator('[data-id="v3"]'))
    board.press("Swap")
    expect(text).to_have_value("(Rain, (Sun, Rbow))")
    board.settle()
    photograph("vtree", board.root)
    board.press("Factorised")
    expect(board.canvas).to_contain_text("✓ follows vtree")
    board.click(board.canvas.locator('.node.product[data-vtree="v1"]'))
    offer = board.root.get_by_role("button", name=re.compile(r"Split on Rain: \+0\.\d+ nats"))
    expect(offer).to_be_visible()
    photograph("edit-split", board.root)
    offer.click()
    expect(board.canvas.locator('.node.product[data-vtree="v1"]')).to_have_count(2)
    assert lab.evaluate("[bench.circuit.properties.psdd, bench.circuit.vtree == wb.example('rainbow').vtree]") == [
        True,
        True,
    ]
    assert lab.evaluate("bench.circuit.prob('Sun', given='Rain')") == pytest.approx(0.1, abs=0.04)


def test_typed_text_is_drawn_smoothed_and_recovered_after_a_restart(lab):
    lab.open([CELL])
    board = Board(lab.run_cell(0))
    board.tab("Edit")
    text = board.root.get_by_label("Circuit as text")
    expect(text).to_have_value(re.compile("dept"))
    text.fill("top = 0.4 [A] + 0.6 oops")
    expect(board.error).to_contain_text("no line defines oops")
    text.fill("top = 0.4 [A] + 0.6 B(0.9)")
    board.press("Make it smooth")
    expect(board.canvas).to_contain_text("✓ smooth")
    board.click(board.node("top"))
    expect(board.root.get_by_label("Name", exact=True)).to_have_value("top")
    board.page.keyboard.press("p")
    expect(board.root.locator(".wb-problems")).to_contain_text("has no children")
    drawn = text.input_value()
    assert lab.evaluate("bench._workspace.wait(timeout=60)")
    board = restart(lab)
    board.press("Recover")
    board.tab("Edit")
    expect(board.root.get_by_label("Circuit as text")).to_have_value(drawn)


def test_two_workbenches_keep_apart_and_running_a_cell_again_leaves_nothing(lab):
    lab.open([CELL, "other = wb.Workbench(wb.example('mixture'), hide=['learn', 'method'], show='query')\nother"])
    first, second = (Board(lab.run_cell(number)) for number in (0, 1))
    expect(second.root.get_by_role("tab", name="Learn")).to_have_count(0)
    expect(second.root.get_by_label("Method")).to_be_hidden()
    second.press("X1=1")
    expect(second.root).to_contain_text("observed: 0.69")
    expect(first.root.locator(".wb-value")).to_have_count(0)
    lab.evaluate(
        "[setattr(bench._workspace.training, 'first_step_seconds', 1e4), globals().update(old=bench._workspace)]"
    )
    first.box("admit _|_ gender").check()
    first.start_training()
    assert lab.evaluate("other._workspace.training.phase") == "ready"
    expect(Board(lab.run_cell(0)).status).to_have_attribute("data-phase", "ready")
    assert lab.evaluate("[state.wait(timeout=60) for state in (old, bench._workspace, other._workspace)]") == [True] * 3
    assert lab.evaluate("old.training.phase") == "paused"
    kept = [psutil.Process(pid) for pid in lab.evaluate("[c.pid for c in __import__('psutil').Process().children()]")]
    assert [child.cmdline()[-1] for child in kept] in (["workbench.views.bundled_dot"] * count for count in (1, 2))
    os.kill(lab.evaluate("__import__('os').getpid()"), signal.SIGKILL)
    assert any(all(map(has_ended, kept)) or time.sleep(0.1) for _ in range(10 * PATIENCE_SECONDS))


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_every_tab_fits_a_projector(lab, photograph, theme):
    lab.open([CELL])
    lab.set_theme(theme)
    board = Board(lab.run_cell(0))

    def look(name):
        board.settle()
        spills = """root => [...root.querySelectorAll(".wb-bar, .wb-tabs, .wb-scroll, .wb-canvas-footer")]
            .filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.className)"""
        assert board.root.evaluate(spills) == []
        expect(board.root).to_be_in_viewport(ratio=0.99)
        photograph(name if theme == "Light" else f"dark-{name}", board.root)

    board.root.get_by_label("Example").select_option("rainbow")
    board.box("Rain _|_ Sun").check()
    for method in ("penalty", "lagrangian"):
        board.press("Reset")
        board.root.get_by_label("Method").select_option(method)
        board.press("Train")
        board.await_phase("finished")
        if method == "penalty":
            board.press("Pin run")
    expect(board.root.locator(".wb-training figcaption").first).to_contain_text("run 1")
    board.root.get_by_label("Drawing style").select_option("gates")
    expect(board.canvas.locator(".node.or").first).to_be_visible()
    look("gates")
    board.tab("Compare")
    expect(board.root.locator(".wb-compare")).to_contain_text("KL divergence")
    look("compare")
    board.tab("Circuit")
    board.root.get_by_label("Drawing style").select_option("boxes")
    expect(board.canvas.locator(".node.element").first).to_be_visible()
    board.tab("Edit")
    look("boxes")
    board.root.get_by_label("Drawing style").select_option("sums")
    board.tab("Query")
    board.press("Sun=1")
    expect(board.root.locator(".wb-answers")).to_contain_text("what was observed:")
    look("query")
    board.press("Intervene")
    board.press("Sun=0")
    expect(board.error).to_contain_text("causal parents")
    board.root.get_by_label("Add a parent of Sun").select_option("Rain")
    expect(board.root.locator(".wb-answers")).to_contain_text("under an intervention")
    look("intervene")
    for tab in ("Learn", "Vtree", "Data"):
        board.tab(tab)
        look(f"{tab.lower()}-tab")
    lab.set_theme("Light")
