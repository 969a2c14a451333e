"""A learner's search within the rules, and then a choice among models that satisfy all the constraints."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from workbench.engine.arrays import clock
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.lowering import violation
from workbench.engine.constraints.rules import rule_of
from workbench.engine.constraints.units import relative
from workbench.engine.errors import Note, WorkbenchError, collected_warnings, warn
from workbench.engine.learning.data import TrainingData, finished, rows_for
from workbench.engine.learning.knowledge.arrows import guided_network, separations
from workbench.engine.learning.psdd.growth import EditStep
from workbench.engine.solvers.likelihood import fitted, log_probs, mean_log_likelihood, possible_rows
from workbench.engine.tables.rows import Rows
from workbench.engine.training.conflicts import conflict_in, in_conflict
from workbench.engine.training.fitting import solve
from workbench.engine.training.methods import METHODS
from workbench.engine.training.nearest import nearest
from workbench.engine.training.notes import impossible_rows
from workbench.engine.training.problem import TOLERANCE, Problem
from workbench.engine.training.records import Run, with_progress
from workbench.engine.training.tables import FullTable

_FOLDS = 5
# With this many rows, one fold tells enough.
_MANY_ROWS = 2000
# For a row that a model rules out, so that one which all of them rule out decides nothing.
_LEAST_SCORE = -700.0
_TRIAL_TOLERANCE, _TRIAL_STEPS = 1e-4, 30
# Of a time limit. The rest is for the constraints.
_SEARCH_SHARE = 0.5
_UNSEEN = "If the value is real but no row has it, list it among the categories of a pd.Categorical column."


class Growing(Protocol):
    """A learner's steps. `cautions` are the notes that are also given as warnings."""

    has_gaps: bool
    cautions: tuple[Note, ...]

    @property
    def criterion(self) -> str: ...
    def __iter__(self) -> Iterator[EditStep]: ...
    def __next__(self) -> EditStep: ...
    def result(self) -> Run: ...


def to_the_end(growth: Growing, total: int | None = None, *, progress: bool) -> Run:
    """An interrupt gives the best model so far."""
    with contextlib.suppress(KeyboardInterrupt):
        for _ in with_progress(growth, "Learning", total, show=progress):
            pass
    run = growth.result()
    for note in growth.cautions:
        warn(note)
    return run


@dataclass(frozen=True)
class Learner:
    """What `Informed` needs to know of a learner. `grow` takes the data and a deadline, and obeys `data.rules`."""

    grow: Callable[[TrainingData, float], Growing | Run]
    seed: int
    # For the tables of a network.
    smoothing: float
    deadline: float = math.inf
    size: Callable[[Circuit], int] = lambda circuit: circuit.num_parameters
    is_too_large: Callable[[Circuit], bool] = lambda _: False
    # The user chose the vtree, the start or the class, so the structure changes only if the constraints need that.
    keeps_structure: bool = False
    wants_psdd: bool = False


class _Way(NamedTuple):
    """A way to a model that satisfies the constraints: from which circuit, and by which method."""

    title: str
    network: bool
    method: str


_NETWORK = _Way("a network shaped by the constraints", True, "lagrangian")
_REWEIGHTED = _Way("the learned circuit, reweighted", False, "lagrangian")
_REBUILT = _Way("the learned circuit, rebuilt", False, "rebuild")


class _Candidate(NamedTuple):
    way: _Way
    run: Run
    step: int
    # Whether its hard constraints hold, it is within the size limit and of the kind wanted; its held-out likelihood.
    merit: tuple[bool, bool, bool, float]


class _Trial(Problem):
    """A problem whose answer is only scored, and so is not worth a search for other optima."""

    @functools.cached_property
    def table(self) -> FullTable:
        return replace(super().table, has_one_optimum=True)


