"""`learn_network`: the tables of a Bayesian network whose arrows are given."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.engine.arrays import MISSING, Flags, Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.errors import LimitError, Note, WorkbenchError, check_number, listing, shorten
from workbench.engine.graph.factorisation import tied, untied
from workbench.engine.graph.network import Network, check_acyclic, listed_parents
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.engine.kernels.tied import TiedStructure
from workbench.engine.learning.bayes_nets import smoothed
from workbench.engine.learning.data import TrainingData, finished, gather, gather_for_rules
from workbench.engine.solvers.likelihood import fitted
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.measurements import NumericColumns
from workbench.engine.tables.rows import Rows, RowWeights
from workbench.engine.training.fitting import fit
from workbench.engine.training.records import Run
from workbench.engine.transforms.elimination import compile_network

Arrows = str | Iterable[str | Sequence[str]] | Mapping[str, Iterable[str]]

_EM_STEPS = 500
# It keeps an entry that no row has in the circuit, where training can still raise it.
_TRACE = 1e-9
_FORMS = "Write an arrow as 'smoke -> lung' or as the pair ('smoke', 'lung')."


def learn_network(
    table: Table,
    arrows: Arrows,
    *,
    constraints: Constraints = (),
    valid: Table | None = None,
    weights: RowWeights = None,
    numeric: NumericColumns = None,
    smoothing: float = 1.0,
) -> Run:
    """The Bayesian network with these arrows that fits the table best. They are taken as causal, so `do` works.

    An arrow is a pair (cause, effect), or text such as "smoke -> lung". A mapping gives each variable's parents.
    `smoothing` is added to the count of each entry of the tables. Missing cells are summed out, by EM, and
    `constraints` are enforced as `fit` does it. `valid` is only scored.
    """
    smoothing, constraints = check_number("smoothing", smoothing), as_constraints(constraints)
    data = gather(table, valid=valid, weights=weights, numeric=numeric)
    data = gather_for_rules(data, constraints, table, valid=valid, weights=weights)
    pairs = _pairs(arrows, data.vocabulary)
    circuit = fitted_network(data, [[a for a, b in pairs if b == child] for child in data.features], smoothing)
    alone = data.vocabulary.names(sorted(set(data.features).difference(*pairs)))
    notes = [Note(f"No arrow touches {listing(alone)}, so nothing else depends on that.", "no arrows")] if alone else []
    run = finished(circuit, data, "They were summed out, by EM.", *notes)
    if not constraints:
        return run
    trained = fit(circuit, table, constraints=constraints, valid=valid, weights=weights, smoothing=smoothing)
    return replace(trained, notes=(*trained.notes, *run.notes))


def family_counts(data: TrainingData, family: Sequence[int]) -> Floats:
    """With an axis for each member, over the rows that have them all."""
    sizes, codes = [data.vocabulary.sizes[member] for member in family], data.rows.codes[:, family]
    if math.prod(sizes) > MAX_EDGES:
        raise LimitError(
            f"The table of {data.vocabulary.names(family)[-1]!r} would have {math.prod(sizes):,} entries, and the "
            f"limit is {MAX_EDGES:,}. Give it fewer parents, or give them fewer values."
        )
    whole = (codes != MISSING).all(axis=1)
    cells = np.ravel_multi_index(tuple(codes[whole].T), sizes)
    return np.bincount(cells, data.rows.weights[whole], math.prod(sizes)).reshape(sizes).astype(float)


def fitted_network(
    data: TrainingData, parents: Sequence[Sequence[int]], smoothing: float, allowed: Mapping[int, Flags] | None = None
) -> Circuit:
    """Each variable's parents are given by position. `allowed` has the entries of some tables that may be positive."""
    names = list(data.vocabulary.positions)
    network = Network({name: tuple(data.vocabulary.names(own)) for name, own in zip(names, parents, strict=True)})
    check_acyclic(network.parents)
    tables = {}
    for child, own in enumerate(parents):
        amounts = family_counts(data, [*own, child]) + max(smoothing, _TRACE) * data.priors[child]
        tables[names[child]] = smoothed(amounts * (allowed or {}).get(child, True), 0)
    circuit = Circuit.of(compile_network(data.vocabulary.variables, replace(network, tables=tables)))
    if (smoothing and not data.missing_share) or not isinstance((entries := tied(circuit)).structure, TiedStructure):
        return circuit
    ties, sizes = entries.structure.ties, np.array(data.vocabulary.sizes)
    priors = np.concatenate(data.priors)[(np.cumsum(sizes) - sizes)[ties.variable] + ties.place % sizes[ties.variable]]
    return untied(fitted(entries, Rows(data.rows.codes, data.rows.weights), smoothing * priors, em_steps=_EM_STEPS))


def _pairs(arrows: Arrows, vocabulary: Vocabulary) -> list[tuple[int, int]]:
    """The positions of each arrow's cause and effect, without repeats."""
    if isinstance(arrows, Mapping):
        parents = listed_parents(arrows)
        for child in parents:
            vocabulary.position(child)
        arrows = [(parent, child) for child, own in parents.items() for parent in own]
    pairs: list[Iterable[object]] = []
    for arrow in arrows if isinstance(arrows, Iterable) and not isinstance(arrows, str) else [arrows]:
        if isinstance(arrow, str):
            pairs += _written(arrow, vocabulary)
        elif isinstance(arrow, Sequence | np.ndarray) and len(arrow) == 2:
            pairs.append(arrow)
        else:
            raise WorkbenchError(f"{shorten(repr(arrow))} is not an arrow. {_FORMS}")
    return list(dict.fromkeys((vocabulary.position(str(a)), vocabulary.position(str(b))) for a, b in pairs))


def _written(text: str, vocabulary: Vocabulary) -> list[tuple[str, str]]:
    """Lines or `;` part the arrows. They may be chained, and an end may list names: `tub, lung -> either -> xray`."""

    def names(end: str) -> list[str]:
        parts = [end] if end.strip(" \t\r\"'") in vocabulary.positions else end.split(",")
        return [part if part in vocabulary.positions else part.strip(" \t\r\"'") for part in parts]

    pairs: list[tuple[str, str]] = []
    for line in filter(str.strip, re.split(r"[;\n]", text)):
        ends = [names(end) for end in re.split(r"->|→", line)]
        if len(ends) < 2 or "<->" in line or not all(map(all, ends)):
            raise WorkbenchError(f"{shorten(line.strip())!r} is not an arrow. {_FORMS}")
        if any(len(end) > 1 for end in ends[1:-1]):
            raise WorkbenchError(f"{shorten(line.strip())!r} can be read in two ways. Part its arrows with ';'.")
        pairs += (pair for causes, effects in itertools.pairwise(ends) for pair in itertools.product(causes, effects))
    return pairs
