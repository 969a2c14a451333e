"""A table made ready for a structure learner: its variables and rows, and the run of a circuit learned from them."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Floats, Ints
from workbench.engine.circuits.circuit import Circuit, Variable, variables
from workbench.engine.circuits.constructors import factorised
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.errors import LimitError, Note, WorkbenchError, listing
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels.structure import Structure
from workbench.engine.language.syntax import Formula
from workbench.engine.solvers.likelihood import log_probs, mean_log_likelihood, possible_rows
from workbench.engine.solvers.smoothing import edge_shares, piece_shares
from workbench.engine.tables.encoding import Table, as_frame, read_cells
from workbench.engine.tables.frames import in_pandas
from workbench.engine.tables.information import pairwise_information
from workbench.engine.tables.measurements import NumericColumns, refuse_identifiers, table_domains
from workbench.engine.tables.numbers import Densities, numbers_in
from workbench.engine.tables.pieces import Pieces
from workbench.engine.tables.rows import Rows, RowWeights, split_weights
from workbench.engine.tables.values import Domains
from workbench.engine.training.problem import cut_for_rules
from workbench.engine.training.records import Run, Step
from workbench.engine.transforms.restriction import restrict

# The class: one column, or the Boolean columns of a one-hot class.
Target = str | Sequence[str] | None

# Pairs of values are counted in a table, which for more than this would be too large.
_MOST_VALUES = 2048
_HELD_OUT_SHARE = 0.1
_LEAST_ROWS_TO_SPARE = 100


@dataclass(frozen=True)
class TrainingData:
    vocabulary: Vocabulary
    rows: Rows
    held_out: Rows | None = None
    # The positions of the class's variables.
    target: tuple[int, ...] = ()
    # Known beforehand: formulas that always hold, and pairs of variables that are independent given some others.
    rules: tuple[Formula, ...] = ()
    apart: tuple[tuple[int, int], ...] = ()

    @property
    def uniform(self) -> Circuit:
        """The simplest circuit over these variables."""
        domains = self.vocabulary.domains
        return factorised(Vtree.balanced(list(domains)), variables=variables(domains))

    def ruled(self, circuit: Circuit) -> Circuit:
        """Without the states that break the rules."""
        for rule in self.rules:
            circuit = Circuit.of(restrict(circuit, rule))
        return circuit

    @property
    def features(self) -> list[int]:
        """The positions of the variables that are not the class."""
        return [position for position in range(len(self.vocabulary.sizes)) if position not in self.target]

    @property
    def has_gaps(self) -> bool:
        return any(rows is not None and (rows.codes == MISSING).any() for rows in (self.rows, self.held_out))

    @property
    def missing_share(self) -> float:
        """The share of the training cells that are missing."""
        return float((self.rows.codes == MISSING).mean(axis=1) @ self.rows.weights) / self.rows.total

    @functools.cached_property
    def priors(self) -> list[Floats]:
        """How each variable's pseudo-counts are shared among its values, with a mean of 1."""
        return [
            piece_shares(variable.pieces, self.rows, position) if variable.pieces else np.ones(len(variable.values))
            for position, variable in enumerate(self.vocabulary.variables)
        ]

    def pseudo_counts(self, structure: Structure, smoothing: float) -> Floats | float:
        """For each weight."""
        numeric = {at: self.priors[at] for at, variable in enumerate(self.vocabulary.variables) if variable.pieces}
        return smoothing * edge_shares(structure, numeric)

    def classes(self) -> tuple[Ints, int]:
        """Each row's class, MISSING if it has none, and the number of classes. Without a target there is one."""
        codes = self.rows.codes[:, list(self.target)].astype(np.int64)
        if not self.target:
            return np.zeros(len(codes), np.int64), 1
        if len(self.target) == 1:
            return codes[:, 0], self.vocabulary.sizes[self.target[0]]
        on = codes == [self.vocabulary.variables[position].code(1) for position in self.target]
        possible = np.where(on.any(axis=1, keepdims=True), on, codes == MISSING)
        return np.where(possible.sum(axis=1) == 1, possible.argmax(axis=1), MISSING), len(self.target)

    def information(self, *, conditional: bool = True) -> Floats:
        """The mutual information of every two features, given the class if there is one and `conditional`.

        It is 0 for those known to be `apart`, so that no structure is spent on linking them directly.
        """
        self.require_countable()
        features = self.features
        sizes = [self.vocabulary.sizes[position] for position in features]
        given = self.classes()[0] if self.target and conditional else None
        information = pairwise_information(self.rows.codes[:, features], self.rows.weights, sizes, given)
        places = {position: place for place, position in enumerate(features)}
        for one, other in self.apart:
            if one in places and other in places:
                information[places[one], places[other]] = information[places[other], places[one]] = 0
        return information

    def require_countable(self) -> None:
        if wide := [repr(v.name) for v in self.vocabulary.variables if len(v.values) > _MOST_VALUES]:
            raise LimitError(
                f"Structure is learned from columns of at most {_MOST_VALUES:,} values. Bin or drop {listing(wide)}."
            )

    @property
    def is_counted(self) -> bool:
        """Whether the weights are whole, so that a row stands for several which may be parted."""
        return bool((self.rows.weights == np.round(self.rows.weights)).all() and self.rows.total < 2**53)

    def spared(self, random: np.random.Generator, least_rows: int, share: float) -> Floats:
        """How much of each row's weight to hold out: about that share in all, or none if there are too few rows."""
        weights = self.rows.weights
        if self.is_counted:
            enough = self.rows.total >= least_rows
            spared = random.binomial(weights.astype(np.int64), share).astype(float)
        else:
            enough, spared = len(weights) >= least_rows, weights * (random.random(len(weights)) < share)
        return spared * (enough and spared.sum() < self.rows.total)

    def holding_out(self, random: np.random.Generator, least_rows: int = _LEAST_ROWS_TO_SPARE) -> "TrainingData":
        """With a tenth of the rows held out, unless some are already or there are too few."""
        if self.held_out is not None or not (spared := self.spared(random, least_rows, _HELD_OUT_SHARE)).any():
            return self
        return self.without(spared)

    def without(self, spared: Floats) -> "TrainingData":
        """With that much of each row's weight held out."""
        return replace(
            self, rows=self.rows.reweighted(self.rows.weights - spared), held_out=self.rows.reweighted(spared)
        )

    def possible_in(self, circuit: Circuit) -> "TrainingData":
        """Without the rows that the circuit rules out."""
        rows = possible_rows(circuit, self.rows)
        if not len(rows):
            raise WorkbenchError(
                "Every row is impossible in the starting circuit, so there is nothing to learn from. Check that the "
                "table's columns and values mean what the circuit's do, and that a one-hot class has one 1 in each row."
            )
        return replace(self, rows=rows, held_out=(self.held_out and possible_rows(circuit, self.held_out)) or None)


