"""CPU time and peak memory of loading plants.psdd.gz, and a mixture of ten copies of it."""

import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import workbench as wb


def report(title: str, path: Path) -> None:
    started = time.process_time()
    circuit = wb.load(path)
    seconds = time.process_time() - started
    tracemalloc.start()
    wb.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{title}: {circuit.num_edges:,} edges, {seconds:.2f} CPU s, {peak / 1e6:.0f} MB")


def main(data: Path) -> None:
    path = data / "circuits" / "model-zoo" / "plants.psdd.gz"
    plants = wb.load(path)  # compiles or loads the kernels
    report("plants", path)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        wb.save(sum(0.1 * plants.with_weights(plants.weights) for _ in range(10)), Path(folder) / "ten.psdd.gz")
        report("ten times", Path(folder) / "ten.psdd.gz")
