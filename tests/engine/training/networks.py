"""Bayesian networks to train, and their answers by counting and enumeration."""

import itertools

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.engine.circuits.examples import boolean_network
from workbench.engine.graph.network import Network
from workbench.engine.transforms import ordering
from workbench.engine.transforms.elimination import compile_network

BROKEN = "no longer factorises"


@pytest.fixture
def any_order(monkeypatch):
    """Compile as a large network is compiled: with children above their parents where that is smaller."""
    monkeypatch.setattr(ordering, "_MOST_FOR_PARENTS_FIRST", 0)
    ordering.chosen_order.cache_clear()
    yield
    ordering.chosen_order.cache_clear()


def compiled(sizes, parents, tables):
    variables = [wb.Variable(name, range(size)) for name, size in sizes.items()]
    return wb.Circuit.of(compile_network(variables, Network(parents, tables)))


def random_network(seed, *, zeros=False):
    """Some tables have equal rows, which must still train apart."""
    random = np.random.default_rng(seed)
    sizes = {name: int(random.choice([2, 2, 3])) for name in "ABCDEF"[: random.integers(3, 7)]}
    order, parents, tables = random.permutation(list(sizes)).tolist(), {}, {}
    for at, name in enumerate(order):
        parents[name] = tuple(random.permutation(order[:at])[: random.integers(0, 4)].tolist())
        table = random.dirichlet(np.full(sizes[name], 2.0), [sizes[parent] for parent in parents[name]])
        table = np.ones_like(table) if random.random() < 0.2 else table
        if zeros:
            table *= (random.random(table.shape) < 0.6) | (table == table.max(axis=-1, keepdims=True))
        tables[name] = table / table.sum(axis=-1, keepdims=True)
    return compiled(sizes, parents, tables)


def wide_network(seed, *, zeros=False):
    """Each pair of roots has a child, and those have one more."""
    random = np.random.default_rng(seed)
    parents = {f"R{k}": () for k in range(12)} | {f"M{k}": (f"R{2 * k}", f"R{2 * k + 1}") for k in range(6)}
    parents |= {f"L{k}": (f"M{k}", f"M{k + 1}") for k in range(5)} | {"Z": ("L0", "L4")}
    tables = {name: random.dirichlet([2.0, 2.0], [2] * len(given)) for name, given in parents.items()}
    if zeros:
        tables["M1"], tables["R4"] = np.eye(2)[[[0, 1], [1, 1]]], np.eye(2)[1]
        tables["L2"][0] = [1, 0]
    return compiled(dict.fromkeys(parents, 2), parents, tables)


def upside_down(circuit):
    """The same network as one flat table, in which each weight is a product of entries."""
    states = states_of(circuit)
    return wb.full_table(states).with_weights(np.exp(circuit.log_prob(states))).with_network(circuit.network)


def states_of(circuit):
    domains = circuit.vocabulary.domains
    return pd.DataFrame(itertools.product(*domains.values()), columns=list(domains))


def product_of(network, states, *, do=None):
    result = np.ones(len(states))
    for name, parents in network.parents.items():
        entries = network.tables[name][tuple(states[member] for member in (*parents, name))]
        result *= states[name] == do[name] if do and name in do else entries
    return result


def counted(network, rows, smoothing, weights=1.0):
    """An entry that the network rules out stays out, and a row with nothing in it stays as it is."""
    tables = {}
    for name, parents in network.parents.items():
        counts = smoothing * (network.tables[name] > 0)
        np.add.at(counts, tuple(rows[member] for member in (*parents, name)), weights)
        totals = counts.sum(axis=-1, keepdims=True)
        tables[name] = np.divide(counts, totals, out=network.tables[name].copy(), where=totals > 0)
    return Network(network.parents, tables)


def assert_is_its_network(circuit):
    states, network = states_of(circuit), circuit.network
    np.testing.assert_allclose(np.exp(circuit.log_prob(states)), product_of(network, states), atol=1e-12)
    names = list(states)
    for do in [{name: 1} for name in names] + [{names[0]: 0, names[1]: 1}]:
        expected = product_of(network, states, do=do)
        np.testing.assert_allclose(np.exp(wb.intervene(circuit, do).log_prob(states)), expected, atol=1e-12)
        assert circuit.prob({names[-1]: 0}, do=do) == pytest.approx(expected[states[names[-1]] == 0].sum(), abs=1e-11)


def collider():
    return boolean_network({"a": ((), [0.5]), "b": ((), [0.5]), "c": (("a", "b"), [0.9, 0.6, 0.4, 0.1])}, (0, 1))


COPYING = pd.DataFrame(
    [(a, b, c) for a in (0, 1) for b in (a, a, a, a, 1 - a) for c in (0, 1, a * b)], columns=["a", "b", "c"]
)


def edited():
    weights = collider().weights.copy()
    pairs = np.flatnonzero(collider().weights == 0.5)
    weights[pairs[:2]] = 0.4, 0.6
    return collider().with_weights(weights)