def gather(
    table: Table,
    *,
    valid: Table | None = None,
    weights: RowWeights = None,
    target: Target = None,
    numeric: NumericColumns = None,
    known: Sequence[Variable] | None = None,
    keep_numbers: bool = False,
) -> TrainingData:
    """The variables are the `known` ones, else the table's columns, with any values that only `valid` has."""
    names = None if known is None else [variable.name for variable in known]
    frame, row_weights = split_weights(as_frame(table, names), weights)
    valid = in_pandas(valid)
    counted = isinstance(weights, str) and weights in getattr(valid, "columns", ())
    if valid is not None:
        valid = as_frame(valid, names or list(frame.columns))
    if known is None:
        refuse_identifiers(frame, numeric)
        known = variables(table_domains(frame, valid, weights=row_weights, numeric=numeric))
    elif numeric is not None:
        raise WorkbenchError("The starting circuit already says which variables are numeric. Leave out numeric=.")
    elif overlapping := [variable.name for variable in known if variable.pieces and not variable.pieces.disjoint]:
        raise WorkbenchError(
            f"The pieces of {listing(overlapping)} overlap, so a row has no single path through the circuit. "
            "Use fit to train its weights, or start from a circuit over intervals."
        )
    vocabulary = Vocabulary(known)
    return TrainingData(
        vocabulary,
        _counted(frame, vocabulary.domains, row_weights, keep_numbers),
        None if valid is None else _counted(valid, vocabulary.domains, weights if counted else None, keep_numbers),
        _target_positions(vocabulary, target),
    )


