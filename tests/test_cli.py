import json
import os
import re
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request

import pytest

import workbench as wb
from workbench import cli
from workbench.files.shipped import shipped


def test_notebooks_are_copied_but_never_over_edits(tmp_path):
    mine = tmp_path / "new" / "folder" / cli.FIRST_NOTEBOOK
    cli.copy_notebooks(mine.parent)
    assert mine.read_bytes() == (shipped("notebooks") / cli.FIRST_NOTEBOOK).read_bytes()
    mine.write_text("my work")
    cli.copy_notebooks(mine.parent)
    assert mine.read_text() == "my work"


def test_the_shipped_folder_can_be_its_own_target(tmp_path, monkeypatch):
    (tmp_path / cli.FIRST_NOTEBOOK).write_text("lesson")
    monkeypatch.setattr(cli, "shipped", lambda name: tmp_path)
    cli.copy_notebooks(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["lesson"]


@pytest.mark.parametrize(
    ("arguments", "text"),
    [([], "workbench lab"), (["--version"], wb.__version__), (["lab", "--help"], "--no-browser")],
)
def test_help_and_version(arguments, text, capsys):
    with pytest.raises(SystemExit, match=r"^0$"):
        cli.main(arguments)
    assert text in capsys.readouterr().out


def test_a_file_is_refused_as_the_folder(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(SystemExit, match=r"taken.*Name another folder"):
        cli.main(["lab", str(tmp_path / "taken")])


def wait_until_it_listens(port):
    """Jupyter prints its address a moment before."""
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)


def test_lab_serves_the_first_notebook_with_a_token_and_this_python(tmp_path):
    rival = tmp_path / "data" / "kernels" / "python3" / "kernel.json"
    rival.parent.mkdir(parents=True)
    rival.write_text(json.dumps({"argv": ["another-python"], "display_name": "Other", "language": "python"}))
    folders = {f"JUPYTER_{kind.upper()}_DIR": str(tmp_path / kind) for kind in ("data", "config", "runtime")}
    environment = {**os.environ, **folders, "JUPYTER_PREFER_ENV_PATH": "0"}
    command = [sys.executable, "-m", "workbench", "lab", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            announced = re.compile(r"(http://127\.0\.0\.1:\d+)(/\S*)\?token=(\w+)")
            address, page, token = next(filter(None, map(announced.search, server.stderr))).groups()
            wait_until_it_listens(urllib.parse.urlsplit(address).port)

            def get(path, token=token):
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with opener.open(f"{address}{path}?token={token}", timeout=60) as reply:
                    return reply.read().decode()

            assert page == f"/lab/tree/{cli.FIRST_NOTEBOOK}"
            assert "apputils-extension:announcements" in get(page)
            assert "wb.Workbench()" in get(f"/api/contents/{cli.FIRST_NOTEBOOK}")
            assert json.loads(get("/api/kernelspecs/python3"))["spec"]["argv"][0] == sys.executable
            with pytest.raises(urllib.error.HTTPError, match="403"):
                get("/api/contents", token="")
        finally:
            server.terminate()
            server.communicate()
    folder = tmp_path / "workbench-notebooks"
    lessons = "".join(path.read_text(encoding="utf-8") for path in folder.glob("*.ipynb"))
    pages = set(re.findall(r"\]\(\.\./([^)#]+)", lessons))
    assert pages
    assert [page for page in pages if not (folder / page).exists()] == []