class _Models:
    """What each way makes of some rows."""

    def __init__(self, data: TrainingData, owner: "Informed", seconds: float, own: Run | None = None) -> None:
        self.data, self._learner, self._constraints = data, owner.learner, owner.constraints
        self._seconds, self._own = seconds, own

    @functools.cached_property
    def own(self) -> Circuit:
        grown = self._own or self._learner.grow(self.data, clock() + self._seconds)
        if not isinstance(grown, Run):
            for _ in grown:
                pass
            grown = grown.result()
        return grown.circuit

    @functools.cached_property
    def network(self) -> Circuit:
        learner = self._learner
        return guided_network(self.data, self._constraints, learner.smoothing, learner.seed, learner.deadline)

    def nearest(self, way: _Way, *, trial: bool = False) -> Run:
        """Fitting it to the rows again would undo what the learner did against overfitting, such as averaging."""
        circuit = self.network if way.network else self.own
        row = rows_for(circuit, self.data.rows.select([0]))
        kind = functools.partial(_Trial, tolerance=_TRIAL_TOLERANCE, max_steps=_TRIAL_STEPS) if trial else Problem
        problem = kind(circuit, row, self._constraints, seed=self._learner.seed)
        with collected_warnings():
            violations = _violations(circuit, self._constraints)
            if _are_met(violations.values()):
                run = Run(circuit, pd.DataFrame(), math.nan, None, violations, converged=True, price=0.0)
            else:
                run = Run.collect(solve(*nearest(problem, METHODS[way.method])))
        # Arrows that were chosen to fit say nothing of causes.
        return replace(run, circuit=run.circuit.with_network(None))


