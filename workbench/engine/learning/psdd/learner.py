"""`learn_psdd` and `grow_psdd`: from a user's table and options to a search."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from workbench.engine.arrays import MISSING, clock
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.errors import Note, StructureError, WorkbenchError, check_choice, check_number, check_whole
from workbench.engine.graph.vtree import Shape, Vtree
from workbench.engine.kernels.passes import node_log_values, sample_codes
from workbench.engine.learning.bayes_nets import chow_liu_from
from workbench.engine.learning.data import Target, TrainingData, gather, gather_for_rules
from workbench.engine.learning.knowledge.informed import Growing, Informed, Learner, to_the_end
from workbench.engine.learning.psdd import starts
from workbench.engine.learning.psdd.conversion import Imported, export
from workbench.engine.learning.psdd.graph import Graph
from workbench.engine.learning.psdd.growth import Growth, Limits
from workbench.engine.learning.psdd.search import ALGORITHMS, Algorithm, Search
from workbench.engine.learning.vtrees import vtree_from
from workbench.engine.solvers.likelihood import fitted
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.measurements import NumericColumns
from workbench.engine.tables.rows import Rows, RowWeights
from workbench.engine.training.problem import cut_for_rules
from workbench.engine.training.records import Run

STARTS = ("factorised", "chow-liu")
_MOST_DRAWS = 16


def learn_psdd(
    table: Table,
    *,
    constraints: Constraints = (),
    valid: Table | None = None,
    target: Target = None,
    discriminative: bool = True,
    vtree: Vtree | Shape | None = None,
    start: Circuit | str | None = None,
    weights: RowWeights = None,
    numeric: NumericColumns = None,
    algorithm: str = "default",
    depth: int | None = None,
    smoothing: float = 1.0,
    max_steps: int | None = None,
    time_limit: float | None = None,
    max_size: int | None = None,
    patience: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Run:
    """Learn a circuit's structure by Split and Clone. If interrupted, it returns the best model so far.

    `target` names a class, or lists the columns of a one-hot class, and gives D-LearnPSDD; if `discriminative` is
    False it only adds accuracy to the records. `start` is "factorised", "chow-liu" or a PSDD, whose support is kept.
    `algorithm` is "default", "published" or "strudel". `depth` is how many vtree levels an edit copies. `time_limit` is
    in wall seconds from this call. `patience` is how many edits may pass without a better held-out likelihood.

    The result satisfies `constraints`. Rules hold from the start, and the last steps enforce the others.

    Measurements become numeric variables. `numeric` names further ones, or maps columns to their edges or to False.
    """
    growth = grow_psdd(
        table,
        constraints=constraints,
        valid=valid,
        target=target,
        discriminative=discriminative,
        vtree=vtree,
        start=start,
        weights=weights,
        numeric=numeric,
        algorithm=algorithm,
        depth=depth,
        smoothing=smoothing,
        max_steps=max_steps,
        time_limit=time_limit,
        max_size=max_size,
        patience=patience,
        seed=seed,
    )
    return to_the_end(growth, max_steps, progress=progress)


def grow_psdd(
    table: Table,
    *,
    constraints: Constraints = (),
    valid: Table | None = None,
    target: Target = None,
    discriminative: bool = True,
    vtree: Vtree | Shape | None = None,
    start: Circuit | str | None = None,
    weights: RowWeights = None,
    numeric: NumericColumns = None,
    algorithm: str = "default",
    depth: int | None = None,
    smoothing: float = 1.0,
    max_steps: int | None = None,
    time_limit: float | None = None,
    max_size: int | None = None,
    patience: int | None = None,
    seed: int = 0,
) -> Growing:
    """`learn_psdd`, which explains the options, an edit at a time. `result()` gives the best model so far."""
    limits = Limits(
        math.inf if max_steps is None else check_whole("max_steps", max_steps),
        math.inf if max_size is None else check_whole("max_size", max_size, least=1),
        math.inf if time_limit is None else clock() + check_number("time_limit", time_limit),
        None if patience is None else check_whole("patience", patience, least=1),
    )
    check_choice("algorithm", algorithm, ALGORITHMS)
    variant, smoothing = ALGORITHMS[algorithm], check_number("smoothing", smoothing, positive=True)
    variant = variant if depth is None else replace(variant, depth=check_whole("depth", depth))
    # The opening copies whole circuits, which is no way to spend a limited size.
    variant = variant if depth is None and max_size is None else replace(variant, opens=False)
    seed, constraints = check_whole("seed", seed), as_constraints(constraints)
    start = cut_for_rules(start, constraints) if isinstance(start, Circuit) else start
    known = start.variables if isinstance(start, Circuit) else None
    data = gather(table, valid=valid, weights=weights, numeric=numeric, target=target, known=known)

    def grow(source: TrainingData, deadline: float) -> Growth:
        until = replace(limits, deadline=deadline)
        return _growth(source, start, vtree, variant, smoothing, until, seed, discriminative=discriminative)

    if not constraints:
        return grow(data, limits.deadline)
    learner = Learner(
        grow,
        seed,
        smoothing,
        limits.deadline,
        _size,
        lambda circuit: _size(circuit) > limits.size,
        keeps_structure=known is not None or vtree is not None or bool(discriminative and data.target),
        wants_psdd=True,
    )
    return Informed(gather_for_rules(data, constraints, table, valid=valid, weights=weights), constraints, learner)


def _size(circuit: Circuit) -> int:
    """Rebuilding for `rest` can cost determinism, and then there are no elements to count."""
    try:
        return Imported(circuit).graph.size
    except StructureError:
        return circuit.num_parameters


def _growth(
    data: TrainingData,
    start: Circuit | str | None,
    vtree: Vtree | Shape | None,
    variant: Algorithm,
    smoothing: float,
    limits: Limits,
    seed: int,
    *,
    discriminative: bool,
) -> Growth:
    random = np.random.default_rng(seed)
    # With no features there is nothing to put under the class.
    biased = discriminative and 0 < len(data.target) < len(data.vocabulary.variables)
    shaping = data if biased else replace(data, target=())
    if start is None:
        few = len(data.vocabulary.variables) <= variant.few_variables
        start = variant.start if vtree is None and not (biased or few) else "factorised"
    graph = _starting_graph(shaping, start, None if vtree is None else Vtree(vtree))
    graph = Imported(data.ruled(export(graph, 0)[0])).graph if data.rules else graph
    first = export(graph, 0)[0]
    given = data.possible_in(first)
    impossible = data.rows.total - given.rows.total if len(given.rows) < len(data.rows) else 0.0
    searched = given.holding_out(random, variant.least_rows_to_spare)
    if given.has_gaps:
        searched = _completed(searched, _guide(given, first, smoothing), random)
    frozen = starts.class_levels(graph.vtree, shaping.vocabulary.names(shaping.target)) or ()
    cautions = tuple(_cautions(data, given, impossible, class_is_low=biased and not frozen))
    search = Search(graph, searched, variant, smoothing, len(frozen))
    return Growth(search, given, limits, cautions, impossible_rows=impossible, by_accuracy=biased)


def _starting_graph(data: TrainingData, start: Circuit | str, vtree: Vtree | None) -> Graph:
    vocabulary, classes = data.vocabulary, data.vocabulary.names(data.target)
    if isinstance(start, Circuit):
        return Imported(start if vtree is None else start.with_vtree(vtree)).graph
    check_choice("start", start, STARTS)
    if start == "factorised":
        vtree = vtree_from(data) if vtree is None else starts.fitting(vtree, vocabulary, classes)
        return starts.factorised(vtree, vocabulary, classes)
    if vtree is not None:
        raise WorkbenchError("A Chow-Liu tree brings its own vtree. Leave out either the vtree or the start.")
    return Imported(chow_liu_from(data)).graph


def _guide(data: TrainingData, start: Circuit, smoothing: float) -> Circuit:
    """A model to draw missing cells from, which allows only what the start does."""
    nothing_seen = np.full(len(start.variables), MISSING, np.int16)
    # With every weight 1, a deterministic circuit's value is its number of states.
    log_states = node_log_values(start.structure, np.ones(start.num_parameters), nothing_seen)[-1]
    allows_all = abs(log_states - np.log(data.vocabulary.sizes).sum()) < 1e-9 and len(data.target) < 2
    return chow_liu_from(data) if allows_all else fitted(start, data.rows, smoothing)


def _completed(data: TrainingData, guide: Circuit, random: np.random.Generator) -> TrainingData:
    """A search needs each row to have one path, so gaps are drawn given the row's other cells."""

    def filled_in(rows: Rows) -> Rows:
        partial = (rows.codes == MISSING).any(axis=1)
        codes, weights = [rows.codes[~partial]], [rows.weights[~partial]]
        sources = np.flatnonzero(~partial).tolist()
        for source in np.flatnonzero(partial).tolist():
            row, weight = rows.codes[source], float(rows.weights[source])
            # A heavy row is shared among several draws.
            draws = int(min(_MOST_DRAWS, np.ceil(weight)))
            codes.append(sample_codes(guide.structure, guide.weights, row, draws, random))
            weights.append(np.full(draws, weight / draws))
            sources += [source] * draws
        return replace(rows.select(sources), codes=np.concatenate(codes), weights=np.concatenate(weights)).merged()

    return replace(data, rows=filled_in(data.rows), held_out=data.held_out and filled_in(data.held_out))


def _cautions(data: TrainingData, given: TrainingData, impossible: float, *, class_is_low: bool) -> Iterator[Note]:
    if impossible:
        text = f"{impossible:,g} training rows are impossible in the starting circuit, and were left out."
        yield Note(text, "impossible rows")
    if data.held_out is not None and len(given.held_out or ()) < len(data.held_out):
        text = "Some held-out rows are impossible in the starting circuit. Their likelihood is over the others."
        yield Note(text, "impossible rows")
    if given.has_gaps:
        yield Note(
            f"{given.missing_share:.1%} of the training cells are missing. The search used values drawn given each "
            "row's other cells, and its history scores those too. The final weights come from EM, with the missing "
            "cells summed out.",
            "missing cells",
        )
    if class_is_low:
        text = "The starting circuit does not have the class at the top of its vtree, so this is not D-LearnPSDD."
        yield Note(text, "class not on top")
