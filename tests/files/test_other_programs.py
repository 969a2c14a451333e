"""What other programs' readers accept. PySDD runs in a child process, because bad input makes it exit."""

import json
import math
import re
import subprocess
import sys

import numpy as np
import pytest

import workbench as wb
from tests.files.test_formats import assert_same_distribution, load, through
from tests.files.test_weighted_formulas import random_weighted
from tests.oracle import joint, random_mixture

pytestmark = pytest.mark.filterwarnings("ignore:.*(does not hold|not deterministic)")

# For each file, PySDD gives the probability of every state, and saves the diagram as its own.
PYSDD = """
import itertools, json, math, sys
from pathlib import Path
from pysdd.cli import read_weights
from pysdd.sdd import Fnf, SddManager, Vtree
answers = {}
for name in sys.argv[1:]:
    if name.endswith(".sdd"):
        manager = SddManager.from_vtree(Vtree.from_file(name.replace(".sdd", ".vtree").encode()))
        root = manager.read_sdd_file(name.encode())
    else:
        formula = (Fnf.from_cnf_file if name.endswith(".cnf") else Fnf.from_dnf_file)(name.encode())
        manager = SddManager.from_vtree(Vtree(formula.var_count, vtree_type="left"))
        root = manager.fnf_to_sdd(formula)
    manager.save(f"their-{name}.sdd".encode(), root)
    manager.vtree().save(f"their-{name}.vtree".encode())
    pairs = [(-v, v) for v in range(1, manager.var_count() + 1)]
    weights = read_weights(name) or [1.0] * 2 * len(pairs)
    counter, masses = root.wmc(log_mode=False), []
    for state in itertools.product(*pairs):
        for literal in state:
            counter.set_literal_weight(literal, weights[2 * abs(literal) - 1 - (literal > 0)])
            counter.set_literal_weight(-literal, 0.0)
        masses.append(counter.propagate())
    answers[name] = [mass / sum(masses) for mass in masses]
Path("answers.json").write_text(json.dumps(answers))
"""


def test_pysdd_gives_our_probabilities_and_we_open_its_files(tmp_path):
    names = ["X1", "X2", "X3", "X4"]
    circuits = [
        wb.compile_formula(
            "(X1 and not X2) or (X2 and X4)", variables=wb.variables(names), vtree="((X3, X1), (X4, X2))"
        ),
        wb.factorised("(X2, X1)"),
        wb.compile_formula("not X1"),
        load(tmp_path, "twice.cnf", "p cnf 2 2\n1 1 1 -2 1 0\n2 -2 0"),
        load(tmp_path, "weighted.cnf", random_weighted(1, "cnf")[0]),
    ]
    saved = {f"{k}.{end}": circuit for k, circuit in enumerate(circuits) for end in ("sdd", "cnf", "dnf")}
    for name, circuit in saved.items():
        wb.save(circuit, tmp_path / name)
    done = subprocess.run([sys.executable, "-c", PYSDD, *saved], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    answers = json.loads((tmp_path / "answers.json").read_text())
    for name, circuit in saved.items():
        expected = joint(circuit).transpose(np.argsort([variable.name for variable in circuit.variables])).ravel()
        np.testing.assert_allclose(answers[name], expected, atol=1e-12, err_msg=name)
        theirs = joint(wb.load(tmp_path / f"their-{name}.sdd")).ravel()
        np.testing.assert_allclose(theirs, (expected > 0) / (expected > 0).sum(), err_msg=name)


def test_a_dnf_with_the_released_header_opens(tmp_path):
    assert load(tmp_path, "a.dnf", "p dnf 2 2\n1 0\n-1 2 0").prob("X1") == pytest.approx(2 / 3)


def test_juice_gets_a_dnf_that_says_so_in_its_header(tmp_path):
    circuit = wb.compile_formula("X1 and X2 or X3")
    wb.save(circuit, tmp_path / "a.dnf", dialect="juice")
    assert "\np dnf 3 " in (tmp_path / "a.dnf").read_text()
    assert_same_distribution(wb.load(tmp_path / "a.dnf"), circuit)


def value_in_the_cpp_dialect(text, state):
    values = {}
    for kind, node, _, *rest in (line.split() for line in text.splitlines() if line[0] in "LTD"):
        if kind == "L":
            values[node] = float(state[abs(int(rest[0])) - 1] == (int(rest[0]) > 0))
        elif kind == "T":
            variable, *logs = rest
            assert len(logs) == 2
            values[node] = math.exp(float(logs[state[int(variable) - 1]]))
        else:
            elements = zip(rest[1::3], rest[2::3], rest[3::3], strict=True)
            values[node] = sum(values[prime] * values[sub] * math.exp(float(log)) for prime, sub, log in elements)
    return values[node]


@pytest.mark.parametrize("seed", range(3))
def test_the_cpp_dialect_has_false_and_then_true(tmp_path, seed):
    circuit, path = random_mixture(seed, [2] * 4), tmp_path / "a.psdd"
    wb.save(circuit, path, dialect="cpp")
    found = [value_in_the_cpp_dialect(path.read_text(), state) for state in np.ndindex(2, 2, 2, 2)]
    np.testing.assert_allclose(found, joint(circuit).ravel())
    assert_same_distribution(wb.load(path), circuit)
    wb.save(circuit, path)
    assert {len(line.split()) for line in path.read_text().splitlines() if line[0] == "T"} == {5}


@pytest.mark.parametrize(("name", "dialect", "message"), [("a.psdd", "c", "cpp"), ("a.json", "cpp", "Only .psdd")])
def test_a_wrong_dialect_writes_nothing(tmp_path, name, dialect, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.save(wb.example("canonical"), tmp_path / name, dialect=dialect)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("end", "dialect"), [("psdd", None), ("psdd", "cpp"), ("jpc", None), ("spn", None)])
def test_a_zero_weight_is_a_plain_number_and_comes_back_as_zero(tmp_path, end, dialect):
    lines = "psdd 6/L 0 0 1/L 1 0 -1/T 2 2 2 -Infinity/T 3 2 2 0/D 4 1 2 0 2 0 1 3 -Infinity"
    circuit, path = load(tmp_path, "old.psdd", lines.replace("/", "\n")), tmp_path / f"a.{end}"
    wb.save(circuit, path, dialect=dialect)
    assert "-1e30" in path.read_text()
    assert not re.search("(?i)inf|nan", path.read_text())
    assert joint(wb.load(path)).tolist() == [[0, 0], [1, 0]]


def test_spflow_gets_neither_underscores_nor_exponents(tmp_path):
    a, b = wb.variables("is_wet rain")
    circuit = 1e-7 * (a(1e-30) * b(0.5)) + (1 - 1e-7) * (a(2e-30) * b(0.25))
    with pytest.warns(wb.WorkbenchWarning, match="is_wet.*V0, V1"):
        found = through(tmp_path / "a.txt", circuit)
    leaf = r"Categorical\([A-Za-z0-9]+\|p=\[\d\.\d+, \d\.\d+\]\)"
    assert re.fullmatch(rf"({leaf}|\d\.\d+\*|[() *+])+\n", (tmp_path / "a.txt").read_text())
    assert found.prob("V0") == pytest.approx(circuit.prob("is_wet"), rel=1e-12, abs=0)


def test_an_spn_that_juice_cannot_read_says_so(tmp_path):
    circuit = wb.Variable("X1", range(3))([0.2, 0.3, 0.5])
    with pytest.warns(wb.WorkbenchWarning, match=r"Juice.*X1.*\.jpc"):
        assert_same_distribution(through(tmp_path / "a.spn", circuit), circuit)
