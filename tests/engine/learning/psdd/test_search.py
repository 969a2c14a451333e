"""What must hold after every edit of a search, checked by enumeration and by working things out afresh."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests import oracle
from workbench.engine.learning.data import gather
from workbench.engine.learning.psdd import flows, starts
from workbench.engine.learning.psdd.candidates import Queue, Simulator, Split
from workbench.engine.learning.psdd.conversion import Imported, export
from workbench.engine.learning.psdd.graph import NEVER
from workbench.engine.learning.psdd.ranking import Ranking
from workbench.engine.learning.psdd.search import ALGORITHMS, Search
from workbench.engine.solvers.likelihood import fitted

FORMULA = "(A=0 or B=1) and not (C=1 and E=0 and F=1)"


def problem(seed):
    """A table with structure to find, and a start: factorised, naive Bayes, or compiled from a formula."""
    random = np.random.default_rng(seed)
    source = oracle.random_mixture(seed, random.choice([2, 2, 2, 3], 6).tolist())
    kind = ("factorised", "naive-bayes", "formula")[seed % 3]
    given = FORMULA if kind == "formula" else None
    table, valid = (source.sample(count, given=given, seed=seed + count) for count in (300, 60))
    weights = random.random(300) * 2 if seed % 2 else None
    data = gather(table, valid=valid, weights=weights, target="A", known=source.variables)
    vtree = wb.learn_vtree(table, target="A" if kind == "naive-bayes" else None, method="random", seed=seed)
    if kind == "formula":
        return data, Imported(wb.compile_formula(FORMULA, variables=source.variables, vtree=vtree)).graph, kind
    return data, starts.factorised(vtree, data.vocabulary, ["A"] * (kind == "naive-bayes")), kind


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", [*ALGORITHMS, "wide"])
def test_every_edit_keeps_the_invariants(name, seed, monkeypatch):
    if name == "wide":
        monkeypatch.setattr("workbench.engine.learning.psdd.search._WIDE", 0)
        monkeypatch.setitem(ALGORITHMS, name, dataclasses.replace(ALGORITHMS["default"], shortlist=(1, 1)))
    data, graph, kind = problem(seed)
    algorithm = dataclasses.replace(ALGORITHMS[name], depth=seed % 4)
    search = Search(graph, data, algorithm, 0.7, frozen=int(kind == "naive-bayes"))
    support = oracle.joint(export(graph, 0)[0]) > 0
    codes = np.concatenate([data.rows.codes, data.held_out.codes])
    rules = search.queue.rules._replace(left_out=0.0, nearest_variables=NEVER)
    for _ in range(12):
        edit, before = search.next_edit(lambda: False), search.scores()
        if edit is None:
            break
        plain = Simulator(graph, search.routes, rules._replace(depth=getattr(edit, "depth", None) or rules.depth))
        predicted = plain.splits(edit.element)[edit.test][0] if isinstance(edit, Split) else None
        if predicted is None:
            edit, predicted = plain.clone(edit.node)
        search.apply(edit)
        scores = search.scores()
        circuit = fitted(export(graph, graph.version)[0], data.rows, 0.7)
        joint = oracle.joint(circuit)

        assert joint.sum() == pytest.approx(1)
        assert ((joint > 0) == support).all()
        assert circuit.properties.deterministic
        assert circuit.vtree == graph.vtree
        assert circuit.properties.follows_vtree
        assert circuit.properties.psdd or algorithm.either_side
        assert scores.training - before.training == pytest.approx(predicted, abs=1e-8)
        assert scores.training == pytest.approx(np.log(joint[tuple(data.rows.codes.T)]) @ data.rows.weights)
        assert scores.held_out == pytest.approx(np.log(joint[tuple(data.held_out.codes.T)]) @ data.held_out.weights)
        assert (search.routes.route[:, : len(codes)] == flows.trace(graph, codes)).all()
        assert graph.size == len(graph.existing())
        if kind == "naive-bayes":
            assert_class_is_on_top(circuit, joint)
    assert graph.version > 0


def assert_class_is_on_top(circuit, joint):
    """Proposition 1: the root has one element for each class. Proposition 2: its sub is P(features | class)."""
    structure = circuit.structure
    primes, subs = zip(*(structure.children[element] for element in structure.children[structure.root]), strict=True)
    assert [(structure.variable[p], structure.code[p]) for p in primes] == [(0, code) for code in range(len(joint))]
    for state in list(np.ndindex(*joint.shape))[::17]:
        value = oracle.node_values(circuit, state)[subs[state[0]]]
        assert value == pytest.approx(joint[state] / joint[state[0]].sum())


@pytest.mark.parametrize("seed", range(6))
def test_the_queue_knows_the_best_edit_as_a_fresh_one_would(seed):
    """With copies as deep as the vtree, footprints cover all that a score depends on."""
    data, graph, _ = problem(seed)
    search = Search(graph, data, dataclasses.replace(ALGORITHMS["published"], depth=5), 1.0, frozen=0)
    for _ in range(15):
        edit = search.next_edit(lambda: False)
        fresh = Queue(graph, search.routes, search.queue.rules, 1, np.zeros(len(graph.vtree), bool))
        assert edit.score == pytest.approx(fresh.best(lambda: False).score)
        search.apply(edit)


def test_a_ranking_knows_the_first_of_the_highest_scores():
    random, ranking, scores = np.random.default_rng(0), Ranking(), np.full(300, -np.inf)
    for known in range(5, 300):
        items = random.choice(known, 5, replace=False)
        scores[items] = random.choice([-np.inf, *range(40)], 5)
        ranking.put(items, scores[items])
        assert (ranking.first(), ranking.highest) == (scores.argmax(), scores.max())


def test_a_wide_table_has_a_shortlist_with_a_far_variable_that_matters():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(2, size=(400, 256))).add_prefix("x")
    table["x127"] = table["x0"]
    data = gather(table)
    graph = starts.factorised(wb.Vtree.balanced(list(table)), data.vocabulary, [])
    search = Search(graph, data, ALGORITHMS["default"], 1.0, frozen=0)
    search.apply(Split(graph.members[graph.root][0], 0))
    for element in graph.members[graph.root]:
        gains = search.queue.splits(element)
        assert len(gains) <= sum(search.algorithm.shortlist) < 127
        assert max(gains, key=gains.get) == 127
    kept = search.routes.residuals.copy()
    Queue(graph, search.routes, search.queue.rules, 1, np.zeros(len(graph.vtree), bool))
    assert kept == pytest.approx(search.routes.residuals)


def test_a_wide_table_opens_by_telling_its_kinds_of_row_apart():
    random = np.random.default_rng(0)
    rates, kinds = random.random((4, 210)), random.integers(4, size=900)
    table = pd.DataFrame(random.random((900, 210)) < rates[kinds]).add_prefix("x")

    def history(table, **options):
        return wb.learn_psdd(table, max_steps=4, progress=False, **options).history

    opened, plain = history(table), history(table, depth=3)
    gains = [run["valid_log_likelihood"].diff().sum() for run in (opened, plain)]
    assert gains[0] > 5 * gains[1] > 0
    assert history(table, max_size=10**6)["size"].tolist() == plain["size"].tolist()
    chain = pd.DataFrame((random.random((900, 210)) < 0.2).cumsum(axis=1) % 2).add_prefix("x")
    assert history(chain)["size"].tolist() == history(chain, depth=3)["size"].tolist()


@pytest.mark.parametrize("block", [2, 128])
def test_accuracy_is_that_of_the_circuit(block, monkeypatch):
    monkeypatch.setattr("workbench.engine.learning.psdd.search._BLOCK_LEVELS", block)
    table = oracle.random_mixture(3, [3, 2, 2, 3, 2]).sample(400)
    for step in wb.grow_psdd(table, valid=table.head(50), target="A", algorithm="published", max_steps=5):
        joint = np.stack([step.circuit.log_prob(table.assign(A=value)) for value in range(3)])
        right = pd.Series(joint.argmax(axis=0) == table["A"])
        assert step.details["accuracy"] == pytest.approx(right.mean())
        assert step.details["valid_accuracy"] == pytest.approx(right.head(50).mean())