def gather_for_rules(
    data: TrainingData, constraints: Sequence[Constraint], table: Table, *, valid: Table | None, weights: RowWeights
) -> TrainingData:
    """The same data, read again if a hard rule has a threshold inside a piece, which is then cut there."""
    if not constraints or (cut := cut_for_rules(data.uniform, constraints).variables) == data.vocabulary.variables:
        return data
    again = gather(table, valid=valid, weights=weights, known=cut, keep_numbers=bool(data.rows.densities))
    return replace(again, target=data.target)


def rows_for(circuit: Circuit, rows: Rows) -> Rows:
    """Rows that kept their numbers, for a circuit that may have other pieces than they were read for."""
    if not rows.densities:
        return rows
    codes, densities = rows.codes.copy(), []
    for each in rows.densities:
        densities.append(Densities(each.variable, circuit.variables[each.variable].pieces or each.pieces, each.numbers))
        codes[:, each.variable] = MISSING
    return Rows(codes, rows.weights, None, tuple(densities))


def _counted(table: Table, domains: Domains, weights: RowWeights, keep_numbers: bool) -> Rows:
    """With `keep_numbers`, each is among the `densities` beside its code, so only rows with equal ones are merged."""
    frame, row_weights = split_weights(as_frame(table, list(domains)), weights)
    codes, offsets, _ = read_cells(frame, domains)
    densities = tuple(
        Densities(position, values, numbers_in(frame[name], values)[0])
        for position, (name, values) in enumerate(domains.items())
        if keep_numbers and isinstance(values, Pieces)
    )
    return Rows(codes, row_weights, None if keep_numbers else offsets, densities).merged()


def _target_positions(vocabulary: Vocabulary, target: Target) -> tuple[int, ...]:
    names = [] if target is None else list(target) if isinstance(target, list | tuple | pd.Index) else [target]
    positions = tuple(dict.fromkeys(vocabulary.position(name) for name in names))
    if len(positions) > 1 and not all(vocabulary.variables[position].is_boolean for position in positions):
        raise WorkbenchError(f"A target of several columns is a one-hot class, so {listing(names)} must hold 0 or 1.")
    return positions


def gap_notes(data: TrainingData, treatment: str) -> list[Note]:
    """`treatment` tells the user what became of missing cells."""
    rows, notes = data.rows, []
    if share := 100 * data.missing_share:
        notes.append(Note(f"{share:.3g}% of the training cells are missing. {treatment}", "missing cells"))
    if empty := data.vocabulary.names(np.flatnonzero((rows.codes == MISSING).all(axis=0))):
        text = f"No training row has a value for {listing(empty)}, so its values are taken as equally likely."
        notes.append(Note(text, "missing cells"))
    return notes


def finished(circuit: Circuit, data: TrainingData, treatment: str, *further: Note) -> Run:
    """The run of a circuit that was built in one go."""
    rows, notes = data.rows, [*gap_notes(data, treatment), *further]
    scores = log_probs(circuit, rows)
    possible = np.isfinite(scores)
    if impossible := float(rows.weights[~possible].sum()):
        text = f"{impossible:,g} training rows are impossible in this circuit, and are not in its likelihood."
        notes.append(Note(text, "impossible rows"))
    mean = float(np.average(scores[possible], weights=rows.weights[possible])) if possible.any() else -np.inf
    valid = None if data.held_out is None else mean_log_likelihood(circuit, data.held_out)
    history = pd.DataFrame([Step(0, mean, lambda: circuit, valid, details={"size": circuit.num_parameters}).row()])
    return Run(circuit, history, mean, valid, {}, converged=True, notes=tuple(notes), impossible_rows=impossible)
