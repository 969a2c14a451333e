"""One member of the average: a mixture of components, fitted by a few steps of EM on rows reweighted at random."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Codes, Flags, Floats, Ints
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.learning.bayes_nets import marginal
from workbench.engine.learning.mixture.forests import NEGLIGIBLE, Forests, linkable, links
from workbench.engine.learning.mixture.gaussians import Gaussians, Measurement
from workbench.engine.tables.rows import Rows

# At these steps of EM the links are learned afresh. Before the first there are none.
EM_STEPS, _LINKING_STEPS = 8, (2, 5)
# A member sees a random choice of this many rows, at most.
MOST_ROWS = 30_000
# Denoising pulls Gaussians together. Assigning rows more sharply than EM would keeps them apart.
_SHARPNESS = 1.5
_SEED_WEIGHT = 3.0


@dataclass(frozen=True)
class Family:
    """A kind of component, and the rows as it sees them.

    Each variable has finite states. They are its values or pieces, unless it is a measurement.
    """

    vocabulary: Vocabulary
    measurements: dict[int, Measurement]
    linked: bool
    states: Codes
    sizes: Ints
    ordered: Flags
    marginals: Floats
    # Rows by measurements: each cell in standard units, and its histogram's density there.
    numbers: Floats
    densities: Floats

    @staticmethod
    def of(vocabulary: Vocabulary, rows: Rows, *, gaussian: bool, linked: bool = True) -> "Family":
        variables, states, sizes = vocabulary.variables, rows.codes.copy(), np.array(vocabulary.sizes)
        ordered = np.array([len(v.values) > 3 and (v.pieces is not None or _rising(v.values)) for v in variables])
        measurements, cells = {}, [np.empty((2, len(rows), 0))]
        for position, densities in rows.soft.items() if gaussian else ():
            column = rows.codes[:, position], densities.numbers
            if found := Measurement.of(densities.pieces, *column, rows.weights):
                measurements[position], sizes[position], ordered[position] = found, len(found.spikes) + 1, False
                states[:, position] = found.states(column[0])
                cells.append(found.standardised(*column))
        marginals = np.zeros((len(sizes), sizes.max()))
        for position, size in enumerate(sizes):
            marginals[position, :size] = marginal(Rows(states, rows.weights), position, np.full(size, 0.2))
        return Family(vocabulary, measurements, linked, states, sizes, ordered, marginals, *np.dstack(cells))

    @property
    def name(self) -> str:
        return "Gaussians" if self.measurements else "trees"

    def work(self, size: int, edges: int, rows: int) -> float:
        """Roughly what a member took to fit and score, in units of one row passing one edge."""
        return (
            rows * (edges + 30 * size * len(self.measurements)) + 10 * size * linkable(self.sizes).dot(self.sizes) ** 2
        )

    def member(self, size: int, weights: Floats, random: np.random.Generator, is_late: Callable[[], bool]) -> Circuit:
        """A mixture of at most that many components, for the rows with these weights."""
        chosen = np.flatnonzero(weights)
        chosen = random.choice(chosen, MOST_ROWS, replace=False) if len(chosen) > MOST_ROWS else chosen
        states, weights = self.states[chosen], weights[chosen]
        numbers, densities = self.numbers[chosen], self.densities[chosen]
        if self.linked:
            # A row that stands for several gets the sum of their exponential weights.
            weights = random.gamma(np.maximum(weights, 1)) * np.minimum(weights, 1)
        finest = np.array([measurement.finest for measurement in self.measurements.values()])
        seeds = random.choice(len(chosen), min(size, len(chosen)), replace=False, p=_shares(weights))
        parents, masses = np.full((len(seeds), len(self.sizes)), -1), np.ones(len(seeds))
        forests = self._forests(parents, states[seeds], _SEED_WEIGHT * np.eye(len(seeds)))
        gaussians = Gaussians.around(numbers[seeds])
        for step in range(EM_STEPS):
            scores = forests.scores(states, self.sizes) + gaussians.scores(numbers, densities) + np.log(masses)[:, None]
            shares = np.exp((scores - scores.max(axis=0)) * (_SHARPNESS if self.measurements else 1))
            shares[shares < NEGLIGIBLE] = 0
            shares *= weights / shares.sum(axis=0)
            alive = shares.any(axis=1)
            shares, parents, masses = shares[alive], parents[alive], shares[alive].sum(axis=1)
            if self.linked and step in _LINKING_STEPS:
                parents = links(states, shares, self.sizes, random)
            forests = self._forests(parents, states, shares)
            gaussians = gaussians.select(alive).refitted(numbers, densities, shares, finest)
            if is_late():
                break
        return self._circuit(_shares(masses), forests, gaussians)

    def _forests(self, parents: Ints, states: Codes, shares: Floats) -> Forests:
        return Forests.fitted(parents, states, shares, self.sizes, self.ordered, self.marginals)

    def _circuit(self, masses: Floats, forests: Forests, gaussians: Gaussians) -> Circuit:
        variables, normals = list(self.vocabulary.variables), {}
        for column, (position, measurement) in enumerate(self.measurements.items()):
            normals[position] = measurement.normals(gaussians.centres[:, column], gaussians.scales[:, column])
            variables[position] = variables[position].with_pieces(
                dict.fromkeys([*measurement.pieces, *normals[position]])
            )
        out = Assembler(variables)
        histograms = {position: each.histogram(out, position) for position, each in self.measurements.items()}
        codes = [self.measurements[v].spikes if v in normals else range(size) for v, size in enumerate(self.sizes)]
        states = [[out.indicator(position, code) for code in own] for position, own in enumerate(codes)]
        components = []
        for component, owns in enumerate(gaussians.own.tolist()):
            nodes = states.copy()
            for position, own in zip(self.measurements, owns, strict=True):
                normal = out.indicator(position, variables[position].code(normals[position][component]))
                nodes[position] = [*states[position], out.sum([normal, histograms[position]], [own, 1 - own])]
            components.append(forests.assemble(out, component, nodes))
        return Circuit.of(out.graph(out.sum(components, masses)))


def _shares(amounts: Floats) -> Floats:
    shares = np.maximum(amounts / amounts.max(), 1e-200)
    return shares / shares.sum()


def _rising(values: tuple[object, ...]) -> bool:
    numbers = [value for value in values if isinstance(value, int | float)]
    return len(numbers) == len(values) and numbers == sorted(numbers)
