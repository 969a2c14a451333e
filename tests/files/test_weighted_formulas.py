"""DIMACS files with weights on their literals."""

import contextlib
import itertools
import math
import random
import warnings

import numpy as np
import pytest

import workbench as wb
from tests.files.test_formats import load, through
from tests.files.test_hostile import ROUNDS, mutated
from tests.oracle import joint

pytestmark = pytest.mark.filterwarnings("error::workbench.WorkbenchWarning")

SPELLINGS = [
    "p cnf 2 1/c p weight 1 0.3 0/c p weight -1 0.7 0/c p weight 2 0.6 0/c p weight -2 0.4 0/1 2 0",
    "c t wmc/c p weight 1 3e-1/c p weight -1 7÷10 0/p cnf 2 1/1 2 0/c\tp  weight 2 6 0/c p weight -2 +4. 0",
    "c weights 0.3 0.7 0.6 0.4/p cnf 2 1/1 2 0",
    "p cnf 2 1/w\t1\t0.3/w\t2\t.6/1 2 0",
    "p cnf 2 1/c w 1 0.3/c w -1 0.7/c w 2 0.6/c w -2 0.4/1 2 0",
    "p wcnf 2 1/w 1 0.3 0/w -1 0.7 0/w 2 1.5 0/1 2 0",
    "p wpcnf 2 1/vp 1 2 0/w 1 0.3/w -1 0.7/w 2 0.6/w -2 0.4/1 2 0",
]


def text_of(lines):
    return lines.replace("/", "\n").replace("÷", "/")


def formula(folder, lines):
    return load(folder, "a.cnf", text_of(lines))


@pytest.mark.parametrize("lines", SPELLINGS)
def test_every_spelling_gives_the_same_distribution(tmp_path, lines):
    np.testing.assert_allclose(joint(formula(tmp_path, lines)), np.array([[0, 0.42], [0.12, 0.18]]) / 0.72)


def random_weighted(seed, form):
    """The text of a formula over five variables, and the weight of each state."""
    chance = random.Random(seed)
    clauses = [[v * chance.choice([1, -1]) for v in chance.sample(range(1, 5), 3)] for _ in range(4)]
    weights = {literal: chance.uniform(0.1, 3) for literal in range(-5, 6) if literal} | {seed % 5 + 1: seed % 3}
    outer, inner = (all, any) if form == "cnf" else (any, all)
    states = itertools.product(*((-v, v) for v in range(1, 6)))
    masses = [outer(inner(n in s for n in c) for c in clauses) * math.prod(map(weights.get, s)) for s in states]
    lines = ["p cnf 5 4", *(f"c p weight {n} {w} 0" for n, w in weights.items())]
    return "\n".join(lines + [" ".join(map(str, [*clause, 0])) for clause in clauses]), np.array(masses)


@pytest.mark.parametrize(("seed", "form"), list(enumerate(["cnf", "dnf"] * 2)))
def test_a_model_weighs_the_product_of_its_literals_and_is_saved_so(tmp_path, seed, form):
    text, masses = random_weighted(seed, form)
    circuit = load(tmp_path, f"a.{form}", text)
    for found in (circuit, *(through(tmp_path / f"b.{end}", circuit) for end in ("cnf", "dnf", "sdd", "psdd"))):
        np.testing.assert_allclose(joint(found).ravel(), masses / masses.sum(), atol=1e-14)


def test_weights_that_training_changed_are_said_to_be_lost(tmp_path):
    circuit = formula(tmp_path, SPELLINGS[0])
    with pytest.warns(wb.WorkbenchWarning, match="does not hold the weights"):
        found = through(tmp_path / "b.cnf", wb.fit(circuit, circuit.sample(50, seed=0)).circuit)
    assert found.prob("X1") == pytest.approx(2 / 3)


def test_a_total_weight_too_small_for_a_float(tmp_path):
    assert formula(tmp_path, f"p cnf 40 1/c weights {'1e-200 3e-200 ' * 40}/1 2 0").prob("X1") == pytest.approx(4 / 7)


@pytest.mark.parametrize("line", ["w 1 -1/w 2 0.5", "c weights are not given", "c w 1 is rain", "c p show 1 2 0"])
def test_lines_that_weigh_nothing(tmp_path, line):
    assert formula(tmp_path, f"p cnf 2 1/{line}/1 2 0").prob("X1") == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("line", "message", "chance"),
    [
        ("c p weight 1 0.3 0", "X1.*1 minus", 0.6 / 1.3),
        ("c p weight -1 4 0", "taken as 1\\.", 1 / 3),
        ("c ind 1 0", "some variables only", 2 / 3),
    ],
)
def test_what_programs_read_in_different_ways_is_said(tmp_path, line, message, chance):
    with pytest.warns(wb.WorkbenchWarning, match=message):
        assert formula(tmp_path, f"p cnf 2 1/{line}/1 2 0").prob("X1") == pytest.approx(chance)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("p cnf 1 1/c p weight 1 -0.5 0/1 0", "line 2: .*negative"),
        ("p cnf 1 1/c p weight 1 0.5 0.5 0/1 0", "line 2: .*one real weight"),
        ("p cnf 1 1/c p weight 1 0,5 0/1 0", "line 2: .*not a weight"),
        ("p cnf 1 1/w 1 1÷0/1 0", "line 2: .*not a weight"),
        ("p cnf 1 1/w 1 1e-999/1 0", "line 2: .*1e-308"),
        ("p cnf 1 1/w 2 0.5/1 0", "line 2: .*only 1 variables"),
        ("p cnf 1 1/w 1 0.5/w 1 0.6/1 0", "line 3: .*already"),
        ("p cnf 2 1/c weights 1 2/1 0", "line 2: .*two numbers for each"),
        ("p cnf 1 1/w 1 0/1 0", "every model has weight 0"),
        ("p wcnf 2 1 10/3 1 2 0", "MaxSAT"),
        ("p wcnf 2 1/2 1 2 0", "MaxSAT"),
    ],
)
def test_weights_that_give_no_distribution_are_refused(tmp_path, lines, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        formula(tmp_path, lines)


def test_damaged_weights_are_refused_or_still_a_distribution(tmp_path):
    """In an SDD, which needs no compiler, and less often in a CNF."""
    chance = random.Random(0)
    for step in range(2 * ROUNDS):
        text, name = text_of(chance.choice(SPELLINGS)), "a.sdd" if step % 5 else "a.cnf"
        if name == "a.sdd":
            comments = "\n".join(line for line in text.split("\n") if line.startswith("c")) or "c"
            text = f"{mutated(comments, chance) if comments[1:] else ''}\nsdd 3\nL 0 0 1\nL 1 2 2\nD 2 1 1 0 1"
        (tmp_path / name).write_text(text if name == "a.sdd" else mutated(text, chance), encoding="utf-8")
        with contextlib.suppress(wb.WorkbenchError), warnings.catch_warnings(action="ignore"):
            assert joint(wb.load(tmp_path / name)).sum() == pytest.approx(1)
