"""`python -m workbench.views.bundled_dot`: the Graphviz inside pygraphviz, answering requests until its input ends."""

import faulthandler
import os
import pickle
import signal
import sys

import pygraphviz


def _end_with_parent() -> None:
    """A layout holds the interpreter, so only a signal can end it. Linux sends one when a pipe's other end closes."""
    if sys.platform == "linux":
        import fcntl

        lifeline = os.dup(sys.stderr.fileno())
        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _drawn(source: str, file_format: str, dpi: int) -> bytes:
    graph = pygraphviz.AGraph(string=source)
    try:
        graph.graph_attr["dpi"] = str(dpi)
        return graph.draw(format=file_format, prog="dot")
    finally:
        graph.close()


def _serve() -> None:
    # Interrupting a cell signals all of the kernel's children.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _end_with_parent()
    with open(os.dup(sys.stdout.fileno()), "wb") as answers, open(os.devnull, "wb") as nowhere:
        # Graphviz's warnings would fill a pipe that nobody reads.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(nowhere.fileno(), stream.fileno())
        while sys.stdin.buffer.peek():  # type: ignore[union-attr]
            source, file_format, dpi, seconds = pickle.load(sys.stdin.buffer)
            # The limit holds even if no parent is left to enforce it.
            faulthandler.dump_traceback_later(seconds, exit=True)
            try:
                answer: bytes | str = _drawn(source, file_format, dpi)
            except Exception as error:
                answer = str(error)
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
