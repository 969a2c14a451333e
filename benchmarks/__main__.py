"""Usage: ./run python -m benchmarks DATA [NAME ...]"""

import argparse
import importlib
import os
from pathlib import Path

NAMES = (
    "peers",
    "growth",
    "loading",
    "cold",
    "imputing",
    "networks",
    "neural",
    "training",
    "learning",
    "wide",
    "mixture",
    "knowledge",
    "verdicts",
    "classifier",
    "fairness",
    "screen",
)
# It takes an hour.
ON_REQUEST = "endurance"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time the workbench, on one thread.")
    parser.add_argument("data", type=Path, help="a folder with circuits/model-zoo, density, uci and fairness")
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(NAMES)} (default: all), or {ON_REQUEST}")
    parser.add_argument("--tables", nargs="+", type=Path, default=[], help="for classifier: other tables, class last")
    options = parser.parse_args()
    if unknown := set(options.names) - {*NAMES, ON_REQUEST}:
        parser.error(f"there is no benchmark {unknown.pop()}")
    if not (options.data / "density").is_dir():
        parser.error(f"{options.data} has no folder called density; docs/performance.md lists the files")
    # Before NumPy is imported.
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    # A warm-up call must leave compiled code behind it.
    importlib.import_module("workbench.engine.jit").PLAIN_SECONDS = 0  # type: ignore[attr-defined]
    for name in options.names or NAMES:
        module = importlib.import_module(f"benchmarks.{name}")
        print(f"\n{name}: {module.__doc__}", flush=True)
        module.main(options.data, *options.tables * (name == "classifier"))


if __name__ == "__main__":
    main()
