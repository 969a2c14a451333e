"""What the UCLA formats share: comments, a header, then one node per line with the root last."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from workbench.engine.errors import WorkbenchError, listing, shorten
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.files.source import Source

_Node = TypeVar("_Node")
_LARGEST_LOG_WEIGHT = 600
CUT_SHORT = "The file may be cut short; get a fresh copy."


class Line(NamedTuple):
    """A line's fields. In a node's line, `fields[0]` is its kind and `fields[1]` its id."""

    source: Source
    number: int
    fields: list[str]

    def error(self, problem: str) -> WorkbenchError:
        return self.source.error(f"{problem} Correct the line or get a fresh copy.", self.number)

    def expect(self, form: str, *counts: int) -> None:
        if len(self.fields) not in counts:
            raise self.error(f"expected `{form}`, but the line has {len(self.fields)} fields.")

    def groups(self, form: str, width: int) -> range:
        """Where each group of fields starts, in a line `kind id vtree k` followed by k groups."""
        count = self.whole(3) if len(self.fields) > 3 else 0
        self.expect(f"{self.fields[0]} id vtree k, then k times {form}", 4 + width * max(count, 1))
        if count < 1:
            raise self.error(f"a node has at least one child, not {count}.")
        return range(4, len(self.fields), width)

    def whole(self, index: int) -> int:
        try:
            return int(self.fields[index])
        except ValueError:
            raise self.error(f"{shorten(self.fields[index])!r} is not a whole number.") from None

    def below(self, index: int, end: int, what: str) -> int:
        if not 0 <= (number := self.whole(index)) < end:
            raise self.error(f"{what} is from 0 to {end - 1:,}, not {shorten(self.fields[index])}.")
        return number

    def log_weight(self, index: int) -> float:
        try:
            value = float(self.fields[index])
        except ValueError:
            value = math.nan
        if not value <= _LARGEST_LOG_WEIGHT:
            raise self.error(f"{shorten(self.fields[index])!r} is not the logarithm of a weight.")
        return value

    def weight(self, index: int) -> float:
        return math.exp(self.log_weight(index))

    def variable(self, index: int, *, signed: bool = False) -> int:
        number = abs(self.whole(index)) if signed else self.whole(index)
        if number < 1:
            raise self.error(f"variables count from 1, so there is no variable {number}.")
        return number

    def child(self, index: int, nodes: Mapping[int, _Node]) -> _Node:
        try:
            return nodes[self.whole(index)]
        except KeyError:
            raise self.error(f"no earlier line defines node {shorten(self.fields[index])}.") from None

    def define(self, nodes: dict[int, _Node], node: _Node) -> None:
        identifier = self.whole(1)
        if identifier in nodes:
            raise self.error(f"an earlier line already defines node {identifier}.")
        nodes[identifier] = node


def variable_name(number: int) -> str:
    return f"X{number}"


def log_text(weight: float) -> str:
    """Every digit. Other programs' readers have no word for infinity, so log 0 is a number whose exp is exactly 0."""
    return repr(math.log(weight)) if weight else "-1e30"


def filled_lines(source: Source, text: str, comment: str = "c") -> Iterator[Line]:
    for number, content in enumerate(source.lines(text), 1):
        if (fields := content.split()) and not fields[0].startswith(comment):
            yield Line(source, number, fields)


class NodeLines:
    """A file's node lines, at least one, which can be read more than once. `declared` is the header's count."""

    def __init__(self, source: Source, header: str, kinds: tuple[str, ...]) -> None:
        self._source, self.text, self._kinds = source, source.text(), kinds
        lines = filled_lines(source, self.text)
        first = next(lines, None)
        if first is not None:
            if first.fields[0] != header or len(first.fields) != 2:
                raise first.error(f"expected the header `{header} N`, not {shorten(' '.join(first.fields[:9]))!r}.")
            self.declared = first.whole(1)
            # Juice's count takes in the elements too.
            if self.declared > 2 * MAX_EDGES:
                raise source.too_large(f"{MAX_EDGES:,} edges, going by its header", first.number)
        if next(lines, None) is None:
            raise source.error("it has no nodes. Get a fresh copy.")

    def __iter__(self) -> Iterator[Line]:
        lines = filled_lines(self._source, self.text)
        next(lines)
        for line in lines:
            if line.fields[0] not in self._kinds:
                raise line.error(f"a node starts with one of {listing(self._kinds)}, not {shorten(line.fields[0])!r}.")
            yield line

    def leaves(self, most_fields_per_edge: float, kinds: tuple[str, ...]) -> Iterator[Line]:
        """The lines of those kinds. The others are only counted, to refuse a huge circuit before building any of it."""
        fields = 0
        for line in self:
            fields += max(len(line.fields) - 4, 1)
            if fields > most_fields_per_edge * MAX_EDGES:
                raise self._source.too_large(f"{MAX_EDGES:,} edges", line.number)
            if line.fields[0] in kinds:
                yield line

    def shortfall(self, found: int) -> str:
        """What to say if there were fewer nodes than the header declares."""
        return f"the header declares {self.declared:,} nodes, but there are {found:,}." * (found < self.declared)
