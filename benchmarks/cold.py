"""CPU time of a new user's first steps, each in a new process: with an empty kernel cache, and with a full one."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

FIRST_CELL = "bench = wb.Workbench(); bench._workspace.wait()\n"
STEPS = {
    "A Berkeley script": """
table = wb.dataset("berkeley")
circuit = wb.full_table(table)
run = wb.fit(circuit, table, constraints=["admit _|_ gender"])
run.circuit.prob("admit=Admitted", given="gender=Female"), run.circuit.log_prob(table)
wb.save(run.circuit, "berkeley.svg")
wb.definability(circuit, "admit _|_ gender")
""",
    "The same on Asia, by the penalty method": """
circuit = wb.example("asia")
table = circuit.sample(1000)
run = wb.fit(circuit, table, constraints=["smoke _|_ lung"], method="penalty")
run.circuit.marginals(given="xray=yes"), run.circuit.log_prob(table)
wb.save(run.circuit, "asia.svg")
wb.definability(circuit, "smoke _|_ lung")
""",
    "The first lesson's cell": FIRST_CELL,
    "That cell and the first Train": FIRST_CELL
    + "bench.constraints = ['admit _|_ gender']; bench.train(wait=True); bench._workspace.wait()",
}
COMPILE_AT_ONCE = "from workbench.engine import jit; jit.PLAIN_SECONDS = 0\n"


def seconds(code: str, cache: Path) -> float:
    """With the programs that it starts, such as Graphviz."""
    started = sum(os.times()[2:4])
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, "-W", "ignore", "-c", f"import workbench as wb\n{code}"]
    subprocess.run(command, cwd=cache.parent, env=environment, check=True)
    return sum(os.times()[2:4]) - started


def main(_data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        full = Path(folder) / "full"
        seconds(COMPILE_AT_ONCE + "\n".join(STEPS.values()), full)
        for number, (title, code) in enumerate(STEPS.items()):
            cold, warm = seconds(code, Path(folder) / f"empty{number}"), seconds(code, full)
            print(f"{title}: {cold:.1f} CPU s cold and {warm:.1f} warm, {cold / warm:.2f} times", flush=True)
