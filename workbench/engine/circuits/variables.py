"""Variables: a name and a finite tuple of values."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from workbench.engine.circuits.blackboard import Algebra, Part, indicator, leaf
from workbench.engine.errors import LimitError, WorkbenchError, listing, shorten, suggestion
from workbench.engine.tables.values import BOOLEAN, MAX_VALUES, Value, ValueFinder, plain

if TYPE_CHECKING:
    from workbench.engine.circuits.circuit import Circuit


@dataclass(frozen=True, init=False)
class Variable(Algebra):
    """A discrete variable, Boolean unless values are given. It also writes circuits as on a blackboard.

    `colour["red"]` is an indicator, and `colour(red=0.2, blue=0.8)` or `colour([0.2, 0.8])` a distribution.
    For a Boolean variable, `rain` and `~rain` are its indicators and `rain(0.3)` has P(rain=1) = 0.3.
    """

    name: str
    values: tuple[Value, ...]

    def __init__(self, name: str, values: Iterable[object] = BOOLEAN) -> None:
        if not isinstance(name, str) or not name:
            raise WorkbenchError(f"A variable's name is some text, not {shorten(repr(name))}.")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise WorkbenchError(f"Give the values of {name!r} as a list, not {shorten(repr(values))}.")
        found = tuple(plain(value) for value in values)
        if not found or len(set(found)) < len(found) or any(value != value for value in found):
            raise WorkbenchError(f"{name!r} needs one or more distinct values, not [{listing(found)}].")
        if len(found) > MAX_VALUES:
            raise LimitError(f"{name!r} has {len(found):,} values; the limit is {MAX_VALUES:,}.")
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "values", found)

    def __reduce__(self) -> tuple[Any, ...]:
        return Variable, (self.name, self.values)

    def __str__(self) -> str:
        return self.name

    @property
    def is_boolean(self) -> bool:
        return set(self.values) == set(BOOLEAN)

    @functools.cached_property
    def _finder(self) -> ValueFinder:
        return ValueFinder(self.values)

    def code(self, value: object) -> int:
        """The position of a value in `values`."""
        code = self._finder.find(value)
        if code is None:
            raise WorkbenchError(
                f"{self.name!r} has no value {shorten(repr(value))}; its values are "
                f"{listing(self.values)}.{suggestion(value, self.values)}"
            )
        return code

    def _part(self) -> Part:
        return indicator(self, self._boolean_code(1))

    def _boolean_code(self, value: int) -> int:
        if not self.is_boolean:
            raise WorkbenchError(
                f"{self.name!r} is not Boolean, so name a value, as in {self.name}[{self.values[0]!r}]."
            )
        return self.code(value)

    def __invert__(self) -> Circuit:
        return indicator(self, self._boolean_code(0)).circuit()

    def __getitem__(self, value: object) -> Circuit:
        return indicator(self, self.code(value)).circuit()

    def __call__(self, distribution: Any = None, /, **named: float) -> Circuit:
        return leaf(self, named if distribution is None else distribution).circuit()

    # Without this, Python would iterate by calling __getitem__.
    __iter__ = None


def variables(names: str | Iterable[Any] | Mapping[str, Iterable[object]]) -> tuple[Variable, ...]:
    """Several variables: Boolean ones from `"rain wet"` or a list of names, any from a mapping to values."""
    if isinstance(names, str):
        names = names.replace(",", " ").split()
    if isinstance(names, Mapping):
        found = tuple(Variable(name, values) for name, values in names.items())
    elif isinstance(names, Iterable):
        found = tuple(name if isinstance(name, Variable) else Variable(name) for name in names)
    else:
        raise WorkbenchError(f"Give variables as a list of names, not {shorten(repr(names))}.")
    repeated = [name for name, count in Counter(variable.name for variable in found).items() if count > 1]
    if repeated:
        raise WorkbenchError(f"More than one variable is called {listing(repeated)}. Name each once.")
    return found


class Vocabulary:
    """Some variables, looked up by name."""

    def __init__(self, members: Iterable[Variable]) -> None:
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
