"""A sheet of cells as text, before anything is known of titles, headers or types."""

import itertools
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from workbench.engine.arrays import Ints
from workbench.engine.tables.preparing import MAX_CELLS
from workbench.files.source import Source

MAX_COLUMNS = 100_000
BLANK = 0
# Put before a cell that its file declares to be text. Alone it is a gap that keeps its row.
VERBATIM = "\x01"


@dataclass(frozen=True)
class Grid:
    """Each cell is a position in `words`, so every distinct spelling is examined once. Blank rows are left out."""

    words: list[str]
    verbatim: set[int]
    cells: Ints
    # For each row, its line in the file and how many cells it had.
    lines: Ints
    widths: Ints

    def row(self, number: int) -> list[str]:
        return [self.words[cell] for cell in self.cells[number]]

    def rows(self, which: slice | Ints) -> "Grid":
        return replace(self, cells=self.cells[which], lines=self.lines[which], widths=self.widths[which])

    def columns(self, which: Ints) -> "Grid":
        return replace(self, cells=self.cells[:, which])

    def distinct(self, column: int, first_row: int = 0) -> list[str]:
        return [self.words[cell] for cell in pd.unique(self.cells[first_row:, column])]


def grid_of(source: Source, rows: Iterable[tuple[int, Sequence[str]]]) -> Grid:
    """From each row's line number and cells. Spaces around a cell are dropped."""
    spellings = defaultdict[str, int](itertools.count().__next__)
    codes, lines, widths, widest = array("i"), [], [], 0
    for line, cells in filter(lambda row: any(row[1]), rows):
        codes.extend(map(spellings.__getitem__, cells))
        lines.append(line)
        widths.append(len(cells))
        if (widest := max(widest, len(cells))) > MAX_COLUMNS or widest * len(lines) > MAX_CELLS:
            raise source.too_large(f"{MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells", line)
    positions, counts, table = {"": BLANK}, np.array(widths, int), np.zeros((len(lines), widest), np.int32)
    cleaned = np.array([positions.setdefault(clean(word), len(positions)) for word in spellings], np.int32)
    table[np.arange(widest) < counts[:, None]] = cleaned[np.asarray(codes)]
    verbatim = {at for word, at in positions.items() if word.startswith(VERBATIM)}
    grid = Grid([word.removeprefix(VERBATIM) for word in positions], verbatim, table, np.array(lines, int), counts)
    if not (filled := table.any(axis=1)).any():
        raise source.error("it is empty. Choose a file with rows in it.")
    return grid if filled.all() else grid.rows(np.flatnonzero(filled))


def clean(word: str) -> str:
    """Spellings that look alike on the screen are made one."""
    if word.startswith(VERBATIM):
        return word
    if not word.isascii():
        word = unicodedata.normalize("NFC", word).replace("\xa0", " ").replace("\u200b", "").replace("\ufeff", "")
    return word.strip()
