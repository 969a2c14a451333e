"""Verdicts on 200 random problems with at most eight free weights: CPU time with Z3's, and a dense search."""

import os
from collections import Counter
from pathlib import Path

import numpy as np

import workbench as wb
from tests.problems import contradiction, random_problem

SECONDS = 2


def main(_data: Path, seeds: range = range(200)) -> None:
    for name, text in (("rainbow", "Rbow _|_ Rain"), ("mixture", "X1 _|_ X2"), ("asia", "smoke _|_ lung")):
        wb.definability(wb.example(name), text)  # loads the kernels
    times, counts = [], Counter[str]()
    for seed in seeds:
        problem, started = random_problem(seed), sum(os.times()[:4])
        found = wb.definability(problem.circuit, problem.texts)
        times.append(sum(os.times()[:4]) - started)
        in_time, against = found.verdict != "unknown" and times[-1] <= SECONDS, contradiction(problem, found)
        counts[found.verdict] += 1
        counts["proved by Z3"] += found.by_solver
        counts[f"decided within {SECONDS} s"] += in_time
        counts["contradicted"] += against is not None
        counts["unknown because a hard rule changes the structure"] += "a hard rule" in found.reason
        if against or not in_time:
            print(f"seed {seed}, {times[-1]:.1f} s, {problem.texts}: {found} {against or ''}", flush=True)
    print(", ".join(f"{name} {count}" for name, count in sorted(counts.items())))
    print(f"CPU s: median {np.median(times):.2f}, slowest {max(times):.2f}")
