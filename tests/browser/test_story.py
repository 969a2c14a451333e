"""A newcomer's first minutes, in JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.lab import ROOT

pytestmark = pytest.mark.browser

PARITY, WITHIN_DEPARTMENTS = "admit _|_ gender", "admit _|_ gender | dept"


class Screen:
    """The controls, found as a user finds them."""

    def __init__(self, output):
        self.root = output.locator(".wb")
        self.status = self.root.locator(".wb-training .wb-status")
        self.weights = self.root.locator(".wb-circuit .edge[data-parameter] text")
        self.error = self.root.get_by_role("alert")
        expect(self.root).to_be_visible()
        self.root.evaluate("screen => screen.scrollIntoView({ block: 'end' })")

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def box(self, text):
        return self.root.get_by_role("checkbox", name=text, exact=True)

    def reading(self, text):
        return self.root.locator(f'[data-constraint="{text}"] .wb-violation')

    def violation(self, text):
        expect(self.reading(text)).to_have_attribute("data-value", re.compile(r"\d"))
        return float(self.reading(text).get_attribute("data-value"))

    def enter(self, label, text):
        field = self.root.get_by_label(label, exact=True).filter(visible=True)
        field.fill(str(text))
        field.press("Enter")

    def open(self, path):
        self.press("Open")
        self.enter("Path", path)

    def start_training(self):
        """Returns at the frame that shows a first step; `expect` polls too rarely to catch a short run."""
        self.press("Train")
        started = "status => /step [1-9]/.test(status.textContent)"
        self.root.page.wait_for_function(started, arg=self.status.element_handle())

    def await_phase(self, phase):
        expect(self.status).to_have_attribute("data-phase", phase)

    def price(self):
        self.await_phase("finished")
        expect(self.status).to_contain_text("Converged")
        return float(self.root.locator(".wb-price b").inner_text())


@pytest.fixture
def screen(lab):
    lab.open(ROOT / "notebooks" / "00-start-here.ipynb")
    found = Screen(lab.run_cell(0))
    expect(found.weights).to_have_count(24)
    return found


def test_berkeley_is_ticked_trained_paused_and_priced(lab, screen, photograph):
    expect(screen.root.locator(".wb-vtree .node.leaf").first).to_be_visible()
    expect(screen.root).to_be_in_viewport(ratio=0.99)
    before, weights = screen.violation(PARITY), screen.weights.all_text_contents()
    assert before > 0.01
    photograph("first-sight")
    drawing = screen.root.locator(".wb-circuit .wb-sheet svg").element_handle()

    def hold_back_steps(seconds):
        """On a busy machine a click can take longer than the whole run."""
        lab.evaluate(f"setattr(bench._workspace.training, 'first_step_seconds', {seconds})")

    screen.box(PARITY).check()
    hold_back_steps(3)
    screen.start_training()
    screen.press("Pause")
    screen.await_phase("paused")
    hold_back_steps(0.1)
    step = int(screen.status.inner_text().split()[-1])
    screen.press("Step")
    expect(screen.status).to_have_text(f"Paused at step {step + 1}")
    assert 1e-8 < screen.violation(PARITY) < before

    screen.press("Train")
    assert screen.price() == pytest.approx(0.010323620, abs=1e-6)
    assert screen.violation(PARITY) <= 1e-8
    assert lab.evaluate(f"wb.violation(bench.circuit, {PARITY!r})") <= 1e-8
    assert screen.weights.all_text_contents() != weights
    assert drawing.evaluate("svg => svg.isConnected"), "training caused a new layout"
    photograph("workbench", screen.root)
    lab.set_theme("Dark")
    photograph("dark")
    lab.set_theme("Light")

    screen.press("Reset")
    expect(screen.weights).to_have_text(weights)
    hold_back_steps(3)
    screen.start_training()
    screen.box(WITHIN_DEPARTMENTS).check()
    hold_back_steps(0.1)
    expect(screen.root.locator(".wb-mark").first).to_contain_text("+ admit ⊥ gender | dept")
    screen.await_phase("finished")
    assert screen.violation(WITHIN_DEPARTMENTS) <= 1e-8
    photograph("toggled")


def test_nltcs_is_opened_and_trained_and_mistakes_cost_nothing(lab, screen, data, photograph):
    screen.open(data / "circuits" / "model-zoo")
    expect(screen.root.get_by_role("button", name="nltcs.vtree")).to_be_attached()
    photograph("open")
    screen.root.get_by_role("button", name="nltcs.psdd").click()
    expect(screen.root.locator(".wb-needs")).to_contain_text("open a table with the columns X1, X2")
    photograph("needs-data")
    screen.open(data / "density" / "nltcs.train.data.gz")
    expect(screen.root.locator(".wb-needs")).to_be_hidden()
    screen.enter("New constraint", "X1 _|_ X2")
    expect(screen.box("X1 _|_ X2")).to_be_checked()
    screen.press("Train")
    assert 0.08 < screen.price() <= 0.0960
    assert screen.violation("X1 _|_ X2") <= 1e-8
    photograph("nltcs")

    nodes = screen.root.locator(".wb-circuit .node")
    shown = nodes.count()
    screen.root.locator(".wb-circuit .node.collapsed").first.click()
    expect(nodes).not_to_have_count(shown)

    model = lab.evaluate("bench.circuit.weights.tolist()")
    screen.enter("New constraint", "X1 _|_ X22")
    expect(screen.error).to_contain_text(re.compile("'X22'.*Did you mean"))
    screen.enter("New constraint", "P(X1=1 | X2=1 and X2=0) = 0.5")
    expect(screen.error).to_contain_text(re.compile("X2.*(impossible|never|zero|probability 0)"))
    damaged = lab.folder / "damaged.psdd"
    damaged.write_text("psdd 2\nL 0 0 1\nD 1 1 1 0 7 0.0\n")
    screen.open(damaged)
    expect(screen.root.get_by_role("dialog").get_by_role("alert")).to_contain_text(re.compile("damaged.psdd.*3"))
    photograph("errors")
    assert lab.evaluate("bench.circuit.weights.tolist()") == model
    expect(screen.root.locator("[data-constraint]")).to_have_count(1)


def test_examples_undo_the_keyboard_and_a_panel_alone(lab, photograph):
    lab.open(["import workbench as wb\nbench = wb.Workbench()\nbench", 'bench.panel("constraints")'])
    screen = Screen(lab.run_cell(0))
    screen.root.get_by_label("Example").select_option("rainbow")
    expect(screen.root.locator(".wb-circuit .wb-sheet")).to_contain_text("Rbow")
    screen.root.locator('.wb-vtree .node[data-id="v1"]').hover()
    expect(screen.root.locator(".wb-circuit .wb-lit").first).to_be_visible()

    sheet = screen.root.locator(".wb-circuit .wb-sheet")
    fitted = sheet.bounding_box()
    for key in ("+", "ArrowLeft", "b"):
        screen.root.get_by_label("circuit drawing").press(key)
    assert sheet.bounding_box()["width"] > 1.2 * fitted["width"]
    expect(lab.page.locator(".jp-CodeCell")).to_have_count(2)
    screen.press("Fit")
    assert sheet.bounding_box()["width"] == pytest.approx(fitted["width"])

    screen.box("Rain _|_ Sun").press("Space")
    screen.root.get_by_label("Hard or soft: Rain _|_ Sun").select_option("soft")
    screen.enter("Weight of Rain _|_ Sun", -1)
    expect(screen.error).to_contain_text("above 0")
    screen.enter("Weight of Rain _|_ Sun", 50)
    screen.press("Train")
    screen.await_phase("finished")
    assert screen.violation("Rain _|_ Sun") > 1e-4
    photograph("soft")

    alone = Screen(lab.run_cell(1))
    alone.box("P(Rbow=1) = 0.1").check()
    expect(screen.box("P(Rbow=1) = 0.1")).to_be_checked()
    photograph("alone")
    screen.press("Undo")
    expect(alone.box("P(Rbow=1) = 0.1")).not_to_be_checked()
