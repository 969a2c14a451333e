"""The screen fits a projector and a large monitor, in both themes, and can be used without a mouse."""

from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.test_story import PARITY, Screen

pytestmark = pytest.mark.browser

FAULTS = (Path(__file__).parent / "layout_faults.js").read_text(encoding="utf-8")
# Each stage tab and each side tab, with what shows that the pair has been filled in.
VISITS = (
    ("Circuit", "Constraints", ".wb-price"),
    ("Vtree", "Constraints", ".wb-vtree .node"),
    ("Data", "Constraints", ".wb-columns li"),
    ("Pictures", "Constraints", ".wb-pictures img"),
    ("Compare", "Constraints", ".wb-figures td"),
    ("Circuit", "Edit", ".wb-text textarea"),
    ("Circuit", "Query", ".wb-posteriors button"),
    ("Circuit", "Learn", ".wb-growth"),
)
NUMBER_VISITS = (
    ("Circuit", "Query", ".wb-results td"),
    ("Circuit", "Edit", ".wb-text textarea"),
    ("Pictures", "Constraints", ".wb-pictures img"),
    ("Compare", "Constraints", ".wb-figures td"),
    ("Data", "Constraints", ".wb-histogram path"),
)
NETWORK_VISITS = (
    ("Circuit", "Constraints", ".wb-tables [aria-current=true]"),
    ("Network", "Query", ".wb-arrows .node"),
)


class Tour:
    """Goes through the tabs, and gathers what is wrong with each."""

    def __init__(self, lab, photograph, arguments=""):
        lab.open([f"import workbench as wb\nbench = wb.Workbench({arguments})\nbench"])
        self.page, self.photograph = lab.page, photograph
        self.screen = Screen(lab.run_cell(0))
        self.root, self.faults = self.screen.root, {}
        expect(lab.page.locator("#filebrowser")).to_be_visible()

    def settle(self):
        expect(self.root.locator("[aria-busy=true]").filter(visible=True)).to_have_count(0)
        self.root.evaluate(
            """async (screen) => {
                for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
                await Promise.allSettled(screen.getAnimations({ subtree: true }).map((each) => each.finished));
                screen.scrollIntoView({ block: "end" });
            }"""
        )

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})
        self.settle()

    def look(self, name, *, axe=False, within=None):
        self.page.mouse.move(0, 0)
        self.settle()
        self.photograph(f"layout-{name}")
        faults = (within or self.root).evaluate(FAULTS)
        if axe:
            faults += self._serious_for_axe()
        for fault in faults:
            self.faults.setdefault(fault, []).append(name)

    def _serious_for_axe(self):
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(Axe().axe_script)
        found = self.root.evaluate(
            "async (screen) => (await axe.run(screen, { resultTypes: ['violations'] })).violations"
        )
        serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
        return [
            f"{rule['id']}: {node['html'][:120]} {node['failureSummary']}" for rule in serious for node in rule["nodes"]
        ]

    def visit(self, visits, name, *, axe=False):
        for stage, side, filled in visits:
            for tab in (stage, side):
                self.root.get_by_role("tab", name=tab, exact=True).click()
            expect(self.root.locator(filled).first).to_be_visible()
            self.look(f"{name}-{stage}-{side}".lower(), axe=axe)

    def assert_faultless(self):
        assert not self.faults, "\n".join(f"{fault} in {', '.join(names)}" for fault, names in self.faults.items())

    def train_and_pin(self):
        self.screen.box(PARITY).check()
        self.screen.press("Train")
        self.screen.await_phase("finished")
        self.screen.press("Pin run")
        expect(self.root.locator(".wb-constraint-list")).not_to_contain_text("price…")


def test_no_tab_is_cut_covered_or_inaccessible(lab, photograph):
    tour = Tour(lab, photograph)

    def in_each_theme_and_size(visits, example):
        for theme in ("Dark", "Light"):
            lab.set_theme(theme)
            for width, height in ((1920, 1080), (1280, 720)):
                tour.resize(width, height)
                expect(tour.root).to_be_in_viewport(ratio=0.99)
                tour.visit(visits, f"{example}-{width}-{theme}", axe=width == 1280)
        tour.screen.press("Full window")
        tour.visit(visits, f"{example}-full")
        tour.screen.press("Full window")
        for width in (1120, 860):
            tour.resize(width, 1500)
            tour.visit(visits, f"{example}-{width}")

    tour.train_and_pin()
    in_each_theme_and_size(VISITS, "berkeley")
    tour.root.get_by_label("Example").select_option("asia")
    in_each_theme_and_size(NETWORK_VISITS, "asia")
    tour.assert_faultless()


def test_a_circuit_over_numbers_fits_a_projector(lab, photograph):
    tour = Tour(lab, photograph, 'wb.learn_chow_liu(table := wb.dataset("iris")).circuit, table')
    tour.resize(1280, 720)
    tour.screen.enter("New constraint", "E[petal_length] = 4")
    tour.screen.press("Train")
    tour.screen.await_phase("finished")
    tour.screen.press("Pin run")
    expect(tour.root.locator(".wb-constraint-list")).not_to_contain_text("price…")
    tour.visit(NUMBER_VISITS, "numbers", axe=True)
    tour.screen.press("Pick…")
    tour.root.get_by_label("Kind of constraint").select_option("Equal means")
    tour.root.locator(".wb-sentence select").nth(1).select_option("sepal_width")
    tour.look("numbers-pick", axe=True)
    tour.assert_faultless()


