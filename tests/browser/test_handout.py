"""A page to hand out, opened from disk with no network."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.browser.test_story import PARITY, WITHIN_DEPARTMENTS, Screen
from tests.mixed import STYLES, random_mixed_circuit
from tests.oracle import random_circuit
from workbench.panels.handout.page import page_html, screen_html

pytestmark = pytest.mark.browser

SHARES = """(screen) => Object.fromEntries([...screen.querySelectorAll('.wb-posteriors button[aria-pressed]')].map(
    (bar) => [bar.ariaLabel, parseFloat(bar.querySelector('i').getAttribute('style').slice(6)) / 100]))"""


@pytest.fixture
def visit(browser, tmp_path, request):
    """Opens a file, or a workbench saved as one. Any request for something else, or any error, fails the test."""
    with browser.new_context(viewport={"width": 1366, "height": 900}, offline=True) as context:
        page, faults = context.new_page(), []
        page.on("request", lambda asked: asked.is_navigation_request() or faults.append(asked.url[:80]))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))

        def open_page(subject):
            if not isinstance(subject, Path):
                wb.save(subject, subject := tmp_path / "lesson.html")
            page.goto(subject.as_uri())
            return page

        yield open_page
        if folder := os.environ.get("WORKBENCH_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{request.node.name}.png", full_page=True)
    assert [fault for fault in faults if not fault.startswith("data:")] == []


def test_berkeley_converges_at_its_price(visit):
    page = visit(wb.Workbench(text="# Was Berkeley fair?\n\nIndependence means $P(a, g) = P(a) P(g)$."))
    screen = Screen(page)
    expect(page).to_have_title("Was Berkeley fair?")
    expect(page.locator("math")).to_be_visible()
    expect(page.get_by_text("Training is a replay.")).to_be_visible()
    before = screen.weights.all_text_contents()
    screen.box(PARITY).check()
    screen.press("Train")
    assert round(screen.price(), 4) == 0.0103
    assert screen.violation(PARITY) < 1e-8
    assert screen.weights.all_text_contents() != before

    screen.root.get_by_role("tab", name="Query").click()
    admitted = []
    for gender in screen.root.get_by_role("button", name=re.compile("^gender=")).all():
        gender.click()
        admitted.append([share for name, share in screen.root.evaluate(SHARES).items() if name.startswith("admit")])
    assert admitted[0] == pytest.approx(admitted[1], abs=1e-7)

    screen.root.get_by_role("tab", name="Constraints").click()
    screen.press(f"Equations of {PARITY}")
    screen.press("probabilities")
    expect(screen.root.locator(".wb-equations")).to_contain_text("P(admit=")
    expect(screen.root.locator(".wb-evidence .wb-verdict")).to_have_text("✓ attainable")
    screen.box(WITHIN_DEPARTMENTS).check()
    screen.press("Step")
    expect(screen.status).to_have_text("Paused at step 1")
    screen.press("Reset")
    assert screen.weights.all_text_contents() == before
    screen.press("Train")
    table = wb.dataset("berkeley")
    both = wb.fit(wb.full_table(table), table, constraints=[PARITY, WITHIN_DEPARTMENTS], smoothing=0)
    assert screen.price() == pytest.approx(both.price, abs=1e-6)


def screens_of(circuits, visit, folder):
    benches = [wb.Workbench(circuit, show="query", hide=["circuit", "vtree"]) for circuit in circuits]
    (file := folder / "all.html").write_text(
        page_html("", "".join(screen_html(b._workspace) for b in benches)), "utf-8"
    )
    return zip(circuits, map(Screen, visit(file).locator(".wb-handout").all()), strict=True)


def assert_agrees(screen, circuit, given):
    text = " and ".join(given)
    for label, share in screen.root.evaluate(SHARES).items():
        assert share == pytest.approx(circuit.prob(label, given=text or None), abs=1e-9), (label, text)


def test_queries_equal_the_engines(visit, tmp_path):
    circuits = [random_circuit(seed, deterministic=seed % 2, gaps=seed % 3 == 0) for seed in range(6)]
    for seed, (circuit, screen) in enumerate(screens_of(circuits, visit, tmp_path)):
        given = [f"{name}={cells[0]}" for name, cells in circuit.sample(1, seed=seed).items()][seed % 2 :: 2]
        for count, fact in enumerate(given, 1):
            screen.root.get_by_role("button", name=fact, exact=True).dispatch_event("click")
            assert_agrees(screen, circuit, given[:count])
        evidence = screen.root.locator(".wb-results p", has_text="observed").locator("b").inner_text()
        assert float(evidence) == pytest.approx(circuit.prob(" and ".join(given)), rel=5e-3)
        best = dict(pair.split("=") for pair in screen.root.locator(".wb-best").inner_text().split(", "))
        assert best == {name: str(value) for name, value in circuit.mpe(given=" and ".join(given)).items()}


def test_queries_about_numbers_equal_the_engines(visit, tmp_path):
    circuits = [random_mixed_circuit(seed, styles=[STYLES[seed // 2]]) for seed in range(2 * len(STYLES))]
    for seed, (circuit, screen) in enumerate(screens_of(circuits, visit, tmp_path)):
        row = circuit.sample(1, seed=seed).iloc[0]
        exact, ranged = ("A", "B") if seed % 4 < 2 else ("B", "A")
        steps = {
            f"{ranged}: from": (row[ranged] - 1.5, f"{ranged} >= "),
            f"{exact}: value": (row[exact], f"{exact} = "),
        }
        given = []
        for label, (number, start) in steps.items():
            screen.enter(label, float(number))
            given.append(f"{start}{float(number)}")
            assert_agrees(screen, circuit, given)
            text = " and ".join(given)
            for name in [ranged, exact][: 3 - len(given)]:
                summary = screen.root.get_by_role("img", name=f"The distribution of {name}").get_attribute("aria-label")
                shown = re.search(r"mean (\S+); 90% from (\S+) to (\S+)", summary).groups()
                levels = (circuit.quantile(name, level, given=text) for level in (0.05, 0.95))
                right = [circuit.expectation(name, given=text), *levels]
                np.testing.assert_allclose([*map(float, shown)], right, rtol=6e-4, atol=1e-9, err_msg=f"{seed}: {text}")


def test_names_stay_text_and_refusals_are_shown(visit):
    name, value = "</script><img src=x>", "<!--<script>&amp;"
    table = wb.example("lawn").sample(50).iloc[:, :2].set_axis([name, "__proto__"], axis=1).astype(str)
    table[name] = table[name].replace("1", value)
    table["__proto__"] = table[name].replace(value, "yes")
    circuit = wb.fit(wb.full_table(table), table, smoothing=0).circuit
    page = visit(wb.Workbench(circuit, show="query", text=r"<img src=x> $\text{<img src=x>}$"))
    screen = Screen(page)
    screen.press(f"{name}={value}")
    assert screen.root.evaluate(SHARES)["__proto__=yes"] == pytest.approx(1)
    screen.press("__proto__=0")
    expect(screen.error).to_contain_text("probability 0")
    assert page.locator("img").count() == 0


def test_a_set_that_was_not_recorded_says_so(visit):
    lawn, texts = wb.example("lawn"), [f"P(wet=1) <= 0.{digit}" for digit in range(5, 10)]
    screen = Screen(visit(wb.Workbench(lawn, lawn.sample(50), suggestions=texts)))
    for text in texts[:2]:
        screen.box(text).check()
    screen.press("Train")
    expect(screen.error).to_contain_text("was not recorded")
    screen.box(texts[0]).uncheck()
    screen.press("Train")
    screen.await_phase("finished")


def test_export_takes_the_text(lab, photograph, visit, tmp_path):
    lab.open(["import workbench as wb\nwb.Workbench(wb.example('asia'), text='Old words')"])
    screen = Screen(lab.run_cell(0))
    screen.press("Export")
    dialog = screen.root.get_by_role("dialog", name="Export")
    dialog.get_by_label("What to write").select_option("handout")
    expect(dialog.get_by_label("Text of the page")).to_have_value("Old words")
    dialog.get_by_label("Text of the page").fill("# New words")
    photograph("export-handout")
    with lab.page.expect_download() as download:
        dialog.get_by_role("button", name="Download").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    expect(visit(file).get_by_role("heading")).to_have_text("New words")


def test_a_page_without_constraints_can_be_trained_and_says_what_it_lacks(visit):
    lawn = wb.example("lawn")
    page = visit(wb.Workbench(lawn, lawn.sample(50)))
    screen = Screen(page)
    expect(page.locator(".wb-replay")).to_contain_text("Intervene")
    screen.root.get_by_role("tab", name="Constraints").click()
    screen.press("Train")
    screen.await_phase("finished")
