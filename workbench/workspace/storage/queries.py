"""The Query panel's evidence as JSON."""

from collections.abc import Callable
from typing import Any

from workbench.engine.errors import check_number
from workbench.engine.tables.values import Value
from workbench.files.native.fields import NUMBER, Fields, spelt, value_of
from workbench.workspace.evidence import SIDES, Query


def query_json(query: Query) -> dict[str, Any]:
    return {
        "observed": {name: spelt(value) for name, value in query.observed.items()},
        "done": {name: spelt(value) for name, value in query.done.items()},
        "parents": {name: list(parents) for name, parents in query.parents.items()},
        "ranges": {name: {"low": low, "high": high} for name, (low, high) in query.ranges.items()},
        "soft": {
            name: [{"value": spelt(value), "likelihood": weight} for value, weight in weights.items()]
            for name, weights in query.soft.items()
        },
    }


def query_of(fields: Fields) -> Query:
    def by_name(key: str, read: Callable[[Fields, str], Any]) -> dict[str, Any]:
        part = fields.part(key)
        return {name: read(part, name) for name in part.content}

    query = Query(
        by_name("observed", _value),
        by_name("done", _value),
        by_name("parents", lambda part, name: tuple(part.each(name, str))),
        by_name("ranges", lambda part, name: tuple(part.part(name).get(end, NUMBER, None) for end in ("low", "high"))),
        by_name("soft", lambda part, name: dict(map(_likelihood, part.parts(name)))),
    )
    for name, ends in query.ranges.items():
        if ends == (None, None) or set(query.soft.get(name, SIDES)) != set(SIDES):
            raise fields.error(f"needs an end for the range of {name}, and any likelihoods for its inside and outside")
    return query


def _value(fields: Fields, key: str) -> Value:
    return value_of(fields.content.get(key), f"{fields.where}.{key}")


def _likelihood(fields: Fields) -> tuple[Value, float]:
    return _value(fields, "value"), check_number("A likelihood", fields.get("likelihood", NUMBER))
