"""JSON objects read with their types checked, so that a damaged file says where."""

import math
from collections.abc import Iterator
from typing import Any

from workbench.engine.errors import WorkbenchError, shorten

NUMBER, VALUE = (int, float), (int, float, str)
_REQUIRED: Any = object()
_Kind = type | tuple[type, ...]
_WORDS: dict[_Kind, str] = {
    str: "text",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    NUMBER: "a number",
    VALUE: "a number or text",
}


def checked(value: Any, kind: _Kind, where: str) -> Any:
    exact = type(value) in (kind if isinstance(kind, tuple) else (kind,))
    if not exact or (isinstance(value, int | float) and not abs(value) <= 1.7976931348623157e308) or value != value:
        raise WorkbenchError(f"{where} should be {_WORDS[kind]}, not {shorten(repr(value), 30)}. Correct it.")
    return value


class Fields:
    def __init__(self, content: Any, where: str) -> None:
        self.content: dict[str, Any] = checked(content, dict, where or "the file")
        self.where = where

    def __contains__(self, key: str) -> bool:
        return self.content.get(key) is not None

    def _place(self, key: str) -> str:
        return f"{self.where}.{key}".lstrip(".")

    def error(self, problem: str) -> WorkbenchError:
        return WorkbenchError(f"{self.where} {problem}. Correct it, or get a fresh copy.")

    def get(self, key: str, kind: _Kind, default: Any = _REQUIRED) -> Any:
        if key not in self and default is not _REQUIRED:
            return default
        return checked(self.content.get(key), kind, self._place(key))

    def each(self, key: str, kind: _Kind) -> list[Any]:
        place = f"each of {self._place(key)}"
        return [checked(item, kind, place) for item in self.get(key, list)]

    def part(self, key: str) -> "Fields":
        return Fields(self.content.get(key), self._place(key))

    def parts(self, key: str) -> Iterator["Fields"]:
        for position, item in enumerate(self.get(key, list)):
            yield Fields(item, f"{self._place(key)}[{position}]")


def spelt(value: Any) -> Any:
    """JSON has no infinity."""
    return {"number": repr(value)} if isinstance(value, float) and math.isinf(value) else value


def values_in(fields: Fields, key: str) -> list[Any]:
    return [value_of(item, f"each of {fields.where}.{key}") for item in fields.get(key, list)]


def value_of(item: Any, where: str) -> Any:
    return float(item["number"]) if item in ({"number": "inf"}, {"number": "-inf"}) else checked(item, VALUE, where)
