"""Text with commas, semicolons, tabs, bars or spaces between the cells."""

import bisect
import contextlib
import csv
import itertools
import re
import statistics
from collections.abc import Iterable, Iterator
from typing import Any

from workbench.engine.tables.numerals import is_number
from workbench.files.source import Source
from workbench.files.tables.grid import BLANK, Grid, grid_of

# The first that fits wins, since a comma may be part of a number and a space part of anything.
_DELIMITERS = ("\t", ";", ",", "|", " ")
# Where each space divides, two together stand around a missing cell.
_ONE_SPACE = " exactly"
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 1_000_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*\n')
# Follows the last line. No text file holds it, and a quote that never ends swallows it.
_END = "\x02"
# LearnPSDD's weighted rows, `3|0,1,1`.
_WEIGHTED = re.compile(r"[\d.eE+-]+\|[\d,\s]*,[\d,\s]*")


def _sample(source: Source, text: str, skip: int) -> list[str]:
    lines = [*itertools.islice(filter(str.strip, itertools.islice(source.lines(text), skip, None)), _SAMPLE_LINES)]
    return lines[: 1 + bisect.bisect(list(itertools.accumulate(map(len, lines))), _SAMPLE_CHARACTERS)]


def _quote(sample: str) -> str:
    single, double = (len(re.findall(rf"(?m)(?<![^,;\t| \n]){q}[^{q}\n]*{q}(?=[,;\t| \r]|$)", sample)) for q in "'\"")
    return "'" if single > double and not re.search(r'(?m)(?:^|[,;\t|]) *"', sample) else '"'


def _split(lines: Iterable[str], delimiter: str, quote: str) -> Any:
    lines = (line.replace("\t", " ").strip() + "\n" for line in lines) if delimiter == " " else lines
    return csv.reader(lines, delimiter=delimiter[0], quotechar=quote, skipinitialspace=delimiter != _ONE_SPACE)


def _delimiter(source: Source, sample: list[str], quote: str) -> str | None:
    """The one that gives most rows the same number of cells. None for a single column."""
    shares: dict[str, float] = {}
    for delimiter in _DELIMITERS:
        with contextlib.suppress(csv.Error):
            widths = [len(row) for row in _split(sample, delimiter, quote)]
            if (width := max(statistics.multimode(widths), default=0)) > 1 and (delimiter != " " or not shares):
                shares[delimiter] = widths.count(width) / len(widths)
    best = max(shares, key=shares.__getitem__, default=None)
    if best == "," and all(re.fullmatch(r"-?\d+,\d+\s*", line) for line in sample[1:]) and "," not in sample[0]:
        problem = "under its first line is either one column with decimal commas, or two columns with a title"
        raise source.doubt(f"{problem}. Give decimal=',' for the first, or delimiter=',' for the second.")
    return _spaces(source, sample, quote) if best == " " else best


def _spaces(source: Source, sample: list[str], quote: str) -> str | None:
    """Spaces divide cells, unless they are only between the words of one column's labels."""
    rows, exact = (list(_split(sample, mark, quote)) for mark in (" ", _ONE_SPACE))
    width = statistics.mode(widths := list(map(len, rows)))
    numbers = sum(any(map(is_number, row)) for row in rows) > len(rows) / 2
    is_csv, is_even = source.extension == ".csv", len(set(map(len, exact))) == 1
    if not any(re.match(r'"[^"]*" +["\d]', line) for line in sample[:2]):
        is_ragged = not (numbers or is_even) and (widths.count(width) < 0.8 * len(rows) or width == 2)
        if is_ragged or (widths[0] == 1 and is_csv and (width == 2 or not numbers)):
            return None
        if not numbers and width == 2 and is_csv:
            raise source.doubt("it is one column, or two with a space between. Give delimiter=',' or delimiter=' '.")
    return _ONE_SPACE if is_even and all(exact[0]) and "\t" not in "".join(sample) else " "


def _has_row_names(grid: Grid, is_quoted: bool, delimiter: str) -> bool:
    """R's `write.table` starts each row with its name or number, and has no cell for that in the header."""
    firsts, height, width = grid.distinct(0, 1), len(grid.cells) - 1, int(grid.widths[0])
    if len(firsts) < height or (grid.widths[1:] != width + 1).any() or not grid.cells[1:, -1].any():
        return False
    if firsts == [str(number + 1) for number in range(height)]:
        return is_quoted or min(height, width) > 1
    return (is_quoted or delimiter == "\t") and width > 1 and any(map(is_number, grid.row(1)))


def read_grid(source: Source, delimiter: str | None, decimal: str | None, skip: int) -> tuple[Grid, str, bool]:
    """The cells, the delimiter that was used, and whether each row starts with a weight."""
    text = source.text()
    if weighted := delimiter is None and all(map(_WEIGHTED.fullmatch, _sample(source, text, 0) or [""])):
        text = text.replace("|", ",")
    if hint := _EXCEL_HINT.match(text[:12].replace("\r", "\n")):
        delimiter, skip = delimiter or hint[1].replace('"', ",").replace("'", ",").replace("\n", ","), max(skip, 1)
    quote = _quote("".join(sample := _sample(source, text, skip)))
    if delimiter is None and decimal == "," and not any(mark in "".join(sample) for mark in '\t;|" '):
        delimiter = ";"
    delimiter = delimiter or _delimiter(source, sample, quote) or "\0"

    def rows() -> Iterator[tuple[int, list[str]]]:
        reader = _split(itertools.chain(itertools.islice(source.lines(text), skip, None), [_END]), delimiter, quote)
        line = 0
        with contextlib.suppress(csv.Error):
            while not (row := next(reader) or [""])[-1].endswith(_END):
                yield skip + line + 1, row
                line = reader.line_num
            if row == [_END] and reader.line_num == line + 1:
                return
        raise source.error("a cell never ends, or is too long. Check the quotes.", skip + line + 1)

    if _has_row_names(grid := grid_of(source, rows()), sample[0][0] == '"', delimiter):
        grid.cells[0], grid.widths[0] = [BLANK, *grid.cells[0, :-1]], grid.widths[1]
    # The apostrophe that keeps a spreadsheet from running a cell is no part of it.
    grid.words[:] = [word[1:] if word[:1] == "'" and re.match("'+[=+@-]", word) else word for word in grid.words]
    return grid, delimiter, weighted
