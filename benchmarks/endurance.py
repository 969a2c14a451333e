"""The kernel's and the page's memory through an hour of live training, in JupyterLab in Chromium."""

import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.screen import open_lab
from tests.browser.lab import Lab
from workbench.engine.training.records import Step
from workbench.workspace.document import Document
from workbench.workspace.jobs import training

MINUTES, TOGGLE_SECONDS, STEP_SECONDS = 60, 30, 0.08
CELL = """import psutil, workbench as wb
from benchmarks.endurance import never_converge
never_converge()
bench = wb.Workbench(constraints="admit _|_ gender")
bench"""


def never_converge() -> None:
    """Real runs end in seconds, so this solves the same problem again and again, a step for each frame."""
    real = training.steps_for

    def endless(document: Document) -> Iterator[Step]:
        while True:
            for step in real(document):
                if step.outcome is None:
                    time.sleep(STEP_SECONDS)
                    yield step

    training.steps_for = endless


def measure(lab: Lab) -> None:
    lab.open([CELL])
    screen, tools = lab.run_cell(0).locator(".wb"), lab.page.context.new_cdp_session(lab.page)
    screen.get_by_role("button", name="Train", exact=True).click()
    started = time.monotonic()
    for minutes in (MINUTES * twelfths / 12 for twelfths in (1, 3, 6, 9, 12)):
        while time.monotonic() - started < 60 * minutes:
            lab.page.wait_for_timeout(1000 * TOGGLE_SECONDS)
            screen.get_by_role("checkbox", name="admit _|_ gender | dept", exact=True).click()
        tools.send("HeapProfiler.collectGarbage")
        heap, nodes = tools.send("Runtime.getHeapUsage")["usedSize"], tools.send("Memory.getDOMCounters")["nodes"]
        step, kernel = lab.evaluate("[bench._workspace.training.trace.step, psutil.Process().memory_info().rss]")
        print(
            f"{minutes:g} min, step {step:,}: kernel {kernel / 1e6:.0f} MB, page {heap / 1e6:.0f} MB, {nodes:,} nodes",
            flush=True,
        )


def main(data: Path) -> None:
    with open_lab() as lab:
        measure(lab)