class Informed(Iterator[EditStep]):
    """The learner's own steps, which obey the rules, and then a step for each candidate, which obeys everything."""

    criterion = "the model that satisfies the constraints and has the highest held-out log-likelihood"

    def __init__(self, data: TrainingData, constraints: tuple[Constraint, ...], learner: Learner) -> None:
        self.learner, self.constraints, self._given = learner, constraints, data
        self.has_gaps, self.cautions = False, tuple[Note, ...]()
        self._history: list[dict[str, Any]] = []
        self._candidates: list[_Candidate] = []
        self._steps: Iterator[EditStep]
        self._ended = False
        self._refused = self._conflict()
        if self._refused:
            self._steps = iter([self._record(self._refused, "start")])
            return
        self._data = self._within_rules()
        self._folds = self._split()
        self._seconds = (learner.deadline - clock()) * _SEARCH_SHARE / (1 + len(self._folds))
        self._grown = learner.grow(self._data, clock() + self._seconds)
        self.has_gaps = not isinstance(self._grown, Run) and self._grown.has_gaps
        self._steps = itertools.chain(self._search(), self._choose())

    def __next__(self) -> EditStep:
        return next(self._steps)

    def result(self) -> Run:
        """The run, with the best model so far. It satisfies the constraints even if the search was cut short."""
        if self._refused:
            self.cautions = self._refused.notes
            return replace(self._refused, history=pd.DataFrame(self._history).assign(chosen=True))
        own, history = self._own(), self._history
        candidates = self._candidates
        if not self._ended and not any(candidate.merit[0] for candidate in candidates):
            candidates = list(self._tried(own, quickly=True))
        best = max(candidates, key=lambda candidate: candidate.merit)
        if candidates is not self._candidates:
            history = [*history, self._step(best.run, best.way.title).row()]
            best = best._replace(step=len(history) - 1)
        run, data = best.run, self._given
        problem = Problem(self._allowed, _plain(data.rows), (), data.held_out and _plain(data.held_out))
        cautions = [*impossible_rows(problem), *run.notes]
        if not best.merit[1]:
            cautions.append(Note("No circuit within the size limit was found to satisfy the constraints.", "too large"))
        if not best.merit[2]:
            cautions.append(Note("No PSDD was found to satisfy the constraints, so this circuit is none.", "no psdd"))
        self.cautions = (*cautions, *(() if isinstance(self._grown, Run) else self._grown.cautions))
        notes = [*cautions, *own.notes, Note(self._account(best, len(candidates)), "chosen")]
        stopped = not self._ended and not any(note.kind == "stopped early" for note in notes)
        notes += [Note("Learning was stopped early. This is the best model so far.", "stopped early")] * stopped
        frame = pd.DataFrame(history)
        return replace(
            run,
            history=frame.assign(chosen=frame["step"] == best.step),
            converged=run.converged and own.converged and self._ended,
            notes=tuple(notes),
            impossible_rows=problem.likelihood.impossible + own.impossible_rows,
        )

    def _conflict(self) -> Run | None:
        """Checks the names too. As with `fit`, a conflict ends the run where it starts."""
        data = self._given
        start = data.uniform
        problem = Problem(start, _plain(data.rows), self.constraints)
        try:
            _violations(start, self.constraints)
        except WorkbenchError as error:
            if error.note.kind == "unknown value":
                raise WorkbenchError(f"{error}\n{_UNSEEN}") from None
            raise
        if (conflict := conflict_in(problem, METHODS["rebuild"], quick=True)) is None:
            return None
        start = fitted(start, problem.rows, data.pseudo_counts(start.structure, 1.0))
        run = finished(start, _read_for(start, data), "They were summed out.")
        return in_conflict(replace(run, violations=_violations(start, self.constraints)), problem, conflict)

    def _within_rules(self) -> TrainingData:
        """The data with its rules and independences, and without the rows that break a rule."""
        rules = (rule_of(constraint.statement) for constraint in self.constraints if constraint.hard)
        stated = separations(self.constraints, self._given.vocabulary)
        data = replace(
            self._given,
            rules=tuple(rule.formula for rule in rules if rule),
            apart=tuple(pair for each in stated for pair in itertools.product(each.left, each.right)),
        )
        self._allowed = data.ruled(data.uniform)

        def kept(rows: Rows) -> Rows:
            return rows.select(np.isfinite(log_probs(self._allowed, _plain(rows))))

        if not len(rows := kept(data.rows)):
            raise WorkbenchError("Every row breaks a rule such as `always`, so there is nothing to learn from.")
        return replace(data, rows=rows, held_out=(data.held_out and kept(data.held_out)) or None)

    def _split(self) -> list[TrainingData]:
        """Each fold's training and held-out rows. There are none if the user gave held-out rows."""
        data, random = self._data, np.random.default_rng(self.learner.seed)
        weights = data.rows.weights
        if data.held_out is not None or self.learner.keeps_structure:
            return []
        if data.is_counted:
            parts = random.multinomial(weights.astype(np.int64), [1 / _FOLDS] * _FOLDS).T.astype(float)
        else:
            parts = weights * (random.permutation(len(weights)) % _FOLDS == np.arange(_FOLDS)[:, None])
        many = (data.rows.total if data.is_counted else len(weights)) >= _MANY_ROWS
        return [fold for fold in map(data.without, parts[: 1 if many else _FOLDS]) if fold.rows and fold.held_out]

    def _own(self) -> Run:
        return self._grown if isinstance(self._grown, Run) else self._grown.result()

    def _search(self) -> Iterator[EditStep]:
        if isinstance(self._grown, Run):
            yield self._record(self._grown, "start")
            return
        for step in self._grown:
            # Only a candidate is measured against the constraints.
            self._history.append(step.row() | {"violation": math.nan, "candidate": False})
            yield step

    def _choose(self) -> Iterator[EditStep]:
        for candidate in self._tried(self._own(), quickly=False):
            self._candidates.append(candidate)
            score = candidate.merit[-1]
            yield self._record(
                candidate.run, candidate.way.title, trial_log_likelihood=score if score > -math.inf else math.nan
            )
        self._ended = True

    def _tried(self, own: Run, *, quickly: bool) -> Iterator[_Candidate]:
        """In a hurry, or to keep the structure, it stops at the first that will do."""
        learner, whole = self.learner, _Models(self._data, self, self._seconds, own)
        folds = [(_Models(replace(f, held_out=None), self, self._seconds), f.held_out) for f in self._folds]
        shaped = (self._data.rules or self._data.apart) and not (learner.keeps_structure or quickly)
        ways = [_NETWORK] * bool(shaped) + [_REWEIGHTED, _REBUILT]
        if _are_met(_violations(own.circuit, self.constraints).values()):
            ways.remove(_REBUILT)
        done, failures = False, []
        for way in ways:
            hurried = quickly or learner.keeps_structure or clock() > learner.deadline
            if done and hurried:
                return
            try:
                run = self._scored(whole.nearest(way), whole.network if way.network else own.circuit)
                hard = (run.violations[constraint.text] for constraint in self.constraints if constraint.hard)
                # A run that failed, as by emptying a condition, has no price.
                holds = run.price is not None and _are_met(hard)
                score = run.valid_log_likelihood
                if score is None and holds and not hurried and len(ways) > 1:
                    score = self._cross_validated(way, folds)
            except WorkbenchError as error:  # past a limit, say, which another way may not reach
                failures.append(error)
                continue
            suits = not learner.wants_psdd or bool(run.circuit.properties.psdd)
            merit = holds, not learner.is_too_large(run.circuit), suits, -math.inf if score is None else score
            done |= all(merit[:2])
            yield _Candidate(way, run, len(self._history), merit)
        if len(failures) == len(ways):
            raise failures[-1]

    def _cross_validated(self, way: _Way, folds: list[tuple[_Models, Rows | None]]) -> float | None:
        total = weight = 0.0
        for models, rows in folds:
            if rows is None or clock() > self.learner.deadline:
                return None
            circuit = models.nearest(way, trial=True).circuit
            total += float(np.maximum(log_probs(circuit, rows_for(circuit, rows)), _LEAST_SCORE) @ rows.weights)
            weight += rows.total
        return total / weight if weight else None

    def _scored(self, run: Run, before: Circuit) -> Run:
        """With the likelihoods of the real rows."""
        data = _read_for(run.circuit, self._data)
        mean = mean_log_likelihood(run.circuit, rows := possible_rows(run.circuit, data.rows))
        free = mean_log_likelihood(before, rows_for(before, self._data.rows) if rows.densities else rows)
        return replace(
            run,
            log_likelihood=mean,
            valid_log_likelihood=mean_log_likelihood(run.circuit, data.held_out) if data.held_out else None,
            notes=tuple(note for note in run.notes if note.kind not in ("states removed", "arrows")),
            unconstrained_log_likelihood=None if run.price is None else free,
            price=None if run.price is None else free - mean,
            problem=None,
            method=None,
            full_table=None,
        )

    def _step(self, run: Run, edit: str, **details: float) -> EditStep:
        return EditStep(
            len(self._history),
            run.log_likelihood,
            lambda: run.circuit,
            run.valid_log_likelihood,
            violations=run.violations,
            details={"size": self.learner.size(run.circuit), "edit": edit, "candidate": edit != "start", **details},
        )

    def _record(self, run: Run, edit: str, **details: float) -> EditStep:
        self._history.append((step := self._step(run, edit, **details)).row())
        return step

    def _account(self, best: _Candidate, count: int) -> str:
        if count == 1 or best.merit[-1] == -math.inf:
            return f"The result is {best.way.title}."
        how = f"{len(self._folds)}-fold cross-validation" if len(self._folds) > 1 else "held-out likelihood"
        return f"The result is {best.way.title}: the best of {count} candidates, by {how}."


def _violations(circuit: Circuit, constraints: Iterable[Constraint]) -> dict[str, float]:
    with collected_warnings():
        return {constraint.text: violation(circuit, constraint) for constraint in constraints}


def _are_met(violations: Iterable[float]) -> bool:
    return all(relative(each) <= TOLERANCE for each in violations)


def _plain(rows: Rows) -> Rows:
    """Only the codes, which is all that a rule can be broken by."""
    return Rows(rows.codes, rows.weights)


def _read_for(circuit: Circuit, data: TrainingData) -> TrainingData:
    return replace(data, rows=rows_for(circuit, data.rows), held_out=data.held_out and rows_for(circuit, data.held_out))
