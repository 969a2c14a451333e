"""Training as a job: it follows edits on the way, and keeps the curves."""

import itertools
import math
import time
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.training.records import Run, Step
from workbench.workspace import new_values, rules, runs
from workbench.workspace.background import Derived
from workbench.workspace.document import Document, Entry, Pin, Setup
from workbench.workspace.jobs.trace import Trace, finite
from workbench.workspace.rules import RuledOut
from workbench.workspace.undo import History

Phase = Literal["ready", "running", "paused", "finished", "failed"]

# Small models converge in a blink. Early steps are held back so that people can watch: by about four seconds
# in all, however long the run, and not at all when steps are slow anyway.
FIRST_STEP_SECONDS = 0.36
_HASTE = 0.91
_FRAME_SECONDS = 0.08


def steps_for(document: Document) -> Iterator[Step]:
    """The public call that the Train button stands for."""
    return wb.train(
        document.circuit,
        document.require_table(" to train on").frame,
        constraints=[entry.constraint for entry in document.ticked],
        valid=new_values.scored(document.circuit, document.valid) if document.valid else None,
        method=document.settings.method,
        smoothing=document.settings.smoothing,
        seed=document.settings.seed,
        keep_arrows=document.settings.keep_arrows,
    )


def differences(before: Document, after: Document) -> list[str]:
    """What changed in the training problem, in words short enough for a mark on a curve."""
    old, new = ({e.text: "hard" if e.hard else f"weight {e.weight:g}" for e in side.ticked} for side in (before, after))
    was = vars(before.settings)
    return [
        *(f"− {text}" for text in old if text not in new),
        *(f"+ {text}" for text in new if text not in old),
        *(f"{text}: {now}" for text, now in new.items() if old.get(text, now) != now),
        *(_setting(name, value) for name, value in vars(after.settings).items() if was[name] != value),
        *(["held-out data"] if before.valid != after.valid else []),
    ]


def _setting(name: str, value: object) -> str:
    if name == "keep_arrows":
        return "arrows kept" if value else "arrows freed"
    return f"{name} {value}"


def _same_fit(one: Setup | None, other: Setup | None) -> bool:
    """Whether they would give the same model without their constraints."""
    return one is not None and other is not None and one.settings == other.settings


@dataclass
class _Run:
    """One call of `train`. `held` is a step that was computed but not shown, as Pause came first."""

    document: Document
    steps: Iterator[Step] | None = None
    held: Step | None = None
    shown: int = 0
    ruled_out: RuledOut | None = None
    setup: Setup | None = None


