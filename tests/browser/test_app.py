"""`workbench app`, through Voilà."""

import os
import re
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from playwright.sync_api import expect

import workbench as wb
from tests.browser.lab import PATIENCE_SECONDS, ROOT
from tests.browser.test_story import Screen

pytestmark = pytest.mark.browser


@pytest.fixture
def app(browser, tmp_path):
    wb.save(wb.example("lawn"), tmp_path / "lawn.json")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    environment |= {f"JUPYTER_{kind.upper()}_DIR": str(tmp_path / kind) for kind in ("data", "config", "runtime")}
    command = [sys.executable, "-m", "workbench", "app", "lawn.json", "--port", str(port), "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(filter(None, map(re.compile(r"http://127\.0\.0\.1:\S+token=\w+").search, server.stderr)))[0]
            with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
                context.set_default_timeout(1000 * PATIENCE_SECONDS)
                yield SimpleNamespace(address=address, page=context.new_page(), server=psutil.Process(server.pid))
        finally:
            server.terminate()
            server.communicate()


def kernels_come_to(app, count, seconds):
    deadline = time.monotonic() + seconds
    while len(app.server.children()) != count and time.monotonic() < deadline:
        time.sleep(0.1)
    return len(app.server.children()) == count


def test_the_screen_is_served_alone_behind_a_token(app):
    page = app.page
    assert "/login" in page.request.get(app.address.partition("?")[0]).url
    page.goto(app.address)
    page.get_by_role("tab", name="Query").click()
    page.get_by_role("button", name="wet=1", exact=True).click()
    expect(page.get_by_role("button", name="rain=1", exact=True)).to_contain_text("0.659")
    if folder := os.environ.get("WORKBENCH_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/app.png")
    shutdown = "id => fetch(`/voila/api/shutdown/${id}`, { method: 'POST' }).then((reply) => reply.status)"
    kernel = page.evaluate("JSON.parse(document.getElementById('jupyter-config-data').textContent).kernelId")
    assert page.evaluate(shutdown, kernel) == 403, "a request without the XSRF token is still refused"


def test_a_reload_keeps_the_work_and_leaves_no_kernel(app):
    app.page.goto(app.address)
    screen = Screen(app.page)
    screen.root.get_by_label("Example").select_option("berkeley")
    screen.box("admit _|_ gender").check()
    undo = screen.root.get_by_role("button", name="Undo", exact=True)
    expect(undo).not_to_have_attribute("title", re.compile("open"))
    for _ in range(2):
        [old] = app.server.children()
        app.page.reload()
        expect(screen.box("admit _|_ gender")).to_be_checked()
        expect(screen.root.locator(".wb-recovery")).to_be_hidden()
        # Sooner than an idle kernel is culled.
        assert kernels_come_to(app, 1, seconds=30)
        assert not old.is_running()
    app.page.goto("about:blank")
    assert kernels_come_to(app, 0, seconds=30)
    app.page.context.new_page().goto(app.address)
    fresh = Screen(app.page.context.pages[-1])
    fresh.press("Recover")
    expect(fresh.box("admit _|_ gender")).to_be_checked()
