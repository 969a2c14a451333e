"""The default classifier: a mixture of factorised circuits for each class, trained to tell the classes apart.

P(y, m, x) ∝ exp(β[y, m]) · Π_j p_j(x_j) · exp(Φ_j[x_j] · (U[j, y] + V[j, y, m])), where p_j is a feature's marginal
and Φ_j its basis. U is what a class's components share. U and V have standard normal priors before scaling.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from workbench.engine.arrays import MISSING, Floats, Ints, kernel
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.graph.assembler import Assembler
from workbench.engine.learning.classifier.features import Feature
from workbench.engine.tables.rows import Rows

_LINEAR, _SMOOTH, _SMOOTH_WIDTH = 0.25, 0.25, 0.125
# How much P(y, x) counts beside P(y | x). Without it, summing out a missing feature would mean nothing.
JOINT_SHARE = 0.1
_BIAS_PRECISION = 0.01
_TRIED, _FOLDS, _AROUND = (0, 2, 4), 3, (0, 1, -1, 0)
_STEPS = 100
# A product whose logarithm stays within this cannot overflow or lose digits.
_SAFE_LOG = 300.0
# Later fits are dropped when a pass over the rows would take this many additions, or the circuit this many edges.
_WORK, _EDGES = 1e8, 1e6


@dataclass(frozen=True)
class Prior:
    """What is believed of a feature before training: its marginal, and how its values' effects go together."""

    marginal: Floats
    # Values by directions: standard normal coefficients give effects with the prior covariance.
    basis: Floats
    # Whether its V is 0.
    additive: bool = False


def prior_of(codes: Ints, weights: Floats, size: int, positions: Floats | None, runs: Ints | None = None) -> Prior:
    """Values with `positions` are ordered, and neighbours are expected to act alike. Others are unrelated.

    Each of the `runs` has an effect of its own besides, so that a spike is not smoothed away.
    """
    seen = codes != MISSING
    counts = np.bincount(codes[seen], weights[seen], size) + 0.5
    marginal = counts / counts.sum()
    covariance = np.eye(size) if positions is None or size < 3 else _ordered_covariance(marginal, positions)
    if runs is not None:
        covariance = covariance + (runs[:, None] == runs)
    centring = np.eye(size) - marginal
    variances, directions = np.linalg.eigh(centring @ covariance @ centring.T)
    kept = variances > 1e-4
    return Prior(marginal, directions[:, kept] * np.sqrt(variances[kept]))


def _ordered_covariance(marginal: Floats, positions: Floats) -> Floats:
    """A straight line in the values, plus a smooth curve in their ranks."""
    centred = positions / np.abs(positions).max()
    centred = centred - marginal @ centred
    standard = centred / max(np.sqrt(marginal @ centred**2), 1e-300)
    quantiles = np.cumsum(marginal) - marginal / 2
    apart = np.abs(quantiles[:, None] - quantiles)
    return _LINEAR * np.outer(standard, standard) + _SMOOTH * np.exp(-(apart**2) / _SMOOTH_WIDTH)


@dataclass(frozen=True)
class Capacity:
    """Components per class, and the prior standard deviations of U and of V."""

    components: int
    shared: float
    own: float


# From the most cautious prior to the most flexible. The best is averaged with its neighbours.
CAPACITIES = (
    Capacity(4, 0.35, 0.15),
    Capacity(4, 0.6, 0.4),
    Capacity(8, 1.0, 1.0),
    Capacity(8, 1.2, 2.0),
    Capacity(8, 2.0, 3.0),
)


class _Cells(NamedTuple):
    """Each cell's row in a table. A feature's commonest is left out, which spares most of a one-hot table."""

    # Those of row r are `listed[ends[r]:ends[r + 1]]`.
    listed: Ints
    ends: Ints
    # For each row of the table, the commonest one of its feature.
    commonest: Ints


class _Design(NamedTuple):
    """How parameters become a table with a row for each value of each feature."""

    # The bases, as the entries of one block-diagonal matrix.
    value: Ints
    direction: Ints
    entry: Floats
    # The scale of U, and each direction's scale of V.
    shared: float
    own: Floats
    # By value.
    feature: Ints
    log_marginal: Floats


