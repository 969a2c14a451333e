"""LearnSPN: split the variables into independent groups, else cluster the rows, and recurse."""

import functools
from collections.abc import Generator

import numpy as np

from workbench.engine.arrays import Ints, log_sum_exp
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.errors import check_choice, check_number, check_whole
from workbench.engine.graph.assembler import Assembler
from workbench.engine.learning.bayes_nets import Tree, marginal, smoothed
from workbench.engine.learning.data import TrainingData, finished, gather, gather_for_rules
from workbench.engine.learning.knowledge.informed import Informed, Learner, to_the_end
from workbench.engine.solvers.likelihood import fitted
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.information import dependent_groups, indicators, information_totals
from workbench.engine.tables.measurements import NumericColumns
from workbench.engine.tables.rows import Rows, RowWeights
from workbench.engine.training.records import Run
from workbench.engine.traversal import recurse

LEAVES = ("chow-liu", "factorised")
_CLUSTER_STEPS, _CLUSTER_STARTS = 15, 2
_AVAILABLE = "Tests and counts used the rows that have the cells they need, and clustering summed the rest out."

# The positions of some rows, and of some variables.
_Slice = tuple[bytes, tuple[int, ...]]


def learn_spn(
    table: Table,
    *,
    constraints: Constraints = (),
    valid: Table | None = None,
    weights: RowWeights = None,
    numeric: NumericColumns = None,
    min_rows: float | None = None,
    significance: float = 0.01,
    leaves: str = "chow-liu",
    smoothing: float = 0.3,
    em_steps: int = 15,
    seed: int = 0,
) -> Run:
    """A sum-product network, by Gens and Domingos's LearnSPN.

    Variables stay together if a G test rejects their independence at `significance`. A slice of fewer than `min_rows`
    rows becomes a Chow-Liu tree, or with `leaves="factorised"` a product of marginals. Unless `min_rows` is given, it
    is chosen on `valid`, or on a tenth of the rows, after which all are used. Up to `em_steps` of EM then refine the
    weights, unless that does worse on those rows. The result satisfies `constraints`.

    Measurements become numeric variables. `numeric` names further ones, or maps columns to their edges or to False.
    """
    check_choice("leaves", leaves, LEAVES)
    options = (check_number("significance", significance, positive=True), leaves, check_number("smoothing", smoothing))
    seed, data = check_whole("seed", seed), gather(table, valid=valid, weights=weights, numeric=numeric)
    data.require_countable()
    em_steps, constraints = check_whole("em_steps", em_steps), as_constraints(constraints)
    min_rows = None if min_rows is None else check_number("min_rows", min_rows, positive=True)
    if not constraints:
        return _best(data, min_rows, options, em_steps, seed)
    learner = Learner(lambda source, _: _best(source, min_rows, options, em_steps, seed), seed, smoothing)
    data = gather_for_rules(data, constraints, table, valid=valid, weights=weights)
    return to_the_end(Informed(data, constraints, learner), progress=False)


def _best(
    data: TrainingData, min_rows: float | None, options: tuple[float, str, float], em_steps: int, seed: int
) -> Run:
    def learned(source: TrainingData, least: float) -> Run:
        learner = _Learner(source, least, *options, np.random.default_rng(seed))
        everything = (np.arange(len(source.rows)).tobytes(), tuple(source.features))
        circuit = Circuit.of(learner.out.graph(recurse(learner.visit, everything)))
        return finished(source.ruled(circuit), source, _AVAILABLE)

    def refined(source: TrainingData, run: Run) -> Run:
        pseudo_counts = source.pseudo_counts(run.circuit.structure, options[-1])
        return finished(fitted(run.circuit, source.rows, pseudo_counts, em_steps=em_steps), source, _AVAILABLE)

    trial = data.holding_out(np.random.default_rng(seed))
    least = 2 * data.rows.total if min_rows is None else min_rows
    runs = [(learned(trial, least), least)]
    # Clustering is random, so one worse result is not the end.
    while min_rows is None and trial.held_out is not None and least > 64 and max(runs, key=_merit) in runs[-2:]:
        least /= 3
        runs.append((learned(trial, least), least))
    rough, least = max(runs, key=_merit)
    best = max([(refined(trial, rough), least), (rough, least)], key=_merit)[0] if em_steps else rough
    if trial is data:
        return best
    whole = learned(data, least)
    return whole if best is rough else refined(data, whole)


