import itertools
import time

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests import oracle

ALGORITHMS = ["default", "published", "strudel"]


@pytest.fixture(scope="module")
def source():
    return oracle.random_mixture(1, [2, 3, 2, 2, 2, 2])


@pytest.fixture(scope="module")
def table(source):
    return source.sample(4000)


def divergence(source, circuit):
    truth = oracle.joint(source).ravel()
    return truth @ (np.log(truth) - circuit.log_prob(oracle.all_rows(source)))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_finds_the_distribution(source, table, algorithm):
    start = wb.learn_psdd(table, max_steps=0, start="factorised")
    run = wb.learn_psdd(table, algorithm=algorithm)
    assert run.converged
    assert divergence(source, run.circuit) < min(0.03, divergence(source, start.circuit) / 3)
    assert run.log_likelihood == pytest.approx(run.circuit.log_prob(table).mean())


def test_the_factorised_start_has_the_published_size():
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (50, 7)))
    assert next(wb.grow_psdd(table, algorithm="published")).details["size"] == 3 * 7 - 1


def test_a_seed_and_a_step_limit_fix_the_result(table):
    one, other = (wb.learn_psdd(table, max_steps=8, seed=4) for _ in range(2))
    pd.testing.assert_frame_equal(one.history, other.history)
    assert (one.circuit.weights == other.circuit.weights).all()
    assert one.history["step"].tolist() == list(range(9))
    assert not one.converged


def test_the_best_held_out_step_is_returned(source, table):
    valid = source.sample(300, seed=1)
    run = wb.learn_psdd(table.head(150), valid=valid, algorithm="strudel", patience=10)
    best = run.history["valid_log_likelihood"].idxmax()
    assert run.history["chosen"].idxmax() == best < len(run.history) - 1
    assert run.circuit.log_prob(valid).mean() == pytest.approx(run.history["valid_log_likelihood"][best])


def test_earlier_steps_can_be_built_later(table):
    steps = list(wb.grow_psdd(table, valid=table, max_steps=10, start="factorised"))
    for step in steps:
        assert step.circuit.log_prob(table).mean() == pytest.approx(step.log_likelihood)
    for step in steps[1:]:
        assert len(step.circuit.structure.children[step.changed_nodes()[0]]) > 0


def test_limits_of_size_and_time(table, monkeypatch):
    run = wb.learn_psdd(table, max_size=40, start="factorised")
    assert 30 < run.history["size"].max() <= 40
    assert "size 40" in run.notes[0]
    clock = itertools.count()
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    run = wb.learn_psdd(table, time_limit=20, progress=False)
    assert 0 < len(run.history) - 1 < 20
    assert "time limit" in run.notes[0]


def test_an_interrupt_in_the_middle_of_an_edit_returns_the_best_so_far(table, monkeypatch):
    from workbench.engine.learning.psdd.graph import Graph

    retire = Graph.retire

    def interrupted(graph, element):
        if graph.version == 4:
            raise KeyboardInterrupt
        retire(graph, element)

    expected = wb.learn_psdd(table, max_steps=3)
    monkeypatch.setattr(Graph, "retire", interrupted)
    run = wb.learn_psdd(table)
    assert run.log_likelihood == expected.log_likelihood
    assert "interrupted" in run.notes[0]


def test_logic_survives_and_impossible_rows_are_reported(source, table):
    rule = "A=1 or C=1"
    start = wb.compile_formula(rule, variables=source.variables)
    with pytest.warns(wb.WorkbenchWarning, match="impossible"):
        run = wb.learn_psdd(table, start=start)
    assert run.impossible_rows == ((table["A"] == 0) & (table["C"] == 0)).sum()
    assert ((oracle.joint(run.circuit) > 0) == (oracle.joint(start) > 0)).all()
    assert run.circuit.num_parameters > start.num_parameters


def test_a_one_hot_class_gives_the_model_of_a_categorical_one(table):
    hot = pd.get_dummies(table, columns=["B"], dtype=int)
    features = wb.Vtree.balanced("ACDEF")
    options = {"vtree": features, "max_steps": 0, "smoothing": 1e-9}
    native = wb.learn_psdd(table, target="B", **options)
    assert wb.learn_psdd(hot, target=["B_0", "B_1", "B_2"], **options).log_likelihood == pytest.approx(
        native.log_likelihood
    )
    circuit = wb.learn_psdd(hot, target=["B_0", "B_1", "B_2"]).circuit
    assert circuit.vtree.variables[:3] == ("B_0", "B_1", "B_2")
    assert circuit.properties.psdd
    one_class = sum(circuit.prob({f"B_{k}": int(k == hot) for k in range(3)}) for hot in range(3))
    assert one_class == pytest.approx(1)


def test_the_discriminative_choice_is_by_training_accuracy(table):
    history = wb.learn_psdd(table, target="A", algorithm="published").history
    improving = history[history["valid_log_likelihood"] > history["valid_log_likelihood"].cummax().shift().fillna(-99)]
    assert history["chosen"].idxmax() == improving["accuracy"].idxmax()


def test_missing_cells(source, table):
    holed = table.mask(np.random.default_rng(0).random(table.shape) < 0.2)
    with pytest.warns(wb.WorkbenchWarning, match="cells are missing"):
        run = wb.learn_psdd(holed)
    assert divergence(source, run.circuit) < 0.05
    assert run.log_likelihood == pytest.approx(run.circuit.log_prob(holed).mean())


def test_counts_stand_for_repeated_rows(table):
    counted = table.value_counts().reset_index()
    assert wb.learn_psdd(counted, weights="count").log_likelihood == pytest.approx(wb.learn_psdd(table).log_likelihood)


@pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("target", [None, "a"])
@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1], "b": ["x"], "c": [0]},
        {"a": ["u", "v", "w"] * 20},
        {"a": ["one"] * 60, "b": [0, 1] * 30, "c": [0, 0, 1] * 20},
        {"a": [0, 1] * 30, "b": [0, 1] * 30, "c": [7] * 60},
        {"a": [0, 1] * 30, "b": [None] * 60, "c": ["p", "q", "q"] * 20},
    ],
    ids=["one row", "one column", "one class", "duplicate and constant", "all missing"],
)
def test_degenerate_tables(columns, target, algorithm):
    run = wb.learn_psdd(pd.DataFrame(columns), target=target, algorithm=algorithm)
    assert oracle.joint(run.circuit).sum() == pytest.approx(1)
    assert np.isfinite(run.log_likelihood)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "AA"}, "Did you mean 'A'"),
        ({"vtree": "(A, B)"}, "only one has C"),
        ({"target": "A", "vtree": wb.Vtree.balanced("ABCDEF")}, "top left"),
        ({"start": "chowliu"}, "Did you mean 'chow-liu'"),
        ({"start": oracle.random_mixture(1, [2, 3, 2, 2, 2, 2])}, "Split and Clone need"),
        ({"smoothing": 0}, "above 0"),
    ],
)
def test_mistakes_are_named(table, options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.learn_psdd(table, **options)


def test_a_start_without_the_class_on_top_is_mentioned():
    start = wb.factorised("(X1, X2)")
    assert "not D-LearnPSDD" in wb.grow_psdd(start.sample(50), start=start, target="X2").cautions[0]
