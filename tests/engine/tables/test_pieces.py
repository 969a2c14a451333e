"""Pieces, against quadrature and sums."""

import pickle

import numpy as np
import pytest

import workbench as wb
from tests.mixed import STYLES, piece_densities, piece_integrals, random_pieces
from workbench.engine.tables.pieces import EVERYWHERE, Piece, Pieces, Span

SPANS = [EVERYWHERE, Span(0, with_low=False), Span(-2.5, 3, with_high=True), Span(high=0), Span(0, 0, True, True)]


@pytest.fixture(params=[(style, whole) for style in STYLES for whole in (False, True)], ids=str)
def pieces(request):
    return random_pieces(np.random.default_rng(3), *request.param)


def test_densities(pieces):
    numbers = [-30.0, -4.0, 0.0, 2.0, 6.0, pieces[1].low if np.isfinite(pieces[1].low) else 1.0]
    expected = [piece_densities(pieces, x) for x in numbers]
    assert np.exp(pieces.log_density(numbers)) == pytest.approx(np.array(expected), abs=1e-14)
    if pieces.disjoint:
        assert pieces.locate(numbers).tolist() == [row.argmax() if row.any() else -1 for row in expected]


@pytest.mark.parametrize("span", SPANS, ids=str)
def test_masses_means_and_draws(pieces, span):
    breaks = [span.low, span.high]
    mass = piece_integrals(pieces, span.holds, breaks)
    assert pieces.mass(span) == pytest.approx(mass, abs=1e-10)
    moment = piece_integrals(pieces, lambda x: x * span.holds(x), breaks)
    assert pieces.mass(span) * pieces.means(span) == pytest.approx(moment, abs=1e-8)
    for code, part in enumerate(pieces.cut(span)):
        assert (part is None) == (pieces.mass(span)[code] == 0)
        if part is not None:
            drawn = pieces.draw(np.full(4000, code), np.random.default_rng(0), span)
            assert span.holds(drawn).all()
            assert drawn.mean() == pytest.approx(pieces.means(span)[code], abs=5 * drawn.std() / 63 + 1e-9)
            assert Pieces([part]).means()[0] == pytest.approx(pieces.means(span)[code])


@pytest.mark.parametrize("deviation", [0.1, 40, 300, 5000])
def test_rounded_shapes_of_any_width(deviation):
    pieces = Pieces([Piece.normal(7.3, deviation, whole=True), Piece.tail(0, 4 + deviation, whole=True)])
    span = Span(3, 90_000)
    moment = piece_integrals(pieces, lambda x: x * span.holds(x))
    assert pieces.mass(span) * pieces.means(span) == pytest.approx(moment, rel=1e-9)


def test_far_out():
    tails = Pieces([Piece.tail(0, -1e-300), Piece.tail(0, 1e-300)])
    assert np.isfinite(tails.log_density([-1e300, 1e300]).diagonal()).all()
    assert tails.locate([np.inf, -np.inf, np.nan]).tolist() == [-1, -1, -1]
    normal = Pieces([Piece.normal(0, 1)])
    assert normal.means(Span(high=-100))[0] == pytest.approx(-100.01, abs=1e-5)
    assert normal.draw([0], np.random.default_rng(0), Span(100))[0] == pytest.approx(100, abs=0.1)


def test_the_last_edge_is_included():
    assert wb.Numeric("age", [20, 40, 80]).pieces.locate([19.9, 20, 40, 80, 80.1]).tolist() == [-1, 0, 1, 1, -1]
    whole = wb.Numeric("n", [0, 5, 9], points=[2], whole=True)
    assert list(map(str, whole.values)) == ["[0, 1]", "2", "[3, 4]", "[5, 9]"]


def test_leaves_of_one_name_pool_their_pieces():
    x, ill = wb.Numeric("x", edges=[0, 1]), wb.Variable("ill")
    part = 0.5 * x.normal(0, 1) + 0.5 * x.normal(2, 3)
    circuit = 0.25 * ill * x([1]) + 0.75 * ~ill * pickle.loads(pickle.dumps(part))
    assert list(map(str, circuit.variables[1].values)) == ["[0, 1)", "N(0, 1)", "N(2, 3)"]
    assert isinstance(circuit.variables[1], wb.Numeric)
    assert sorted(circuit.structure.code[circuit.structure.variable == 1]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: wb.Numeric("x", edges=[2, 1]), "rising"),
        (lambda: wb.Numeric("x", edges=[0, np.inf]), "finite"),
        (lambda: wb.Numeric("x", edges=[0, 1.5], whole=True), "whole"),
        (lambda: wb.Numeric("x").normal(0, 0), "above 0"),
        (lambda: wb.Numeric("x")([0.5, 0.5]), "no intervals"),
        (lambda: (wb.Numeric("x").normal(0, 1) + wb.Variable("x")).num_nodes, "Declare it once"),
    ],
)
def test_bad_declarations(make, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        make()


@pytest.mark.parametrize("span", [Span(), Span(-3, 0.5), Span(2, 2 + 1e-9), Span(4), Span(high=-5)])
@pytest.mark.parametrize("style", STYLES)
def test_modes_and_entropies_match_a_grid_and_quadrature(style, span):
    for pieces in (Pieces([part]) for part in random_pieces(np.random.default_rng(1), style).cut(span) if part):
        assert span.holds(pieces.modes[0])
        assert pieces.log_density(pieces.modes[0]) >= pieces.log_density(np.linspace(-20, 20, 801)).max() - 1e-9
        if pieces.log_density(pieces.modes[0]) < 15:
            surprise = piece_integrals(pieces, lambda x, p=pieces: -np.nan_to_num(p.log_density(x)[..., 0], neginf=0))
            assert pieces.entropies == pytest.approx(surprise, abs=1e-6)
