"""Vtrees, the Bayesian networks and LearnSPN, and what every learner does with awkward tables."""

import itertools
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import CategoricalNB

import workbench as wb
from tests.oracle import all_rows, joint, random_mixture
from workbench.engine.learning.vtrees import METHODS, halves, matched_pairs


@pytest.fixture(scope="module")
def table():
    return random_mixture(1, [2, 3, 2, 4, 2]).sample(3000)


def noisy_copy(column, random, noise):
    return column ^ (random.random(len(column)) < noise)


def groups_of(shape):
    return frozenset(map(groups_of, shape)) if isinstance(shape, tuple) else shape


@pytest.mark.parametrize("method", ["matching", "greedy", "top-down"])
def test_related_variables_become_siblings(method):
    random = np.random.default_rng(0)
    a, b = random.integers(0, 2, (2, 2000))
    rows = pd.DataFrame({"A": a, "B": b, "A2": noisy_copy(a, random, 0.1), "B2": noisy_copy(b, random, 0.1)})
    assert groups_of(wb.learn_vtree(rows, method=method).shape()) == groups_of((("A", "A2"), ("B", "B2")))


def test_conditional_information_pairs_what_depends_given_the_class():
    random = np.random.default_rng(0)
    c, a, b = random.integers(0, 2, (3, 4000))
    rows = pd.DataFrame({"A": a, "A2": noisy_copy(a, random, 0.3), "B": b, "X": a ^ c, "B2": b ^ c, "C": c})
    rows = rows.assign(B=noisy_copy(c, random, 0.1)).drop(columns="B2")
    for conditional, pair in ((True, ("A", "X")), (False, ("A", "A2"))):
        top, features = wb.learn_vtree(rows, target="C", conditional=conditional).shape()
        assert top == "C"
        assert groups_of(pair) in groups_of(features)


@pytest.mark.parametrize("method", METHODS)
def test_every_vtree_covers_the_columns(table, method):
    assert sorted(wb.learn_vtree(table, method=method, orient=True).variables) == list(table)
    assert wb.learn_vtree(table, method=method, target="C").shape()[0] == "C"


