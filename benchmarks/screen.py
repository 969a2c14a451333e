"""How quickly the screen answers, in JupyterLab in Chromium, with kernels compiled."""

import contextlib
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Locator, sync_playwright

from tests.browser.lab import Lab, serve

# From a click until the frame after the watched part has changed.
CLICK_TO_PAINT = """(control, watched) => new Promise((resolve) => {
    const started = performance.now();
    const painted = () => requestAnimationFrame(() => resolve(performance.now() - started));
    const part = control.closest(".wb").querySelector(watched);
    new MutationObserver(painted).observe(part, { childList: true, subtree: true });
    control.click();
})"""
# Each variable brings five nodes.
EDITOR = "bench = wb.Workbench(wb.factorised(wb.Vtree.balanced([f'X{{k}}' for k in range({})])), show='edit')\nbench"
SHOW_ALL = "from workbench.panels import circuit\ncircuit._WHOLE_WHILE_DRAWING = 300\n"
EDITED = {
    "50 nodes": EDITOR.format(10),
    "300 nodes": EDITOR.format(60),
    "300 nodes, none collapsed": SHOW_ALL + EDITOR.format(60),
}


def first_view(lab: Lab, cell: int) -> tuple[Locator, float]:
    started = time.monotonic()
    screen = lab.run_cell(cell).locator(".wb")
    screen.locator(".wb-circuit .node").first.wait_for()
    return screen, time.monotonic() - started


def median_delay(lab: Lab, control: Locator, watched: str, afterwards: str = "") -> float:
    delays = []
    for _ in range(9):
        lab.page.wait_for_timeout(700)
        delays.append(control.evaluate(CLICK_TO_PAINT, watched))
        if afterwards:
            lab.evaluate(afterwards)
    return statistics.median(delays)


def measure(lab: Lab, plants: Path) -> None:
    cells = ["import workbench as wb\nbench = wb.Workbench()\nbench", *EDITED.values()]
    lab.open([*cells, f"wb.Workbench(wb.load({str(plants)!r}))"])
    screen, seconds = first_view(lab, 0)
    print(f"first cell: {seconds:.2f} s")
    # Slow steps keep the run going, so that each toggle meets live training.
    lab.evaluate("setattr(bench._workspace.training, 'first_step_seconds', 1e4)")
    screen.get_by_role("checkbox", name="admit _|_ gender", exact=True).check()
    screen.get_by_role("button", name="Train", exact=True).click()
    screen.get_by_text("Training, step 1").wait_for()
    toggle = screen.get_by_role("checkbox", name="admit _|_ gender | dept", exact=True)
    print(f"toggle to curves: {median_delay(lab, toggle, '.wb-training .wb-charts'):.0f} ms")
    screen.get_by_role("button", name="Pause", exact=True).click()
    for cell, size in enumerate(EDITED, start=1):
        adding = first_view(lab, cell)[0].get_by_role("button", name="+ Sum")
        # Each is undone, so that all meet the same size and need a new layout.
        delay = median_delay(lab, adding, ".wb-circuit .wb-sheet", afterwards="bench.undo()")
        print(f"edit to repaint at {size}: {delay:.0f} ms")
    print(f"loading and first view of plants.psdd: {first_view(lab, len(cells))[1]:.2f} s")


@contextlib.contextmanager
def open_lab() -> Iterator[Lab]:
    with tempfile.TemporaryDirectory() as home, serve(Path(home)) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield (lab := Lab(browser.new_page(viewport={"width": 1366, "height": 768}), *server))
        lab.shut_down_kernels()


def main(data: Path) -> None:
    with open_lab() as lab:
        measure(lab, data.resolve() / "circuits" / "model-zoo" / "plants.psdd.gz")
