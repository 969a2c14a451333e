"""Graphviz processes that stay alive between drawings, since starting one takes longer than most layouts."""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

_COMMAND = (sys.executable, "-m", "workbench.views.bundled_dot")
_IMPORT_ROOT = Path(__file__).resolve().parents[2]
# A thread takes a process for itself, so a hard layout holds up no other. Graphviz leaks a little with each.
_MOST_IDLE, _MOST_LAYOUTS = 2, 500

_lock = threading.Lock()
_layouts: dict[subprocess.Popen[bytes], int] = {}
_idle: list[subprocess.Popen[bytes]] = []


def bundled(source: str, file_format: str, dpi: int, seconds: float) -> bytes | str:
    """The picture, or else a complaint. Raises `subprocess.TimeoutExpired` after that many seconds."""
    deadline = time.monotonic() + seconds
    while True:
        process, answer = _take(), None
        timer = threading.Timer(deadline - time.monotonic(), process.kill)
        timer.daemon = True
        was_used = _layouts[process] > 0
        requests, answers, errors = _pipes(process)
        try:
            timer.start()
            with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
                pickle.dump((source, file_format, dpi, seconds), requests)
                requests.flush()
                answer = pickle.load(answers)
            if time.monotonic() >= deadline:
                answer = None
                raise subprocess.TimeoutExpired(_COMMAND, seconds)
            if answer is not None:
                return answer
            # One that was used may have died while it was idle.
            if not was_used:
                process.kill()
                return errors.read().decode(errors="replace") or "its process ended"
        finally:
            timer.cancel()
            _give_back(process, is_sound=isinstance(answer, bytes))


def _pipes(process: subprocess.Popen[bytes]) -> tuple[Any, Any, Any]:
    return process.stdin, process.stdout, process.stderr


def _take() -> subprocess.Popen[bytes]:
    with _lock:
        if _idle:
            return _idle.pop()
        pipe = subprocess.PIPE
        process = subprocess.Popen(_COMMAND, stdin=pipe, stdout=pipe, stderr=pipe, cwd=_IMPORT_ROOT)
        _layouts[process] = 0
        return process


def _give_back(process: subprocess.Popen[bytes], *, is_sound: bool) -> None:
    with _lock:
        _layouts[process] += 1
        if is_sound and len(_idle) < _MOST_IDLE and _layouts[process] < _MOST_LAYOUTS:
            _idle.append(process)
            return
        process.kill()
        _let_go(process)
    process.wait()


def _let_go(process: subprocess.Popen[bytes]) -> None:
    del _layouts[process]
    # Closing a buffer would send what is left in it, and wait for its lock.
    for pipe in _pipes(process):
        pipe.raw.close()


@atexit.register
def end_idle() -> None:
    with _lock:
        ending, _idle[:] = _idle[:], []
    for process in ending:
        _give_back(process, is_sound=False)


def _disown() -> None:
    """A fork must neither talk to its parent's processes nor keep them alive."""
    for process in list(_layouts):
        _let_go(process)
        process.returncode = 0
    _idle.clear()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_disown)
