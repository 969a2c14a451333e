"""The Graphviz processes that stay alive."""

import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import workbench as wb
from workbench.views import layout, processes

_chance = random.Random(0)
HARD = f"digraph {{ {' '.join(f'{_chance.randrange(400)} -> {_chance.randrange(400)};' for _ in range(4000))} }}"


@pytest.fixture(autouse=True)
def only_the_bundled_graphviz(monkeypatch):
    monkeypatch.setenv("PATH", "")
    processes.end_idle()


def draws(word):
    return f">{word}</text>".encode() in layout.render(f"digraph {{ {word} }}", "svg")


def alive():
    return [process.pid for process in processes._layouts]


def test_one_process_serves_every_layout_and_ignores_an_interrupt():
    assert draws("a")
    (first,) = alive()
    os.kill(first, signal.SIGINT)
    assert draws("größe")
    assert alive() == [first]


def test_a_dead_process_is_replaced():
    assert draws("a")
    (first,) = alive()
    os.kill(first, signal.SIGKILL)
    assert draws("b")
    assert len(alive()) == 1
    assert not psutil.pid_exists(first)


def test_a_process_that_overruns_is_ended_and_replaced(monkeypatch):
    assert draws("a")
    (first,) = alive()
    with monkeypatch.context() as patch:
        patch.setattr(layout, "TIME_LIMIT", 0.3)
        with pytest.raises(wb.LimitError, match=r"0\.3 seconds"):
            layout.render(HARD, "svg")
    assert not psutil.pid_exists(first)
    assert draws("b")


def test_a_worn_process_is_replaced(monkeypatch):
    monkeypatch.setattr(processes, "_MOST_LAYOUTS", 2)
    assert draws("a")
    assert alive()
    assert draws("b")
    assert not alive()


def test_a_failure_is_named(monkeypatch):
    with pytest.raises(wb.WorkbenchError, match="Invalid Input"):
        layout.render("digraph { -> }", "svg")
    monkeypatch.setattr(processes, "_COMMAND", (sys.executable, "-c", "import absent"))
    with pytest.raises(wb.WorkbenchError, match="No module named 'absent'"):
        draws("a")
    assert not alive()


def test_each_thread_gets_its_own_picture():
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(draws, [f"word{k}" for k in range(30)]))
    assert 1 <= len(alive()) <= 2


FORKING = """
import os, signal, sys
from workbench.views import processes
def draws(word):
    return word.encode() in processes.bundled(f"digraph {{ {word} }}", "svg", 72, 600)
assert draws("before")
(first,) = processes._layouts
if not (fork := os.fork()):
    sys.exit(not draws("inside") or first in processes._layouts)
assert os.waitpid(fork, 0)[1] == 0
assert draws("after") and list(processes._layouts) == [first]
if not os.fork():
    sys.stdin.read()
    os._exit(0)
print(first.pid, flush=True)
processes.bundled(open(sys.argv[1]).read(), "svg", 72, 600)
signal.pause()
"""


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(holds):
    return any(holds() or time.sleep(0.05) for _ in range(400))


@pytest.mark.parametrize("busy", [False, True])
def test_it_ends_with_a_killed_parent_whose_fork_lives_on(tmp_path, busy):
    (source := tmp_path / "graph.dot").write_text(HARD if busy else "digraph { a }")
    command = [sys.executable, "-c", FORKING, source]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        try:
            child = psutil.Process(int(parent.stdout.readline()))
            began = child.cpu_times().user
            assert not busy or eventually(lambda: child.cpu_times().user > began + 0.2)
        finally:
            parent.kill()
        assert eventually(lambda: has_ended(child))
