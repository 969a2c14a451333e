"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator

from workbench.engine.errors import shorten
from workbench.files.source import Source
from workbench.files.tables.grid import Grid, grid_of

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_CELL = re.compile(rf"""\s*+({_QUOTED}|[^,'"%][^,%]*|)\s*+(,|%.*|$)""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def _unquoted(word: str) -> str:
    word = word.strip()
    if len(word) < 2 or word[0] not in "'\"":
        return word
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), word[1:-1])


def _cells(source: Source, number: int, line: str) -> list[str]:
    if not re.search("['\"%]", line):
        return line.split("," if "," in line else "\t")
    cells, position = [], 0
    while match := _CELL.match(line, position):
        cells.append(_unquoted(match[1]))
        if match[2] != ",":
            return cells
        position = match.end()
    raise source.error("a quoted value never ends, or has text after it. Check the quotes.", number)


def read_grid(source: Source) -> tuple[dict[str, list[str]], Grid]:
    """Each attribute's declared labels, if any, and the cells."""
    lines = ((n, line.strip()) for n, line in enumerate(source.lines(source.text()), 1))
    filled = ((number, line) for number, line in lines if line and not line.startswith("%"))
    labels: dict[str, list[str]] = {}
    for number, line in filled:
        if line.lower().startswith("@data") and labels:
            # A sparse row leaves out each first label, and each zero.
            return labels, grid_of(source, _rows(source, filled, [[*listed, "0"][0] for listed in labels.values()]))
        if attribute := _ATTRIBUTE.match(line):
            name, kind = _unquoted(attribute[1]), attribute[2]
            if name in labels or not name:
                raise source.error(f"the attribute {name!r} needs a name of its own. Rename it.", number)
            listed = _cells(source, number, kind[1:].rpartition("}")[0]) if kind[0] == "{" else []
            labels[name] = [word.strip() for word in listed]
        elif not line.lower().startswith(("@relation", "@input", "@output")):
            raise source.error(f"expected `@attribute name type` or `@data`, not {shorten(line, 30)!r}.", number)
    raise source.error("it has no `@data` line. The file may be cut short; get a fresh copy.")


def _rows(source: Source, lines: Iterator[tuple[int, str]], defaults: list[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in lines:
        if line.startswith("{") and line.endswith("}"):
            cells = list(defaults)
            for index, word in re.findall(rf"([0-9]{{1,9}})\s+({_QUOTED}|[^,}}]+)", line):
                if int(index) >= len(cells):
                    raise source.error(f"there is no attribute {index}. They count from 0.", number)
                cells[int(index)] = _unquoted(word)
        else:
            cells = _cells(source, number, line)
        if len(cells) != len(defaults):
            raise source.error(f"this row has {len(cells)} cells, but there are {len(defaults)} attributes.", number)
        yield number, cells
