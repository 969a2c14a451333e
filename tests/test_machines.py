"""The package on machines, and under settings, unlike the usual ones. Each case runs in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import workbench as wb
from benchmarks import cold

ROOT = Path(__file__).parents[1]


def printed(code, folder=ROOT, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")} | variables
    command = [sys.executable, "-B", "-W", "error::RuntimeWarning", "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("first", ["pyarrow", "pygraphviz", "zmq"])
def test_a_compiled_wheel_can_be_imported_first(first):
    code = f"import {first}, workbench; print(workbench.example('lawn').prob('rain'))"
    assert float(printed(code)) == pytest.approx(0.3)


def test_it_runs_where_nothing_can_be_written(tmp_path):
    # Permissions do not stop root, but nobody can make a folder where a file is.
    shutil.copytree(ROOT / "workbench", tmp_path / "workbench", ignore=shutil.ignore_patterns("__pycache__"))
    for module in list(tmp_path.rglob("*.py")):
        (module.parent / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    code = "import workbench as wb; [getattr(wb, name) for name in wb.__all__]; print(wb.__file__)\n"
    code += "print(wb.example('lawn').prob('rain'))"
    file, answer = printed(code, tmp_path, HOME=str(home), XDG_CACHE_HOME=str(home)).splitlines()
    assert Path(file).is_relative_to(tmp_path)
    assert float(answer) == pytest.approx(0.3)


@pytest.mark.parametrize("step", cold.STEPS)
def test_the_first_steps_compile_nothing(step, tmp_path):
    # With no limit on the time in plain Python, so that the answer does not depend on this machine's speed.
    code = f"import workbench as wb; from workbench.engine import jit; jit.PLAIN_SECONDS = 1e9\n{cold.STEPS[step]}"
    printed(code, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"), PYTHONPATH=str(ROOT))
    assert list((tmp_path / "cache").rglob("*.nbi")) == []
    assert (tmp_path / "cache").is_dir()


EVERY_KERNEL = """
import warnings
import numpy as np
import workbench as wb

warnings.simplefilter("ignore", wb.WorkbenchWarning)
asia, mixture = wb.example("asia"), wb.example("mixture")
table = asia.sample(300)
gappy = table.mask(np.arange(table.size).reshape(table.shape) % 7 == 0)
rare = wb.parse_circuit("root = A(1e-200) * B(1e-200)")
learners = ("default", "published", "strudel")
answers = [
    *asia.log_prob(table),
    *asia.log_prob(gappy),
    *rare.log_prob([[1, 1]]),
    asia.prob(asia.mpe(given="xray=yes")),
    asia.marginals(given="smoke=yes or lung=no")["dysp"]["yes"],
    wb.fit(asia, gappy, max_steps=2).log_likelihood,
    wb.fit(mixture, mixture.sample(50), constraints="P(X1=1) = 0.5", max_steps=3).log_likelihood,
    *(wb.learn_psdd(table, algorithm=name, max_steps=8).log_likelihood for name in learners),
    *wb.CircuitClassifier().fit(table[["smoke", "xray"]][:40], table["dysp"][:40]).predict_proba(table[:1])[0],
]
"""


@pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
def test_kernels_give_the_same_answers_as_plain_python():
    exec(EVERY_KERNEL, compiled := {})
    plain = printed(f"{EVERY_KERNEL}print([float(answer) for answer in answers])", NUMBA_DISABLE_JIT="1")
    plain, answers = json.loads(plain), compiled["answers"]
    assert plain[:-2] == pytest.approx(answers[:-2], rel=1e-6)
    # The classifier's optimiser stops short of its optimum, at a point that rounding in the kernels' sums moves.
    assert plain[-2:] == pytest.approx(answers[-2:], abs=1e-3)


def test_a_cached_kernel_follows_the_files_that_it_draws_on(tmp_path):
    header = "from workbench.engine.arrays import kernel\n"
    sources = {
        "constants": "STEP = 1",
        "records": "import collections\nPair = collections.namedtuple('Pair', 'left right')",
        "inner": "from toy.constants import STEP\n@kernel\ndef inner(): return STEP + 10",
        "middle": "from toy.inner import inner\n@kernel\ndef middle(): return inner()",
        "outer": "from toy import middle\nfrom toy.records import Pair\n"
        "@kernel\ndef outer(pair): return middle.middle() + pair.left",
    }
    (tmp_path / "toy").mkdir()
    for name, source in sources.items():
        (tmp_path / "toy" / f"{name}.py").write_text(header + source)

    def answer_and_cache_hits():
        code = "from toy.outer import *; print(outer(Pair(100, 200)), len(outer.stats.cache_hits))"
        return printed(code, tmp_path, PYTHONPATH=str(Path(wb.__file__).parents[1]))

    assert [answer_and_cache_hits(), answer_and_cache_hits()] == ["111 0", "111 1"]
    for name, old, new, expected in [
        ("inner", "10", "20", "121 0"),
        ("constants", "1", "2", "122 0"),
        ("records", "left right", "right left", "222 0"),
    ]:
        (tmp_path / "toy" / f"{name}.py").write_text(header + sources[name].replace(old, new))
        assert answer_and_cache_hits() == expected


@pytest.mark.parametrize(
    ("folder", "named", "body", "status"),
    [
        (False, False, "(data): pass", 0),
        (False, True, "(data): pass", 1),
        (False, False, "(): pytest.skip('no browser')", 1),
        (True, False, "(data): pytest.skip('no reference data for this')", 1),
    ],
)
def test_ci_excuses_a_skip_only_where_there_is_no_reference_data(tmp_path, folder, named, body, status):
    (tests := tmp_path / "clone" / "tests").mkdir(parents=True)
    shutil.copy(ROOT / "tests" / "conftest.py", tests)
    (tests / "test_one.py").write_text(f"import pytest\ndef test_one{body}")
    if folder:
        (tmp_path / "shared" / "data").mkdir(parents=True)
    environment = {name: value for name, value in os.environ.items() if name != "WORKBENCH_DATA"}
    environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | ({"WORKBENCH_DATA": "misspelt"} if named else {})
    command = [sys.executable, "-m", "pytest", "--no-skips", "."]
    done = subprocess.run(command, cwd=tests, env=environment, capture_output=True, text=True)
    assert (done.returncode, "1 skipped" in done.stdout) == (status, True)
