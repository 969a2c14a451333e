"""Array types, and the one way in which kernels are compiled."""

import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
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


def kernel(function: _Function) -> _Function:
    """Compile on first use. Sums may be reordered so that they vectorise; infinities keep their meaning."""
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    return cast(_Function, compiler(function))


def clock() -> float:
    """Wall seconds, except those spent compiling kernels, so that a time limit buys the same work on a first run."""
    return time.monotonic() - (_COMPILING.duration if _COMPILING.done else 0.0)


def log(values: Floats) -> Floats:
    """The logarithm, with log 0 = −∞ and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_sum_exp(values: Floats, axis: int = -1) -> Floats:
    """Several times quicker than SciPy's on the small arrays that training sums at every step."""
    return np.logaddexp.reduce(values, axis=axis)


def all_states(sizes: list[int] | tuple[int, ...]) -> Codes:
    """Every combination of codes, with the last variable changing fastest."""
    total = int(np.prod(sizes, dtype=np.int64))
    states = np.empty((total, len(sizes)), np.int16, order="F")
    run = total
    for column, size in enumerate(sizes):
        run //= size
        states[:, column] = np.arange(total) // run % size
    return states
