"""`learn_psdd` and `grow_psdd`: from a user's table and options to a search."""

import contextlib
import math
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.engine.arrays import MISSING, clock
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError, check_choice, check_number, check_whole, warn
from workbench.engine.graph.vtree import Shape, Vtree
from workbench.engine.kernels.passes import node_log_values
from workbench.engine.learning.bayes_nets import chow_liu_from
from workbench.engine.learning.evidence import Evidence, Target, gather
from workbench.engine.learning.progress import with_progress
from workbench.engine.learning.psdd import starts
from workbench.engine.learning.psdd.completion import filled_in, has_gaps, possible_part
from workbench.engine.learning.psdd.conversion import Imported, export
from workbench.engine.learning.psdd.graph import Graph
from workbench.engine.learning.psdd.growth import Growth, Limits, Material
from workbench.engine.learning.psdd.search import ALGORITHMS, Search
from workbench.engine.learning.records import Run
from workbench.engine.learning.refitting import fitted
from workbench.engine.learning.vtrees import vtree_from
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import RowWeights

STARTS = ("factorised", "chow-liu")
# Up to this many, a Chow-Liu tree's head start is worth less on validation rows than a balanced vtree's freedom.
_FEW_VARIABLES = 20
# The published program cannot run without held-out rows, so it borrows them from smaller tables too.
_LEAST_ROWS_TO_SPARE = {"default": 500, "published": 20, "strudel": 20}


def grow_psdd(
    table: Table,
    *,
    valid: Table | None = None,
    target: Target = None,
    discriminative: bool = True,
    vtree: Vtree | Shape | None = None,
    start: Circuit | str | None = None,
    weights: RowWeights = None,
    algorithm: str = "default",
    depth: int | None = None,
    smoothing: float = 1.0,
    max_steps: int | None = None,
    time_limit: float | None = None,
    max_size: int | None = None,
    patience: int | None = None,
    seed: int = 0,
) -> Growth:
    """Learn a circuit's structure by Split and Clone, yielding a record for each edit.

    `target` names a class, or lists the columns of a one-hot class, and gives D-LearnPSDD; if `discriminative` is
    False it only adds accuracy to the records. `start` is "factorised", "chow-liu" or a PSDD, whose support is kept.
    `algorithm` is "default", "published" or "strudel". `depth` is how many vtree levels an edit copies. `time_limit` is
    in wall seconds from this call. `patience` is how many edits may pass without a better held-out likelihood.
    """
    limits = Limits(
        math.inf if max_steps is None else check_whole("max_steps", max_steps),
        math.inf if max_size is None else check_whole("max_size", max_size, least=1),
        math.inf if time_limit is None else clock() + check_number("time_limit", time_limit),
        None if patience is None else check_whole("patience", patience, least=1),
    )
    check_choice("algorithm", algorithm, ALGORITHMS)
    method, smoothing = ALGORITHMS[algorithm], check_number("smoothing", smoothing, positive=True)
    method = method if depth is None else replace(method, depth=check_whole("depth", depth))
    random = np.random.default_rng(check_whole("seed", seed))
    known = start.variables if isinstance(start, Circuit) else None
    evidence = gather(table, valid=valid, weights=weights, target=target, known=known)
    # With no features there is nothing to put under the class.
    biased = discriminative and 0 < len(evidence.target) < len(evidence.vocabulary.variables)
    shaping = evidence if biased else replace(evidence, target=())
    if start is None:
        few = algorithm == "default" and len(evidence.vocabulary.variables) <= _FEW_VARIABLES
        start = method.start if vtree is None and not (biased or few) else "factorised"
    graph = _starting_graph(shaping, start, None if vtree is None else Vtree(vtree), seed)
    material = _material(evidence, graph, smoothing, _LEAST_ROWS_TO_SPARE[algorithm], random)
    frozen = starts.class_levels(graph.vtree, shaping.vocabulary.names(shaping.target)) or ()
    if biased and not frozen:
        note = "The starting circuit does not have the class at the top of its vtree, so this is not D-LearnPSDD."
        material = replace(material, notes=(*material.notes, note))
    search = Search(graph, material.searched, method, smoothing, len(frozen))
    return Growth(search, material, limits, by_accuracy=biased)


def learn_psdd(table: Table, *, progress: bool = True, **options: Any) -> Run:
    """Run `grow_psdd`, which has the options, to its end. If interrupted, it returns the best model so far."""
    growth = grow_psdd(table, **options)
    with contextlib.suppress(KeyboardInterrupt):
        for _ in with_progress(growth, "Learning", options.get("max_steps"), show=progress):
            pass
    run = growth.result()
    for note in growth.cautions:
        warn(note)
    return run


def _starting_graph(evidence: Evidence, start: Circuit | str, vtree: Vtree | None, seed: int) -> Graph:
    vocabulary, classes = evidence.vocabulary, evidence.vocabulary.names(evidence.target)
    if isinstance(start, Circuit):
        return Imported(start if vtree is None else start.with_vtree(vtree)).graph
    check_choice("start", start, STARTS)
    if start == "factorised":
        vtree = vtree_from(evidence, seed=seed) if vtree is None else starts.fitting(vtree, vocabulary, classes)
        return starts.factorised(vtree, vocabulary, classes)
    if vtree is not None:
        raise WorkbenchError("A Chow-Liu tree brings its own vtree. Leave out either the vtree or the start.")
    return Imported(chow_liu_from(evidence)).graph


def _material(evidence: Evidence, graph: Graph, smoothing: float, least: int, random: np.random.Generator) -> Material:
    start = export(graph, 0)[0]
    given, notes = possible_part(evidence, start), []
    impossible = evidence.rows.total - given.rows.total if len(given.rows) < len(evidence.rows) else 0.0
    if impossible:
        notes.append(f"{impossible:,g} training rows are impossible in the starting circuit, and were left out.")
    if evidence.held_out is not None and len(given.held_out or ()) < len(evidence.held_out):
        notes.append("Some held-out rows are impossible in the starting circuit. Their likelihood is over the others.")
    searched = given.holding_out(random, least)
    if has_gaps(given):
        nothing_seen = np.full(len(start.variables), MISSING, np.int16)
        # With every weight 1, a deterministic circuit's value is its number of states.
        log_states = node_log_values(start.structure, np.ones(start.num_parameters), nothing_seen)[-1]
        allows_all = abs(log_states - np.log(given.vocabulary.sizes).sum()) < 1e-9 and len(given.target) < 2
        guide = chow_liu_from(given) if allows_all else fitted(start, given.rows, smoothing)
        rows = filled_in(searched.rows, guide, random)
        held_out = searched.held_out and filled_in(searched.held_out, guide, random)
        searched = replace(searched, rows=rows, held_out=held_out)
        share = float((given.rows.codes == MISSING).mean(axis=1) @ given.rows.weights) / given.rows.total
        notes.append(
            f"{share:.1%} of the training cells are missing. The search used values drawn given each row's other "
            "cells, and its history scores those too. The final weights come from EM, with the missing cells summed "
            "out."
        )
    return Material(given, searched, impossible, tuple(notes))
