"""How many threads evaluate a large table. The kernels release the GIL, so a plain pool is enough."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.errors import check_whole

# A piece is a whole number of the kernels' blocks. It is also what bounds the memory, and the wait after Ctrl+C.
_BLOCK, _MOST_ROWS = 512, 16_384
# Starting threads pays once rows times terms pass this.
_WORTH_SHARING = 2e7
_chosen: int | None = None


def set_threads(count: int | None) -> None:
    """The threads for `log_prob` on many rows. With None, NUMBA_NUM_THREADS or OMP_NUM_THREADS says, else the cores."""
    global _chosen
    _chosen = None if count is None else check_whole("The number of threads", count, least=1)


def _threads() -> int:
    settings = (os.environ.get(name, "") for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return _chosen or next((int(value) for value in settings if value.isdecimal() and int(value)), cores)


def in_pieces(evaluate: Callable[[slice], Floats], rows: int, terms: int, most: int) -> Floats:
    """The results for `most` rows or fewer at a time, joined, from work whose cost grows with `terms`."""
    threads, most = _threads() if rows * terms > _WORTH_SHARING else 1, min(most, _MOST_ROWS)
    size = most if threads == 1 else min(most, _BLOCK * max(1, rows // (2 * threads * _BLOCK)))
    pieces = [slice(first, first + size) for first in range(0, rows, size)]
    if len(pieces) < 2:
        return evaluate(slice(None))
    if threads == 1:
        return np.concatenate([evaluate(piece) for piece in pieces])
    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(evaluate, pieces)))
