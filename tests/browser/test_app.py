"""`workbench app`, through Voilà."""

import os
import re
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect

import workbench as wb

pytestmark = pytest.mark.browser


def test_the_screen_is_served_alone_behind_a_token(browser, tmp_path):
    wb.save(wb.example("lawn"), tmp_path / "lawn.json")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folders = {f"JUPYTER_{kind.upper()}_DIR": str(tmp_path / kind) for kind in ("data", "config", "runtime")}
    command = [sys.executable, "-m", "workbench", "app", "lawn.json", "--port", str(port), "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(filter(None, map(re.compile(r"http://127\.0\.0\.1:\S+token=\w+").search, server.stderr)))[0]
            with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
                page = context.new_page()
                assert "/login" in page.request.get(address.partition("?")[0]).url
                page.goto(address, timeout=120_000)
                page.get_by_role("tab", name="Query").click(timeout=120_000)
                page.get_by_role("button", name="wet=1", exact=True).click()
                expect(page.get_by_role("button", name="rain=1", exact=True)).to_contain_text("0.659")
                if folder := os.environ.get("WORKBENCH_SCREENSHOTS"):
                    page.screenshot(path=f"{folder}/app.png")
        finally:
            server.terminate()
            server.communicate()
