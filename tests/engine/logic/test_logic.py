"""Compiling formulas, and applying large ones to circuits."""

import itertools
import math
import subprocess

import numpy as np
import pytest

import workbench as wb
from tests import oracle
from workbench.engine.language.parser import parse_formula
from workbench.engine.logic.sdd import FALSE, TRUE, Sdd, SddNode, uniform_psdd
from workbench.engine.transforms import restriction

PAIRS = " and ".join(f"(X{i} <-> Y{i})" for i in range(20))
APART = [f"{letter}{i}" for letter in "XY" for i in range(20)]


def names(count):
    return [f"X{i + 1}" for i in range(count)]


def chained(variables, operator):
    return " and ".join(f"({one} {operator} {other})" for one, other in itertools.pairwise(variables))


def random_vtree(variables, random):
    parts = [variables[k].name for k in random.permutation(len(variables))]
    while len(parts) > 1:
        at = random.integers(len(parts) - 1)
        parts[at : at + 2] = [tuple(parts[at : at + 2])]
    return wb.Vtree(parts)


def truth(circuit, holds):
    return np.array([holds(state) for state in oracle.all_rows(circuit).to_dict("records")])


def flat_mixture(variables, random):
    def component():
        leaves = [variable(random.dirichlet(np.ones(len(variable.values)))) for variable in variables]
        return math.prod(leaves[1:], start=leaves[0])

    return 0.3 * component() + 0.7 * component()


def random_case(seed):
    random = np.random.default_rng(seed)
    variables = wb.variables({name: range(random.choice([1, 2, 2, 3, 5])) for name in "ABCDE"})
    circuit = flat_mixture(variables, random)
    while True:
        text, holds = oracle.random_formula(circuit, random, depth=4)
        if truth(circuit, holds).any():
            return circuit.with_vtree(random_vtree(variables, random)), text, holds


@pytest.fixture
def no_truth_tables(monkeypatch):
    monkeypatch.setattr(restriction, "MAX_TRUTH_TABLE", 0)


@pytest.mark.parametrize("seed", range(24))
def test_a_compiled_formula_is_uniform_over_its_models(seed):
    circuit, text, holds = random_case(seed)
    vtree = circuit.vtree if seed % 3 else None
    compiled = wb.compile_formula(text, variables=circuit.variables, vtree=vtree)
    models = truth(compiled, holds)
    assert oracle.joint(compiled).ravel() == pytest.approx(models / models.sum(), abs=1e-14)
    assert compiled.properties.psdd is True
    assert vtree is None or compiled.vtree == vtree


@pytest.mark.parametrize("seed", range(12))
def test_the_compiled_path_agrees_with_enumeration(seed, no_truth_tables):
    circuit, text, holds = random_case(seed)
    if seed % 2:
        circuit = wb.compile_formula("A=0 or B=0 or C=0", variables=circuit.variables, vtree=circuit.vtree)
        circuit = circuit.with_weights(np.random.default_rng(seed).random(circuit.num_parameters))
    kept = oracle.joint(circuit).ravel() * truth(circuit, holds)
    assert circuit.prob(text) == pytest.approx(kept.sum(), abs=1e-12)
    restricted = wb.Circuit.of(restriction.restrict(circuit, parse_formula(text)))
    assert oracle.joint(restricted).ravel() == pytest.approx(kept / kept.sum(), abs=1e-12)
    assert restricted.vtree == circuit.vtree
    assert restricted.properties.follows_vtree
    assert restricted.properties.psdd or not seed % 2


def test_constant_formulas_on_the_compiled_path(no_truth_tables):
    circuit = wb.example("mixture")
    assert circuit.prob("X1 <-> not X1") == 0
    assert circuit.prob("X1 or not X1") == pytest.approx(1)


def test_variables_left_out_are_free_and_the_vtree_is_kept():
    circuit = wb.compile_formula("A or B", variables=["A", "B", "C"], vtree="(C, (A, B))")
    assert circuit.log_prob(oracle.all_rows(circuit)) == pytest.approx([-np.inf] * 2 + [-math.log(6)] * 6)
    assert circuit.vtree == wb.Vtree(("C", ("A", "B")))
    with pytest.raises(wb.WorkbenchError, match="impossible"):
        circuit.prob("C", given="not A and not B")


