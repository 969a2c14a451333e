"""Exact test log-likelihood of LearnPSDD with true knowledge, without it, and with `rebuild` afterwards."""

import functools
import itertools
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import workbench as wb

# All of it is true of the network of that name.
KNOWLEDGE = {
    "asia": [
        "always either=yes <-> (tub=yes or lung=yes)",
        "asia, tub _|_ smoke",
        "tub _|_ lung",
        "lung _|_ bronc | smoke",
        "xray _|_ dysp | either",
    ],
}
ROWS, SEEDS = (30, 100, 1000), 5


def scores(truth: wb.Circuit, knowledge: list[str], count: int, seed: int) -> dict[str, float]:
    """Each model's expected log-likelihood of a new row, summed over every state."""
    values = truth.vocabulary.domains
    states = pd.DataFrame(itertools.product(*values.values()), columns=list(values))
    states = states[np.isfinite(truth.log_prob(states))]
    shares = np.exp(truth.log_prob(states))
    rows = truth.sample(count, seed=seed).astype({name: pd.CategoricalDtype(list(own)) for name, own in values.items()})
    plain, started = wb.learn_psdd(rows, progress=False).circuit, time.process_time()
    informed = wb.learn_psdd(rows, constraints=knowledge, progress=False).circuit
    seconds = time.process_time() - started
    rebuilt = functools.partial(wb.fit, plain, rows, constraints=knowledge, method="rebuild", progress=False)
    models = {
        "without": plain,
        "then rebuild": rebuilt().circuit,
        "then rebuild, smoothing 0.1": rebuilt(smoothing=0.1).circuit,
        "with": informed,
        "truth": truth,
    }
    found = {name: float(shares @ model.log_prob(states)) for name, model in models.items()}
    return found | {"gain": found["with"] - found["without"], "CPU s": seconds}


def main(data: Path) -> None:
    warnings.simplefilter("ignore", wb.WorkbenchWarning)
    for count, (name, knowledge) in itertools.product(ROWS, KNOWLEDGE.items()):
        truth = wb.load(data / "networks" / f"{name}.bif")
        results = pd.DataFrame([scores(truth, knowledge, count, seed) for seed in range(SEEDS)])
        means = ", ".join(f"{column} {mean:.3f}" for column, mean in results.mean().items())
        print(f"{name}, {count} rows: {means}; gains {results['gain'].round(3).tolist()}", flush=True)
