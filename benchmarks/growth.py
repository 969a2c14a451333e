"""How time and memory grow, what a second thread gives, and how long the import takes."""

import gc
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import workbench as wb
from workbench.panels import trainer

LIVE_STEPS = 45_000  # an hour at the screen's 12.5 frames a second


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


def live_training() -> None:
    """One run that never ends, with every step published and a constraint toggled now and then."""
    bench = wb.Workbench(constraints="admit _|_ gender")
    state, real = bench._state, trainer.steps_for
    state.trainer.first_step_seconds, frame_seconds, trainer._FRAME_SECONDS = 0, trainer._FRAME_SECONDS, 0

    def endless(document: object) -> object:
        steps = [step for step in real(document) if step.outcome is None or not document.ticked]
        while True:
            yield from steps[1:] or steps

    trainer.steps_for = endless
    bench._panels["training"].train()
    blocks = []
    for round_number in range(1, 41):
        state.wait(lambda goal=round_number * LIVE_STEPS / 40: state.trainer.trace.step >= goal)
        bench._panels["constraints"].change("admit _|_ gender | dept", on=bool(round_number % 2))
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    points = len(bench.training_curves["points"])
    bench.close()
    trainer.steps_for, trainer._FRAME_SECONDS = real, frame_seconds
    print(
        f"{LIVE_STEPS:,} live steps: {blocks[9]:,} Python blocks after a quarter, {blocks[-1]:,} at the end; {points} "
        "points on the page"
    )


def main(data: Path) -> None:
    print(
        "import workbench: "
        f"{wall_seconds(lambda: subprocess.run([sys.executable, '-c', 'import workbench'], check=True)):.2f} s"
    )
    rows_and_edges(data)
    live_training()