class Loss:
    """Over rows whose last column is the class. Tables have a row per value of each feature, a column per component."""

    def __init__(self, rows: Rows, priors: Sequence[Prior], classes: int, capacity: Capacity) -> None:
        self.rows, self.classes, self.capacity = rows, classes, capacity
        sizes = np.array([len(prior.marginal) for prior in priors])
        self.starts = np.cumsum(sizes) - sizes
        self._feature = np.repeat(np.arange(len(sizes)), sizes)
        basis = sparse.block_diag([sparse.coo_array(prior.basis) for prior in priors], format="coo")
        own = [0.0 if prior.additive else capacity.own for prior in priors]
        self._design = _Design(
            basis.row.astype(np.uint32),
            basis.col.astype(np.uint32),
            basis.data,
            capacity.shared,
            np.repeat(own, [prior.basis.shape[1] for prior in priors]),
            self._feature.astype(np.uint32),
            np.log(np.concatenate([prior.marginal for prior in priors])),
        )
        self._cells = self._cells_of(rows)
        self._layout = (basis.shape[1] + 1, classes, capacity.components + 1)

    def _cells_of(self, rows: Rows) -> _Cells:
        """A missing cell has its feature's normaliser, which comes after all values."""
        codes, features = rows.codes[:, :-1], np.arange(len(self.starts))
        cells = np.where(codes == MISSING, len(self._feature) + features, codes + self.starts)
        commonest = np.array([np.bincount(column).argmax() for column in cells.T])
        rare = cells != commonest
        ends = np.r_[0, rare.sum(axis=1).cumsum()].astype(np.uint64)
        return _Cells(cells[rare].astype(np.uint32), ends, commonest[np.r_[self._feature, features]])

    def start(self, random: np.random.Generator) -> Floats:
        parameters = np.zeros(self._layout)
        parameters[:-1, :, 1:] = random.normal(0, 0.3, parameters[:-1, :, 1:].shape)
        return parameters.ravel()

    def distributions(self, flat: Floats) -> tuple[Floats, Floats]:
        """The components' probabilities, and their leaves'."""
        _, _, leaves, masses = _tables(self._design, flat.reshape(self._layout))
        return np.exp(masses - np.logaddexp.reduce(masses)), leaves

    def log_loss(self, flat: Floats, rows: Rows) -> float:
        """−Σ log P(y | x) over some other rows."""
        table, bias, _, _ = _tables(self._design, flat.reshape(self._layout))
        losses = _sweep(self._cells_of(rows), rows.codes[:, -1].copy(), rows.weights, table, bias, self.classes)[0]
        return float(losses @ rows.weights)

    def __call__(self, flat: Floats) -> tuple[float, Floats]:
        """−Σ log P(y | x) − JOINT_SHARE · Σ log P(y, x) − log prior, up to a constant, and its gradient."""
        rows, parameters = self.rows, flat.reshape(self._layout)
        table, bias, leaves, masses = _tables(self._design, parameters)
        losses, own, by_table = _sweep(self._cells, rows.codes[:, -1].copy(), rows.weights, table, bias, self.classes)
        normaliser, joint = np.logaddexp.reduce(masses), JOINT_SHARE * rows.total
        gradient = _gradient(self._design, parameters, bias, leaves, by_table, joint * np.exp(masses - normaliser))
        slopes = parameters[:-1].ravel()
        penalty = slopes @ slopes + _BIAS_PRECISION * (bias @ bias)
        return float(rows.weights @ (losses - JOINT_SHARE * own) + joint * normaliser + penalty / 2), gradient.ravel()


