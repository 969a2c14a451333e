"""The default classifier: a mixture of factorised circuits for each class, trained to tell the classes apart."""

from collections.abc import Sequence

import numpy as np

from workbench.engine.arrays import Floats, Ints
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.graph.assembler import Assembler
from workbench.engine.learning.classifier.loss import Capacity, Loss, Prior, prior_of
from workbench.engine.tables.rows import Rows

# From the most cautious prior to the most flexible. The best is averaged with its neighbours.
CAPACITIES = (
    Capacity(4, 0.35, 0.15),
    Capacity(4, 0.6, 0.4),
    Capacity(8, 1.0, 1.0),
    Capacity(8, 1.2, 2.0),
    Capacity(8, 2.0, 3.0),
)
_TRIED, _FOLDS, _AROUND = (0, 2, 4), 3, (0, 1, -1, 0)
_STEPS = 100
# Later fits are dropped when a pass over the rows would take this many additions, or the circuit this many edges.
_WORK, _EDGES = 1e8, 1e6


def learn_class_mixture(
    rows: Rows, variables: Sequence[Variable], positions: Sequence[Floats | None], random: np.random.Generator
) -> Circuit:
    """The class is the last variable. `positions` says where each feature's values lie, if they are ordered."""
    classes = len(variables[-1].values)
    priors = [
        prior_of(rows.codes[:, column], rows.weights, len(variables[column].values), place)
        for column, place in enumerate(positions)
    ]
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
