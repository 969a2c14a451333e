"""A component's model of each number: a Gaussian of its own, mixed with the column's histogram.

The histogram takes the outliers, and the whole of a column that has nothing to do with the component.
"""

from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import MISSING, Flags, Floats, Ints, kernel
from workbench.engine.graph.assembler import Assembler
from workbench.engine.tables.pieces import Piece, Pieces
from workbench.engine.tables.shapes import SHAPES

# A variance is drawn, as if by this many rows, towards a multiple of the usual one among the column's Gaussians.
_PSEUDO_ROWS, _WIDENING = 4.0, 1.4
# Likewise in rows: what a Gaussian and the histogram beside it start with.
_OWN_ROWS, _HISTOGRAM_ROWS = 2.0, 0.2
# Centres are denoised in blocks of columns, as the cost grows with the cube of a block's width.
_BLOCK = 48
# In standard units. They keep EM within the precision of floats.
_FINEST, _FAR, _FURTHEST = 1e-4, 30.0, 1e9
# A whole number is a spike if it has this share of the rows, and is this many times likelier than its neighbours.
_SPIKE_SHARE, _SPIKE_HEIGHT = 0.03, 3
# A Gaussian that is this many standard deviations above 0 needs no cutting there.
_CLEAR = 6.0


@dataclass(frozen=True)
class Measurement:
    """A numeric column that is given Gaussians. Its states are its spikes and, last, everything else."""

    pieces: Pieces
    spikes: list[int]
    # The histogram: a weight for each piece, which is 0 for a spike.
    shares: Floats
    centre: float
    unit: float
    # In standard units, the smallest scale that the numbers' rounding allows.
    finest: float
    never_negative: bool

    @staticmethod
    def of(pieces: Pieces, codes: Ints, numbers: Floats, weights: Floats) -> "Measurement | None":
        """None if, spikes apart, the column has no spread that a Gaussian could describe."""
        counts = np.bincount(codes - MISSING, weights, len(pieces) + 1)[1:] + 0.5
        spiked = pieces.is_point
        if pieces.whole:
            widths = pieces.highs - pieces.lows
            heights = np.pad(counts / widths, 1)
            spiked = (widths == 1) & (counts > _SPIKE_SHARE * counts.sum())
            spiked &= counts > _SPIKE_HEIGHT * np.maximum(heights[:-2], heights[2:])
        spread = ~np.append(spiked, True)[codes]
        if len(distinct := np.unique(numbers[spread])) < 3:
            return None
        quantiles = np.quantile(numbers[spread], [0.16, 0.5, 0.84], weights=weights[spread], method="inverted_cdf")
        low, centre, high = quantiles.tolist()
        unit = high / 2 - low / 2
        if not 1e-280 < unit < 1e280:
            return None
        finest = np.clip(np.diff(distinct).min() / 2, _FINEST * unit, unit) / unit
        shares = np.where(spiked, 0, counts) / counts[~spiked].sum()
        spikes = np.flatnonzero(spiked).tolist()
        return Measurement(pieces, spikes, shares, centre, unit, finest, not (numbers < 0).any())

    def states(self, codes: Ints) -> Ints:
        found = np.full(len(self.pieces) + 1, len(self.spikes))
        found[self.spikes], found[MISSING] = range(len(self.spikes)), MISSING
        return found[codes]

    def standardised(self, codes: Ints, numbers: Floats) -> Floats:
        """The numbers in standard units, with NaN for a spike, and the histogram's density at each."""
        numbers = np.where(np.isin(codes, self.spikes), np.nan, numbers)
        heights = np.exp(np.clip(self.pieces.log_density_in(numbers, codes) + np.log(self.unit), -30, 30))
        standard = np.clip(numbers - self.centre, -_FURTHEST * self.unit, _FURTHEST * self.unit) / self.unit
        return np.array([standard, np.maximum(heights * self.shares[codes], 1e-20)])

    def normals(self, centres: Floats, scales: Floats) -> list[Piece]:
        """If the column is never negative they are cut off at 0, and moved down so that they keep their means."""
        whole, scales = self.pieces.whole, self.unit * scales
        centres = self.centre + self.unit * centres + 0.5 * whole
        cut = self.never_negative & (centres < _CLEAR * scales)
        moved = np.linspace(-2, _CLEAR, 200)
        means = moved + np.exp(SHAPES["normal"].log_density(moved) - SHAPES["normal"].log_above(-moved))
        centres = np.where(cut, scales * np.interp(centres / scales, means, moved), centres)
        fields = zip(np.where(cut, 0, -np.inf).tolist(), centres.tolist(), scales.tolist(), strict=True)
        return [Piece("normal", low, np.inf, centre, scale, whole) for low, centre, scale in fields]

    def histogram(self, out: Assembler, variable: int) -> int:
        codes = np.flatnonzero(self.shares)
        return out.sum([out.indicator(variable, code) for code in codes.tolist()], self.shares[codes])


