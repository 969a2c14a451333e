"""The history behind the live curves, in bounded memory."""

import math
from typing import Any

from workbench.engine.training.records import Step
from workbench.workspace.document import Setup

MAX_POINTS = 400
MAX_MARKS = 40


def finite(value: float | None) -> float | None:
    """JSON has no infinity or NaN."""
    return float(value) if value is not None and math.isfinite(value) else None


class Trace:
    """Steps numbered on across restarts. A long run is thinned evenly, keeping its ends and marked steps.

    Each change of the problem begins another run. A point's "run" is the position of that one in `setups`.
    """

    def __init__(self) -> None:
        self.points: list[dict[str, Any]] = []
        self.marks: list[dict[str, Any]] = []
        self.setups: list[Setup | None] = []
        self._stride = 1

    @property
    def step(self) -> int:
        return self.points[-1]["step"] if self.points else 0

    def mark(self, label: str) -> None:
        """Note a change at the present step."""
        if self.marks and self.marks[-1]["step"] == self.step:
            label = f"{self.marks[-1]['label']}; {label}"
        earlier = [mark for mark in self.marks if mark["step"] != self.step]
        self.marks = [*earlier, {"step": self.step, "label": label}][-MAX_MARKS:]

    def add(self, step: Step, setup: Setup | None = None) -> None:
        follows_change = step.index == 0 and self.marks and self.marks[-1]["step"] == self.step
        if not self.setups or follows_change:
            self.setups.append(setup)
        point = {
            "run": len(self.setups) - 1,
            # A restart measures the same model again, under the new constraints.
            "step": self.step + (step.index > 0),
            "train": finite(step.log_likelihood),
            "valid": finite(step.valid_log_likelihood),
            "penalty": finite(step.penalty),
            "violations": {text: finite(value) for text, value in step.violations.items()},
        }
        if len(self.points) >= MAX_POINTS:
            self._stride *= 2
        marked = {mark["step"] for mark in self.marks}
        kept = [old for old in self.points if old["step"] % self._stride == 0 or old["step"] in marked]
        # Of many restarts at one step, the curves need only the values before and after.
        if len(kept) > 1 and kept[-2]["step"] == point["step"]:
            kept.pop()
        self.points = [*kept, point]
