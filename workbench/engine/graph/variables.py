"""Variables: a name and a finite tuple of values. Those of a numeric variable are `Pieces`."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from workbench.engine.arrays import MISSING, Codes, all_states
from workbench.engine.errors import LimitError, Note, WorkbenchError, listing, shorten, suggestion
from workbench.engine.tables.pieces import Piece, Pieces
from workbench.engine.tables.values import BOOLEAN, MAX_VALUES, Ordered, Value, ValueFinder, plain

MAX_VARIABLES = 1_000_000


@dataclass(frozen=True, init=False)
class Domain:
    """A variable as the engine sees it. The public `Variable` adds the blackboard's operators."""

    name: str
    values: tuple[Value, ...]

    def __init__(self, name: str, values: Iterable[object] = BOOLEAN) -> None:
        if not isinstance(name, str) or not name:
            raise WorkbenchError(f"A variable's name is some text, not {shorten(repr(name))}.")
        if getattr(values, "ordered", False):  # a Categorical of pandas, or its dtype
            values = Ordered(values.categories)  # type: ignore[attr-defined]
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise WorkbenchError(f"Give the values of {name!r} as a list, not {shorten(repr(values))}.")
        numeric = isinstance(values, Pieces)
        found = values if isinstance(values, Pieces) else tuple(map(plain, itertools.islice(values, MAX_VALUES + 1)))
        if len(found) > MAX_VALUES:
            raise LimitError(f"{name!r} has more values than the limit of {MAX_VALUES:,}. Group them into bins.")
        if not (found or numeric) or len(set(found)) < len(found) or any(value != value for value in found):
            raise WorkbenchError(f"{name!r} needs one or more distinct values, not [{listing(found)}].")
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "values", Ordered(found) if isinstance(values, Ordered) else found)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.values)

    def __str__(self) -> str:
        return self.name

    @property
    def is_boolean(self) -> bool:
        """Whether its values are 0 and 1."""
        return set(self.values) == set(BOOLEAN)

    @property
    def pieces(self) -> Pieces | None:
        """Its values if it is numeric, else None."""
        return self.values if isinstance(self.values, Pieces) else None

    def with_pieces(self, pieces: Iterable[Piece]) -> Self:
        """The same numeric variable with these pieces as its values."""
        changed = object.__new__(type(self))
        Domain.__init__(changed, self.name, Pieces(pieces))
        return changed

    @functools.cached_property
    def _finder(self) -> ValueFinder:
        return ValueFinder(self.values)

    def describe(self, code: int) -> str:
        """A value in words: `colour=red`, `20 ≤ age < 40`, `age ≥ 80` or `x ~ N(0, 1)`."""
        value = self.values[code]
        if not isinstance(value, Piece) or value.high - value.low == value.whole:
            return f"{self.name}={value}"
        if value.kind == "normal" or value.low == -value.high == -math.inf:
            return f"{self.name} ~ {value}"
        if math.isinf(value.low) or math.isinf(value.high):
            return f"{self.name} {value}"
        closed = value.whole or (self.pieces is not None and self.pieces.log_density_in(value.high, code) > -math.inf)
        return f"{value.low:.15g} ≤ {self.name} {'≤' if closed else '<'} {value.high - value.whole:.15g}"

    def code(self, value: object) -> int:
        """The position of a value in `values`."""
        code = self._finder.find(value)
        if code is None:
            problem = f"{self.name!r} has no value {shorten(repr(value))}; its values are {listing(self.values)}."
            raise WorkbenchError(Note(problem + suggestion(value, self.values), "unknown value"))
        return code


def within_limit(names: Iterable[Any]) -> list[Any]:
    """Names of variables as a list. No more are drawn than it takes to refuse them."""
    if len(listed := list(itertools.islice(names, MAX_VARIABLES + 1))) > MAX_VARIABLES:
        raise LimitError(f"There are more variables than the limit of {MAX_VARIABLES:,}. Use fewer.")
    return listed


class Vocabulary:
    """Some variables, looked up by name."""

    def __init__(self, members: Iterable[Domain]) -> None:
        self.variables = tuple(members)
        self.positions = {variable.name: position for position, variable in enumerate(self.variables)}
        self.domains = {variable.name: variable.values for variable in self.variables}
        self.sizes = [len(variable.values) for variable in self.variables]

    def position(self, name: object) -> int:
        position = self.positions.get(str(name))
        if position is None:
            raise WorkbenchError(
                f"There is no variable {shorten(str(name))!r}.{suggestion(name, self.positions)} "
                f"The variables are {listing(self.positions)}."
            )
        return position

    def names(self, positions: Iterable[int]) -> list[str]:
        return [self.variables[position].name for position in positions]

    def states(self, positions: Iterable[int]) -> Codes:
        """Every state of these variables, with the last changing fastest."""
        return all_states([self.sizes[position] for position in positions])

    def rows(self, positions: Iterable[int], states: Codes) -> Codes:
        """Rows that have these states of some variables, and a gap for every other."""
        rows = np.full((len(states), len(self.sizes)), MISSING, np.int16, order="F")
        rows[:, list(positions)] = states
        return rows
