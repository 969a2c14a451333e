"""Run Graphviz in a child process, so that a hard layout can neither hang nor crash the kernel."""

import shutil
import subprocess
import sys
from pathlib import Path

from workbench.engine.errors import LimitError, WorkbenchError, shorten

TIME_LIMIT = 30.0
_IMPORT_ROOT = Path(__file__).resolve().parents[2]


def render(source: str, file_format: str, *, dpi: int = 72) -> bytes:
    """Try `dot`, then the Graphviz inside pygraphviz, which also covers a `dot` that lacks the format."""
    commands = [[sys.executable, "-m", "workbench.views.bundled_dot", file_format, str(dpi)]]
    if dot := shutil.which("dot"):
        commands.insert(0, [dot, f"-T{file_format}", f"-Gdpi={dpi}"])
    for command in commands:
        try:
            done = subprocess.run(
                command, input=source.encode(), capture_output=True, timeout=TIME_LIMIT, cwd=_IMPORT_ROOT
            )
        except subprocess.TimeoutExpired:
            raise LimitError(
                f"Graphviz did not lay out the drawing within the limit of {TIME_LIMIT:g} seconds. Show fewer nodes."
            ) from None
        except OSError as error:
            complaint = str(error)
            continue
        if done.returncode == 0 and done.stdout:
            return done.stdout
        complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    raise WorkbenchError(
        f"Graphviz could not make the {file_format.upper()} ({shorten(complaint, 200)}). "
        "Install Graphviz so that `dot` is on the PATH, or show fewer nodes."
    )