def test_drawers_dialogs_and_a_real_table_fit_a_projector(lab, photograph):
    tour = Tour(lab, photograph)
    root, screen = tour.root, tour.screen
    tour.resize(1280, 720)

    def look(name, filled, within=None):
        expect(root.locator(filled).filter(visible=True).first).to_be_visible()
        tour.look(f"busy-{name}", axe=True, within=within)

    screen.press(f"Equations of {PARITY}")
    look("equations", ".wb-equations *")
    screen.press("Pick…")
    look("pick", ".wb-sentence")
    lab.page.keyboard.press("Escape")
    for name in ("Open", "Export"):
        screen.press(name)
        look(name.lower(), ".wb-listing", within=root.get_by_role("dialog"))
        lab.page.keyboard.press("Escape")
    screen.enter("Smoothing", "")
    screen.enter("New constraint", "admit _|_ sex")
    look("errors", ".wb-constraints .wb-error")

    root.get_by_role("tab", name="Data").click()
    root.get_by_label("Shipped data").select_option("pima")
    expect(root.locator(".wb-columns > li")).to_have_count(9)
    screen.enter("Hold out %", 7)
    expect(root.locator(".wb-contents")).to_contain_text("held out")
    expect(root.get_by_label("Hold out %")).to_have_value("7")
    look("table", ".wb-columns")
    root.locator(".wb-columns summary").nth(1).click()
    look("column", ".wb-values")
    tour.resize(860, 1500)
    look("column-narrow", ".wb-values")
    tour.assert_faultless()


def test_panes_hints_and_the_full_window_by_mouse_and_keyboard(lab, photograph):
    tour = Tour(lab, photograph)
    root, page, screen = tour.root, lab.page, tour.screen
    tour.resize(1280, 720)
    tour.train_and_pin()

    def size(selector, measure):
        return root.locator(selector).first.bounding_box()[measure]

    def middle(element):
        box = element.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(start, right, down):
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(start[0] + right, start[1] + down, steps=3)
        page.mouse.up()

    def resize_each_pane(scale):
        for label, pane, measure, key, (right, down) in (
            ("Width of the side panel", ".wb-side", "width", "ArrowLeft", (-50, 0)),
            ("Width of the pane beside the circuit", ".wb-vtree", "width", "ArrowLeft", (-50, 0)),
            ("Height of the lower pane", ".wb-bottom", "height", "ArrowUp", (0, -50)),
        ):
            line, usual = root.get_by_role("separator", name=label), size(pane, measure)
            drag(middle(line), right, down)
            assert size(pane, measure) == pytest.approx(usual + 50, abs=3)
            line.press(key)
            assert size(pane, measure) == pytest.approx(usual + 50 + 24 * scale, abs=5)
            line.press("End")
            tour.look(f"largest-{pane[4:]}-{scale}")
            line.press("Enter")
            assert size(pane, measure) == pytest.approx(usual)

    resize_each_pane(1)
    hint, first = root.get_by_role("tooltip"), root.locator("[data-constraint]").first
    for term, sentence in (
        (root.locator(".wb-price"), "given up"),
        (root.locator(".wb-price"), "A nat is"),
        (first.get_by_text("price 0.0103"), "alone and hard"),
        (first.get_by_text("table 0.0103"), "in a full table"),
        (first.locator(".wb-verdict"), "positive weights"),
        (root.locator(".wb-training").get_by_text("Log-likelihood"), "A nat is"),
    ):
        page.mouse.move(0, 0)
        term.hover()
        expect(hint).to_contain_text(sentence)
        page.keyboard.press("Escape")
        expect(hint).to_be_hidden()
        term.focus()
        expect(hint).to_contain_text(sentence)
        expect(hint).to_be_in_viewport(ratio=1)
        term.blur()

    in_cell, letters = root.bounding_box(), size(".wb-statement span", "height")
    screen.press("Full window")
    assert root.bounding_box() == pytest.approx({"x": 0, "y": 0, "width": 1280, "height": 720})
    assert size(".wb-statement span", "height") == pytest.approx(1.25 * letters)
    resize_each_pane(1.25)
    first.get_by_text("table 0.0103").hover()
    expect(hint).to_be_visible()
    photograph("full-window")

    tour.settle()
    left = size(".wb-circuit .wb-sheet", "x")
    drag(middle(root.get_by_label("circuit drawing")), 80, 0)
    assert size(".wb-circuit .wb-sheet", "x") == pytest.approx(left + 80, abs=1)
    screen.press("Fit")
    root.get_by_role("tab", name="Edit").click()
    expect(root.locator(".wb-text textarea")).not_to_be_empty()
    tour.settle()
    weight = middle(screen.weights.first)
    page.mouse.click(*weight)
    assert middle(root.locator(".wb-in-place")) == pytest.approx(weight, abs=2)
    page.keyboard.press("Escape")
    root.get_by_role("tab", name="Constraints").click()

    # Escape closes what is open first, and no key reaches the notebook behind.
    for opener, opened in (("Open", root.get_by_role("dialog")), ("Pick…", root.locator(".wb-drawer"))):
        screen.press(opener)
        expect(opened).to_be_visible()
        page.keyboard.press("Escape")
        expect(opened).to_be_hidden()
    root.locator(".wb-plot").first.click()
    page.keyboard.press("b")
    root.get_by_label("Full window").press("Tab")
    page.keyboard.press("b")
    expect(page.locator(".jp-CodeCell")).to_have_count(1)
    expect(root.get_by_label("Full window")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("Escape")
    expect(root.get_by_label("Full window")).to_have_attribute("aria-pressed", "false")
    tour.settle()
    assert root.bounding_box() == pytest.approx(in_cell, abs=1)
    tour.assert_faultless()
