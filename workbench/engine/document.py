"""What a user has on the screen, as immutable plain data. Undo keeps these, and saving writes one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import DEFAULT_WEIGHT, Constraint
from workbench.engine.errors import WorkbenchError, shorten


@dataclass(frozen=True, eq=False)
class Data:
    """A table and where it came from. Compared by identity, so comparing documents never reads the rows."""

    name: str
    frame: pd.DataFrame


@dataclass(frozen=True)
class Entry:
    """A line of the constraint list. The weight counts only while it is soft."""

    text: str
    on: bool = True
    hard: bool = True
    weight: float = DEFAULT_WEIGHT

    @staticmethod
    def of(constraint: Constraint) -> Entry:
        if constraint.weight is None:
            return Entry(constraint.text)
        return Entry(constraint.text, hard=False, weight=constraint.weight)

    @property
    def constraint(self) -> Constraint:
        return Constraint(self.text, weight=None if self.hard else self.weight)


@dataclass(frozen=True)
class Settings:
    method: str = "lagrangian"
    smoothing: float = 1.0
    seed: int = 0


@dataclass(frozen=True)
class Learning:
    """The Learn panel's choices."""

    target: str | None = None
    learner: str = "default"
    vtree: str = "auto"


@dataclass(frozen=True)
class Document:
    """`circuit` is the model as trained so far, and `start` the one that Reset returns to."""

    name: str
    circuit: Circuit
    start: Circuit
    table: Data | None = None
    valid: Data | None = None
    constraints: tuple[Entry, ...] = ()
    settings: Settings = Settings()
    example: str | None = None
    learning: Learning = Learning()

    @property
    def ticked(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.constraints if entry.on)

    def entry(self, text: str) -> Entry:
        for entry in self.constraints:
            if entry.text == text:
                return entry
        raise WorkbenchError(f"{shorten(text)!r} is not in the list of constraints. Add it first.")

    def adding(self, entry: Entry) -> Document:
        """With one more constraint. One with the same text gives up its place."""
        entries = {listed.text: listed for listed in (*self.constraints, entry)}
        return replace(self, constraints=tuple(entries.values()))

    def removing(self, text: str) -> Document:
        return replace(self, constraints=tuple(entry for entry in self.constraints if entry.text != text))

    def with_settings(self, **changes: Any) -> Document:
        return replace(self, settings=replace(self.settings, **changes))
