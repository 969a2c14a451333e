import numpy as np
import pytest

import workbench as wb
from tests import oracle
from workbench.engine.kernels.structure import PRODUCT, SUM
from workbench.engine.learning.psdd.manual import split_choices


def nodes(circuit, kind):
    return np.flatnonzero(circuit.structure.kind == kind).tolist()


def attempts(edit, circuit, kind, **options):
    for node in nodes(circuit, kind):
        try:
            yield edit(circuit, node, **options)
        except wb.StructureError:
            continue


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_without_a_table_every_edit_keeps_the_distribution(depth):
    table = oracle.random_mixture(2, [2, 3, 2, 2, 3]).sample(500)
    circuit = wb.learn_psdd(table, valid=table, algorithm="published", depth=1, max_steps=4).circuit
    splits, clones = (list(attempts(e, circuit, k, depth=depth)) for e, k in ((wb.split, PRODUCT), (wb.clone, SUM)))
    assert splits
    assert clones
    for edit in splits + clones:
        np.testing.assert_allclose(oracle.joint(edit.circuit), oracle.joint(circuit), atol=1e-14)
        assert edit.circuit.properties.psdd
        assert edit.gain is None


def test_splitting_two_independent_variables_gains_their_mutual_information():
    table = wb.dataset("berkeley")[["gender", "admit"]]
    circuit = wb.learn_psdd(table, max_steps=0, start="factorised").circuit
    edit = wb.split(circuit, nodes(circuit, PRODUCT)[0], table=table, smoothing=0)
    assert edit.gain == pytest.approx(0.010323620, abs=1e-9)
    assert edit.changed_nodes[0] == edit.circuit.structure.root


def test_depth_decides_how_much_is_copied():
    table = oracle.random_circuit(0, sizes=[2] * 5).sample(100)
    circuit = wb.learn_psdd(table, vtree=wb.Vtree.right_linear("ABCDE"), max_steps=0).circuit
    top = nodes(circuit, PRODUCT)[-1]
    # One element more, two literals for a Bernoulli, then a node at level 1 and a leaf and a node at each below it.
    assert [wb.split(circuit, top, depth=depth).added_size for depth in range(4)] == [1, 2, 5, 8]


def test_a_clone_moves_the_parents_that_are_named():
    a, b = wb.variables("a b")
    shared = b(0.5)
    circuit = 0.5 * a * shared + 0.5 * ~a * shared
    table = (0.5 * a * b(0.9) + 0.5 * ~a * b(0.1)).sample(1000)
    edit = wb.clone(circuit, nodes(circuit, SUM)[0], parents=nodes(circuit, PRODUCT)[:1], table=table, smoothing=0)
    assert edit.circuit.prob("b=1", given="a=1") == pytest.approx(table[table["a"] == 1]["b"].mean())
    with pytest.raises(wb.WorkbenchError, match="some, but not all"):
        wb.clone(circuit, nodes(circuit, SUM)[0], parents=nodes(circuit, PRODUCT))


def test_a_categorical_value_is_split_from_the_rest():
    colour, size = wb.Variable("colour", ["red", "green", "blue"]), wb.Variable("size")
    circuit = colour([0.2, 0.3, 0.5]) * size(0.4)
    assert split_choices(circuit, circuit.structure.root) == [("colour", value) for value in colour.values]
    edit = wb.split(circuit, circuit.structure.root, variable="colour", value="green")
    assert edit.description == "split on colour=green"
    assert sorted(edit.circuit.weights[-2:]) == pytest.approx([0.3, 0.7])


def test_mistakes_are_named():
    circuit = wb.example("factorized")
    top = nodes(circuit, PRODUCT)[-1]
    for call, message in [
        (lambda: wb.split(circuit, top, variable="C"), "leaves open: F1"),
        (lambda: wb.split(circuit, circuit.structure.root), f"Choose a product, such as {top}"),
        (lambda: wb.split(circuit, 999), "no node 999"),
        (lambda: wb.clone(circuit, circuit.structure.root), "not shared"),
        (lambda: wb.split(wb.example("mixture"), 0), "Split and Clone need"),
    ]:
        with pytest.raises(wb.WorkbenchError, match=message):
            call()
