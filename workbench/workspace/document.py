"""What a user has on the screen, as immutable plain data. Undo keeps these, and saving writes one."""

from __future__ import annotations

import functools
import hashlib
import uuid
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from workbench.drafts.comments import Comments
from workbench.drafts.draft import Draft
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import DEFAULT_WEIGHT, Constraint
from workbench.engine.errors import WorkbenchError, check_choice, check_flag, check_number, check_whole, shorten
from workbench.engine.tables.frames import is_narrow, widened
from workbench.engine.tables.preparing import prepare
from workbench.engine.tables.values import plain
from workbench.engine.training.methods import METHODS
from workbench.workspace import rebinning
from workbench.workspace.evidence import Query
from workbench.workspace.preparation import Preparation


@dataclass(frozen=True)
class Origin:
    """The file that a table was read from, with `read_table`'s options."""

    path: str
    options: dict[str, Any]
    sha256: str


@dataclass(frozen=True)
class Stamp:
    """What a run keeps of a table. Tables with the same cells have the same digest."""

    name: str
    rows: int
    digest: str


@dataclass(frozen=True, eq=False)
class Data:
    """A table and where it came from. Compared by identity, so comparing documents never reads the rows."""

    name: str
    frame: pd.DataFrame
    origin: Origin | None = None
    # The table as it was opened, if this one was prepared from it.
    raw: Data | None = None

    def __post_init__(self) -> None:
        # So that the screen, the saved file and the script all spell a float32 alike.
        if any(map(is_narrow, self.frame.dtypes)):
            frame = self.frame.copy(deep=False)
            for name, cells in self.frame.items():
                frame[name] = widened(cells)
            object.__setattr__(self, "frame", frame)

    @property
    def source(self) -> Data:
        return self.raw or self

    def prepared(self, preparation: Preparation) -> Data:
        columns = preparation.corrections(self.frame)
        return Data(self.name, prepare(self.frame, columns), raw=self) if columns else self

    @functools.cached_property
    def stamp(self) -> Stamp:
        digest = hashlib.sha256()
        for name, column in self.frame.items():
            codes, values = pd.factorize(column)
            digest.update(ascii([name, *map(plain, values)]).encode() + codes.astype("<i4").tobytes())
        return Stamp(self.name, len(self.frame), digest.hexdigest())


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
    keep_arrows: bool = True

    def checked(self) -> Settings:
        check_choice("The method", self.method, METHODS)
        smoothing, seed = check_number("Smoothing", self.smoothing), check_whole("seed", self.seed)
        return Settings(self.method, smoothing, seed, check_flag("keep_arrows", self.keep_arrows))


@dataclass(frozen=True)
class Setup:
    """What a run was given."""

    constraints: tuple[Entry, ...]
    settings: Settings
    table: Stamp
    valid: Stamp | None
    # The training rows that its model allows. Its likelihood is over these.
    covered: int


@dataclass(frozen=True, eq=False)
class Pin:
    """A run kept for comparison. A model that was pinned untrained has no points and no setup."""

    name: str
    circuit: Circuit
    points: tuple[dict[str, Any], ...] = ()
    setup: Setup | None = None
    # The likelihood of the best fit without constraints.
    best: float | None = None
    # The name of the circuit that it was trained from.
    model: str = ""


@dataclass(frozen=True)
class Learning:
    """The Learn panel's choices."""

    target: str | None = None
    learner: str = "default"
    vtree: str = "auto"
    # Whether a learner that takes constraints is given the ticked ones.
    constrained: bool = True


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
    preparation: Preparation = field(default_factory=Preparation)
    # The drawing, if `circuit` came from one. While it is unfinished, `circuit` is the last that it made.
    draft: Draft | None = None
    pins: tuple[Pin, ...] = ()
    # In the text of the drawing, or of the circuit if that is finished.
    comments: Comments = ()
    query: Query = field(default_factory=Query)
    # The lecturer's words, in Markdown, for the top of a page to hand out.
    text: str = ""
    # What was typed in answer to an exercise.
    answer: str = ""
    # Edits keep this, and opening something changes it. It is not saved.
    work: uuid.UUID = field(default_factory=uuid.uuid4, compare=False, repr=False)

    @property
    def question(self) -> Query:
        """As much of the query as applies to the present circuit."""
        return self.query.about(self.circuit)

    def as_new_work(self) -> Document:
        return replace(self, work=uuid.uuid4())

    def require_finished(self) -> None:
        if self.draft is not None:
            raise WorkbenchError("The drawing is unfinished. The Edit tab lists what it lacks, and Undo goes back.")

    def require_table(self, purpose: str = "") -> Data:
        if self.table is None:
            raise WorkbenchError(f"There is no data{purpose}. Open a table.")
        return self.table

    @property
    def own_valid(self) -> Data | None:
        """The held-out table as it was opened, unless it is a part of the training table."""
        is_split = self.valid and self.table and self.valid.source is self.table.source
        return None if is_split or not self.valid else self.valid.source

    def with_data(self, table: Data | None, valid: Data | None, preparation: Preparation) -> Document:
        """From tables as they were opened. A held-out table takes the place of any split."""
        if table is not None:
            preparation = preparation.fitted(table.frame, None if valid else self.settings.seed)
        table, valid = (data and data.prepared(preparation) for data in (table, valid))
        if table is not None and table.frame.empty:
            raise WorkbenchError("That would leave the table empty. Keep at least one column and one row.")
        if table is not None and valid is None and preparation.held_out:
            parts = preparation.split(table.frame, self.settings.seed)
            table, valid = (Data(table.name, part, raw=table.source) for part in parts)
        known = table is None or self.learning.target in (None, *table.frame.columns)
        learning = self.learning if known else Learning()
        return replace(self._following(preparation), table=table, valid=valid, learning=learning)

    def _following(self, preparation: Preparation) -> Document:
        moved = rebinning.moves(self.preparation, preparation, self.circuit)
        if not moved or self.draft is not None:
            return replace(self, preparation=preparation)
        circuit = rebinning.moved_circuit(self.circuit, moved)
        start = circuit if self.start is self.circuit else rebinning.moved_circuit(self.start, moved)
        entries = tuple(replace(entry, text=rebinning.moved_text(entry.text, moved)) for entry in self.constraints)
        return replace(self, preparation=preparation, circuit=circuit, start=start, constraints=entries)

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

    def with_text(self, text: str) -> Document:
        if not isinstance(text, str):
            raise WorkbenchError(f"The text is {shorten(repr(text))}. Give a string of Markdown.")
        return replace(self, text=text)

    def with_settings(self, **changes: Any) -> Document:
        return replace(self, settings=replace(self.settings, **changes))
