"""Weka's ARFF, dense or sparse."""

import functools
import re
from collections.abc import Iterator

from workbench.engine.errors import shorten, warn
from workbench.files.source import Source
from workbench.files.tables.cells import MISSING_MARKS
from workbench.files.tables.grid import VERBATIM, Grid, clean, grid_of

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(\S.*)", re.IGNORECASE)
_UNCOMMENTED = re.compile(rf"""(?:{_QUOTED}|[^\s,{{%'"][^\s,{{%]*+|[^%])*+""")
_WORD = re.compile(rf"""{_QUOTED}|[^\s,]+""")
_PHRASE = re.compile(rf"""(?:^|,)\s*+({_QUOTED}(?=\s*+(?:,|$))|[^,]*)""")
_ENTRY = rf"([0-9]{{1,9}})\s++({_QUOTED}|[^\s,]++(?:\s++(?![0-9]++\s++[^\s,])[^\s,]++)*+)"
_WEIGHT = re.compile(r"(?<=[\s,}])\{\s*+((?:[0-9]++\.?[0-9]*+|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?)\s*+\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def _unquoted(source: Source, number: int, word: str) -> str:
    if not (word := word.strip()).startswith(("'", '"')):
        return clean(word)
    if not re.fullmatch(_QUOTED, word):
        raise source.error("a quoted value never ends, or has text after it. Check the quotes.", number)
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), word[1:-1])


def _are_numbers(labels: list[str]) -> bool:
    """Or truth values, and none spelt in a way that a number would not keep."""
    plain = {float(word) for word in labels if re.fullmatch(r"[-+]?(0|[1-9][0-9]*)(\.[0-9]+)?", word)}
    return len(plain) == len(labels) or sorted(map(str.lower, labels)) in (["false", "true"], ["false"], ["true"])


def read_grid(source: Source) -> tuple[list[str], Grid]:
    """The names and cells of the attributes, and of a last column that holds the rows' weights."""
    lines = ((n, line.strip()) for n, line in enumerate(source.lines(source.text()), 1))
    lines = ((n, _UNCOMMENTED.findall(line)[0].strip() if "%" in line else line) for n, line in lines)
    filled = ((number, line) for number, line in lines if line)
    labels: dict[str, set[str] | None] = {}  # None for an attribute of numbers.
    defaults: list[str] = []
    for number, line in filled:
        if line.lower().startswith("@data") and labels:
            weight = next(name for k in range(len(labels) + 1) if (name := "row " * k + "weight") not in labels)
            return [*labels, weight], grid_of(source, _rows(source, filled, [*labels.values()], defaults))
        if attribute := _ATTRIBUTE.match(line):
            name, kind = _unquoted(source, number, attribute[1]), attribute[2]
            if name in labels or not name:
                raise source.error(f"the attribute {name!r} needs a name of its own. Rename it.", number)
            inside = kind[1:].rpartition("}")[0].strip() if kind[0] == "{" else ""
            phrases = _PHRASE.findall(inside) if "," in inside and not re.search("['\"]", inside) else []
            listed = [_unquoted(source, number, word) for word in (*phrases, *_WORD.findall(inside))]
            is_text = not _are_numbers(list(set(listed))) if listed else kind.lower().startswith(("string", "date"))
            labels[name] = set(listed) if is_text else None
            # A sparse row leaves out each first label, and each zero.
            defaults.append(VERBATIM * is_text + [*listed, "0"][0])
        elif not line.lower().startswith(("@relation", "@input", "@output")):
            raise source.error(f"expected `@attribute name type` or `@data`, not {shorten(line, 30)!r}.", number)
    raise source.error("it has no `@data` line. The file may be cut short; get a fresh copy.")


def _rows(
    source: Source, lines: Iterator[tuple[int, str]], labels: list[set[str] | None], defaults: list[str]
) -> Iterator[tuple[int, list[str]]]:
    @functools.lru_cache(100_000)
    def cell(column: int, spelt: str) -> str:
        word, declared = _unquoted(source, number, spelt), labels[column]
        if spelt.strip() == "?" or (declared and word not in declared and word in MISSING_MARKS):
            return VERBATIM
        if declared and word not in declared:
            declared.add(word)
            warn(source.located(f"{shorten(word, 30)!r} is not among the labels that its attribute declares.", number))
        return word if declared is None else VERBATIM + word

    for number, line in lines:
        if weight := line.endswith("}") and _WEIGHT.search(line):
            line = line[: weight.start()].rstrip().removesuffix(",").rstrip()
        if line.startswith("{") and line.endswith("}"):
            cells = list(defaults)
            if not re.fullmatch(rf"[\s,]*+(?:{_ENTRY}[\s,]*+)*+", line[1:-1]):
                raise source.error("expected pairs of an attribute's number and a value, such as `{0 a, 3 b}`.", number)
            for index, word in re.findall(_ENTRY, line[1:-1]):
                if int(index) >= len(cells):
                    raise source.error(f"there is no attribute {index}. They count from 0.", number)
                cells[int(index)] = cell(int(index), word)
        else:
            # Weka parts values at spaces too. Other programs leave spaces inside a value unquoted.
            words, phrases = _WORD.findall(line), _PHRASE.findall(line) if "," in line else line.split("\t")
            if len(phrases) == len(labels) and (len(words) != len(labels) or not re.search("['\"]", line)):
                words = phrases
            if len(words) != len(labels):
                raise source.error(f"this row has {len(words)} cells, but there are {len(labels)} attributes.", number)
            cells = list(map(cell, range(len(words)), words))
        yield number, [*cells, weight[1] if weight else "1"]
