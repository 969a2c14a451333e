"""How many threads evaluate a large table. The kernels release the GIL, so a plain pool is enough."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from workbench.engine.arrays import Codes, Floats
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


def in_pieces(evaluate: Callable[[Codes], Floats], codes: Codes, terms: int) -> Floats:
    """A number for each row, from work whose cost grows with `terms`."""
    threads = _threads() if len(codes) * terms > _WORTH_SHARING else 1
    size = _MOST_ROWS if threads == 1 else min(_MOST_ROWS, _BLOCK * max(1, len(codes) // (2 * threads * _BLOCK)))
    pieces = [codes[first : first + size] for first in range(0, len(codes), size)]
    if len(pieces) < 2:
        return evaluate(codes)
    if threads == 1:
        return np.concatenate([evaluate(piece) for piece in pieces])
    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(evaluate, pieces)))