def _merit(attempt: tuple[Run, float]) -> float:
    return attempt[0].valid_log_likelihood or 0.0


class _Learner:
    def __init__(
        self,
        data: TrainingData,
        least: float,
        significance: float,
        leaves: str,
        smoothing: float,
        random: np.random.Generator,
    ) -> None:
        self.out = Assembler(data.vocabulary.variables)
        self._sizes = np.array(data.vocabulary.sizes)
        # The children of a product, which may be thousands, have the same rows.
        self._select = functools.lru_cache(1)(lambda which: data.rows.select(np.frombuffer(which, int)))
        self._linked: set[_Slice] = set()
        self._least, self._significance, self._leaves, self._smoothing = least, significance, leaves, smoothing
        self._priors, self._random = data.priors, random

    def visit(self, part: _Slice) -> Generator[_Slice, int, int]:
        which, variables = np.frombuffer(part[0], int), np.array(part[1])
        rows, sizes = self._select(part[0]), self._sizes[variables]
        if len(variables) == 1:
            return self.out.leaf(part[1][0], marginal(rows, part[1][0], self._smoothing * self._priors[part[1][0]]))
        codes = rows.codes[:, variables]
        is_small = rows.total < self._least
        groups: Ints = np.zeros(len(variables), int)
        if is_small and self._leaves == "factorised":
            groups = np.arange(len(variables))
        elif part not in self._linked:
            groups = dependent_groups(codes, rows.weights, sizes, self._significance)
        children = []
        if groups.any():
            for group in range(groups.max() + 1):
                child = part[0], tuple(variables[groups == group].tolist())
                self._linked.add(child)
                children.append((yield child))
            return self.out.product(children)
        second = None if is_small else self._cluster(Rows(codes, rows.weights), sizes)
        if second is None or second.all() or not second.any():
            totals, counts = information_totals(codes, rows.weights, sizes)
            tree = Tree.spanning(part[1], (totals / np.maximum(counts, 1e-300)).round(13))
            return tree.assemble(self.out, tree.tables(rows, self._priors, self._smoothing))
        for side in (~second, second):
            children.append((yield which[side].tobytes(), part[1]))
        return self.out.sum(children, smoothed(np.bincount(second, rows.weights), 0))

    def _cluster(self, rows: Rows, sizes: Ints) -> np.ndarray:
        """Which rows belong to the second of two factorised components, fitted by EM."""
        cells, starts = indicators(rows.codes, sizes).astype(np.float32), np.cumsum(sizes) - sizes
        owner, attempts = np.repeat(np.arange(len(sizes)), sizes), []
        for _ in range(_CLUSTER_STARTS):
            # Two random rows seed the components, since random shares of many rows would leave them nearly equal.
            shares = np.full((len(rows), 2), 1e-3 / rows.total)
            shares[self._random.choice(len(rows), 2, p=rows.weights / rows.total), [0, 1]] = 1
            for step in range(_CLUSTER_STEPS):
                amounts = (shares * rows.weights[:, None] if step else shares).astype(np.float32)
                counts = cells.T @ amounts + np.float32(0.5)
                within = cells @ np.log(counts / np.add.reduceat(counts, starts)[owner])
                scores = within.astype(float) + np.log(smoothed(amounts.sum(axis=0, dtype=float), 0.5))
                fits = log_sum_exp(scores)
                shares = np.exp(scores - fits[:, None])
            attempts.append((float(fits @ rows.weights), shares[:, 1] > 0.5))
        return max(attempts, key=lambda attempt: attempt[0])[1]
