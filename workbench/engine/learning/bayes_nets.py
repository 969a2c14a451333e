"""Tree-shaped Bayesian networks as PSDDs: Chow-Liu trees, naive Bayes and tree-augmented naive Bayes (TAN)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import MISSING, Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import Note, WorkbenchError, check_number, listing
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.vtree import Shape, Vtree, chain, halve
from workbench.engine.learning.data import Target, TrainingData, finished, gather
from workbench.engine.learning.vtrees import require_same_variables
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.measurements import NumericColumns
from workbench.engine.tables.rows import Rows, RowWeights
from workbench.engine.training.records import Run
from workbench.engine.traversal import fold

_AVAILABLE = "Each count used the rows that have the cells it needs; the likelihood sums the missing cells out."


@dataclass(frozen=True)
class Tree:
    """Each variable's children, by position. Parents come before their children, so the root is first."""

    children: dict[int, list[int]]

    @staticmethod
    def spanning(variables: Sequence[int], information: Floats) -> "Tree":
        """The tree of greatest total information, rooted at its centre."""
        neighbours: dict[int, list[int]] = {variable: [] for variable in variables}
        for one, other in heaviest_edges(information):
            neighbours[variables[one]].append(variables[other])
            neighbours[variables[other]].append(variables[one])
        # The centre is the middle of a longest path, which starts at the variable furthest from any other.
        parents = _breadth_first(neighbours, next(reversed(_breadth_first(neighbours, variables[0]))))
        path = [next(reversed(parents))]
        while parents[path[-1]] >= 0:
            path.append(parents[path[-1]])
        return Tree.rooted(neighbours, path[len(path) // 2])

    @staticmethod
    def rooted(neighbours: dict[int, list[int]], root: int) -> "Tree":
        parents = _breadth_first(neighbours, root)
        return Tree({v: sorted(other for other in neighbours[v] if other != parents[v]) for v in parents})

    @property
    def root(self) -> int:
        return next(iter(self.children))

    def shape(self, names: Sequence[str]) -> Shape:
        """Each variable to the left of a balanced arrangement of its children's subtrees."""
        shapes: dict[int, Shape] = {}
        for variable, children in reversed(self.children.items()):
            below = [shapes.pop(child) for child in children]
            shapes[variable] = (names[variable], halve(below)) if below else names[variable]
        return shapes[self.root]

    def tables(self, rows: Rows, priors: Sequence[Floats], smoothing: float) -> dict[int, Floats]:
        """P(variable | parent) with a row for each value of the parent, from the rows that have both."""
        tables = {self.root: marginal(rows, self.root, smoothing * priors[self.root])[None]}
        for parent, children in self.children.items():
            for child in children:
                # Row and column 0 collect the missing cells.
                height, width = len(priors[parent]) + 1, len(priors[child]) + 1
                cells = (rows.codes[:, parent].astype(np.int64) - MISSING) * width + rows.codes[:, child] - MISSING
                counts = np.bincount(cells, rows.weights, height * width).reshape(height, width)
                # A parent that is never seen beside the child says nothing of it.
                counts = counts if counts[1:, 1:].any() else np.tile(counts[0], (height, 1))
                tables[child] = smoothed(counts[1:, 1:], smoothing * priors[child])
        return tables

    def assemble(self, out: Assembler, tables: dict[int, Floats], states: Sequence[list[int]] | None = None) -> int:
        """A deterministic node that follows `shape`. With `states`, a node for each value, the products are flat."""
        given_parent: dict[int, list[int]] = {}
        for variable, children in reversed(self.children.items()):
            below, size = [given_parent.pop(child) for child in children], tables[variable].shape[1]
            elements = states[variable] if states else [out.indicator(variable, code) for code in range(size)]
            if below and not states:
                below = [[halve(factors, lambda *pair: out.product(pair)) for factors in zip(*below, strict=True)]]
            elements = [out.product(factors) for factors in zip(elements, *below, strict=True)]
            given_parent[variable] = [out.sum(elements, row) for row in tables[variable].tolist()]
        return given_parent[self.root][0]


def smoothed(counts: Floats, smoothing: Floats | float) -> Floats:
    """Shares along the last axis, after adding a pseudo-count to each. With nothing to go on, they are equal."""
    amounts = counts + smoothing
    totals = amounts.sum(axis=-1, keepdims=True)
    return np.divide(amounts, totals, out=np.full(amounts.shape, 1 / amounts.shape[-1]), where=totals > 0)


def marginal(rows: Rows, variable: int, pseudo_counts: Floats) -> Floats:
    counts = np.bincount(rows.codes[:, variable] - MISSING, rows.weights, len(pseudo_counts) + 1)
    return smoothed(counts[1:].astype(float), pseudo_counts)


def heaviest_edges(weights: Floats) -> list[tuple[int, int]]:
    """Prim's algorithm, which on a full matrix needs neither sorting nor a graph."""
    outside = np.ones(len(weights), bool)
    best, link = np.full(len(weights), -np.inf), np.zeros(len(weights), np.int64)
    newest, edges = 0, []
    for _ in range(len(weights) - 1):
        outside[newest], best[newest] = False, -np.inf
        closer = outside & (weights[newest] > best)
        best[closer], link[closer] = weights[newest, closer], newest
        newest = int(best.argmax())
        edges.append((int(link[newest]), newest))
    return edges


def _breadth_first(neighbours: dict[int, list[int]], root: int) -> dict[int, int]:
    """Each variable's parent, nearest the root first."""
    parents, order = {root: -1}, [root]
    for variable in order:
        fresh = [other for other in neighbours[variable] if other not in parents]
        parents.update(dict.fromkeys(fresh, variable))
        order += fresh
    return parents


def learn_chow_liu(
    table: Table,
    *,
    valid: Table | None = None,
    weights: RowWeights = None,
    numeric: NumericColumns = None,
    smoothing: float = 1.0,
) -> Run:
    """The most likely Bayesian network in which each variable has at most one parent. `valid` is only scored."""
    data = gather(table, valid=valid, weights=weights, numeric=numeric)
    return _tree_run(data, smoothing)


def learn_tan(
    table: Table,
    *,
    target: Target,
    valid: Table | None = None,
    weights: RowWeights = None,
    numeric: NumericColumns = None,
    smoothing: float = 1.0,
) -> Run:
    """Each feature depends on the class and on at most one other feature. `valid` is only scored."""
    data = _labelled(gather(table, valid=valid, weights=weights, numeric=numeric, target=target))
    return _tree_run(data, smoothing)


def learn_naive_bayes(
    table: Table,
    *,
    target: Target,
    vtree: Vtree | Shape | None = None,
    valid: Table | None = None,
    weights: RowWeights = None,
    numeric: NumericColumns = None,
    smoothing: float = 1.0,
) -> Run:
    """The features are independent given the class. `valid` is only scored.

    `vtree` covers the features, with or without the class on top. It shapes the circuit, not the distribution.
    """
    data = _labelled(gather(table, valid=valid, weights=weights, numeric=numeric, target=target))
    smoothing, vocabulary = check_number("smoothing", smoothing), data.vocabulary
    shape = _feature_shape(data, vtree)

    def independent(out: Assembler, rows: Rows) -> int:
        def build(part: Shape, below: list[int]) -> int:
            if below:
                return out.product(below)
            variable = vocabulary.position(part)
            return out.leaf(variable, marginal(rows, variable, smoothing * data.priors[variable]))

        return fold(shape, lambda part: part if isinstance(part, tuple) else (), build)

    return _reported(_under_class(data, shape, independent, smoothing), data, {})


def chow_liu_from(data: TrainingData, *, smoothing: float = 1.0) -> Circuit:
    """A Chow-Liu tree rooted at its centre. With a target it is TAN."""
    return _fitted_tree(data, smoothing)[0]


def _tree_run(data: TrainingData, smoothing: float) -> Run:
    circuit, parents = _fitted_tree(data, smoothing)
    return _reported(circuit, data, parents)


def _fitted_tree(data: TrainingData, smoothing: float) -> tuple[Circuit, dict[int, int]]:
    """The circuit, and each feature's parent in the tree."""
    smoothing, vocabulary = check_number("smoothing", smoothing), data.vocabulary
    if not data.features:
        return _under_class(data, None, None, smoothing), {}
    tree = Tree.spanning(data.features, data.information())

    def fitted(out: Assembler, rows: Rows) -> int:
        return tree.assemble(out, tree.tables(rows, data.priors, smoothing))

    parents = {child: parent for parent, children in tree.children.items() for child in children}
    return _under_class(data, tree.shape(list(vocabulary.positions)), fitted, smoothing), parents


def _under_class(
    data: TrainingData, shape: Shape | None, model: Callable[[Assembler, Rows], int] | None, smoothing: float
) -> Circuit:
    """The class on top, and under each of its values a model of the features, which have the given shape."""
    out, target, rows = Assembler(data.vocabulary.variables), data.target, data.rows
    labels, count = data.classes()
    subs = [[model(out, rows.select(labels == label))] if model and shape else [] for label in range(count)]
    pseudo_counts = smoothing * (data.priors[target[0]] if len(target) == 1 else 1.0)
    prior = smoothed(np.bincount(labels - MISSING, rows.weights, count + 1)[1:], pseudo_counts).tolist()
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


def _reported(circuit: Circuit, data: TrainingData, tree_parents: dict[int, int]) -> Run:
    """The run, whose circuit knows its arrows. Each variable of a one-hot class depends on the earlier ones."""
    names, classes = list(data.vocabulary.positions), data.vocabulary.names(data.target)
    arrows = dict.fromkeys(names, classes) | {name: classes[:place] for place, name in enumerate(classes)}
    arrows |= {names[child]: [*classes, names[parent]] for child, parent in tree_parents.items()}
    circuit = circuit.with_network(arrows, causal=False)
    unlabelled = data.rows.weights[data.classes()[0] == MISSING].sum()
    note = Note(f"{unlabelled:,g} training rows have no single class, and were not counted.", "unlabelled rows")
    return finished(circuit, data, _AVAILABLE, *([note] if unlabelled else []))
