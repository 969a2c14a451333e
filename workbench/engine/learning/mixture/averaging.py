"""Choosing the kind and size of the members on held-out rows, and then averaging as many as the limits allow."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.engine.arrays import Floats, clock
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import LimitError, Note
from workbench.engine.graph.assembler import Assembler
from workbench.engine.learning.data import TrainingData, gap_notes, rows_for
from workbench.engine.learning.mixture.members import MOST_ROWS, Family
from workbench.engine.learning.psdd.growth import EditStep
from workbench.engine.solvers.likelihood import log_probs
from workbench.engine.training.records import Run

# A size is tried with a few members, and only if `_FEWEST_MEMBERS` of it would fit within the limits.
_TRIAL_MEMBERS, _FEWEST_MEMBERS = 3, 12
# The average may have a member for this many distinct rows, within these bounds.
_ROWS_PER_MEMBER, _MOST_MEMBERS = 64, (48, 128)
# With so few rows, trials are cheap and noisy, and have twice the members.
_FEW_ROWS = 500
# For each column. A query evaluates every Gaussian of the columns that it mentions.
_MOST_GAUSSIANS = 2000
# In the units of `Family.work`. It stands in for a time limit, but gives the same circuit on a slow machine.
_WORK = 1.5e10
_HELD_OUT_SHARE, _LEAST_ROWS_TO_SPARE = 0.2, 20
_JOINING_SECONDS_PER_EDGE = 4e-6


@dataclass(frozen=True)
class _Average:
    """Some members, what they cost, and the logarithm of their summed densities at each row that is scored."""

    members: tuple[Circuit, ...]
    sums: Floats
    # Edges, Gaussians, work and seconds.
    costs: Floats

    def __add__(self, other: "_Average") -> "_Average":
        return _Average(self.members + other.members, np.logaddexp(self.sums, other.sums), self.costs + other.costs)

    @property
    def edges(self) -> int:
        return int(self.costs[0])

    @property
    def scores(self) -> Floats:
        return self.sums - math.log(len(self.members))

    def mean(self, weights: Floats) -> float:
        return float(np.average(self.scores, weights=weights))


class _Trial(NamedTuple):
    family: Family
    size: int
    average: _Average


class Averaging(Iterator[EditStep]):
    """Step 0 takes the columns as independent. Each later one tries a size of member or, after that, adds a member."""

    criterion = "the average of all the members so far"
    # As `Growth` means it: no score is of gaps that were filled in.
    has_gaps = False
    cautions: tuple[Note, ...] = ()

    def __init__(self, data: TrainingData, deadline: float, max_edges: int, random: np.random.Generator) -> None:
        self._data, self._deadline, self._max_edges, self._random = data, deadline, max_edges, random
        rows, valid = data.rows, data.held_out
        spared = data.spared(random, _LEAST_ROWS_TO_SPARE, _HELD_OUT_SHARE) if valid is None else np.zeros(len(rows))
        self._most_members = np.clip(len(rows) // _ROWS_PER_MEMBER, *_MOST_MEMBERS)
        self._kept = rows.weights - spared
        counts = random.multinomial(MOST_ROWS, rows.weights / rows.total) if len(rows) > MOST_ROWS else rows.weights
        scored = rows.reweighted(counts.astype(float))
        self._scored = [scored] if valid is None else [scored, valid]
        # The weight of each scored row in the training likelihood, and in the one that sizes are judged by.
        self._training = np.pad(scored.weights, (0, len(valid or ())))
        self._judging = scored.weights * (spared / rows.weights)[counts > 0]
        self._judging = self._judging if valid is None else np.append(self._judging, valid.weights)
        self._work, self._history, self._edges = 0.0, list[dict[str, Any]](), 0
        self._ending = "Learning was stopped early."
        independent = Family.of(data.vocabulary, rows, gaussian=False, linked=False)
        start = self._member(independent, 1, rows.weights)
        if start.edges > max_edges:
            raise LimitError(f"The smallest circuit for this table has {start.edges:,} edges. Raise max_edges to that.")
        self._steps = itertools.chain([self._record(start, "start")], self._grow(start, independent))

    def __next__(self) -> EditStep:
        return next(self._steps)

    def result(self) -> Run:
        """The run, with the average of the members so far."""
        history, last, notes = pd.DataFrame(self._history), self._last, gap_notes(self._data, "They were summed out.")
        history["chosen"] = history["step"] == last.index
        if len(self._data.rows) > MOST_ROWS:
            text = f"Each member learned from its own {MOST_ROWS:,} rows. The training likelihood is from a sample too."
            notes.append(Note(text, "sampled rows"))
        if self._ending:
            notes.append(Note(f"{self._ending} This is the best model so far.", "stopped early"))
        means = last.log_likelihood, last.valid_log_likelihood
        return Run(last.circuit, history, *means, {}, converged=not self._ending, notes=tuple(notes))

    def _grow(self, start: _Average, independent: Family) -> Iterator[EditStep]:
        rows, trees = self._data.rows, replace(independent, linked=True)
        gaussians = Family.of(self._data.vocabulary, rows, gaussian=True)
        families = [gaussians, trees] if gaussians.measurements else [trees]
        leaders: dict[str, _Trial] = {}
        average = start
        for trial in self._trials(families, leaders) if self._judging.any() else ():
            average = max((leader.average for leader in leaders.values()), key=lambda each: each.mean(self._judging))
            edit = f"try {trial.family.name}, {trial.size} to a member"
            yield self._record(average, edit, trial_log_likelihood=trial.average.mean(self._judging))
        chosen = [leader for leader in leaders.values() if leader.average is average] or [_Trial(families[0], 1, start)]
        if len(leaders) > 1:
            one, other = leaders.values()
            both = one.average + other.average
            if self._has_room(both, 2) and self._lead(both, average) > -2:
                chosen, average = [one, other], both
        # The more members there are, the larger each can afford to be.
        for family, size in itertools.cycle([(each.family, times * each.size) for times in (2, 1) for each in chosen]):
            if not self._has_room(average, 2):
                break
            longer = self._member(family, size, rows.weights)
            longer = longer if average is start else average + longer
            if longer.edges > self._max_edges:
                break
            average = longer
            yield self._record(average, f"add member {len(average.members)}")
        late = len(average.members) < self._most_members and self._is_late(2 * average.costs[-1] / len(average.members))
        self._ending = "The time limit was reached." if late else ""

    def _trials(self, families: list[Family], leaders: dict[str, _Trial]) -> Iterator[_Trial]:
        """Each family's size doubles until it has twice done no better, or once clearly worse, or costs too much.

        `leaders` is kept up with the best trial of each.
        """
        waiting = [(family, 1, 0) for family in families]
        for family, size, misses in waiting:
            if self._is_late() or (average := self._member(family, size, self._kept)).edges > self._max_edges:
                continue
            while len(average.members) < _TRIAL_MEMBERS * (1 + (len(self._kept) < _FEW_ROWS)) and self._has_room(
                average, 1
            ):
                if (longer := average + self._member(family, size, self._kept)).edges > self._max_edges:
                    break
                average = longer
            trial = _Trial(family, size, average)
            lead = self._lead(average, leaders[family.name].average) if family.name in leaders else math.inf
            if lead > 0.5:
                leaders[family.name], misses = trial, 0
            else:
                misses += 1 if lead > -2 else 2
            yield trial
            if misses < 2 and 4 * size <= np.count_nonzero(self._kept) and self._has_room(average, 2 * _FEWEST_MEMBERS):
                waiting.append((family, 2 * size, misses))

    def _lead(self, one: _Average, other: _Average) -> float:
        """How much better it is on the held-out rows, in standard errors."""
        gains, weights = one.scores - other.scores, self._judging
        mean = np.average(gains, weights=weights)
        return float(mean / np.sqrt(np.average((gains - mean) ** 2, weights=weights) / weights.sum() + 1e-12))

    def _member(self, family: Family, size: int, weights: Floats) -> _Average:
        began = clock()
        circuit = self._data.ruled(family.member(size, weights, self._random, self._is_late))
        scores = np.concatenate([log_probs(circuit, rows_for(circuit, rows)) for rows in self._scored])
        work = family.work(size, circuit.num_edges, len(scores))
        self._work += work
        costs = [circuit.num_edges + 1, size if family.measurements else 0, work, clock() - began]
        return _Average((circuit,), scores, np.array(costs))

    def _has_room(self, average: _Average, more: int) -> bool:
        """Whether that many more members like its own would stay within the limits."""
        edges, gaussians, work, seconds = average.costs * more / len(average.members)
        return bool(
            len(average.members) < self._most_members
            and average.edges + edges <= self._max_edges
            and average.costs[1] + gaussians <= _MOST_GAUSSIANS
            and (self._deadline < math.inf or self._work + work <= _WORK)
            and not self._is_late(seconds)
        )

    def _is_late(self, needed: float = 0.0) -> bool:
        return clock() + needed + _JOINING_SECONDS_PER_EDGE * self._edges > self._deadline

    def _record(self, average: _Average, edit: str, **details: float) -> EditStep:
        members, self._edges = average.members, average.edges
        size = sum(member.num_parameters + 1 for member in members)
        step = EditStep(
            len(self._history),
            average.mean(self._training),
            lambda: _joined(members),
            None if self._data.held_out is None else average.mean(self._judging),
            details={"size": size, "edit": edit, "members": len(members), **details},
        )
        self._last = step
        self._history.append(step.row())
        return step


def _joined(members: Sequence[Circuit]) -> Circuit:
    """A numeric variable has the pieces of all the members."""
    variables = [
        same[0].with_pieces(dict.fromkeys(piece for each in same for piece in each.values))
        if same[0].pieces
        else same[0]
        for same in zip(*(member.variables for member in members), strict=True)
    ]
    out = Assembler(variables)
    roots = [out.include(member) for member in members]
    return Circuit.of(out.graph(out.sum(roots, [1 / len(roots)] * len(roots))))
