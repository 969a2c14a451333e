"""Test log-likelihood and CPU time of the structure learners on the density benchmarks."""

import time
from pathlib import Path

import workbench as wb

# The authors' Scala LearnPSDD on nltcs, as measured on another machine: edits, CPU seconds and test log-likelihood.
BASELINE = (157, 127, -6.031)
LIMITS = {"nltcs": 12, "plants": 58, "jester": 58}


def main(data: Path) -> None:
    wb.learn_psdd(wb.example("mixture").sample(600))  # compiles or loads the kernels
    for name, limit in LIMITS.items():
        train, valid, test = (
            wb.read_table(data / "density" / f"{name}.{part}.data.gz") for part in ("train", "valid", "test")
        )
        learners = {
            "LearnPSDD": (wb.learn_psdd, {"time_limit": limit, "progress": False}),
            "LearnSPN": (wb.learn_spn, {}),
            "Mixture": (wb.learn_mixture, {"progress": False}),
        }
        if name == "nltcs":
            learners["LearnPSDD as published"] = (wb.learn_psdd, {"algorithm": "published", "max_steps": BASELINE[0]})
        for title, (learn, options) in learners.items():
            started = time.process_time()
            circuit = learn(train, valid=valid, **options).circuit
            seconds, score = time.process_time() - started, circuit.log_prob(test).mean()
            print(
                f"{name}, {title}: {score:.3f} in {seconds:.1f} CPU s, {circuit.num_edges:,} edges",
                flush=True,
            )
    print(f"nltcs, the authors' program: {BASELINE[2]} in {BASELINE[1]} CPU s")
