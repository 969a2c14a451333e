"""How the structure learners' time grows from 100 to 1,000 variables, and how well they then fit fresh rows."""

import itertools
import time
from pathlib import Path

import numpy as np
import pandas as pd

import workbench as wb


def clustered(variables: int) -> list[pd.DataFrame]:
    """2,000 training rows and 1,000 others, from eight clusters with a uniformly random rate for each variable."""
    random = np.random.default_rng(0)
    rates = random.random((8, variables))
    cells = (random.random((rows, variables)) < rates[random.integers(8, size=rows)] for rows in (2000, 1000))
    return [pd.DataFrame(part.astype(int)).add_prefix("x") for part in cells]


def networked(variables: int) -> list[pd.DataFrame]:
    """As many rows from a random Bayesian network, in which any three earlier variables are a variable's parents."""
    random, cells = np.random.default_rng(0), np.zeros((3000, variables), int)
    for column in range(variables):
        parents = random.choice(column, min(column, 3), replace=False)
        states = cells[:, parents] @ 2 ** np.arange(len(parents))
        cells[:, column] = random.random(len(cells)) < random.beta(0.5, 0.5, 8)[states]
    return [pd.DataFrame(part).add_prefix("x") for part in np.split(cells, [2000])]


def main(_: Path) -> None:
    learners = {"LearnPSDD": lambda table: wb.learn_psdd(table, progress=False), "LearnSPN": wb.learn_spn}
    for (name, learn), draw in itertools.product(learners.items(), (clustered, networked)):
        learn(clustered(100)[0])  # compiles or loads the kernels
        title, seconds = f"{name}, {draw.__name__}", []
        for variables in (100, 1000):
            table, fresh = draw(variables)
            started = time.process_time()
            circuit = learn(table).circuit
            seconds.append(time.process_time() - started)
            score = circuit.log_prob(fresh).mean()
            print(f"{title}, {variables:,} variables: {score:.2f} in {seconds[-1]:.1f} CPU s", flush=True)
        print(f"{title}: {seconds[1] / seconds[0]:.1f} times as long")