@pytest.mark.parametrize(("text", "expected"), [("A", 1), ("not A", 0), ("A or not A", 0.5)])
def test_one_variable(text, expected):
    assert wb.compile_formula(text).prob("A") == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("A and not A", {}, "unsatisfiable"),
        ("C!=r and C!=g and C!=b", {"variables": {"C": ["r", "g", "b"]}}, "unsatisfiable"),
        ("C=red", {}, "other values"),
        ("A or Bee", {"variables": ["A", "Be"]}, "Did you mean 'Be'"),
        ("A or B", {"vtree": "(A, C)"}, "differ in B"),
        ("A", {"variables": []}, "no variable"),
        ("A", {"max_nodes": 0}, "max_nodes"),
        ("A", {"time_limit": -1}, "time_limit"),
        (3, {}, "Expected text"),
    ],
)
def test_mistakes_are_named(text, options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.compile_formula(text, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"max_nodes": 20_000}, "budget of 20,000 nodes"), ({"max_nodes": 10**9, "time_limit": 0.3}, "0.3 seconds")],
)
def test_an_explosion_names_the_budget_and_leaves_no_process(options, message, monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    with pytest.raises(wb.LimitError, match=message):
        wb.compile_formula(PAIRS, vtree=wb.Vtree.balanced(APART), **options)
    assert [child.returncode is not None for child in started] == [True]


def test_the_default_vtree_keeps_related_variables_together():
    circuit = wb.compile_formula(PAIRS, variables=APART)
    assert circuit.num_nodes < 300
    assert circuit.log_prob(circuit.sample(3)) == pytest.approx(-20 * math.log(2))


def test_a_deep_vtree_and_more_models_than_a_float_holds():
    variables, counts = names(2000), (1, 2)
    for _ in variables:
        counts = counts[1], sum(counts)
    circuit = wb.compile_formula(chained(variables, "or"), vtree=wb.Vtree.right_linear(variables))
    assert counts[0] > 10**308
    assert circuit.log_prob(circuit.sample(3)) == pytest.approx(-math.log(counts[0]))
    assert circuit.properties.psdd is True


def test_a_model_too_rare_for_a_weight_stays_possible():
    with pytest.warns(wb.WorkbenchWarning, match="stay possible"):
        circuit = wb.compile_formula(
            "A or " + " and ".join(names(1100)), vtree=("A", wb.Vtree.balanced(names(1100)).shape())
        )
    assert circuit.prob("X7", given="not A") == pytest.approx(1)


def test_a_trimmed_diagram_is_smoothed():
    a, not_a, c = SddNode(0, frozenset([1])), SddNode(0, frozenset([0])), SddNode(4, frozenset([1]))
    nodes = [a, not_a, c, SddNode(1, elements=((0, FALSE), (1, 2)))]
    vtree, variables = wb.Vtree("(A, (B, C))"), wb.variables("A B C")
    assert oracle.joint(wb.Circuit.of(uniform_psdd(Sdd(vtree, nodes, 3), variables))).ravel().tolist() == [
        0,
        0.5,
        0,
        0.5,
        0,
        0,
        0,
        0,
    ]
    assert oracle.joint(wb.Circuit.of(uniform_psdd(Sdd(vtree, [], TRUE), variables))) == pytest.approx(1 / 8)


def test_parity_of_a_wide_product_has_its_closed_form():
    chances = np.linspace(0.001, 0.05, 30)
    leaves = [variable(chance) for variable, chance in zip(wb.variables(names(30)), chances, strict=True)]
    circuit, even = math.prod(leaves[1:], start=leaves[0]), " <-> ".join(names(30))
    expected = (1 + np.prod(1 - 2 * chances)) / 2
    assert circuit.prob(even) == pytest.approx(expected)
    assert wb.violation(circuit, f"always {even}") == pytest.approx(1 - expected)
    assert (circuit.sample(50, given=even).astype(int).sum(axis=1) % 2 == 0).all()

    table = circuit.sample(300, given=even)
    soft = wb.fit(circuit, table, constraints=[wb.Constraint(f"always {even}", weight=5)])
    assert soft.circuit.prob(even) > wb.fit(circuit, table).circuit.prob(even) + 0.05
    hard = wb.fit(circuit, table, constraints=[f"always {even}"])
    assert hard.converged
    assert hard.circuit.prob(even) == pytest.approx(1)
    assert hard.circuit.vtree == circuit.vtree


def test_a_chain_over_a_learnt_psdd_is_the_sum_of_its_models(data):
    circuit = wb.load(data / "circuits/model-zoo/jester.psdd.gz")
    models = np.full((31, 100), np.nan)
    models[:, :30] = np.triu(np.ones((31, 30)))
    assert circuit.prob(chained(names(30), "->")) == pytest.approx(np.exp(circuit.log_prob(models)).sum())


def test_a_large_formula_needs_some_vtree():
    a, b, c, *others = (variable(0.5) for variable in wb.variables(names(20)))
    clause, grouped = " or ".join(names(20)), 1.0 * (a * b) + 1.0 * (a * b)
    crossing = grouped * c + a * (1.0 * (b * c) + 1.0 * (b * c))
    with pytest.raises(wb.LimitError, match="follows none"):
        math.prod(others, start=crossing).prob(clause)
    misfit = math.prod(others, start=grouped * c).with_vtree(wb.Vtree.right_linear(names(20)))
    assert 1 - misfit.prob(clause) == pytest.approx(2**-20)


@pytest.mark.parametrize(
    ("method", "context"), [("lagrangian", " | L=1"), ("projected", " | L=1"), ("rebuild", " | L=1"), ("rebuild", "")]
)
def test_logical_and_probabilistic_knowledge_hold_together(method, context):
    circuit = wb.compile_formula("(P or L) and (A -> P) and (K -> A or L)")
    table = circuit.with_weights(np.random.default_rng(0).random(circuit.num_parameters) + 0.2).sample(500)
    run = wb.fit(circuit, table, constraints=[f"A _|_ K{context}", "P(L=1) = 0.6"], method=method)
    assert run.converged
    assert ((oracle.joint(run.circuit) > 0) == (oracle.joint(circuit) > 0)).all()
    assert oracle.enumerated_prob(run.circuit, lambda s: s["L"]) == pytest.approx(0.6, abs=1e-7)
    given = [
        oracle.enumerated_prob(run.circuit, lambda s: s["A"], lambda s, k=k: s["K"] == k and (s["L"] or not context))
        for k in (0, 1)
    ]
    assert given[0] == pytest.approx(given[1], abs=1e-6)


def test_a_full_table_stays_flat_under_always():
    table = wb.dataset("berkeley")
    with pytest.warns(wb.WorkbenchWarning):
        run = wb.fit(wb.full_table(table), table, constraints=["always not (dept=A and gender=Male)"])
    indicators, states = 6 + 2 + 2, 24 - 2
    assert run.circuit.num_nodes == indicators + states + 1
