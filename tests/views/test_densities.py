"""The pictures of numeric leaves."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import workbench as wb
from tests.mixed import random_mixed_circuit
from tests.views.test_drawings import groups, words
from workbench.views.circuit_graph import STYLES, circuit_graph
from workbench.views.drawing import PICTURE_EXTENSIONS
from workbench.views.graph import CURVE_HEIGHT, CURVE_WIDTH

ill, age, x = wb.Variable("ill"), wb.Numeric("age", [20, 40, 80]), wb.Numeric("x")
PATIENTS = 0.25 * ill * age([0.2, 0.8]) + 0.75 * ~ill * age([0.6, 0.4])


def densities(circuit, **options):
    return [node.density for node in wb.draw(circuit, **options).graph.nodes if node.density]


def test_a_histogram_shows_density_not_mass():
    [density] = densities(age([0.6, 0.4]))
    assert density.ends == ("20", "80")
    heights = np.interp([10, 60], *np.transpose(density.curve))
    assert heights == pytest.approx([CURVE_HEIGHT, CURVE_HEIGHT / 3], abs=0.1)


@pytest.mark.parametrize("whole", [False, True])
def test_the_edge_of_an_interval_is_one_step_in_its_place(whole):
    [density] = densities(wb.Numeric("n", [200, 400, 800 - whole], whole=whole)([0.6, 0.4]))
    top, edge = CURVE_HEIGHT, CURVE_WIDTH / 3
    corners = [(0, top), (edge, top), (edge, top / 3), (CURVE_WIDTH, top / 3)]
    np.testing.assert_allclose(density.curve[1:-1], corners, atol=0.1)


def test_a_mixture_of_gaussians_shows_its_curve():
    density = densities(0.3 * x.normal(0, 1) + 0.7 * x.normal(4, 2))[0]
    across, up = np.transpose(density.curve[1:-1])
    numbers = -3 + 13 * across / CURVE_WIDTH
    expected = 0.3 * stats.norm(0, 1).pdf(numbers) + 0.7 * stats.norm(4, 2).pdf(numbers)
    assert density.ends == ("−3", "10")
    assert up == pytest.approx(CURVE_HEIGHT * expected / expected.max(), abs=0.2)


@pytest.mark.parametrize("whole", [False, True])
def test_a_point_is_a_pin_as_high_as_its_probability(whole):
    [density] = densities(wb.Numeric("gain", [1, 1000], points=[0], whole=whole)([0.5, 0.5]))
    assert density.stems == ((0, CURVE_HEIGHT / 2),)
    assert np.interp(40, *np.transpose(density.curve)) == pytest.approx(CURVE_HEIGHT)


def test_leaves_and_pieces_are_labelled():
    drawing = wb.draw(PATIENTS)
    assert [words(group) for group in groups(drawing, "density")] == [["age"]] * 2
    assert len(groups(drawing, "curve")) == 2
    labels = {words(group)[0] for group in groups(drawing, "indicator")}
    assert labels == {"ill", "¬ill", "20 ≤ age < 40", "40 ≤ age ≤ 80"}


def test_a_leaf_of_many_pieces_is_one_shape_until_it_is_opened():
    leaf = wb.Numeric("n", range(5001))(np.full(5000, 1 / 5000))
    assert len(wb.draw(leaf, max_nodes=500).svg()) < 3000
    assert len(circuit_graph(leaf, expanded={leaf.num_nodes - 1}).graph.nodes) > 100


@pytest.mark.parametrize("extension", PICTURE_EXTENSIONS)
def test_every_format_shows_the_weights_of_a_shut_leaf(extension):
    drawings = [wb.draw(age(weights), max_nodes=1) for weights in ([0.2, 0.8], [0.9, 0.1])]
    assert drawings[0].content(extension) != drawings[1].content(extension)


@pytest.mark.parametrize("style", STYLES)
def test_every_curve_stays_in_its_box(style):
    odd = [[3.5] * 3, [7, 7], [1e-300, 1e300], [-1e307, 1e307], [5e-324, 1e-323], [2.0**60, 2.0**60 + 256]]
    circuits = [wb.learn_chow_liu(pd.DataFrame({"x": cells}), numeric="x").circuit for cells in odd]
    circuits += [x.normal(1e300, 1e-300), wb.Numeric("p", points=[2])([1]), *map(random_mixed_circuit, range(4))]
    for circuit in circuits:
        found = densities(circuit, style=style, max_nodes=300)
        points = np.array([point for density in found for point in (*density.curve, *density.stems)])
        assert ((points >= 0) & (points <= (CURVE_WIDTH, CURVE_HEIGHT))).all()
