"""Chow-Liu trees, naive Bayes and tree-augmented naive Bayes (TAN), each as a PSDD."""

from collections.abc import Callable

import numpy as np

from workbench.engine.arrays import MISSING
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError, check_number, listing
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.vtree import Shape, Vtree, chain, halve
from workbench.engine.learning.evidence import Evidence, Target, gather
from workbench.engine.learning.records import Run
from workbench.engine.learning.summary import finished, gap_notes
from workbench.engine.learning.trees import Tree, marginal, smoothed
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import Rows, RowWeights
from workbench.engine.traversal import fold

_AVAILABLE = "Each count used the rows that have the cells it needs; the likelihood sums the missing cells out."


def learn_chow_liu(
    table: Table, *, valid: Table | None = None, weights: RowWeights = None, smoothing: float = 1.0
) -> Run:
    """The most likely Bayesian network in which each variable has at most one parent. `valid` is only scored."""
    evidence = gather(table, valid=valid, weights=weights)
    return _reported(chow_liu_from(evidence, smoothing=smoothing), evidence)


def learn_tan(
    table: Table, *, target: Target, valid: Table | None = None, weights: RowWeights = None, smoothing: float = 1.0
) -> Run:
    """Each feature depends on the class and on at most one other feature. `valid` is only scored."""
    evidence = _labelled(gather(table, valid=valid, weights=weights, target=target))
    return _reported(chow_liu_from(evidence, smoothing=smoothing), evidence)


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
    evidence = _labelled(gather(table, valid=valid, weights=weights, target=target))
    smoothing, vocabulary = check_number("smoothing", smoothing), evidence.vocabulary
    shape = _feature_shape(evidence, vtree)

    def independent(out: Assembler, rows: Rows) -> int:
        def build(part: Shape, below: list[int]) -> int:
            if below:
                return out.product(below)
            variable = vocabulary.position(part)
            return out.leaf(variable, marginal(rows, variable, vocabulary.sizes[variable], smoothing))

        return fold(shape, lambda part: part if isinstance(part, tuple) else (), build)

    return _reported(_under_class(evidence, shape, independent, smoothing), evidence)


def chow_liu_from(evidence: Evidence, *, smoothing: float = 1.0, root: int | None = None) -> Circuit:
    """A Chow-Liu tree rooted at its centre, or at the variable `root`. With a target it is TAN."""
    smoothing, vocabulary = check_number("smoothing", smoothing), evidence.vocabulary
    if not evidence.features:
        return _under_class(evidence, None, None, smoothing)
    tree = Tree.spanning(evidence.features, evidence.information(), root)

    def fitted(out: Assembler, rows: Rows) -> int:
        return tree.assemble(out, tree.tables(rows, vocabulary.sizes, smoothing))

    return _under_class(evidence, tree.shape(list(vocabulary.positions)), fitted, smoothing)


def _under_class(
    evidence: Evidence, shape: Shape | None, model: Callable[[Assembler, Rows], int] | None, smoothing: float
) -> Circuit:
    """The class on top, and under each of its values a model of the features, which have the given shape."""
    out, target, rows = Assembler(evidence.vocabulary.variables), evidence.target, evidence.rows
    labels, count = evidence.classes()
    subs = [[model(out, rows.select(labels == label))] if model and shape else [] for label in range(count)]
    prior = smoothed(np.bincount(labels - MISSING, rows.weights, count + 1)[1:], smoothing).tolist()
    if not target:
        root = subs[0][0]
    elif len(target) == 1:
        root = out.sum([out.product([out.indicator(target[0], code), *sub]) for code, sub in enumerate(subs)], prior)
    else:
        root = _one_hot_choice(out, target, subs, prior)
    shapes = [*evidence.vocabulary.names(target), *([shape] if shape else [])]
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


def _feature_shape(evidence: Evidence, vtree: Vtree | Shape | None) -> Shape | None:
    features, classes = (evidence.vocabulary.names(part) for part in (evidence.features, evidence.target))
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
    if differing := covered ^ set(features):
        raise WorkbenchError(
            f"The vtree and the table need the same variables, but only one has {listing(sorted(differing))}."
        )
    return shape


def _labelled(evidence: Evidence) -> Evidence:
    if not evidence.target:
        raise WorkbenchError("This learner needs a class. Name its column with target=.")
    if (evidence.classes()[0] == MISSING).all():
        names = evidence.vocabulary.names(evidence.target)
        remedy = "Give some rows a value there" if len(names) == 1 else "Exactly one of these columns is 1 in each row"
        raise WorkbenchError(f"No row has a class in {listing(names)}. {remedy}.")
    return evidence


def _reported(circuit: Circuit, evidence: Evidence) -> Run:
    notes = gap_notes(evidence, _AVAILABLE)
    if unlabelled := evidence.rows.weights[evidence.classes()[0] == MISSING].sum():
        notes.append(f"{unlabelled:,g} training rows have no single class, and were not counted.")
    return finished(circuit, evidence, notes)
