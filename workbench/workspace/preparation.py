"""The Data panel's choices, and the cuts that follow from them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import pandas as pd

from workbench.engine.tables.binning import as_numbers, mdl_cuts, quantile_cuts
from workbench.engine.tables.measurements import has_infinities, holds_numbers, is_measurement
from workbench.engine.tables.preparing import NUMBER_KINDS, Column, prepare
from workbench.engine.tables.splitting import hold_out, old_hold_out

# So many equally full bins, or the name of the column whose classes the bins should tell apart.
BinRule = int | str
# How gaps are filled for showing and exporting: not at all, with the mean or likeliest label, or by drawing.
FILLINGS = ("", "best", "draw")


@dataclass(frozen=True)
class Preparation:
    """Corrections to columns, and the share of the rows that is held out."""

    columns: tuple[Column, ...] = ()
    held_out: float = 0.0
    # Columns that are left out. Their corrections wait for them.
    unticked: frozenset[str] = frozenset()
    # Where a column has a rule, its cuts are what the rule gave on the training rows. Other cuts were typed.
    rules: dict[str, BinRule] = field(default_factory=dict)
    # Whether the rows are held out as in format version 1. It lasts until the share or the table changes.
    old_split: bool = False
    filling: str = ""

    def holding_out(self, share: float) -> Preparation:
        return self if share == self.held_out else replace(self, held_out=share, old_split=False)

    def split(self, frame: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        return (old_hold_out if self.old_split else hold_out)(frame, self.held_out, seed=seed)

    def column(self, name: str) -> Column:
        return next((column for column in self.columns if column.name == name), Column(name))

    def changing(self, column: Column) -> Preparation:
        columns = {listed.name: listed for listed in (*self.columns, column)}
        return replace(self, columns=tuple(listed for name, listed in columns.items() if listed != Column(name)))

    def ticking(self, name: str, used: bool) -> Preparation:
        return replace(self, unticked=self.unticked - {name} if used else self.unticked | {name})

    def cutting(self, name: str, how: BinRule | tuple[float, ...] | None) -> Preparation:
        """By a rule, at these cuts, or not at all. A rule has no cuts until it is `fitted`."""
        rules = {other: rule for other, rule in self.rules.items() if other != name}
        if isinstance(how, BinRule):
            rules[name], how = how, ()
        return replace(self.changing(replace(self.column(name), cuts=how)), rules=rules)

    def includes(self, other: Preparation) -> bool:
        """Whether it has every choice about columns that the other has, wherever their rules have cut."""
        return self.unticked >= other.unticked and all(
            self._choice(column.name) == other._choice(column.name) for column in other.columns
        )

    def _choice(self, name: str) -> tuple[Column, object]:
        column = self.column(name)
        return replace(column, cuts=None), self.rules.get(name, column.cuts)

    def corrections(self, frame: pd.DataFrame) -> list[Column]:
        """What `prepare` is to do to a table as it was opened."""
        used = [column for column in self.columns if column.name not in self.unticked and column.name in frame]
        return used + [Column(name, "unused") for name in frame.columns if name in self.unticked]

    def numeric(self, prepared: pd.DataFrame) -> list[str]:
        """The columns that are numeric only because their type says so."""
        typed = (prepared[c.name] for c in self.columns if c.kind in NUMBER_KINDS and c.name in prepared)
        unsure = (cells for cells in typed if holds_numbers(cells) and not is_measurement(cells))
        return [str(cells.name) for cells in unsure if not has_infinities(cells)]

    def training_rows(self, frame: pd.DataFrame, columns: list[Column], seed: int | None) -> pd.DataFrame:
        """Just these columns, corrected as they say. With a `seed`, rows are held out as in the whole table."""
        counts = [column for column in self.corrections(frame) if column.kind == "counts"]
        needed = {column.name: column for column in (*columns, *counts)}
        rows = prepare(frame[list(needed)], needed.values())
        return self.split(rows, seed)[0] if self.held_out and seed is not None else rows

    def fitted(self, frame: pd.DataFrame, seed: int | None) -> Preparation:
        """With each rule's cuts taken from the training rows. `seed` is None if another table is held out."""
        rules = {name: rule for name, rule in self.rules.items() if name in frame and name not in self.unticked}
        fitted = self
        # A class may itself be cut into equal bins, so those come first.
        for by_class in (False, True):
            due = {name: rule for name, rule in rules.items() if isinstance(rule, str) == by_class}
            if not due:
                continue
            names = [*due, *(rule for rule in due.values() if rule in frame)]
            columns = [replace(c, cuts=None) if c.name in due else c for c in map(fitted.column, map(str, names))]
            rows = self.training_rows(frame, columns, seed)
            for name, rule in due.items():
                fitted = fitted.changing(replace(fitted.column(name), cuts=_cuts(rows, name, rule)))
        return fitted


def _cuts(rows: pd.DataFrame, name: str, rule: BinRule) -> tuple[float, ...]:
    numbers = as_numbers(rows[name])
    if isinstance(rule, int):
        return tuple(quantile_cuts(numbers, rule).tolist())
    return tuple(mdl_cuts(numbers, pd.factorize(rows[rule])[0]).tolist()) if rule in rows else ()
