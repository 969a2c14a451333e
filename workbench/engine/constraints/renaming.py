"""Other names for the variables and values in a constraint. The rest of its text stays as it was typed."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from workbench.engine.language.parser import parse_statement
from workbench.engine.language.syntax import Always, Connective, Is, Word, quote, quote_value
from workbench.engine.logic.thresholds import number_in
from workbench.engine.tables.pieces import Piece
from workbench.engine.tables.values import Value, ValueFinder

_QUOTED = re.compile(r""""(\\.|[^"\\])*"|'(\\.|[^'\\])*'|“[^”]*”""", re.DOTALL)


class Renamed(NamedTuple):
    """What a variable is called now, and what each of its values is."""

    name: str
    values: Mapping[Value, Value]

    def value(self, spelt: Value) -> Value | None:
        """The new name of a value, if it has one."""
        old = list(self.values)
        if any(isinstance(value, Piece) for value in old) and number_in(spelt) is not None:
            return None  # a number means the same whatever the pieces are
        code = ValueFinder(old).find(spelt)
        return None if code is None or self.values[old[code]] == old[code] else self.values[old[code]]


def renamed(text: str, renaming: Mapping[str, Renamed]) -> str:
    changes: list[tuple[Word, str]] = []
    for atom, in_formula in mentions(text):
        name, value = atom.name, atom.value
        if name.is_keyword("rest") or (new := renaming.get(name.text)) is None:
            continue
        spelt = text[name.position : _end(name)] if new.name == name.text else quote(new.name)
        if value is not None and (other := new.value(value.text)) is not None:
            changes.append((value, quote_value(other)))
        elif value is None and in_formula and (other := new.value(1)) is not None:
            spelt += f"={quote_value(other)}"
        changes.append((name, spelt))
    # The two halves of a range share one name.
    for word, spelt in sorted(dict(changes).items(), key=lambda change: -change[0].position):
        text = text[: word.position] + spelt + text[_end(word) :]
    return text


def _end(word: Word) -> int:
    quoted = word.quoted and _QUOTED.match(word.source, word.position)
    return quoted.end() if quoted else word.position + len(word.text)


def mentions(text: str) -> Iterator[tuple[Is, bool]]:
    """Each variable, with its value if it has one, and whether it is in a formula, where no value means 1."""
    pending: list[tuple[Any, bool]] = [(parse_statement(text), False)]
    for part, in_formula in pending:
        if isinstance(part, Is):
            yield part, in_formula
        elif isinstance(part, Word):
            yield Is(part), False
        elif isinstance(part, tuple):
            pending += ((item, in_formula) for item in part)
        elif dataclasses.is_dataclass(part):
            pending += ((field, isinstance(part, Always | Connective)) for field in vars(part).values())
