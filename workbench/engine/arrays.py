"""Array types, and the one way in which kernels are compiled."""

import ast
import contextlib
import functools
import hashlib
import sys
import time
from collections.abc import Callable, Sized
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Bits = NDArray[np.uint64]
# Rows by variables. Each cell is the position of a value in its variable's values, or MISSING.
Codes = NDArray[np.int16]
MISSING = -1

_Function = TypeVar("_Function", bound=Callable[..., Any])
_COMPILING = event.TimingListener()
event.register("numba:compile", _COMPILING)


@functools.cache
def _imports(source: bytes, package: str) -> set[str]:
    """The names that a file imports from the package. Numba cannot import within a function, so those are left out."""
    names = set()
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            origin = [statement.module or ""] if isinstance(statement, ast.ImportFrom) else []
            names |= {*origin, *(".".join([*origin, alias.name]) for alias in statement.names)}
    return {name for name in names if name.partition(".")[0] == package}


def _digest_with_imports(module: str) -> bytes:
    """Changes with the module's source, or that of any module of its package that it draws on."""
    sources, waiting = {}, {module}
    while waiting:
        name = waiting.pop()
        if name not in sources and (file := getattr(sys.modules.get(name), "__file__", None)):
            sources[name] = Path(file).read_bytes()
            waiting |= _imports(sources[name], module.partition(".")[0])
    return hashlib.sha256(b"".join(sources[name] for name in sorted(sources))).digest()


class _KernelCache(caching.FunctionCache):
    """Numba watches only a kernel's own file, though it compiles in other files' kernels, constants and records."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _digest_with_imports(function.__module__)
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)


def kernel(function: _Function) -> _Function:
    """Compile on first use. Sums may be reordered so that they vectorise; infinities keep their meaning."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)
    compiled: Any = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(function)
    # With no folder to write in, each process compiles for itself.
    with contextlib.suppress(RuntimeError, OSError):
        compiled._cache = _KernelCache(function)
    return cast(_Function, compiled)


def clock() -> float:
    """Wall seconds, except those spent compiling kernels, so that a time limit buys the same work on a first run."""
    return time.monotonic() - (_COMPILING.duration if _COMPILING.done else 0.0)


def log(values: Floats) -> Floats:
    """The logarithm, with log 0 = −∞ and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_sum_exp(values: Floats) -> Floats:
    """Along the last axis. Several times quicker than SciPy's on the small arrays that training sums at every step."""
    return np.logaddexp.reduce(values, axis=-1)


def no_evidence(variables: Sized) -> Codes:
    return np.full(len(variables), MISSING, np.int16)


def all_states(sizes: list[int] | tuple[int, ...]) -> Codes:
    """Every combination of codes, with the last variable changing fastest."""
    total = int(np.prod(sizes, dtype=np.int64))
    states = np.empty((total, len(sizes)), np.int16, order="F")
    run = total
    for column, size in enumerate(sizes):
        run //= size
        states[:, column] = np.arange(total) // run % size
    return states
