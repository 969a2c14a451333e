"""Array types, and the decorators that make kernels."""

import time
from collections.abc import Callable, Sized
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from workbench.engine.jit import DELAYS, Kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Bits = NDArray[np.uint64]
# Rows by variables. Each cell is the position of a value in its variable's values, or MISSING.
Codes = NDArray[np.int16]
MISSING = -1

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compiled(function: _Function, *, dual: bool) -> _Function:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)
    return cast(_Function, Kernel(function, dual=dual))


def kernel(function: _Function) -> _Function:
    """Compile on first use. Sums may be reordered so that they vectorise; infinities keep their meaning."""
    return _compiled(function, dual=False)


def dual_kernel(function: _Function) -> _Function:
    """Run small work as Python until compiling pays. It must give the same bits either way, and call only its like."""
    return _compiled(function, dual=True)


def clock() -> float:
    """Wall seconds, except those lost to uncompiled kernels, so that a time limit buys the same work on a first run."""
    return time.monotonic() - DELAYS.seconds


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
