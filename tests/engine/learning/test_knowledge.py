import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.engine.learning.knowledge.arrows import Separation

LEARNERS = {
    "psdd": wb.learn_psdd,
    "spn": wb.learn_spn,
    "mixture": lambda table, **options: wb.learn_mixture(table, max_edges=1500, **options),
}
pytestmark = pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    a = random.random(120) < 0.5
    b = a ^ (random.random(120) < 0.3)
    rows = pd.DataFrame({"a": a, "b": b, "c": (a & b) | (random.random(120) < 0.3)}).astype(int)
    return rows.assign(x=random.normal(40 + 10 * rows["c"], 8))


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(
    "constraints",
    [
        ["always a and b -> c", "a _|_ b"],
        ["always c -> x > 41.5", "E[x | a=1] <= 45", "P(b=1 | a=1) = 0.5"],
        ["P(c | do(b=0)) = P(c | do(b=1)) with parents(b) = a"],
    ],
)
def test_the_result_satisfies_the_constraints(table, name, constraints):
    table = table if "x" in str(constraints) else table.drop(columns="x")
    run = LEARNERS[name](table, valid=table.tail(40), constraints=constraints)
    assert list(run.violations) == constraints
    assert max(wb.violation(run.circuit, text) for text in constraints) < 1e-6
    scores = run.circuit.log_prob(table)
    assert run.impossible_rows == np.isinf(scores).sum()
    assert run.log_likelihood == pytest.approx(scores[np.isfinite(scores)].mean())
    assert run.history["chosen"].sum() == 1
    assert name != "psdd" or run.circuit.properties.psdd


def test_the_candidate_of_best_cross_validated_likelihood_is_chosen(table):
    run = wb.learn_psdd(table[["a", "b", "c"]], constraints="a _|_ b")
    assert run.history["trial_log_likelihood"].count() == 3
    assert run.history["chosen"].idxmax() == run.history["trial_log_likelihood"].idxmax()
    assert run.circuit.prob("a and b") == pytest.approx(run.circuit.prob("a") * run.circuit.prob("b"))
    assert run.circuit.network is None


def test_a_candidate_that_is_no_psdd_does_not_end_the_run(table):
    text = "P(rest | do(a=0)) = P(rest) with parents(a) = none"
    run = wb.learn_psdd(table, valid=table.tail(40), constraints=text)
    assert wb.violation(run.circuit, text) < 1e-6


@pytest.mark.parametrize("grow", [wb.grow_psdd, wb.grow_mixture])
def test_rules_hold_from_the_first_step_and_an_early_result_satisfies_all(table, grow):
    growth = grow(table[["a", "b", "c"]], constraints=["always a -> c", "P(b=1) = 0.2"])
    assert next(growth).circuit.prob("a and not c") == 0
    run = growth.result()
    assert run.circuit.prob("b") == pytest.approx(0.2)
    assert run.impossible_rows == len(table.query("a == 1 and c == 0"))
    assert not run.converged


def test_a_soft_constraint_is_traded_as_fit_trades_it(table):
    soft, rows = wb.Constraint("P(a=1) = 0.9", weight=2), table[["a"]]
    expected = wb.fit(wb.full_table(rows), rows, constraints=soft, smoothing=1e-6).circuit.prob("a")
    assert wb.learn_psdd(rows, constraints=soft, smoothing=1e-6).circuit.prob("a") == pytest.approx(expected, abs=1e-4)


def test_a_given_vtree_is_kept(table):
    vtree = wb.Vtree(("c", ("a", "b")))
    assert wb.learn_psdd(table[["a", "b", "c"]], vtree=vtree, constraints="P(a=1) = 0.2").circuit.vtree == vtree


@pytest.mark.parametrize("name", LEARNERS)
def test_mistakes_come_before_any_learning(table, name):
    with pytest.raises(wb.WorkbenchError, match="'aa'"):
        LEARNERS[name](table, constraints="aa _|_ b")
    with pytest.raises(wb.WorkbenchError, match="Categorical"):
        LEARNERS[name](table, constraints="P(a=2) = 0.1")
    with pytest.warns(wb.WorkbenchWarning, match="conflict"):
        run = LEARNERS[name](table, constraints=["P(a=1) = 0.2", "P(a=1, b=1) = 0.5"])
    assert (len(run.conflict), len(run.history), run.converged) == (2, 1, False)


def test_separation_agrees_with_networkx():
    import networkx as nx

    random = np.random.default_rng(0)
    for _ in range(200):
        arrows = np.triu(random.random((6, 6)) < 0.35, 1)
        sides = [
            frozenset(part.tolist()) for part in np.split(random.permutation(6), [1, 3, random.integers(3, 6)])[:3]
        ]
        parents = [frozenset(np.flatnonzero(column).tolist()) for column in arrows.T]
        assert Separation(*sides).holds_for(parents) == nx.is_d_separator(nx.DiGraph(arrows), *map(set, sides))


@pytest.mark.parametrize("smoothing", [0, 2])
@pytest.mark.parametrize(
    "arrows",
    [[("a", "b"), ("a", "c"), ("b", "c")], "a -> b; a, b -> c", ["a -> c", "a->b->c"], {"b": "a", "c": ["a", "b"]}],
)
def test_a_network_counts_its_tables(table, arrows, smoothing):
    rows = table.groupby(["a", "b", "c"]).size().rename("n").reset_index()
    circuit = wb.learn_network(rows, arrows=arrows, weights="n", smoothing=smoothing).circuit
    counts = np.histogramdd(table[["a", "b", "c"]].to_numpy(), bins=2)[0] + smoothing
    c, a = counts / counts.sum(axis=2, keepdims=True), (table["a"].sum() + smoothing) / (120 + 2 * smoothing)
    np.testing.assert_allclose(circuit.network.tables["c"], c, atol=1e-12)
    assert circuit.prob("c", do={"b": 1}) == pytest.approx((1 - a) * c[0, 1, 1] + a * c[1, 1, 1])


def test_a_network_with_gaps_numbers_and_constraints(table):
    gappy = table.assign(b=table["b"].mask(table.index % 3 == 0))
    run = wb.learn_network(gappy[["a", "b", "c"]], "a -> b -> c")
    assert run.log_likelihood == pytest.approx(wb.fit(run.circuit, gappy).log_likelihood, abs=1e-4)
    circuit = wb.learn_network(gappy, "a -> b -> c -> x", constraints="P(c=1 | do(b=1)) = 0.5").circuit
    assert circuit.network.tables["c"][1, 1] == pytest.approx(0.5)
    assert circuit.prob("E[x | do(c=1)]") == pytest.approx(table.query("c == 1")["x"].mean(), abs=1.5)


@pytest.mark.parametrize(
    ("arrows", "message"),
    [("a -> b -> a", "cycle"), ("a -> a", "cycle"), ("a -> d", "'d'"), ("a b", "not an arrow"), ([3], "not an arrow")],
)
def test_bad_arrows_are_refused(table, arrows, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.learn_network(table, arrows)
