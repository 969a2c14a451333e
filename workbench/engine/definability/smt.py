"""Questions about real numbers, put to Z3 in the SMT-LIB language.

Z3 runs as a child process. It can overrun its own limits, and only a process can then be stopped.
"""

import contextlib
import functools
import importlib.metadata
import re
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from fractions import Fraction

import psutil

from workbench.engine.errors import LimitError

# The order of the unknowns decides whether a question takes milliseconds or hours, so several orders get a short try.
# Each has a number of Z3's own steps, which is the same on any machine. The CPU time is only a backstop.
_TRIES = (
    ("", 100_000),
    (":variable_ordering_strategy 1", 100_000),
    *((f":shuffle_vars true :seed {seed}", 100_000) for seed in range(1, 5)),
)
_CPU_SECONDS = 0.3
# Z3 ends itself after this long, even if this process is gone.
_WALL_SECONDS, _MEGABYTES = 30, 500


class GaveUp(LimitError):
    """The budget was spent with no answer."""


def number(value: Fraction | int) -> str:
    size = f"(/ {abs(value.numerator)} {value.denominator})"
    return f"(- {size})" if value < 0 else size


def _joined(operator: str, nothing: str, parts: Iterable[str]) -> str:
    kept = [part for part in parts if part != nothing]
    return f"({operator} {' '.join(kept)})" if len(kept) > 1 else next(iter(kept), nothing)


plus, times = functools.partial(_joined, "+", "0"), functools.partial(_joined, "*", "1")
every, some = functools.partial(_joined, "and", "true"), functools.partial(_joined, "or", "false")


def solve(script: str, wanted: Sequence[str]) -> list[float] | None:
    """Values of the `wanted` terms in a solution, or None if there is none. Else it raises `GaveUp`."""
    for options, steps in _TRIES:
        answer, _, values = _run(
            f"(set-option :pp.decimal true) (set-option :pp.decimal_precision 40) (set-logic QF_NRA)\n{script}\n"
            + "".join(f"(define-fun wanted{k} () Real {term})" for k, term in enumerate(wanted))
            + f"(set-option :rlimit {steps}) (check-sat-using (using-params qfnra-nlsat {options}))"
            + "".join(f"(eval wanted{k} :completion true)" for k in range(len(wanted)))
        ).partition("\n")
        if answer == "unsat":
            return None
        if answer == "sat" and len(found := re.findall(r"^[\d.]+", values, re.MULTILINE)) == len(wanted):
            return list(map(float, found))
    raise GaveUp("Z3 did not decide within its budget.")


@functools.cache
def _program() -> str:
    """The one that came with the package `z3-solver`, whose folder need not be on the PATH."""
    files = importlib.metadata.files("z3-solver") or ()
    return next((str(file.locate()) for file in files if file.name in ("z3", "z3.exe")), "z3")


def _run(script: str) -> str:
    """What Z3 prints, or nothing if it had to be stopped."""
    with tempfile.TemporaryFile("w+") as question:
        question.write(script)
        question.seek(0)
        command = [_program(), "-in", f"-T:{_WALL_SECONDS}", f"-memory:{_MEGABYTES}"]
        with subprocess.Popen(
            command, stdin=question, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as z3:
            try:
                while True:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        return z3.communicate(timeout=0.03)[0]
                    if z3.poll() is None and sum(psutil.Process(z3.pid).cpu_times()[:2]) > _CPU_SECONDS:
                        return ""
            finally:
                z3.kill()
