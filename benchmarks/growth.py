"""How time and memory grow, what a second thread gives, and how long the import takes."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import workbench as wb


def wall_seconds(work: Callable[[], object], rounds: int = 3) -> float:
    seconds = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def rows_and_edges(data: Path) -> None:
    plants = wb.load(data / "circuits" / "model-zoo" / "plants.psdd.gz")
    million = plants.sample(1_000_000).astype(np.int8)
    with_gaps = million[:30_000].mask(np.random.default_rng(0).random((30_000, 69)) < 0.3)
    tracemalloc.start()
    plants.log_prob(million)
    print(f"a million rows through plants.psdd: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB beyond the table")
    tracemalloc.stop()

    def timed(circuit: wb.Circuit, rows: pd.DataFrame, threads: int = 1) -> float:
        wb.set_threads(threads)
        return wall_seconds(lambda: circuit.log_prob(rows))

    print(f"ten times the rows: {timed(plants, million) / timed(plants, million[:100_000]):.1f} times the time")
    tenfold = sum(0.1 * plants.with_weights(plants.weights) for _ in range(10))
    print(
        f"ten times the edges: {timed(tenfold, with_gaps[:3000]) / timed(plants, with_gaps[:3000]):.1f} times the time"
    )
    for title, rows in (("complete rows", million[:300_000]), ("30% missing", with_gaps)):
        print(f"two threads, {title}: {timed(plants, rows) / timed(plants, rows, 2):.2f} times as fast")
    wb.set_threads(1)


def main(data: Path) -> None:
    print(
        "import workbench: "
        f"{wall_seconds(lambda: subprocess.run([sys.executable, '-c', 'import workbench'], check=True)):.2f} s"
    )
    rows_and_edges(data)
