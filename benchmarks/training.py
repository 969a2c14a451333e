"""CPU time of constrained training on the density benchmarks, and of independences over large tables."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import workbench as wb

REST = "P(rest | do(X1=0)) = P(rest | do(X1=1)) with parents(X1) = X2, X3"
CASES = [
    ("nltcs.psdd", "nltcs", "X1 _|_ X2", "lagrangian"),
    ("nltcs.psdd", "nltcs", "X1 _|_ X2", "projected"),
    ("jester.psdd.gz", "jester", "X1 _|_ X2", "lagrangian"),
    ("jester.psdd.gz", "jester", REST, "penalty"),
    ("jester.psdd.gz", "jester", REST, "rebuild"),
]
TARGET_SECONDS = 2.0


def wide_independences(data: Path) -> Iterator[tuple[pd.DataFrame, str]]:
    nltcs = wb.read_table(data / "density" / "nltcs.train.data.gz").iloc[:, :10]
    yield nltcs, f"X1 _|_ X2 | {', '.join(nltcs.columns[2:])}"
    adult = wb.read_table(data / "fairness" / "adult.train.csv.gz")
    yield adult[["class", "sex", "education", "occupation"]], "class _|_ sex | education, occupation"
    random = np.random.default_rng(0)
    first, other = random.integers(20, size=(2, 5000))
    yield pd.DataFrame({"A": first, "B": np.where(random.random(5000) < 0.4, first, other)}).astype(str), "A _|_ B"


def with_table_prices(data: Path) -> None:
    for table, constraint in wide_independences(data):
        print(constraint)
        for name, circuit in (("full table", wb.full_table(table)), ("Chow-Liu", wb.learn_chow_liu(table).circuit)):
            for method in ("lagrangian", "rebuild"):
                started = time.process_time()
                run = wb.fit(circuit, table, constraints=constraint, method=method, progress=False)
                prices, seconds = f"price {run.price:.5f}, table {run.table_price:.5f}", time.process_time() - started
                verdict = "within" if run.converged and seconds <= TARGET_SECONDS else "MISSES"
                print(f"  {name}, {method}: {seconds:.2f} CPU s, {verdict} {TARGET_SECONDS:g} s; {prices}")


def main(data: Path) -> None:
    small = wb.example("mixture")
    wb.fit(small, small.sample(100), constraints="X1 _|_ X2")  # compiles or loads the kernels
    for file, name, constraint, method in CASES:
        circuit = wb.load(data / "circuits" / "model-zoo" / file)
        table = wb.read_table(data / "density" / f"{name}.train.data.gz")
        started = time.process_time()
        run = wb.fit(circuit, table, constraints=constraint, method=method, progress=False)
        seconds = time.process_time() - started
        before, after = wb.violation(circuit, constraint), wb.violation(run.circuit, constraint)
        print(f"{file}, {constraint}, {method}")
        print(f"  {seconds:.2f} CPU s, price {run.price:.5f}, violation {before!r:.40} -> {after!r:.40}")
    with_table_prices(data)
