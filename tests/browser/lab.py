"""A real JupyterLab server, and notebooks open in it."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = int(os.environ.get("WORKBENCH_PATIENCE", "120"))
_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false"},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}
_KERNEL_IS_READY = """() => {
    const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
    return kernel?.connectionStatus === "connected" && kernel.status === "idle";
}"""


@contextlib.contextmanager
def serve(home):
    """JupyterLab on a free loopback port, with all its files under `home`. Gives its folder, address and token."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    environment = os.environ | {name: str(home / name) for name in (*folders, "JUPYTERLAB_SETTINGS_DIR")}
    environment |= {"PYTHONPATH": str(ROOT), "JUPYTER_TOKEN": secrets.token_hex(16)}
    for plugin, settings in _SETTINGS.items():
        path = home / "JUPYTERLAB_SETTINGS_DIR" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(settings))
    folder = home / "notebooks"
    folder.mkdir()
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        yield folder, _address(server, home), environment["JUPYTER_TOKEN"]
    finally:
        server.terminate()
        try:
            server.wait(20)
        except subprocess.TimeoutExpired:
            server.kill()


def _address(server, home):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(FileNotFoundError, json.JSONDecodeError):
            return json.loads((home / "JUPYTER_RUNTIME_DIR" / f"jpserver-{server.pid}.json").read_text())["url"]
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'server.log').read_text()}")


class Lab:
    """One browser tab on the shared server."""

    def __init__(self, page, folder, address, token):
        self.page, self.folder = page, folder
        self._address, self._token = address, token

    def open(self, notebook):
        """Open a copy of a notebook's file, or a new notebook with these code cells."""
        if isinstance(notebook, Path):
            name, content = notebook.name, nbformat.read(notebook, as_version=4)
        else:
            name = f"{secrets.token_hex(4)}.ipynb"
            content = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in notebook])
            content.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(content, self.folder / name)
        workspace = secrets.token_hex(4)
        self.page.goto(f"{self._address}lab/workspaces/{workspace}/tree/{name}?token={self._token}")
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(_KERNEL_IS_READY)

    def command(self, name, **arguments):
        self.page.evaluate("async (call) => { await jupyterapp.commands.execute(...call) }", [name, arguments])

    def run_cell(self, number):
        """Run a code cell, counted from 0, and give its output area."""
        cell = self.page.locator(".jp-CodeCell").nth(number)
        cell.locator(".cm-content").click()
        self.command("notebook:run-cell")
        return cell.locator(".jp-OutputArea")

    def evaluate(self, expression):
        """The value of a Python expression in the notebook's kernel, through JSON."""
        result = self.page.evaluate(
            """async (value) => {
                const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
                const reply = await kernel.requestExecute({ code: "", user_expressions: { value } }).done;
                return reply.content.user_expressions.value;
            }""",
            f"__import__('IPython').display.Pretty(__import__('json').dumps({expression}))",
        )
        assert result["status"] == "ok", result
        return json.loads(result["data"]["text/plain"])

    def set_theme(self, theme):
        self.command("apputils:change-theme", theme=f"JupyterLab {theme}")
        self.page.wait_for_selector(f'body[data-jp-theme-name="JupyterLab {theme}"]', state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def shut_down_kernels(self):
        self.page.evaluate("async () => { await window.jupyterapp?.serviceManager.sessions.shutdownAll() }")
