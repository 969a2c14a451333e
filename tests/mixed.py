"""Random circuits over numbers and labels, and answers by quadrature that share no code with the engine's pieces."""

import functools
import math

import numpy as np
from scipy import integrate, stats

import workbench as wb
from tests.oracle import joint, random_circuit
from workbench.engine.tables.pieces import Piece, Pieces

STYLES = ("intervals", "learned", "gaussians", "overlapping")


def random_pieces(random, style, whole=False):
    """Three or four pieces, mostly between −10 and 10. The first two styles are disjoint."""
    edges = np.sort(random.choice(np.arange(-9, 10, 2), 4, replace=False)) + (0 if whole else random.random(4))
    normals = [Piece.normal(random.uniform(-5, 5), random.uniform(0.5, 3), whole) for _ in range(3)]
    if style == "intervals":
        return Pieces.between(edges, whole=whole)
    if style == "learned":
        middle = [Piece.point(edges[0], whole), Piece.interval(edges[0] + whole, edges[3], whole)]
        return Pieces([Piece.tail(edges[0], -12, whole), *middle, Piece.tail(edges[3], 15, whole)])
    if style == "gaussians":
        return Pieces(normals)
    intervals = [Piece.interval(edges[0], edges[2], whole), Piece.interval(edges[1], edges[3], whole)]
    return Pieces([*intervals, Piece.point(0, whole), normals[0]])


def random_mixed_circuit(seed, *, styles=STYLES, **options):
    """A and B are numeric, and B is whole for odd seeds. C is Boolean, and D has the values 0, 1 and 2."""
    random = np.random.default_rng(seed)
    pieces = [random_pieces(random, random.choice(styles), whole) for whole in (False, bool(seed % 2))]
    plain = random_circuit(seed, sizes=[*map(len, pieces), 2, 3], **options)
    variables = [wb.Numeric.of("A", pieces[0]), wb.Numeric.of("B", pieces[1]), *plain.variables[2:]]
    return wb.Circuit(variables, plain.structure, plain.weights)


@functools.cache
def _law(piece):
    """Its density and distribution function before any rounding."""
    if piece.kind == "interval":
        law = stats.uniform(piece.low, piece.high - piece.low)
        return lambda x: law.pdf(x) * (x < piece.high), law.cdf
    if piece.kind == "normal":
        pdf, cdf = (law := stats.norm(piece.centre, piece.scale)).pdf, law.cdf
    else:
        flat, beyond = stats.uniform(0, 16), stats.lomax(3, loc=16)

        def pdf(x):
            z = np.abs(x - piece.centre) / piece.scale
            return np.where(z < 16, 48 * flat.pdf(z), beyond.pdf(z)) / 98 / piece.scale

        def cdf(x):
            z = np.abs(x - piece.centre) / piece.scale
            return 0.5 + np.sign(x - piece.centre) * (48 * flat.cdf(z) + beyond.cdf(z)) / 98

    total = cdf(piece.high) - cdf(piece.low)
    return (
        lambda x: pdf(x) / total * ((piece.low <= x) & (x < piece.high)),
        lambda x: (cdf(np.clip(x, piece.low, piece.high)) - cdf(piece.low)) / total,
    )


def piece_densities(pieces, x):
    """Each piece's density at a number, or its mass if that is whole or a point."""
    points = [piece.kind == "point" and piece.low == x for piece in pieces]
    if any(points):
        return np.array(points, float)
    laws = [None if piece.kind == "point" else _law(piece) for piece in pieces]
    return np.array([0 if not law else law[1](x + 1) - law[1](x) if pieces.whole else law[0](x) for law in laws], float)


def piece_integrals(pieces, function, breaks=()):
    """E[function(X)] under each piece. The function takes arrays, and may jump only at the breaks."""
    found = []
    for piece in pieces:
        if piece.kind == "point":
            found.append(function(np.array([piece.low]))[0])
        elif piece.whole:
            numbers = np.arange(-100_000.0, 100_000)
            found.append(np.diff(_law(piece)[1](np.append(numbers, 100_000))) @ function(numbers))
        else:
            inside = (
                x
                for x in (*breaks, *(piece.centre + piece.scale * np.array([-16, 0, 16])))
                if piece.low < x < piece.high
            )
            ends = np.array(sorted({piece.low, piece.high, *inside}))
            parts = integrate.tanhsinh(lambda x, p=piece: _law(p)[0](x) * function(x), ends[:-1], ends[1:], atol=1e-14)
            found.append(parts.integral.sum())
    return np.array(found, float)


def expected_product(circuit, functions, breaks=()):
    """E[Π function(variable)]. For a numeric variable, a number in place of its function gives the density there."""
    table = joint(circuit)
    for variable in circuit.variables:
        function = functions.get(variable.name)
        if function is None:
            factor = np.ones(len(variable.values))
        elif variable.pieces is None:
            factor = np.array([function(x) if callable(function) else x == function for x in variable.values], float)
        elif callable(function):
            factor = piece_integrals(variable.pieces, function, breaks)
        else:
            factor = piece_densities(variable.pieces, function)
        table = np.tensordot(factor, table, 1)
    return float(table)


def row_density(circuit, row):
    """The density of a mapping from names to raw cells, in which NaN is summed out."""
    return expected_product(circuit, {name: cell for name, cell in row.items() if not math.isnan(cell)})
