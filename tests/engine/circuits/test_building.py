import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import workbench as wb
from tests import oracle
from tests.engine.strategies import circuits, seeds
from workbench.engine.circuits.examples import EXAMPLES

A, B, C = wb.variables("A B C")


@given(seeds)
def test_an_expression_is_the_polynomial_that_was_written(seed):
    random = np.random.default_rng(seed)
    made = {}

    def written(first, end):
        """A circuit over a run of the variables, and its unnormalised table."""
        choice, weight = random.random(), random.uniform(0.1, 3)
        if (first, end) in made and choice < 0.4:
            return made[first, end]
        if choice > 0.75:
            (one, table), (other, more) = written(first, end), written(first, end)
            result = one + other, table + more
        elif choice > 0.55:
            one, table = written(first, end)
            result = np.float64(weight) * one, weight * table
        elif end - first == 1:
            result = (A, B, C)[first](weight / 3), np.array([1 - weight / 3, weight / 3])
        else:
            middle = random.integers(first + 1, end)
            (one, table), (other, more) = written(first, middle), written(middle, end)
            result = one * other, np.multiply.outer(table, more)
        made[first, end] = result
        return result

    circuit, table = written(0, 3)
    np.testing.assert_allclose(oracle.joint(circuit), table / table.sum())


def test_what_is_used_twice_is_shared():
    leaf, loaded = B(0.3), wb.example("mixture")
    assert (0.5 * A * leaf + 0.5 * ~A * leaf).num_parameters == 4
    assert (0.5 * A * B(0.3) + 0.5 * ~A * B(0.3)).num_parameters == 6
    assert (0.5 * A * loaded + 0.5 * ~A * loaded).num_parameters == 2 + loaded.num_parameters
    pair = B(0.3) * C(0.4)
    assert (0.5 * A * pair + 0.5 * ~A * pair).num_nodes == pair.num_nodes + 5


def test_reusing_a_sum_does_not_multiply_it_out():
    circuit = A(0.3)
    for _ in range(60):
        circuit = circuit + circuit
    assert circuit.num_parameters == 122
    assert circuit.prob("A") == pytest.approx(0.3)


def test_a_long_sum_is_one_node():
    colour = wb.Variable("colour", ["red", "green", "blue"])
    circuit = sum(weight * colour[value] for weight, value in zip([1, 2, 5], colour.values, strict=True))
    assert circuit.num_nodes == 4
    np.testing.assert_allclose(oracle.joint(circuit), oracle.joint(colour(blue=0.625, red=0.125, green=0.25)))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: A(1.5), "from 0 to 1"),
        (lambda: A([0.5, 0.6]), "add up to 1.1"),
        (lambda: A([[0.5], 0.5]), "probability"),
        (lambda: -1 * A, "A weight is -1"),
        (lambda: A + 1, "Cannot add 1"),
        (lambda: ~wb.Variable("D", "xyz".partition("y")), "not Boolean"),
        (lambda: (A * wb.Variable("A", [1, 2])[2]).variables, "Two variables are called 'A'"),
        (lambda: (0 * A + 0 * ~A).weights, "probability zero"),
        (lambda: wb.variables("A A"), "More than one"),
        (lambda: wb.Vtree("(A, B, C)"), "column 6"),
        (lambda: wb.Vtree(("A", "A")), "more than one leaf"),
        (lambda: wb.example("rainbw"), "Did you mean 'rainbow'"),
        (lambda: wb.full_table(np.zeros((1, 40))), "5,000,000 edges"),
    ],
)
def test_mistakes_are_named(write, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        write()


@given(circuits)
def test_copies_are_equal_and_immutable(circuit):
    size = len(pickle.dumps(circuit))
    circuit.prob("A=1 or B=1")
    assert len(pickle.dumps(circuit)) == size
    for twin in (copy.deepcopy(circuit), pickle.loads(pickle.dumps(circuit))):
        assert np.array_equal(oracle.joint(twin), oracle.joint(circuit))
        assert twin.vtree == circuit.vtree
        assert not twin.weights.flags.writeable
        assert not twin.structure.child.flags.writeable


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_are_distributions_whose_copies_keep_their_names(name):
    circuit = wb.example(name)
    assert oracle.joint(circuit).sum() == pytest.approx(1)
    assert circuit.properties.psdd is (name not in ("mixture", "canonical"))
    twin = pickle.loads(pickle.dumps(circuit))
    assert (twin.names, twin.vtree) == (circuit.names, circuit.vtree)


def test_examples_match_the_papers():
    mixture, canonical, rainbow = map(wb.example, ["mixture", "canonical", "rainbow"])
    assert mixture.prob("X1 and X2") == pytest.approx(0.5 * 0.6 * 0.3 + 0.2 * 0.6 * 0.2 + 0.3 * 0.9 * 0.2)
    assert (mixture.num_parameters, sorted(mixture.names.values())) == (11, list("ABCD"))
    states = [list(map(int, bits)) for bits in ["111", "011", "101", "001", "100", "010", "110", "000"]]
    np.testing.assert_allclose(np.exp(canonical.log_prob(states)), canonical.weights)
    assert canonical.weight_symbols == tuple(f"θ{k}" for k in range(1, 9))
    np.testing.assert_allclose(oracle.joint(rainbow).ravel(), [0.24, 0, 0.56, 0, 0.18, 0, 0, 0.02])
    assert [str(wb.example(name).vtree) for name in ("rainbow", "factorized", "naive-bayes")] == [
        "(Rain, (Sun, Rbow))",
        "(F1, ((F2, F3), (F4, C)))",
        "(C, ((F1, F3), (F2, F4)))",
    ]


def test_a_full_table_holds_the_frequencies():
    table = wb.dataset("berkeley")
    circuit, counts = wb.full_table(table), table.value_counts()
    assert (circuit.num_parameters, circuit.properties.follows_vtree) == (24, True)
    assert circuit.vtree == wb.Vtree.right_linear(table.columns)
    np.testing.assert_allclose(np.exp(circuit.log_prob(counts.reset_index())), counts / len(table))
    np.testing.assert_allclose(wb.full_table(counts.reset_index(), weights="count").weights, circuit.weights)


def test_a_full_table_shares_out_missing_cells():
    assert wb.full_table(pd.DataFrame({"A": [1, 1, 0, None]})).prob("A") == pytest.approx(2 / 3)
    circuit = wb.full_table(pd.DataFrame({"A": [0, 0, 0, 1], "B": [0, 1, None, 1]}))
    np.testing.assert_allclose(oracle.joint(circuit), [[3 / 8, 3 / 8], [0, 1 / 4]], atol=1e-9)


def test_a_full_table_takes_many_constant_columns():
    table = pd.DataFrame({f"c{k}": ["same", "same"] for k in range(70)} | {"A": [0, 1]})
    assert wb.full_table(table).prob("A") == 0.5
