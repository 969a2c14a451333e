"""The training controls and the live curves."""

from dataclasses import asdict, replace

from workbench.engine.errors import check_choice, check_number
from workbench.engine.learning.training import METHODS
from workbench.panels.panel import Panel, View
from workbench.panels.trace import finite


class Training(Panel):
    name, title, region = "training", "Training", "bottom"
    actions = ("train", "pause", "step", "reset", "set_method", "set_smoothing")

    def view(self) -> View:
        document, trainer = self.state.document, self.state.trainer
        outcome = trainer.outcome
        return {
            "methods": list(METHODS),
            "settings": asdict(document.settings),
            "status": {
                "phase": trainer.phase,
                "text": self._status(),
                "error": trainer.error,
                "notes": list(outcome.notes) if outcome else [],
                "price": finite(outcome.price) if outcome and document.ticked else None,
            },
            "curves": {
                "points": trainer.trace.points,
                "marks": [asdict(mark) for mark in trainer.trace.marks],
                "best": finite(trainer.unconstrained_best),
                "listed": [entry.text for entry in document.constraints],
            },
        }

    def _status(self) -> str:
        trainer, ticked = self.state.trainer, self.state.document.ticked
        step = f"step {trainer.trace.step:,}"
        if trainer.warming_up:
            return "Warming up (slow only the first time)…"
        if trainer.outcome is not None:
            if not trainer.outcome.converged:
                return f"Stopped at {step} without converging"
            return f"Converged at {step}" + ("" if ticked else ", with no constraint ticked")
        return {
            "ready": "Press Train" if ticked else "Tick a constraint, then press Train",
            "running": f"Training, {step}",
            "paused": f"Paused at {step}",
            "failed": "Could not train",
        }[trainer.phase]

    def train(self) -> None:
        with self.state.lock:
            self.state.trainer.start()
            self.state.notify()

    def pause(self) -> None:
        with self.state.lock:
            self.state.trainer.pause()
            self.state.notify()

    def step(self) -> None:
        with self.state.lock:
            self.state.trainer.start(steps=1)
            self.state.notify()

    def reset(self) -> None:
        """Back to the weights as opened, with empty curves."""
        with self.state.lock:
            self.state.trainer.clear()
            self.state.edit("the reset", lambda document: replace(document, circuit=document.start))
            self.state.notify()

    def set_method(self, value: str) -> None:
        check_choice("The method", value, METHODS)
        self.state.edit("changing the method", lambda document: document.with_settings(method=value))

    def set_smoothing(self, value: float) -> None:
        smoothing = check_number("Smoothing", value)
        self.state.edit("changing the smoothing", lambda document: document.with_settings(smoothing=smoothing))
