"""When a kernel is compiled, where its code is kept, and what happens until then."""

import ast
import contextlib
import functools
import hashlib
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import caching, event, registry

# A kernel is compiled once it has spent about as long in plain Python as compiling it takes.
PLAIN_SECONDS = 1.5
# Or at once, for a call that might alone take that long.
_PLAIN_STEPS = 2_000_000

_COMPILING = event.TimingListener()
event.register("numba:compile", _COMPILING)
_STAND_INS: dict[int, Callable[..., Any]] = {}


class Delays:
    """The time that this process loses for want of compiled code, and who is told of it."""

    def __init__(self) -> None:
        self.in_python = 0.0
        # Each is called, on any thread, when `reason` may have changed.
        self.listeners: list[Callable[[], None]] = []
        self._reasons: list[str] = []
        self.logged = False

    @property
    def seconds(self) -> float:
        return self.in_python + (_COMPILING.duration if _COMPILING.done else 0.0)

    @property
    def reason(self) -> str:
        """Why there is a wait just now, if there is one."""
        return next(iter(self._reasons), "")

    @contextlib.contextmanager
    def waiting(self, reason: str) -> Iterator[None]:
        # What a screen's thread prints would land under whichever cell ran last.
        if not self.logged and (threading.current_thread() is threading.main_thread() or not self.listeners):
            self.logged = True
            logging.getLogger("workbench").warning(reason)
        self._reasons.append(reason)
        try:
            self._tell()
            yield
        finally:
            self._reasons.remove(reason)
            self._tell()

    def _tell(self) -> None:
        for listener in list(self.listeners):
            listener()


DELAYS = Delays()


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

    def holds(self, compiled: Any, arguments: tuple[Any, ...]) -> bool:
        index = self._cache_file._load_index()
        return bool(index) and (
            self._index_key(tuple(map(compiled.typeof_pyval, arguments)), compiled.targetctx.codegen()) in index
        )


def _steps(arguments: tuple[Any, ...]) -> int:
    """A rough bound on a call's work: its longest list, such as a plan's terms, for each row of codes or packed bit."""
    parts = [part for given in arguments for part in (given if isinstance(given, tuple) else [given])]
    arrays = [part for part in parts if isinstance(part, np.ndarray)]
    rows = [max(array.shape) for array in arrays if array.ndim == 2 and array.dtype == np.int16]
    rows += [8 * array.size for array in arrays if array.dtype == np.uint8]
    entries = [len(array) for array in arrays if array.ndim == 1 and len(array) not in rows]
    return max([10, *entries]) * max([20, *rows])


class Kernel(registry.CPUDispatcher):
    """A compiled function. A `dual` one does its arithmetic as written, and so can run as Python meanwhile."""

    def __init__(self, function: Callable[..., Any], *, dual: bool) -> None:
        liberties = False if dual else {"reassoc", "contract"}
        options = {"nopython": True, "nogil": True, "error_model": "numpy", "fastmath": liberties}
        super().__init__(function, locals={}, targetoptions=options)
        self.dual, self._in_python = dual, 0.0
        # With no folder to write in, each process compiles for itself.
        with contextlib.suppress(RuntimeError, OSError):
            self._cache = _KernelCache(function)

    @functools.cached_property
    def plain(self) -> Callable[..., Any]:
        """The same code, calling nothing that is compiled."""
        code, names = self.py_func.__code__, dict(self.py_func.__globals__)
        for name in names.keys() & code.co_names:
            used = names[name]
            names[name] = used.plain if isinstance(used, Kernel) else _STAND_INS.get(id(used), used)
        return FunctionType(code, names)

    def _run_plain(self, *arguments: Any) -> Any:
        began = time.thread_time()
        with np.errstate(all="ignore"):
            result = self.plain(*arguments)
        spent = time.thread_time() - began
        self._in_python += spent
        DELAYS.in_python += spent
        return result

    def _compile_for_args(self, *arguments: Any) -> Any:
        """Numba asks this for something to call, whenever it has no code in memory for such arguments."""
        cache = self._cache if isinstance(self._cache, _KernelCache) else None
        if cache and cache.holds(self, arguments):
            return super()._compile_for_args(*arguments)  # type: ignore[misc]
        if self.dual and self._in_python < PLAIN_SECONDS and _steps(arguments) <= _PLAIN_STEPS:
            return self._run_plain
        later = "They are kept for next time." if cache else "Set NUMBA_CACHE_DIR to a writable folder to keep them."
        with DELAYS.waiting(f"The workbench is compiling its inner loops, which can take half a minute. {later}"):
            return super()._compile_for_args(*arguments)  # type: ignore[misc]


def with_stand_in(intrinsic: Any, plain: Callable[..., Any]) -> Any:
    """An intrinsic for kernels to call, and what does exactly the same for them in Python."""
    _STAND_INS[id(intrinsic)] = plain
    return plain if numba.config.DISABLE_JIT else intrinsic  # type: ignore[attr-defined]
