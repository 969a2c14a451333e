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
