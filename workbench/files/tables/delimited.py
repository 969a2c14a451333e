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
from workbench.files.tables.grid import Grid, grid_of

# The first that fits wins, since a comma may be part of a number and a space part of anything.
_DELIMITERS = ("\t", ";", ",", "|", " ")
# Where each space divides, two together stand around a missing cell.
_ONE_SPACE = " exactly"
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 1_000_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*\n')
# LearnPSDD's weighted rows, `3|0,1,1`.
_WEIGHTED = re.compile(r"[\d.eE+-]+\|[\d,\s]*,[\d,\s]*")


def _sample(source: Source, text: str, skip: int) -> list[str]:
    lines = [*itertools.islice(filter(str.strip, itertools.islice(source.lines(text), skip, None)), _SAMPLE_LINES)]
    return lines[: 1 + bisect.bisect(list(itertools.accumulate(map(len, lines))), _SAMPLE_CHARACTERS)]


def _quote(sample: str) -> str:
    single, double = (len(re.findall(rf"(?m)(?<![^,;\t| \n]){q}[^{q}\n]*{q}(?=[,;\t| \r]|$)", sample)) for q in "'\"")
    return "'" if single > double and not re.search(r'(?m)(?:^|[,;\t|]) *"', sample) else '"'


def split_lines(lines: Iterable[str], delimiter: str, quote: str, *, strict: bool = True) -> Any:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    exact = delimiter == _ONE_SPACE
    return csv.reader(lines, delimiter=delimiter[0], quotechar=quote, skipinitialspace=not exact, strict=strict)


def _delimiter(source: Source, sample: list[str], quote: str) -> str | None:
    """The one that gives most rows the same number of cells. None for a single column."""
    shares: dict[str, float] = {}
    for delimiter in _DELIMITERS:
        with contextlib.suppress(csv.Error):
            widths = [len(row) for row in split_lines(sample, delimiter, quote, strict=False)]
            if (width := max(statistics.multimode(widths), default=0)) > 1 and (delimiter != " " or not shares):
                shares[delimiter] = widths.count(width) / len(widths)
    best = max(shares, key=shares.__getitem__, default=None)
    if best == "," and all(re.fullmatch(r"-?\d+,\d+\s*", line) for line in sample[1:]) and "," not in sample[0]:
        problem = "under its first line is either one column with decimal commas, or two columns with a title"
        raise source.doubt(f"{problem}. Give decimal=',' for the first, or delimiter=',' for the second.")
    return _spaces(source, sample, quote) if best == " " else best


def _spaces(source: Source, sample: list[str], quote: str) -> str | None:
    """Spaces divide cells, unless they are only between the words of one column's labels."""
    rows, exact = (list(split_lines(sample, mark, quote, strict=False)) for mark in (" ", _ONE_SPACE))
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


def _has_row_names(sample: list[str], delimiter: str, quote: str) -> bool:
    """R's `write.table` starts each row with its name or number, and has no cell for that in the header."""
    names, *rows = [*split_lines(sample, delimiter, quote, strict=False)] or [[]]
    firsts, is_quoted = [row[0] for row in rows if len(row) == len(names) + 1], "".join(sample[:1]).startswith('"')
    # The sample may end inside its last row.
    if not rows or len(set(firsts)) < len(rows) - (len(sample) == _SAMPLE_LINES) or rows[0][-1:] == [""]:
        return False
    if firsts == [str(number + 1) for number in range(len(firsts))]:
        return is_quoted or min(len(rows), len(names)) > 1
    return (is_quoted or delimiter == "\t") and len(names) > 1 and any(map(is_number, rows[0]))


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
    has_row_names = _has_row_names(sample, delimiter, quote)

    def rows(strict: bool) -> Iterator[tuple[int, list[str]]]:
        reader, line = split_lines(itertools.islice(source.lines(text), skip, None), delimiter, quote, strict=strict), 0
        try:
            for row in reader:
                yield skip + line + 1, ["", *row] if has_row_names and not line else row
                line = reader.line_num
        except csv.Error as error:
            if strict and "expected after" in str(error):
                raise
            raise source.error(f"a cell never ends ({error}). Check the quotes.", skip + line + 1) from None

    try:
        grid = grid_of(source, rows(strict=True))
    except csv.Error:  # Something follows a closing quote, most often a stray space.
        grid = grid_of(source, rows(strict=False))
    # The apostrophe that keeps a spreadsheet from running a cell is no part of it.
    grid.words[:] = [word[1:] if word[:1] == "'" and re.match("'+[=+@-]", word) else word for word in grid.words]
    return grid, delimiter, weighted