@dataclass(frozen=True)
class Gaussians:
    """Components by columns, in standard units. `own` is the Gaussian's weight beside the histogram."""

    centres: Floats
    scales: Floats
    own: Floats

    @staticmethod
    def around(rows: Floats) -> "Gaussians":
        return Gaussians(np.nan_to_num(rows), np.full(rows.shape, 1.5), np.full(rows.shape, 0.9))

    def select(self, which: Flags) -> "Gaussians":
        return Gaussians(self.centres[which], self.scales[which], self.own[which])

    def refitted(self, numbers: Floats, histogram: Floats, shares: Floats, finest: Floats) -> "Gaussians":
        """One step of EM. `histogram` has the density of each number, and `finest` each column's smallest scale."""
        seen, taken, first, second = _moments(self.centres, self.scales, self.own, numbers, histogram, shares)
        shift = first / (taken + 1e-9)
        squares = np.maximum(second - shift * first, 0)
        # The wide Gaussians of a long tail must not widen all the others.
        usual = (np.minimum(squares, 4 * taken).sum(axis=0) + 1) / (np.maximum(taken - 1, 0).sum(axis=0) + 1)
        rows = taken + _PSEUDO_ROWS
        variances = (squares + _PSEUDO_ROWS * _WIDENING * usual) / rows
        noise = _noise_in(self.centres + shift, variances / (taken + 0.1), shares.sum(axis=1))
        scales = np.maximum(np.sqrt(variances + noise**2 * taken / rows), finest)
        own = (taken + _OWN_ROWS) / (seen + _OWN_ROWS + _HISTOGRAM_ROWS)
        return Gaussians(self.centres + shift - noise, scales, np.minimum(own, 1 - 1e-6))

    def scores(self, numbers: Floats, histogram: Floats) -> Floats:
        """The logarithm of how much likelier each component makes each row than the histograms do."""
        scores = np.zeros((len(numbers), len(self.own)), np.float32)
        steepness = (np.sqrt(0.5) / self.scales).astype(np.float32)
        peaks = (self.own * steepness / np.sqrt(np.pi)).astype(np.float32)
        centres, rest = self.centres.astype(np.float32), (1 - self.own).astype(np.float32)
        for j in range(numbers.shape[1]):
            known = np.flatnonzero(~np.isnan(numbers[:, j]))
            terms = (numbers[known, j, None].astype(np.float32) - centres[:, j]) * steepness[:, j]
            terms = np.exp(-np.minimum(terms * terms, 60, out=terms), out=terms)
            terms *= peaks[:, j]
            terms /= histogram[known, j, None].astype(np.float32)
            terms += rest[:, j]
            scores[known] += np.log(terms, out=terms)
        return scores.T.astype(float)


def _noise_in(centres: Floats, errors: Floats, masses: Floats) -> Floats:
    """The part of each centre that is likely to be chance, given its squared `errors` and how the centres covary.

    Correlated columns thus correct one another, and a column that tells no components apart loses its differences.
    """
    noise, errors = np.zeros(centres.shape), np.maximum(errors, 1e-6)
    offsets = np.clip(centres, -_FAR, _FAR)
    offsets -= masses @ offsets / masses.sum()
    for first in range(0, centres.shape[1], _BLOCK):
        block = slice(first, first + _BLOCK)
        part = offsets[:, block]
        spread = (part.T * masses) @ part / masses.sum() + errors[:, block, None] * np.eye(part.shape[1])
        noise[:, block] = errors[:, block] * np.linalg.solve(spread, part[:, :, None])[:, :, 0]
    return noise


@kernel
def _moments(
    centres: Floats, scales: Floats, own: Floats, numbers: Floats, histogram: Floats, shares: Floats
) -> Floats:
    """The weight of the known cells, the part of it that each Gaussian takes, and that part's moments about it."""
    moments = np.zeros((4, len(centres), centres.shape[1]))
    for k in range(len(centres)):
        for row in range(len(numbers)):
            if shares[k, row] > 0:
                for j in range(numbers.shape[1]):
                    if not np.isnan(numbers[row, j]):
                        off = numbers[row, j] - centres[k, j]
                        near = (
                            own[k, j] * np.exp(-0.5 * (off / scales[k, j]) ** 2) / (scales[k, j] * np.sqrt(2 * np.pi))
                        )
                        taken = shares[k, row] * near / (near + (1 - own[k, j]) * histogram[row, j])
                        moments[0, k, j] += shares[k, row]
                        moments[1, k, j] += taken
                        moments[2, k, j] += taken * off
                        moments[3, k, j] += taken * off * off
    return moments