class TrainingJob:
    """Call its methods under the workspace's lock."""

    pending = False

    def __init__(self, history: History) -> None:
        self.first_step_seconds = FIRST_STEP_SECONDS
        self._history, self._runner = history, history.runner
        self._best: Derived[float | None] = Derived(history)
        self._notified = 0.0
        self.clear()

    def clear(self) -> None:
        self.run: _Run | None = None
        self.trace = Trace()
        self.latest: Step | None = None
        self.outcome: Run | None = None
        self.error = ""
        # As of the curves' latest points.
        self.ruled_out: RuledOut | None = None
        self._last_problem: Document | None = None
        # Where the curves end. The screen has another model once a rule is lifted.
        self._model: Circuit | None = None
        self._runner.pause(self)
        self._best.request(None, lambda: None)

    @property
    def phase(self) -> Phase:
        if self.run is None:
            return "failed" if self.error else "finished" if self.outcome else "ready"
        return "running" if math.isinf(self._runner.steps_left(self)) else "paused"

    @property
    def warming_up(self) -> bool:
        return self._runner.steps_left(self) > 0 and not self.trace.points

    @property
    def unconstrained_best(self) -> float | None:
        """Over all the rows. A run's own figure leaves out those that its rules rule out."""
        best = self.outcome.unconstrained_log_likelihood if self.outcome and self.ruled_out is None else None
        if best is not None:
            return best
        return self._best.value if self._best.fresh else None

    def runs(self) -> list[Pin]:
        """The curves, cut at each change of the problem. All are given the last run's model."""
        if self._model is None:
            return []
        name, setups, best = self._history.document.name, self.trace.setups, finite(self.unconstrained_best)
        return [
            Pin("", self._model, tuple(points), setups[run], best if _same_fit(setups[run], setups[-1]) else None, name)
            for run, points in itertools.groupby(self.trace.points, lambda point: point["run"])
        ]

    def record(self) -> Pin | None:
        """The last run alone, with its steps counted from 0."""
        if not (found := self.runs()):
            return None
        points = found[-1].points
        own = ({k: v for k, v in p.items() if k != "run"} | {"step": p["step"] - points[0]["step"]} for p in points)
        return replace(found[-1], points=tuple(own))

    def start(self, steps: float) -> None:
        """Take that many more steps, carrying on from a pause."""
        self._history.document.require_finished()
        if self.run is None:
            self._history.checkpoint("training")
            if any(pin.points and pin.circuit is self._model for pin in self._history.document.pins):
                # The pin has these curves. The next run starts beside them, to be compared.
                self.clear()
            self._begin()
        self._runner.start(self, steps)

    def follow(self, before: Document, after: Document) -> None:
        """Keep up with an edit: another model or table starts afresh, another problem carries on from here."""
        if (before.circuit, before.table) != (after.circuit, after.table):
            self.clear()
        elif differences(before, after):
            self._lift(rules.required(before))
            if self.run is not None:
                self._begin()
            else:
                self.outcome, self.error = None, ""

    def _lift(self, entries: Iterable[Entry]) -> None:
        """If one of these is built in but no longer required, go back to the model that has all its states."""
        document = self._history.document
        if rules.lapsed(entries, document):
            self.latest = None
            self._history.adopt(replace(document, circuit=document.start), quietly=True)

    def _begin(self) -> None:
        # A model that was restored or opened may have come with a rule that is not ticked.
        self._lift(self._history.document.constraints)
        document = self._history.document
        if self.trace.points and self._last_problem and (changes := differences(self._last_problem, document)):
            self.trace.mark("; ".join(changes))
        self.run, self._last_problem = _Run(document), document
        self.outcome, self.error = None, ""

    def _seek_best(self, document: Document) -> None:
        key = (document.start, document.circuit.structure, document.table, document.settings)
        self._best.request(key, lambda: self._fit_freely(document, key))

    def _fit_freely(self, document: Document, key: Hashable) -> float | None:
        circuit, start = document.circuit, document.start
        # A model that was rebuilt or restored has a best of its own.
        from_start = circuit.structure is start.structure or rules.built_in(document.constraints, circuit, start)
        for step in steps_for(replace(document, circuit=start if from_start else circuit, constraints=(), valid=None)):
            if step.outcome is not None:
                return step.log_likelihood
            if not self._best.is_wanted(key) or self._history.deserted:
                break
        return None

    def advance(self, run: _Run) -> Step:
        if run.held is None:
            run.steps = run.steps or steps_for(run.document)
            run.held = next(run.steps)
            if run.held.index == 0:
                run.ruled_out = rules.ruled_out(run.document, run.held.circuit)
                run.setup = runs.setup_of(run.document, run.held.circuit)
        return run.held

    def publish(self, step: Step, seconds: float) -> float:
        assert self.run is not None
        self.run.held, self.run.shown, self.latest = None, self.run.shown + 1, step
        self.ruled_out, self._model = self.run.ruled_out, step.circuit
        # The best fit without constraints is just the refit that such a run avoids.
        if step.index == 0 and not any(note.kind == "nearest" for note in step.notes):
            self._seek_best(self.run.document)
        rest = self.first_step_seconds * _HASTE**self.run.shown - seconds
        self.trace.add(step, self.run.setup)
        self._history.adopt(replace(self._history.document, circuit=step.circuit), quietly=True)
        if step.outcome is not None:
            self.run, self.outcome = None, step.outcome
            self._runner.pause(self)
        elif step.index > 0:
            self._runner.count_step()
        if rest > _FRAME_SECONDS / 2 or time.monotonic() - self._notified > _FRAME_SECONDS:
            self._notified = time.monotonic()
            self._history.notify()
        return rest if step.index > 0 else 0

    def fail(self, message: str) -> None:
        self.run, self.error = None, message
