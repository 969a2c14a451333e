import itertools
import math

import numpy as np
import pytest

import workbench as wb
from workbench.engine.graph.support import count_paths
from workbench.engine.graph.weighted import Network
from workbench.engine.transforms import elimination
from workbench.engine.transforms.ordering import READABLE, chosen_order


def random_tables(parents, sizes, zeros=0.0, seed=0):
    random, tables = np.random.default_rng(seed), []
    for child, own in enumerate(parents):
        table = random.random([sizes[member] for member in (*own, child)])
        table *= (table > zeros) | (table == table.max(axis=-1, keepdims=True))
        tables.append(table / table.sum(axis=-1, keepdims=True))
    return tables


def compiled(parents, tables):
    names = [f"v{child}" for child in range(len(parents))]
    arrows = {name: tuple(names[p] for p in own) for name, own in zip(names, parents, strict=True)}
    variables = [wb.Variable(name, range(table.shape[-1])) for name, table in zip(names, tables, strict=True)]
    return wb.Circuit.of(elimination.compile_network(variables, Network(arrows, dict(zip(names, tables, strict=True)))))


def product_of(parents, tables, states):
    return math.prod(tables[child][tuple(states[:, [*own, child]].T)] for child, own in enumerate(parents))


def grid(side):
    cells = itertools.product(range(side), repeat=2)
    return [[at - side] * (row > 0) + [at - 1] * (column > 0) for at, (row, column) in enumerate(cells)]


def order_of(parents, size):
    return chosen_order(tuple((*own, child) for child, own in enumerate(parents)), (size,) * len(parents))


@pytest.mark.parametrize("seed", range(24))
def test_every_state_has_the_product_of_its_entries_and_only_possible_ones_have_a_path(seed):
    random = np.random.default_rng(seed)
    sizes, turn = random.choice([1, 2, 3, 4], 10, p=[0.1, 0.2, 0.4, 0.3]).tolist(), random.permutation(10).tolist()
    parents = [random.permutation(turn[: turn.index(child)])[: random.integers(7)].tolist() for child in range(10)]
    tables = random_tables(parents, sizes, zeros=[0, 0.4, 0.8][seed % 3], seed=seed)
    circuit, states = compiled(parents, tables), np.indices(sizes).reshape(10, -1).T
    expected = product_of(parents, tables, states)
    np.testing.assert_allclose(np.exp(circuit.log_prob(states)), expected, rtol=1e-11, atol=0)
    assert count_paths(circuit) == np.count_nonzero(expected)
    assert circuit.properties.psdd


def test_a_wide_network_is_exact_and_can_be_intervened_on():
    parents = grid(9)
    tables = random_tables(parents, [2] * 81, zeros=0.1)
    circuit = compiled(parents, tables)
    states = circuit.sample(30).to_numpy(int)
    np.testing.assert_allclose(circuit.log_prob(states), np.log(product_of(parents, tables, states)), rtol=1e-11)
    parents[40], tables[40], after = [], np.array([0.0, 1.0]), wb.intervene(circuit, {"v40": 1})
    states = after.sample(30).to_numpy(int)
    np.testing.assert_allclose(after.log_prob(states), np.log(product_of(parents, tables, states)), rtol=1e-11)


def test_a_grid_gets_an_order_close_to_its_width():
    # Sweeping a 10 by 10 grid row by row needs 2 ** 11 entries for most variables.
    assert order_of(grid(10), 2).entries < 100 * 2**11


def test_a_small_network_keeps_its_parents_on_top_so_its_weights_are_its_entries():
    tables = random_tables(parents := [[], [], [0, 1], [2], [2, 0]], [2] * 5)
    entries = np.concatenate([table.ravel() for table in tables])
    assert np.isin(compiled(parents, tables).weights.round(12), entries.round(12)).all()


def test_variables_that_can_have_only_one_value_link_nothing():
    parents = grid(30)
    tables = random_tables(parents, [2] * 900)
    for child in range(900):
        if child // 30 % 3 == 2:
            tables[child][...] = [1, 0]
    assert compiled(parents, tables).num_edges < 50_000


def test_rows_without_a_choice_are_shared():
    parents, sizes = [[]] * 11 + [list(range(11))], [2] * 12
    parity = np.eye(2)[np.indices(sizes[:11]).sum(axis=0) % 2]
    assert parity.size > READABLE
    assert compiled(parents, [*random_tables(parents[:11], sizes), parity]).num_edges < 200


def test_equal_numbers_are_merged_only_when_nothing_else_fits(monkeypatch):
    parents = grid(7)
    tables = random_tables(parents, [2] * 49)
    alike = [np.broadcast_to([0.25, 0.75], table.shape) for table in tables]
    apart = compiled(parents, tables)
    np.testing.assert_array_equal(compiled(parents, alike).structure.child, apart.structure.child)
    monkeypatch.setattr(elimination, "MAX_EDGES", apart.num_edges - 1)
    merged = compiled(parents, alike)
    assert merged.num_edges < 500
    assert merged.prob("v3=1, v48=0") == pytest.approx(0.75 * 0.25)
    with pytest.raises(wb.LimitError, match="limit of 5,000,000 edges"):
        compiled(parents, tables)


def test_a_network_that_is_too_wide_is_refused():
    # Each pair of 30 causes has an effect, so all 30 are in one clique.
    parents = [[]] * 30 + [list(pair) for pair in itertools.combinations(range(30), 2)]
    with pytest.raises(wb.LimitError, match="limit of 5,000,000 edges"):
        compiled(parents, random_tables(parents, [2] * len(parents)))
