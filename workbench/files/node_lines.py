"""What the UCLA formats share: comments, a header, then one node per line with the root last."""

import io
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from workbench.engine.errors import WorkbenchError, listing, shorten
from workbench.files.source import Source

_Node = TypeVar("_Node")


class Line(NamedTuple):
    """A node's line. `fields[0]` is its kind and `fields[1]` its id."""

    source: Source
    number: int
    fields: list[str]

    def error(self, problem: str) -> WorkbenchError:
        return self.source.error(f"{problem} Correct the line or get a fresh copy.", self.number)

    def expect(self, form: str, *counts: int) -> None:
        if len(self.fields) not in counts:
            raise self.error(f"expected `{form}`, but the line has {len(self.fields)} fields.")

    def whole(self, index: int) -> int:
        try:
            return int(self.fields[index])
        except ValueError:
            raise self.error(f"{shorten(self.fields[index])!r} is not a whole number.") from None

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


def node_lines(source: Source, text: str, header: str, kinds: tuple[str, ...]) -> Iterator[Line]:
    """At least one line. The count in the header is ignored, because many programs write it wrongly."""
    has_header = has_nodes = False
    for number, content in enumerate(io.StringIO(text, newline=None), 1):
        fields = content.split()
        if not fields or fields[0].startswith("c"):
            continue
        line = Line(source, number, fields)
        if has_header and fields[0] in kinds:
            has_nodes = True
            yield line
        elif has_header:
            raise line.error(f"a node starts with one of {listing(kinds)}, not {shorten(fields[0])!r}.")
        elif fields[0] == header:
            has_header = True
        else:
            raise line.error(f"expected the header `{header} N`, not {shorten(content.strip())!r}.")
    if not has_nodes:
        raise source.error("it has no nodes. Get a fresh copy.")
