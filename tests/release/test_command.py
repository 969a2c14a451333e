"""The `workbench` command, as release 0.1.0 took it."""

import json
import os
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path
from types import SimpleNamespace

import pytest

import workbench as wb


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a line through the installed entry point, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    [script] = entry_points(group="console_scripts", name="workbench")

    def run(line):
        with pytest.raises(SystemExit, match=r"^0$"):
            sys.exit(script.load()(line.split()) or 0)
        return capsys.readouterr().out

    return run


def test_version_and_help(command):
    done = subprocess.run([sys.executable, "-m", "workbench", "--version"], capture_output=True, text=True, check=True)
    assert done.stdout == command("--version") == f"circuit-workbench {wb.__version__}\n"
    assert all(name in command("--help") and name in command(f"{name} -h") for name in ("lab", "app", "reproduce"))


@pytest.mark.parametrize("folder", ["", "mine"])
def test_lab(command, monkeypatch, folder):
    given = []
    server = SimpleNamespace(launch_instance=given.extend)
    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", SimpleNamespace(LabApp=server))
    command(f"lab {folder} --no-browser --port 8890")
    assert given[-3:] == ["--no-browser", "--port", "8890"]
    assert Path(folder or "workbench-notebooks", "00-start-here.ipynb").exists()


@pytest.mark.parametrize("file", ["", "lawn.json"])
def test_app(command, monkeypatch, file):
    given = []
    monkeypatch.setattr(
        "voila.app.Voila.launch_instance", lambda words: given.extend([Path(words[0]).read_bytes(), *words])
    )
    wb.save(wb.example("lawn"), "lawn.json")
    command(f"app {file} --no-browser --port 8890")
    assert given[-3:] == ["--no-browser", "--port", "8890"]
    code = "".join(line for cell in json.loads(given[0])["cells"] for line in cell["source"])
    assert ("lawn.json" in code) == bool(file)


@pytest.mark.parametrize(
    ("flags", "folder"), [("--only", "reproduction"), ("--out made --dataset iris heart --data . --figure", "made")]
)
def test_reproduce(command, flags, folder):
    assert "report.html" in command(f"reproduce --quick --jobs 1 --seed 7 {flags} constraints-section-5")
    assert "seed 7" in Path(folder, "report.html").read_text(encoding="utf-8")
    assert Path(folder, "constraints-section-5.csv").exists()
