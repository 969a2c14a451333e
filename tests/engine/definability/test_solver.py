"""Verdicts that rest on Z3, and its budget."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import workbench as wb
from tests.problems import contradiction, random_problem
from workbench.engine.circuits.examples import boolean_network
from workbench.engine.definability import smt
from workbench.engine.definability.deciding import decide
from workbench.engine.definability.verdicts import Definability, lowered_at_positive

FACTORIZED = wb.example("factorized")
XOR = [f"P(C={a ^ b} | F1={a}, F2={b}) >= 0.9" for a in (0, 1) for b in (0, 1)]
CORNERS = ["P(C=1, F1=1) = 0.4", "P(C=0, F1=0) = 0.4"]
CHAIN = boolean_network({"A": ((), [0.3]), "B": (("A",), [0.2, 0.6]), "C": (("B",), [0.7, 0.4])})
ill, x = wb.Variable("ill"), wb.Numeric("x")
BELLS = ill(0.3) * (0.5 * x.normal(-2, 1) + 0.5 * x.normal(3, 2))


@pytest.mark.parametrize(
    ("circuit", "texts", "structural"),
    [
        (wb.example("naive-bayes"), XOR, True),
        (FACTORIZED, CORNERS, True),
        (BELLS, ["P(ill=1, x > 1) = 0.4", "P(ill=0, x <= 1) = 0.4"], True),
        (CHAIN, ["P(A=1 | do(B=1)) = P(A=1) + 0.1"], True),
        (FACTORIZED, ["P(F1=1 | do(C=1)) = 1.5 with parents(C) = F2"], False),
        (wb.example("canonical"), ["abs(P(X1=1) - 0.2) + abs(P(X1=1) - 0.7) = 0.1"], False),
    ],
)
def test_what_signs_cannot_refute(circuit, texts, structural):
    found = wb.definability(circuit, texts)
    assert (found.verdict, found.by_solver, found.structural) == ("impossible", True, structural)
    assert found.conflict == tuple(texts)
    assert "solver" in found.reason


def test_a_proof_from_signs_comes_first():
    found = wb.definability(FACTORIZED, "P(C=1 | F1=1) = P(C=1 | F1=0) + 0.1")
    assert (found.verdict, found.by_solver) == ("impossible", False)
    assert "solver" not in found.reason


def test_the_conflict_is_the_smallest_by_either_kind_of_proof():
    three = ["P(F2=1) >= 0.6", "P(F3=1) >= 0.6", "P(F2=1, F3=1) <= 0.1"]
    assert wb.definability(FACTORIZED, [*three, *CORNERS]).conflict == tuple(CORNERS)


def test_the_edge_of_what_can_be_reached_is_exact():
    # With cf = 1/4, (1 − c)(1 − f) is at most 1/4, at c = f = 1/2.
    touching = wb.definability(FACTORIZED, ["P(C=1, F1=1) = 0.25", "P(C=0, F1=0) = 0.25"])
    assert touching.verdict == "attainable"
    assert touching.witness.prob("C=1") == pytest.approx(0.5, abs=1e-5)
    assert wb.definability(FACTORIZED, ["P(C=1, F1=1) = 0.25", "P(C=0, F1=0) = 0.2500001"]).verdict == "impossible"
    product = "P(C=1, F1=1) * P(C=0, F1=0) <="
    found = wb.definability(FACTORIZED, f"{product} 0.0625")
    assert (found.verdict, found.by_solver) == ("always", True)
    assert wb.definability(FACTORIZED, f"{product} 0.0624999").verdict == "attainable"


def test_a_boundary_that_signs_do_not_show():
    found = wb.definability(FACTORIZED, "abs(P(C=1) - 0.5) + abs(P(F1=1) - 0.5) = 1")
    assert (found.verdict, found.by_solver) == ("boundary", True)
    assert {found.witness.prob("C=1"), found.witness.prob("F1=1")} <= {0, 1}
    assert found.witness.prob("F2=1") == pytest.approx(FACTORIZED.prob("F2=1"))


@pytest.mark.parametrize(
    ("texts", "holds"),
    [
        (["P(F1=1 | C=1) = 0.5", "P(C=1) = 0"], False),
        (["P(F1=1 | C) = 0.5", "P(C=1) = 0"], True),
        (["P(F1=1, C=1) / P(C=1) = 2"], False),
        (["P(F1=1) / (P(C=1) - 1) <= -3"], True),
        (["P(F1=1) / (P(C=1) - 1) >= 0.1"], False),
    ],
)
def test_conditions_and_divisors_where_weights_may_be_zero(texts, holds):
    assert decide(FACTORIZED, lowered_at_positive(FACTORIZED, texts), positive=False).holds is holds


def test_a_rule_keeps_its_conditions():
    assert wb.definability(FACTORIZED, ["P(C=1 | F1=1) - P(C=1 | F1=0) >= 1", "C _|_ F1"]).verdict == "impossible"


def test_training_names_a_conflict_that_the_solver_proves():
    run = wb.fit(FACTORIZED, FACTORIZED.sample(100), constraints=CORNERS)
    assert (run.converged, run.conflict) == (False, tuple(CORNERS))


def test_a_spent_budget_proves_nothing(monkeypatch):
    monkeypatch.setattr(smt, "_TRIES", [("", 1)])
    assert decide(FACTORIZED, lowered_at_positive(FACTORIZED, CORNERS), positive=False).holds is None


def test_z3_is_stopped_where_its_own_limit_does_not_hold(monkeypatch):
    monkeypatch.setattr(smt, "_TRIES", [("", 0)])  # no limit
    monkeypatch.setattr(smt, "_WALL_SECONDS", 10**6)
    # Fourteen pigeons in thirteen holes.
    holes = [[f"p{pigeon}h{hole}" for hole in range(13)] for pigeon in range(14)]
    script = "".join(f"(declare-const {name} Bool)" for own in holes for name in own)
    script += "".join(f"(assert {smt.some(own)})" for own in holes)
    script += "".join(f"(assert (not (and {a[k]} {b[k]})))" for a in holes for b in holes if a < b for k in range(13))
    with pytest.raises(smt.GaveUp):
        smt.solve(script, [])


def test_threads_do_not_mix_their_questions():
    def holds(level):
        texts = [f"P(C=1, F1=1) = {level}", f"P(C=0, F1=0) = {level}"]
        return decide(FACTORIZED, lowered_at_positive(FACTORIZED, texts), positive=True).holds

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(holds, [0.1, 0.3, 0.2, 0.4])) == [True, False, True, False]


@pytest.mark.parametrize("seed", range(16))
def test_random_problems_are_decided_as_a_dense_search_finds(seed):
    problem = random_problem(seed)
    found = wb.definability(problem.circuit, problem.texts)
    # Seed 5 is refuted too, but it has a hard rule, which changes the structure in training.
    assert (found.verdict == "unknown") == ("a hard rule" in found.reason) == (seed == 5)
    assert contradiction(problem, found, samples=4000, polished=1) is None
    if found.verdict == "attainable" and seed < 4:
        assert contradiction(problem, Definability("impossible", "")) == "some weights satisfy it"