@kernel
def _tables(design: _Design, parameters: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The log-factors, β, the leaves' probabilities and the components' log-probabilities."""
    value, direction, entry, shared, own, feature, log_marginal = design
    classes, each, values = parameters.shape[1], parameters.shape[2] - 1, len(feature)
    width, features = classes * each, np.int64(feature[-1]) + 1
    slopes, bias = np.empty((len(own), width)), np.empty(width)
    for label in range(classes):
        for k in range(each):
            bias[label * each + k] = parameters[-1, label, 0] + parameters[-1, label, k + 1]
            for d in range(len(own)):
                slopes[d, label * each + k] = shared * parameters[d, label, 0] + own[d] * parameters[d, label, k + 1]
    table, leaves, masses = np.zeros((values + features, width)), np.empty((values, width)), bias.copy()
    for place in range(len(entry)):
        v, d, amount = value[place], direction[place], entry[place]
        for k in range(width):
            table[v, k] += amount * slopes[d, k]
    largest, totals = np.full((features, width), -np.inf), np.zeros((features, width))
    for v, j in enumerate(feature):
        for k in range(width):
            largest[j, k] = max(largest[j, k], table[v, k] + log_marginal[v])
    for v, j in enumerate(feature):
        for k in range(width):
            below = table[v, k] + log_marginal[v] - largest[j, k]
            leaves[v, k] = np.exp(below) if below else 1.0
            totals[j, k] += leaves[v, k]
    for v, j in enumerate(feature):
        for k in range(width):
            leaves[v, k] /= totals[j, k]
    for number in range(features):
        for k in range(width):
            table[values + number, k] = largest[number, k] + np.log(totals[number, k])
            masses[k] += table[values + number, k]
    return table, bias, leaves, masses


@kernel
def _gradient(
    design: _Design, parameters: Floats, bias: Floats, leaves: Floats, by_table: Floats, by_mass: Floats
) -> Floats:
    """Back through `_tables`, with the prior's part added."""
    value, direction, entry, shared, own, feature, _ = design
    each, width = parameters.shape[2] - 1, len(bias)
    by_slope, by_normaliser, gradient = np.zeros((len(own), width)), by_table[len(feature) :], parameters.copy()
    for place in range(len(entry)):
        v, d, amount, j = value[place], direction[place], entry[place], feature[value[place]]
        for k in range(width):
            by_slope[d, k] += amount * (by_table[v, k] + leaves[v, k] * (by_normaliser[j, k] + by_mass[k]))
    for label in range(parameters.shape[1]):
        gradient[-1, label, 0] = 0.0
        for k in range(each):
            column = label * each + k
            gradient[-1, label, k + 1] = by_table[-1, column] + by_mass[column] + _BIAS_PRECISION * bias[column]
            gradient[-1, label, 0] += gradient[-1, label, k + 1]
            for number in range(len(own)):
                gradient[number, label, 0] += shared * by_slope[number, column]
                gradient[number, label, k + 1] += own[number] * by_slope[number, column]
    return gradient


@kernel
def _sweep(
    cells: _Cells, labels: Ints, weights: Floats, table: Floats, bias: Floats, classes: int
) -> tuple[Floats, Floats, Floats]:
    """Each row's −log P(y | x) and unnormalised log P(y, x), and the gradient by the table with β's as a last row.

    A row's factors are multiplied, which spares it every exponential, unless their product could leave the safe range.
    """
    width = len(bias)
    each = np.uint64(width // classes)
    losses, own = np.empty(len(labels)), np.empty(len(labels))
    gradient, scores, pulls = np.zeros((len(table) + 1, width)), np.empty(width), np.empty(width)
    within, usual, factors, reach = np.empty(each), bias.copy(), np.empty_like(table), np.zeros(len(table))
    listed, ends, commonest = cells
    for cell, common in enumerate(commonest):
        for k in range(width):
            change = table[cell, k] - table[common, k]
            factors[cell, k], reach[cell] = np.exp(change) if change else 1.0, max(reach[cell], abs(change))
            usual[k] += table[cell, k] * (cell == common)
    usual_top = usual.max()
    usual_factors, usual_reach = np.exp(usual - usual_top), usual_top - usual.min()
    for row in range(len(labels)):
        first, top, own_top, furthest = np.uint64(labels[row]) * each, usual_top, usual_top, usual_reach
        for k in range(width):
            pulls[k] = usual_factors[k]
        for place in range(ends[row], ends[row + 1]):
            at = listed[place]
            furthest += reach[at]
            for k in range(width):
                pulls[k] *= factors[at, k]
        for component in range(each):
            within[component] = pulls[first + component]
        if furthest > _SAFE_LOG:
            for k in range(width):
                scores[k] = usual[k]
            for place in range(ends[row], ends[row + 1]):
                at = listed[place]
                for k in range(width):
                    scores[k] += table[at, k] - table[commonest[at], k]
            top, own_top = scores.max(), scores[first : first + each].max()
            for k in range(width):
                pulls[k] = np.exp(scores[k] - top)
            for component in range(each):
                within[component] = np.exp(scores[first + component] - own_top)
        total, own_total = 0.0, 0.0
        for k in range(width):
            total += pulls[k]
        for component in range(each):
            own_total += within[component]
        own[row] = own_top + np.log(own_total)
        losses[row] = top + np.log(total) - own[row]
        scale, own_scale = weights[row] / total, (1 + JOINT_SHARE) * weights[row] / own_total
        for k in range(width):
            pulls[k] *= scale
        for component in range(each):
            pulls[first + component] -= own_scale * within[component]
        for place in range(ends[row], ends[row + 1]):
            at = listed[place]
            for k in range(width):
                gradient[at, k] += pulls[k]
        for k in range(width):
            gradient[len(table), k] += pulls[k]
    for cell, common in enumerate(commonest):
        for k in range(width):
            gradient[common, k] += gradient[len(table), k] if cell == common else -gradient[cell, k]
    return losses, own, gradient


def learn_class_mixture(
    rows: Rows, variables: Sequence[Variable], features: Sequence[Feature], random: np.random.Generator
) -> Circuit:
    """The class is the last variable, and `features` describes the others."""
    classes = len(variables[-1].values)
    priors = [
        prior_of(rows.codes[:, column], rows.weights, len(feature.values), feature.positions, feature.runs)
        for column, feature in enumerate(features)
    ]
    priors = [replace(prior, additive=feature.additive) for prior, feature in zip(priors, features, strict=True)]
    width = classes * CAPACITIES[-1].components
    affordable = min(_WORK / (rows.codes.size * width), _EDGES / (width * sum(len(v.values) for v in variables)))
    best = _best_capacity(rows, priors, classes, int(affordable // len(_TRIED)), random)
    capacities = [
        CAPACITIES[int(np.clip(best + step, 0, len(CAPACITIES) - 1))] for step in _AROUND[: max(1, int(affordable))]
    ]
    losses = [Loss(rows, priors, classes, capacity) for capacity in capacities]
    fits = [loss.distributions(_minimum(loss, random)) for loss in losses]
    return _circuit(variables, fits, losses[0].starts)


def _minimum(loss: Loss, random: np.random.Generator) -> Floats:
    from scipy.optimize import minimize

    return minimize(loss, loss.start(random), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x


def _best_capacity(rows: Rows, priors: list[Prior], classes: int, trials: int, random: np.random.Generator) -> int:
    """By cross-validation within the training rows. With too few rows to tell, or too many to try, the middle one."""
    if len(rows) < 10 * _FOLDS or not trials:
        return len(CAPACITIES) // 2
    folds, errors = random.permutation(len(rows)) % _FOLDS, np.zeros(len(_TRIED))
    for fold in range(min(trials, _FOLDS)):
        for place, number in enumerate(_TRIED):
            loss = Loss(rows.select(folds != fold), priors, classes, CAPACITIES[number])
            errors[place] += loss.log_loss(_minimum(loss, random), rows.select(folds == fold))
    # One between two that were tried is taken to score a little better than their mean, as the curve is convex.
    between = np.interp(np.arange(len(CAPACITIES)), _TRIED, errors)
    between[1::2] -= max(0.0, errors[0] - 2 * errors[1] + errors[2]) / 8
    return int(between.argmin())


def _circuit(variables: Sequence[Variable], fits: list[tuple[Floats, Floats]], starts: Ints) -> Circuit:
    """The mean of several fits, with the class on top."""
    out, classes = Assembler(variables), len(variables[-1].values)
    masses = np.concatenate([mass.reshape(classes, -1) for mass, _ in fits], axis=1) / len(fits)
    leaves = np.concatenate([table.reshape(len(table), classes, -1) for _, table in fits], axis=2)
    masses, tables = np.maximum(masses, 1e-300), np.split(np.maximum(leaves, 1e-300), starts[1:])
    branches = []
    for label, shares in enumerate(masses):
        components = [
            out.product([out.leaf(column, table[:, label, number].tolist()) for column, table in enumerate(tables)])
            for number in range(len(shares))
        ]
        branches.append(out.product([out.indicator(len(tables), label), out.sum(components, shares / shares.sum())]))
    return Circuit.of(out.graph(out.sum(branches, masses.sum(axis=1))))
