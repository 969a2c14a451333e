"""Many small computations, spread by joblib and each kept on disk as it ends."""

import contextlib
import functools
import hashlib
import importlib.metadata
import json
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import pandas as pd
from threadpoolctl import threadpool_limits

from workbench.atomic import write_atomically
from workbench.engine.errors import collected_warnings
from workbench.engine.training.records import progress_bar

Rows = list[dict[str, Any]]
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "scikit-learn", "networkx")


class Job(NamedTuple):
    """`function(*tables, **settings)` gives rows, to which the `labels` are added.

    If it gives rows for several tables, `having` names a column that only the wanted ones have.
    """

    function: Callable[..., Rows]
    tables: tuple[pd.DataFrame, ...]
    settings: dict[str, Any]
    labels: dict[str, Any]
    having: str | None = None


@functools.cache
def _code_fingerprint() -> str:
    digest, package = hashlib.sha256(), Path(__file__).parents[1]
    for path in sorted([*package.glob("engine/**/*"), *package.glob("papers/**/*")]):
        if path.suffix in (".py", ".lark"):
            digest.update(path.read_bytes())
    return digest.hexdigest() + repr([importlib.metadata.version(name) for name in _LIBRARIES])


def _key(job: Job) -> str:
    digest = hashlib.sha256(repr((_code_fingerprint(), job.function.__name__, sorted(job.settings.items()))).encode())
    for table in job.tables:
        digest.update(repr(list(table.dtypes.items())).encode())
        digest.update(pd.util.hash_pandas_object(table).to_numpy().tobytes())
    return digest.hexdigest()[:32]


def _computed(key: str, job: Job) -> tuple[str, str]:
    # One thread, as sums taken in another order would give other numbers.
    with threadpool_limits(1), collected_warnings(), warnings.catch_warnings(action="ignore"):
        return key, json.dumps(job.function(*job.tables, **job.settings))


class JobCache:
    """A result is reused only for the same code, libraries, rows and settings."""

    def __init__(self, folder: Path, workers: int, progress: bool) -> None:
        self._folder, self._workers, self._progress = folder, workers, progress

    def run(self, label: str, jobs: Sequence[Job]) -> pd.DataFrame:
        self._folder.mkdir(exist_ok=True)
        keys, results = [_key(job) for job in jobs], {}
        for key in keys:
            with contextlib.suppress(OSError, ValueError):
                results[key] = json.loads((self._folder / f"{key}.json").read_bytes())
        pending = {key: job for key, job in zip(keys, jobs, strict=True) if key not in results}
        # The largest first, so that no core is left waiting at the end.
        waiting = sorted(pending.items(), key=lambda item: -sum(table.size for table in item[1].tables))
        total = len(set(keys))
        with progress_bar(
            desc=label, total=total, initial=total - len(pending), unit=" runs", disable=not self._progress
        ) as bar:
            parallel = joblib.Parallel(self._workers, return_as="generator_unordered", batch_size=1)
            for key, text in parallel(joblib.delayed(_computed)(*item) for item in waiting) if waiting else ():
                write_atomically(self._folder / f"{key}.json", text.encode())
                results[key] = json.loads(text)
                bar.update()
        found = ((job, row) for key, job in zip(keys, jobs, strict=True) for row in results[key])
        return pd.DataFrame([job.labels | row for job, row in found if job.having is None or job.having in row])