@pytest.mark.parametrize("count", [5, 6, 7])
def test_matching_and_halving_are_the_best_possible(count):
    affinity = np.random.default_rng(count).random((count, count))
    affinity += affinity.T
    orders = list(itertools.permutations(range(count)))
    best = max(sum(affinity[o[k], o[k + 1]] for k in range(0, count - 1, 2)) for o in orders)
    assert sum(affinity[pair] for pair in matched_pairs(affinity)) == pytest.approx(best)
    least = min(affinity[np.ix_(o[: count // 2], o[count // 2 :])].sum() for o in orders)
    assert affinity[np.ix_(*halves(affinity))].sum() == pytest.approx(least)


def best_tree_likelihood(parts, total):
    """Chow and Liu's formula, with one tree for all the parts."""

    def information(one, other):
        return sum(len(part) * mutual_info_score(part[one], part[other]) for part in parts) / total

    graph = nx.Graph([(*pair, {"weight": information(*pair)}) for pair in itertools.combinations(parts[0], 2)])
    return nx.maximum_spanning_tree(graph).size("weight") - sum(information(name, name) for name in parts[0])


def test_chow_liu_and_tan_reach_the_likelihood_of_the_best_tree(table):
    tree, tan = wb.learn_chow_liu(table, smoothing=0), wb.learn_tan(table, target="B", smoothing=0)
    assert tree.log_likelihood == pytest.approx(best_tree_likelihood([table], len(table)))
    parts = [part.drop(columns="B") for _, part in table.groupby("B")]
    expected = best_tree_likelihood(parts, len(table)) - mutual_info_score(table["B"], table["B"])
    assert tan.log_likelihood == pytest.approx(expected)
    assert tree.circuit.properties.psdd
    assert tan.circuit.properties.psdd


def test_naive_bayes_matches_scikit_learn(table):
    features, counts = table.drop(columns="B"), np.bincount(table["B"]) + 1
    expected = (
        CategoricalNB(class_prior=counts / counts.sum()).fit(features, table["B"]).predict_joint_log_proba(features)
    )
    circuit = wb.learn_naive_bayes(table, target="B").circuit
    np.testing.assert_allclose(circuit.log_prob(table), expected[np.arange(len(table)), table["B"]])


@pytest.mark.parametrize("learn", [wb.learn_naive_bayes, wb.learn_tan])
def test_a_one_hot_class_gives_the_same_distribution(table, learn):
    encoded = wb.one_hot(table, columns=["B"])
    circuit = learn(encoded, target=["B=0", "B=1", "B=2"]).circuit
    np.testing.assert_allclose(circuit.log_prob(encoded), learn(table, target="B").circuit.log_prob(table))
    assert circuit.properties.psdd


@pytest.mark.parametrize("leaves", ["chow-liu", "factorised"])
def test_learn_spn_comes_close_to_the_true_mixture(leaves):
    truth = random_mixture(3, [2] * 8, components=3)
    rows = truth.sample(6000)
    circuit = wb.learn_spn(rows, leaves=leaves).circuit
    exact = joint(truth).ravel()

    def divergence(model):
        return exact @ (np.log(exact) - model.log_prob(all_rows(truth)))

    assert joint(circuit).sum() == pytest.approx(1)
    assert divergence(circuit) < divergence(wb.learn_chow_liu(rows).circuit) / 2
    np.testing.assert_array_equal(circuit.weights, wb.learn_spn(rows, leaves=leaves).circuit.weights)


def test_learn_spn_separates_independent_groups():
    states = pd.DataFrame(list(itertools.product([0, 1], repeat=4)), columns=list("ABCD"))
    counts = 100 * (1 + 5 * (states["A"] == states["B"])) * (1 + 3 * (states["C"] != states["D"]))
    circuit = wb.learn_spn(states, weights=counts, min_rows=50).circuit
    assert wb.violation(circuit, "A, B _|_ C, D") < 1e-12
    assert circuit.prob("A <-> B") == pytest.approx(6 / 7, abs=1e-3)


LEARNERS = {
    "psdd": wb.learn_psdd,
    "d-psdd": lambda rows: wb.learn_psdd(rows, target="C"),
    "published": lambda rows: wb.learn_psdd(rows, target="C", algorithm="published"),
    "strudel": lambda rows: wb.learn_psdd(rows, algorithm="strudel"),
    "spn": wb.learn_spn,
    "mixture": lambda rows: wb.learn_mixture(rows, max_edges=500),
    "chow-liu": wb.learn_chow_liu,
    "naive-bayes": lambda rows: wb.learn_naive_bayes(rows, target="C"),
    "tan": lambda rows: wb.learn_tan(rows, target="C"),
}
AWKWARD = {
    "one row": lambda rows: rows[:1],
    "one column": lambda rows: rows[["C"]],
    "one class": lambda rows: rows.assign(C="only"),
    "constant": lambda rows: rows.assign(A=0, B="same"),
    "duplicate": lambda rows: rows.assign(A=rows["C"], E=rows["D"]),
    "all missing": lambda rows: rows.assign(A=np.nan),
    "measured": lambda rows: rows.assign(A=np.random.default_rng(0).lognormal(0, 2, len(rows)), D=rows.index // 2),
    "measured class": lambda rows: rows.assign(C=np.linspace(0, 1, len(rows))),
    "gaps": lambda rows: rows.mask(np.random.default_rng(0).random(rows.shape) < 0.3),
}


@pytest.mark.parametrize("change", AWKWARD)
@pytest.mark.parametrize("learner", LEARNERS)
def test_awkward_tables_give_a_distribution(table, learner, change):
    rows = AWKWARD[change](table[:700])
    with warnings.catch_warnings(action="ignore", category=wb.WorkbenchWarning):
        run = LEARNERS[learner](rows)
    assert joint(run.circuit).sum() == pytest.approx(1)
    assert run.log_likelihood == pytest.approx(run.circuit.log_prob(rows).mean())
    assert ("missing" in " ".join(run.notes)) == rows.isna().any(axis=None)


@pytest.mark.parametrize("learn", [*LEARNERS.values(), wb.learn_vtree])
def test_identifiers_and_empty_tables_are_refused_with_advice(table, learn):
    with pytest.raises(wb.WorkbenchError, match=r"numbers: 'name' \(3,000 values\)\. Drop"):
        learn(table.assign(height=np.linspace(1, 2, len(table)), name=table.index.astype(str)))
    with pytest.raises(wb.WorkbenchError, match=r"hold times.*'day'.*such as days"):
        learn(table.assign(day=np.arange(len(table)).astype("datetime64[D]")))
    with pytest.raises(wb.WorkbenchError, match="no rows"):
        learn(table[:0])
