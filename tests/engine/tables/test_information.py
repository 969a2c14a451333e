"""Groups of dependent columns, against a test of every pair."""

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chi2

from workbench.engine.tables import information


@pytest.mark.parametrize("seed", range(8))
def test_groups_are_those_that_testing_every_pair_gives(seed, monkeypatch):
    monkeypatch.setattr(information, "_BATCH_COLUMNS", 6)
    random = np.random.default_rng(seed)
    sizes = random.choice([1, 2, 2, 3], 30) if seed % 2 else np.full(30, 2)
    codes, weights = random.integers(sizes, size=(80, 30)).astype(np.int16), random.random(80) + 0.5
    for copy, source in random.integers(30, size=(4 * seed, 2)):
        codes[:40, copy] = codes[:40, source] % sizes[copy]
    codes[random.random(codes.shape) < 0.05] = -1
    graph = nx.empty_graph(30)
    for one, other in zip(*np.triu_indices(30, 1), strict=True):
        g = information.g_test(codes[:, one], codes[:, other], np.zeros(80, int), weights)[0]
        if g > chi2.isf(0.01, max(1, (sizes[one] - 1) * (sizes[other] - 1))):
            graph.add_edge(one, other)
    labels = information.dependent_groups(codes, weights, sizes, 0.01)
    groups = [set(np.flatnonzero(labels == label)) for label in range(labels.max() + 1)]
    assert groups == sorted(nx.connected_components(graph), key=min)
