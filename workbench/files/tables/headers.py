"""Finding the table in a sheet: its names, and what stands above, below and beside its rows."""

import re
from collections.abc import Collection

import numpy as np

from workbench.engine.errors import listing, repeats
from workbench.engine.tables.encoding import default_names
from workbench.engine.tables.numerals import is_number
from workbench.files.source import Source
from workbench.files.tables.cells import is_gap, label
from workbench.files.tables.grid import BLANK, Grid

_MOST_TITLE_ROWS = 30
_NEW_WORDS, _KNOWN = {"new label", "identifier"}, {"known label", "known number"}
_NOTE = re.compile(r"[#*†©]|[^\W\d][\w ()]*:( |$)")
_UNIT = re.compile(r"-+|\(.*\)|\[.*\]")
_TOTAL = re.compile(r"(totals?|sum|grand total):?", re.IGNORECASE)


def find_table(
    source: Source, grid: Grid, header: bool | None, missing: Collection[str], titled: bool
) -> tuple[list[str], Grid]:
    """The columns' names and the rows of data. Unless `titled`, nothing comes before the header."""
    whole, start = grid, _title_rows(grid, header, missing) if titled else 0
    grid = _without_footer(source, grid.rows(slice(start, None)), header, missing)
    _check_widths(source, grid)
    has_header, is_sure = _is_header(grid, missing) if header is None else (header, True)
    line, first = int(grid.lines[0]), f"the first row ({listing(grid.row(0), 5)})"
    if has_header is None:
        raise source.doubt(f"{first} may be the columns' names or data. Give header=True or header=False.", line)
    if not is_sure:
        taken = "the columns' names" if has_header else "data"
        kind = "labels for names" if has_header and not any(map(is_number, grid.row(0))) else "warning"
        source.caution(f"{first} is read as {taken}. If that is wrong, give header={not has_header}.", line, kind)
    if not has_header and header is None and start and np.count_nonzero(whole.cells[start - 1]) > 1:
        _check_widths(source, whole.rows(slice(start - 1, None)))  # No title, but a row with cells lacking.
    grid = grid.columns(np.flatnonzero(grid.cells.any(axis=0)))
    grid = grid.columns(np.arange(has_header and _has_index(grid), grid.cells.shape[1]))
    given, defaults = grid.row(0), default_names(grid.cells.shape[1])
    if not has_header:
        return defaults, grid
    names = [label(name) or default for name, default in zip(given, defaults, strict=True)]
    names = defaults if given == [*map(str, range(len(given)))] else names  # As pandas numbers unnamed columns.
    if twice := listing(repeats(names)):
        raise source.doubt(f"more than one column is called {twice}. Rename them, or give header=False.", line)
    # Files that were joined end to end repeat their header.
    rows = np.flatnonzero((grid.cells != grid.cells[0]).any(axis=1) | all(map(is_number, given)))
    if not len(rows := rows[rows > 0]):
        raise source.doubt("it has column names but no rows. Add some, or give header=False.", line)
    return names, grid.rows(rows) if header else _without_units(source, grid.rows(rows), missing)


def _are_numbers(words: list[str], missing: Collection[str]) -> bool:
    return any(map(is_number, words[:20])) and all(is_number(word) or is_gap(word, missing) for word in words[:1000])


def _kinds(grid: Grid, missing: Collection[str], few: int = 0) -> list[str]:
    """What each cell of the first row is, beside those below it. Gaps are left out. `few` labels are no identifiers."""
    below, kinds = grid.rows(np.flatnonzero((grid.cells != grid.cells[0]).any(axis=1))), []
    is_repeated = len(grid.cells) - len(below.cells) > 1
    for column, word in enumerate(grid.row(0)):
        others = [other for other in below.distinct(column) if other not in missing]
        if is_number(word) and word not in missing:
            kinds.append("known number" if is_repeated or word in others else "new number")
        elif _are_numbers(others, missing):
            kinds += [] if is_gap(word, missing) else ["over numbers"]
        elif word not in missing and (is_repeated or word.casefold() in map(str.casefold, others)):
            kinds.append("known label")
        elif word not in missing:
            kinds.append("identifier" if len(others) > max(few, len(below.cells) / 2) else "new label")
    return kinds


def _is_header(grid: Grid, missing: Collection[str]) -> tuple[bool | None, bool]:
    """The answer, or None if there is no telling, and whether it is sure. The manual lists these rules."""
    first, indexed, has_numbers = grid.row(0), _has_index(grid), any(map(is_number, grid.row(0)))
    kinds = _kinds(grid, missing, 0 if has_numbers or "" in first else 2)
    new, known = (sum(kind in pair for kind in kinds) for pair in (_NEW_WORDS, _KNOWN))
    outgrown = min(len(first), len(grid.cells) - 1) > 2 and first[-1] not in grid.distinct(-1, 1)
    if first[indexed:] == [*map(str, range(len(first) - indexed))] and (indexed or outgrown):
        return True, True
    if "over numbers" in kinds:
        return True if 2 * kinds.count("known number") <= len(kinds) else None, True
    if 3 * new > 2 * len(kinds):
        return True if "new label" in kinds or 2 * len(kinds) >= len(first) else None, not has_numbers
    if new and not known:
        return None, True
    could_be_names = new and not repeats(first) and ("new label" in kinds or not has_numbers)
    return bool(could_be_names and "new label" in kinds and not has_numbers), not could_be_names


