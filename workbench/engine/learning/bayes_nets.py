"""Chow-Liu trees, naive Bayes and tree-augmented naive Bayes (TAN), each as a PSDD."""

from collections.abc import Callable

import numpy as np

from workbench.engine.arrays import MISSING
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import Note, WorkbenchError, check_number, listing
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.vtree import Shape, Vtree, chain, halve
from workbench.engine.learning.data import Target, TrainingData, finished, gather
from workbench.engine.learning.trees import Tree, marginal, smoothed
from workbench.engine.learning.vtrees import require_same_variables
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import Rows, RowWeights
from workbench.engine.training.records import Run
from workbench.engine.traversal import fold

_AVAILABLE = "Each count used the rows that have the cells it needs; the likelihood sums the missing cells out."


def learn_chow_liu(
    table: Table, *, valid: Table | None = None, weights: RowWeights = None, smoothing: float = 1.0
) -> Run:
    """The most likely Bayesian network in which each variable has at most one parent. `valid` is only scored."""
    data = gather(table, valid=valid, weights=weights)
    return _reported(chow_liu_from(data, smoothing=smoothing), data)


def learn_tan(
    table: Table, *, target: Target, valid: Table | None = None, weights: RowWeights = None, smoothing: float = 1.0
) -> Run:
    """Each feature depends on the class and on at most one other feature. `valid` is only scored."""
    data = _labelled(gather(table, valid=valid, weights=weights, target=target))
    return _reported(chow_liu_from(data, smoothing=smoothing), data)


def learn_naive_bayes(
    table: Table,
    *,
    target: Target,
    vtree: Vtree | Shape | None = None,
    valid: Table | None = None,
    weights: RowWeights = None,
    smoothing: float = 1.0,
) -> Run:
    """The features are independent given the class. `valid` is only scored.

    `vtree` covers the features, with or without the class on top. It shapes the circuit, not the distribution.
    """
    data = _labelled(gather(table, valid=valid, weights=weights, target=target))
    smoothing, vocabulary = check_number("smoothing", smoothing), data.vocabulary
    shape = _feature_shape(data, vtree)

    def independent(out: Assembler, rows: Rows) -> int:
        def build(part: Shape, below: list[int]) -> int:
            if below:
                return out.product(below)
            variable = vocabulary.position(part)
            return out.leaf(variable, marginal(rows, variable, vocabulary.sizes[variable], smoothing))

        return fold(shape, lambda part: part if isinstance(part, tuple) else (), build)

    return _reported(_under_class(data, shape, independent, smoothing), data)


def chow_liu_from(data: TrainingData, *, smoothing: float = 1.0, root: int | None = None) -> Circuit:
    """A Chow-Liu tree rooted at its centre, or at the variable `root`. With a target it is TAN."""
    smoothing, vocabulary = check_number("smoothing", smoothing), data.vocabulary
    if not data.features:
        return _under_class(data, None, None, smoothing)
    tree = Tree.spanning(data.features, data.information(), root)

    def fitted(out: Assembler, rows: Rows) -> int:
        return tree.assemble(out, tree.tables(rows, vocabulary.sizes, smoothing))

    return _under_class(data, tree.shape(list(vocabulary.positions)), fitted, smoothing)


def _under_class(
    data: TrainingData, shape: Shape | None, model: Callable[[Assembler, Rows], int] | None, smoothing: float
) -> Circuit:
    """The class on top, and under each of its values a model of the features, which have the given shape."""
    out, target, rows = Assembler(data.vocabulary.variables), data.target, data.rows
    labels, count = data.classes()
    subs = [[model(out, rows.select(labels == label))] if model and shape else [] for label in range(count)]
    prior = smoothed(np.bincount(labels - MISSING, rows.weights, count + 1)[1:], smoothing).tolist()
    if not target:
        root = subs[0][0]
    elif len(target) == 1:
        root = out.sum([out.product([out.indicator(target[0], code), *sub]) for code, sub in enumerate(subs)], prior)
    else:
        root = _one_hot_choice(out, target, subs, prior)
    shapes = [*data.vocabulary.names(target), *([shape] if shape else [])]
    return Circuit.of(out.graph(root, vtree=Vtree((chain(shapes),))))


def _one_hot_choice(out: Assembler, target: tuple[int, ...], subs: list[list[int]], prior: list[float]) -> int:
    """A chain of decisions in which exactly one of the class's variables is true."""

    def element(variable: int, value: int, sub: list[int]) -> int:
        return out.product([out.indicator(variable, out.vocabulary.variables[variable].code(value)), *sub])

    later: list[int] = []
    for label, variable in reversed(list(enumerate(target))):
        elements = [element(variable, 1, subs[label]), *([element(variable, 0, later)] if later else [])]
        masses = np.array([prior[label], sum(prior[label + 1 :])])[: len(elements)]
        later = [out.sum(elements, smoothed(masses, 0))]
        subs = [[element(variable, 0, sub)] for sub in subs[:label]]
    return later[0]


def _feature_shape(data: TrainingData, vtree: Vtree | Shape | None) -> Shape | None:
    features, classes = (data.vocabulary.names(part) for part in (data.features, data.target))
    if vtree is None:
        return halve(features) if features else None
    shape = Vtree(vtree).shape()
    while isinstance(shape, tuple) and shape[0] in classes:
        shape = shape[1]
    if not features and shape in classes:
        return None
    covered = set(Vtree((shape,)).variables)
    if covered & set(classes):
        raise WorkbenchError(
            f"The vtree needs {listing(classes)} at its top left. Give a vtree of the features alone, "
            "or use learn_vtree with the target."
        )
    require_same_variables(covered, features)
    return shape


def _labelled(data: TrainingData) -> TrainingData:
    if not data.target:
        raise WorkbenchError("This learner needs a class. Name its column with target=.")
    if (data.classes()[0] == MISSING).all():
        names = data.vocabulary.names(data.target)
        remedy = "Give some rows a value there" if len(names) == 1 else "Exactly one of these columns is 1 in each row"
        raise WorkbenchError(f"No row has a class in {listing(names)}. {remedy}.")
    return data


def _reported(circuit: Circuit, data: TrainingData) -> Run:
    unlabelled = data.rows.weights[data.classes()[0] == MISSING].sum()
    note = Note(f"{unlabelled:,g} training rows have no single class, and were not counted.", "unlabelled rows")
    return finished(circuit, data, _AVAILABLE, *([note] if unlabelled else []))
