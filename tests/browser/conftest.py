"""One Chromium and one JupyterLab for all browser tests. Ask for `lab`, and `photograph` for screenshots."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.browser.lab import PATIENCE_SECONDS, Lab, serve

NO_BROWSER = "BROWSER TESTS WERE SKIPPED: install Chromium, or run `./run python -m playwright install chromium`"


def pytest_terminal_summary(terminalreporter):
    if any(NO_BROWSER in str(report.longrepr) for report in terminalreporter.stats.get("skipped", ())):
        terminalreporter.write_sep("!", NO_BROWSER, red=True, bold=True)


def _launch(chromium):
    on_path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    try:
        if on_path is None and not Path(chromium.executable_path).exists():
            install = [sys.executable, "-m", "playwright", "install", "chromium"]
            subprocess.run(install, check=True, capture_output=True, timeout=300)
        return chromium.launch(executable_path=on_path)
    except (Error, subprocess.SubprocessError) as error:
        pytest.skip(f"{NO_BROWSER} ({str(error).splitlines()[0]})")


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as playwright:
        yield _launch(playwright.chromium)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("jupyter")) as running:
        yield running


@pytest.fixture
def lab(browser, server):
    """A fresh tab the size of a projector. An uncaught error in a widget's script fails the test."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        # Another test's unsaved work is not this one's to be offered.
        shutil.rmtree(server[0].parent / "JUPYTER_DATA_DIR" / "circuit-workbench", ignore_errors=True)
        tab, errors = Lab(context.new_page(), *server), []
        tab.page.on("pageerror", lambda error: errors.append(error.stack or ""))
        yield tab
        tab.shut_down_kernels()
    assert [stack for stack in errors if "blob:" in stack] == []


@pytest.fixture
def photograph(lab):
    """Saves the page, or one element, if WORKBENCH_SCREENSHOTS names a folder."""

    def save(name, element=None):
        if folder := os.environ.get("WORKBENCH_SCREENSHOTS"):
            (element or lab.page).screenshot(path=Path(folder) / f"{name}.png", animations="disabled")

    return save
