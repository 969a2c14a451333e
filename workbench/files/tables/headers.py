"""Finding the table in a sheet: below any title, with or without a header, and without its empty columns."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from workbench.engine.errors import listing, warn
from workbench.engine.tables.encoding import default_names
from workbench.engine.tables.numerals import is_number
from workbench.files.source import Source
from workbench.files.tables.cells import is_gap, label
from workbench.files.tables.grid import BLANK, Grid

_MOST_TITLE_ROWS = 30
_UNLIKELY = 1e-3


def find_table(
    source: Source, grid: Grid, header: bool | None, missing: Collection[str], titled: bool
) -> tuple[list[str], Grid]:
    """The columns' names and the rows of data. Unless `titled`, nothing comes before the header."""
    whole, grid = grid, grid.rows(slice(_title_rows(grid, header, missing) if titled else 0, None))
    _check_widths(source, grid)
    has_header = _is_header(grid, missing) if header is None else header
    if has_header is None:
        raise source.doubt(
            f"the first row ({listing(grid.row(0), 5)}) may be the columns' names or data. Give header=True or "
            "header=False.",
            int(grid.lines[0]),
        )
    dropped = whole.cells[: len(whole.cells) - len(grid.cells)]
    if not has_header and header is None and len(dropped) and np.count_nonzero(dropped[-1]) > 1:
        # That was no title, but a header or a row with cells lacking.
        _check_widths(source, whole.rows(slice(len(dropped) - 1, None)))
    grid = grid.columns(np.flatnonzero(grid.cells.any(axis=0)))
    if has_header and _has_index(grid):
        grid = grid.columns(np.arange(1, grid.cells.shape[1]))
    defaults = default_names(grid.cells.shape[1])
    if not has_header:
        return defaults, grid
    line, given = int(grid.lines[0]), grid.row(0)
    names = defaults if _is_numbering(given) else [label(n) if n else d for n, d in zip(given, defaults, strict=True)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise source.doubt(
            f"more than one column is called {listing(twice)}. Give them distinct names, or header=False if this row "
            "is data.",
            line,
        )
    # Files that were joined end to end repeat their header.
    rows = np.flatnonzero((grid.cells != grid.cells[0]).any(axis=1) | all(map(is_number, given)))
    if not len(rows := rows[rows > 0]):
        raise source.doubt("it has column names but no rows. Add some, or give header=False.", line)
    grid = grid.rows(rows)
    if header is None and (_words_over_numbers(grid, missing) > 1 or _is_second_header(grid, missing)):
        raise source.doubt(
            "this looks like a second row of names or units. Delete it, or give skip= to start from it, or "
            "header=True if it is data.",
            int(grid.lines[0]),
        )
    return names, _without_total(source, grid)


def _is_numeric(words: list[str], missing: Collection[str]) -> bool:
    return any(map(is_number, words[:20])) and all(is_number(word) or is_gap(word, missing) for word in words[:1000])


def _words_over_numbers(grid: Grid, missing: Collection[str]) -> int:
    top = grid.rows(slice(1000))
    words = (at for at, word in enumerate(top.row(0)) if not is_number(word) and not is_gap(word, missing))
    return sum(len(top.cells) > 3 and _is_numeric(top.distinct(at, 1), missing) for at in words)


def _without_total(source: Source, grid: Grid) -> Grid:
    last = grid.row(-1)
    is_total = last[0].casefold().rstrip(":") in ("total", "totals", "sum", "grand total") and any(map(is_number, last))
    if not is_total or len(grid.cells) < 3 or grid.cells[-1, 0] in grid.cells[:-1, 0]:
        return grid
    warn(source.located("this row of totals was left out.", int(grid.lines[-1])))
    return grid.rows(slice(-1))


def _is_second_header(grid: Grid, missing: Collection[str]) -> bool:
    """A title with as many words as the table has columns looks like a header, and so does any over one column."""
    height, width = grid.cells.shape
    if height <= 10 or any(cell in column for cell, column in zip(grid.cells[0], grid.cells[1:].T, strict=True)):
        return False
    votes = _votes(grid, missing)
    if votes["over numbers"] + votes["new label"] < width:
        return False
    # How likely it is that a row of data has, in every column, a value that no other row has.
    chance = np.prod([np.sum(np.unique(column, return_counts=True)[1] == 1) / height for column in grid.cells.T])
    return bool(width == 1 or chance < _UNLIKELY)


def _has_index(grid: Grid) -> bool:
    """Whether the first column is the unnamed row numbers that pandas and R write."""
    if (
        grid.cells.shape[1] < 2
        or len(grid.cells) < 3
        or grid.cells[0, 0] != BLANK
        or (start := grid.row(1)[0]) not in ("0", "1")
    ):
        return False
    return all(grid.words[cell] == str(number) for number, cell in enumerate(grid.cells[1:, 0], int(start)))


def _title_rows(grid: Grid, header: bool | None, missing: Collection[str]) -> int:
    """The rows above the first full one, if that is a header. Failing that, only what cannot be a row of the table."""
    top = grid.rows(slice(1000))
    used, counts = top.cells[min(_MOST_TITLE_ROWS, len(top.cells) // 2) :].any(axis=0), np.bincount(grid.widths)
    usual, first = len(counts) - 1 - int(counts[::-1].argmax()), int(used.argmax())
    # A header may leave its first cell blank.
    needed = used & (np.arange(len(used)) != first) if used.sum() > 1 else used
    for row in range(min(len(top.cells) - 1, _MOST_TITLE_ROWS) if header is not False else 0):
        if top.cells[row, needed].all():
            votes = _votes(top.rows(slice(row, None)), missing)
            is_names = votes["over numbers"] + votes["new label"] and not (votes["recurs"] or votes["label recurs"])
            if row == 0 or is_names:
                return row
            break
    for row in range(min(len(top.cells) - 1, _MOST_TITLE_ROWS)):
        filled = np.flatnonzero(top.cells[row])
        word, below = top.words[top.cells[row, filled[0]]], top.rows(slice(row + 1, None))
        others = below.distinct(filled[0])
        is_new = not is_number(word) and not is_gap(word, missing) and word not in others
        misfit = grid.widths[row] != usual and filled[-1] != np.flatnonzero(used)[-1] and row + 2 < len(top.cells)
        could_be_a_cell = (
            len(others) > len(below.cells) / 2
            and not _is_numeric(others, missing)
            and _is_header(below, missing) is not True
        )
        lone = len(filled) == 1 < used.sum() and header is None and not could_be_a_cell and filled[0] <= first
        if not is_new or not (misfit or lone):
            return row
    return 0


def _check_widths(source: Source, grid: Grid) -> None:
    """Blank cells at the end of a row may come and go."""
    first, needed = int(grid.widths[0]), int(np.flatnonzero(grid.cells[:1000].any(axis=0))[-1]) + 1
    wrong = np.flatnonzero((grid.widths < min(first, needed)) | grid.cells[:, first:].any(axis=1))
    if len(wrong):
        raise source.doubt(
            f"this row has {grid.widths[wrong[0]]} cells, but the first has {first}. Give every row the same number, "
            "and quote cells that hold the delimiter. If the file was split wrongly, give delimiter= or skip=.",
            int(grid.lines[wrong[0]]),
        )


def _is_numbering(names: list[str]) -> bool:
    """What pandas writes over unnamed columns."""
    return names == [str(number) for number in range(len(names))]


def _votes(grid: Grid, missing: Collection[str]) -> Counter[str]:
    """How the cells of the first row compare with those below them."""
    first, votes = grid.row(0), Counter[str]()
    below = grid.rows(np.flatnonzero((grid.cells != grid.cells[0]).any(axis=1)))
    repeats = len(grid.cells) - len(below.cells) > 1
    for column, word in enumerate(first):
        if word in missing or grid.cells[0, column] == BLANK:
            continue
        others = [other for other in below.distinct(column) if other not in missing]
        if is_number(word):
            votes["recurs" if word in others or repeats else "number"] += 1
        elif _is_numeric(others, missing):
            votes["over numbers"] += not is_gap(word, missing)
        elif repeats or word.casefold() in map(str.casefold, others):
            votes["label recurs"] += 1
        else:
            votes["new label" if 2 * len(others) <= len(below.cells) else "unique"] += 1
    votes["repeated"] = repeats
    return +votes


def _is_header(grid: Grid, missing: Collection[str]) -> bool | None:
    """None if there is no telling."""
    first, votes = grid.row(0), _votes(grid, missing)
    for_data = votes["recurs"] + votes["label recurs"]
    for_header = votes["over numbers"] + votes["new label"]
    numbers = first[1:] if _has_index(grid) else first
    if _is_numbering(numbers) and (
        numbers != first
        or (len(first) > 2 and first[-1] not in grid.distinct(len(first) - 1, 1) and len(grid.cells) > 3)
    ):
        return True
    if votes["over numbers"] and (votes["repeated"] or for_header >= for_data):
        return True
    if (
        not for_data
        and not votes["number"]
        and (for_header or 2 * first.count("") <= len(first) or not votes["unique"])
    ):
        return bool(for_header or votes["unique"])
    if not for_data and not votes["number"]:
        return None
    if not votes["over numbers"] and (for_data > for_header or not (for_header or votes["unique"])):
        return False
    return True if for_header + votes["unique"] > 2 * (for_data + votes["number"]) else None
