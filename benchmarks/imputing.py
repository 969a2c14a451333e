"""CPU time of impute and posterior beside log_prob, on 100,000 rows with 20% of their cells missing."""

import functools
import operator
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import workbench as wb

ROWS = 100_000


def mixture(leaves: list[Callable[[], wb.Circuit]], members: int) -> wb.Circuit:
    parts = [1 / members * functools.reduce(operator.mul, (leaf() for leaf in leaves)) for _ in range(members)]
    return functools.reduce(operator.add, parts)


def circuits(data: Path) -> Iterator[tuple[str, wb.Circuit]]:
    random = np.random.default_rng(0)

    def label(name: str) -> wb.Circuit:
        return wb.Variable(name, list("pqrs"))(random.dirichlet(np.ones(4)))

    def intervals(name: str) -> wb.Circuit:
        return wb.Numeric(name, edges=range(21))(random.dirichlet(np.ones(20)))

    def gaussian(name: str) -> wb.Circuit:
        return wb.Numeric(name).normal(random.normal(), random.uniform(0.2, 1))

    yield "asia", wb.example("asia")
    for name in ("nltcs.psdd", "plants.psdd.gz"):
        yield name, wb.load(data / "circuits" / "model-zoo" / name)
    for leaf, members in ((label, 100), (intervals, 30), (gaussian, 30), (gaussian, 2000)):
        yield f"{members} × 8 {leaf.__name__}", mixture([functools.partial(leaf, name) for name in "abcdefgh"], members)


def seconds(work: Callable[[], object]) -> float:
    """The best of three, or of one if that is slow."""
    found: list[float] = []
    while len(found) < 3 and sum(found) < 3:
        started = time.process_time()
        work()
        found.append(time.process_time() - started)
    return min(found)


def report(title: str, circuit: wb.Circuit) -> None:
    table = circuit.sample(ROWS)
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.2)
    for draw in (False, True):  # compiles or loads the kernels
        circuit.impute(table[:100], draw=draw)
    circuit.log_prob(table[:1000])
    base = seconds(lambda: circuit.log_prob(table))
    ratios = {"impute": lambda: circuit.impute(table), "drawing": lambda: circuit.impute(table, draw=True)}
    if circuit.variables[0].pieces is None:
        ratios["posterior"] = lambda: circuit.posterior(table, circuit.variables[0].name)
    shown = ", ".join(f"{name} {seconds(work) / base:.1f}×" for name, work in ratios.items())
    print(f"{title}, {circuit.num_edges:,} edges: log_prob {base:.3f} s, {shown}", flush=True)


def main(data: Path) -> None:
    for title, circuit in circuits(data):
        report(title, circuit)
