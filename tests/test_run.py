"""The set-up script, against installers that only write down how they were called."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FAKE_MICROMAMBA = """#!/bin/sh
echo create >> "$CALLS"
mkdir -p .environment/bin && cp fake-python .environment/bin/python && cp fake-npm .environment/bin/npm
"""
FAKE_PYTHON = """#!/bin/sh
if [ "$2" != pip ]; then echo "python $*"; exit "${STATUS:-0}"; fi
echo pip >> "$CALLS"
case "$TROUBLE" in
    fail) echo "no space left"; exit 1;;
    interrupt) kill -9 $PPID;;
esac
"""
FAKE_NPM = """#!/bin/sh
echo "npm $1 $3" >&2
if [ "$1" = ci ]; then mkdir -p node_modules; else exit "${NPM_STATUS:-0}"; fi
"""


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "a checkout"
    folder.mkdir()
    for name in ("run", "environment.yml", "pyproject.toml", "package-lock.json"):
        shutil.copy(ROOT / name, folder)
    fakes = {folder / "fake-python": FAKE_PYTHON, folder / "fake-npm": FAKE_NPM}
    for script, text in {tmp_path / "micromamba": FAKE_MICROMAMBA, **fakes}.items():
        script.write_text(text)
        script.chmod(0o755)
    return folder


def run(checkout, *arguments, **variables):
    """The finished process, and the build steps that it took."""
    calls = checkout.parent / "calls"
    calls.write_text("")
    environment = {"PATH": f"{checkout.parent}{os.pathsep}{os.defpath}", "CALLS": str(calls), **variables}
    command = [sys.executable, checkout / "run", *(arguments or ["python"])]
    return subprocess.run(command, env=environment, capture_output=True, text=True), calls.read_text().split()


def test_it_builds_once_and_passes_on_arguments_and_status(checkout):
    done, steps = run(checkout, "lab", "--no-browser")
    assert steps == ["create", "pip"]
    assert done.stdout == f"python -m workbench lab {checkout / 'workbench-notebooks'} --no-browser\n"
    done, steps = run(checkout, "test", "-x", STATUS="3")
    assert (steps, done.stdout, done.returncode) == ([], "python -m pytest -x\n", 3)


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("environment.yml", "- pip", "- pip\n  - extra", ["create", "pip"]),
        ("pyproject.toml", "dependencies = [", 'dependencies = ["extra",', ["pip"]),
        ("pyproject.toml", "[tool.ruff]", "[tool.ruff]\npreview = true", []),
    ],
)
def test_a_change_rebuilds_only_what_it_affects(checkout, file, old, new, expected):
    run(checkout)
    text = (checkout / file).read_text()
    assert old in text
    (checkout / file).write_text(text.replace(old, new))
    assert run(checkout)[1] == expected
    assert run(checkout)[1] == []


def test_a_moved_checkout_is_rebuilt(checkout):
    run(checkout)
    assert run(checkout.rename(checkout.with_name("moved")))[1] == ["create", "pip"]


def test_an_interrupted_build_starts_again_from_nothing(checkout):
    assert run(checkout, TROUBLE="interrupt")[0].returncode != 0
    leftover = checkout / ".environment" / "half-written"
    leftover.touch()
    done, steps = run(checkout)
    assert (done.returncode, steps, leftover.exists()) == (0, ["create", "pip"], False)


def test_a_failed_build_shows_why_and_is_retried(checkout):
    done, _ = run(checkout, TROUBLE="fail")
    assert (done.returncode, done.stdout) == (1, "")
    assert "no space left" in done.stderr
    assert "WORKBENCH_INSTALLER=pip" in done.stderr
    assert run(checkout)[1] == ["create", "pip"]


def test_an_unknown_installer_is_refused_and_the_environment_kept(checkout):
    run(checkout)
    done, _ = run(checkout, WORKBENCH_INSTALLER="pipp")
    assert "WORKBENCH_INSTALLER is pipp" in done.stderr
    assert run(checkout)[1] == []


def test_javascript_tools_are_fetched_only_when_needed_and_again_when_the_lock_changes(checkout):
    assert "npm" not in run(checkout, "lab")[0].stderr
    assert "npm" not in run(checkout, "test", "run::some_test")[0].stderr
    assert "npm ci" in run(checkout, "bundle")[0].stderr
    assert run(checkout, "test", "-x")[0].stderr == "npm run test\n"
    (checkout / "package-lock.json").write_text("{}")
    assert "npm ci" in run(checkout, "bundle")[0].stderr


def test_a_failed_javascript_test_fails_the_run(checkout):
    assert run(checkout, "test", NPM_STATUS="1")[0].returncode == 1


def test_help_builds_nothing(checkout):
    done, steps = run(checkout, "--help")
    assert (done.returncode, steps) == (0, [])
    assert "./run lab" in done.stdout
