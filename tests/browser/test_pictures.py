"""The Pictures tab, and a plot in a cell, in JupyterLab."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

PLOT = "table = wb.dataset('berkeley')\nwb.plot(wb.fit(bench.circuit, table, constraints='admit _|_ gender'))"


def test_pictures(lab, photograph):
    lab.open(["import workbench as wb\nbench = wb.Workbench()\nbench", PLOT])
    screen = lab.run_cell(0).locator(".wb")
    frame = screen.locator(".wb-pictures-frame")

    def look_at(title, kind):
        screen.get_by_role("button", name=title, exact=True).click()
        expect(frame).to_have_attribute("data-picture", kind)
        expect(frame).not_to_have_attribute("aria-busy", "true")

    screen.get_by_role("tab", name="Pictures").click()
    expect(frame).to_contain_text("Tick a constraint")
    parity = screen.get_by_role("checkbox", name="admit _|_ gender", exact=True)
    parity.check()
    for title, kind in {"Before and after": "probabilities", "Trade-off": "tradeoff", "Tetrahedron": "simplex"}.items():
        look_at(title, kind)
        assert frame.evaluate("frame => frame.scrollHeight <= frame.clientHeight")
        photograph(f"pictures-{kind}", screen)

    light = frame.locator("img").get_attribute("src")
    lab.set_theme("Dark")
    expect(frame.locator("img")).not_to_have_attribute("src", light)
    photograph("pictures-dark", screen)
    screen.get_by_role("checkbox", name="admit _|_ gender | dept", exact=True).check()
    parity.uncheck()
    expect(frame).to_contain_text("two variables with two values each")
    look_at("Before and after", "probabilities")
    photograph("pictures-many", screen)
    lab.set_theme("Light")

    expect(lab.run_cell(1).locator("img[src^='data:image/png']")).to_be_visible()
    assert lab.evaluate("'matplotlib.pyplot' in __import__('sys').modules") is False


def test_fairness(lab, photograph):
    lab.open(["import workbench as wb\nwb.Workbench(show='pictures')"])
    screen = lab.run_cell(0).locator(".wb")
    frame = screen.locator(".wb-pictures-frame")

    def shows(words):
        expect(frame.locator("img")).to_have_attribute("src", re.compile(quote(words)))
        assert frame.evaluate("frame => frame.scrollHeight <= frame.clientHeight")

    screen.get_by_role("button", name="Audit", exact=True).click()
    expect(frame).to_contain_text("Choose the class")
    for label, value in {"What to predict": "admit", "The positive value": "Admitted", "The groups": "gender"}.items():
        screen.get_by_label(label, exact=True).select_option(value)
    shows("admit = Admitted")
    photograph("pictures-audit", screen)
    screen.get_by_label("The kind of fairness to enforce").select_option("equalised odds")
    shows("equalised odds")
    screen.get_by_role("button", name="Price of fairness").click()
    shows("Demographic parity by gender")
    photograph("pictures-price", screen)
    with lab.page.expect_download() as download:
        screen.get_by_role("link", name="Save SVG").click()
    assert "allowed gap" in download.value.path().read_text(encoding="utf-8")


def test_reach(lab, photograph):
    bench = "wb.Workbench(wb.example('factorized'), constraints=['P(C=1, F1=1) = 0.4'], show='pictures')"
    lab.open([f"import workbench as wb\n{bench}"])
    screen = lab.run_cell(0).locator(".wb")
    screen.get_by_role("button", name="Reach", exact=True).click()
    ring, said = screen.locator(".wb-pictures-ring"), screen.locator(".wb-pictures-said")
    across, up = (screen.get_by_label(f"{name}: value to reach") for name in ("Across", "Up"))
    expect(ring).to_be_visible(timeout=180_000)
    expect(across).to_have_value("0.176")
    box = ring.bounding_box()
    x, y = box["x"] + box["width"] / 2 + 20, box["y"] + box["height"] / 2 + 25
    lab.page.mouse.click(x, y)
    expect(said).to_contain_text("Loaded weights")
    expect(across).not_to_have_value("0.176")
    box = ring.bounding_box()
    assert (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) == pytest.approx((x, y), abs=2)
    photograph("pictures-reach", screen)
    screen.get_by_role("button", name="Undo").first.click()
    expect(across).to_have_value("0.176")
    across.fill("0.4")
    up.fill("0.4")
    up.press("Enter")
    expect(said).to_contain_text("Loaded the nearest, (0.25, 0.25)")
