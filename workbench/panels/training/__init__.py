"""The training controls and the live curves."""

from dataclasses import asdict

from workbench.engine.constraints.units import relative
from workbench.engine.errors import Note, Remedy, check_choice, check_number
from workbench.engine.training.methods import METHODS, Rebuild
from workbench.engine.training.records import Run
from workbench.panels.panel import Panel, View
from workbench.workspace import rules, runs
from workbench.workspace.document import Document, Pin
from workbench.workspace.jobs.trace import finite

_BROKEN = 1e-6
_VISIBLE = 1e-3
_MOST_OVERLAID = 4


def _overlay(pin: Pin, document: Document) -> View:
    rows, facts = runs.coverage(pin.setup, document.table), runs.sentences(pin) or [pin.name]
    return {"name": runs.short_name(pin), "rows": rows, "facts": facts, "points": pin.points}


class Training(Panel):
    name, title, region = "training", "Training", "bottom"
    actions = ("train", "pause", "step", "reset", "set_method", "set_smoothing", "use_rebuild", "pin")

    def view(self) -> View:
        document, training = self.workspace.document, self.workspace.training
        outcome, ruled_out = training.outcome, training.ruled_out
        notes = [*outcome.notes, *self._smoothing_note(outcome)] if outcome else []
        offered = any(isinstance(note, Note) and note.remedy is Remedy.REBUILD for note in (*notes, training.error))
        return {
            "methods": list(METHODS),
            "settings": asdict(document.settings),
            "status": {
                "phase": training.phase,
                "text": self._status(),
                "error": training.error,
                "notes": notes,
                "offers_rebuild": offered and not METHODS[document.settings.method].changes_structure,
                "price": self._price(),
                "ruled_out": ruled_out.rows if outcome and ruled_out else None,
            },
            "pins": [_overlay(pin, document) for pin in runs.comparable(document)[-_MOST_OVERLAID:]],
            "curves": {
                "points": training.trace.points,
                "marks": training.trace.marks,
                "best": finite(training.unconstrained_best),
                "rows": [runs.coverage(setup, document.table) for setup in training.trace.setups],
                "rows_left": ruled_out.left if ruled_out and ruled_out.rows else None,
                "listed": [entry.text for entry in document.constraints],
            },
        }

    def _smoothing_note(self, outcome: Run) -> list[str]:
        """Of the last run alone, since an earlier one may have been over other rows."""
        document = self.workspace.document
        fits = [fit for fit in outcome.history["log_likelihood"] if finite(fit) is not None]
        if document.ticked or not document.settings.smoothing or not fits or fits[0] - fits[-1] < _VISIBLE:
            return []
        return ["The fit to the training rows fell, because smoothing keeps some probability for rows not yet seen."]

    def _price(self) -> float | None:
        """A run that ends with a required constraint broken has bought nothing. A hard rule is paid for in rows."""
        document, training = self.workspace.document, self.workspace.training
        if training.outcome is None or training.latest is None or not document.ticked:
            return None
        if training.ruled_out and training.ruled_out.only_rules:
            return None
        violations = training.latest.violations
        broken = any(relative(violations[entry.text]) > _BROKEN for entry in rules.required(document))
        return None if broken else finite(training.outcome.price)

    def _status(self) -> str:
        training, ticked = self.workspace.training, self.workspace.document.ticked
        step = f"step {training.trace.step:,}"
        if training.warming_up:
            return "Warming up (slow only the first time)…"
        if training.outcome is not None:
            if len(training.outcome.conflict) > 1:
                return "Stopped: the constraints conflict"
            if not training.outcome.converged:
                return f"Stopped at {step} without converging"
            return f"Converged at {step}" + ("" if ticked else ", with no constraint ticked")
        return {
            "ready": "Press Train" if ticked else "Tick a constraint, then press Train",
            "running": f"Training, {step}",
            "paused": f"Paused at {step}",
            "failed": "Could not train",
        }[training.phase]

    def train(self) -> None:
        self.workspace.train()

    def pause(self) -> None:
        self.workspace.pause()

    def step(self) -> None:
        self.workspace.train(steps=1)

    def reset(self) -> None:
        self.workspace.reset()

    def pin(self) -> None:
        """Keep the last run or, if there are no curves, the present model."""

        def change(document: Document) -> Document:
            document.require_finished()
            return runs.pinned(document, self.workspace.training.record())

        self.workspace.edit("pinning the run", change)

    def set_method(self, value: str) -> None:
        check_choice("The method", value, METHODS)
        self.workspace.edit("changing the method", lambda document: document.with_settings(method=value))

    def use_rebuild(self) -> None:
        with self.workspace.lock:
            self.workspace.document.require_finished()
            self.set_method(Rebuild.name)
            self.train()

    def set_smoothing(self, value: float) -> None:
        smoothing = check_number("Smoothing", value)
        self.workspace.edit("changing the smoothing", lambda document: document.with_settings(smoothing=smoothing))