def _title_rows(grid: Grid, header: bool | None, missing: Collection[str]) -> int:
    """The rows above the first full one, if that has only names. Failing that, what cannot be a row of the table."""
    top, most = grid.rows(slice(1000)), min(len(grid.cells) - 1, _MOST_TITLE_ROWS)
    used = np.flatnonzero(top.cells[min(_MOST_TITLE_ROWS, len(top.cells) // 2) :].any(axis=0))
    # A header may leave its first cell blank.
    full = np.flatnonzero(top.cells[:most, used[len(used) > 1 :]].all(axis=1) & (header is not False))
    kinds = set(_kinds(top.rows(slice(full[0], None)), missing)) if len(full) and full[0] else set()
    if len(full) and (not full[0] or (kinds & {"over numbers", "new label"} and not kinds & _KNOWN)):
        return int(full[0])
    usual = max(np.flatnonzero((counts := np.bincount(grid.widths)) == counts.max()))
    for row in range(most):
        filled, below = np.flatnonzero(top.cells[row]), top.rows(slice(row + 1, None))
        kinds = set(_kinds(top.rows(slice(row, None)).columns(filled[:1]), missing))
        misfit = grid.widths[row] != usual and filled[-1] != used[-1] and row + 2 < len(top.cells)
        lone = len(filled) == 1 < len(used) and header is None and filled[0] <= used[0]
        lone = lone and ("identifier" not in kinds or _is_header(below, missing)[0])
        if not (kinds & {"over numbers", *_NEW_WORDS} and (misfit or lone)):
            return row
    return 0


def _without_units(source: Source, grid: Grid, missing: Collection[str]) -> Grid:
    """A row of units has only words over numbers and gaps, or only brackets and dashes."""
    (height, width), kinds, line = grid.cells.shape, _kinds(grid.rows(slice(1000)), missing), int(grid.lines[0])
    words, cells = kinds.count("over numbers"), [word for word in grid.row(0) if word]
    is_plain = height > 1 and all(_UNIT.fullmatch(word) for word in cells) and "known label" not in kinds
    if 0 < words == len(kinds) < width or (is_plain and width > 1 and (words or set("".join(cells)) == {"-"})):
        source.caution("this row of units is left out. If it is data, give header=True.", line, "left out")
        return grid.rows(slice(1, None))
    # A title with as many words as the table has columns passes for a header, and so does any over one column.
    is_new = height > 10 and words + kinds.count("new label") == width == len(_kinds(grid, missing))
    lone = (np.sum(np.bincount(column) == 1) / height for column in grid.cells.T)
    if (words > 1 and height > 3) or (is_new and (width == 1 or np.prod(list(lone)) < 1e-3)):
        remedy = "Delete it, or give skip= to start from it, or header=True if it is data."
        raise source.doubt(f"this looks like a second row of names or units. {remedy}", line)
    return grid


def _without_footer(source: Source, grid: Grid, header: bool | None, missing: Collection[str]) -> Grid:
    """Totals and notes. With `header` given, a note that is as wide as the table is only pointed out."""
    end, width = len(grid.cells), max(2, int(grid.cells[:1000].any(axis=0).sum()))
    body = grid.rows(slice(1, min(1000, max(2, end - _MOST_TITLE_ROWS, end // 2))))
    while end > max(2, len(grid.cells) - _MOST_TITLE_ROWS):
        row, filled, line = grid.row(end - 1), np.flatnonzero(grid.cells[end - 1]), int(grid.lines[end - 1])
        word, above, is_short = row[filled[0]], body.distinct(filled[0]), grid.widths[end - 1] < grid.widths[0]
        is_total = _TOTAL.fullmatch(word) and any(map(is_number, row)) and end > 3
        misfit = is_short or _are_numbers(above, missing)
        is_apart = len(filled) == 1 or (len(filled) < width and (misfit or word.endswith(":")))
        is_prose = " " in word and len(filled) == 1 < len(row) and misfit
        is_note = (_NOTE.match(word) or is_prose) and is_apart and not any(map(_NOTE.match, above))
        is_cell = is_gap(word, missing) or is_number(word) or word in grid.rows(slice(end - 1)).distinct(filled[0])
        if is_cell or not (is_total or is_note):
            break
        if not (is_total or is_short or header is None):
            source.caution("this row looks like a note, but is read as data because header= is given.", line)
            break
        source.caution(f"this {'row of totals' if is_total else 'note'} is left out.", line, "left out")
        end -= 1
    return grid.rows(slice(end))


def _has_index(grid: Grid) -> bool:
    """Whether the first column is the unnamed row numbers that pandas and R write."""
    if min(grid.cells.shape) < 2 or grid.cells[0, 0] != BLANK or (start := grid.row(1)[0]) not in ("0", "1"):
        return False
    return all(grid.words[cell] == str(number) for number, cell in enumerate(grid.cells[1:, 0], int(start)))


def _check_widths(source: Source, grid: Grid) -> None:
    """Blank cells at the end of a row may come and go."""
    first, needed = int(grid.widths[0]), int(np.flatnonzero(grid.cells[:1000].any(axis=0))[-1]) + 1
    if len(wrong := np.flatnonzero((grid.widths < min(first, needed)) | grid.cells[:, first:].any(axis=1))):
        problem = f"this row has {grid.widths[wrong[0]]} cells, but the first has {first}"
        remedy = "Quote cells that hold the delimiter. If the file was split wrongly, give delimiter= or skip=."
        raise source.doubt(f"{problem}. Give every row the same number. {remedy}", int(grid.lines[wrong[0]]))
