"""CPU time of constrained training on the density benchmarks."""

import time
from pathlib import Path

import workbench as wb

REST = "P(rest | do(X1=0)) = P(rest | do(X1=1)) with parents(X1) = X2, X3"
CASES = [
    ("nltcs.psdd", "nltcs", "X1 _|_ X2", "lagrangian"),
    ("nltcs.psdd", "nltcs", "X1 _|_ X2", "projected"),
    ("jester.psdd.gz", "jester", "X1 _|_ X2", "lagrangian"),
    ("jester.psdd.gz", "jester", REST, "penalty"),
    ("jester.psdd.gz", "jester", REST, "rebuild"),
]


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
