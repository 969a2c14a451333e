"""CPU time and peak memory of compiling wide Bayesian networks: generated ones, and any in the folder `networks`."""

import itertools
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import workbench as wb
from workbench.engine.graph.weighted import Network, WeightedGraph
from workbench.engine.transforms.elimination import compile_network
from workbench.engine.transforms.ordering import chosen_order


def generated(parents: list[list[int]], size: int, zeros: float = 0.0) -> Callable[[], WeightedGraph]:
    """Random tables over variables of one size, with about that share of their entries zero."""
    random, tables = np.random.default_rng(0), {}
    for child, own in enumerate(parents):
        table = random.random([size] * (len(own) + 1))
        table *= (table > zeros) | (table == table.max(axis=-1, keepdims=True))
        tables[f"v{child}"] = table / table.sum(axis=-1, keepdims=True)
    network = Network({f"v{child}": tuple(f"v{p}" for p in own) for child, own in enumerate(parents)}, tables)
    return partial(compile_network, [wb.Variable(name, range(size)) for name in tables], network)


def grid(side: int) -> list[list[int]]:
    cells = itertools.product(range(side), repeat=2)
    return [[at - side] * (row > 0) + [at - 1] * (column > 0) for at, (row, column) in enumerate(cells)]


def band(count: int, reach: int, parents: int) -> list[list[int]]:
    """Each variable's parents are drawn from the `reach` before it."""
    random = np.random.default_rng(0)
    return [random.permutation(range(max(0, child - reach), child))[:parents].tolist() for child in range(count)]


def report(title: str, make: Callable[[], WeightedGraph]) -> None:
    def outcome() -> str:
        chosen_order.cache_clear()
        try:
            return f"{make().num_edges:,} edges"
        except wb.LimitError:
            return "refused"

    started = time.process_time()
    found, seconds = outcome(), time.process_time() - started
    tracemalloc.start()
    outcome()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{title}: {found}, {seconds:.2f} CPU s, {peak / 1e6:.0f} MB", flush=True)


# The cliques of the first four have 1.1, 0.7, 1.3 and 5.0 million entries: as wide as andes, pigs and water, or wider.
CASES = {
    "12 by 12 grid": (grid(12), 2),
    "200 Boolean variables in a band": (band(200, 22, 2), 2),
    "400 variables of 3 values, half zeros": (band(400, 11, 2), 3, 0.5),
    "32 variables of 4 values, half zeros": (band(32, 10, 4), 4, 0.5),
    "chain of 10,000": (band(10_000, 1, 1), 2),
    "one parent of 10,000": ([[]] + [[0]] * 10_000, 2),
    "15 by 15 grid": (grid(15), 2),
    "40 by 40 grid": (grid(40), 2),
}


def main(data: Path) -> None:
    generated(grid(3), 2)()  # compiles or loads the kernels
    for title, case in CASES.items():
        report(title, generated(*case))
    for path in sorted((data / "networks").glob("*.bif*")):
        report(path.name, partial(wb.load, path))
