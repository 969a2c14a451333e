"""What the user has told the Query panel, as part of the document."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from workbench.engine.constraints.renaming import Renamed
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.language.syntax import quote, spell_is
from workbench.engine.tables.values import Value

# The least and the greatest number allowed. One of them may be None.
Range = tuple[float | None, float | None]
# What soft evidence on a number tells apart.
SIDES = ("inside", "outside")


@dataclass(frozen=True)
class Query:
    """Each variable is at most one of observed, set by `do`, within a range or weighed.

    The exception is a number whose range is soft: it has a likelihood for each of the `SIDES`.
    """

    observed: Mapping[str, Value] = field(default_factory=dict)
    done: Mapping[str, Value] = field(default_factory=dict)
    parents: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    ranges: Mapping[str, Range] = field(default_factory=dict)
    # A likelihood for each value, in their order.
    soft: Mapping[str, Mapping[Value, float]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list({**self.observed, **self.done, **self.ranges, **self.soft})

    def without(self, *names: str) -> Query:
        parts: dict[str, Any] = {key: getattr(self, key) for key in ("observed", "done", "ranges", "soft")}
        kept: dict[str, Any] = {key: {n: v for n, v in part.items() if n not in names} for key, part in parts.items()}
        return replace(self, **kept)

    def saying(self, name: str, **said: Any) -> Query:
        """With this in place of whatever it said of the variable."""
        rest = self.without(name)
        changes: dict[str, Any] = {key: {**getattr(rest, key), name: value} for key, value in said.items()}
        return replace(rest, **changes)

    def renamed(self, renaming: Mapping[str, Renamed]) -> Query:
        def name(old: str) -> str:
            return renaming[old].name if old in renaming else old

        def value(of: str, old: Value) -> Value:
            return renaming[of].values.get(old, old) if of in renaming else old

        return Query(
            {name(of): value(of, seen) for of, seen in self.observed.items()},
            {name(of): value(of, chosen) for of, chosen in self.done.items()},
            {name(of): tuple(map(name, parents)) for of, parents in self.parents.items()},
            {name(of): bounds for of, bounds in self.ranges.items()},
            {name(of): {value(of, v): weight for v, weight in each.items()} for of, each in self.soft.items()},
        )

    def about(self, circuit: WeightedGraph) -> Query:
        """The part that this circuit's variables and values allow."""
        known = circuit.vocabulary.positions
        parents = {child: them for child, them in self.parents.items() if all(n in known for n in (child, *them))}
        return replace(self.without(*(name for name in self.names if not self._fits(name, circuit))), parents=parents)

    def _fits(self, name: str, circuit: WeightedGraph) -> bool:
        if name not in circuit.vocabulary.positions:
            return False
        variable, value = circuit.variables[circuit.vocabulary.position(name)], {**self.observed, **self.done}.get(name)
        if variable.pieces is not None:
            return name in self.ranges or isinstance(value, int | float)
        if name in self.soft:
            return name not in self.ranges and set(self.soft[name]) == set(variable.values)
        return value in variable.values

    def _within(self, name: str) -> str:
        bounds = zip((">=", "<="), self.ranges[name], strict=True)
        return " and ".join(f"{quote(name)} {sign} {bound!r}" for sign, bound in bounds if bound is not None)

    @property
    def evidence(self) -> dict[str, Any]:
        """The `given` and the `likelihood` of a circuit's queries."""
        given = [spell_is(*pair) for pair in self.observed.items()]
        given += [self._within(name) for name in self.ranges if name not in self.soft]
        likelihood = dict(self.soft)
        for name in self.ranges.keys() & self.soft.keys():
            inside, outside = (self.soft[name][side] for side in SIDES)
            likelihood[name] = {self._within(name): inside, f"not ({self._within(name)})": outside}
        return {"given": " and ".join(given) or None, "likelihood": likelihood}
